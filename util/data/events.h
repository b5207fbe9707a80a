/* The events of a recording, and how to tell which of them a record belongs to. */
#pragma once

#include "util/base/error.h"
#include "util/base/map.h"
#include "util/data/format.h"

enum {
	MAX_EVENTS = 1 << 16
};
#define NO_EVENT UINT32_MAX
/* The kernel gives no such ids. */
#define FIRST_MADE_UP_ID BIT(62)

struct event {
	struct perf_event_attr attr;
	char *name;
	u64_vector ids;	  /* one per descriptor that the event was opened with */
	bool is_internal; /* while recording: it serves the recorder, and is not for the file */
	u32 index;
	u32 leader;	  /* the index of its group's first event, or its own */
	u32 nr_members;	  /* in a leader: the size of the group, itself included */
	char *group_name; /* in a leader; may be NULL */

	/* The layout of its samples. Offsets count from the start of the record; 0 is absent. */
	u16 fixed_sample_size; /* 0 if the size varies */
	u16 raw_offset;	       /* if a tracepoint's payload is all that varies */
	u16 chain_offset;      /* if a callchain is, and its user part is not deferred */
	u16 time_offset;
	u16 trailer_size; /* of the sample_id that ends its other records */
};

/* All zeroes is an empty table. Events never move once added. */
struct event_table {
	struct event **data;
	size_t count;
	size_t capacity;
	MAP(u64, u32) by_id;
	struct {
		u64 id;
		struct event *event;
	} by_low_bits[256];    /* ids are mostly consecutive, so this spares nearly all lookups */
	u16 sample_id_offset;  /* from the start of a sample */
	u16 trailer_id_offset; /* from the end of another record */
};

/* The name follows from the attributes until event__rename() gives a better one. */
MUST_CHECK struct error *event_table__add(struct event_table *table,
					  const struct perf_event_attr *attr, struct event **added);
/* For an event whose records prof makes itself. It gets an id that the kernel would not give. */
MUST_CHECK struct error *event_table__add_made_up(struct event_table *table,
						  const struct perf_event_attr *attr,
						  const char *name, struct event **added);
/* For the records that prof makes itself of any event. */
u64 event_table__add_made_up_id(struct event_table *table, struct event *event);
void event_table__add_id(struct event_table *table, struct event *event, u64 id);
/* NULL if no event has this id. */
struct event *event_table__by_id(const struct event_table *table, u64 id);
/* The event of a record from the kernel, or NULL if the table has none for it. */
const struct event *event_table__of(const struct event_table *table, const struct record *record);
/* The bits that any event's sample_type has. */
u64 event_table__sample_types(const struct event_table *table);
void event_table__exit(struct event_table *table);

void event__rename(struct event *event, const char *name);

/* Reads attributes of any length, as old or new as they may be. */
struct perf_event_attr attr__decode(struct cursor *cursor, size_t size);

static inline bool attr__is_software(const struct perf_event_attr *attr, u64 config)
{
	return attr->type == PERF_TYPE_SOFTWARE && attr->config == config;
}

/* Whether the event counts nanoseconds of CPU time. */
static inline bool attr__is_clock(const struct perf_event_attr *attr)
{
	return attr__is_software(attr, PERF_COUNT_SW_CPU_CLOCK) ||
	       attr__is_software(attr, PERF_COUNT_SW_TASK_CLOCK);
}

/* On any type of core. */
static inline bool attr__is_cycles(const struct perf_event_attr *attr)
{
	return attr->type == PERF_TYPE_HARDWARE && (u32)attr->config == PERF_COUNT_HW_CPU_CYCLES;
}

static inline bool attr__is_dummy(const struct perf_event_attr *attr)
{
	return attr__is_software(attr, PERF_COUNT_SW_DUMMY);
}

/* The events under which `record --off-cpu` stores nanoseconds spent off the CPU. */
#define OFF_CPU_PREFIX "offcpu-"
#define OFF_CPU_BLOCKED OFF_CPU_PREFIX "blocked"
#define OFF_CPU_RUNNABLE OFF_CPU_PREFIX "runnable"

/* perf's "offcpu-time" is one too. */
static inline bool event__is_off_cpu(const struct event *event)
{
	return attr__is_software(&event->attr, PERF_COUNT_SW_BPF_OUTPUT) &&
	       strncmp(event->name, OFF_CPU_PREFIX, strlen(OFF_CPU_PREFIX)) == 0;
}

static inline bool event_table__has_waits(const struct event_table *events)
{
	vector__for_each(event, events)
		if (event__is_off_cpu(*event))
			return true;
	return false;
}

static inline bool event__is_blocked(const struct event *event)
{
	return event__is_off_cpu(event) && strcmp(event->name, OFF_CPU_RUNNABLE) != 0;
}
