/* The extent of each function according to .eh_frame, which stripping leaves in place. */
#pragma once

#include "util/symbol/symtab.h"

/* Fills an empty table with nameless symbols, and seals it. */
void eh_frame__list_functions(const struct elf_file *file, struct symtab *functions);
