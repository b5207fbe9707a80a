#include "util/live/heap.h"

#include "util/base/text.h"
#include "util/data/heap.h"
#include "util/sampler/heap/notes.h"
#include "util/symbol/object-script.h"

enum {
	/* Between two of prof's frames lie at most these many of an operator new. */
	MOST_FRAMES_BETWEEN = 2,
	MOST_NAMED_PROGRAMS = 8,
};

/* What is left of a sampled allocation. */
struct held {
	u64 id, size, bytes;
};

/* A stretch of anonymous memory from one call. */
struct mapping {
	u64 start, end;
	u64 id; /* 0 if it was not sampled */
};

struct process {
	MAP(u64, struct held) blocks;	 /* by address */
	VECTOR(struct mapping) mappings; /* ascending */
	MAP(u64, struct held) mapped;	 /* by id */
	MAP(s32, bool) moves_anonymous;	 /* by the tid that is in mremap() */
	MAP(s32, bool) threads;
	char *name; /* since its last exec; NULL if it has made none */
	bool is_seen;
};

struct heap_watch {
	struct observer base;
	struct heap_watch_setup setup;
	struct event *event;
	MAP(s32, struct process) processes;
	u64 nr_allocations;
	u64_vector chain;
	bool was_thinned;
	struct strlist unseen, with_own_allocators;
};

/* Where and when the records that are made next belong. */
struct occasion {
	struct heap_watch *watch;
	struct process *process;
	struct record_builder builder;
};

static struct occasion occasion_of(struct heap_watch *watch, struct trailer task,
				   struct strbuf *out)
{
	return (struct occasion){
		.watch = watch,
		.process = map__at(&watch->processes, task.pid),
		.builder = { .out = out, .event = watch->event, .trailer = task },
	};
}

static void add_change(const struct occasion *at, enum heap_change_kind kind, u64 id, u64 bytes)
{
	record_builder__add_heap_change(
		&at->builder, &(struct heap_change){ .kind = kind, .id = id, .bytes = bytes });
}

/* Allocations. */

/* Where the program's part of the chain begins. */
static size_t find_caller(const struct finished_sample *sample, const struct heap_note *note)
{
	size_t caller = 0;

	for (size_t i = 0; i < sample->chain_length && i <= caller + MOST_FRAMES_BETWEEN; i++)
		if (chain__is_context(sample->chain[i])
			    ? i == caller
			    : sample->chain[i] >= note->own_code_start &&
				      sample->chain[i] < note->own_code_end)
			caller = i + 1;
	return caller;
}

static struct held add_allocation(const struct occasion *at, const struct finished_sample *sample,
				  const struct heap_note *note, u32 flags)
{
	struct heap_watch *watch = at->watch;
	u64_vector *chain = &watch->chain;
	size_t caller = find_caller(sample, note), length = sample->chain_length - caller;
	u64 bytes = heap__scale(note->size, watch->setup.interval);
	struct heap_allocation allocation = {
		.id = ++watch->nr_allocations,
		.size = note->size,
		.bytes = bytes < (u64)INT64_MAX >> note->thinning ? bytes << note->thinning : bytes,
		.flags = flags,
	};
	enum stack_state state = length >= LONGEST_MADE_UP_CHAIN ? STACK_CUT
				 : length			 ? sample->state
								 : STACK_BROKEN;

	watch->was_thinned |= note->thinning;
	chain->count = 0;
	vector__push(chain, PERF_CONTEXT_USER);
	vector__append(chain, sample->chain + caller, MIN(length, LONGEST_MADE_UP_CHAIN - 1));
	/* The first entry counts as exact, so it is moved from after the call into it. */
	if (length && chain->data[1] && !script_address__is(chain->data[1]))
		chain->data[1]--;
	heap_allocation__encode(&allocation,
				(struct sample){ .event = watch->event,
						 .ip = length ? chain->data[1] : 0,
						 .pid = sample->raw->pid,
						 .tid = sample->raw->tid,
						 .cpu = sample->raw->cpu,
						 .time_ns = sample->raw->time_ns,
						 .chain = chain->data,
						 .chain_length = chain->count },
				(u16)(PERF_RECORD_MISC_USER | state << STACK_STATE_SHIFT),
				at->builder.out);
	return (struct held){ .id = allocation.id, .size = note->size, .bytes = allocation.bytes };
}

static void free_block(const struct occasion *at, u64 address, bool is_at_once)
{
	const struct held *held = map__find(&at->process->blocks, address);

	if (!held)
		return;
	add_change(at, is_at_once ? HEAP_FREED_AT_ONCE : HEAP_FREED, held->id, held->bytes);
	map__remove(&at->process->blocks, address);
}

/* Mappings. */

