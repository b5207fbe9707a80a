#pragma once

#include "util/data/records.h"
#include "util/symbol/elf.h"

/*
 * Opens the file that a running process has mapped, even if it is deleted, replaced, or in another
 * mount namespace. NULL if it is out of reach, or is not the file that the record identifies.
 */
struct elf_file *mapped__open(const struct map_record *map);

/*
 * If a map shows a member of a zip file under `root`, makes it a map of that member. Returns its
 * new path, which the caller frees, or NULL.
 */
char *mapped__look_into_zip(struct map_record *map, const char *root);
