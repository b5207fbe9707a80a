#include "util/machine/machine.h"

#include "util/symbol/object-jit.h"

/* CPU-wide events go on sampling a thread after its EXIT, while the kernel tears it down. */
#define AFTERLIFE_NS (5 * NSEC_PER_SEC)

static u32 intern_comm(struct machine *machine, const char *name)
{
	AUTO_FREE char *printable = text__printable(name);

	return interner__add_str(&machine->comms, printable);
}

static struct space *share(struct space *space)
{
	space->nr_users++;
	return space;
}

static struct space *new_program(struct machine *machine)
{
	struct space *space = space__new(NULL);

	space->program = ++machine->nr_programs;
	return space;
}

static void add_earlier_stage(struct machine *machine, const struct thread *thread)
{
	thread_stages *stages = map__at(&machine->earlier_stages, thread->tid);

	vector__push(stages, *thread);
}

/* Starts a new stage of a thread, for the caller to change. Other threads may move in memory. */
static struct thread *new_stage(struct machine *machine, s32 tid)
{
	struct thread *thread = map__at(&machine->threads, tid);

	if (thread->space)
		add_earlier_stage(machine, thread);
	thread->tid = tid;
	thread->since = machine->now;
	return thread;
}

/* The old space stays, for this batch's earlier samples. */
static void replace_space(struct machine *machine, struct thread *thread, struct space *space)
{
	if (thread->space)
		vector__push(&machine->retired, thread->space);
	thread->space = space;
}

static struct thread *start_thread(struct machine *machine, s32 pid, s32 tid, struct space *space)
{
	struct thread *thread = new_stage(machine, tid);

	replace_space(machine, thread, space);
	thread->pid = pid;
	thread->parent = NO_TASK;
	thread->comm = NO_ID;
	thread->exited = 0;
	return thread;
}

/* Finds a thread, or makes up one that the recording has not announced. */
static struct thread *thread_of(struct machine *machine, s32 pid, s32 tid)
{
	struct thread *thread = map__find(&machine->threads, tid);

	if (thread && (thread->pid == pid || pid == NO_TASK))
		return thread;
	return start_thread(machine, pid, tid,
			    pid == tid || pid == NO_TASK
				    ? new_program(machine)
				    : share(thread_of(machine, pid, pid)->space));
}

struct machine *machine__new(struct object_set *objects)
{
	struct machine *machine = NEW(struct machine);

	machine->objects = objects;
	machine->kernel = space__new(NULL);
	thread_of(machine, 0, 0)->comm = intern_comm(machine, "swapper");
	return machine;
}

static void release_past(struct machine *machine)
{
	vector__for_each(entry, &machine->earlier_stages)
		vector__free(&entry->value);
	map__free(&machine->earlier_stages);
	arena__exit(&machine->past.arena);
	vector__for_each(space, &machine->retired)
		space__release(*space);
	machine->retired.count = 0;
}

void machine__delete(struct machine *machine)
{
	if (!machine)
		return;
	release_past(machine);
	vector__for_each(entry, &machine->threads)
		space__release(entry->value.space);
	space__release(machine->kernel);
	map__free(&machine->threads);
	map__free(&machine->first_comms);
	vector__for_each(entry, &machine->arguments)
		free(entry->value);
	map__free(&machine->arguments);
	vector__free(&machine->retired);
	vector__free(&machine->deaths);
	interner__exit(&machine->comms);
	free(machine);
}

static void apply_fork(struct machine *machine, const struct record *record)
{
	struct task_record fork = task_record__decode(record);
	const struct thread *known = map__find(&machine->threads, fork.ptid);
	u32 comm = known && known->pid == fork.ppid ? known->comm : NO_ID;
	struct space *space;

	if (fork.pid != fork.tid)
		space = share(thread_of(machine, fork.pid, fork.pid)->space);
	else if (record->misc & PERF_RECORD_MISC_FORK_EXEC)
		space = new_program(machine);
	else
		space = space__new(thread_of(machine, fork.ppid, fork.ppid)->space);

	struct thread *thread = start_thread(machine, fork.pid, fork.tid, space);

	thread->parent = fork.ppid;
	thread->comm = comm;
}

