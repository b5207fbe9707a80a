/*
 * What `record --off-cpu` stores: waits, with what they waited on and who ended them, and wakeups,
 * which have the wakers' stacks. The details follow a sample's callchain, where perf does not read.
 */
#pragma once

#include "util/data/sample.h"
#include "util/data/wait-kinds.h"

struct wait_object {
	enum wait_object_kind kind;
	/* A futex's in the waiter's process, a kernel lock's, or the id of a set of semaphores. */
	u64 address;
	/* A futex's operation, with its flags, or a kernel lock's flags. */
	u16 operation;
	/* What a futex was expected to hold, or a semaphore's number in its set. */
	u32 value;
	struct shared_place shared; /* of a futex that several processes can map */
	/* Who held a glibc mutex or a kernel lock at `owner_seen_ns`; 0 if that is not known. */
	s32 owner_tid;
	u64 owner_seen_ns;
};

/* Equal for all the waits on one object, in whichever process. It has no padding. */
struct wait_object_id {
	u32 kind;
	s32 pid; /* 0 unless the object is that process's own */
	struct shared_place place;
};

struct waker {
	enum waker_kind kind;
	s32 pid, tid; /* of a thread; 0 if it lies outside prof's pid namespace */
	u64 time_ns;  /* from then on the thread waited only for a CPU; 0 in a sum */
};

/*
 * A wait, a part of one, or a sum of short ones.
 *
 * A sum has the exact time and count of one thread's short waits in at most 10 ms. They lie
 * somewhere between `since_ns` and `end_ns`. Its stack, object and waker are those of a recent wait
 * of that thread, picked with a chance in proportion to its length.
 */
struct wait {
	u64 start_ns, end_ns; /* the sample's period is the difference */
	u64 since_ns;	      /* before `start_ns` in a sum, and in a later part of a wait */
	u32 nr_ended;	      /* 1 for a whole wait or a last part, and 0 for an earlier part */
	u64 picked_ns;	      /* in a sum, the length of the wait that was picked; else 0 */
	struct wait_object object;
	struct waker waker;
};

static inline bool wait__is_sum(const struct wait *wait)
{
	return wait->picked_ns;
}

/* For a sample of an event that event__is_off_cpu(). What it does not tell is unknown. */
struct wait wait__decode(const struct sample *sample);
/* Appends the sample, with the time and the period that the wait says. */
void wait__encode(const struct wait *wait, struct sample sample, u16 misc, struct strbuf *out);

struct wait_object_id wait_object__id(const struct wait_object *object, s32 waiter_pid);
/* "[timer]" and so on; NULL for a thread. */
const char *waker_kind__name(enum waker_kind kind);

/*
 * A wakeup is a sample of the waker, with its stack, at the `waker.time_ns` of the wait that it
 * ends. Its period is how long that wait had lasted, or if it was picked for sums, the time that it
 * stands for. An interrupt has pid and tid 0.
 */
struct wakeup {
	enum waker_kind kind;
	s32 woken_pid, woken_tid;
};

#define WAKEUPS_EVENT "wakeups"

static inline bool event__has_wakeups(const struct event *event)
{
	return attr__is_software(&event->attr, PERF_COUNT_SW_BPF_OUTPUT) &&
	       strcmp(event->name, WAKEUPS_EVENT) == 0;
}

bool event_table__has_wakers(const struct event_table *events);
/* An error unless it has. */
MUST_CHECK struct error *event_table__check_wakers(const struct event_table *events);

struct wakeup wakeup__decode(const struct sample *sample);
void wakeup__encode(const struct wakeup *wakeup, const struct sample *sample, u16 misc,
		    struct strbuf *out);
