/* How much time the samples of an event that is no clock stand for. */
#include "util/export/export.h"

#include <math.h>

/* From one sample of a thread to its next. */
struct stride {
	u64 ns_per_unit; /* in units of 2^-32 */
	u64 period;
};

#define FIXED_ONE 4294967296.0
/* For threads that never run from one sample to the next. */
#define SLOWEST_CYCLE_NS 2.5

/*
 * A thread that ran all the way between two samples shows how long a unit takes. One that waited
 * shows too much, and the tiny first periods of a task show nothing, so the median is weighted.
 */
double export__ns_per_unit(const struct export *export)
{
	const struct hists *hists = export__hists(export, export->table);
	const struct perf_event_attr *attr = &hists->info->event->attr;

	if (hists__count_time(hists))
		return 1;
	if (!attr__is_cycles(attr) &&
	    (!attr->freq || attr->type == PERF_TYPE_SOFTWARE || attr->type == PERF_TYPE_TRACEPOINT))
		return 0;

	AUTO_FREE const struct timed_trace **latest =
		NEW_ARRAY(const struct timed_trace *, export->threads.count);
	AUTO_VECTOR VECTOR(struct stride) strides = { 0 };
	double half = 0;

	vector__for_each(moment, &export->timeline) {
		const struct ordered_trace *trace = &export->traces.data[moment->trace];
		const struct timed_trace *previous = latest[trace->thread];

		if (trace->table != export->table || !moment->period)
			continue;
		latest[trace->thread] = moment;
		if (!previous)
			continue;

		double ratio =
			(double)(moment->time_ns - previous->time_ns) / (double)moment->period;

		vector__push(&strides, { .ns_per_unit = (u64)(MIN(ratio, 1e9) * FIXED_ONE),
					 .period = moment->period });
		half += (double)moment->period / 2;
	}
	vector__sort_by(&strides, ns_per_unit);
	vector__for_each(stride, &strides) {
		half -= (double)stride->period;
		if (half <= 0)
			return MIN((double)stride->ns_per_unit / FIXED_ONE,
				   attr__is_cycles(attr) ? SLOWEST_CYCLE_NS : INFINITY);
	}
	return 0;
}
