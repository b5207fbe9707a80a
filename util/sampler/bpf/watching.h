/* Which tasks a BPF program on the kernel's tracepoints attends to. See watching.bpf.h. */
#pragma once

#ifndef __bpf__
#include "util/sampler/sampler.h"
#endif

struct watch_settings {
	u64 namespace_inode; /* prof's pid namespace; 0 for the first one */
	u32 watches_all, only_in_cgroup, follows_children;
};

enum {
	MOST_WATCHED_THREADS = 128 * 1024
};

#ifndef __bpf__
struct bpf_object;

struct watch_settings watch_settings__choose(const struct sampler_setup *setup);
/* As bpf_object__load_with(), and tells the programs the target's CPUs and cgroup. */
bool bpf_object__load_to_watch(struct bpf_object *object, const void *settings, size_t size,
			       const struct target *target);

typedef void thread_watcher(void *context, struct target_thread thread);

/* Also finds the threads that start before their parents are watched. */
void target__watch_threads(struct target *target, thread_watcher *watch, void *context);
#endif
