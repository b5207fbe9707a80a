/*
 * The KSYMBOL records of the BPF programs that were loaded before the recording. Each is written
 * only once a sample needs it: most machines have some, and AutoFDO 0.19 takes no samples from a
 * file with such a record.
 */
#pragma once

#include "util/data/scan.h"
#include "util/record/addresses.h"

struct held_symbol {
	u64 start;
	u32 object;
	struct record *record; /* NULL once it is written or out of date */
};

/* All zeroes is empty. */
struct held_symbols {
	struct held_symbol *data;
	size_t count;
	size_t capacity;
};

/* Is given all side-band records. Returns whether it holds this one back. */
bool held_symbols__take(struct held_symbols *held, struct object_set *objects,
			const struct entry *entry);
/* Appends the records that the frames from id `first` on need. */
void held_symbols__release(struct held_symbols *held, const struct object_set *objects,
			   const struct sampled_addresses *addresses, size_t first,
			   struct strbuf *out);
void held_symbols__exit(struct held_symbols *held);
