/* Where to probe a running process's allocator. */
#pragma once

#include "util/sampler/bpf/uprobe-links.h"

/* Finds none in a file that has no malloc(). The cookies are of enum heap_probe. */
void heap_sites__find(struct uprobe_places *places, const struct probe_file *file);
