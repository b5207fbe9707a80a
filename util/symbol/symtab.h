/* Named ranges of addresses. Fill it, seal it, then look things up. All zeroes is empty. */
#pragma once

#include "util/base/arena.h"
#include "util/symbol/elf.h"

/* What counts in choosing among symbols at one address, from least to most. */
enum symbol_merit {
	SYMBOL_STRONG = 1,
	SYMBOL_CURRENT = 2, /* not an old version, kept for programs that were linked against it */
	SYMBOL_GLOBAL = 4,  /* or weak */
	SYMBOL_TYPED = 8,
	SYMBOL_SIZED = 16,
};

struct symbol {
	u64 start, end;	  /* until sealing, the end of an unsized symbol is only a limit */
	const char *name; /* the linker's; NULL for a function that is known only by its range */
	u32 merit;
};

struct symbol_alias {
	u64 start;
	const char *name;
};

struct symtab {
	struct symbol *data;
	size_t count;
	size_t capacity;
	VECTOR(struct symbol_alias) aliases; /* the names that lost to another at their address */
	struct arena names;		     /* for those that do not lie in an ELF file */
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
/* The names at an address other than `name`, for aliases__for_each(). */
const char *symtab__aliases(const struct symtab *table, u64 start, const char *name,
			    struct arena *arena);
const struct symbol *symtab__find_by_name(const struct symtab *table, const char *name);
void symtab__exit(struct symtab *table);

/* Without the prefix that glibc gives the names that it calls its own functions by. */
const char *symbol__without_prefix(const char *symbol);
/* Its length without a version, such as @@GLIBC_2.34, or Go's .abi0. */
size_t symbol__plain_length(const char *symbol);
/* Whether it names an old version: it has one @, and is not a stub or a slot. */
bool symbol__is_old_version(const char *symbol);
