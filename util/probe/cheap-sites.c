#include "util/probe/cheap-sites.h"

#include "util/base/map.h"
#include "util/probe/body.h"
#include "util/probe/sites.h"

enum {
	MOST_SKIPPED = 24, /* instructions, for an entry or for all the ways to a return */
};

struct mover {
	struct body body;
	struct decoder *decoder;
	bool has_frame_pointer;
	struct cheap_sites *sites;
	size_t nr_skipped;
};

static void mover__exit(struct mover *mover)
{
	body__exit(&mover->body);
	if (mover->decoder)
		mover->decoder->release(mover->decoder);
}

static bool is_emulated(const struct instruction *at)
{
	enum {
		REX_B = 0x41,
		PUSH = 0x50, /* and its register */
		NOP = 0x90,
	};
	bool is_push = (at->bytes[at->bytes[0] == REX_B] & ~7) == PUSH;
	/* With a prefix, or on rcx, a jump is another matter. */
	bool is_plain_jump =
		at->bytes[0] >> 4 == 7 || at->bytes[0] == 0x0f || at->bytes[0] >> 2 == 0xe8 >> 2;

	return is_push || at->bytes[0] == NOP || (at->effects.target && is_plain_jump);
}

/* Whether it takes no time to speak of. Memory other than the stack and variables may fault. */
static bool is_trivial(const struct mover *mover, const struct instruction *at)
{
	static const char *const mnemonics[] = { "mov",	 "lea",	 "add", "sub",	 "inc",	 "dec",
						 "neg",	 "imul", "and", "or",	 "xor",	 "pxor",
						 "not",	 "sh",	 "sa",	"cmp",	 "test", "set",
						 "cmov", "pop",	 "nop", "endbr", "cltq", "cdq" };
	struct decoded decoded;
	bool is_listed = false;

	if (at->effects.control != CONTROL_NEXT)
		return at->effects.control == CONTROL_PADDING;
	mover->decoder->decode(mover->decoder, at->bytes, at->effects.length, at->start, &decoded);
	array__for_each(mnemonic, mnemonics)
		is_listed |= text__after(decoded.text, *mnemonic) != NULL;

	const char *memory = text__after(decoded.text, "lea") ? NULL : strchr(decoded.text, '(');

	return is_listed &&
	       (!memory || text__after(memory, "(%rsp)") || text__after(memory, "(%rip)") ||
		(mover->has_frame_pointer && text__after(memory, "(%rbp)")));
}

/* Moves the site's stack to after the instruction. False if that cannot be told. */
static bool step_forward(struct cheap_site *site, const struct effects *effects)
{
	u8 sp = arch_x86_64.sp;

	for (const struct operation *step = effects->operations;
	     step < effects->operations + effects->nr_operations; step++) {
		if (step->kind == OPERATION_STORE || step->reg != sp)
			continue;
		if (step->kind != OPERATION_SET || step->base != sp || step->index != NO_REG)
			return false;
		site->frame_size -= step->offset;
	}
	return !(effects->clobbered & BIT(sp));
}

static u8 base_of(const struct cheap_site *site)
{
	return site->uses_frame_pointer ? arch_x86_64.fp : arch_x86_64.sp;
}

/* Likewise, to before it. */
static bool step_back(struct cheap_site *site, const struct effects *effects)
{
	if (effects->clobbered & BIT(base_of(site)))
		return false;
	for (size_t i = effects->nr_operations; i--;) {
		const struct operation *step = &effects->operations[i];

		if (step->kind == OPERATION_STORE || step->reg != base_of(site))
			continue;
		site->uses_frame_pointer = step->base == arch_x86_64.fp;
		site->frame_size += step->offset;
		if (step->kind != OPERATION_SET || step->base != base_of(site) ||
		    step->index != NO_REG)
			return false;
	}
	return true;
}

static struct cheap_site moved_to(const struct mover *mover, const struct instruction *at,
				  struct cheap_site site)
{
	probe_site__init(&site.site, mover->body.file, at->start);
	site.is_emulated = is_emulated(at);
	return site;
}

static void move_entry(struct mover *mover)
{
	struct cheap_site site = mover->sites->entry;
	const struct instruction *at = body__instruction_at(&mover->body, site.site.address);

	for (size_t nr_skipped = 0; at && !is_emulated(at); nr_skipped++) {
		if (nr_skipped == MOST_SKIPPED || !is_trivial(mover, at) ||
		    !step_forward(&site, &at->effects))
			return;
		at = body__instruction_at(&mover->body, at->end);
		if (at && at->is_jumped_to)
			return;
	}
	if (at)
		mover->sites->entry = moved_to(mover, at, site);
}

