/* A heap profile's totals in words, and how far they can be trusted. */
#pragma once

#include "util/base/text.h"
#include "util/hist/heap-view.h"

/* Such as "Live at the end: 210.0 MiB +-9.6% in 1,234 allocations". */
void heap_text__add_total(const struct heap_summary *heap, enum heap_view view, struct strbuf *out);
/* The trust line's part, such as "; 210.0 MiB live +-9.6%; 93% of resident memory explained". */
void heap_text__add_clauses(const struct heap_summary *heap, struct heap_table shown, bool is_brief,
			    struct strbuf *out);
/* `nr_lost` counts the records of all kinds that the recording lacks. */
void heap_text__advise(const struct heap_summary *heap, struct heap_table shown, u64 nr_lost,
		       struct strlist *advice);
void heap_text__print_table(const struct heap_summary *heap, FILE *out);
