/* Names for the stubs through which a binary calls into other libraries. They have no symbols. */
#pragma once

#include "util/symbol/symtab.h"

/* Adds `name@got` for each slot of the global offset table. `functions` is sealed. */
void plt__add_slots(const struct elf_file *file, const struct symtab *functions,
		    struct symtab *data);
/* Adds `name@plt` for each stub to a sealed table, which stays sealed. */
void plt__add_symbols(const struct elf_file *file, struct symtab *symbols);
