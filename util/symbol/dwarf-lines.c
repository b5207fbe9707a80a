#include "util/symbol/dwarf-lines.h"

#include <dwarf.h>

struct header_reader {
	struct cursor in, strings, line_strings;
	size_t offset_size;
};

struct form_value {
	u64 number;
	const char *text;
};

static struct form_value read_form(struct header_reader *reader, u64 form)
{
	struct cursor *in = &reader->in, string;

	switch (form) {
	case DW_FORM_string:
		return (struct form_value){ .text = cursor__str(in) };
	case DW_FORM_strp:
	case DW_FORM_line_strp:
		string = cursor__from(form == DW_FORM_strp ? reader->strings : reader->line_strings,
				      cursor__word(in, reader->offset_size));
		return (struct form_value){ .text = cursor__str(&string) };
	case DW_FORM_udata:
		return (struct form_value){ .number = cursor__leb(in, false) };
	case DW_FORM_data1:
		return (struct form_value){ .number = cursor__u8(in) };
	case DW_FORM_data2:
		return (struct form_value){ .number = cursor__u16(in) };
	case DW_FORM_data4:
	case DW_FORM_data8:
		return (struct form_value){ .number = cursor__word(in,
								   form == DW_FORM_data4 ? 4 : 8) };
	case DW_FORM_data16:
	case DW_FORM_block:
		cursor__bytes(in, form == DW_FORM_block ? cursor__leb(in, false) : 16);
		break;
	default:
		cursor__fail(in);
	}
	return (struct form_value){ 0 };
}

/* From DWARF 5 on, a list starts with the meaning and form of each of its entries' fields. */
static void read_list(struct header_reader *reader, line_files *list)
{
	u8 nr_fields = cursor__u8(&reader->in);
	struct cursor format = reader->in;

	for (int i = 0; i < 2 * nr_fields; i++)
		cursor__leb(&reader->in, false);
	for (u64 left = cursor__leb(&reader->in, false); left && nr_fields && !reader->in.overrun;
	     left--) {
		struct line_file *entry = vector__push(list, { 0 });
		struct cursor fields = format;

		for (int i = 0; i < nr_fields; i++) {
			u64 meaning = cursor__leb(&fields, false);
			struct form_value value = read_form(reader, cursor__leb(&fields, false));

			if (meaning == DW_LNCT_path)
				entry->name = value.text;
			else if (meaning == DW_LNCT_directory_index)
				entry->folder = value.number;
		}
	}
}

/* Before DWARF 5, both lists count from 1 and end with an empty name. */
static void read_old_lists(struct cursor *in, struct line_table *table, const char *unit_folder)
{
	vector__push(&table->folders, { .name = unit_folder });
	for (const char *name; *(name = cursor__str(in));)
		vector__push(&table->folders, { .name = name });
	vector__push(&table->files, { 0 });
	for (const char *name; *(name = cursor__str(in));) {
		vector__push(&table->files, { .name = name, .folder = cursor__leb(in, false) });
		cursor__leb(in, false); /* its time */
		cursor__leb(in, false); /* its size */
	}
}

void line_table__init(struct line_table *table, const struct dwarf_image *image, u64 offset,
		      const char *unit_folder)
{
	struct cursor bytes = cursor__from(dwarf_image__bytes(image, ".debug_line"), offset);
	u64 length = cursor__u32(&bytes);
	bool is_64_bit = length == DWARF3_LENGTH_64_BIT;
	struct cursor unit = cursor__split(&bytes, is_64_bit ? cursor__u64(&bytes) : length);
	u16 version = cursor__u16(&unit);
	struct header_reader reader = { .strings = dwarf_image__bytes(image, ".debug_str"),
					.line_strings =
						dwarf_image__bytes(image, ".debug_line_str"),
					.offset_size = is_64_bit ? 8 : 4 };
	struct cursor *in = &reader.in;

	cursor__bytes(&unit, version >= 5 ? 2 : 0); /* the sizes of an address and a segment */
	*in = cursor__split(&unit, cursor__word(&unit, reader.offset_size));
	*table = (struct line_table){ .instruction_size = cursor__u8(in) };
	cursor__bytes(in, version >= 4); /* operations per instruction */
	table->starts_with_statements = cursor__u8(in);
	table->line_base = (cursor__u8(in) ^ 0x80) - 0x80; /* a signed byte */
	table->line_range = cursor__u8(in);
	table->opcode_base = cursor__u8(in);
	table->nr_operands = cursor__bytes(in, (u64)table->opcode_base - 1);
	if (version >= 5) {
		read_list(&reader, &table->folders);
		read_list(&reader, &table->files);
	} else {
		read_old_lists(in, table, unit_folder);
	}
	if (!in->overrun && table->line_range)
		table->program = unit;
}

