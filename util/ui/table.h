/* A profile as text, in perf's layout. */
#pragma once

#include "util/ui/layout.h"

/* "12K", as perf's headings count samples. */
void table__format_count(u64 count, struct strbuf *out);
/* Prints a table for each event or group. Returns whether there was any. */
bool table__print_all(const struct layout *layout, const struct analysis *analysis,
		      size_t most_rows, FILE *out);
