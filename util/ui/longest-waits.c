#include "util/ui/longest-waits.h"

#include "util/hist/name-filter.h"

struct listed_wait {
	u64 start_ns, length_ns;
	const struct trace *trace;
	const struct context *context;
};

typedef VECTOR(struct listed_wait) listed_waits;

void longest_waits__ask(struct analysis_options *options)
{
	options->timeline = options->threads = options->stacks = true;
	options->hists.children = options->hists.graphs = false;
	options->time_view = OFF_CPU;
	options->slice_ns = 0;
	options->hists.keys.count = options->measures.count = 0;
}

static int compare_waits(const void *first, const void *second, void *context)
{
	const struct listed_wait *a = first, *b = second;

	return COMPARE(b->length_ns, a->length_ns)
		       ?: COMPARE(a->start_ns, b->start_ns)
			  ?: COMPARE(a->context->task.tid, b->context->task.tid);
}

static void keep_longest(listed_waits *waits, size_t count)
{
	vector__sort(waits, compare_waits, NULL);
	waits->count = MIN(waits->count, count);
}

static void find_longest(const struct analysis *analysis, size_t count, listed_waits *waits)
{
	const struct hist_set *set = analysis->hists;
	u64 shortest_ns = 0;

	vector__for_each(moment, &analysis->profile.timeline) {
		u32 id = set->trace_of_tally.data[moment->tally];
		u32 table = set->table_of_tally.data[moment->tally];

		if (moment->period < shortest_ns || moment->is_sum || id == NO_ID ||
		    table == analysis->plan.idle_table)
			continue;

		const struct trace *trace = &set->tables.data[table].traces.data[id].key;

		if (!filter__wants_function(set->options->paths.filter,
					    names__function_at(set->names, trace->own_site)))
			continue;
		vector__push(waits,
			     { .start_ns = moment->time_ns - MIN(moment->period, moment->time_ns),
			       .length_ns = moment->period,
			       .trace = trace,
			       .context = &set->contexts.data[trace->context].key });
		if (waits->count / 2 > count) {
			keep_longest(waits, count);
			shortest_ns = vector__last(waits)->length_ns;
		}
	}
	keep_longest(waits, count);
}

static void format_wait(const struct analysis *analysis, const struct listed_wait *wait,
			struct strbuf *out)
{
	const struct hist_set *set = analysis->hists;
	const struct header *header = analysis->session->header;
	struct id_list path = hist_set__path(set, wait->trace);

	strbuf__fixed_point(out, wait->length_ns / NSEC_PER_USEC, 3, 10);
	strbuf__printf(out, " ms  %s  %s %d  from ", context__state(wait->context, &header->events),
		       interner__str(&set->strings, wait->context->task.comm),
		       wait->context->task.tid);
	strbuf__seconds(out, wait->start_ns, 0);
	if (header->clock.wall_ns) {
		strbuf__puts(out, " (");
		wall_time__format(wait->start_ns + header__to_wall_ns(header), false, out);
		strbuf__putc(out, ')');
	}
	for (size_t i = 0; i < path.count; i++) {
		strbuf__puts(out, "\n\t\t");
		function__format_alone(names__function_at(set->names, path.data[i]), out);
	}
	strbuf__puts(out, "\n\n");
}

bool longest_waits__print(const struct analysis *analysis, size_t count, FILE *out)
{
	AUTO_VECTOR listed_waits waits = { 0 };
	SCOPED(strbuf) text = { 0 };

	find_longest(analysis, count, &waits);
	vector__for_each(wait, &waits) {
		format_wait(analysis, wait, &text);
		strbuf__flush(&text, out);
	}
	return waits.count;
}
