/*
 * Finds the files that describe recorded code. A file whose build id differs from the wanted one is
 * never returned.
 */
#pragma once

#include "util/base/text.h"
#include "util/symbol/demangle.h"
#include "util/symbol/elf.h"

/* What the kernel adds to the path of a file that has been unlinked. */
#define DELETED_SUFFIX " (deleted)"

struct symbol_options {
	const char *symfs;    /* a folder that stands for the recorded machine's root */
	const char *kallsyms; /* instead of the running kernel's list */
	const char *vmlinux;
	bool verbose; /* lists each path that is tried */
	bool keeps_mangled;
	bool asks_no_servers;
};

/* The printable name to show for a symbol. It lives in the arena or is `symbol` itself. */
static inline const char *symbol_options__name(const struct symbol_options *options,
					       const char *symbol, enum symbol_language language,
					       struct arena *arena)
{
	AUTO_FREE char *mangled = options->keeps_mangled ? text__printable(symbol) : NULL;

	return mangled ? arena__strdup(arena, mangled) : demangle(symbol, language, arena);
}

struct search {
	const struct symbol_options *options;
	enum elf_access access;
	const char *path;	  /* where the code was when it was recorded */
	struct build_id build_id; /* may be unknown */
	bool saw_other_build;	  /* set if a file was refused for its build id */
};

/* The file at one path, if it is the right one. */
PRINTF(2) struct elf_file *search__try(struct search *search, const char *path_format, ...);

/* The file that holds the code itself. */
struct elf_file *search__binary(struct search *search);
/* Its separate debug file. `binary` may be NULL. */
struct elf_file *search__debug_file(struct search *search, const struct elf_file *binary);
/* The file that dwz moved shared debug info into. */
struct elf_file *search__shared_debug_file(const struct search *search,
					   const struct elf_file *debug);
struct elf_file *search__vmlinux(struct search *search, const char *release);

/* The path of a file of some kind ("elf", "kallsyms") in perf's cache. The caller frees it. */
char *search__perf_cache_path(const struct build_id *id, const char *kind);
