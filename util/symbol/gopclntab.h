#pragma once

#include "util/symbol/symtab.h"

/* Adds the functions in the table that Go 1.18 and later keep even in a stripped program. */
void gopclntab__add_symbols(const struct elf_file *file, struct symtab *table);
