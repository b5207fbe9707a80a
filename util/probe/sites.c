#include "util/probe/sites.h"

#include "arch/effects.h"
#include "util/probe/name-pattern.h"
#include "util/symbol/eh-frame.h"

#include <dwarf.h>

enum {
	LONGEST_STACK_CHECK = 8, /* Go's, in instructions */
	MOST_PARTS = 16,
};

struct instruction {
	u64 start, end;
	const u8 *bytes;
	struct effects effects;
	bool is_jumped_to;
};

/* All the code of one function. */
struct body {
	const struct probe_file *file;
	const struct elf_file *code;
	VECTOR(struct instruction) instructions; /* ascending */
	struct eh_frame *eh_frame;
	bool is_damaged;
};

static void body__exit(struct body *body)
{
	vector__free(&body->instructions);
	eh_frame__delete(body->eh_frame);
}

bool probe_site__init(struct probe_site *site, const struct probe_file *file, u64 address)
{
	vector__for_each(segment, &binary__code(file->binary)->segments) {
		u64 into = address - segment->address;

		if (segment->executable && into < segment->end - segment->start) {
			*site = (struct probe_site){ .address = address,
						     .offset = segment->start + into };
			return true;
		}
	}
	return false;
}

static struct instruction *instruction_at(const struct body *body, u64 address)
{
	struct instruction *found = vector__find_range(&body->instructions, address);

	return found && found->start == address ? found : NULL;
}

static u64 jump_target(const struct instruction *instruction)
{
	return instruction->effects.control == CONTROL_CALL ? 0 : instruction->effects.target;
}

static void add_part(struct body *body, u64 start, u64 end)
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

static bool is_x86(const struct body *body)
{
	return body->code->arch == &arch_x86_64 || body->code->arch == &arch_i386;
}

/* A jump into the middle of an instruction shows that data has been taken for code. */
static void mark_jump_targets(struct body *body)
{
	enum {
		LOCK_PREFIX = 0xf0
	}; /* which old versions of glibc jump over */

	vector__for_each(jump, &body->instructions) {
		struct instruction *target =
			vector__find_range(&body->instructions, jump_target(jump));

		if (target) {
			target->is_jumped_to = true;
			body->is_damaged |=
				target->start != jump_target(jump) && *target->bytes != LOCK_PREFIX;
		}
	}
}

/* Whether the function has something on the stack, as far as its call frame information tells. */
static bool has_frame_at(struct body *body, u64 address)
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

	add_part(&code, other->start, other->end);
	vector__for_each(jump, &code.instructions)
		if (jump_target(jump) > function->start && jump_target(jump) < function->end)
			return true;
	return false;
}

