#include "util/symbol/eh-frame.h"

#include "util/base/map.h"
#include "util/base/strbuf.h"

#include <dwarf.h>

/* Compilers write a function's start as a 32-bit distance and its size as 32 bits. */
#define USUAL_ENCODING (DW_EH_PE_pcrel | DW_EH_PE_sdata4)

static bool has_usual_encoding(const Dwarf_CIE *cie)
{
	struct cursor data = cursor__over(cie->augmentation_data, cie->augmentation_data_size);

	for (const char *letter = cie->augmentation; *letter; letter++) {
		if (*letter == 'R')
			return cursor__u8(&data) == USUAL_ENCODING;
		if (*letter == 'L')
			cursor__u8(&data);
		if (*letter == 'P') /* a pointer's encoding, then the pointer */
			cursor__bytes(&data, (cursor__u8(&data) & 7) == DW_EH_PE_udata4 ? 4 : 8);
	}
	return false;
}

/* The entries from one terminator to the next. */
struct table {
	struct cursor bytes;
	u64 address;
};

typedef VECTOR(struct table) table_vector;

static void list_tables(const struct elf_file *file, table_vector *tables)
{
	struct elf_section section;

	if (!elf_file__find_section(file, ".eh_frame", &section))
		return;

	struct cursor in = elf_section__bytes(&section);

	for (const u8 *first = in.at; cursor__left(&in);) {
		const u8 *start = in.at, *end = start;

		for (u32 length; (length = cursor__u32(&in)); end = in.at)
			cursor__bytes(&in, length == UINT32_MAX ? cursor__u64(&in) : length);
		if (end > start)
			vector__push(tables,
				     { .bytes = { .at = start, .end = end },
				       .address = section.header.sh_addr + (u64)(start - first) });
	}
}

static void list_functions(const struct elf_file *file, const struct table *table,
			   struct symtab *functions)
{
	Elf_Data data = { .d_buf = (void *)table->bytes.at, .d_size = cursor__left(&table->bytes) };
	Dwarf_CFI_Entry entry;
	AUTO_MAP MAP(u64, bool) usable_cies = { 0 };

	for (Dwarf_Off at = 0, next;
	     dwarf_next_cfi(file->header.e_ident, &data, true, at, &next, &entry) == 0; at = next) {
		if (dwarf_cfi_cie_p(&entry)) {
			*map__at(&usable_cies, at) = has_usual_encoding(&entry.cie);
			continue;
		}

		const bool *usable = map__find(&usable_cies, entry.fde.CIE_pointer);
		struct cursor fields = { .at = entry.fde.start, .end = entry.fde.end };
		u64 here = table->address + (u64)(fields.at - table->bytes.at);
		u64 start = here + (u64)(s64)cursor__s32(&fields), size = cursor__u32(&fields);

		if (usable && *usable && size)
			vector__push(
				functions,
				{ .start = start, .end = start + size, .merit = SYMBOL_SIZED });
	}
}

void eh_frame__list_functions(const struct elf_file *file, struct symtab *functions)
{
	AUTO_VECTOR table_vector tables = { 0 };

	list_tables(file, &tables);
	vector__for_each(table, &tables)
		list_functions(file, table, functions);
	symtab__seal(functions);
}

enum {
	MAX_TABLES = 16
};

/* A table after the first, in a file of its own. */
struct later_table {
	struct elf_file *file;
	Dwarf_CFI *cfi;
};

struct eh_frame {
	const struct elf_file *file;
	Dwarf_CFI *cfi;
	VECTOR(struct later_table) later;
	bool has_opened_later;
};

struct eh_frame *eh_frame__new(const struct elf_file *file)
{
	struct eh_frame *eh_frame = NEW(struct eh_frame);

	eh_frame->file = file;
	eh_frame->cfi = dwarf_getcfi_elf(file->elf);
	return eh_frame;
}

void eh_frame__delete(struct eh_frame *eh_frame)
{
	if (!eh_frame)
		return;
	vector__for_each(table, &eh_frame->later) {
		dwarf_cfi_end(table->cfi);
		elf_file__delete(table->file);
	}
	vector__free(&eh_frame->later);
	dwarf_cfi_end(eh_frame->cfi);
	free(eh_frame);
}

#define SECTION_NAMES "\0.eh_frame"

/* libdw takes a table only as a section of an ELF file. */
static struct elf_file *wrap_in_file(const struct elf_file *file, const struct table *table)
{
	struct headers {
		Elf64_Ehdr file;
		Elf64_Shdr none, names, table;
		char text[sizeof(SECTION_NAMES)];
	} headers = {
		.file = { .e_type = file->header.e_type,
			  .e_machine = file->header.e_machine,
			  .e_version = EV_CURRENT,
			  .e_shoff = offsetof(struct headers, none),
			  .e_shentsize = sizeof(Elf64_Shdr),
			  .e_shnum = 3,
			  .e_shstrndx = 1 },
		.names = { .sh_type = SHT_STRTAB,
			   .sh_offset = offsetof(struct headers, text),
			   .sh_size = sizeof(SECTION_NAMES) },
		.table = { .sh_name = 1,
			   .sh_type = SHT_PROGBITS,
			   .sh_addr = table->address,
			   .sh_offset = sizeof(headers),
			   .sh_size = cursor__left(&table->bytes) },
		.text = SECTION_NAMES,
	};
	struct strbuf image = { 0 };

	memcpy(headers.file.e_ident, file->header.e_ident, EI_NIDENT);
	strbuf__add(&image, &headers, sizeof(headers));
	strbuf__add(&image, table->bytes.at, cursor__left(&table->bytes));
	return elf_file__from_memory(image.data, image.count, file->path);
}

static void open_later_tables(struct eh_frame *eh_frame)
{
	AUTO_VECTOR table_vector tables = { 0 };

	eh_frame->has_opened_later = true;
	if (eh_frame->file->header.e_ident[EI_CLASS] == ELFCLASS64)
		list_tables(eh_frame->file, &tables);
	for (size_t i = 1; i < MIN(tables.count, MAX_TABLES); i++) {
		struct elf_file *file = wrap_in_file(eh_frame->file, &tables.data[i]);

		if (file)
			vector__push(&eh_frame->later,
				     { .file = file, .cfi = dwarf_getcfi_elf(file->elf) });
	}
}

Dwarf_Frame *eh_frame__find(struct eh_frame *eh_frame, u64 address)
{
	Dwarf_Frame *frame;

	if (dwarf_cfi_addrframe(eh_frame->cfi, address, &frame) == 0)
		return frame;
	if (!eh_frame->has_opened_later)
		open_later_tables(eh_frame);
	vector__for_each(table, &eh_frame->later)
		if (dwarf_cfi_addrframe(table->cfi, address, &frame) == 0)
			return frame;
	return NULL;
}
