#include "util/ui/latency.h"

enum {
	COUNT_WIDTH = 13,
	TIME_WIDTH = 11,
	LONGEST_BAR = 40,
	MOST_BITS = 63,
	MOST_NAMES_LISTED = 4,
	/* A call that takes less than so many times the probes' cost is distorted by them. */
	FEWEST_COSTS = 5,
};

/* For several in one message. */
struct figure {
	char text[32];
};

static struct figure figure__of(void (*append)(struct strbuf *, u64), u64 value)
{
	SCOPED(strbuf) text = { 0 };
	struct figure figure;

	append(&text, value);
	snprintf(figure.text, sizeof(figure.text), "%s", strbuf__str(&text));
	return figure;
}

#define DURATION(ns) figure__of(text__append_duration, ns).text
#define COUNT(count) figure__of(text__append_grouped, count).text

static u64 cost_of(const struct latency *latency, size_t function)
{
	return probe_cost__for(&latency->probes.cost, &latency->plan, function);
}

static void add_row(const struct latency *latency, size_t function, struct strbuf *out)
{
	const struct call_row *row = function_times__row(&latency->times, function);
	const u64 times[] = { row->total_ns, histogram__quantile(&row->durations, 0.5),
			      histogram__quantile(&row->durations, 0.99), row->durations.largest };

	strbuf__printf(out, "%*s", COUNT_WIDTH, COUNT(row->calls));
	array__for_each(ns, times)
		strbuf__printf(out, "%*s", TIME_WIDTH, row->durations.count ? DURATION(*ns) : "-");
	strbuf__printf(out, "%*s  ", TIME_WIDTH + 1,
		       cost_of(latency, function) ? DURATION(cost_of(latency, function)) : "?");
	text__append_printable(out, latency->plan.functions.data[function].name);
	strbuf__putc(out, '\n');
}

static void add_range(const struct histogram *durations, u32 nr_bits, struct strbuf *out)
{
	u64 count = histogram__count_with_bits(durations, nr_bits);

	strbuf__printf(out, "%*s - %*s%*s %6.1f%%%s", TIME_WIDTH - 1, DURATION(BIT(nr_bits) / 2),
		       TIME_WIDTH - 4, DURATION(BIT(nr_bits)), COUNT_WIDTH, COUNT(count),
		       percent(count, durations->count), count ? "  " : "");
	strbuf__fill(out, '#', howmany(count * LONGEST_BAR, durations->count));
	strbuf__putc(out, '\n');
}

static void add_histogram(const struct histogram *durations, const char *name, struct strbuf *out)
{
	u32 first = 0, last = MOST_BITS;

	while (first < last && !histogram__count_with_bits(durations, first))
		first++;
	while (last > first && !histogram__count_with_bits(durations, last))
		last--;
	strbuf__putc(out, '\n');
	text__append_printable(out, name);
	strbuf__puts(out, ":\n");
	for (u32 nr_bits = first; nr_bits <= last; nr_bits++)
		add_range(durations, nr_bits, out);
}

void latency__print(const struct latency *latency, FILE *out)
{
	SCOPED(strbuf) text = { 0 };
	size_t nr_functions = latency->plan.functions.count;

	strbuf__printf(&text, "%*s%*s%*s%*s%*s%*s  Function\n", COUNT_WIDTH, "Calls", TIME_WIDTH,
		       "Total", TIME_WIDTH, "p50", TIME_WIDTH, "p99", TIME_WIDTH, "Longest",
		       TIME_WIDTH + 1, "Probe cost");
	for (size_t i = 0; i < nr_functions; i++)
		add_row(latency, i, &text);
	for (size_t i = 0; i < nr_functions; i++) {
		const struct histogram *durations =
			&function_times__row(&latency->times, i)->durations;

		if (durations->count)
			add_histogram(durations, latency->plan.functions.data[i].name, &text);
	}
	strbuf__flush(&text, out);
}

void latency__print_json(const struct latency *latency, FILE *out)
{
	SCOPED(strbuf) text = { 0 };
	struct json json = { .out = &text, .is_spaced = true, .line_depth = 1 };

	json__begin_array(&json, NULL);
	for (size_t i = 0; i < latency->plan.functions.count; i++) {
		json__begin_object(&json, NULL);
		json__text(&json, "function", latency->plan.functions.data[i].name);
		call_row__add_json(function_times__row(&latency->times, i), &json);
		json__end_object(&json);
	}
	json__end_array(&json);
	strbuf__putc(&text, '\n');
	strbuf__flush(&text, out);
}

