#include "util/sampler/heap/sites.h"

#include "util/base/map.h"
#include "util/probe/function.h"
#include "util/sampler/bpf/heap.h"

#include <fnmatch.h>

enum {
	MOST_FUNCTIONS = 256 /* in a file, with those that they jump to */
};

static const struct entry_point {
	const char *pattern;
	enum heap_probe probe;
} entry_points[] = {
	{ .pattern = "malloc", .probe = PROBE_MALLOC },
	{ .pattern = "valloc", .probe = PROBE_MALLOC },
	{ .pattern = "pvalloc", .probe = PROBE_MALLOC },
	{ .pattern = "_Zn[wa]m", .probe = PROBE_MALLOC },
	{ .pattern = "_Zn[wa]m*St*[lw]_t", .probe = PROBE_MALLOC },
	{ .pattern = "calloc", .probe = PROBE_CALLOC },
	{ .pattern = "realloc", .probe = PROBE_REALLOC },
	{ .pattern = "memalign", .probe = PROBE_MEMALIGN },
	{ .pattern = "aligned_alloc", .probe = PROBE_MEMALIGN },
	{ .pattern = "posix_memalign", .probe = PROBE_POSIX_MEMALIGN },
	{ .pattern = "mmap", .probe = PROBE_MMAP },
	{ .pattern = "mremap", .probe = PROBE_MREMAP },
	{ .pattern = "free", .probe = PROBE_FREE },
	{ .pattern = "free_*sized", .probe = PROBE_FREE },
	{ .pattern = "_Zd[la]Pv", .probe = PROBE_FREE },
	{ .pattern = "_Zd[la]Pvm", .probe = PROBE_FREE },
	{ .pattern = "_Zd[la]Pv*St*[lw]_t", .probe = PROBE_FREE },
	{ .pattern = "munmap", .probe = PROBE_MUNMAP },
};

/* By address. */
typedef MAP(u64, enum heap_probe) found_entries;

static void match(found_entries *found, const char *name, u64 address)
{
	array__for_each(entry, entry_points)
		if (*name == *entry->pattern && fnmatch(entry->pattern, name, 0) == 0)
			*map__at(found, address) = entry->probe;
}

/* Returns whether the file has a malloc(). */
static bool find_entries(found_entries *found, const struct probe_file *file)
{
	const struct elf_file *code = binary__code(file->binary);
	bool has_malloc = false;

	for (struct elf_section section = { 0 }; code && elf_file__next_section(code, &section);) {
		/* A static program's may be local. */
		bool is_wanted = section.header.sh_type == SHT_DYNSYM ||
				 (section.header.sh_type == SHT_SYMTAB && file->is_program);
		Elf_Data *symbols = is_wanted ? elf_getdata(section.handle, NULL) : NULL;
		GElf_Sym symbol;

		for (int i = 0; symbols && gelf_getsym(symbols, i, &symbol); i++) {
			const char *name =
				elf_strptr(code->elf, section.header.sh_link, symbol.st_name);

			if (!name || symbol.st_shndx == SHN_UNDEF ||
			    GELF_ST_TYPE(symbol.st_info) != STT_FUNC)
				continue;
			match(found, name, symbol.st_value);
			has_malloc |= text__equal(name, "malloc");
		}
	}
	return has_malloc;
}

static bool has_function_at(const struct probed_functions *functions, u64 address)
{
	vector__for_each(function, functions)
		if (function->start == address)
			return true;
	return false;
}

static void add_site(struct uprobe_places *places, u64 offset, enum heap_probe probe)
{
	vector__for_each(known, &places->offsets)
		if (*known == offset)
			return;
	vector__push(&places->offsets, offset);
	vector__push(&places->cookies, probe);
}

/* Where a jump leads, past any stub. 0 if that is outside the file, or memset(), which is busy. */
static u64 find_target(const struct probe_file *file, u64 address)
{
	const struct symbol *symbol = binary__function_at(file->binary, address);
	const char *name = symbol ? symbol->name ?: "" : NULL;

	if (!name || strstr(name, "memset"))
		return 0;
	if (!text__ends_with(name, "@plt"))
		return address;

	AUTO_FREE char *called = xstrndup(name, strlen(name) - strlen("@plt"));

	symbol = symtab__find_by_name(binary__symbols(file->binary), called);
	return symbol ? symbol->start : 0;
}

/* A call that ends in a jump returns from where that leads, with the same stack pointer. */
static void add_exits(struct uprobe_places *places, struct probed_functions *functions)
{
	for (size_t i = 0; i < functions->count && i < MOST_FUNCTIONS; i++) {
		/* The list grows meanwhile. */
		const struct probed_function function = functions->data[i];

		vector__for_each(exit, &function.exits) {
			u64 target = find_target(function.file, exit->target);

			if (exit->kind == EXIT_RETURN)
				add_site(places, exit->site.offset, PROBE_RETURN);
			else if (!target && exit->condition == CONDITION_ALWAYS)
				add_site(places, exit->site.offset, PROBE_JUMP_AWAY);
			else if (target && !has_function_at(functions, target))
				probed_functions__add_at(functions, function.file, target);
		}
	}
}

void heap_sites__find(struct uprobe_places *places, const struct probe_file *file)
{
	AUTO_MAP found_entries found = { 0 };
	SCOPED(probed_functions) allocating = { 0 };
	SCOPED(probed_functions) releasing = { 0 };

	places->file = file;
	if (file->is_loader || !find_entries(&found, file))
		return;
	vector__for_each(entry, &found) {
		struct probed_functions *list =
			entry->value < PROBE_FREE ? &allocating : &releasing;

		if (probed_functions__add_at(list, file, entry->key))
			add_site(places, vector__last(list)->entry.offset, entry->value);
	}
	add_exits(places, &allocating);
}
