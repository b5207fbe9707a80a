/*
 * Checks an event's samples against the CPU time that the scheduler counted (sampler/cpu-times.h),
 * and writes coverage records for what they miss: in which thread, and why.
 *
 * Totals are exact. How a process's missing time divides among threads that ended between two
 * readings, and a parent's among such children, is estimated from how long they lived.
 */
#pragma once

#include "util/live/observer.h"

/* The events must outlive the observer. */
struct time_check_setup {
	const struct event *readings;
	const struct event_table *events; /* as finished records have them */
	const struct event *event;    /* of those. Cycles on other types of core count with it */
	bool wants_kernel;	      /* the user did not ask to leave it out */
	bool sampler_tells_unreached; /* and samples the kernel's time where it returns */
};

/* Whether one check covers both events. */
bool events__share_time(const struct event *first, const struct event *second);
struct observer *time_check__new(const struct time_check_setup *setup);
