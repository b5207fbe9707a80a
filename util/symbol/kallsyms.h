/* The kernel's list of its symbols, from /proc/kallsyms or a copy of it. */
#pragma once

#include "util/symbol/symtab.h"

#define KALLSYMS_PATH "/proc/kallsyms"

/* Its addresses are all 0 for a user who may not see them. */
struct kallsyms_line {
	u64 address;
	char type;
	const char *name;
	const char *module; /* NULL for the kernel itself */
};

/*
 * Visits the lines in order until `visit` returns false. The kernel formats them as they are read,
 * which takes tens of milliseconds for all, so stopping early pays.
 */
void kallsyms__walk(const char *path,
		    bool (*visit)(void *context, const struct kallsyms_line *line), void *context);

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
