/*
 * How much of the CPU time that the kernel counted is in samples, and why the rest is not.
 *
 * A recording says so in READ records whose own value is 0, so other readers count nothing twice.
 */
#pragma once

#include "util/data/records.h"

/* The numbers are part of the file format. */
enum time_kind {
	TIME_SAMPLED = 0,
	TIME_IN_KERNEL = 1, /* which this user may not sample */
	TIME_TOO_SHORT = 2, /* tasks ended before their next sample */
	TIME_EXITING = 3,   /* the kernel takes a task's events away before its memory */
	TIME_LOST = 4,
	TIME_THROTTLED = 5,
	TIME_PRIVILEGED = 6, /* the kernel took the events away at an exec */
	TIME_UNREACHED = 7,  /* no timer or interrupt got through */
	NR_TIME_KINDS
};

/* Every run has a little unsampled time, as at its start and end. Below this it is not shown. */
#define NOTABLE_UNSAMPLED_PERCENT 2.0

/* In a READ record's misc. */
#define MISC_READ_IS_COVERAGE BIT(10)

enum {
	MOST_MISSING_SAMPLES = 256 /* in one record */
};

/* Some CPU time of the task in the record's trailer, which also says by when it was spent. */
struct coverage_record {
	u64 since_ns;
	u64 cpu_time_ns;
	u64 period; /* of each of the samples that it would have had */
	u32 nr_samples;
	u32 kind;
};

static inline bool record__is_coverage(const struct record *record)
{
	return record->type == PERF_RECORD_READ && (record->misc & MISC_READ_IS_COVERAGE);
}

/* False for any other record, and for one that is damaged. */
bool coverage_record__decode(struct coverage_record *decoded, const struct event *event,
			     const struct record *record);
/* Appends as many records as its samples need. */
void record_builder__add_coverage(const struct record_builder *builder,
				  struct coverage_record coverage);

/* "[kernel, not visible]" and so on. */
const char *time_kind__row(enum time_kind kind);

/* All zeroes is a recording that does not tell. */
struct coverage {
	u64 time_ns[NR_TIME_KINDS];
	u64 waited_ns, summed_ns; /* all the time off the CPU, and that in sums of short waits */
	bool is_known;
	bool has_privileged_program; /* however short its time */
};

/* Ignores other records. */
void coverage__add_record(struct coverage *coverage, const struct event *event,
			  const struct record *record);
/* Ignores other samples. */
void coverage__add_wait(struct coverage *coverage, const struct sample *sample);
void coverage__add(struct coverage *sum, const struct coverage *more);
void coverage__scale(struct coverage *coverage, double share);
u64 coverage__total_ns(const struct coverage *coverage);
/* Whether so much time is missing for this reason that the user should hear of it. */
bool coverage__is_notable(const struct coverage *coverage, enum time_kind kind);
