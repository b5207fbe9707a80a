/*
 * What the scheduler did, in one form whether it was recorded through tracepoints or, without root,
 * through context-switch records.
 */
#pragma once

#include "util/data/scan.h"
#include "util/event/formats.h"

enum sched_kind {
	SCHED_NOTHING,
	SCHED_SWITCH,	  /* `task` leaves the CPU, and `next` takes it */
	SCHED_SWITCH_OUT, /* `task` leaves it; the next task is unknown */
	SCHED_SWITCH_IN,  /* `task` takes it; the previous task is unknown */
	SCHED_WAKEUP,	  /* of `task` */
	SCHED_MIGRATION,  /* of `task` */
	SCHED_BIRTH,
	SCHED_GAP, /* records were lost */
};

enum {
	NO_PRIORITY = INT32_MIN,
	MOST_SCHED_CPUS = 8192 /* as in Linux */
};

struct sched_task_ref {
	s32 tid;
	s32 priority;
	const struct payload_field *comm; /* in the event's sample, or NULL */
};

struct sched_event {
	enum sched_kind kind;
	u64 time_ns;
	s32 cpu;		      /* NO_CPU, or below MOST_SCHED_CPUS */
	s32 running_pid, running_tid; /* the tid is NO_TASK late in a thread's exit */
	struct sched_task_ref task, next;
	/* Of a task that leaves: R if it could go on running, ? if it is only known to block. */
	char state;
	bool is_first_wakeup;
	const char *interrupt; /* of a wakeup: "[timer]" and so on, if it is known to be from one */
	s32 from_cpu, to_cpu;
	struct sample sample; /* if it came from a tracepoint */
};

/* A copy of the name in the event's payload, which is not printable; "" if there is none. */
char *sched_task_ref__name(const struct sched_task_ref *ref, const struct sched_event *event);

struct sched_decoder;

/* It is an error if the recording has nothing about scheduling. */
MUST_CHECK struct error *sched_decoder__new(const struct header *header,
					    struct sched_decoder **created);
void sched_decoder__delete(struct sched_decoder *decoder);

/* False for events that the decoder ignores, such as the frequent sched_stat_runtime. */
bool sched_decoder__may_use(const struct event *event);
bool sched_decoder__has_wakeups(const struct sched_decoder *decoder);
/* Whether there were floods of short waits so far, whose switches were not recorded. */
bool sched_decoder__has_met_sums(const struct sched_decoder *decoder);
void sched_decoder__decode(struct sched_decoder *decoder, const struct entry *entry,
			   struct sched_event *event);
