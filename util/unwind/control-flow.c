#include "util/unwind/control-flow.h"

#include "util/base/text.h"

#include <fnmatch.h>

enum {
	MAX_CACHED_INSTRUCTIONS = 1 << 17,
	MAX_CALL_DEPTH = 12,
};

struct code_range {
	u64 start, end;
};

/* The code that an entry point leads to, without what it calls. */
struct reach {
	VECTOR(struct code_range) ranges;
	u32 written;  /* mask of registers; all of them if it makes calls */
	bool is_open; /* it may lead anywhere */
};

typedef MAP(u64, bool) address_set;

void control_flow__init(struct control_flow *flow, struct binary *binary)
{
	*flow = (struct control_flow){ .binary = binary, .file = binary__code(binary) };
}

void control_flow__exit(struct control_flow *flow)
{
	vector__for_each(reach, &flow->reaches) {
		vector__free(&reach->value->ranges);
		free(reach->value);
	}
	map__free(&flow->reaches);
	map__free(&flow->callees);
	map__free(&flow->instructions);
}

struct effects control_flow__instruction(struct control_flow *flow, u64 address)
{
	const struct effects *known = map__find(&flow->instructions, address);

	if (known)
		return *known;

	struct effects effects = elf_file__instruction_at(flow->file, address);

	if (flow->instructions.count == MAX_CACHED_INSTRUCTIONS)
		map__free(&flow->instructions);
	return *map__at(&flow->instructions, address) = effects;
}

static bool add_new(address_set *set, u64 address)
{
	bool *is_in = map__at(set, address), is_new = !*is_in;

	*is_in = true;
	return is_new;
}

static const struct symbol *function_starting_at(struct control_flow *flow, u64 address)
{
	const struct symbol *function = binary__function_at(flow->binary, address);

	return function && function->start == address && (function->merit & SYMBOL_SIZED) ? function
											  : NULL;
}

/* The code of an imported function is out of sight, so the standard ones go by their names. */
static bool is_named_noreturn(struct control_flow *flow, u64 address)
{
	static const char *const patterns[] = {
		"abort",
		"exit",
		"_[eE]xit",
		"quick_exit",
		"pthread_exit",
		"thrd_exit",
		"err",
		"errx",
		"verr",
		"verrx",
		"*longjmp",
		"__longjmp_chk",
		"__assert*_fail",
		"__*chk_fail*",
		"__fortify_fail",
		"_Unwind_Resume",
		"__cxa_*throw*",
		"__cxa_bad_*",
		"_ZSt*__throw_*",
		"_ZSt9terminatev",
		"__cxa_call_*",
		"_dl_fatal_printf",
		"_dl_signal_*",
		"_ZSt*_assert_fail*",
	};
	const struct symbol *function = binary__function_at(flow->binary, address);

	if (!function || !function->name || function->start != address)
		return false;

	AUTO_FREE char *name = xstrndup(function->name, strcspn(function->name, "@"));

	array__for_each(pattern, patterns)
		if (fnmatch(*pattern, name, 0) == 0)
			return true;
	return false;
}

static bool never_returns(struct callee callee)
{
	return callee.outcome == OUTCOME_STOPS || callee.outcome == OUTCOME_EXITS;
}

bool control_flow__may_return_to(struct control_flow *flow, u64 target, u64 return_address)
{
	const struct symbol *caller = binary__function_at(flow->binary, return_address - 1);

	return !(caller && (caller->merit & SYMBOL_SIZED) && caller->end == return_address) &&
	       !function_starting_at(flow, return_address) &&
	       !never_returns(control_flow__callee(flow, target));
}

/* A search for a return. Calls wait until all else has been tried, as each is a search itself. */
struct return_search {
	address_set seen;
	u64_vector pending, calls;
	bool is_open, calls_noreturn, changes_stack;
};

static void return_search__exit(struct return_search *search)
{
	map__free(&search->seen);
	vector__free(&search->pending);
	vector__free(&search->calls);
}

static bool changes_stack(const struct arch *arch, const struct effects *effects)
{
	const struct operation *first = effects->operations;

	return effects->nr_operations == 1 && first->reg == arch->sp &&
	       (first->kind == OPERATION_LOAD ||
		(first->kind == OPERATION_SET && first->base != arch->sp &&
		 first->base != arch->fp));
}

