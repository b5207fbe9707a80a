/* Questions to the dynamic linker. They are asked only while the library starts. */
#include "util/sampler/heap/library/library.h"

struct search {
	const void *address;
	struct address_range found;
};

static int look_at_object(struct dl_phdr_info *object, size_t size, void *context)
{
	struct search *search = context;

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
	struct search search = { .address = address };

	dl_iterate_phdr(look_at_object, &search);
	return search.found;
}

/* It leaves no error behind. The first call takes the message, and the second frees it. */
void *symbols__find(void *scope, const char *name)
{
	void *symbol = dlsym(scope, name);

	while (!symbol && dlerror())
		;
	return symbol;
}

#pragma weak dladdr1

/* A program that takes a function's address may have a stub for it, which is no definition. */
bool symbols__is_overridden(const char *name)
{
	const ElfW(Sym) *symbol = NULL;
	Dl_info found;

	return dladdr1 &&
	       dladdr1(dlsym(RTLD_DEFAULT, name), &found, (void **)&symbol, RTLD_DL_SYMENT) &&
	       found.dli_fbase != &__ehdr_start && symbol && symbol->st_shndx != SHN_UNDEF;
}

/* glibc has relocated these entries, and musl has not. */
static void *find_own_table(s64 tag)
{
	const Elf64_Dyn *entry = _DYNAMIC;
	u64 base = (u64)&__ehdr_start;

	while (entry->d_tag != tag)
		entry++;
	return (void *)(entry->d_un.d_ptr + (entry->d_un.d_ptr < base ? base : 0));
}

/*
 * A C program has no operator new, but may load plugins that bring theirs. With the wrapper gone,
 * each finds the one that it would have found without prof.
 */
void symbols__withdraw_idle(void)
{
	Elf64_Sym *symbols = find_own_table(DT_SYMTAB);
	const char *names = find_own_table(DT_STRTAB);
	u32 count = ((const u32 *)find_own_table(DT_HASH))[1];
	void *start = (void *)&__ehdr_start;
	size_t size = (size_t)((u8 *)(symbols + count) - (u8 *)start);

	if (mprotect(start, size, PROT_READ | PROT_WRITE) != 0)
		return;
	for (Elf64_Sym *symbol = symbols; symbol < symbols + count; symbol++) {
		if (ELF64_ST_TYPE(symbol->st_info) != STT_FUNC || symbol->st_shndx == SHN_UNDEF ||
		    symbols__find(RTLD_NEXT, names + symbol->st_name))
			continue;
		symbol->st_shndx = SHN_UNDEF;
		symbol->st_value = 0;
	}
	mprotect(start, size, PROT_READ);
}
