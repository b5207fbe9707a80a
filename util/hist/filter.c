#include "util/hist/filter.h"

struct error *pattern__set(struct pattern *pattern, const char *text)
{
	char reason[128];

	pattern__exit(pattern);

	int failure = regcomp(&pattern->compiled, text, REG_EXTENDED | REG_NOSUB);

	pattern->is_set = !failure;
	if (!failure) {
		pattern->text = xstrdup(text);
		return NULL;
	}
	regerror(failure, &pattern->compiled, reason, sizeof(reason));
	return error__usage("'%s' is not a regular expression: %s", text, reason);
}

bool pattern__matches(const struct pattern *pattern, const char *name)
{
	return pattern->is_set && regexec(&pattern->compiled, name, 0, NULL, 0) == 0;
}

bool pattern__lists(const struct pattern *pattern, const char *name)
{
	for (const char *at = pattern->text; at && *name && (at = strstr(at, name)); at++)
		if ((at == pattern->text || strchr("^|(", at[-1])) &&
		    strchr("$|)", at[strlen(name)]))
			return true;
	return false;
}

void pattern__exit(struct pattern *pattern)
{
	if (pattern->is_set)
		regfree(&pattern->compiled);
	free(TAKE(pattern->text));
	pattern->is_set = false;
}

static struct error *parse_absolute(char *text, struct time_range *range)
{
	const char *start = strsep(&text, ",");

	range->end = UINT64_MAX;
	if (*start)
		TRY(number__parse_time(start, &range->start));
	if (text && *text)
		TRY(number__parse_time(text, &range->end));
	return range->start <= range->end ? NULL
					  : error__usage("the time range ends before it starts");
}

static struct error *parse_relative(char *text, struct time_range *range)
{
	bool is_slice = !strchr(text, '-');
	double first;
	u64 slice = 1;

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

struct error *time_ranges__parse(time_ranges *ranges, const char *text)
{
	bool is_relative = strchr(text, '%');
	SCOPED(strlist) items = { 0 };

	strlist__split(&items, text, is_relative ? ", " : " ");
	vector__for_each(item, &items)
		TRY((is_relative ? parse_relative : parse_absolute)(*item,
								    vector__push(ranges, { 0 })));
	return NULL;
}

bool time_ranges__are_relative(const time_ranges *ranges)
{
	vector__for_each(range, ranges)
		if (range->end_percent > 0)
			return true;
	return false;
}

void time_ranges__anchor(time_ranges *ranges, u64 first_ns, u64 last_ns)
{
	double ns_per_percent = (double)(last_ns - first_ns) / 100;

	vector__for_each(range, ranges) {
		if (range->end_percent <= 0)
			continue;
		range->start = first_ns + (u64)(range->start_percent * ns_per_percent);
		range->end = range->end_percent >= 100
				     ? last_ns
				     : first_ns + (u64)(range->end_percent * ns_per_percent) - 1;
	}
}

void filter__exit(struct filter *filter)
{
	vector__free(&filter->times);
	vector__free(&filter->cpus);
	vector__free(&filter->pids);
	vector__free(&filter->tids);
	strlist__exit(&filter->comms);
	strlist__exit(&filter->objects);
	strlist__exit(&filter->symbols);
	pattern__exit(&filter->focus);
	pattern__exit(&filter->hide);
}
