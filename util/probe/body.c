#include "util/probe/body.h"

#include "util/probe/name-pattern.h"

#include <dwarf.h>

enum {
	MOST_PARTS = 16
};

void body__exit(struct body *body)
{
	vector__free(&body->instructions);
	eh_frame__delete(body->eh_frame);
}

struct instruction *body__instruction_at(const struct body *body, u64 address)
{
	struct instruction *found = vector__find_range(&body->instructions, address);

	return found && found->start == address ? found : NULL;
}

u64 instruction__jump_target(const struct instruction *instruction)
{
	return instruction->effects.control == CONTROL_CALL ? 0 : instruction->effects.target;
}

bool instruction__ends_block(const struct instruction *instruction)
{
	enum control_kind control = instruction->effects.control;

	return control == CONTROL_JUMP || control == CONTROL_STUB_JUMP || control == CONTROL_RETURN;
}

void body__add_part(struct body *body, u64 start, u64 end)
{
	const struct arch *arch = body->code->arch;
	struct cursor bytes = elf_file__bytes_at(body->code, start, end - start);

	body->is_damaged |= !arch || !cursor__left(&bytes);
	for (u64 address = start; cursor__left(&bytes) && !body->is_damaged;) {
		struct effects effects;

		if (!arch->decode_effects(bytes.at, cursor__left(&bytes), address, &effects)) {
			/* Where all have one length, the next is still known. */
			body->is_damaged = arch->instruction_alignment == 1;
			effects = (struct effects){ .length = arch->instruction_alignment,
						    .control = CONTROL_TRAP };
		}
		vector__push(&body->instructions, { .start = address,
						    .end = address + effects.length,
						    .bytes = bytes.at,
						    .effects = effects });
		cursor__bytes(&bytes, effects.length);
		address += effects.length;
	}
	vector__sort_by(&body->instructions, start);
}

bool body__is_x86(const struct body *body)
{
	return body->code->arch == &arch_x86_64 || body->code->arch == &arch_i386;
}

void body__mark_jump_targets(struct body *body)
{
	enum {
		LOCK_PREFIX = 0xf0
	}; /* which old versions of glibc jump over */

	vector__for_each(jump, &body->instructions) {
		struct instruction *target =
			vector__find_range(&body->instructions, instruction__jump_target(jump));

		if (target) {
			target->is_jumped_to = true;
			body->is_damaged |= target->start != instruction__jump_target(jump) &&
					    *target->bytes != LOCK_PREFIX;
		}
	}
}

bool body__has_frame_at(struct body *body, u64 address)
{
	const struct arch *arch = body->code->arch;
	Dwarf_Op *rule;
	size_t length;

	body->eh_frame = body->eh_frame ?: eh_frame__new(body->code);

	AUTO_FREE Dwarf_Frame *frame = eh_frame__find(body->eh_frame, address);

	if (!frame || dwarf_frame_cfa(frame, &rule, &length) != 0 || !length)
		return false;
	return rule->atom != DW_OP_bregx || rule->number != arch->sp ||
	       rule->number2 != (arch->link_register ? 0 : arch->word_size);
}

static bool jumps_into(const struct body *body, const struct symbol *other,
		       const struct probed_function *function)
{
	SCOPED(body) code = { .file = body->file, .code = body->code };

	body__add_part(&code, other->start, other->end);
	vector__for_each(jump, &code.instructions)
		if (instruction__jump_target(jump) > function->start &&
		    instruction__jump_target(jump) < function->end)
			return true;
	return false;
}

/* In stripped code, a .cold part shows by using the function's frame, or by jumping back. */
static const struct symbol *find_new_part(struct body *body, const struct probed_function *function)
{
	vector__for_each(jump, &body->instructions) {
		u64 target = instruction__jump_target(jump);
		const struct symbol *other =
			target && !vector__find_range(&body->instructions, target)
				? binary__function_at(body->file->binary, target)
				: NULL;

		if (other && !body__instruction_at(body, other->start) &&
		    (other->name ? symbol__is_cold_part(other->name)
				 : body__has_frame_at(body, jump->start) ||
					   jumps_into(body, other, function)))
			return other;
	}
	return NULL;
}

/* One that only a jump table leads to. Static functions of several units may share its name. */
static const struct symbol *find_part_by_name(const struct probed_function *function)
{
	AUTO_FREE char *name = format_new("%s.cold", function->symbol);
	const struct symbol *part = NULL;
	size_t nr_namesakes = 0;

	vector__for_each(symbol, binary__symbols(function->file->binary)) {
		if (symbol->name && text__equal(symbol->name, name))
			part = symbol;
		nr_namesakes += symbol->name && text__equal(symbol->name, function->symbol);
	}
	return nr_namesakes == 1 ? part : NULL;
}

bool body__has_indirect_jump(const struct body *body)
{
	vector__for_each(jump, &body->instructions)
		if (jump->effects.control == CONTROL_JUMP && !jump->effects.target)
			return true;
	return false;
}

void body__read(struct body *body, const struct probed_function *function)
{
	body__add_part(body, function->start, function->end);

	const struct symbol *part =
		!function->is_go && function->symbol && body__has_indirect_jump(body)
			? find_part_by_name(function)
			: NULL;

	if (part)
		body__add_part(body, part->start, part->end);
	for (int i = 0; i < MOST_PARTS && !function->is_go && !body->is_damaged &&
			(part = find_new_part(body, function));
	     i++)
		body__add_part(body, part->start, part->end);
	body__mark_jump_targets(body);
}

u8 body__condition_of(const struct body *body, const struct instruction *jump)
{
	const u8 *end = jump->bytes + jump->effects.length;

	if (jump->effects.control != CONTROL_BRANCH)
		return CONDITION_ALWAYS;
	if (body__is_x86(body) && jump->effects.length >= 6 && end[-6] == 0x0f && end[-5] >> 4 == 8)
		return end[-5] & 0xf;
	return body__is_x86(body) && end[-2] >> 4 == 7 ? end[-2] & 0xf : CONDITION_UNKNOWN;
}
