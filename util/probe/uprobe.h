/*
 * A uprobe that lasts as long as its descriptor, for a BPF program to be attached to.
 *
 * It cannot be inherited: the kernel would look for the file's path in the memory of the process
 * that forks, and fail the fork. Events that follow children are in definitions.h.
 */
#pragma once

#include "util/probe/scope.h"

/*
 * With a pid, the program runs for all threads of that process, also after an exec, but not for its
 * children. With -1 it runs for every process, on all CPUs. The event is opened disabled.
 */
MUST_CHECK struct error *uprobe__open(const struct probe_file *file, u64 offset, s32 pid, int *fd);
