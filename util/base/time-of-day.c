#include "util/base/time-of-day.h"

#include "util/base/text.h"

#include <ctype.h>

#define DIGITS "0123456789"
#define UPPER_CASE "ABCDEFGHIJKLMNOPQRSTUVWXYZ"

/* Nanoseconds since the epoch run out in 2262. */
enum {
	FIRST_YEAR = 1970,
	LAST_YEAR = 2261,
	TM_BASE_YEAR = 1900
};

/* Leaves `fields` alone if the text does not fit. */
static bool take(const char **text, const char *format, struct tm *fields)
{
	struct tm parsed = *fields;
	const char *rest = strptime(*text, format, &parsed);

	if (rest) {
		*text = rest;
		*fields = parsed;
	}
	return rest;
}

/* Python's and Java's logs put a comma before the fraction, where a second time could follow. */
static bool starts_fraction(const char *text)
{
	if (*text != '.' && *text != ',')
		return false;

	size_t nr_digits = strspn(text + 1, DIGITS);
	char next = text[1 + nr_digits];
	bool is_year = nr_digits == strlen("YYYY") && (next == '-' || next == '/');

	return nr_digits && (*text == '.' || (next != ':' && !is_year));
}

static u64 take_fraction(const char **text)
{
	u64 ns = 0;

	if (!starts_fraction(*text))
		return 0;
	for (u64 unit = NSEC_PER_SEC / 10; isdigit((u8) * ++*text); unit /= 10)
		ns += unit * (u64)(**text - '0');
	return ns;
}

static struct error *take_zone(const char **text, struct time_of_day *time)
{
	const char *at = *text + strspn(*text, " ");
	AUTO_FREE char *name = xstrndup(at, strspn(at, UPPER_CASE));
	struct tm offset = { 0 };

	tzset();
	at += strlen(name);
	time->has_zone =
		text__equal(name, "Z") || text__equal(name, "UTC") || text__equal(name, "GMT");
	if (*name && !time->has_zone && !text__equal(name, tzname[0]) &&
	    !text__equal(name, tzname[1]))
		return error__remedy(error__usage("%s is not this machine's time zone", name),
				     "Give its offset instead, such as +01:00.");
	time->has_zone |= (*at == '+' || *at == '-') && take(&at, "%z", &offset);
	time->seconds_east = offset.tm_gmtoff;
	*text = at;
	return NULL;
}

struct error *time_of_day__take(const char **text, struct time_of_day *time)
{
	const char *whole = *text;
	struct tm *fields = &time->fields;

	*time = (struct time_of_day){ 0 };
	time->has_date = take(text, "%Y-%m-%d", fields) || take(text, "%Y/%m/%d", fields);
	*text += time->has_date && toupper((u8) * *text) == 'T';
	if ((!take(text, " %H:%M:%S", fields) && !take(text, " %H:%M", fields)) ||
	    (time->has_date && (fields->tm_year < FIRST_YEAR - TM_BASE_YEAR ||
				fields->tm_year > LAST_YEAR - TM_BASE_YEAR)))
		return error__usage(
			"'%s' is not a time of day such as 15:04:05.123 or 2027-01-02T15:04:05Z",
			whole);
	time->fraction_ns = take_fraction(text);
	return take_zone(text, time);
}

s64 time_of_day__wall_ns(const struct time_of_day *time, s64 day_ns)
{
	time_t day = day_ns / (s64)NSEC_PER_SEC + time->seconds_east;
	struct tm fields = time->fields;

	if (!time->has_date && (time->has_zone ? gmtime_r : localtime_r)(&day, &fields)) {
		fields.tm_hour = time->fields.tm_hour;
		fields.tm_min = time->fields.tm_min;
		fields.tm_sec = time->fields.tm_sec;
	}
	fields.tm_isdst = -1;

	time_t seconds = time->has_zone ? timegm(&fields) - time->seconds_east : mktime(&fields);

	return (s64)((u64)seconds * NSEC_PER_SEC + time->fraction_ns);
}

void wall_time__format(u64 wall_ns, bool shows_ns, struct strbuf *out)
{
	/* localtime_r() takes a lock, and most times are in the same second as the last. */
	static _Thread_local struct {
		time_t second;
		char text[sizeof("YYYY-MM-DD HH:MM:SS.")];
	} last;
	time_t second = (time_t)(wall_ns / NSEC_PER_SEC);
	s64 fraction_ns = (s64)(wall_ns % NSEC_PER_SEC);
	struct tm fields;

	if ((second != last.second || !*last.text) && localtime_r(&second, &fields)) {
		last.second = second;
		strftime(last.text, sizeof(last.text), "%F %T.", &fields);
	}
	strbuf__puts(out, last.text);
	strbuf__decimal(out, shows_ns ? fraction_ns : fraction_ns / (s64)NSEC_PER_USEC,
			shows_ns ? 9 : 6, '0');
}