/* They were read late, so they count only if the name fits, and a program keeps its first. */
static void apply_arguments(struct machine *machine, const struct comm_record *comm, u32 name)
{
	const struct thread *leader = map__find(&machine->threads, comm->pid);

	if (leader && leader->comm == name && !machine__arguments(machine, leader->space->program))
		*map__at(&machine->arguments, leader->space->program) = xstrdup(comm->arguments);
}

static void apply_comm(struct machine *machine, const struct record *record)
{
	struct comm_record comm = comm_record__decode(record);
	u32 name = intern_comm(machine, comm.name);

	if (comm.arguments) {
		apply_arguments(machine, &comm, name);
		return;
	}
	if (thread_of(machine, comm.pid, comm.tid)->comm == NO_ID && machine->now)
		*map__at(&machine->first_comms, comm.tid) = name;

	struct thread *thread = new_stage(machine, comm.tid);

	thread->comm = name;
	if (record->misc & PERF_RECORD_MISC_COMM_EXEC) {
		replace_space(machine, thread, new_program(machine));
		thread->exited = 0; /* another thread's exec ends the leader and takes its tid */
	}
}

static void apply_exit(struct machine *machine, const struct record *record)
{
	struct task_record exit = task_record__decode(record);
	struct thread *thread = map__find(&machine->threads, exit.tid);

	if (!thread)
		return;
	thread->exited = MAX(machine->now, 1);
	if (thread->parent == NO_TASK)
		thread->parent = exit.pid == exit.tid ? exit.ppid : exit.pid;
	if (!machine->keeps_dead_threads)
		vector__push(&machine->deaths, { .when = thread->exited, .tid = exit.tid });
}

static void apply_map(struct machine *machine, const struct record *record)
{
	struct map_record map = map_record__decode(record);
	unsigned int mode = record__cpumode(record);

	if (mode == PERF_RECORD_MISC_GUEST_KERNEL || mode == PERF_RECORD_MISC_GUEST_USER)
		return;

	__attribute__((unused)) AUTO_FREE char *new_path =
		object_set__look_into_zip(machine->objects, &map);
	struct object *object = object_set__for_map(machine->objects, &map);
	struct span span = {
		.start = map.start,
		.end = map.start + MIN(map.length, ~map.start),
		.object = object,
		.since = machine->now,
		.protection = map.protection,
	};

	if (object->kind == OBJECT_SCRIPT) /* the record has only described a function */
		return;
	if (object->kind == OBJECT_JIT)
		jit_object__note_map(object, machine->now);
	if (object__has_offsets(object))
		span.bias = map.start - (object->kind == OBJECT_VDSO ? 0 : map.file_offset);
	/* This is what a recorder writes when it may not see the kernel's addresses. */
	if (object->kind == OBJECT_KERNEL && !map.start && !map.length)
		span.end = UINT64_MAX;
	space__add(map.in_kernel ? machine->kernel : thread_of(machine, map.pid, map.pid)->space,
		   span, &machine->past);
}

static void apply_ksymbol(struct machine *machine, const struct record *record)
{
	struct ksymbol_record symbol = ksymbol_record__decode(record);
	struct object *object = symbol.removed
					? object_set__get(machine->objects, UNKNOWN_KERNEL_OBJECT)
					: object_set__for_ksymbol(machine->objects, &symbol);
	struct span span = { .start = symbol.start,
			     .end = symbol.start + symbol.length,
			     .object = object,
			     .since = machine->now };

	space__add(machine->kernel, span, &machine->past);
}

/* Any process may have replaced any of its code unseen. */
static void forget_maps(struct machine *machine)
{
	struct span unknown = { .end = UINT64_MAX,
				.object = object_set__get(machine->objects, UNKNOWN_USER_OBJECT),
				.since = machine->now };

	vector__for_each(entry, &machine->threads)
		if (entry->value.pid == entry->value.tid && !space__is_empty(entry->value.space))
			space__add(entry->value.space, unknown, &machine->past);
}

static void bury(struct machine *machine, struct death death)
{
	struct thread *thread = map__find(&machine->threads, death.tid);

	if (!thread || thread->exited != death.when)
		return;
	/* A process is found by its leader, which must stay while other threads live. */
	if (thread->pid == thread->tid && thread->space->nr_users > 1) {
		thread->exited = machine->past.horizon;
		vector__push(&machine->deaths, { .when = thread->exited, .tid = death.tid });
		return;
	}
	space__release(thread->space);
	map__remove(&machine->threads, death.tid);
}