/* In stripped code, a .cold part shows by using the function's frame, or by jumping back. */
static const struct symbol *find_new_part(struct body *body, const struct probed_function *function)
{
	vector__for_each(jump, &body->instructions) {
		u64 target = jump_target(jump);
		const struct symbol *other =
			target && !vector__find_range(&body->instructions, target)
				? binary__function_at(body->file->binary, target)
				: NULL;

		if (other && !instruction_at(body, other->start) &&
		    (other->name ? symbol__is_cold_part(other->name)
				 : has_frame_at(body, jump->start) ||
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

static bool has_indirect_jump(const struct body *body)
{
	vector__for_each(jump, &body->instructions)
		if (jump->effects.control == CONTROL_JUMP && !jump->effects.target)
			return true;
	return false;
}

static void read_body(struct body *body, const struct probed_function *function)
{
	add_part(body, function->start, function->end);

	const struct symbol *part = !function->is_go && function->symbol && has_indirect_jump(body)
					    ? find_part_by_name(function)
					    : NULL;

	if (part)
		add_part(body, part->start, part->end);
	for (int i = 0; i < MOST_PARTS && !function->is_go && !body->is_damaged &&
			(part = find_new_part(body, function));
	     i++)
		add_part(body, part->start, part->end);
	mark_jump_targets(body);
}

/*
 * The kernel refuses x86's segment and lock prefixes, and misreads vector instructions. It can step
 * over endbr, but emulates the push that usually follows, in a tenth of the time.
 */
static bool is_bad_for_probe(const struct body *body, const struct instruction *instruction)
{
	static const u8 prefixes[] = { 0x26, 0x2e, 0x36, 0x3e, 0xf0, 0x62, 0xc4, 0xc5 };
	static const u8 endbr[] = { 0xf3, 0x0f, 0x1e };
	size_t length = instruction->effects.length;
	const u8 *first = instruction->bytes;

	while (first + 1 < instruction->bytes + length && *first == 0x66)
		first++;
	return is_x86(body) &&
	       (memchr(prefixes, *first, sizeof(prefixes)) ||
		(length > sizeof(endbr) && memcmp(instruction->bytes, endbr, sizeof(endbr)) == 0));
}

/* The first from here on that suits a probe, among those that run exactly as often. */
static const struct instruction *skip_bad_for_probe(const struct body *body,
						    const struct instruction *first)
{
	for (const struct instruction *at = first; at && (at == first || !at->is_jumped_to);
	     at = instruction_at(body, at->end)) {
		if (!is_bad_for_probe(body, at))
			return at;
		if (at->effects.control != CONTROL_NEXT && at->effects.control != CONTROL_PADDING)
			break;
	}
	return first;
}

/* The jump back to `start` that follows the call of Go's morestack, if the code leads to one. */
static const struct instruction *find_restart(const struct body *body, u64 address, u64 start)
{
	bool has_called = false;

	for (const struct instruction *at; (at = instruction_at(body, address));
	     address = at->end) {
		if (at->effects.control == CONTROL_JUMP)
			return has_called && at->effects.target == start ? at : NULL;
		if (at->effects.control == CONTROL_BRANCH || at->effects.control == CONTROL_RETURN)
			break;
		has_called |= at->effects.control == CONTROL_CALL;
	}
	return NULL;
}

/* Returns what follows the check, and sets the jump that repeats it. */
static const struct instruction *skip_stack_check(const struct body *body,
						  const struct instruction **restart)
{
	const struct instruction *first = body->instructions.data, *after = first;

	for (const struct instruction *at = first;
	     at < first + MIN(LONGEST_STACK_CHECK, body->instructions.count - 1); at++) {
		const struct instruction *jump = find_restart(body, jump_target(at), first->start);

		if (jump) {
			*restart = jump;
			after = at + 1;
		}
	}
	return after;
}

static bool ends_block(const struct instruction *instruction)
{
	enum control_kind control = instruction->effects.control;

	return control == CONTROL_JUMP || control == CONTROL_STUB_JUMP || control == CONTROL_RETURN;
}

/* Whether there is code that no direct jump leads to. */
static bool has_hidden_blocks(const struct body *body)
{
	bool is_reached = true;

	vector__for_each(at, &body->instructions) {
		is_reached |= at->is_jumped_to;
		if (!is_reached && at->effects.control != CONTROL_PADDING &&
		    at->effects.control != CONTROL_TRAP)
			return true;
		is_reached &= !ends_block(at);
	}
	return false;
}

/* The instruction that works out where an indirect jump leads. It may be the jump itself. */
static const struct instruction *source_of_target(const struct body *body,
						  const struct instruction *jump)
{
	u8 reg = jump->effects.target_reg;

	for (const struct instruction *at = jump;
	     reg != NO_REG && at > body->instructions.data && !ends_block(--at);)
		if (effects__written(&at->effects) & BIT(reg))
			return at;
	return jump;
}

/* The tables of a switch hold offsets, which are added to a base, or else addresses. */
static bool goes_by_table(const struct body *body, const struct instruction *jump)
{
	const struct instruction *source = source_of_target(body, jump);
	struct decoder *decoder;
	struct decoded decoded;

	if (!has_hidden_blocks(body))
		return false;

	AUTO(error) *no_decoder = body->code->arch->open_decoder(SYNTAX_USUAL, &decoder);

	if (no_decoder)
		return true;
	decoder->decode(decoder, source->bytes, source->effects.length, source->start, &decoded);
	decoder->release(decoder);
	return text__after(decoded.text, "add") || text__after(decoded.text, "lea") ||
	       strstr(decoded.text, ",8)") || strstr(decoded.text, ",4)") ||
	       strstr(decoded.text, " #3]");
}

static u8 condition_of(const struct body *body, const struct instruction *jump)
{
	const u8 *end = jump->bytes + jump->effects.length;

	if (jump->effects.control != CONTROL_BRANCH)
		return CONDITION_ALWAYS;
	if (is_x86(body) && jump->effects.length >= 6 && end[-6] == 0x0f && end[-5] >> 4 == 8)
		return end[-5] & 0xf;
	return is_x86(body) && end[-2] >> 4 == 7 ? end[-2] & 0xf : CONDITION_UNKNOWN;
}

/* False if the instruction does not leave. */
static bool classify_exit(struct body *body, const struct probed_function *function,
			  const struct instruction *at, enum exit_kind *kind)
{
	u64 target = jump_target(at);

	*kind = EXIT_TAIL_JUMP;
	if (at->effects.control == CONTROL_RETURN)
		*kind = EXIT_RETURN;
	else if (target >= function->start && target <= function->entry.address)
		*kind = EXIT_LOOP;
	else if (target)
		return !vector__find_range(&body->instructions, target);
	else if (at->effects.control == CONTROL_JUMP)
		return !has_frame_at(body, at->start) && !goes_by_table(body, at);
	else
		return at->effects.control == CONTROL_STUB_JUMP;
	return true;
}

void probed_function__find_sites(struct probed_function *function)
{
	const struct probe_file *file = function->file;
	SCOPED(body) body = { .file = file, .code = binary__code(file->binary) };
	const struct instruction *restart = NULL;

	read_body(&body, function);
	probe_site__init(&function->entry, file, function->start);
	function->has_unknown_exits = body.is_damaged;
	if (body.is_damaged)
		return;

	const struct instruction *entry = function->is_go ? skip_stack_check(&body, &restart)
							  : instruction_at(&body, function->start);

	probe_site__init(&function->entry, file, skip_bad_for_probe(&body, entry)->start);
	vector__for_each(at, &body.instructions) {
		struct function_exit exit = { .target = jump_target(at) };

		if (at == restart || !classify_exit(&body, function, at, &exit.kind) ||
		    !probe_site__init(&exit.site, file, at->start))
			continue;
		exit.condition = condition_of(&body, at);
		vector__push(&function->exits, exit);
	}
}

bool probe_site__init_checked(struct probe_site *site, const struct probe_file *file, u64 address)
{
	const struct symbol *function = binary__function_at(file->binary, address);
	SCOPED(body) body = { .file = file, .code = binary__code(file->binary) };

	if (!function)
		return false;
	add_part(&body, function->start, function->end);
	mark_jump_targets(&body);

	const struct instruction *at = body.is_damaged ? NULL : instruction_at(&body, address);

	return at && probe_site__init(site, file, skip_bad_for_probe(&body, at)->start);
}