static void shrink(const struct occasion *at, u64 id, u64 size, bool is_at_once)
{
	struct held *held = map__find(&at->process->mapped, id);

	if (size == held->size) {
		add_change(at, is_at_once ? HEAP_FREED_AT_ONCE : HEAP_FREED, id, held->bytes);
		map__remove(&at->process->mapped, id);
		return;
	}

	u64 bytes = (u64)((unsigned __int128)held->bytes * size / held->size);

	add_change(at, HEAP_SHRUNK, id, bytes);
	held->size -= size;
	held->bytes -= bytes;
}

/* Returns whether any of the range was anonymous. */
static bool unmap(const struct occasion *at, const struct heap_note *note)
{
	typeof(at->process->mappings) *mappings = &at->process->mappings;
	u64 start = note->address, end = start + roundup(note->size, (u64)getpagesize());
	size_t first = vector__rank(mappings, start, start), last;

	first -= first && mappings->data[first - 1].end > start;
	for (last = first;
	     start < end && last < mappings->count && mappings->data[last].start < end; last++) {
		const struct mapping *mapping = &mappings->data[last];

		if (mapping->id)
			shrink(at, mapping->id, MIN(mapping->end, end) - MAX(mapping->start, start),
			       note->is_at_once);
	}
	if (last == first)
		return false;

	struct mapping before = mappings->data[first], after = mappings->data[last - 1];
	bool has_before = before.start<start, has_after = after.end> end;
	struct mapping *kept =
		vector__splice(mappings, first, last - first, has_before + has_after);

	before.end = start;
	after.start = end;
	if (has_before)
		*kept++ = before;
	if (has_after)
		*kept = after;
	return true;
}

static void add_mapping(const struct occasion *at, const struct finished_sample *sample,
			const struct heap_note *note)
{
	typeof(at->process->mappings) *mappings = &at->process->mappings;
	struct mapping mapping = { .start = note->address, .end = note->address + note->size };

	if (!note->size)
		return;
	if (note->is_sampled) {
		struct held held = add_allocation(at, sample, note, HEAP_IS_MAPPING);

		*map__at(&at->process->mapped, held.id) = held;
		mapping.id = held.id;
	}
	*vector__splice(mappings, vector__rank(mappings, start, mapping.start), 0, 1) = mapping;
}

/* Processes. */

static void add_program(struct strlist *programs, const char *name)
{
	if (name && programs->count < MOST_NAMED_PROGRAMS && !strlist__contains(programs, name))
		strlist__add(programs, name);
}

static void process__exit(struct process *process)
{
	map__free(&process->blocks);
	vector__free(&process->mappings);
	map__free(&process->mapped);
	map__free(&process->moves_anonymous);
	map__free(&process->threads);
	free(process->name);
	*process = (struct process){ 0 };
}

static void end_heap(const struct occasion *at, enum heap_change_kind kind)
{
	if (at->process->is_seen)
		add_change(at, kind, 0, 0);
	else if (at->watch->setup.follows_execs)
		add_program(&at->watch->unseen, at->process->name);
	process__exit(at->process);
}

static void follow_note(const struct occasion *at, const struct finished_sample *sample,
			const struct heap_note *note)
{
	struct process *process = at->process;
	s32 tid = sample->raw->tid;

	process->is_seen = true;
	switch (note->kind) {
	case HEAP_NOTE_ALLOCATED:
		/* One that is still there was freed unseen. */
		free_block(at, note->address, false);
		if (note->is_sampled && note->size)
			*map__at(&process->blocks, note->address) =
				add_allocation(at, sample, note, 0);
		break;
	case HEAP_NOTE_FREED:
		free_block(at, note->address, note->is_at_once);
		break;
	case HEAP_NOTE_MAPPED:
		unmap(at, note);
		add_mapping(at, sample, note);
		break;
	case HEAP_NOTE_UNMAPPED:
		if (note->address % (u64)getpagesize() == 0)
			unmap(at, note);
		break;
	case HEAP_NOTE_MOVING:
		if (unmap(at, note))
			*map__at(&process->moves_anonymous, tid) = true;
		break;
	case HEAP_NOTE_MOVED:
		unmap(at, note);
		if (map__find(&process->moves_anonymous, tid))
			add_mapping(at, sample, note);
		map__remove(&process->moves_anonymous, tid);
		break;
	case HEAP_NOTE_OWN_ALLOCATOR:
		add_program(&at->watch->with_own_allocators, process->name);
		break;
	default:
		break;
	}
}

static void on_sample(struct observer *observer, const struct finished_sample *sample,
		      struct strbuf *out)
{
	struct heap_watch *watch = (struct heap_watch *)observer;
	const struct sample *raw = sample->raw;
	struct heap_note note;

	if (!heap_note__decode(&note, raw))
		return;

