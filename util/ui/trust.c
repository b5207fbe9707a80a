#include "util/ui/trust.h"

#include "util/base/statistics.h"
#include "util/runtime/runtime.h"
#include "util/ui/heap-text.h"
#include "util/ui/script-trust.h"

#include <math.h>

enum {
	/* With fewer, a share of 10% is only known to within 6 points. */
	ENOUGH_SAMPLES = 100,
	MOST_NOTICES = 3,
};

#define WORTH_MENTION_PERCENT 1.0
#define NO_MAP "generated code with no map: "

/* Rounded down, so that 100% means all. */
static void add_share(struct strbuf *out, u64 part, u64 whole)
{
	strbuf__printf(out, "%g%%", floor(percent(part, whole) * 10 + 1e-9) / 10);
}

static void add_clause(struct strbuf *out, const char *before, u64 part, u64 whole,
		       const char *after)
{
	strbuf__puts(out, before);
	add_share(out, part, whole);
	strbuf__puts(out, after);
}

static void add_script_clauses(const struct quality *quality, struct strbuf *out)
{
	SCOPED(script_remarks) shares = { 0 };

	script_remarks__add_shares(&shares, quality);
	vector__for_each(share, &shares) {
		add_clause(out, "; ", share->part.period, share->whole.period, " with ");
		strbuf__puts(out, share->text);
	}
}

static void summarize(const struct quality *quality, bool is_brief, struct strbuf *out)
{
	const struct coverage *coverage = &quality->coverage;
	u64 stacks = quality__all_stacks(quality).period;
	u64 inferred = quality->stacks[STACK_INFERRED].period;

	text__append_grouped(out, quality->all.samples);
	strbuf__printf(out, " sample%s", text__plural(quality->all.samples));
	if (coverage->is_known && coverage__total_ns(coverage))
		add_clause(out, "; ", coverage->time_ns[TIME_SAMPLED], coverage__total_ns(coverage),
			   is_brief ? " of time" : " of CPU time covered");
	if (quality->shown_heap.view)
		heap_text__add_clauses(&quality->heap, quality->shown_heap, is_brief, out);
	if (coverage->summed_ns)
		strbuf__printf(out, "; %g%% of waiting %s",
			       ceil(percent(coverage->summed_ns, coverage->waited_ns) * 10) / 10,
			       is_brief ? "summed" : "summed, with sampled stacks");
	if (stacks)
		add_clause(out, "; ", quality->stacks[STACK_WHOLE].period, stacks, " whole stacks");
	if (percent(inferred, stacks) >= 0.1)
		add_clause(out, " (another ", inferred, stacks, " inferred)");
	if (quality->all.period)
		add_clause(out, "; ", quality->named.period, quality->all.period, " named");
	add_script_clauses(quality, out);
	strbuf__puts(out, "; ");
	if (quality->lost)
		text__append_grouped(out, quality->lost);
	strbuf__puts(out, quality->lost ? " lost" : "none lost");
	if (quality->throttles)
		strbuf__printf(out, "; throttled %" PRIu64 " time%s", quality->throttles,
			       text__plural(quality->throttles));
}

void trust__summarize(const struct quality *quality, struct strbuf *out)
{
	summarize(quality, false, out);
}

void trust__summarize_briefly(const struct quality *quality, struct strbuf *out)
{
	summarize(quality, true, out);
}

static const char *describe_trouble(const struct object *object)
{
	static const char *const reasons[] = {
		[TROUBLE_NONE] = "at addresses that no symbol covers",
		[TROUBLE_UNMAPPED] =
			"outside any recorded code: the records of its maps may have been lost",
		[TROUBLE_MISSING] = "which is not on this machine: point --symfs at a copy",
		[TROUBLE_REBUILT] =
			"which has changed since it was recorded: point --symfs at the old build",
		[TROUBLE_STRIPPED] =
			"which is stripped: install its debug package, or set DEBUGINFOD_URLS",
		[TROUBLE_KERNEL_HIDDEN] =
			"whose symbols are hidden from you: report as root, or give --kallsyms",
		[TROUBLE_OTHER_KERNEL] =
			"which is not the running kernel: give --kallsyms or --vmlinux",
	};

	if (object->kind == OBJECT_VDSO && object->trouble == TROUBLE_STRIPPED)
		return "whose inner functions have no names: it mostly reads the clock";
	return reasons[object->trouble];
}

