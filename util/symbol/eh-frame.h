/*
 * The .eh_frame section, which stripping leaves in place. Tools that rewrite binaries, such as
 * BOLT, leave terminators in the middle of it, at which libdw would stop.
 */
#pragma once

#include "util/symbol/symtab.h"

#include <elfutils/libdw.h>

/* Fills an empty table with a nameless symbol for each function, and seals it. */
void eh_frame__list_functions(const struct elf_file *file, struct symtab *functions);

struct eh_frame;

/* The file must outlive it. */
struct eh_frame *eh_frame__new(const struct elf_file *file);
void eh_frame__delete(struct eh_frame *eh_frame);
/* NULL if the address is not described. The caller frees the result. */
Dwarf_Frame *eh_frame__find(struct eh_frame *eh_frame, u64 address);
