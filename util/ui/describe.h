/* A recording's header and events as text. */
#pragma once

#include "util/data/reader.h"

/* "type: 1, size: 128, ..." with `equals` between each name and its value. */
void describe__attr(const struct perf_event_attr *attr, const char *equals, struct strbuf *out);
void describe__header(const struct header *header, const struct input *input, FILE *out);
/* How many records there are of each type, and how many samples of each event. */
void describe__counts(const struct header *header, const struct scan_counts *counts, FILE *out);