void line_table__exit(struct line_table *table)
{
	vector__free(&table->folders);
	vector__free(&table->files);
}

/* One run of a table's program. */
struct line_program {
	const struct line_table *table;
	struct cursor code;
	struct line_row state;
	struct line_range pending; /* the last row, whose end is the next one's address */
	bool is_in_sequence, visits_empty;
	line_range_visitor *visit;
	void *context;
};

static struct line_row initial_state(const struct line_table *table)
{
	return (struct line_row){ .file = 1,
				  .line = 1,
				  .is_statement = table->starts_with_statements };
}

static void add_row(struct line_program *program)
{
	struct line_range *pending = &program->pending;

	pending->end = program->state.address;
	if (!program->is_in_sequence)
		pending->sequence_start = program->state.address;
	else if (pending->row.address < pending->end || program->visits_empty)
		program->visit(program->context, pending);
	pending->row = program->state;
	program->is_in_sequence = true;
}

static void advance(struct line_program *program, u64 nr_instructions)
{
	program->state.address += nr_instructions * program->table->instruction_size;
}

static void run_extended(struct line_program *program)
{
	struct cursor operands = cursor__split(&program->code, cursor__leb(&program->code, false));
	u8 opcode = cursor__u8(&operands);

	if (opcode == DW_LNE_set_address) {
		program->state.address = cursor__word(&operands, cursor__left(&operands));
	} else if (opcode == DW_LNE_end_sequence) {
		add_row(program);
		program->state = initial_state(program->table);
		program->is_in_sequence = false;
	}
}

static void run_standard(struct line_program *program, u8 opcode)
{
	struct cursor *code = &program->code;

	switch (opcode) {
	case DW_LNS_copy:
		add_row(program);
		break;
	case DW_LNS_advance_pc:
		advance(program, cursor__leb(code, false));
		break;
	case DW_LNS_advance_line:
		program->state.line += (u32)cursor__leb(code, true);
		break;
	case DW_LNS_set_file:
		program->state.file = (u32)cursor__leb(code, false);
		break;
	case DW_LNS_set_column:
		program->state.column = (u32)cursor__leb(code, false);
		break;
	case DW_LNS_negate_stmt:
		program->state.is_statement ^= true;
		break;
	case DW_LNS_const_add_pc:
		advance(program,
			(u8)(UINT8_MAX - program->table->opcode_base) / program->table->line_range);
		break;
	case DW_LNS_fixed_advance_pc:
		program->state.address += cursor__u16(code);
		break;
	default:
		for (u8 left = program->table->nr_operands[opcode - 1]; left; left--)
			cursor__leb(code, false);
	}
}

static void run_special(struct line_program *program, u8 step)
{
	advance(program, step / program->table->line_range);
	program->state.line += (u32)(program->table->line_base + step % program->table->line_range);
	add_row(program);
}

static void run_program(const struct line_table *table, bool visits_empty,
			line_range_visitor *visit, void *context)
{
	struct line_program program = { .table = table,
					.code = table->program,
					.state = initial_state(table),
					.visits_empty = visits_empty,
					.visit = visit,
					.context = context };

	while (cursor__left(&program.code)) {
		u8 opcode = cursor__u8(&program.code);

		if (opcode >= table->opcode_base)
			run_special(&program, opcode - table->opcode_base);
		else if (opcode)
			run_standard(&program, opcode);
		else
			run_extended(&program);
	}
}

void line_table__for_each_range(const struct line_table *table, line_range_visitor *visit,
				void *context)
{
	run_program(table, false, visit, context);
}

void line_table__for_each_row(const struct line_table *table, line_range_visitor *visit,
			      void *context)
{
	run_program(table, true, visit, context);
}
