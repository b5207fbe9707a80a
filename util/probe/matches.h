/* The symbols that a name matches best, among those of several files. */
#pragma once

#include "util/probe/name-pattern.h"
#include "util/probe/scope.h"

struct symbol_match {
	const struct probe_file *file;
	u64 address;
	const char *symbol;
};

/* All zeroes is empty. */
struct symbol_matches {
	struct symbol_match *data;
	size_t count;
	size_t capacity;
	unsigned int rank;
};

/* Whether a symbol of the file could be as good as those so far. */
bool symbol_matches__may_take(const struct symbol_matches *best, const struct probe_file *file);
void symbol_matches__search(struct symbol_matches *best, const struct name_pattern *pattern,
			    const struct probe_file *file, const struct symtab *symbols);
