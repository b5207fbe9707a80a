/* Follows how much memory the kernel says that a process has. */
#pragma once

#include "util/data/records.h"

struct process_memory {
	u64 anonymous_bytes, file_bytes; /* as in a HEAP_RESIDENT */
	u64 library_bytes;		 /* mapped, whether resident or not */
};

/* Set the first two, and zero the rest. */
struct resident_watch {
	const struct event *notes;
	s32 pid;

	struct process_memory latest, noted;
	u64 nr_reads, due_ns;
};

/* Appends a note if the figures have moved. `own_bytes` of the files' are prof's. False once the
 * process has ended. */
bool resident_watch__read(struct resident_watch *watch, u64 own_bytes, struct strbuf *out);
bool resident_watch__is_due(const struct resident_watch *watch);
