/*
 * What `record --off-cpu` stores: waits, with what they waited on and who ended them, and wakeups,
 * which have the wakers' stacks. The details follow a sample's callchain, where perf does not read.
 * The enums' numbers are part of the file format.
 */
#pragma once

#include "util/data/sample.h"

enum wait_object_kind {
	WAIT_ON_UNKNOWN = 0,
	WAIT_ON_FUTEX = 1,
	WAIT_ON_SEMAPHORE = 2, /* of System V; POSIX's are futexes */
	WAIT_ON_KERNEL_LOCK = 3,
	NR_WAIT_OBJECT_KINDS
};

/* The kernel's LCB_F_ flags, and one of prof's. */
enum kernel_lock_flag {
	KERNEL_LOCK_READ = 1 << 1,
	KERNEL_LOCK_WRITE = 1 << 2,
	KERNEL_LOCK_RT = 1 << 3,
	KERNEL_LOCK_PERCPU = 1 << 4,
	KERNEL_LOCK_MUTEX = 1 << 5,
	KERNEL_LOCK_OWN_MMAP = 1 << 15, /* the mmap_lock of the waiter's process */
};

/* A place in a file or in shared memory. All zeroes is none. It has no padding. */
struct shared_place {
	u64 device, inode, offset;
};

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

enum waker_kind {
	WAKER_UNKNOWN = 0,
	WAKER_THREAD = 1, /* also through a loopback socket, or by exiting */
	WAKER_TIMER = 2,
	WAKER_NETWORK = 3,
	WAKER_DISK = 4,
	WAKER_INTERRUPT = 5, /* any other */
	NR_WAKER_KINDS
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

struct wakeup wakeup__decode(const struct sample *sample);
void wakeup__encode(const struct wakeup *wakeup, const struct sample *sample, u16 misc,
		    struct strbuf *out);
