/* The layouts are those of pcHeader, moduledata, _func and inlinedCall in Go's runtime package. */
#include "util/symbol/gopclntab.h"

#define MAGIC_1_18 0xfffffff0
#define MAGIC_1_20 0xfffffff1
#define NO_OFFSET UINT32_MAX

/* The header's words, after its first 8 bytes. */
enum {
	NR_FUNCTIONS,
	NR_FILES,
	TEXT_START, /* 0 from Go 1.26 on */
	NAMES_AT,
	UNITS_AT,
	FILES_AT,
	VALUES_AT,
	FUNCTIONS_AT,
	NR_HEADER_WORDS
};

/* The words of moduledata, the runtime's variable that says where the linker put everything. */
enum {
	MODULE_HEADER = 0,
	MODULE_NAMES = 1,
	MODULE_MAX_PC = 21,
	MODULE_TEXT = 22,
	MODULE_FUNCDATA_1_18 = 38,
	MODULE_FUNCDATA_1_20 = 40,
	NR_MODULE_WORDS = 48
};

enum {
	PCDATA_INLINE_INDEX = 2,
	FUNCDATA_INLINE_TREE = 3,
	DEEPEST_INLINING = 256,
};

struct index_entry {
	u32 start; /* from the text's start. One more entry gives the last function's end */
	u32 function_at;
} PACKED;

struct gopclntab {
	const struct elf_file *file;
	u64 address;
	struct cursor bytes;
	u64 header[NR_HEADER_WORDS];
	bool is_1_18; /* or 1.19 */
	u8 instruction_size, word_size;
	const struct index_entry *index;
	u64 text, funcdata; /* what offsets of code and of inline trees count from */
};

static struct cursor part(const struct gopclntab *go, size_t header_word, u64 offset)
{
	return cursor__from(cursor__from(go->bytes, go->header[header_word]), offset);
}

static u32 u32_at(struct cursor array, u32 index)
{
	array = cursor__from(array, (u64)index * sizeof(u32));

	u32 value = cursor__u32(&array);

	return array.overrun ? NO_OFFSET : value;
}

static const char *string_at(const struct gopclntab *go, size_t header_word, u32 offset)
{
	struct cursor in = part(go, header_word, offset);
	const char *text = cursor__str(&in);

	return *text ? text : NULL;
}

static u32 text_size(const struct gopclntab *go)
{
	return go->index[go->header[NR_FUNCTIONS]].start;
}

static bool read_header(struct gopclntab *go, struct cursor in, u64 address)
{
	go->bytes = in;
	go->address = address;

	u32 magic = cursor__u32(&in);

	if ((magic != MAGIC_1_18 && magic != MAGIC_1_20) || cursor__u16(&in))
		return false;
	go->is_1_18 = magic == MAGIC_1_18;
	go->instruction_size = cursor__u8(&in);
	if (cursor__u8(&in) != go->word_size)
		return false;
	array__for_each(word, go->header)
		*word = cursor__word(&in, go->word_size);

	struct cursor index = part(go, FUNCTIONS_AT, 0);

	go->index = cursor__array(&index, go->header[NR_FUNCTIONS], sizeof(*go->index));
	cursor__u32(&index);
	return !in.overrun && !index.overrun && go->header[NR_FUNCTIONS];
}

/* A copy of a section as the loader would leave it at its own address: lld leaves pointers 0. */
static void copy_relocated(const struct gopclntab *go, const struct elf_section *section,
			   struct strbuf *copy)
{
	struct cursor bytes = elf_section__bytes(section);
	struct elf_section relocations;
	GElf_Rela relocation;

	strbuf__add(copy, bytes.at, cursor__left(&bytes));
	if (!elf_file__find_section(go->file, ".rela.dyn", &relocations))
		return;

	Elf_Data *data = elf_getdata(relocations.handle, NULL);

	for (int i = 0; data && gelf_getrela(data, i, &relocation); i++) {
		u64 at = relocation.r_offset - section->header.sh_addr;

		if (!GELF_R_SYM(relocation.r_info) && at < copy->count &&
		    copy->count - at >= go->word_size)
			memcpy(copy->data + at, &relocation.r_addend, go->word_size);
	}
}

