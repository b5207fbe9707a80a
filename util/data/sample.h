/* Samples, and the counter values that samples and READ records carry. */
#pragma once

#include "util/base/strbuf.h"
#include "util/data/events.h"

enum {
	NO_TASK = -1,
	NO_CPU = -1
};

/*
 * How a sample's user stack came out. prof stores it in bits of the record's `misc` that the
 * kernel leaves unused, so the numbers are part of the file format.
 */
enum stack_state {
	STACK_UNCHECKED = 0, /* as the kernel gave it */
	STACK_WHOLE = 1,     /* reaches the entry point or the thread's start */
	STACK_INFERRED = 2,  /* whole, with its outer part taken from other evidence */
	STACK_CUT = 3,	     /* deeper than the copy of the stack */
	STACK_BROKEN = 4,    /* stops in code that could not be unwound */
	STACK_NONE = 5,	     /* the task had no user stack: a kernel thread, or in exec or exit */
	STACK_MISSED = 6,    /* time off the CPU that ended before its stack could be read */
	NR_STACK_STATES,
	/* The event has no stacks, but the record ends with a `struct script_trailer`. */
	STACK_SCRIPT_TRAILER = 7,
};

enum {
	STACK_STATE_SHIFT = 9,
	STACK_STATE_MASK = 7 << STACK_STATE_SHIFT
};

struct branch {
	u64 from, to, flags;
} PACKED;

#define BRANCH_MISPREDICTED BIT(0)
#define BRANCH_PREDICTED BIT(1)

static inline u16 branch__cycles(const struct branch *branch)
{
	return (u16)(branch->flags >> 4);
}

/* A decoded sample. Its pointers lead into the record. */
struct sample {
	const struct record *record;
	const struct event *event;
	u64 id, ip, time_ns, address, period;
	s32 pid, tid, cpu;

	struct cursor values; /* for counter_values__decode() */
	const unaligned_u64 *chain;
	size_t chain_length;
	const u8 *raw;
	size_t raw_size;
	const struct branch *branches; /* newest first */
	size_t nr_branches;
	u64 regs_abi; /* PERF_SAMPLE_REGS_ABI_NONE if there are no user registers */
	const unaligned_u64 *regs;
	const u8 *stack;
	size_t stack_size;     /* the valid bytes, from the user stack pointer up */
	size_t stack_capacity; /* what was asked for */

	u64 weight, data_source; /* of a memory access */

	/* Where the chain and the user state (registers and stack) begin and end in the record. */
	const u8 *chain_at, *chain_end, *user_at, *user_end;
};

/* False if the record is too short for what the event says it holds. */
bool sample__decode(struct sample *sample, const struct event *event, const struct record *record);

/* Of a memory access, in the processor's cycles. 0 if the sample does not tell. */
static inline u64 sample__latency(const struct sample *sample)
{
	return sample->event->attr.sample_type & PERF_SAMPLE_WEIGHT_STRUCT ? (u32)sample->weight
									   : sample->weight;
}

/* From the instruction's dispatch to its end, likewise. */
static inline u16 sample__instruction_latency(const struct sample *sample)
{
	return sample->event->attr.sample_type & PERF_SAMPLE_WEIGHT_STRUCT
		       ? (u16)(sample->weight >> 32)
		       : 0;
}

/* 0 if it has none. */
u64 sample__physical_address(const struct sample *sample);

static inline enum stack_state sample__stack_state(const struct sample *sample)
{
	unsigned int state = (sample->record->misc & STACK_STATE_MASK) >> STACK_STATE_SHIFT;

	return state < NR_STACK_STATES ? state : STACK_UNCHECKED;
}

/* Where a script was at a sample of an event without callchains. perf does not read it. */
struct script_trailer {
	u64 interpreter; /* an address in the interpreter's code, or 0 if `frame` is a failure */
	u64 frame;	 /* the innermost script frame's address */
};

static inline bool sample__has_script_trailer(const struct sample *sample)
{
	return (sample->record->misc & STACK_STATE_MASK) >> STACK_STATE_SHIFT ==
	       STACK_SCRIPT_TRAILER;
}

/* Zeroes if it has none. */
struct script_trailer sample__script_trailer(const struct sample *sample);
/* Appends a copy of the sample that ends with the trailer, if a record can hold that. */
void sample__add_script_trailer(const struct sample *sample, struct script_trailer trailer,
				struct strbuf *out);

static inline bool chain__is_context(u64 entry)
{
	return entry >= (u64)PERF_CONTEXT_MAX;
}

enum user_state {
	KEEP_USER_STATE,
	DROP_USER_STATE
};

/* Appends a copy of the sample with another callchain, cut to what a record can hold. */
void sample__rewrite(const struct sample *sample, const u64_vector *chain, enum stack_state state,
		     enum user_state user_state, struct strbuf *out);

/* The fields of samples that prof makes. They may also have a chain, a payload and user state. */
#define MADE_UP_SAMPLE_FIELDS                                                           \
	(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | \
	 PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD)

static inline struct perf_event_attr made_up_attr(u64 software_event, u64 more_fields)
{
	return (struct perf_event_attr){
		.type = PERF_TYPE_SOFTWARE,
		.size = WRITTEN_ATTR_SIZE,
		.config = software_event,
		.sample_period = 1,
		.sample_type = MADE_UP_SAMPLE_FIELDS | more_fields,
		.sample_id_all = true,
	};
}

enum {
	LONGEST_MADE_UP_CHAIN = 8000
};

/* Appends such a sample. The caller keeps it within a record's size. */
void sample__encode(const struct sample *sample, u16 misc, struct strbuf *out);
/* For a sample of an event that has PERF_SAMPLE_PERIOD. */
void sample_record__set_period(struct record *record, const struct event *event, u64 period);
/* Appends a copy of the sample without the unused part of its stack. */
void sample__compact(const struct sample *sample, struct strbuf *out);

/* The fields that end a record other than a sample. Absent ones are 0, NO_TASK or NO_CPU. */
struct trailer {
	u64 time_ns, id;
	s32 pid, tid, cpu;
};

struct trailer trailer__decode(const struct event *event, const struct record *record);
void trailer__encode(const struct event *event, const struct trailer *trailer, struct strbuf *out);

struct counter_value {
	u64 value, enabled_ns, running_ns, id, lost;
};

typedef VECTOR(struct counter_value) counter_values;

/* Reads one value, or a group's, laid out as `read_format` says. `values` may be NULL. */
void counter_values__decode(struct cursor *cursor, u64 read_format, counter_values *values);
/* The reverse, for one value. */
void counter_value__encode(const struct counter_value *value, u64 read_format, struct strbuf *out);
