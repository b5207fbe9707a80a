#include "util/hist/time-ranges.h"

#include "util/base/number.h"
#include "util/base/text.h"

#define DAY_NS (24 * 3600 * (s64)NSEC_PER_SEC)

static struct error *ends_too_soon(void)
{
	return error__usage("the time range ends before it starts");
}

static struct error *parse_seconds(char *text, struct time_range *range)
{
	const char *start = strsep(&text, ",");
	bool is_length = text && *text == '+';

	range->end = UINT64_MAX;
	range->is_one_time = !text;
	if (*start)
		TRY(number__parse_time(start, &range->start));
	if (text && *text)
		TRY(number__parse_time(text + is_length, &range->end));
	if (is_length && __builtin_add_overflow(range->start, range->end, &range->end))
		range->end = UINT64_MAX;
	return range->start <= range->end ? NULL : ends_too_soon();
}

static struct error *parse_percents(char *text, struct time_range *range)
{
	bool is_slice = !strchr(text, '-');
	double first;
	u64 slice = 1;

	range->form = RANGE_IN_PERCENT;
	TRY(number__parse_percent(strsep(&text, "-/"), &first));
	if (is_slice && text)
		TRY(number__parse(text, &slice));
	range->start_percent = is_slice ? first * (double)(slice - 1) : first;
	range->end_percent = first * (double)slice;
	if (!is_slice)
		TRY(number__parse_percent(text, &range->end_percent));
	if (range->start_percent >= range->end_percent || range->end_percent > 100.001)
		return error__usage("the time range is empty, or goes past 100%%");
	return NULL;
}

static const char *skip_blanks(const char *text)
{
	return text + strspn(text, " \t\r\n");
}

/* A time of day may hold a space and a comma itself, so the text cannot be split beforehand. */
static struct error *take_times_of_day(const char **text, struct time_range *range)
{
	range->form = RANGE_IN_TIMES_OF_DAY;
	range->has_from = **text != ',';
	if (range->has_from)
		TRY(time_of_day__take(text, &range->from));
	range->is_one_time = **text != ',';
	if (range->is_one_time)
		return NULL;
	*text = skip_blanks(*text + 1);
	if (**text == '+' && range->has_from) {
		AUTO_FREE char *length = xstrndup(*text + 1, strcspn(*text + 1, " "));

		*text += 1 + strlen(length);
		TRY(number__parse_time(length, &range->length_ns));
		return range->length_ns ? NULL : error__usage("the time range is empty");
	}
	range->has_until = **text;
	return range->has_until ? time_of_day__take(text, &range->until) : NULL;
}

/* So that no part of a wait counts twice. */
static void merge(time_ranges *ranges)
{
	size_t kept = 0;

	vector__sort_by(ranges, start);
	vector__for_each(range, ranges) {
		if (kept && range->start <= ranges->data[kept - 1].end)
			ranges->data[kept - 1].end = MAX(ranges->data[kept - 1].end, range->end);
		else
			ranges->data[kept++] = *range;
	}
	ranges->count = kept;
}

struct error *time_ranges__parse(time_ranges *ranges, const char *text)
{
	bool has_percents = strchr(text, '%');
	SCOPED(strlist) items = { 0 };

	if (strchr(text, ':'))
		while (*(text = skip_blanks(text)))
			TRY(take_times_of_day(&text, vector__push(ranges, { 0 })));
	strlist__split(&items, text, has_percents ? ", " : " ");
	vector__for_each(item, &items)
		TRY((has_percents ? parse_percents : parse_seconds)(*item,
								    vector__push(ranges, { 0 })));
	if (time_ranges__are_in_seconds(ranges))
		merge(ranges);
	return NULL;
}

bool time_ranges__have_form(const time_ranges *ranges, enum time_range_form form)
{
	vector__for_each(range, ranges)
		if (range->form == form)
			return true;
	return false;
}

static void anchor_percents(struct time_range *range, const struct recorded_times *recorded)
{
	double ns_per_percent = (double)(recorded->last_ns - recorded->first_ns) / 100;

	range->start = recorded->first_ns + (u64)(range->start_percent * ns_per_percent);
	range->end = range->end_percent >= 100
			     ? recorded->last_ns
			     : recorded->first_ns + (u64)(range->end_percent * ns_per_percent) - 1;
}

/* A time with no date is on the recording's first day, unless only the next day has it. */
static s64 wall_time_in(const struct time_of_day *time, s64 first_ns, s64 last_ns)
{
	s64 wall_ns = time_of_day__wall_ns(time, first_ns);
	s64 next_day_ns = time_of_day__wall_ns(time, first_ns + DAY_NS);

	return wall_ns < first_ns && next_day_ns <= last_ns ? next_day_ns : wall_ns;
}

static struct error *misses_recording(s64 first_ns, s64 last_ns)
{
	SCOPED(strbuf) span = { 0 };

	wall_time__format((u64)first_ns, false, &span);
	strbuf__puts(&span, " to ");
	wall_time__format((u64)last_ns, false, &span);
	return error__remedy(
		error__new("--time lies outside the recording, which is from %s, local time",
			   strbuf__str(&span)),
		"For a time in another zone, add Z or an offset such as +01:00.");
}

static struct error *anchor_times_of_day(struct time_range *range,
					 const struct recorded_times *recorded)
{
	const u64 latest_ns = INT64_MAX - 2 * DAY_NS;
	s64 first_ns = (s64)MIN(recorded->first_ns + recorded->to_wall_ns, latest_ns),
	    last_ns = (s64)MIN(recorded->last_ns + recorded->to_wall_ns, latest_ns);
	s64 from_ns = range->has_from ? wall_time_in(&range->from, first_ns, last_ns) : 0;
	s64 until_ns =
		range->has_until ? wall_time_in(&range->until, first_ns, last_ns) : INT64_MAX;

	if (range->length_ns && __builtin_add_overflow(from_ns, range->length_ns, &until_ns))
		until_ns = INT64_MAX;
	/* Across midnight. */
	if (until_ns < from_ns - DAY_NS / 2 && !range->until.has_date)
		until_ns = time_of_day__wall_ns(&range->until, first_ns + DAY_NS);
	if (until_ns < from_ns)
		return ends_too_soon();
	if (from_ns > last_ns || until_ns < first_ns)
		return misses_recording(first_ns, last_ns);
	range->start = (u64)MAX(from_ns, first_ns) - recorded->to_wall_ns;
	range->end = (u64)MIN(until_ns, last_ns) - recorded->to_wall_ns;
	return NULL;
}

struct error *time_ranges__anchor(time_ranges *ranges, const struct recorded_times *recorded)
{
	vector__for_each(range, ranges) {
		if (range->form == RANGE_IN_PERCENT)
			anchor_percents(range, recorded);
		else if (range->form == RANGE_IN_TIMES_OF_DAY)
			TRY(anchor_times_of_day(range, recorded));
		range->form = RANGE_IN_SECONDS;
	}
	merge(ranges);
	return NULL;
}

bool time_ranges__clip(const time_ranges *ranges, u64 *start_ns, u64 *end_ns)
{
	vector__for_each(range, ranges) {
		if (MAX(*start_ns, range->start) >= MIN(*end_ns, range->end))
			continue;
		*start_ns = MAX(*start_ns, range->start);
		*end_ns = MIN(*end_ns, range->end);
		return true;
	}
	return !ranges->count && *start_ns < *end_ns;
}
