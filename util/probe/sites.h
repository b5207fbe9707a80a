/* Finds where a function's calls begin and end, in its machine code. */
#pragma once

#include "util/probe/function.h"

/* Fills in the entry and the exits of a function that has its file and its range. */
void probed_function__find_sites(struct probed_function *function);

/* False if the file has no code at the address. */
bool probe_site__init(struct probe_site *site, const struct probe_file *file, u64 address);
/*
 * The same for the instruction at an address that debug info gives, or the next that the kernel can
 * probe. False if no instruction starts there, since a breakpoint would then damage the code.
 */
bool probe_site__init_checked(struct probe_site *site, const struct probe_file *file, u64 address);
