/*
 * A session's system calls, whole. prof's own samples are that already. The tracepoints of
 * raw_syscalls, which perf records, and prof where it cannot use BPF, are paired here.
 */
#pragma once

#include "util/calls/open-call.h"
#include "util/data/syscall.h"
#include "util/event/formats.h"
#include "util/pipeline/session.h"

struct task_syscall {
	struct syscall call;
	s32 pid, tid, cpu;
};

enum syscall_source {
	SOURCE_NONE, /* the event is about something else */
	SOURCE_CALLS,
	SOURCE_ENTRIES,
	SOURCE_EXITS
};

struct syscall_event {
	enum syscall_source source;
	struct payload_field number, arguments, result;
};

struct entered_syscall {
	struct open_call open;
	struct task_syscall entered;
};

/* The caller sets `session`, and leaves the rest zero. */
struct syscall_reader {
	const struct session *session;
	VECTOR(struct syscall_event) events;
	MAP(s32, struct entered_syscall) threads;
	u64 latest_ns;
};

enum syscall_source syscall_reader__source(struct syscall_reader *reader,
					   const struct event *event);
/* Takes the samples of such events in time order. Returns whether this one ends a call. */
bool syscall_reader__take(struct syscall_reader *reader, const struct entry *entry,
			  struct task_syscall *ended);
/* For when records were lost: an exit might be paired with an earlier call's entry. */
void syscall_reader__forget(struct syscall_reader *reader);
/* After the last sample: gives one call after another that has had no exit. */
bool syscall_reader__take_unfinished(struct syscall_reader *reader, struct task_syscall *call);
void syscall_reader__exit(struct syscall_reader *reader);
