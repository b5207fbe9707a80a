/* Times of day, as logs print them. A wall time counts nanoseconds since the epoch. */
#pragma once

#include "util/base/error.h"
#include "util/base/strbuf.h"

#include <time.h>

struct time_of_day {
	struct tm fields;
	u64 fraction_ns;
	s64 seconds_east; /* of UTC, if it has a zone; otherwise it is local time */
	bool has_date, has_zone;
};

/* Takes "[YYYY-MM-DD ]HH:MM[:SS[.FRACTION]][ZONE]" off the front of a text. */
MUST_CHECK struct error *time_of_day__take(const char **text, struct time_of_day *time);
/* One without a date is taken to be on the day of `day_ns`, a wall time. */
s64 time_of_day__wall_ns(const struct time_of_day *time, s64 day_ns);

/* Appends "2027-01-02 15:04:05.123456" in local time, with 6 or 9 decimals. */
void wall_time__format(u64 wall_ns, bool shows_ns, struct strbuf *out);
