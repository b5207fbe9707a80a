#include "util/symbol/symtab.h"

#include "util/base/interner.h"
#include "util/base/text.h"

#define VERSION_HIDDEN 0x8000 /* in .gnu.version: not the default */

const char *symbol__without_prefix(const char *symbol)
{
	return text__after(symbol, "__GI_") ?: symbol;
}

/* An @ in a Go package's path starts no version. */
static const char *version_of(const char *symbol)
{
	const char *at = strchr(symbol, '@');

	return at && at > symbol && !text__equal(at, "@plt") && !text__equal(at, "@got") &&
			       !strchr(symbol, '/')
		       ? at
		       : NULL;
}

size_t symbol__plain_length(const char *symbol)
{
	const char *version = version_of(symbol);

	if (version)
		return (size_t)(version - symbol);
	return strlen(symbol) - (text__ends_with(symbol, ".abi0") ? strlen(".abi0") : 0);
}

bool symbol__is_old_version(const char *symbol)
{
	const char *version = version_of(symbol);

	return version && version[1] != '@';
}

/* Arm marks where code and data begin with symbols such as $x and $d. */
static bool is_mapping_symbol(const char *name)
{
	return name[0] == '$' && name[1] && strchr("adtx", name[1]) && (!name[2] || name[2] == '.');
}

static u32 merit_of(const GElf_Sym *symbol, u16 version)
{
	unsigned int binding = GELF_ST_BIND(symbol->st_info);

	return (symbol->st_size ? SYMBOL_SIZED : 0) |
	       (GELF_ST_TYPE(symbol->st_info) != STT_NOTYPE ? SYMBOL_TYPED : 0) |
	       (binding != STB_WEAK ? SYMBOL_STRONG : 0) |
	       (binding != STB_LOCAL ? SYMBOL_GLOBAL : 0) |
	       (version & VERSION_HIDDEN ? 0 : SYMBOL_CURRENT);
}

/* `ends` holds, for each section, where it ends if its symbols are wanted, and else 0. */
static void add_section(struct symtab *table, const struct elf_file *file,
			const struct elf_section *section, const u64_vector *ends, u64 types)
{
	Elf_Data *symbols = elf_getdata(section->handle, NULL);
	struct elf_section strings = { .handle = elf_getscn(file->elf, section->header.sh_link) };
	struct cursor names = elf_section__bytes(&strings);
	struct cursor versions = section->header.sh_type == SHT_DYNSYM
					 ? elf_file__section_bytes(file, ".gnu.version")
					 : cursor__over(NULL, 0);
	u64 address_mask =
		file->header.e_machine == EM_ARM ? ~BIT(0) : UINT64_MAX; /* Thumb's bit */
	GElf_Sym symbol;

	if (!symbols || !cursor__left(&names) || names.end[-1] != '\0')
		return;
	for (int i = 0; gelf_getsym(symbols, i, &symbol); i++) {
		unsigned int type = GELF_ST_TYPE(symbol.st_info);
		u64 limit = symbol.st_shndx < ends->count ? ends->data[symbol.st_shndx] : 0;
		u64 start = symbol.st_value & address_mask;
		u16 version = cursor__left(&versions) ? cursor__u16(&versions) : 0;

		if (start >= limit || !symbol.st_name || symbol.st_name >= cursor__left(&names) ||
		    !(types & BIT(type)))
			continue;

		const char *name = (const char *)names.at + symbol.st_name;

		if (type != STT_NOTYPE || !is_mapping_symbol(name))
			vector__push(table,
				     { .start = start,
				       .end = symbol.st_size ? start + symbol.st_size : limit,
				       .name = name,
				       .merit = merit_of(&symbol, version) });
	}
}

static void add_symbols(struct symtab *table, const struct elf_file *file,
			unsigned int section_type, u64 flag, u64 types)
{
	AUTO_VECTOR u64_vector ends = { 0 };
	struct elf_section symbols = { 0 };

	vector__push(&ends, 0);
	for (struct elf_section section = { 0 }; elf_file__next_section(file, &section);) {
		const GElf_Shdr *header = &section.header;

		vector__push(&ends,
			     header->sh_flags & flag ? header->sh_addr + header->sh_size : 0);
		if (header->sh_type == section_type)
			symbols = section;
	}
	if (symbols.handle)
		add_section(table, file, &symbols, &ends, types);
}

