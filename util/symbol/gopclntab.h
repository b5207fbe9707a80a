/*
 * The tables by which Go's runtime names its own frames. Go 1.18 and later keep them even in a
 * stripped program. They give functions, lines and inlined calls.
 */
#pragma once

#include "util/symbol/place.h"
#include "util/symbol/search.h"
#include "util/symbol/symtab.h"

struct gopclntab;

/* NULL unless the file has such tables, and says where their code lies. It must stay open. */
struct gopclntab *gopclntab__new(const struct elf_file *file);
void gopclntab__delete(struct gopclntab *go);

/* Whether an address is in the code that the tables are about. */
bool gopclntab__covers(const struct gopclntab *go, u64 address);
void gopclntab__add_symbols(const struct gopclntab *go, struct symtab *table);
/* Sets the details of a place whose address is set, if the tables have them. */
void gopclntab__describe(const struct gopclntab *go, struct place *place, enum place_detail details,
			 const struct symbol_options *options, struct arena *arena);
