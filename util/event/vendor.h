/* The names that a processor's maker gives its events, through libpfm4. */
#pragma once

#include "util/base/error.h"
#include "util/data/format.h"

/* Sets the type and config. Both "INST_RETIRED:ANY_P" and perf's "inst_retired.any_p" work. */
bool vendor_events__encode(const char *name, struct perf_event_attr *attr);

typedef void vendor_event_visitor(void *context, const char *name, const char *description);

/* Visits the events of this machine's processor, by names such as "inst_retired.any_p". */
void vendor_events__walk(vendor_event_visitor *visit, void *context);
