/* The kernel's list of its symbols, from /proc/kallsyms or a copy of it. */
#pragma once

#include "util/symbol/symtab.h"

#define KALLSYMS_PATH "/proc/kallsyms"

/* The address of one symbol of the kernel itself, or 0. */
u64 kallsyms__find(const char *path, const char *name);

/*
 * Fills an empty table with the code symbols, and seals it. It may leave out what lies above
 * `highest_needed`.
 */
void kallsyms__load(const char *path, u64 highest_needed, struct symtab *symbols);

/* The same for the variables of the kernel itself. Each is taken to reach up to the next symbol. */
void kallsyms__load_variables(const char *path, struct symtab *variables);

struct build_id kallsyms__running_build_id(void);
