/* The fixed parts of perf.data. Documentation/file-format.md describes what prof adds. */
#pragma once

#include "util/base/cursor.h"

#include <linux/perf_event.h>

#define FILE_MAGIC "PERFILE2"
#define FILE_MAGIC_SWAPPED "2ELIFREP"
#define FILE_MAGIC_V1 "PERFFILE"
#define PREAMBLE_MAGIC "PROFHEAD"

enum {
	MAGIC_SIZE = 8,
	PIPE_HEADER_SIZE = 16,
	NR_FEATURE_BITS = 256,
	/* perf 6.1 refuses longer ones. */
	WRITTEN_ATTR_SIZE = PERF_ATTR_SIZE_VER7,
	MAX_RECORD_SIZE = UINT16_MAX,
};

struct section {
	u64 offset, size;
};

struct feature_set {
	u64 bits[NR_FEATURE_BITS / 64];
};

struct file_header {
	char magic[MAGIC_SIZE];
	u64 size;
	u64 attr_entry_size;
	struct section attrs, data, event_types;
	struct feature_set features;
};

enum feature {
	FEATURE_TRACING_DATA = 1,
	FEATURE_BUILD_ID = 2,
	FEATURE_HOSTNAME = 3,
	FEATURE_OS_RELEASE = 4,
	FEATURE_VERSION = 5,
	FEATURE_ARCH = 6,
	FEATURE_NR_CPUS = 7,
	FEATURE_CPU_DESC = 8,
	FEATURE_CPUID = 9,
	FEATURE_TOTAL_MEM = 10,
	FEATURE_CMDLINE = 11,
	FEATURE_EVENT_DESC = 12,
	FEATURE_BRANCH_STACK = 15,
	FEATURE_PMU_MAPPINGS = 16,
	FEATURE_GROUP_DESC = 17,
	FEATURE_AUXTRACE = 18,
	FEATURE_STAT = 19,
	FEATURE_SAMPLE_TIME = 21,
	FEATURE_CLOCKID = 23,
	FEATURE_DIR_FORMAT = 24,
	FEATURE_COMPRESSED = 27,
	FEATURE_CLOCK_DATA = 29,
	FEATURE_PROF_NAMES = 240,
	FEATURE_PROF_SLOW_CALLS = 241,
};

static inline bool feature_set__has(const struct feature_set *set, unsigned int bit)
{
	return set->bits[bit / 64] & BIT(bit % 64);
}

static inline void feature_set__add(struct feature_set *set, unsigned int bit)
{
	set->bits[bit / 64] |= BIT(bit % 64);
}

/* Record types that <linux/perf_event.h> lacks: newer ones, and those that only tools write. */
enum {
	RECORD_CALLCHAIN_DEFERRED = 22,
	RECORD_FIRST_USER_TYPE = 64,
	RECORD_ATTR = 64,
	RECORD_EVENT_TYPE = 65,
	RECORD_TRACING_DATA = 66,
	RECORD_BUILD_ID = 67,
	RECORD_FINISHED_ROUND = 68,
	RECORD_ID_INDEX = 69,
	RECORD_AUXTRACE_INFO = 70,
	RECORD_AUXTRACE = 71,
	RECORD_EVENT_UPDATE = 78,
	RECORD_FEATURE = 80,
	RECORD_COMPRESSED = 81,
	RECORD_FINISHED_INIT = 82,
	RECORD_COMPRESSED2 = 83,
	NR_RECORD_TYPES = 128,
};

#define CONTEXT_USER_DEFERRED ((u64)-640)
#define BRANCH_SAMPLE_COUNTERS BIT(19)
#define MISC_BUILD_ID_SIZE 0x8000
#define EVENT_UPDATE_NAME 2

struct record {
	u32 type;
	u16 misc;
	u16 size; /* of the whole record */
	u8 body[];
} PACKED;

static inline struct cursor record__body(const struct record *record)
{
	return cursor__over(record->body, record->size - sizeof(*record));
}

static inline unsigned int record__cpumode(const struct record *record)
{
	return record->misc & PERF_RECORD_MISC_CPUMODE_MASK;
}
