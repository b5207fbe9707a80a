/* Finds the recorded kernel's symbols: in a given file, the running kernel, or perf's cache. */
#pragma once

#include "util/symbol/object.h"

/*
 * Makes the set's kernel symbols reach up to an address in `object`, the kernel or a module. The
 * caller holds the object's lock and that of the symbols.
 */
void kernel_symbols__load(struct object *object, u64 highest_address);
/* Starts reading them in the background, since the kernel takes long to list them. */
void kernel_symbols__preload(struct object_set *set, struct pool *pool);
/* What to add to a recorded address to get the one in the vmlinux file. */
u64 kernel_symbols__shift_to_vmlinux(struct object *kernel);
/* Whether the kernel that is running is the recorded one. */
bool kernel_symbols__is_running(const struct object_set *set);
