#include "util/symbol/vdso.h"

#include "util/data/records.h"

#include <link.h>
#include <sys/auxv.h>

struct elf_file *vdso__open(void)
{
	const ElfW(Ehdr) *header = (const void *)getauxval(AT_SYSINFO_EHDR);

	if (!header)
		return NULL;

	/* The section headers come last. */
	size_t size = header->e_shoff + (size_t)header->e_shnum * header->e_shentsize;

	return elf_file__from_memory(xmemdup(header, size, size), size, VDSO_NAME);
}
