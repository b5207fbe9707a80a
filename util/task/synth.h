/* Records for what was there before the recording began, as the kernel would have written them. */
#pragma once

#include "util/base/pool.h"
#include "util/data/header.h"
#include "util/data/records.h"

struct synth_options {
	const char *proc_path;
	const int_vector *pids; /* ascending; NULL for every process */
	const int_vector *tids; /* ascending; if not NULL, only these threads and the leaders */
	bool data_maps;
};

/* For each process FORK, COMM and its maps, then FORK and COMM for its other threads. */
void synth__tasks(const struct record_builder *builder, const struct synth_options *options,
		  struct pool *pool);
/* FORK and COMM for one process. */
void synth__process(const struct record_builder *builder, s32 pid, s32 ppid, const char *name);
/* The kernel's own map. Those of its modules go after it. */
void synth__kernel(const struct record_builder *builder);
/* The features that describe this machine and this run. */
void synth__environment(struct header *header, char *const *argv);