static char *why_unnamed(const struct object_quality *entry)
{
	const struct object *object = entry->object;
	const struct runtime *runtime = entry->runtime;

	if (object->trouble != TROUBLE_NO_JIT_MAP &&
	    (object->trouble != TROUBLE_MISSING || !runtime))
		return xstrdup(describe_trouble(object));
	return runtime && runtime->to_name_code
		       ? format_new(NO_MAP "%s", runtime->to_name_code)
		       : xstrdup(NO_MAP "have its runtime write /tmp/perf-PID.map or a jitdump");
}

static char *why_broken(const struct object_quality *entry)
{
	const struct object *object = entry->object;
	const char *remedy = entry->runtime ? entry->runtime->to_keep_frame_pointers : NULL;

	if (object->kind == OBJECT_SCRIPT)
		return xstrdup("where only the runtime's callers are missing");
	if (object__is_generated(object))
		return format_new("generated code without frame pointers%s%s", remedy ? ": " : "",
				  remedy ?: "");
	if (object->trouble == TROUBLE_MISSING || object->trouble == TROUBLE_REBUILT ||
	    object->trouble == TROUBLE_UNMAPPED)
		return why_unnamed(entry);
	return xstrdup(
		"where neither unwind tables nor the code show the caller, as after a switch of stacks");
}

struct finding {
	u64 rank; /* lowest first */
	char *text;
};

typedef VECTOR(struct finding) findings;

PRINTF(4) static void add_finding(findings *list, u64 part, u64 whole, const char *format, ...)
{
	if (percent(part, whole) < WORTH_MENTION_PERCENT)
		return;

	AUTO_FREE char *rest = FORMAT_ARGUMENTS(format);

	vector__push(list, { .rank = share__rank(percent(part, whole)),
			     .text = format_new("%.0f%% of %s", percent(part, whole), rest) });
}

static int compare_objects(const void *first, const void *second, void *context)
{
	const struct object_quality *a = first, *b = second;

	return COMPARE(b->all.period, a->all.period) ?: COMPARE(a->object->id, b->object->id);
}

typedef VECTOR(struct object_quality) object_qualities;

static void list_objects(const struct quality *quality, object_qualities *objects)
{
	vector__for_each(entry, &quality->objects)
		vector__push(objects, entry->value);
	vector__sort(objects, compare_objects, NULL);
}

static void find_in_objects(const struct quality *quality, findings *list)
{
	u64 stacks = quality__all_stacks(quality).period, most_unfinished = 0;
	const char *culprit = "";
	AUTO_VECTOR object_qualities objects = { 0 };

	list_objects(quality, &objects);
	vector__for_each(entry, &objects) {
		const char *name = entry->object->name;
		AUTO_FREE char *unnamed = why_unnamed(entry);
		AUTO_FREE char *broken = why_broken(entry);

		add_finding(list, entry->unnamed.period, quality->all.period,
			    "samples are unnamed in %s, %s", name, unnamed);
		add_finding(list, entry->broken.period, stacks, "stacks break off in %s, %s", name,
			    broken);
		if (entry->unfinished.period > most_unfinished) {
			most_unfinished = entry->unfinished.period;
			culprit = entry->object->kind == OBJECT_SCRIPT ? "the interpreter" : name;
		}
	}
	add_finding(
		list, quality->stacks[STACK_UNCHECKED].period, stacks,
		"stacks end early, mostly in %s, for lack of frame pointers or at the kernel's depth limit: `prof record -g` has neither problem",
		culprit);
}

