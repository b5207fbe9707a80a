#include "util/ui/trust.h"

#include "util/runtime/runtime.h"

#include "util/base/statistics.h"

#include <math.h>

enum {
	/* With fewer, a share of 10% is only known to within 6 points. */
	ENOUGH_SAMPLES = 100,
	MOST_NOTICES = 3,
};

#define WORTH_MENTION_PERCENT 1.0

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

void trust__summarize(const struct quality *quality, struct strbuf *out)
{
	u64 nr_stacks = quality__nr_stacks(quality), inferred = quality->stacks[STACK_INFERRED];

	text__append_grouped(out, quality->samples);
	strbuf__printf(out, " sample%s", text__plural(quality->samples));
	if (nr_stacks)
		add_clause(out, "; ", quality->stacks[STACK_WHOLE] + inferred, nr_stacks,
			   " whole stacks");
	if (percent(inferred, nr_stacks) >= 0.1)
		add_clause(out, " (", inferred, nr_stacks, " inferred)");
	if (quality->samples)
		add_clause(out, "; ", quality->named, quality->samples, " named");
	strbuf__puts(out, "; ");
	if (quality->lost)
		text__append_grouped(out, quality->lost);
	strbuf__puts(out, quality->lost ? " lost" : "none lost");
	if (quality->throttles)
		strbuf__printf(out, "; throttled %" PRIu64 " time%s", quality->throttles,
			       text__plural(quality->throttles));
}

static const char *why_unnamed(const struct object *object)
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
		[TROUBLE_NO_JIT_MAP] =
			"generated code with no map: record with --jit, or start the runtime with --perf-prof (node), -XX:+DumpPerfMapAtExit (java), -X perf (python) or DOTNET_PerfMapEnabled=1",
		[TROUBLE_KERNEL_HIDDEN] =
			"whose symbols are hidden from you: report as root, or give --kallsyms",
		[TROUBLE_OTHER_KERNEL] =
			"which is not the running kernel: give --kallsyms or --vmlinux",
	};

	if (object->kind == OBJECT_VDSO && object->trouble == TROUBLE_STRIPPED)
		return "whose inner functions have no names: it mostly reads the clock";
	if (object->trouble == TROUBLE_MISSING && runtimes__is_precompiled(object->path))
		return reasons[TROUBLE_NO_JIT_MAP];
	return reasons[object->trouble];
}

static const char *why_broken(const struct object *object)
{
	if (object__is_generated(object))
		return "generated code without frame pointers: for Java, add -XX:+PreserveFramePointer";
	if (object->trouble == TROUBLE_MISSING || object->trouble == TROUBLE_REBUILT ||
	    object->trouble == TROUBLE_UNMAPPED)
		return why_unnamed(object);
	return "which lacks unwind tables there: build it with -fasynchronous-unwind-tables or frame pointers";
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

	return COMPARE(b->samples, a->samples) ?: COMPARE(a->object->id, b->object->id);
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
	u64 nr_stacks = quality__nr_stacks(quality), most_unfinished = 0;
	const char *culprit = "";
	AUTO_VECTOR object_qualities objects = { 0 };

	list_objects(quality, &objects);
	vector__for_each(entry, &objects) {
		const struct object *object = entry->object;

		add_finding(list, entry->unnamed, quality->samples, "samples are unnamed in %s, %s",
			    object->name, why_unnamed(object));
		add_finding(list, entry->broken, nr_stacks, "stacks break off in %s, %s",
			    object->name, why_broken(object));
		if (entry->unfinished > most_unfinished) {
			most_unfinished = entry->unfinished;
			culprit = object->name;
		}
	}
	add_finding(
		list, quality->stacks[STACK_UNCHECKED], nr_stacks,
		"stacks end early, mostly in %s, for lack of frame pointers or at the kernel's depth limit: `prof record -g` has neither problem",
		culprit);
}

void trust__advise(const struct quality *quality, struct strlist *advice)
{
	AUTO_VECTOR findings list = { 0 };

	if (quality->samples && quality->samples < ENOUGH_SAMPLES)
		strlist__add(
			advice,
			"too few samples to mean much: record for longer, or at a higher rate");
	add_finding(
		&list, quality->lost, quality->records + quality->lost,
		"records were lost, as they came faster than they were read: lower -F, or raise -m");
	add_finding(
		&list, quality->stacks[STACK_CUT], quality__nr_stacks(quality),
		"stacks are cut, being deeper than the copy taken of them: their outer callers are missing from Children");
	add_finding(
		&list, quality->stacks[STACK_MISSED], quality__nr_stacks(quality),
		"stacks are missing: without root, a wait must last about 2 ms for its stack to be read");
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
		notice("%s", strbuf__str(&summary));
	trust__advise(quality, &advice);
	for (size_t i = 0; i < MIN(advice.count, MOST_NOTICES); i++)
		notice("%s", advice.data[i]);
}

static void print_total(FILE *out, const char *label, u64 part, u64 whole)
{
	fprintf(out, "  %-18s %12" PRIu64 "  %6.2f%%\n", label, part, percent(part, whole));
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
	u64 nr_stacks = quality__nr_stacks(quality);
	AUTO_VECTOR object_qualities objects = { 0 };
	SCOPED(strlist) advice = { 0 };

	fprintf(out, "# Quality\n");
	print_total(out, "samples", quality->samples, quality->samples);
	print_total(out, "named", quality->named, quality->samples);
	print_total(out, "lost", quality->lost, quality->records + quality->lost);
	fprintf(out, "  %-18s %12" PRIu64 "\n", "throttles", quality->throttles);
	array__for_each(kind, kinds)
		if (nr_stacks)
			print_total(out, kind->label, quality->stacks[kind->state], nr_stacks);

	fprintf(out, "\n# %10s  %10s  %10s  %10s  %10s  %s\n", "Samples", "Unnamed", "Cut",
		"Broken", "End early", "Shared Object");
	list_objects(quality, &objects);
	vector__for_each(entry, &objects)
		fprintf(out,
			"  %10" PRIu64 "  %10" PRIu64 "  %10" PRIu64 "  %10" PRIu64 "  %10" PRIu64
			"  %s\n",
			entry->samples, entry->unnamed, entry->cut, entry->broken,
			entry->unfinished, entry->object->name);

	trust__advise(quality, &advice);
	vector__for_each(line, &advice)
		fprintf(out, "%s# %s\n", line == advice.data ? "\n" : "", *line);
}
