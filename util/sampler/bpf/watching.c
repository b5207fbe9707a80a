#include "util/sampler/bpf/watching.h"

#include "util/sampler/bpf/loading.h"

enum {
	MOST_RESCANS = 4
};

struct watch_settings watch_settings__choose(const struct sampler_setup *setup)
{
	const struct target *target = &setup->run->target;

	return (struct watch_settings){
		.namespace_inode = bpf__pid_namespace().st_ino,
		.watches_all = target->is_cpu_wide && !setup->filter->by_task,
		.only_in_cgroup = target->cgroup >= 0,
		.follows_children = !target->options->no_inherit && !target->options->tids.count,
	};
}

bool bpf_object__load_to_watch(struct bpf_object *object, const void *settings, size_t size,
			       const struct target *target)
{
	u32 yes = true;

	bpf_object__size_by_cpus(object, "watched_cpus");
	if (!bpf_object__load_with(object, settings, size))
		return false;
	vector__for_each(cpu, &target->cpus)
		bpf_object__set_entry(object, "watched_cpus", (u32)*cpu, &yes);
	return target->cgroup < 0 || bpf_object__set_entry(object, "cgroup", 0, &target->cgroup);
}

void target__watch_threads(struct target *target, thread_watcher *watch, void *context)
{
	size_t nr_watched = 0;

	for (int i = 0; i <= MOST_RESCANS && nr_watched < target->threads.count; i++) {
		while (nr_watched < target->threads.count)
			watch(context, target->threads.data[nr_watched++]);
		if (!target->is_command && i < MOST_RESCANS)
			target__find_new_threads(target);
	}
}
