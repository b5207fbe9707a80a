#include "util/sampler/bpf/loading.h"

#include <bpf/bpf.h>
#include <sys/ioctl.h>

/* What the kernel numbers its first pid namespace. */
#define FIRST_PID_NAMESPACE 0xeffffffc

void bpf__prepare_library(void)
{
	if (!getenv("LIBBPF_LOG_LEVEL"))
		libbpf_set_print(NULL);
	libbpf_set_memlock_rlim(0);
}

struct stat bpf__pid_namespace(void)
{
	struct stat namespace;

	return stat("/proc/self/ns/pid", &namespace) == 0 && namespace.st_ino != FIRST_PID_NAMESPACE
		       ? namespace
		       : (struct stat){ 0 };
}

bool bpf_object__load_with(struct bpf_object *object, const void *settings, size_t size)
{
	return bpf_map__set_initial_value(bpf_object__find_map_by_name(object, ".rodata.settings"),
					  settings, size) == 0 &&
	       bpf_object__load(object) == 0;
}

void bpf_object__size_by_cpus(struct bpf_object *object, const char *map)
{
	bpf_map__set_max_entries(bpf_object__find_map_by_name(object, map),
				 (u32)libbpf_num_possible_cpus());
}

bool bpf_object__set_entry(const struct bpf_object *object, const char *map, u32 key,
			   const void *value)
{
	return bpf_map_update_elem(bpf_object__find_map_fd_by_name(object, map), &key, value,
				   BPF_ANY) == 0;
}

void bpf_map__list_ids(int map, int_vector *ids)
{
	for (s32 id; bpf_map_get_next_key(map, ids->count ? vector__last(ids) : NULL, &id) == 0;)
		vector__push(ids, id);
}

bool bpf_programs__set(int programs, u32 index, const struct bpf_program *program)
{
	int fd = bpf_program__fd(program);

	return bpf_map_update_elem(programs, &index, &fd, BPF_ANY) == 0;
}

void bpf_outputs__open(int_vector *outputs, struct event_table *events, struct event *event,
		       const struct rings *rings)
{
	struct perf_event_attr attr = event->attr;

	attr.disabled = attr.enable_on_exec = attr.inherit = false;
	attr.use_clockid = true;
	attr.clockid = events->data[0]->attr.clockid;
	vector__for_each(ring, rings) {
		int fd = perf_event_open(&attr, NO_TASK, ring->cpu, -1, 0);
		u64 id;

		if (ioctl(fd, PERF_EVENT_IOC_ID, &id) == 0 &&
		    ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, ring->fd) == 0)
			event_table__add_id(events, event, id);
		else
			fd__close(&fd);
		while (outputs->count < (size_t)ring->cpu)
			vector__push(outputs, -1);
		vector__push(outputs, fd);
	}
}

void bpf_outputs__connect(const int_vector *outputs, const struct bpf_object *object,
			  const char *map)
{
	int map_fd = bpf_object__find_map_fd_by_name(object, map);

	for (u32 cpu = 0; cpu < outputs->count; cpu++)
		if (outputs->data[cpu] >= 0)
			bpf_map_update_elem(map_fd, &cpu, &outputs->data[cpu], BPF_ANY);
}

void bpf_outputs__exit(int_vector *outputs)
{
	vector__for_each(fd, outputs)
		fd__close(fd);
	vector__free(outputs);
}
