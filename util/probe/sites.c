#include "util/probe/sites.h"

#include "util/probe/body.h"

enum {
	LONGEST_STACK_CHECK = 8, /* Go's, in instructions */
};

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
	return body__is_x86(body) &&
	       (memchr(prefixes, *first, sizeof(prefixes)) ||
		(length > sizeof(endbr) && memcmp(instruction->bytes, endbr, sizeof(endbr)) == 0));
}

/* The first from here on that suits a probe, among those that run exactly as often. */
static const struct instruction *skip_bad_for_probe(const struct body *body,
						    const struct instruction *first)
{
	for (const struct instruction *at = first; at && (at == first || !at->is_jumped_to);
	     at = body__instruction_at(body, at->end)) {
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
	size_t nr_calls = 0; /* a panic's call, which never returns, may lie just before it */

	for (const struct instruction *at; (at = body__instruction_at(body, address));
	     address = at->end) {
		if (at->effects.control == CONTROL_JUMP)
			return nr_calls == 1 && at->effects.target == start ? at : NULL;
		if (at->effects.control == CONTROL_BRANCH || at->effects.control == CONTROL_RETURN)
			break;
		nr_calls += at->effects.control == CONTROL_CALL;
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
		const struct instruction *jump =
			find_restart(body, instruction__jump_target(at), first->start);

		if (jump) {
			*restart = jump;
			after = at + 1;
		}
	}
	return after;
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
		is_reached &= !instruction__ends_block(at);
	}
	return false;
}

/* The instruction that works out where an indirect jump leads. It may be the jump itself. */
static const struct instruction *source_of_target(const struct body *body,
						  const struct instruction *jump)
{
	u8 reg = jump->effects.target_reg;

	for (const struct instruction *at = jump;
	     reg != NO_REG && at > body->instructions.data && !instruction__ends_block(--at);)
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

/* False if the instruction does not leave. */
static bool classify_exit(struct body *body, const struct probed_function *function,
			  const struct instruction *at, enum exit_kind *kind)
{
	u64 target = instruction__jump_target(at);

	*kind = EXIT_TAIL_JUMP;
	if (at->effects.control == CONTROL_RETURN)
		*kind = EXIT_RETURN;
	else if (target >= function->start && target <= function->entry.address)
		*kind = EXIT_LOOP;
	else if (target)
		return !vector__find_range(&body->instructions, target);
	else if (at->effects.control == CONTROL_JUMP)
		return !body__has_frame_at(body, at->start) && !goes_by_table(body, at);
	else
		return at->effects.control == CONTROL_STUB_JUMP;
	return true;
}

void probed_function__find_sites(struct probed_function *function)
{
	const struct probe_file *file = function->file;
	SCOPED(body) body = { .file = file, .code = binary__code(file->binary) };
	const struct instruction *restart = NULL;

	body__read(&body, function);
	probe_site__init(&function->entry, file, function->start);
	function->has_unknown_exits = body.is_damaged;
	if (body.is_damaged)
		return;

	const struct instruction *entry = function->is_go
						  ? skip_stack_check(&body, &restart)
						  : body__instruction_at(&body, function->start);

	probe_site__init(&function->entry, file, skip_bad_for_probe(&body, entry)->start);
	vector__for_each(at, &body.instructions) {
		struct function_exit exit = { .target = instruction__jump_target(at) };

		if (at == restart || !classify_exit(&body, function, at, &exit.kind) ||
		    !probe_site__init(&exit.site, file, at->start))
			continue;
		exit.condition = body__condition_of(&body, at);
		vector__push(&function->exits, exit);
	}
}

bool probe_site__init_checked(struct probe_site *site, const struct probe_file *file, u64 address)
{
	const struct symbol *function = binary__function_at(file->binary, address);
	SCOPED(body) body = { .file = file, .code = binary__code(file->binary) };

	if (!function)
		return false;
	body__add_part(&body, function->start, function->end);
	body__mark_jump_targets(&body);

	const struct instruction *at =
		body.is_damaged ? NULL : body__instruction_at(&body, address);

	return at && probe_site__init(site, file, skip_bad_for_probe(&body, at)->start);
}