static void forget_the_past(struct machine *machine)
{
	size_t nr_due = 0;

	machine->past.horizon = machine->now;
	release_past(machine);
	if (machine->past.horizon > AFTERLIFE_NS)
		nr_due = vector__rank(&machine->deaths, when, machine->past.horizon - AFTERLIFE_NS);
	for (size_t i = 0; i < nr_due; i++)
		bury(machine, machine->deaths.data[i]);
	vector__splice(&machine->deaths, 0, nr_due, 0);
}

void machine__apply(struct machine *machine, const struct batch *batch)
{
	machine->nr_batches++;
	forget_the_past(machine);
	vector__for_each(entry, &batch->side_band) {
		machine->now = MAX(machine->now, entry->when);
		switch (entry->record->type) {
		case PERF_RECORD_FORK:
			apply_fork(machine, entry->record);
			break;
		case PERF_RECORD_COMM:
			apply_comm(machine, entry->record);
			break;
		case PERF_RECORD_EXIT:
			apply_exit(machine, entry->record);
			break;
		case PERF_RECORD_MMAP:
		case PERF_RECORD_MMAP2:
			apply_map(machine, entry->record);
			break;
		case PERF_RECORD_KSYMBOL:
			apply_ksymbol(machine, entry->record);
			break;
		default:
			if (record__marks_lost_maps(entry->record))
				forget_maps(machine);
		}
	}
}

static void mark_space(const struct space *space, bool *is_used)
{
	space__for_each_span(span, space)
		is_used[span->object->id] = true;
}

void machine__mark_objects(const struct machine *machine, bool *is_used)
{
	is_used[UNKNOWN_USER_OBJECT] = is_used[UNKNOWN_KERNEL_OBJECT] = true;
	mark_space(machine->kernel, is_used);
	vector__for_each(entry, &machine->threads)
		if (entry->value.pid == entry->value.tid || entry->value.pid == NO_TASK)
			mark_space(entry->value.space, is_used);
}

static const struct thread *thread_at(const struct machine *machine, s32 tid, u64 when)
{
	const struct thread *thread = map__find(&machine->threads, tid);

	if (!thread || thread->since <= when)
		return thread;

	const thread_stages *stages = map__find(&machine->earlier_stages, tid);
	size_t nr_begun = stages ? vector__rank(stages, since, when) : 0;

	return nr_begun ? &stages->data[nr_begun - 1] : NULL;
}

bool machine__has_later_stage(const struct machine *machine, s32 tid, u64 when)
{
	const struct thread *thread = map__find(&machine->threads, tid);

	return thread && thread->since > when;
}

struct task_view machine__view(const struct machine *machine, s32 pid, s32 tid, u64 when)
{
	struct task_view view = { .machine = machine, .when = MAX(when, machine->past.horizon) };

	view.thread = thread_at(machine, tid, view.when);

	/* An unknown thread, or an old one of this tid, still has its process's maps. */
	const struct thread *owner = view.thread && (view.thread->pid == pid || pid == NO_TASK)
					     ? view.thread
					     : thread_at(machine, pid, view.when);

	view.space = owner ? owner->space : NULL;
	return view;
}

const char *machine__arguments(const struct machine *machine, u32 program)
{
	char *const *arguments = map__find(&machine->arguments, program);

	return arguments ? *arguments : NULL;
}

static s32 tid_in(comm_ref comm)
{
	return comm == (comm_ref)NO_TASK ? NO_TASK : (s32)(comm & ~UNNAMED_COMM);
}

const char *machine__comm_then(const struct machine *machine, comm_ref comm,
			       struct comm_buffer *buffer)
{
	if (!(comm & UNNAMED_COMM))
		return interner__str(&machine->comms, comm);
	snprintf(buffer->text, sizeof(buffer->text), ":%d", tid_in(comm));
	return buffer->text;
}

const char *machine__comm(const struct machine *machine, comm_ref comm, struct comm_buffer *buffer)
{
	const u32 *first =
		comm & UNNAMED_COMM ? map__find(&machine->first_comms, tid_in(comm)) : NULL;

	return machine__comm_then(machine, first ? *first : comm, buffer);
}