static void find_in_stacks(const struct quality *quality, findings *list)
{
	static const char *const texts[NR_STACK_STATES] = {
		[STACK_INFERRED] =
			"stacks have outer callers that were inferred, and may be wrong: record again",
		[STACK_CUT] =
			"stacks are cut, being deeper than the copy taken of them, so Children lacks their outer callers: -g reads up to 2 MB as root, and frame pointers lead further",
		[STACK_MISSED] =
			"stacks are missing: a wait's stack is read after about 2 ms without root, and may be lost with other records",
	};

	for (size_t state = 0; state < NR_STACK_STATES; state++)
		if (texts[state])
			add_finding(list, quality->stacks[state].period,
				    quality__all_stacks(quality).period, "%s", texts[state]);
}

/* Lost and throttled samples have advice of their own. */
static void find_in_time(const struct coverage *coverage, findings *list)
{
	static const char *const texts[NR_TIME_KINDS] = {
		[TIME_IN_KERNEL] = "is in the kernel, which you may not sample: record with sudo",
		[TIME_TOO_SHORT] =
			"is in tasks that ended before their next sample: with perf events, a higher -F catches more",
		[TIME_EXITING] =
			"went into ending processes, which only `sudo prof record -a` can sample",
		[TIME_UNREACHED] =
			"has no samples, as the timer or interrupt that takes them did not get through",
	};

	for (size_t kind = 0; kind < NR_TIME_KINDS; kind++)
		if (texts[kind] && coverage__is_notable(coverage, kind))
			add_finding(list, coverage->time_ns[kind], coverage__total_ns(coverage),
				    "CPU time %s", texts[kind]);
	if (coverage__is_notable(coverage, TIME_PRIVILEGED))
		vector__push(
			list,
			{ .text = xstrdup(
				  "a set-user-ID or otherwise privileged program has no samples, as the kernel ends them at its exec: run it as its owner, or use `sudo prof record -a`") });
}

static void find_in_scripts(const struct quality *quality, findings *list)
{
	SCOPED(script_remarks) remarks = { 0 };

	script_remarks__add_advice(&remarks, quality);
	vector__for_each(remark, &remarks)
		add_finding(list, remark->part.period, remark->whole.period, "%s", remark->text);
}

bool trust__misses_scripts(const struct quality *quality)
{
	AUTO_VECTOR findings list = { 0 };

	find_in_scripts(quality, &list);
	vector__for_each(finding, &list)
		free(finding->text);
	return list.count;
}

void trust__advise(const struct quality *quality, struct strlist *advice)
{
	AUTO_VECTOR findings list = { 0 };

	if (quality->all.samples && quality->all.samples < ENOUGH_SAMPLES && !quality->has_waits &&
	    !quality->has_syscalls && !quality->shown_heap.view)
		strlist__add(
			advice,
			quality->has_only_heap
				? "too few samples to mean much: lower --heap-interval"
				: "too few samples to mean much: record for longer, or at a higher rate");
	if (quality->shown_heap.view)
		heap_text__advise(&quality->heap, quality->shown_heap, quality->lost, advice);
	add_finding(&list, quality->lost, quality->records + quality->lost,
		    "records were lost, as they came faster than they were read: %s",
		    quality->has_only_heap  ? "raise --heap-interval"
		    : quality->has_syscalls ? "trace fewer calls with -e or --duration, or raise -m"
					    : "lower -F, or raise -m");
	find_in_time(&quality->coverage, &list);
	find_in_stacks(quality, &list);
	find_in_scripts(quality, &list);
	find_in_objects(quality, &list);
	vector__sort_by(&list, rank);
	vector__for_each(finding, &list)
		vector__push(advice, finding->text);
	if (quality->throttles)
		strlist__add(advice, "the kernel throttled sampling, which leaves gaps: lower -F");
}

