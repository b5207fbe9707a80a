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

static u8 *add_section(struct dwarf_image *image, const char *name, u32 type, size_t size)
{
	if (!image->sections.count) {
		vector__resize(&image->bytes, sizeof(Elf64_Ehdr));
		vector__resize(&image->sections, 1);
		strbuf__putc(&image->names, '\0');
	}
	vector__push(&image->sections, { .sh_name = (u32)image->names.count,
					 .sh_type = type,
					 .sh_offset = image->bytes.count,
					 .sh_size = size,
					 .sh_addralign = 1 });
	strbuf__add(&image->names, name, strlen(name) + 1);
	return (u8 *)vector__extend(&image->bytes, size);
}

void dwarf_image__add(struct dwarf_image *image, const char *name, struct cursor contents)
{
	size_t size = cursor__left(&contents);

	memcpy(add_section(image, name, SHT_PROGBITS, size), contents.at, size);
}

static bool unpack(u32 algorithm, struct cursor packed, u8 *out, size_t size)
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

struct stored_section {
	struct cursor bytes;
	u32 algorithm; /* 0 if it is not compressed */
	u64 size;
};

static struct stored_section find_stored(const struct elf_file *file, const char *name)
{
	AUTO_FREE char *old_name = format_new(".z%s", name + 1);
	struct stored_section stored = { cursor__over(NULL, 0) };
	struct elf_section section;
	GElf_Chdr header;

	if (elf_file__find_section(file, name, &section)) {
		stored.bytes = elf_section__bytes(&section);
		if ((section.header.sh_flags & SHF_COMPRESSED) &&
		    gelf_getchdr(section.handle, &header)) {
			cursor__bytes(&stored.bytes,
				      gelf_fsize(file->elf, ELF_T_CHDR, 1, EV_CURRENT));
			stored.algorithm = header.ch_type;
			stored.size = header.ch_size;
		}
	} else if (elf_file__find_section(file, old_name, &section)) {
		stored.bytes = elf_section__bytes(&section);
		cursor__bytes(&stored.bytes, strlen("ZLIB"));
		stored.algorithm = ELFCOMPRESS_ZLIB;
		stored.size = be64toh(cursor__u64(&stored.bytes));
	}
	return stored;
}

void dwarf_image__copy(struct dwarf_image *image, const char *name, const struct elf_file *file,
		       const char *name_in_file)
{
	struct stored_section stored = find_stored(file, name_in_file);
	size_t stored_size = cursor__left(&stored.bytes);

	if (!stored_size || stored.size / MOST_EXPANSION > stored_size)
		return;
	if (!stored.algorithm)
		dwarf_image__add(image, name, stored.bytes);
	else if (!unpack(stored.algorithm, stored.bytes,
			 add_section(image, name, SHT_PROGBITS, stored.size), stored.size))
		image->bytes.count = image->sections.data[--image->sections.count].sh_offset;
}

/* The image is 64-bit whatever the model is: DWARF gives its own address size. */
struct elf_file *dwarf_image__finish(struct dwarf_image *image, const struct elf_file *model)
{
	static const char table_name[] = ".shstrtab";
	u8 *names = add_section(image, table_name, SHT_STRTAB,
				image->names.count + 1 + sizeof(table_name));

	strbuf__fill(&image->names, 0,
		     vector__last(&image->sections)->sh_size - image->names.count);
	memcpy(names, image->names.data, image->names.count);
	strbuf__fill(&image->bytes, 0, -image->bytes.count % sizeof(u64));

	Elf64_Ehdr header = {
		.e_type = ET_DYN,
		.e_machine = model->header.e_machine,
		.e_version = EV_CURRENT,
		.e_shoff = image->bytes.count,
		.e_ehsize = sizeof(header),
		.e_shentsize = sizeof(Elf64_Shdr),
		.e_shnum = (u16)image->sections.count,
		.e_shstrndx = (u16)(image->sections.count - 1),
	};

	memcpy(header.e_ident, model->header.e_ident, EI_NIDENT);
	header.e_ident[EI_CLASS] = ELFCLASS64;
	memcpy(image->bytes.data, &header, sizeof(header));
	strbuf__add(&image->bytes, image->sections.data,
		    image->sections.count * sizeof(Elf64_Shdr));
	vector__free(&image->sections);
	strbuf__exit(&image->names);

	size_t size = image->bytes.count;

	return elf_file__from_memory(strbuf__take(&image->bytes), size, model->path);
}

struct elf_file *dwarf_image__unpack(const struct elf_file *file, const char *const *names)
{
	struct dwarf_image image = { 0 };
	bool is_compressed = false;

	for (const char *const *name = names; *name; name++)
		is_compressed |= find_stored(file, *name).algorithm != 0;
	if (!is_compressed)
		return NULL;
	for (const char *const *name = names; *name; name++)
		dwarf_image__copy(&image, *name, file, *name);
	return dwarf_image__finish(&image, file);
}
