/* What the loaders of the BPF programs share. */
#pragma once

#include "util/event/rings.h"

#include <bpf/libbpf.h>
#include <sys/stat.h>

/* Keeps libbpf quiet unless asked, and from changing the limits that the workload inherits. */
void bpf__prepare_library(void);
/* prof's pid namespace; all zeroes for the first one. */
struct stat bpf__pid_namespace(void);

/* Loads an object whose programs read `settings` from the section .rodata.settings. */
bool bpf_object__load_with(struct bpf_object *object, const void *settings, size_t size);
/* Before loading: gives a map an entry for each CPU that there may be. */
void bpf_object__size_by_cpus(struct bpf_object *object, const char *map);
bool bpf_object__set_entry(const struct bpf_object *object, const char *map, u32 key,
			   const void *value);
/* Appends the keys of a map whose keys are ids of tasks. */
void bpf_map__list_ids(int map, int_vector *ids);
/* Puts a program into an array for tail calls. */
bool bpf_programs__set(int programs, u32 index, const struct bpf_program *program);

/*
 * Opens the event on each CPU, writing to its ring. `outputs` gets the descriptors by CPU, or -1.
 */
void bpf_outputs__open(int_vector *outputs, struct event_table *events, struct event *event,
		       const struct rings *rings);
void bpf_outputs__connect(const int_vector *outputs, const struct bpf_object *object,
			  const char *map);
void bpf_outputs__exit(int_vector *outputs);
