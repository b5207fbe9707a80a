/* Where perf events are blocked: the side-band records for a process that has a heap channel. */
#pragma once

#include "util/sampler/ptrace/map-watch.h"

/* Set the first five, and zero the rest. */
struct process_tracking {
	const struct event *notes;
	struct map_ids *ids;
	s32 pid;
	u64 channel_inode;
	bool tells_of_tasks; /* and not only of maps */

	struct map_watch maps;
	u64 library_bytes;
	bool is_replaced; /* by an exec, so the maps that /proc shows are another program's */
	MAP(s32, bool) threads;
};

/* The process is waiting, at its start or after an exec. */
void process_tracking__begin(struct process_tracking *tracking, u64 time_ns, bool is_exec,
			     struct strbuf *out);
/* Appends what the notes among its records need. */
void process_tracking__cover(struct process_tracking *tracking, const struct strbuf *records,
			     u64 library_bytes, struct strbuf *out);
void process_tracking__end(struct process_tracking *tracking, u64 time_ns, struct strbuf *out);
void process_tracking__exit(struct process_tracking *tracking);
