/*
 * What `stat` can derive from counts. A name in a formula is an event, another metric, or one of:
 *
 *   #count	the count that the metric is shown beside
 *   #elapsed	in nanoseconds
 *   #uncore	1 if that count is an uncore event's; else it has no value
 *   #slots	how many operations an Arm core can issue in a cycle
 *   #overcount	how many stalled slots too many it counts in a cycle
 *
 * Of the rows with one name, the first whose formula has a value is used.
 */
#pragma once

#include "util/event/pmu.h"

enum metric_form {
	METRIC_HIDDEN, /* a part of other formulas */
	METRIC_RATIO,
	METRIC_FINE_RATIO,
	METRIC_PERCENT,
	METRIC_RATE, /* shown only beside an event that has no other metric */
};

struct metric_rule {
	const char *name, *formula;
	const char *event; /* that it is shown beside */
	const char *unit;
	enum metric_form form;
	u32 topdown_level; /* 0 if it is not of that method */
};

/* Up to one with no name. */
extern const struct metric_rule metric_rules[];

/* The value of #slots or #overcount, or NAN. */
double pmu__constant(const struct pmu *pmu, const char *name);
