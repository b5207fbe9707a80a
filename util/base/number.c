#include "util/base/number.h"

#include "util/base/text.h"

#include <ctype.h>
#include <limits.h>

enum {
	LONGEST_RANGE = 1 << 22
}; /* the most process ids that Linux can have */

struct unit {
	const char *suffix;
	u64 factor;
};

/* Reads the leading number and returns what follows it, or NULL if there is none. */
static const char *take_number(const char *text, u64 *value)
{
	char *end;

	if (!isdigit((u8)*text))
		return NULL;
	errno = 0;
	*value = strtoull(text, &end, strncasecmp(text, "0x", 2) == 0 ? 16 : 10);
	return errno ? NULL : end;
}

/* A number with an optional fraction, times the unit that its suffix names. */
static bool parse_scaled(const char *text, const struct unit *units, u64 *value)
{
	u64 whole = 0, billionths = 0;

	if (text[0] != '.' || !isdigit((u8)text[1]))
		text = take_number(text, &whole);
	if (!text)
		return false;
	if (*text == '.')
		for (u64 place = NSEC_PER_SEC / 10; isdigit((u8) * ++text); place /= 10)
			billionths += (u64)(*text - '0') * place;

	for (; units->suffix; units++) {
		if (strcasecmp(text, units->suffix) != 0)
			continue;

		u64 fraction = (u64)((unsigned __int128)billionths * units->factor / NSEC_PER_SEC);

		return !__builtin_mul_overflow(whole, units->factor, value) &&
		       !__builtin_add_overflow(*value, fraction, value);
	}
	return false;
}

struct error *number__parse(const char *text, u64 *value)
{
	const char *end = take_number(text, value);

	return end && !*end ? NULL : error__usage("'%s' is not a whole number", text);
}

struct error *number__parse_percent(const char *text, double *value)
{
	static const struct unit units[] = { { .suffix = "", .factor = NSEC_PER_SEC },
					     { .suffix = "%", .factor = NSEC_PER_SEC },
					     { 0 } };
	u64 billionths;

	if (!parse_scaled(text, units, &billionths) || billionths > 100 * NSEC_PER_SEC)
		return error__usage("'%s' is not a percentage from 0 to 100", text);
	*value = (double)billionths / NSEC_PER_SEC;
	return NULL;
}

struct error *number__parse_size(const char *text, u64 *bytes)
{
	static const struct unit units[] = {
		{ .suffix = "", .factor = 1 },		{ .suffix = "B", .factor = 1 },
		{ .suffix = "K", .factor = KIB },	{ .suffix = "M", .factor = MIB },
		{ .suffix = "G", .factor = KIB * MIB }, { 0 },
	};

	if (!parse_scaled(text, units, bytes))
		return error__usage("'%s' is not a size such as 512K or 8M", text);
	return NULL;
}

struct error *number__parse_time(const char *text, u64 *ns)
{
	static const struct unit units[] = {
		{ .suffix = "", .factor = NSEC_PER_SEC },
		{ .suffix = "ns", .factor = 1 },
		{ .suffix = "us", .factor = NSEC_PER_USEC },
		{ .suffix = "ms", .factor = NSEC_PER_MSEC },
		{ .suffix = "s", .factor = NSEC_PER_SEC },
		{ .suffix = "m", .factor = 60 * NSEC_PER_SEC },
		{ .suffix = "h", .factor = 3600 * NSEC_PER_SEC },
		{ 0 },
	};

	if (!parse_scaled(text, units, ns))
		return error__usage("'%s' is not a time such as 2.5 (seconds) or 300ms", text);
	return NULL;
}

struct error *number__parse_list(const char *text, int_vector *list)
{
	SCOPED(strlist) items = { 0 };

	strlist__split(&items, text, ", \n");
	if (!items.count)
		return error__usage("the list is empty");
	vector__for_each(item, &items) {
		u64 first = 0;
		const char *end = take_number(*item, &first);
		u64 last = first;

		if (end && *end == '-')
			end = take_number(end + 1, &last);
		if (!end || *end || last < first || last > INT_MAX || last - first > LONGEST_RANGE)
			return error__usage("'%s' is not a number or a range such as 2-4", *item);
		for (u64 value = first; value <= last; value++)
			vector__push(list, (int)value);
	}
	number__sort_list(list);
	return NULL;
}

static int compare_ints(const void *a, const void *b)
{
	return COMPARE(*(const int *)a, *(const int *)b);
}

void number__sort_list(int_vector *list)
{
	size_t kept = 0;

	if (list->count)
		qsort(list->data, list->count, sizeof(int), compare_ints);
	vector__for_each(value, list)
		if (!kept || list->data[kept - 1] != *value)
			list->data[kept++] = *value;
	list->count = kept;
}

bool number__in_list(const int_vector *list, int value)
{
	return list->count && bsearch(&value, list->data, list->count, sizeof(int), compare_ints);
}
