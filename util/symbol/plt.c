#include "util/symbol/plt.h"

#include "util/base/map.h"
#include "util/base/text.h"

enum {
	LONGEST_STUB = 16
};

/* The symbol behind each slot of the global offset table, by the slot's address. */
typedef MAP(u64, const char *) got_slots;

static bool read_relocation(Elf_Data *data, unsigned int type, int index, GElf_Rela *relocation)
{
	GElf_Rel plain;

	if (type == SHT_RELA)
		return gelf_getrela(data, index, relocation);
	if (!gelf_getrel(data, index, &plain))
		return false;
	*relocation = (GElf_Rela){ .r_offset = plain.r_offset, .r_info = plain.r_info };
	return true;
}

static void add_slots(const struct elf_file *file, const struct elf_section *section,
		      const struct symtab *symbols, got_slots *slots)
{
	Elf_Data *relocations = elf_getdata(section->handle, NULL);
	Elf_Scn *dynsym = elf_getscn(file->elf, section->header.sh_link);
	Elf_Data *imports = elf_getdata(dynsym, NULL);
	bool is_for_plt = strstr(section->name, "plt");
	GElf_Shdr dynsym_header = { 0 };
	GElf_Rela relocation;

	gelf_getshdr(dynsym, &dynsym_header);
	for (int i = 0;
	     relocations && read_relocation(relocations, section->header.sh_type, i, &relocation);
	     i++) {
		int index = (int)GELF_R_SYM(relocation.r_info);
		const char *name = NULL;
		GElf_Sym import;

		if (index && imports && gelf_getsym(imports, index, &import)) {
			name = elf_strptr(file->elf, dynsym_header.sh_link, import.st_name);
		} else if (!index && is_for_plt) {
			const struct symbol *resolver =
				symtab__find(symbols, (u64)relocation.r_addend);

			name = resolver ? resolver->name : NULL;
		}
		if (name && *name)
			*map__at(slots, relocation.r_offset) = name;
	}
}

static void find_slots(const struct elf_file *file, const struct symtab *symbols, got_slots *slots)
{
	for (struct elf_section section = { 0 }; elf_file__next_section(file, &section);)
		if ((section.header.sh_type == SHT_RELA || section.header.sh_type == SHT_REL) &&
		    (section.header.sh_flags & SHF_ALLOC))
			add_slots(file, &section, symbols, slots);
}

/* Stubs are not in the order of their relocations, so each one's jump is decoded. */
static void add_stubs(const struct elf_file *file, const struct elf_section *section,
		      const got_slots *slots, struct symtab *symbols)
{
	struct cursor bytes = elf_section__bytes(section);
	size_t size = cursor__left(&bytes), alignment = file->arch->plt_alignment;
	struct elf_section got;
	u64 got_address = elf_file__find_section(file, ".got.plt", &got) ? got.header.sh_addr : 0;
	SCOPED(strbuf) name = { 0 };

	for (size_t at = 0, length; at < size; at += MAX(roundup(length, alignment), alignment)) {
		struct plt_code code = { .bytes = bytes.at + at,
					 .size = size - at,
					 .address = section->header.sh_addr + at,
					 .got_address = got_address };
		u64 slot = 0;

		length = file->arch->decode_plt_stub(&code, &slot);

		const char *const *target = length ? map__find(slots, slot) : NULL;

		if (!target)
			continue;
		name.count = 0;
		strbuf__printf(&name, "%.*s@plt", (int)strcspn(*target, "@"), *target);
		/* It outranks the labels that mold gives its stubs, and ends at the next stub. */
		vector__push(symbols, { .start = code.address,
					.end = code.address + MIN(code.size, LONGEST_STUB),
					.name = arena__strdup(&symbols->names, strbuf__str(&name)),
					.merit = SYMBOL_TYPED | SYMBOL_STRONG | SYMBOL_GLOBAL });
	}
}

void plt__add_symbols(const struct elf_file *file, struct symtab *symbols)
{
	AUTO_MAP got_slots slots = { 0 };

	if (!file->arch)
		return;
	find_slots(file, symbols, &slots);
	for (struct elf_section section = { 0 }; elf_file__next_section(file, &section);)
		if (text__after(section.name, ".plt") || text__equal(section.name, ".iplt"))
			add_stubs(file, &section, &slots, symbols);
	symtab__seal(symbols);
}

void plt__add_slots(const struct elf_file *file, const struct symtab *functions,
		    struct symtab *data)
{
	AUTO_MAP got_slots slots = { 0 };

	find_slots(file, functions, &slots);
	vector__for_each(slot, &slots) {
		AUTO_FREE char *name = format_new("%s@got", slot->value);

		vector__push(data, { .start = slot->key,
				     .end = slot->key + 1,
				     .name = arena__strdup(&data->names, name),
				     .merit = 0 });
	}
}
