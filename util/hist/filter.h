/* Which samples and frames a view is about. Every reading command takes the same filters. */
#pragma once

#include "util/base/number.h"
#include "util/base/text.h"
#include "util/data/header.h"

#include <regex.h>

struct pattern {
	regex_t compiled;
	char *text;
	bool is_set;
};

MUST_CHECK struct error *pattern__set(struct pattern *pattern, const char *text);
bool pattern__matches(const struct pattern *pattern, const char *name);
/* Whether the pattern spells the name out, alone or as one of its alternatives. */
bool pattern__lists(const struct pattern *pattern, const char *name);
void pattern__exit(struct pattern *pattern);

struct time_range {
	u64 start, end;			   /* inclusive, in nanoseconds */
	double start_percent, end_percent; /* of the recording, if the end is not 0 */
};

typedef VECTOR(struct time_range) time_ranges;

/* perf's forms: "START,END" with either left out; "10%/2"; "0%-10%"; and lists of them. */
MUST_CHECK struct error *time_ranges__parse(time_ranges *ranges, const char *text);
bool time_ranges__are_relative(const time_ranges *ranges);
/* Turns percentages into times. */
void time_ranges__anchor(time_ranges *ranges, u64 first_ns, u64 last_ns);

/* Which frames to show of stacks that have a script's. See shown-frames.h. */
enum frame_choice {
	SHOW_FOLDED, /* all but the interpreter's own */
	SHOW_SCRIPT,
	SHOW_NATIVE,
	SHOW_ALL
};

/* All zeroes lets every sample through. An empty list does not filter. */
struct filter {
	/* These leave samples out altogether. */
	time_ranges times;
	int_vector cpus;

	/* What these leave out still counts toward 100%, unless `relative` is set. */
	int_vector pids, tids;
	struct strlist comms, objects, symbols;
	struct pattern focus; /* keeps the stacks that have such a function */
	struct pattern hide;  /* drops such functions from stacks */
	enum frame_choice frames;
	bool hides_kernel, hides_user;
	bool relative;
};

void filter__exit(struct filter *filter);

static inline bool filter__list_allows(const struct strlist *list, const char *name)
{
	return !list->count || strlist__contains(list, name);
}

static inline bool filter__covers(const struct filter *filter, u64 time_ns, s32 cpu)
{
	if (filter->cpus.count && !number__in_list(&filter->cpus, cpu))
		return false;
	vector__for_each(range, &filter->times)
		if (time_ns >= range->start && time_ns <= range->end)
			return true;
	return !filter->times.count;
}

static inline bool filter__wants_task(const struct filter *filter, s32 pid, s32 tid,
				      const char *comm)
{
	return (!filter->pids.count || number__in_list(&filter->pids, pid)) &&
	       (!filter->tids.count || number__in_list(&filter->tids, tid)) &&
	       filter__list_allows(&filter->comms, comm);
}