/* A probe there would be hit in every round. */
static bool is_in_loop(const struct body *body, const struct instruction *branch)
{
	AUTO_MAP MAP(const struct instruction *, bool) reached = { 0 };

	map__entry(&reached, branch);
	for (size_t i = 0; i < reached.count; i++) {
		const struct instruction *at = reached.data[i].key;
		const u64 successors[] = { instruction__ends_block(at) ? 0 : at->end,
					   instruction__jump_target(at) };

		array__for_each(address, successors) {
			const struct instruction *next = body__instruction_at(body, *address);

			if (next == branch)
				return true;
			if (next)
				map__entry(&reached, next);
		}
	}
	return false;
}

static bool cover(struct mover *mover, const struct instruction *at, struct cheap_site site);

/* The way from one instruction to the next, which is a jump's target or else follows it. */
static bool cover_step(struct mover *mover, const struct instruction *from, bool is_taken,
		       struct cheap_site site)
{
	enum control_kind control = from->effects.control;

	if (control != CONTROL_BRANCH && control != CONTROL_JUMP)
		return control != CONTROL_CALL && ++mover->nr_skipped <= MOST_SKIPPED &&
		       (is_emulated(from) || is_trivial(mover, from)) &&
		       step_back(&site, &from->effects) && cover(mover, from, site);
	if (!is_emulated(from) || is_in_loop(&mover->body, from))
		return false;
	/* A condition's lowest bit negates it. */
	site.condition = body__condition_of(&mover->body, from) ^ !is_taken;
	vector__push(&mover->sites->returns, moved_to(mover, from, site));
	return true;
}

/* Adds sites that cost no single step, of which one is passed on each way to an instruction. */
static bool cover(struct mover *mover, const struct instruction *at, struct cheap_site site)
{
	bool is_reached = false;

	if (is_emulated(at) || at->start == mover->sites->entry.site.address) {
		vector__push(&mover->sites->returns, moved_to(mover, at, site));
		return true;
	}
	vector__for_each(from, &mover->body.instructions) {
		bool falls = from->end == at->start && !instruction__ends_block(from);
		bool jumps = instruction__jump_target(from) == at->start;

		if ((falls && !cover_step(mover, from, false, site)) ||
		    (jumps && !cover_step(mover, from, true, site)))
			return false;
		is_reached |= falls || jumps;
	}
	return is_reached || at->effects.control == CONTROL_PADDING;
}

static void move_returns(struct mover *mover)
{
	struct cheap_sites *sites = mover->sites;
	AUTO_VECTOR typeof(sites->returns) own = sites->returns;

	sites->returns = (typeof(own)){ 0 };
	vector__for_each(site, &own) {
		size_t count = sites->returns.count;

		mover->nr_skipped = 0;
		if (cover(mover, body__instruction_at(&mover->body, site->site.address), *site))
			continue;
		sites->returns.count = count;
		vector__push(&sites->returns, *site);
	}
}

static bool sets_frame_pointer(const struct body *body)
{
	vector__for_each(at, &body->instructions)
		if (at->effects.nr_operations && at->effects.operations[0].kind == OPERATION_SET &&
		    at->effects.operations[0].reg == arch_x86_64.fp &&
		    at->effects.operations[0].base == arch_x86_64.sp)
			return true;
	return false;
}

void cheap_sites__init(struct cheap_sites *sites, const struct probed_function *function)
{
	*sites = (struct cheap_sites){ .entry = { .site = function->entry,
						  .condition = CONDITION_ALWAYS } };
	vector__for_each(exit, &function->exits)
		if (exit->kind == EXIT_RETURN)
			vector__push(&sites->returns,
				     { .site = exit->site, .condition = CONDITION_ALWAYS });
}

void cheap_sites__improve(struct cheap_sites *sites, const struct probed_function *function)
{
	const struct elf_file *code = binary__code(function->file->binary);
	SCOPED(mover)
	mover = { .body = { .file = function->file, .code = code }, .sites = sites };

	if (code->arch != &arch_x86_64 || function->has_unknown_exits)
		return;
	error__delete(code->arch->open_decoder(SYNTAX_USUAL, &mover.decoder));
	if (!mover.decoder)
		return;
	body__read(&mover.body, function);
	mover.has_frame_pointer = sets_frame_pointer(&mover.body);
	move_entry(&mover);
	/* A jump table may lead anywhere on the way to a return. */
	if (!body__has_indirect_jump(&mover.body))
		move_returns(&mover);
}

void cheap_sites__exit(struct cheap_sites *sites)
{
	vector__free(&sites->returns);
}
