#include "util/ui/heap-text.h"

#include <math.h>

#define LARGE_ERROR_PERCENT 25.0
/* Any program has a little memory that is not its heap's: stacks, and data that it wrote to. */
#define NOTABLE_BYTES (16 * MIB)

static void add_error(const struct heap_amount *amount, enum heap_unit unit, struct strbuf *out)
{
	double error = heap_amount__error_percent(amount, unit);

	strbuf__printf(out, " +-%.*f%%", error < 9.95, error);
}

static bool is_after_exit(const struct heap_summary *heap)
{
	return heap->has_exits && !heap->is_cut_short;
}

void heap_text__add_total(const struct heap_summary *heap, enum heap_view view, struct strbuf *out)
{
	const struct heap_amount *amount = &heap->of_view[view];

	if (view == HEAP_PEAK || (view == HEAP_LIVE && !is_after_exit(heap))) {
		strbuf__puts(out, view == HEAP_PEAK ? "Peak at " : "Live at ");
		strbuf__seconds(out, view == HEAP_PEAK ? heap->peak_ns : heap->last_ns, 0);
	} else {
		strbuf__puts(out, view == HEAP_LIVE	   ? "Live at the end"
				  : view == HEAP_ALLOCATED ? "Allocated"
							   : "Temporary");
	}
	strbuf__puts(out, ": ");
	if (!amount->samples) {
		strbuf__puts(out, "no samples, at one in ");
		text__append_size(out, heap->interval);
		return;
	}
	text__append_size(out, amount->of[HEAP_BYTES]);
	add_error(amount, HEAP_BYTES, out);
	strbuf__puts(out, " in ");
	text__append_grouped(out, amount->of[HEAP_COUNT]);
	strbuf__printf(out, " allocation%s", text__plural(amount->of[HEAP_COUNT]));
	add_error(amount, HEAP_COUNT, out);
}

/* The heap beside the anonymous memory that the kernel counted. */
struct explained {
	const struct heap_amount *held;
	u64 resident_bytes; /* 0 if it is not known */
	bool is_peak;
};

/* What a process holds when it ends says nothing of its size, so then the peaks are compared. */
static struct explained explain(const struct heap_summary *heap, enum heap_view view)
{
	bool is_peak = view != HEAP_LIVE || is_after_exit(heap);

	return (struct explained){
		.held = &heap->of_view[is_peak ? HEAP_PEAK : HEAP_LIVE],
		.resident_bytes = (is_peak ? heap->peak_resident : heap->resident).anonymous_bytes,
		.is_peak = is_peak,
	};
}

static double explained__percent(const struct explained *explained)
{
	return floor(MIN(percent(explained->held->of[HEAP_BYTES], explained->resident_bytes), 100));
}

void heap_text__add_clauses(const struct heap_summary *heap, struct heap_table shown, bool is_brief,
			    struct strbuf *out)
{
	const struct heap_amount *amount = &heap->of_view[shown.view];
	struct explained explained = explain(heap, shown.view);

	strbuf__puts(out, "; ");
	(shown.unit == HEAP_BYTES ? text__append_size
				  : text__append_grouped)(out, amount->of[shown.unit]);
	strbuf__printf(out, " %s", heap_view__name(shown.view));
	if (amount->samples)
		add_error(amount, shown.unit, out);
	if (amount->samples && !is_brief)
		strbuf__puts(out, " sampling error");
	if (explained.resident_bytes)
		strbuf__printf(out, "; %.0f%% of %s%s", explained__percent(&explained),
			       explained.is_peak ? "peak " : "",
			       is_brief ? "RSS" : "resident memory explained");
}

static void add_advice(struct strlist *advice, const char *before, u64 bytes, const char *after)
{
	struct strbuf text = { 0 };

	strbuf__puts(&text, before);
	text__append_size(&text, bytes);
	strbuf__puts(&text, after);
	vector__push(advice, strbuf__take(&text));
}

void heap_text__advise(const struct heap_summary *heap, struct heap_table shown, u64 nr_lost,
		       struct strlist *advice)
{
	struct explained explained = explain(heap, shown.view);
	u64 held = explained.held->of[HEAP_BYTES], resident = explained.resident_bytes;

	if (nr_lost && (shown.view == HEAP_LIVE || shown.view == HEAP_PEAK))
		strlist__add(
			advice,
			"an allocation whose free was lost looks like a leak: raise --heap-interval to lose none");
	if (shown.view == HEAP_LIVE && is_after_exit(heap) && heap_summary__has_little_left(heap))
		add_advice(
			advice, "most of the peak of ", heap->of_view[HEAP_PEAK].of[HEAP_BYTES],
			" was freed before the end, as Python and destructors do: --heap peak, or --time 90%, shows what was held earlier");
	else if (heap_amount__error_percent(&heap->of_view[shown.view], shown.unit) >=
		 LARGE_ERROR_PERCENT)
		add_advice(
			advice,
			"too few allocations were sampled to mean much: record with a --heap-interval below ",
			heap->interval, "");
	if (resident / 2 > held && resident - held > NOTABLE_BYTES)
		add_advice(
			advice, "", resident - held,
			" of resident memory is in no sampled allocation: the allocator may keep what was freed, or it is in stacks, static data, or was there before the recording");
	if (resident && held / 2 > resident && held - resident > NOTABLE_BYTES)
		add_advice(
			advice, "", held - resident,
			" of the heap is not resident, as it was never written to: `prof mem record` shows what touches memory");
}

static void print_size(FILE *out, const char *label, u64 bytes)
{
	SCOPED(strbuf) size = { 0 };

	text__append_size(&size, bytes);
	fprintf(out, "  %s: %s\n", label, strbuf__str(&size));
}

void heap_text__print_table(const struct heap_summary *heap, FILE *out)
{
	SCOPED(strbuf) text = { 0 };

	fprintf(out, "\n# Heap, with 95%% intervals\n");
	for (enum heap_view view = HEAP_LIVE; view <= HEAP_TEMPORARY; view++) {
		strbuf__puts(&text, "  ");
		heap_text__add_total(heap, view, &text);
		strbuf__putc(&text, '\n');
	}
	strbuf__flush(&text, out);
	print_size(out, "Between samples", heap->interval);
	if (!heap->peak_resident.anonymous_bytes)
		return;
	print_size(out, "Peak of resident memory, anonymous", heap->peak_resident.anonymous_bytes);
	print_size(out, "Code and files resident then", heap->peak_resident.file_bytes);
}
