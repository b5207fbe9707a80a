/*
 * What `record --heap` stores.
 *
 * A sampled allocation is a sample of the event "heap". Its period is the bytes that it stands for,
 * and its IP lies in the instruction that called the allocator. Its details follow the callchain,
 * where perf does not read. All else is in READ records of that event whose own value is 0. Read in
 * time order, an allocation comes before all that refers to it.
 */
#pragma once

#include "util/data/records.h"

#define HEAP_EVENT "heap"

/* In a READ record's misc. */
#define MISC_READ_IS_HEAP BIT(11)

static inline bool event__is_heap(const struct event *event)
{
	return attr__is_software(&event->attr, PERF_COUNT_SW_BPF_OUTPUT) &&
	       strcmp(event->name, HEAP_EVENT) == 0;
}

/* NULL if the recording has no heap profile. */
const struct event *event_table__find_heap(const struct event_table *events);

/* The mean distance between two samples, in allocated bytes. */
static inline u64 event__heap_interval(const struct event *event)
{
	return event->attr.sample_period;
}

/* The numbers of these enums are part of the file format. */
enum heap_allocation_flag {
	HEAP_IS_MAPPING = 1 << 0, /* from mmap() */
	/* It was made before this file began, and is repeated because it is still held. */
	HEAP_IS_CARRIED = 1 << 1,
};

struct heap_allocation {
	u64 id; /* never 0. Only a carried one may repeat an earlier one's, and is then the same */
	u64 size;  /* that the program asked for; never 0 */
	u64 bytes; /* that it stands for: the size, divided by its chance of being sampled */
	u32 flags;
};

/* What an allocation of this size stands for. */
u64 heap__scale(u64 size, u64 interval);

/* How many allocations it stands for. */
static inline double heap_allocation__count(const struct heap_allocation *allocation)
{
	return (double)allocation->bytes / (double)allocation->size;
}

/* Its share of the variance of a sum of `bytes`. */
static inline double heap_allocation__variance(const struct heap_allocation *allocation)
{
	return (double)allocation->bytes * (double)(allocation->bytes - allocation->size);
}

/* False for a sample of another event, and for one that is damaged. */
bool heap_allocation__decode(struct heap_allocation *allocation, const struct sample *sample);
/* Appends the sample, with the period that the allocation says. */
void heap_allocation__encode(const struct heap_allocation *allocation, struct sample sample,
			     u16 misc, struct strbuf *out);

enum heap_change_kind {
	HEAP_FREED = 0,
	/* By the thread that made it, which allocated nothing in between. */
	HEAP_FREED_AT_ONCE = 1,
	HEAP_SHRUNK = 2, /* a part of a mapping was unmapped */
	/*
	 * The process ended, and all that it held went with it: those are its leaks. A fork starts
	 * with nothing, as what it inherits stays its parent's.
	 */
	HEAP_EXITED = 3,
	HEAP_REPLACED = 4, /* the same, by an exec */
	HEAP_RESIDENT = 5, /* the kernel's figures for the process, until its next such record */
	NR_HEAP_CHANGE_KINDS
};

/* What happened in the process of the record's trailer, at the trailer's time. */
struct heap_change {
	u64 kind;
	union {
		/* Of the first three kinds. The allocation may lie in an earlier file. */
		struct {
			u64 id;
			u64 bytes; /* how many of the allocation's go; all that are left in a free
				    */
		};
		struct {
			u64 anonymous_bytes; /* resident or swapped out */
			u64 file_bytes;	     /* resident: code, mapped files and shared memory */
		};
	};
};

static inline bool record__is_heap_change(const struct record *record)
{
	return record->type == PERF_RECORD_READ && (record->misc & MISC_READ_IS_HEAP);
}

/* False for any other record, for an unknown kind, and for one that is damaged. */
bool heap_change__decode(struct heap_change *change, const struct event *event,
			 const struct record *record);
void record_builder__add_heap_change(const struct record_builder *builder,
				     const struct heap_change *change);
