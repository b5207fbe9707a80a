#include "util/pipeline/syscalls.h"

#include "util/syscall/signature.h"

static enum syscall_source source_of(const struct event *event, const struct event_table *events)
{
	if (event_table__has_syscalls(events))
		return event__has_syscalls(event) ? SOURCE_CALLS : SOURCE_NONE;
	if (text__after(event->name, SYSCALL_ENTRY_EVENT))
		return SOURCE_ENTRIES;
	return text__after(event->name, SYSCALL_EXIT_EVENT) ? SOURCE_EXITS : SOURCE_NONE;
}

static void describe_events(struct syscall_reader *reader)
{
	const struct header *header = reader->session->header;
	AUTO(formats) *formats = NULL;

	while (reader->events.count < header->events.count) {
		const struct event *event = header->events.data[reader->events.count];
		struct syscall_event *described = vector__push(
			&reader->events, { .source = source_of(event, &header->events) });

		if (described->source < SOURCE_ENTRIES)
			continue;
		formats = formats ?: formats__new(header);
		described->number = formats__field(formats, event, "id");
		described->arguments = formats__field(formats, event, "args");
		described->result = formats__field(formats, event, "ret");
		if (!described->number.size)
			described->source = SOURCE_NONE;
	}
}

enum syscall_source syscall_reader__source(struct syscall_reader *reader, const struct event *event)
{
	if (unlikely(event->index >= reader->events.count))
		describe_events(reader);
	return reader->events.data[event->index].source;
}

/* The tracepoints do not tell, but only a 32-bit process has no map above 4 GB. */
static enum syscall_abi find_abi(const struct session *session, const struct sample *sample,
				 u64 when)
{
	const struct space *space =
		machine__view(session->machine, sample->pid, sample->tid, when).space;
	const struct span *highest = space ? space__find_below(space, UINT64_MAX) : NULL;
	const struct arch *arch = session->arch;

	if (arch && highest && highest->end <= BIT(32) && arch->word_size == sizeof(u64))
		arch = arch->compat;
	return arch == &arch_x86_64  ? ABI_X86_64
	       : arch == &arch_i386  ? ABI_I386
	       : arch == &arch_arm64 ? ABI_ARM64
				     : ABI_OTHER;
}

static struct task_syscall start_call(const struct syscall_reader *reader,
				      const struct entry *entry, const struct sample *sample)
{
	const struct syscall_event *event = &reader->events.data[entry->counted->index];
	struct cursor arguments = payload_field__text(&event->arguments, sample);
	size_t word_size = cursor__left(&arguments) / NR_SYSCALL_ARGUMENTS;
	struct task_syscall started = {
		.call = { .record = { .start_ns = sample->time_ns,
				      .number = (u32)payload_field__number(&event->number, sample),
				      .abi = find_abi(reader->session, sample, entry->when) },
			  .copies = cursor__over(NULL, 0) },
		.pid = sample->pid,
		.tid = sample->tid,
		.cpu = sample->cpu,
	};

	array__for_each(argument, started.call.record.arguments)
		*argument = cursor__word(&arguments, word_size);
	return started;
}

static enum syscall_role role_of(const struct task_syscall *call)
{
	return syscall__signature(syscall_record__id(&call->call.record))->role;
}

static bool take_entry(struct syscall_reader *reader, const struct task_syscall *call)
{
	if (role_of(call) == ROLE_EXITS) {
		map__remove(&reader->threads, call->tid);
		return true;
	}

	struct entered_syscall *thread = map__at(&reader->threads, call->tid);

	thread->entered = *call;
	open_call__enter(&thread->open, call->call.record.start_ns, NULL);
	return false;
}

static bool leave(struct entered_syscall *thread, u64 time_ns, struct task_syscall *ended)
{
	struct call_time time;

	if (!thread || !open_call__leave(&thread->open, time_ns, NULL, &time))
		return false;
	*ended = thread->entered;
	ended->call.record.duration_ns = time.ns;
	return true;
}

/* A thread that is not its process's first takes that one's id in an exec. */
static struct entered_syscall *find_exec(struct syscall_reader *reader, s32 pid)
{
	vector__for_each(thread, &reader->threads)
		if (thread->value.entered.pid == pid && open_call__is_open(&thread->value.open) &&
		    role_of(&thread->value.entered) == ROLE_EXECS)
			return &thread->value;
	return NULL;
}

static bool take_exit(struct syscall_reader *reader, const struct entry *entry,
		      const struct sample *sample, struct task_syscall *ended)
{
	const struct syscall_event *event = &reader->events.data[entry->counted->index];
	s64 result = payload_field__number(&event->result, sample);
	struct syscall_record *record = &ended->call.record;

	if (!leave(map__find(&reader->threads, sample->tid), sample->time_ns, ended)) {
		*ended = start_call(reader, entry, sample);
		record->flags = SYSCALL_LACKS_ENTRY;
		if (!result && role_of(ended) == ROLE_FORKS)
			return false;
		if (!result && role_of(ended) == ROLE_EXECS &&
		    leave(find_exec(reader, sample->pid), sample->time_ns, ended))
			ended->tid = sample->tid;
	}
	record->result = syscall_abi__result(record->abi, result);
	return true;
}

bool syscall_reader__take(struct syscall_reader *reader, const struct entry *entry,
			  struct task_syscall *ended)
{
	enum syscall_source source = syscall_reader__source(reader, entry->counted);
	struct sample sample;

	entry__decode(entry, &sample);
	reader->latest_ns = sample.time_ns;
	if (source == SOURCE_EXITS)
		return take_exit(reader, entry, &sample, ended);
	if (source == SOURCE_ENTRIES) {
		*ended = start_call(reader, entry, &sample);
		if (!take_entry(reader, ended))
			return false;
		ended->call.record.flags = SYSCALL_ONLY_BEGINS;
		return true;
	}
	ended->pid = sample.pid;
	ended->tid = sample.tid;
	ended->cpu = sample.cpu;
	return syscall__decode(&ended->call, &sample);
}

void syscall_reader__forget(struct syscall_reader *reader)
{
	map__free(&reader->threads);
}

bool syscall_reader__take_unfinished(struct syscall_reader *reader, struct task_syscall *call)
{
	while (reader->threads.count) {
		bool was_open =
			leave(&vector__last(&reader->threads)->value, reader->latest_ns, call);

		map__remove(&reader->threads, vector__last(&reader->threads)->key);
		if (was_open) {
			call->call.record.flags = SYSCALL_UNFINISHED;
			return true;
		}
	}
	return false;
}

void syscall_reader__exit(struct syscall_reader *reader)
{
	vector__free(&reader->events);
	map__free(&reader->threads);
}
