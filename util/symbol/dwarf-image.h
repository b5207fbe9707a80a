/*
 * Debug sections gathered into an ELF file in memory, for libdw to read.
 *
 * Left to itself, libdw unpacks every compressed section whether or not it is needed, slowly, and
 * does not know zstd.
 */
#pragma once

#include "util/base/strbuf.h"
#include "util/symbol/elf.h"

/* All zeroes is an empty image. */
struct dwarf_image {
	struct strbuf bytes, names;
	VECTOR(Elf64_Shdr) sections;
};

void dwarf_image__add(struct dwarf_image *image, const char *name, struct cursor contents);
/* Adds one of a file's sections, unpacked, under `name`. Does nothing if it is missing or damaged.
 */
void dwarf_image__copy(struct dwarf_image *image, const char *name, const struct elf_file *file,
		       const char *name_in_file);
/* Turns the image into a file for the same machine as `model`, leaving it empty. */
struct elf_file *dwarf_image__finish(struct dwarf_image *image, const struct elf_file *model);

/* If any of the named sections is compressed, returns a file of just those, unpacked; else NULL. */
struct elf_file *dwarf_image__unpack(const struct elf_file *file, const char *const *names);