/* moduledata has no symbol in a stripped program, but starts with two pointers into the table. */
static bool find_module(const struct gopclntab *go, const struct strbuf *variables,
			u64 module[NR_MODULE_WORDS])
{
	for (struct cursor in = cursor__over(variables->data, variables->count);
	     cursor__left(&in);) {
		module[MODULE_HEADER] = cursor__word(&in, go->word_size);
		if (module[MODULE_HEADER] != go->address)
			continue;

		struct cursor rest = in;

		for (size_t i = MODULE_NAMES; i < NR_MODULE_WORDS; i++)
			module[i] = cursor__word(&rest, go->word_size);
		if (module[MODULE_NAMES] == go->address + go->header[NAMES_AT])
			return true;
	}
	return false;
}

/* From Go 1.26 on it is the end of the table's own section, which outlasts changes of layout. */
static u64 find_funcdata(const struct gopclntab *go, const u64 *module, bool has_own_section)
{
	for (size_t i = MODULE_TEXT; has_own_section && i < NR_MODULE_WORDS; i++)
		if (module[i] - go->address < cursor__left(&go->bytes))
			return module[i];
	return module[go->is_1_18 ? MODULE_FUNCDATA_1_18 : MODULE_FUNCDATA_1_20];
}

/* Go's code need not be the first in .text, so its start is never guessed. */
static bool locate_code(struct gopclntab *go, const struct strbuf *variables, bool has_own_section)
{
	u64 module[NR_MODULE_WORDS];

	if (!find_module(go, variables, module)) {
		go->text = has_own_section ? go->header[TEXT_START] : 0;
		return go->text;
	}
	go->text = module[MODULE_TEXT];
	go->funcdata = find_funcdata(go, module, has_own_section);
	return go->text + text_size(go) == module[MODULE_MAX_PC];
}

static bool find_table(struct gopclntab *go)
{
	const struct elf_file *file = go->file;
	struct elf_section table, data;
	bool has_own_section = elf_file__find_section(file, ".gopclntab", &table) ||
			       elf_file__find_section(file, ".data.rel.ro.gopclntab", &table);
	SCOPED(strbuf) variables = { 0 };

	/* Before Go 1.26, an external linker merges a PIE's table with other data. */
	if (!has_own_section && !elf_file__find_section(file, ".data.rel.ro", &table))
		return false;
	if (elf_file__find_section(file, ".go.module", &data) ||
	    elf_file__find_section(file, ".noptrdata", &data))
		copy_relocated(go, &data, &variables);
	else if (!has_own_section)
		return false;

	struct cursor bytes = elf_section__bytes(&table);
	size_t end = has_own_section ? 1 : cursor__left(&bytes);

	for (size_t at = 0; at < end; at += go->word_size)
		if (read_header(go, cursor__from(bytes, at), table.header.sh_addr + at) &&
		    locate_code(go, &variables, has_own_section))
			return true;
	return false;
}

struct gopclntab *gopclntab__new(const struct elf_file *file)
{
	struct gopclntab go = { .file = file,
				.word_size = file->header.e_ident[EI_CLASS] == ELFCLASS64 ? 8 : 4 };

	return find_table(&go) ? xmemdup(&go, sizeof(go), sizeof(go)) : NULL;
}

void gopclntab__delete(struct gopclntab *go)
{
	free(go);
}

bool gopclntab__covers(const struct gopclntab *go, u64 address)
{
	return address - go->text < text_size(go);
}

void gopclntab__add_symbols(const struct gopclntab *go, struct symtab *table)
{
	for (const struct index_entry *entry = go->index;
	     entry < go->index + go->header[NR_FUNCTIONS]; entry++) {
		const char *name = string_at(go, NAMES_AT,
					     u32_at(part(go, FUNCTIONS_AT, entry->function_at), 1));

		if (name && entry[0].start < entry[1].start)
			vector__push(table, { .start = go->text + entry[0].start,
					      .end = go->text + entry[1].start,
					      .name = name,
					      .merit = SYMBOL_SIZED });
	}
}

struct go_function {
	u32 start;
	u32 files_at, lines_at, inline_indexes_at; /* tables for value_at(); 0 if absent */
	u32 unit;
	u32 first_line; /* 0 before Go 1.20 */
	u32 inline_tree_at;
};

static struct go_function function_at(const struct gopclntab *go, u64 offset)
{
	size_t low = 0;

