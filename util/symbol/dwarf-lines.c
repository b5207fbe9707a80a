#include "util/symbol/dwarf-lines.h"

#include <dwarf.h>

struct line_program {
	struct cursor code;
	u8 instruction_size, line_range, opcode_base;
	int line_base;
	const u8 *nr_operands; /* by standard opcode, from 1 */

	struct line_row state;
	struct line_range pending; /* the last row, whose end is the next one's address */
	bool is_in_sequence;
	line_range_visitor *visit;
	void *context;
};

static const struct line_row initial_state = { .file = 1, .line = 1 };

static bool read_header(struct line_program *program, struct cursor bytes)
{
	u64 length = cursor__u32(&bytes);
	bool is_64_bit = length == DWARF3_LENGTH_64_BIT;
	struct cursor unit = cursor__split(&bytes, is_64_bit ? cursor__u64(&bytes) : length);
	u16 version = cursor__u16(&unit);

	cursor__bytes(&unit, version >= 5 ? 2 : 0); /* the sizes of an address and a segment */

	struct cursor header = cursor__split(&unit, cursor__word(&unit, is_64_bit ? 8 : 4));

	program->code = unit;
	program->instruction_size = cursor__u8(&header);
	cursor__bytes(&header, version >= 4 ? 2 : 1); /* operations per instruction, and is_stmt */
	program->line_base = (cursor__u8(&header) ^ 0x80) - 0x80; /* a signed byte */
	program->line_range = cursor__u8(&header);
	program->opcode_base = cursor__u8(&header);
	program->nr_operands = cursor__bytes(&header, (u64)program->opcode_base - 1);
	return !header.overrun && program->line_range;
}

static void add_row(struct line_program *program)
{
	struct line_range *pending = &program->pending;

	pending->end = program->state.address;
	if (!program->is_in_sequence)
		pending->sequence_start = program->state.address;
	else if (pending->row.address < pending->end)
		program->visit(program->context, pending);
	pending->row = program->state;
	program->is_in_sequence = true;
}

static void advance(struct line_program *program, u64 nr_instructions)
{
	program->state.address += nr_instructions * program->instruction_size;
}

static void run_extended(struct line_program *program)
{
	struct cursor operands = cursor__split(&program->code, cursor__leb(&program->code, false));
	u8 opcode = cursor__u8(&operands);

	if (opcode == DW_LNE_set_address) {
		program->state.address = cursor__word(&operands, cursor__left(&operands));
	} else if (opcode == DW_LNE_end_sequence) {
		add_row(program);
		program->state = initial_state;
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
	case DW_LNS_const_add_pc:
		advance(program, (u8)(UINT8_MAX - program->opcode_base) / program->line_range);
		break;
	case DW_LNS_fixed_advance_pc:
		program->state.address += cursor__u16(code);
		break;
	default:
		for (u8 left = program->nr_operands[opcode - 1]; left; left--)
			cursor__leb(code, false);
	}
}

static void run_special(struct line_program *program, u8 step)
{
	advance(program, step / program->line_range);
	program->state.line += (u32)(program->line_base + step % program->line_range);
	add_row(program);
}

void line_program__run(struct cursor bytes, line_range_visitor *visit, void *context)
{
	struct line_program program = { .state = initial_state,
					.visit = visit,
					.context = context };

	if (!read_header(&program, bytes))
		return;
	while (cursor__left(&program.code)) {
		u8 opcode = cursor__u8(&program.code);

		if (opcode >= program.opcode_base)
			run_special(&program, opcode - program.opcode_base);
		else if (opcode)
			run_standard(&program, opcode);
		else
			run_extended(&program);
	}
}
