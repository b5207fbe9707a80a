#include "util/symbol/vdso.h"

#include "util/base/file.h"
#include "util/data/records.h"

#include <link.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>

struct elf_file *vdso__open(void)
{
	const ElfW(Ehdr) *header = (const void *)getauxval(AT_SYSINFO_EHDR);

	if (!header)
		return NULL;

	/* The section headers come last. */
	size_t size = header->e_shoff + (size_t)header->e_shnum * header->e_shentsize;

	return elf_file__from_memory(xmemdup(header, size, size), size, VDSO_NAME);
}

#ifdef __x86_64__
#include <asm/prctl.h>

enum {
	MOST_VDSO_BYTES = 1 << 16
};

/* Finds the first line of a `maps` file that has this text. */
static bool find_map(const char *maps, const char *text, u64 *start, u64 *end)
{
	const char *line = strstr(maps, text);
	char *dash;

	if (!line)
		return false;
	while (line > maps && line[-1] != '\n')
		line--;
	*start = strtoull(line, &dash, 16);
	*end = strtoull(dash + 1, NULL, 16);
	return true;
}

/*
 * A process may ask for the 32-bit vdso once it has dropped its own, with the data pages before
 * it. This runs in the child of a threaded process, so it must not allocate.
 */
static bool copy_compat_vdso(const char *own_maps, void *copy)
{
	char maps[1024] = "";
	u64 start, end, unused;

	/* At so low an address, it is among the first few maps. */
	if (!find_map(own_maps, " [vvar]\n", &start, &unused) ||
	    !find_map(own_maps, " " VDSO_NAME "\n", &unused, &end) ||
	    munmap((void *)start, end - start) != 0 ||
	    syscall(SYS_arch_prctl, ARCH_MAP_VDSO_32, MIB) < 0 ||
	    read(open("/proc/self/maps", O_RDONLY), maps, sizeof(maps) - 1) < 0 ||
	    !find_map(maps, VDSO_NAME, &start, &end))
		return false;
	memcpy(copy, (void *)start, MIN(end - start, (u64)MOST_VDSO_BYTES));
	return true;
}

struct elf_file *vdso__open_compat(void)
{
	SCOPED(strbuf) maps = { 0 };

	if (!file__read(&maps, "/proc/self/maps"))
		return NULL;

	const char *text = strbuf__str(&maps);
	void *shared = mmap(NULL, MOST_VDSO_BYTES, PROT_READ | PROT_WRITE,
			    MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	if (shared == MAP_FAILED)
		return NULL;

	pid_t child = fork();

	if (child == 0)
		_exit(!copy_compat_vdso(text, shared));
	if (child > 0)
		TEMP_FAILURE_RETRY(waitpid(child, NULL, 0));

	/* After a failure it holds only zeros, which are not ELF. */
	void *image = xmemdup(shared, MOST_VDSO_BYTES, MOST_VDSO_BYTES);

	munmap(shared, MOST_VDSO_BYTES);
	return elf_file__from_memory(image, MOST_VDSO_BYTES, VDSO_NAME);
}
#else
struct elf_file *vdso__open_compat(void)
{
	return NULL;
}
#endif
