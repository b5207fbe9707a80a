/*
 * Everything that a recording says about itself: its events, and the "features" that describe the
 * machine and the run. A file holds them around its records, a pipe holds them in records.
 */
#pragma once

#include "util/base/text.h"
#include "util/data/build-id.h"
#include "util/data/events.h"

struct recorded_build_id {
	char *path;
	struct build_id id;
	bool in_kernel;
};

struct pmu_name {
	u32 type;
	char *name;
};

/* All zeroes is an empty header. It owns its strings, any of which may be NULL. */
struct header {
	struct event_table events;
	struct feature_set features; /* those that were read, or are to be written */

	char *hostname, *os_release, *version, *arch, *cpu_description, *cpuid;
	struct strlist command_line;
	VECTOR(struct recorded_build_id) build_ids;
	VECTOR(struct pmu_name) pmus;
	struct strbuf tracing_data; /* see tracing.h */
	struct strbuf names;	    /* see util/symbol/stored.h */

	/* These have the same layout in the file. */
	struct {
		u32 available, online;
	} cpus;
	u64 total_memory_kb;
	struct {
		u64 first_ns, last_ns;
	} sample_time;
	u64 clock_resolution_ns;
	struct {
		u32 version, id;
		u64 wall_ns, clock_ns;
	} clock;
	struct {
		u32 version, algorithm, level, ratio, max_expanded_size;
	} compression;
};

void header__exit(struct header *header);

static inline bool header__has(const struct header *header, enum feature feature)
{
	return feature_set__has(&header->features, feature);
}

/* What to add to a record's time for the time since the epoch. It needs the recorded clock. */
static inline u64 header__to_wall_ns(const struct header *header)
{
	return header->clock.wall_ns - header->clock.clock_ns;
}

/* Whether its times can be told as times of day. */
MUST_CHECK struct error *header__check_clock(const struct header *header);

void header__add_build_id(struct header *header, const char *path, const struct build_id *id,
			  bool in_kernel);

void header__add_pmu(struct header *header, u32 type, const char *name);
void header__forget_build_ids(struct header *header);

/* False if the payload is damaged. Features that prof does not use are only noted as present. */
bool header__decode_feature(struct header *header, unsigned int feature, struct cursor payload);
/* False if prof does not write this feature. */
bool header__encode_feature(const struct header *header, unsigned int feature, struct strbuf *out);
/* FEATURE_EVENT_DESC, where room is short. An event's first id is enough for perf and prof. */
void header__encode_event_names(const struct header *header, size_t most_ids, struct strbuf *out);

/* Takes in what a record of a tool's own type says about the recording. */
MUST_CHECK struct error *header__absorb(struct header *header, const struct record *record);

/* Whether the kernel that is running may be the recorded one, going by its release and machine. */
bool header__is_from_this_kernel(const struct header *header);
