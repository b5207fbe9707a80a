/* Which samples and frames a view is about. Every reading command takes the same filters. */
#pragma once

#include "util/base/number.h"
#include "util/base/text.h"
#include "util/data/header.h"
#include "util/hist/time-ranges.h"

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

static inline bool filter__covers_cpu(const struct filter *filter, s32 cpu)
{
	return !filter->cpus.count || number__in_list(&filter->cpus, cpu);
}

static inline bool filter__covers(const struct filter *filter, u64 time_ns, s32 cpu)
{
	return filter__covers_cpu(filter, cpu) && time_ranges__cover(&filter->times, time_ns);
}

static inline bool filter__wants_task(const struct filter *filter, s32 pid, s32 tid,
				      const char *comm)
{
	return (!filter->pids.count || number__in_list(&filter->pids, pid)) &&
	       (!filter->tids.count || number__in_list(&filter->tids, tid)) &&
	       filter__list_allows(&filter->comms, comm);
}
