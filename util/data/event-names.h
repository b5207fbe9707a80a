/* The names of the events that the kernel defines for every machine. */
#pragma once

#include "util/data/format.h"

struct generic_event {
	const char *name;
	const char *alias; /* may be NULL */
	u32 type;
	u64 config;
};

/* Hardware and software events, ended by an entry with no name. */
extern const struct generic_event generic_events[];

/* The name of a cache event, which the caller frees, or NULL if the config makes no sense. */
char *event_names__cache(u64 config);
/* Reads a cache event's name in any of perf's spellings. */
bool event_names__parse_cache(const char *name, u64 *config);

/* A name for an event that came without one, which the caller frees. */
char *event_names__describe(const struct perf_event_attr *attr);
/* The same without modifiers. */
char *event_names__plain(const struct perf_event_attr *attr);