void trust__print_notices(const struct quality *quality, bool with_summary)
{
	SCOPED(strbuf) summary = { 0 };
	SCOPED(strlist) advice = { 0 };

	trust__summarize(quality, &summary);
	if (with_summary)
		hint("%s", strbuf__str(&summary));
	trust__advise(quality, &advice);
	for (size_t i = 0; i < MIN(advice.count, MOST_NOTICES); i++)
		hint("%s", advice.data[i]);
}

static void print_total(FILE *out, const char *label, u64 count, double share)
{
	fprintf(out, "  %-18s %12" PRIu64 "  %6.2f%%\n", label, count, share);
}

static void print_weight(FILE *out, const char *label, struct weight part, struct weight whole)
{
	print_total(out, label, part.samples, percent(part.period, whole.period));
}

static void print_time(FILE *out, const char *label, u64 part_ns, u64 whole_ns)
{
	fprintf(out, "  %-26s %8.3f s  %6.2f%%\n", label, (double)part_ns / NSEC_PER_SEC,
		percent(part_ns, whole_ns));
}

static void print_coverage(const struct coverage *coverage, FILE *out)
{
	fprintf(out, "\n# CPU time\n");
	for (size_t kind = 0; kind < NR_TIME_KINDS; kind++)
		if (coverage->time_ns[kind] || kind == TIME_SAMPLED)
			print_time(out, time_kind__row(kind) ?: "time covered",
				   coverage->time_ns[kind], coverage__total_ns(coverage));
}

void trust__print_table(const struct quality *quality, FILE *out)
{
	static const struct {
		enum stack_state state;
		const char *label;
	} kinds[] = {
		{ .state = STACK_WHOLE, .label = "whole stacks" },
		{ .state = STACK_INFERRED, .label = "inferred stacks" },
		{ .state = STACK_CUT, .label = "cut stacks" },
		{ .state = STACK_BROKEN, .label = "broken stacks" },
		{ .state = STACK_MISSED, .label = "waits not seen" },
		{ .state = STACK_UNCHECKED, .label = "ending early" },
	};
	struct weight stacks = quality__all_stacks(quality);
	AUTO_VECTOR object_qualities objects = { 0 };
	SCOPED(script_remarks) scripts = { 0 };
	SCOPED(strlist) advice = { 0 };

	fprintf(out, "# Quality\n");
	print_weight(out, "samples", quality->all, quality->all);
	print_weight(out, "named", quality->named, quality->all);
	script_remarks__add_shares(&scripts, quality);
	vector__for_each(share, &scripts)
		print_weight(out, share->text, share->part, share->whole);
	print_total(out, "lost", quality->lost,
		    percent(quality->lost, quality->records + quality->lost));
	fprintf(out, "  %-18s %12" PRIu64 "\n", "throttles", quality->throttles);
	array__for_each(kind, kinds)
		if (stacks.samples &&
		    (kind->state != STACK_INFERRED || quality->stacks[kind->state].samples))
			print_weight(out, kind->label, quality->stacks[kind->state], stacks);
	if (quality->coverage.is_known)
		print_coverage(&quality->coverage, out);
	if (quality->shown_heap.view)
		heap_text__print_table(&quality->heap, out);
	if (quality->coverage.summed_ns) {
		fprintf(out, "\n# Time off the CPU\n");
		print_time(out, "in sums of short waits", quality->coverage.summed_ns,
			   quality->coverage.waited_ns);
	}

	fprintf(out, "\n# %10s  %10s  %10s  %10s  %10s  %s\n", "Samples", "Unnamed", "Cut",
		"Broken", "End early", "Shared Object");
	list_objects(quality, &objects);
	vector__for_each(entry, &objects)
		fprintf(out,
			"  %10" PRIu64 "  %10" PRIu64 "  %10" PRIu64 "  %10" PRIu64 "  %10" PRIu64
			"  %s\n",
			entry->all.samples, entry->unnamed.samples, entry->cut.samples,
			entry->broken.samples, entry->unfinished.samples, entry->object->name);

	trust__advise(quality, &advice);
	vector__for_each(line, &advice)
		fprintf(out, "%s# %s\n", line == advice.data ? "\n" : "", *line);
}