void symtab__add_elf(struct symtab *table, const struct elf_file *file, unsigned int section_type)
{
	add_symbols(table, file, section_type, SHF_EXECINSTR,
		    BIT(STT_FUNC) | BIT(STT_GNU_IFUNC) | BIT(STT_NOTYPE));
}

void symtab__add_elf_data(struct symtab *table, const struct elf_file *file,
			  unsigned int section_type)
{
	add_symbols(table, file, section_type, SHF_ALLOC, BIT(STT_OBJECT));
}

/* In a full symbol table, only the name tells the version. */
static u32 merit_with_version(const struct symbol *symbol)
{
	return symbol->merit & ~(u32)(symbol__is_old_version(symbol->name) ? SYMBOL_CURRENT : 0);
}

/*
 * Prefers the name that people write: free to cfree@GLIBC_2.2.5 and __libc_free, puts to _IO_puts
 * although it is weak, strchr to the weak index, and mmap to mmap64.
 */
static bool is_better(const struct symbol *a, const struct symbol *b)
{
	u32 merit_a = merit_with_version(a), merit_b = merit_with_version(b);
	int order = COMPARE(merit_b | SYMBOL_STRONG, merit_a | SYMBOL_STRONG);

	order = order ?: COMPARE(strspn(a->name, "_"), strspn(b->name, "_"));
	order = order ?: COMPARE(merit_b, merit_a);
	order = order ?: COMPARE(symbol__plain_length(a->name), symbol__plain_length(b->name));
	return (order ?: strcmp(a->name, b->name)) < 0;
}

/* Of two symbols at one address, keeps the better, and the other's name as an alias. */
static void merge(struct symtab *table, struct symbol *kept, const struct symbol *other)
{
	if (!kept->name || !other->name || text__equal(kept->name, other->name)) {
		*kept = other->merit > kept->merit ? *other : *kept;
		return;
	}

	bool is_replaced = is_better(other, kept);

	vector__push(&table->aliases,
		     { .start = kept->start, .name = is_replaced ? kept->name : other->name });
	if (is_replaced)
		*kept = *other;
}

void symtab__seal(struct symtab *table)
{
	size_t kept = 0;

	vector__sort_by(table, start);
	vector__for_each(symbol, table) {
		struct symbol *previous = kept ? &table->data[kept - 1] : NULL;

		if (previous && previous->start == symbol->start) {
			merge(table, previous, symbol);
			continue;
		}
		if (previous && symbol->start < previous->end) {
			if (!(previous->merit & SYMBOL_SIZED))
				previous->end = symbol->start;
			else if (!(symbol->merit & SYMBOL_SIZED) || symbol->end < previous->end)
				continue; /* a label must not hide the rest of its function */
		}
		table->data[kept++] = *symbol;
	}
	table->count = kept;
	vector__sort_by(&table->aliases, start);
}

const struct symbol *symtab__find(const struct symtab *table, u64 address)
{
	return vector__find_range(table, address);
}

const char *symtab__aliases(const struct symtab *table, u64 start, const char *name,
			    struct arena *arena)
{
	SCOPED(interner) seen = { 0 };
	SCOPED(strbuf) list = { 0 };

	for (size_t i = vector__rank(&table->aliases, start, start);
	     i-- && table->aliases.data[i].start == start;) {
		const char *alias = table->aliases.data[i].name;
		size_t nr_seen = seen.items.count;

		/* An exported name is in both of a file's tables. */
		if (*alias && !text__equal(alias, name) &&
		    interner__add_str(&seen, alias) == nr_seen)
			strbuf__add(&list, alias, strlen(alias) + 1);
	}
	return list.count ? arena__strndup(arena, list.data, list.count) : NULL;
}

const struct symbol *symtab__find_by_name(const struct symtab *table, const char *name)
{
	vector__for_each(symbol, table)
		if (symbol->name && text__equal(symbol->name, name))
			return symbol;
	vector__for_each(alias, &table->aliases)
		if (text__equal(alias->name, name))
			return symtab__find(table, alias->start);
	return NULL;
}

void symtab__exit(struct symtab *table)
{
	vector__free(table);
	vector__free(&table->aliases);
	arena__exit(&table->names);
}
