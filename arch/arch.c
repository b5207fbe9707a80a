#include "arch/arch.h"

#include <fnmatch.h>
#include <sys/utsname.h>

static const struct {
	const char *pattern;
	const struct arch *arch;
} known[] = {
	{ .pattern = "x86_64", .arch = &arch_x86_64 },
	{ .pattern = "i?86", .arch = &arch_i386 },
	{ .pattern = "aarch64", .arch = &arch_arm64 },
	{ .pattern = "arm64", .arch = &arch_arm64 },
};

const struct arch *arch__by_name(const char *uname_machine)
{
	array__for_each(entry, known)
		if (fnmatch(entry->pattern, uname_machine, 0) == 0)
			return entry->arch;
	return NULL;
}

const struct arch *arch__by_elf_machine(unsigned int elf_machine)
{
	array__for_each(entry, known)
		if (entry->arch->elf_machine == elf_machine)
			return entry->arch;
	return NULL;
}

const struct arch *arch__host(void)
{
	struct utsname system;

	return uname(&system) == 0 ? arch__by_name(system.machine) : NULL;
}
