/*
 * The first step for records from any source: check each one, find its event and its time, and
 * hold it until nothing earlier can still arrive. What is safe comes out in batches.
 *
 * Records come from one ring per CPU, read in rounds that overlap in time. When a round ends,
 * everything up to the latest time seen in the round before it is known to be in.
 *
 * The scan copies nothing. Records must lie in its blocks, which it frees once they are used up.
 */
#pragma once

#include "util/data/header.h"
#include "util/data/records.h"

struct block {
	u8 *bytes;
	size_t size, capacity;
	bool is_mapped; /* else it is from malloc */
};

struct entry {
	/*
	 * The record's sort key: its time, or if the recording lacks times,
	 * its position.
	 */
	u64 when;
	const struct record *record;
	const struct event *event; /* the one that made the record */
	/* The one that a sample counts for: another if it reads a group. */
	const struct event *counted;
	/* If not 0, replaces the sample's own: a counter's gain since it was last read. */
	u64 period;
};

typedef VECTOR(struct entry) entry_vector;

/* Everything up to some time. It stays valid while the next one is made. */
struct batch {
	entry_vector samples;	/* in the order in which they came */
	entry_vector side_band; /* in time order */
	entry_vector ordered;	/* see batch__in_order() */
	bool is_ordered;
};

struct scan_counts {
	u64 bytes;
	u64 by_type[NR_RECORD_TYPES];
	u64_vector samples_by_event;
	u64 foreign; /* records of types beyond those, which other tools define */
	u64 orphans; /* samples of no known event */
	u64 lost_records, lost_samples;
};

/* The two kinds of loss record report the same loss, so they must not be added. */
static inline u64 scan_counts__lost(const struct scan_counts *counts)
{
	return MAX(counts->lost_records, counts->lost_samples);
}

enum {
	LONGEST_LEAD = 3
};

struct scan;

/* Records that describe the recording change the header, which must outlive the scan. */
struct scan *scan__new(struct header *header);
void scan__delete(struct scan *scan);
DEFINE_AUTO(scan)

typedef bool event_test(const struct event *event);

/* Before any record is added: the samples of events that fail the test are only counted. */
void scan__keep_samples_if(struct scan *scan, event_test *wants_samples);

/* An empty block that lives until it is sealed and all the records in it have been released. */
struct block *scan__open_block(struct scan *scan);
/* The same, over a part of a file that the caller has mapped and the scan will unmap. */
struct block *scan__open_mapped_block(struct scan *scan, void *bytes, size_t capacity);
/* Says that no more records will be added from the block. */
void scan__seal_block(struct scan *scan, struct block *block);

/* The record is whole, and at least as long as its header. */
MUST_CHECK struct error *scan__add(struct scan *scan, const struct record *record);
/* Adds all the records in a buffer, and leaves an empty buffer in its place. */
MUST_CHECK struct error *scan__add_all(struct scan *scan, struct strbuf *records);
/* From now on no record changes the header, and a batch stays valid for `lead` more releases. */
void scan__run_ahead(struct scan *scan, size_t lead);
void scan__end_round(struct scan *scan);
/* For a source that knows that nothing from before this time is still to come. */
void scan__advance(struct scan *scan, u64 time_ns);
/* Says that there is no more input, which makes everything safe. */
void scan__end_input(struct scan *scan);

/* The `when` of the sample that was added last. */
u64 scan__latest_added(const struct scan *scan);
/* Whether scan__release() would now get further than it last did. */
bool scan__can_release(const struct scan *scan);
struct batch *scan__release(struct scan *scan);

const struct scan_counts *scan__counts(const struct scan *scan);

/*
 * One core reads records and another uses them, so each would be a cache miss. A record's start is
 * fetched first, and the rest once its size has arrived. Of a long one only the ends are fetched.
 */
static inline void entries__prefetch(const entry_vector *entries, size_t index)
{
	enum {
		AHEAD = 8
	};
	size_t last = entries->count - 1;
	const struct record *record = entries->data[MIN(index + AHEAD, last)].record;

	prefetch(entries->data[MIN(index + 2 * AHEAD, last)].record);
	for (size_t at = CACHE_LINE; at < MIN(record->size, 8 * CACHE_LINE); at += CACHE_LINE)
		prefetch((const u8 *)record + at);
	prefetch((const u8 *)record + record->size - 1);
}

/* Samples in a batch were checked on their way in, so this cannot fail. */
static inline void entry__decode(const struct entry *entry, struct sample *sample)
{
	sample__decode(sample, entry->event, entry->record);
	sample->event = entry->counted;
	if (entry->period)
		sample->period = entry->period;
}

/* A sample that reads a group comes once for each member. */
static inline bool entry__is_repeat(const struct entry *entry, const entry_vector *ordered)
{
	return entry > ordered->data && entry[-1].record == entry->record;
}

/* A batch's samples and side-band as one list in time order. */
const entry_vector *batch__in_order(struct batch *batch);