	for (size_t left = go->header[NR_FUNCTIONS]; left > 1; left -= left / 2)
		low += go->index[low + left / 2].start <= offset ? left / 2 : 0;

	/* Five fields come first: the start, the name, and three about the stack frame. */
	struct cursor in = part(go, FUNCTIONS_AT, go->index[low].function_at + 5 * sizeof(u32));
	struct go_function function = { .start = go->index[low].start };

	function.files_at = cursor__u32(&in);
	function.lines_at = cursor__u32(&in);

	u64 nr_pcdata = cursor__u32(&in);

	function.unit = cursor__u32(&in);
	function.first_line = go->is_1_18 ? 0 : cursor__u32(&in);
	cursor__bytes(&in, 3); /* flags */

	u64 nr_funcdata = cursor__u8(&in);
	struct cursor pcdata = cursor__split(&in, nr_pcdata * sizeof(u32));

	function.inline_indexes_at = u32_at(pcdata, PCDATA_INLINE_INDEX);
	function.inline_tree_at =
		u32_at(cursor__split(&in, nr_funcdata * sizeof(u32)), FUNCDATA_INLINE_TREE);
	return function;
}

/* A table is a run of changes of the value, each with how much code it holds for. -1 is none. */
static s32 value_at(const struct gopclntab *go, u32 table_at, u64 offset)
{
	struct cursor in = part(go, VALUES_AT, table_at);
	u32 value = UINT32_MAX;

	for (u64 end = 0; table_at && cursor__left(&in);) {
		u32 change = (u32)cursor__leb(&in, false);

		if (!change && end)
			break;
		value += change & 1 ? ~(change >> 1) : change >> 1;
		end += cursor__leb(&in, false) * go->instruction_size;
		if (offset < end)
			return (s32)value;
	}
	return -1;
}

static struct source_line line_at(const struct gopclntab *go, const struct go_function *function,
				  u64 offset)
{
	s32 file = value_at(go, function->files_at, offset),
	    number = value_at(go, function->lines_at, offset);

	if (file < 0 || number < 0)
		return (struct source_line){ 0 };
	return (struct source_line){
		.file = string_at(go, FILES_AT,
				  u32_at(part(go, UNITS_AT, 0), function->unit + (u32)file)),
		.number = (u32)number,
	};
}

/* The function inlined at `*offset`, or NULL. Moves that to an instruction of the call's line. */
static const char *step_out(const struct gopclntab *go, const struct go_function *function,
			    u64 *offset, u32 *first_line)
{
	s32 index = value_at(go, function->inline_indexes_at, *offset);
	u64 size = go->is_1_18 ? 20 : 16;
	u32 name_field = go->is_1_18 ? 3 : 1;

	if (index < 0 || !go->funcdata || function->inline_tree_at == NO_OFFSET)
		return NULL;

	struct cursor call = elf_file__bytes_at(
		go->file, go->funcdata + function->inline_tree_at + (u64)index * size, size);

	*offset = u32_at(call, name_field + 1);
	*first_line = go->is_1_18 ? 0 : u32_at(call, name_field + 2);
	return string_at(go, NAMES_AT, u32_at(call, name_field));
}

void gopclntab__describe(const struct gopclntab *go, struct place *place, enum place_detail details,
			 const struct symbol_options *options, struct arena *arena)
{
	if (!gopclntab__covers(go, place->address))
		return;

	struct go_function function = function_at(go, place->address - go->text);
	u64 offset = place->address - go->text - function.start;
	const struct inlined_call **link = &place->inlined;
	const char *name;
	u32 first_line;

	if (!function.lines_at)
		return; /* C code that Go's own linker has linked */
	place->definition.number = function.first_line;
	if (details & DETAIL_LINES)
		place->line = line_at(go, &function, offset);
	if (!(details & DETAIL_INLINES))
		return;
	*link = NULL;
	for (int depth = 0;
	     depth < DEEPEST_INLINING && (name = step_out(go, &function, &offset, &first_line));
	     depth++) {
		struct inlined_call *call = arena__alloc(arena, sizeof(*call));

		*call = (struct inlined_call){ .function = symbol_options__name(
						       options, name, LANGUAGE_UNKNOWN, arena),
					       .first_line = first_line };
		if (details & DETAIL_LINES)
			call->call = line_at(go, &function, offset);
		*link = call;
		link = &call->outer;
	}
}