	/* The figures may have been read as the process ended, or began another program. */
	const struct process *known = map__find(&watch->processes, raw->pid);

	if (note.kind == HEAP_NOTE_RESIDENT && !(known && known->is_seen))
		return;

	struct occasion at = occasion_of(watch,
					 (struct trailer){ .time_ns = raw->time_ns,
							   .pid = raw->pid,
							   .tid = raw->tid,
							   .cpu = raw->cpu },
					 out);

	if (note.kind == HEAP_NOTE_RESIDENT)
		record_builder__add_heap_change(
			&at.builder, &(struct heap_change){ .kind = HEAP_RESIDENT,
							    .anonymous_bytes = note.size,
							    .file_bytes = note.address });
	else
		follow_note(&at, sample, &note);
}

static void follow_task(struct heap_watch *watch, const struct record *record, u64 time_ns,
			struct strbuf *out)
{
	struct task_record task = task_record__decode(record);
	struct occasion at = occasion_of(
		watch, (struct trailer){ .time_ns = time_ns, .pid = task.pid, .tid = task.pid },
		out);

	if (record->type == PERF_RECORD_FORK) {
		*map__at(&at.process->threads, task.tid) = true;
		return;
	}
	map__remove(&at.process->threads, task.tid);
	if (at.process->threads.count)
		return;
	end_heap(&at, HEAP_EXITED);
	map__remove(&watch->processes, task.pid);
}

static void follow_exec(struct heap_watch *watch, const struct record *record, u64 time_ns,
			struct strbuf *out)
{
	struct comm_record comm = comm_record__decode(record);
	struct occasion at = occasion_of(
		watch, (struct trailer){ .time_ns = time_ns, .pid = comm.pid, .tid = comm.pid },
		out);

	end_heap(&at, HEAP_REPLACED);
	at.process->name = text__printable(comm.name);
	*map__at(&at.process->threads, comm.pid) = true;
}

static void on_record(struct observer *observer, const struct entry *entry, struct strbuf *out)
{
	struct heap_watch *watch = (struct heap_watch *)observer;
	const struct record *record = entry->record;

	if (record->type == PERF_RECORD_FORK || record->type == PERF_RECORD_EXIT)
		follow_task(watch, record, entry->when, out);
	else if (record->type == PERF_RECORD_COMM && (record->misc & PERF_RECORD_MISC_COMM_EXEC))
		follow_exec(watch, record, entry->when, out);
}

static char *join(const struct strlist *programs)
{
	struct strbuf text = { 0 };

	vector__for_each(name, programs)
		strbuf__join(&text, ", ", *name);
	return strbuf__take(&text);
}

static void on_round(struct observer *observer, u64 time_ns, bool is_last, struct strbuf *out)
{
	struct heap_watch *watch = (struct heap_watch *)observer;

	if (!is_last)
		return;
	vector__for_each(entry, &watch->processes)
		if (!entry->value.is_seen && watch->setup.follows_execs)
			add_program(&watch->unseen, entry->value.name);

	AUTO_FREE char *unseen = join(&watch->unseen), *own = join(&watch->with_own_allocators);

	if (*unseen)
		notice("--heap could not see into %s: it misses static and set-user-ID programs, and those that start without its variables or in another network namespace",
		       unseen);
	if (*own)
		notice("--heap sees little but the mmap calls of %s, whose allocator is built in, as Go's is",
		       own);
	if (watch->was_thinned)
		hint("a thread allocated so fast that only some of its samples were kept, with the weight of the rest: --heap-interval keeps all");
}

static void release(struct observer *observer)
{
	struct heap_watch *watch = (struct heap_watch *)observer;

	vector__for_each(entry, &watch->processes)
		process__exit(&entry->value);
	map__free(&watch->processes);
	vector__free(&watch->chain);
	strlist__exit(&watch->unseen);
	strlist__exit(&watch->with_own_allocators);
	free(watch);
}

struct error *heap_watch__new(const struct heap_watch_setup *setup, struct observer **made)
{
	static const struct observer_operations operations = { .on_record = on_record,
							       .on_sample = on_sample,
							       .on_round = on_round,
							       .release = release };
	struct perf_event_attr attr = made_up_attr(PERF_COUNT_SW_BPF_OUTPUT, PERF_SAMPLE_CALLCHAIN);
	struct event *event;

	attr.sample_period = setup->interval;
	attr.use_clockid = attr.exclude_kernel = true;
	attr.clockid = setup->clock;
	TRY(event_table__add_made_up(setup->events, &attr, HEAP_EVENT, &event));

	struct heap_watch *watch = NEW(struct heap_watch);

	*watch = (struct heap_watch){ .base.operations = &operations,
				      .setup = *setup,
				      .event = event };
	*made = &watch->base;
	return NULL;
}