static bool run_to_return(struct control_flow *flow, struct return_search *search, u16 *popped)
{
	while (search->pending.count && search->seen.count < SEARCH_LIMIT) {
		u64 address = search->pending.data[--search->pending.count];

		if (!add_new(&search->seen, address))
			continue;

		struct effects effects = control_flow__instruction(flow, address);

		search->changes_stack |= changes_stack(flow->file->arch, &effects);
		switch (effects.control) {
		case CONTROL_RETURN:
			*popped = effects.popped;
			return true;
		case CONTROL_CALL:
			vector__push(&search->calls, address);
			break;
		case CONTROL_STUB_JUMP:
		case CONTROL_JUMP:
			if (!effects.target)
				search->is_open = true;
			else if (!is_named_noreturn(flow, effects.target))
				vector__push(&search->pending, effects.target);
			break;
		case CONTROL_BRANCH:
			vector__push(&search->pending, effects.target);
			/* fall through */
		default:
			vector__push(&search->pending, address + effects.length);
		case CONTROL_TRAP:
			break;
		}
	}
	search->is_open |= search->pending.count > 0;
	return false;
}

static struct callee examine(struct control_flow *flow, u64 entry)
{
	SCOPED(return_search) search = { 0 };
	struct callee callee = { .outcome = OUTCOME_RETURNS };

	if (is_named_noreturn(flow, entry))
		return (struct callee){ .outcome = OUTCOME_EXITS };
	vector__push(&search.pending, entry);
	for (size_t i = 0; !run_to_return(flow, &search, &callee.popped); i++) {
		if (i == search.calls.count)
			return (struct callee){ .outcome = search.is_open ? OUTCOME_UNKNOWN
							   : search.calls_noreturn
								   ? OUTCOME_EXITS
								   : OUTCOME_STOPS };

		struct effects call = control_flow__instruction(flow, search.calls.data[i]);
		u64 next = search.calls.data[i] + call.length;

		/* A scheduler, which resumes the caller by other means than a return. */
		search.is_open |= search.changes_stack && !call.target;
		if (!control_flow__may_return_to(flow, call.target, next)) {
			search.calls_noreturn = true;
			continue;
		}
		if (control_flow__callee(flow, call.target).outcome != OUTCOME_RETURNS)
			callee.outcome = OUTCOME_UNKNOWN;
		vector__push(&search.pending, next);
	}
	return callee;
}

struct callee control_flow__callee(struct control_flow *flow, u64 address)
{
	const struct callee *known = map__find(&flow->callees, address);
	struct callee callee = { .outcome = OUTCOME_UNKNOWN };

	if (known || !address || flow->depth == MAX_CALL_DEPTH)
		return known ? *known : callee;
	*map__at(&flow->callees, address) = callee; /* what a recursive call finds */
	flow->depth++;
	callee = examine(flow, address);
	flow->depth--;
	return *map__at(&flow->callees, address) = callee;
}

static struct reach *find_reach(struct control_flow *flow, u64 entry)
{
	struct reach *reach = NEW(struct reach);
	AUTO_MAP address_set seen = { 0 };
	AUTO_VECTOR u64_vector pending = { 0 };

	for (vector__push(&pending, entry); pending.count && !reach->is_open;) {
		u64 start = pending.data[--pending.count], end = start;

		for (bool goes_on = true; goes_on && !reach->is_open && add_new(&seen, end);) {
			struct effects effects = control_flow__instruction(flow, end);
			bool jumps = effects.control == CONTROL_JUMP ||
				     effects.control == CONTROL_STUB_JUMP;

			end += effects.length;
			reach->written |= effects__written(&effects);
			if (effects.control == CONTROL_CALL)
				reach->written = UINT32_MAX;
			else if (effects.target)
				vector__push(&pending, effects.target);
			reach->is_open = (jumps && !effects.target) || seen.count == SEARCH_LIMIT;
			goes_on = effects__may_go_on(&effects);
		}
		if (end > start)
			vector__push(&reach->ranges, { .start = start, .end = end });
	}
	vector__sort_by(&reach->ranges, start);
	return reach;
}

static const struct reach *reach_of(struct control_flow *flow, u64 entry)
{
	struct reach **reach = map__at(&flow->reaches, entry);

	if (!*reach)
		*reach = find_reach(flow, entry);
	return *reach;
}

bool control_flow__may_reach(struct control_flow *flow, u64 entry, u64 address)
{
	const struct symbol *function = address ? binary__function_at(flow->binary, address) : NULL;

	/* No jump leads to the code that handles exceptions. */
	if (function && function->start == entry)
		return true;

	const struct reach *reach = reach_of(flow, entry);

	return reach->is_open || vector__find_range(&reach->ranges, address);
}

bool control_flow__may_write(struct control_flow *flow, u64 entry, u8 reg)
{
	const struct reach *reach = reach_of(flow, entry);

	return reach->is_open || (reach->written & BIT(reg));
}
