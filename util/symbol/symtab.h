/* Named ranges of addresses. Fill it, seal it, then look things up. All zeroes is empty. */
#pragma once

#include "util/base/arena.h"
#include "util/symbol/elf.h"

/* Among symbols at one address, the one with the most of these wins, from the top down. */
enum symbol_merit {
	SYMBOL_GLOBAL = 1,
	SYMBOL_STRONG = 2,
	SYMBOL_TYPED = 4,
	SYMBOL_SIZED = 8,
};

struct symbol {
	u64 start, end;	  /* until sealing, the end of an unsized symbol is only a limit */
	const char *name; /* as the linker saw it; NULL for a function that is known only by its
			     range */
	u32 merit;
};

struct symtab {
	struct symbol *data;
	size_t count;
	size_t capacity;
	struct arena names; /* for those that do not lie in an ELF file */
};

/* Adds the code symbols of a SHT_SYMTAB or SHT_DYNSYM section. The file must stay open. */
void symtab__add_elf(struct symtab *table, const struct elf_file *file, unsigned int section_type);
/* The same for its variables. */
void symtab__add_elf_data(struct symtab *table, const struct elf_file *file,
			  unsigned int section_type);
/* Sorts, keeps one symbol per address, and extends unsized ones to the next. */
void symtab__seal(struct symtab *table);
/* NULL in a gap: it is never billed to a neighbour. */
const struct symbol *symtab__find(const struct symtab *table, u64 address);
const struct symbol *symtab__find_by_name(const struct symtab *table, const char *name);
void symtab__exit(struct symtab *table);
