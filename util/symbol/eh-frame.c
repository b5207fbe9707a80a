#include "util/symbol/eh-frame.h"

#include "util/base/map.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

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

void eh_frame__list_functions(const struct elf_file *file, struct symtab *functions)
{
	struct elf_section section;
	Elf_Data *data = elf_file__find_section(file, ".eh_frame", &section)
				 ? elf_rawdata(section.handle, NULL)
				 : NULL;
	Dwarf_CFI_Entry entry;
	AUTO_MAP MAP(u64, bool) usable_cies = { 0 };

	for (Dwarf_Off at = 0, next;
	     data && dwarf_next_cfi(file->header.e_ident, data, true, at, &next, &entry) == 0;
	     at = next) {
		if (dwarf_cfi_cie_p(&entry)) {
			*map__at(&usable_cies, at) = has_usual_encoding(&entry.cie);
			continue;
		}

		const bool *usable = map__find(&usable_cies, entry.fde.CIE_pointer);
		struct cursor fields = { .at = entry.fde.start, .end = entry.fde.end };
		u64 here = section.header.sh_addr + (u64)(fields.at - (const u8 *)data->d_buf);
		u64 start = here + (u64)(s64)cursor__s32(&fields), size = cursor__u32(&fields);

		if (usable && *usable && size)
			vector__push(functions, { start, start + size, NULL, SYMBOL_SIZED });
	}
	symtab__seal(functions);
}
