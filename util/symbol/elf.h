/* An open ELF file. libelf's handles are not thread-safe, even for reading: the owner locks. */
#pragma once

#include "arch/arch.h"
#include "arch/effects.h"
#include "util/base/cursor.h"
#include "util/base/vector.h"
#include "util/data/build-id.h"

#include <gelf.h>

/* A loaded part of the file, which lies at `address` from file offset `start` on. */
struct segment {
	u64 start, end;
	u64 address;
	bool executable, writable;
};

struct elf_file {
	Elf *elf;
	char *path;
	const struct arch *arch; /* NULL if prof has no table for it */
	GElf_Ehdr header;
	struct build_id build_id;
	VECTOR(struct segment) segments;
	u64 image_end;		   /* the address after all that is loaded, .bss included */
	int fd;			   /* -1 if all of the file is in memory */
	struct elf_chunks *chunks; /* else what has been read of it */
	void *image;		   /* if it was opened from memory */
	u64 inode;
	struct timespec modified;
};

enum elf_access {
	ELF_MAPPED, /* fastest, but the end of prof if the file shrinks meanwhile */
	ELF_COPIED, /* for files of running programs, which may be overwritten at any time */
};

/* Each returns NULL for what is not ELF. The path may be that of a member of a zip: see zip.h. */
struct elf_file *elf_file__open(const char *path, enum elf_access access);
/* Takes over `image`, which came from malloc. */
struct elf_file *elf_file__from_memory(void *image, size_t size, const char *name);
void elf_file__delete(struct elf_file *file);
DEFINE_AUTO(elf_file)

/* Whether a copied file has been overwritten by something else since it was opened. */
bool elf_file__has_changed(const struct elf_file *file);

struct elf_section {
	Elf_Scn *handle;
	GElf_Shdr header;
	const char *name;
};

/* Steps through the sections, starting from a zeroed struct. */
bool elf_file__next_section(const struct elf_file *file, struct elf_section *section);
/* False if it is missing or has no contents in this file. */
bool elf_file__find_section(const struct elf_file *file, const char *name,
			    struct elf_section *section);
bool elf_file__has_section(const struct elf_file *file, const char *name);
/* As they lie in the file. Empty if unreadable. */
struct cursor elf_section__bytes(const struct elf_section *section);
struct cursor elf_file__section_bytes(const struct elf_file *file, const char *name);

/* Each is false if no segment holds it. */
bool elf_file__address_of(const struct elf_file *file, u64 file_offset, u64 *address);
bool elf_file__offset_of(const struct elf_file *file, u64 address, u64 *file_offset);
/* What the file holds at an address: up to `size` bytes, fewer if the segment ends. */
struct cursor elf_file__bytes_at(const struct elf_file *file, u64 address, u64 size);
/* The architecture must be known. What is no instruction comes out as a trap. */
struct effects elf_file__instruction_at(const struct elf_file *file, u64 address);
