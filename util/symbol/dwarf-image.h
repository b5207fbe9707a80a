/*
 * A choice of debug sections, in memory, for libdw to read.
 *
 * Left to itself, libdw unpacks every compressed section whether or not it is needed, slowly, on
 * one core and once for each handle, and knows neither zstd nor .dwp packages.
 */
#pragma once

#include "util/base/pool.h"
#include "util/symbol/elf.h"

#include <elfutils/libdw.h>

struct dwarf_section {
	const char *name;
	struct cursor bytes;
	u32 algorithm; /* 0 once it is unpacked */
	u64 unpacked_size;
	u8 *buffer; /* if the image owns the bytes */
};

/* All zeroes is empty. */
struct dwarf_image {
	const struct elf_file *file; /* that its sections are loaded from; it outlives the image */
	VECTOR(struct dwarf_section) sections;
};

/* Whether a file has a section such as ".debug_info", compressed or not. The file may be NULL. */
bool dwarf_section__is_in(const struct elf_file *file, const char *name);

/* Adds those of the file's sections that have one of the names, plus `suffix`, and unpacks them. */
void dwarf_image__load(struct dwarf_image *image, const char *const *names, const char *suffix,
		       struct pool *pool);
/* Adds bytes that must outlive the image. */
void dwarf_image__add(struct dwarf_image *image, const char *name, struct cursor bytes);
/* Empty if the section is missing or damaged. */
struct cursor dwarf_image__bytes(const struct dwarf_image *image, const char *name);
void dwarf_image__exit(struct dwarf_image *image);

/* A new handle, or NULL. Each thread needs its own, and any of them may call this. */
Dwarf *dwarf_image__open(const struct dwarf_image *image);
void dwarf_image__close(Dwarf **dwarf);
