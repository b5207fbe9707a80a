/*
 * What the loaded objects define. A dlsym() that fails would call the program's allocator before
 * that is ready, so their tables are read first. It all happens while the library starts.
 */
#include "util/sampler/heap/library/library.h"

struct segment_search {
	const void *address;
	struct address_range found;
};

static int look_for_segment(struct dl_phdr_info *object, size_t size, void *context)
{
	struct segment_search *search = context;

	for (size_t i = 0; i < object->dlpi_phnum; i++) {
		const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
		struct address_range range = { .start = object->dlpi_addr + segment->p_vaddr };

		range.end = range.start + segment->p_memsz;
		if (segment->p_type == PT_LOAD && address_range__has(range, search->address))
			search->found = range;
	}
	return search->found.end != 0;
}

struct address_range symbols__find_segment(const void *address)
{
	struct segment_search search = { .address = address };

	dl_iterate_phdr(look_for_segment, &search);
	return search.found;
}

struct symbol_table {
	Elf64_Sym *symbols;
	const char *names;
	const u32 *hash, *gnu_hash; /* either may be NULL */
};

static u64 distance(u64 a, u64 b)
{
	return MAX(a, b) - MIN(a, b);
}

/* glibc has relocated most objects' entries, and musl none. The tables lie near them. */
static struct symbol_table table_of(u64 base, const Elf64_Dyn *entry)
{
	struct symbol_table table = { 0 };

	for (; entry->d_tag != DT_NULL; entry++) {
		u64 given = entry->d_un.d_ptr;
		bool is_relocated =
			distance(given, (u64)entry) < distance(base + given, (u64)entry);
		void *address = (void *)(is_relocated ? given : base + given);

		if (entry->d_tag == DT_SYMTAB)
			table.symbols = address;
		else if (entry->d_tag == DT_STRTAB)
			table.names = address;
		else if (entry->d_tag == DT_HASH)
			table.hash = address;
		else if (entry->d_tag == DT_GNU_HASH)
			table.gnu_hash = address;
	}
	return table;
}

static bool is_definition(const struct symbol_table *table, u32 index, const char *name)
{
	const Elf64_Sym *symbol = &table->symbols[index];

	return symbol->st_shndx != SHN_UNDEF && strcmp(table->names + symbol->st_name, name) == 0;
}

/* Four counts and a Bloom filter come before the buckets. A chain ends at an odd entry. */
static u32 find_by_gnu_hash(const struct symbol_table *table, const char *name)
{
	u32 nr_buckets = table->gnu_hash[0], first = table->gnu_hash[1], hash = 5381;
	const u32 *buckets = table->gnu_hash + 4 + 2 * (size_t)table->gnu_hash[2];

	for (const char *at = name; *at; at++)
		hash = hash * 33 + (u8)*at;
	for (u32 index = nr_buckets ? buckets[hash % nr_buckets] : 0; index; index++) {
		if (is_definition(table, index, name))
			return index;
		if (buckets[nr_buckets + index - first] % 2)
			break;
	}
	return 0;
}

/* NULL if there is none. */
static const Elf64_Sym *find_definition(struct symbol_table table, const char *name)
{
	u32 found = table.gnu_hash ? find_by_gnu_hash(&table, name) : 0;

	for (u32 index = 1; !table.gnu_hash && table.hash && index < table.hash[1]; index++)
		if (is_definition(&table, index, name))
			found = index;
	return found ? &table.symbols[found] : NULL;
}

struct name_search {
	const char *name;
	enum symbol_place place, found;
	void *next;
};

static int look_for_name(struct dl_phdr_info *object, size_t size, void *context)
{
	struct name_search *search = context;

	for (size_t i = 0; i < object->dlpi_phnum; i++) {
		const Elf64_Dyn *dynamic =
			(void *)(object->dlpi_addr + object->dlpi_phdr[i].p_vaddr);

		if (object->dlpi_phdr[i].p_type != PT_DYNAMIC)
			continue;
		if (dynamic == _DYNAMIC) {
			search->place = SYMBOL_AFTER;
			continue;
		}

		const Elf64_Sym *symbol =
			find_definition(table_of(object->dlpi_addr, dynamic), search->name);

		if (!symbol)
			continue;
		search->found |= search->place;
		if (search->place == SYMBOL_AFTER && !search->next)
			search->next = (void *)(object->dlpi_addr + symbol->st_value);
	}
	return 0;
}

static struct name_search search_for(const char *name)
{
	struct name_search search = { .name = name, .place = SYMBOL_BEFORE };

	dl_iterate_phdr(look_for_name, &search);
	return search;
}

enum symbol_place symbols__find(const char *name)
{
	return search_for(name).found;
}

#pragma weak dlsym

/* dlsym() knows of versions and indirect functions. Before glibc 2.34, not every program has it. */
void *symbols__next(const char *name)
{
	void *next = search_for(name).next;

	return next && dlsym ? dlsym(RTLD_NEXT, name) : next;
}

/*
 * A C program has no operator new, but may load plugins that bring theirs. With the wrapper gone,
 * each finds the one that it would have found without prof.
 */
void symbols__withdraw_idle(void)
{
	void *start = (void *)&__ehdr_start;
	struct symbol_table own = table_of((u64)start, _DYNAMIC);
	Elf64_Sym *end = own.symbols + own.hash[1];
	size_t size = (size_t)((u8 *)end - (u8 *)start);

	if (mprotect(start, size, PROT_READ | PROT_WRITE) != 0)
		return;
	for (Elf64_Sym *symbol = own.symbols; symbol < end; symbol++) {
		if (ELF64_ST_TYPE(symbol->st_info) != STT_FUNC || symbol->st_shndx == SHN_UNDEF ||
		    (symbols__find(own.names + symbol->st_name) & SYMBOL_AFTER))
			continue;
		symbol->st_shndx = SHN_UNDEF;
		symbol->st_value = 0;
	}
	mprotect(start, size, PROT_READ);
}
