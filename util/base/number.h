/* Numbers as users type them. Each parser takes the whole text or fails. */
#pragma once

#include "util/base/error.h"
#include "util/base/vector.h"

/* Decimal, or hexadecimal after 0x. */
MUST_CHECK struct error *number__parse(const char *text, u64 *value);
/* From 0 to 100, with or without a percent sign. */
MUST_CHECK struct error *number__parse_percent(const char *text, double *value);
/* Bytes, with an optional suffix B, K, M or G. */
MUST_CHECK struct error *number__parse_size(const char *text, u64 *bytes);
/* Seconds with up to nine decimals, or a number with a suffix ns, us, ms, s, m or h. */
MUST_CHECK struct error *number__parse_time(const char *text, u64 *ns);
/* Adds "0,2-4" to a list, which ends up ascending and free of repeats. */
MUST_CHECK struct error *number__parse_list(const char *text, int_vector *list);

void number__sort_list(int_vector *list);
/* The list is ascending. */
bool number__in_list(const int_vector *list, int value);
