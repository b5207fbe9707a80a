#include "util/symbol/dwarf-image.h"

#include "util/base/text.h"

#include <endian.h>
#include <libdeflate.h>
#include <zstd.h>

enum {
	COMPRESSED_WITH_ZSTD = 2,
	/* zlib's own limit; real debug info packs to about a fifth. */
	MOST_EXPANSION = 1032,
};

/* The name that a compressed section had before ELF got a flag for it. */
static char *old_packed_name(const char *name)
{
	return format_new(".z%s", name + 1);
}

bool dwarf_section__is_in(const struct elf_file *file, const char *name)
{
	AUTO_FREE char *old_name = old_packed_name(name);

	return elf_file__has_section(file, name) || elf_file__has_section(file, old_name);
}

static struct dwarf_section find_stored(const struct elf_file *file, const char *name)
{
	AUTO_FREE char *old_name = old_packed_name(name);
	struct dwarf_section stored = { .bytes = cursor__over(NULL, 0) };
	struct elf_section section;
	GElf_Chdr header;

	if (elf_file__find_section(file, name, &section)) {
		stored.bytes = elf_section__bytes(&section);
		if ((section.header.sh_flags & SHF_COMPRESSED) &&
		    gelf_getchdr(section.handle, &header)) {
			cursor__bytes(&stored.bytes,
				      gelf_fsize(file->elf, ELF_T_CHDR, 1, EV_CURRENT));
			stored.algorithm = header.ch_type;
			stored.unpacked_size = header.ch_size;
		}
	} else if (elf_file__find_section(file, old_name, &section)) {
		stored.bytes = elf_section__bytes(&section);
		cursor__bytes(&stored.bytes, strlen("ZLIB"));
		stored.algorithm = ELFCOMPRESS_ZLIB;
		stored.unpacked_size = be64toh(cursor__u64(&stored.bytes));
	}
	return stored;
}

static bool decompress(u32 algorithm, struct cursor packed, u8 *out, size_t size)
{
	if (algorithm == COMPRESSED_WITH_ZSTD)
		return ZSTD_decompress(out, size, packed.at, cursor__left(&packed)) == size;

	struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
	bool unpacked =
		inflater && libdeflate_zlib_decompress(inflater, packed.at, cursor__left(&packed),
						       out, size, NULL) == LIBDEFLATE_SUCCESS;

	libdeflate_free_decompressor(inflater);
	return unpacked;
}

static void unpack(void *context, size_t index, size_t worker)
{
	struct dwarf_section *section = ((struct dwarf_section **)context)[index];
	size_t size = section->unpacked_size;

	section->buffer = memory__allocate_large(size);
	if (!decompress(section->algorithm, section->bytes, section->buffer, size))
		size = 0;
	section->bytes = cursor__over(section->buffer, size);
	section->algorithm = 0;
}

void dwarf_image__load(struct dwarf_image *image, const char *const *names, const char *suffix,
		       struct pool *pool)
{
	AUTO_VECTOR VECTOR(struct dwarf_section *) packed = { 0 };

	for (; *names; names++) {
		AUTO_FREE char *name_in_file = format_new("%s%s", *names, suffix);
		struct dwarf_section section = find_stored(image->file, name_in_file);
		size_t size = cursor__left(&section.bytes);

		section.name = *names;
		if (size && section.unpacked_size / MOST_EXPANSION <= size)
			vector__push(&image->sections, section);
	}
	vector__for_each(section, &image->sections)
		if (section->algorithm)
			vector__push(&packed, section);
	pool__run(pool, packed.count, unpack, packed.data);
}

void dwarf_image__add(struct dwarf_image *image, const char *name, struct cursor bytes)
{
	vector__push(&image->sections, { .name = name, .bytes = bytes });
}

struct cursor dwarf_image__bytes(const struct dwarf_image *image, const char *name)
{
	vector__for_each(section, &image->sections)
		if (text__equal(section->name, name))
			return section->bytes;
	return cursor__over(NULL, 0);
}

void dwarf_image__exit(struct dwarf_image *image)
{
	vector__for_each(section, &image->sections)
		free(section->buffer);
	vector__free(&image->sections);
}

static bool add_to_elf(Elf *elf, size_t name, u32 type, struct cursor bytes)
{
	Elf_Scn *section = elf_newscn(elf);
	Elf_Data *data = elf_newdata(section);

	if (!data)
		return false;
	data->d_buf = (void *)bytes.at;
	data->d_size = cursor__left(&bytes);
	return gelf_update_shdr(
		section,
		&(GElf_Shdr){ .sh_name = (u32)name, .sh_type = type, .sh_size = data->d_size });
}

/* libdw reads the names while it opens the file, and never again. */
static bool fill_elf(Elf *elf, const struct dwarf_image *image, struct strbuf *names)
{
	GElf_Ehdr header = image->file->header;

	header.e_shstrndx = (u16)(image->sections.count + 1);
	header.e_phnum = 0;
	strbuf__putc(names, '\0');
	if (!gelf_newehdr(elf, header.e_ident[EI_CLASS]) || !gelf_update_ehdr(elf, &header))
		return false;
	vector__for_each(section, &image->sections) {
		if (!add_to_elf(elf, names->count, SHT_PROGBITS, section->bytes))
			return false;
		strbuf__add(names, section->name, strlen(section->name) + 1);
	}
	return add_to_elf(elf, 0, SHT_STRTAB, cursor__over(names->data, names->count));
}

Dwarf *dwarf_image__open(const struct dwarf_image *image)
{
	SCOPED(strbuf) names = { 0 };
	Elf *elf = image->sections.count ? elf_clone(image->file->elf, ELF_C_EMPTY) : NULL;
	Dwarf *dwarf = elf && fill_elf(elf, image, &names)
			       ? dwarf_begin_elf(elf, DWARF_C_READ, NULL)
			       : NULL;

	if (!dwarf)
		elf_end(elf);
	return dwarf;
}

void dwarf_image__close(Dwarf **dwarf)
{
	Elf *elf = dwarf_getelf(*dwarf);

	dwarf_end(TAKE(*dwarf));
	elf_end(elf);
}
