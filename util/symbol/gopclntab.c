#include "util/symbol/gopclntab.h"

#define MAGIC_1_18 0xfffffff0
#define MAGIC_1_20 0xfffffff1

/* The header's words, after its first 8 bytes. */
enum {
	NR_FUNCTIONS,
	NR_FILES,
	TEXT_START,
	NAMES_AT,
	UNITS_AT,
	FILES_AT,
	VALUES_AT,
	FUNCTIONS_AT,
	NR_WORDS
};

static struct cursor from(struct cursor whole, u64 offset)
{
	cursor__bytes(&whole, offset);
	return whole;
}

static bool read_header(struct cursor in, u64 words[NR_WORDS])
{
	u32 magic = cursor__u32(&in), word_size = cursor__u32(&in) >> 24;

	for (size_t i = 0; i < NR_WORDS; i++)
		words[i] = word_size == sizeof(u64) ? cursor__u64(&in) : cursor__u32(&in);
	return !in.overrun && (magic == MAGIC_1_18 || magic == MAGIC_1_20);
}

void gopclntab__add_symbols(const struct elf_file *file, struct symtab *table)
{
	struct elf_section section, text;
	u64 header[NR_WORDS];

	if (!(elf_file__find_section(file, ".gopclntab", &section) ||
	      elf_file__find_section(file, ".data.rel.ro.gopclntab", &section)) ||
	    !elf_file__find_section(file, ".text", &text))
		return;

	struct cursor whole = elf_section__bytes(&section);

	if (!read_header(whole, header))
		return;

	/* The index alternates starts and offsets of descriptions, and closes with the last end. */
	struct cursor functions = from(whole, header[FUNCTIONS_AT]), index = functions;
	u64 base = header[TEXT_START] ?: text.header.sh_addr, start = cursor__u32(&index);

	for (u64 i = 0; i < header[NR_FUNCTIONS] && !index.overrun; i++) {
		struct cursor description = from(functions, cursor__u32(&index) + sizeof(u32));
		struct cursor names =
			from(from(whole, header[NAMES_AT]), cursor__u32(&description));
		const char *name = cursor__str(&names);
		u64 end = cursor__u32(&index);

		if (start < end && !description.overrun && !names.overrun)
			vector__push(table, { base + start, base + end, name, SYMBOL_SIZED });
		start = end;
	}
}
