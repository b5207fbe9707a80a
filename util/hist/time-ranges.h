/* The parts of a recording that --time keeps, and the parts of a wait that lie in them. */
#pragma once

#include "util/base/time-of-day.h"
#include "util/base/vector.h"

/* How the user gave a range. All but the first need time_ranges__anchor(). */
enum time_range_form {
	RANGE_IN_SECONDS,
	RANGE_IN_PERCENT,
	RANGE_IN_TIMES_OF_DAY
};

struct time_range {
	u64 start, end; /* inclusive, in nanoseconds on the recording's clock */

	enum time_range_form form;
	bool is_one_time; /* it was given with no comma */
	double start_percent, end_percent;
	struct time_of_day from, until;
	bool has_from, has_until;
	u64 length_ns; /* if not 0, it stands for `until` */
};

/* Once they are all in seconds, they are ascending and apart. An empty list keeps everything. */
typedef VECTOR(struct time_range) time_ranges;

/*
 * perf's forms: "START,END" with either left out; "10%/2"; "0%-10%"; and lists of them. START and
 * END may also be times of day, and END may be "+LENGTH".
 */
MUST_CHECK struct error *time_ranges__parse(time_ranges *ranges, const char *text);
bool time_ranges__have_form(const time_ranges *ranges, enum time_range_form form);

static inline bool time_ranges__are_in_seconds(const time_ranges *ranges)
{
	return !time_ranges__have_form(ranges, RANGE_IN_PERCENT) &&
	       !time_ranges__have_form(ranges, RANGE_IN_TIMES_OF_DAY);
}

struct recorded_times {
	u64 first_ns, last_ns;
	u64 to_wall_ns; /* what to add for a wall time */
};

/* Turns all ranges into seconds. It fails for times of day that miss the recording. */
MUST_CHECK struct error *time_ranges__anchor(time_ranges *ranges,
					     const struct recorded_times *recorded);

static inline bool time_ranges__cover(const time_ranges *ranges, u64 time_ns)
{
	vector__for_each(range, ranges)
		if (time_ns >= range->start && time_ns <= range->end)
			return true;
	return !ranges->count;
}

/* Narrows a span to the first part of it that the ranges keep. False if there is none. */
bool time_ranges__clip(const time_ranges *ranges, u64 *start_ns, u64 *end_ns);
