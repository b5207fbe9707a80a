/* Names for the stubs through which a binary calls into other libraries. They have no symbols. */
#pragma once

#include "util/base/map.h"
#include "util/symbol/symtab.h"

/* The function behind each slot of the global offset table, by the slot's address. */
typedef MAP(u64, const char *) got_slots;

/* `symbols` is sealed; it names the slots that a resolver function fills. */
void plt__find_slots(const struct elf_file *file, const struct symtab *symbols, got_slots *slots);
/* Adds `name@plt` for each stub to a sealed table, which stays sealed. */
void plt__add_symbols(const struct elf_file *file, struct symtab *symbols);
