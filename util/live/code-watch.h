/* Observers that keep up with where code comes from, before it can vanish. */
#pragma once

#include "util/live/observer.h"
#include "util/runtime/launch.h"
#include "util/symbol/object.h"
#include "util/task/run.h"

/* All of it outlives the observer. */
struct user_code_setup {
	const struct event_table *events;
	struct object_set *objects;
	const struct launch *launch;
	const struct run *run;
	bool keeps_perf_maps; /* since whoever reads the records will need them */
};

/* Holds each mapped file as soon as it is seen, and follows the files that name JIT code. */
struct observer *user_code_watch__new(const struct user_code_setup *setup);
/* Describes the kernel's image and BPF programs at the start, and its modules as they come. */
struct observer *kernel_code_watch__new(const struct event *event);
