/* Which fields `script` shows for each event. */
#pragma once

#include "util/base/error.h"
#include "util/data/format.h"

enum script_field {
	SCRIPT_COMM = 1 << 0,
	SCRIPT_PID = 1 << 1,
	SCRIPT_TID = 1 << 2,
	SCRIPT_CPU = 1 << 3,
	SCRIPT_TIME = 1 << 4,
	SCRIPT_PERIOD = 1 << 5,
	SCRIPT_EVENT = 1 << 6,
	SCRIPT_TRACE = 1 << 7,
	SCRIPT_ADDR = 1 << 8,
	SCRIPT_DATA_SOURCE = 1 << 9,
	SCRIPT_WEIGHT = 1 << 10,
	SCRIPT_IP = 1 << 11,
	SCRIPT_SYM = 1 << 12,
	SCRIPT_SYMOFF = 1 << 13,
	SCRIPT_DSO = 1 << 14,
	SCRIPT_SRCLINE = 1 << 15,
	SCRIPT_BRANCHES = 1 << 16,
	SCRIPT_TIME_OF_DAY = 1 << 17,
	SCRIPT_PHYSICAL_ADDR = 1 << 18,
};

#define FRAME_FIELDS (SCRIPT_IP | SCRIPT_SYM | SCRIPT_SYMOFF | SCRIPT_DSO)
#define ACCESS_FIELDS (SCRIPT_ADDR | SCRIPT_DATA_SOURCE | SCRIPT_WEIGHT)

/* An event shows `chosen`, or its default fields if that is 0, plus `added` and minus `removed`. */
struct field_choice {
	u32 chosen, added, removed;
};

/* All zeroes leaves each event its usual fields. */
struct script_fields {
	struct field_choice by_type[PERF_TYPE_MAX];
};

/* "comm,tid" chooses; "+pid,-period" changes. After "sw:" and the like, for one type of event. */
MUST_CHECK struct error *script_fields__parse(struct script_fields *fields, const char *text);
/* `also_usual` is added to the event's usual fields. Those that its samples lack are left out. */
u32 script_fields__of(const struct script_fields *fields, const struct perf_event_attr *attr,
		      u32 also_usual);
