/*
 * The samples of `trace record`: one for each system call, at its end, with its length as period.
 */
#pragma once

#include "util/data/sample.h"
#include "util/data/syscall-record.h"

#define SYSCALLS_EVENT "syscalls"
/* What perf records instead, and prof where it cannot use BPF. */
#define SYSCALL_ENTRY_EVENT "raw_syscalls:sys_enter"
#define SYSCALL_EXIT_EVENT "raw_syscalls:sys_exit"

static inline bool event__has_syscalls(const struct event *event)
{
	return attr__is_software(&event->attr, PERF_COUNT_SW_BPF_OUTPUT) &&
	       strcmp(event->name, SYSCALLS_EVENT) == 0;
}

/* Whether each sample is the end of something that lasted for its period, in nanoseconds. */
static inline bool event__has_durations(const struct event *event)
{
	return event__is_off_cpu(event) || event__has_syscalls(event);
}

static inline bool event_table__has_syscalls(const struct event_table *events)
{
	vector__for_each(event, events)
		if (event__has_syscalls(*event))
			return true;
	return false;
}

struct syscall {
	struct syscall_record record;
	struct cursor copies; /* they lie in the sample */
};

/* False unless the sample is a whole call. */
static inline bool syscall__decode(struct syscall *call, const struct sample *sample)
{
	if (sample->raw_size < sizeof(call->record) || !event__has_syscalls(sample->event))
		return false;

	struct cursor in = cursor__over(sample->raw, sample->raw_size);

	cursor__copy(&in, &call->record, sizeof(call->record));
	call->copies = cursor__split(&in, call->record.copies_size);
	return true;
}

struct copied {
	struct syscall_copy header;
	struct cursor bytes;
};

/* Steps over the next copy. False if there is none. */
static inline bool copies__next(struct cursor *copies, struct copied *copy)
{
	if (!cursor__left(copies))
		return false;
	cursor__copy(copies, &copy->header, sizeof(copy->header));
	copy->bytes = cursor__split(copies, copy->header.size);
	return !copies->overrun;
}

/* False if nothing was copied for that slot. */
static inline bool syscall__find_copy(const struct syscall *call, size_t slot, struct copied *copy)
{
	for (struct cursor rest = call->copies; copies__next(&rest, copy);)
		if (copy->header.slot == slot)
			return true;
	return false;
}
