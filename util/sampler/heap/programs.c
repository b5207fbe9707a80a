#include "util/sampler/heap/programs.h"

#include "util/probe/libraries.h"

#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/xattr.h>

#define USE_PROBES "As root, start it first and attach with --heap -p PID."

/* The dynamic linker then ignores LD_PRELOAD. */
static bool changes_privileges(const char *path)
{
	struct statvfs filesystem;
	struct stat status;

	if (stat(path, &status) != 0 || statvfs(path, &filesystem) != 0 ||
	    (filesystem.f_flag & ST_NOSUID))
		return false;
	return ((status.st_mode & S_ISUID) && status.st_uid != getuid()) ||
	       ((status.st_mode & S_ISGID) && status.st_gid != getgid()) ||
	       (getuid() && getxattr(path, "security.capability", NULL, 0) > 0);
}

/* Whether an entry of the dynamic section with this tag has a name that starts so. */
static bool has_dynamic_name(const struct elf_file *file, s64 tag, const char *prefix)
{
	struct cursor entries = elf_file__section_bytes(file, ".dynamic");
	struct cursor names = elf_file__section_bytes(file, ".dynstr");

	while (cursor__left(&entries)) {
		bool is_wanted = (s64)cursor__u64(&entries) == tag;
		struct cursor name = cursor__from(names, cursor__u64(&entries));

		if (is_wanted && text__after(cursor__str(&name), prefix))
			return true;
	}
	return false;
}

/* The dynamic linker can be run as a program, and has a library's name. */
static bool is_static(const struct elf_file *file)
{
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(file->elf, i, &segment); i++)
		if (segment.p_type == PT_INTERP)
			return false;
	return !has_dynamic_name(file, DT_SONAME, "");
}

struct error *heap_program__check_code(const struct elf_file *file)
{
	if (elf_file__has_section(file, ".go.buildinfo") ||
	    elf_file__has_section(file, ".gopclntab"))
		return error__remedy(error__new("it is a Go program, which manages its own heap"),
				     "Use Go's runtime/pprof.");
	if (file->arch != arch__host())
		return error__new("it is a 32-bit program, or one for another architecture");
	return NULL;
}

static struct error *check_file(const char *path)
{
	AUTO(elf_file) *file = elf_file__open(path, ELF_COPIED);

	if (changes_privileges(path))
		return error__remedy(
			error__new(
				"it is set-user-ID, set-group-ID or has capabilities, so no library can be loaded into it"),
			"Profile a copy without those. " USE_PROBES);
	if (!file)
		return NULL;
	TRY(heap_program__check_code(file));
	if (is_static(file))
		return error__remedy(
			error__new("it is linked statically, so no library can be loaded into it"),
			"Link it dynamically. " USE_PROBES);
	if (has_dynamic_name(file, DT_NEEDED, "libasan."))
		return error__remedy(
			error__new(
				"it uses AddressSanitizer, which allows no library before its own"),
			"Build it without -fsanitize=address.");
	return NULL;
}

struct error *heap_program__check(const char *command)
{
	AUTO_FREE char *path = program__locate(command);
	AUTO_FREE char *name = text__printable(path ?: "");

	return path ? error__prefix(check_file(path), "--heap cannot see into %s", name) : NULL;
}