void latency__print_costs(const struct latency *latency)
{
	for (size_t i = 0; i < latency->plan.functions.count; i++)
		if (cost_of(latency, i))
			hint("the probe cost is %s for each call of %s",
			     DURATION(cost_of(latency, i)), latency->plan.functions.data[i].name);
}

static void tell_of_namesakes(const struct timed_function *timed)
{
	SCOPED(strlist) names = { 0 };
	SCOPED(strbuf) list = { 0 };

	for (size_t i = 0; i < timed->nr_named; i++)
		if (!strlist__contains(&names, timed->functions.data[i].name))
			strlist__add(&names, timed->functions.data[i].name);
	for (size_t i = 0; i < MIN(names.count, MOST_NAMES_LISTED + 1); i++)
		strbuf__join(&list, "; ", i < MOST_NAMES_LISTED ? names.data[i] : "...");
	if (names.count > 1)
		hint("%s stands for %zu functions: %s", timed->name, timed->nr_named,
		     strbuf__str(&list));
}

static void tell_of_inlining(const struct timed_function *timed, const struct call_row *row)
{
	enum tristate is_inlined = probed_function__has_inlined_copies(timed->functions.data);

	if (is_inlined == YES)
		notice("%s has inlined copies, whose calls prof cannot see: build it with noinline to count all",
		       timed->name);
	else if (is_inlined == UNDECIDED && !row->calls)
		hint("%s was never called, unless it is inlined, which only debug info would tell",
		     timed->name);
}

static void tell_of_function(const struct latency *latency, size_t function)
{
	const struct timed_function *timed = &latency->plan.functions.data[function];
	const struct call_row *row = function_times__row(&latency->times, function);
	u64 nr_untimed = row->calls - row->durations.count,
	    nr_cut = latency->times.counts.data[function].cut;

	tell_of_namesakes(timed);
	tell_of_inlining(timed, row);
	if (timed->has_unknown_exits)
		notice("prof cannot probe all the jumps and returns of %s, so its figures may be off",
		       timed->name);
	if (nr_untimed)
		notice("%s of the calls of %s had no return, and so no time: they still ran, or were left by an exception or longjmp",
		       COUNT(nr_untimed), timed->name);
	if (nr_cut)
		notice("%s of the calls of %s ended in a jump to another function, whose time is left out, as %s",
		       COUNT(nr_cut), timed->name,
		       timed->lacks_room && latency->probes.uses_breakpoints
			       ? "there are too few breakpoints to follow it: root can"
			       : "prof cannot tell which");
	if (row->durations.count &&
	    cost_of(latency, function) * FEWEST_COSTS > histogram__quantile(&row->durations, 0.5))
		hint("%s is so quick that the probes' cost is much of its time; `prof record` does not distort it",
		     timed->name);
	if (latency->times.slow.data[function].is_partial)
		notice("the profile has only the slowest %s calls of %s",
		       COUNT(latency->times.slow.data[function].spans.count), timed->name);
}

static void tell_of_profile(const struct latency *latency)
{
	const struct slow_profile_summary *profile = &latency->profile;
	const char *path = latency->output.path;
	u64 on_cpu_ns = profile->sampled_ns + profile->in_kernel_ns;

	if (latency->times.nr_lost_spans)
		notice("prof fell behind, so %s calls were not considered for the profile",
		       COUNT(latency->times.nr_lost_spans));
	if (latency->output.is_displaced)
		notice("another run was writing that file, so the profile is %s", path);
	if (!profile->nr_calls) {
		notice("no call was that slow, so %s has no samples", path);
		return;
	}
	hint("wrote the profile of %s slow call%s to %s: of their %s, it has %s on the CPU and %s off it",
	     COUNT(profile->nr_calls), text__plural(profile->nr_calls), path,
	     DURATION(profile->calls_ns), DURATION(on_cpu_ns), DURATION(profile->waited_ns));
	if (call_plan__has_go(&latency->plan) &&
	    percent(on_cpu_ns + profile->waited_ns, profile->calls_ns) < 80)
		hint("the rest is mostly time in which a goroutine was parked or queued, and so had no thread to sample");
}

void latency__print_notices(const struct latency *latency)
{
	for (size_t i = 0; i < latency->plan.functions.count; i++)
		tell_of_function(latency, i);
	if (latency->times.nr_lost_hits)
		notice("prof fell behind and lost %s records, so the counts are too low: raise -m, or `ulimit -l`",
		       COUNT(latency->times.nr_lost_hits));
	if (latency->times.slowness.is_given)
		tell_of_profile(latency);
}
