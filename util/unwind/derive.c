#include "util/unwind/derive.h"

#include "util/unwind/symbolic.h"

enum {
	/* Every ABI here has the stack aligned to this at a call, and so at the CFA. */
	STACK_ALIGNMENT = 16,
	/* How far back the entry of a function without a symbol is looked for, and how often. */
	ENTRY_DISTANCE = 8192,
	MAX_ENTRY_CANDIDATES = 8,
	SYNC_DISTANCE = 256, /* bytes in which decoding finds the true instruction boundaries */
	MAX_START_CODE = 32, /* instructions */
};

struct path {
	u64 address;
	struct symbolic_state state;
	/*
	 * The stack pointer at a call that is not known to return. If it does not, the path runs on
	 * into the next function, and the stack is then misaligned by a return address.
	 */
	struct value call_sp;
	bool has_call_sp;
	bool has_called; /* from an unproved entry, only a call with an aligned stack counts */
	bool is_back_from_call;
};

typedef VECTOR(struct path) path_vector;

/* Follows every path once, those with fewer calls first. */
struct path_search {
	struct control_flow *flow;
	const struct arch *arch;
	const struct code_point *goal; /* NULL for the function's returns */
	bool is_entry_unproved;
	bool is_unbalanced; /* some call or return had the stack pointer where it cannot be */
	struct symbolic_memory memory;
	path_vector pending, after_calls;
	MAP(u64, struct value) visited; /* with the stack pointer there */
	MAP(u64, struct path) ends;
};

static void path_search__exit(struct path_search *search)
{
	symbolic_memory__exit(&search->memory);
	vector__free(&search->pending);
	vector__free(&search->after_calls);
	map__free(&search->visited);
	map__free(&search->ends);
}

static struct path first_path(struct path_search *search, u64 address)
{
	struct path path = { .address = address };

	search->arch = search->flow->file->arch;
	symbolic_state__init(&path.state, &search->memory);
	return path;
}

/* How far the CFA is above the stack pointer when a function is entered, or returns. */
static s32 return_address_size(const struct arch *arch)
{
	return arch->link_register ? 0 : arch->word_size;
}

static bool are_misaligned(struct value a, struct value b)
{
	return a.base == b.base && ((u32)a.offset - (u32)b.offset) % STACK_ALIGNMENT;
}

/* False if the path adds nothing. One that brings another stack pointer goes on, to spread that. */
static bool visit(struct path_search *search, struct path *path)
{
	size_t nr_visited = search->visited.count;
	struct value *sp = &path->state.regs[search->arch->sp];
	struct value *before = map__at(&search->visited, path->address);

	if (search->visited.count == nr_visited) {
		if (before->base == BASE_VARYING || value__equal(*before, *sp))
			return false;
		/* That call does not return, and this code follows it by chance. */
		if (before->base == sp->base && path->is_back_from_call)
			return false;
		/* Two registers both lead to the frame. */
		if (!search->goal && before->base != sp->base && before->base < BASE_ZERO &&
		    sp->base < BASE_ZERO)
			return false;
		*sp = (struct value){ .base = BASE_VARYING };
	}
	*before = *sp;
	return search->visited.count < SEARCH_LIMIT;
}

/* Takes a path that is at the address after a call. */
static void pass_call(struct path_search *search, struct path *path, u64 target)
{
	const struct arch *arch = search->arch;
	struct value *sp = &path->state.regs[arch->sp];
	struct callee callee = control_flow__callee(search->flow, target);
	bool is_goal = search->goal && !search->goal->is_exact && search->goal->pc == path->address;

	/* Compilers and assembly may call a function of their own without aligning the stack. */
	bool must_be_aligned =
		callee.outcome != OUTCOME_RETURNS || (is_goal && search->is_entry_unproved);
	bool is_misaligned = path->has_call_sp && are_misaligned(path->call_sp, *sp);

	if (must_be_aligned && is_misaligned) {
		search->is_unbalanced = true;
		return;
	}
	path->has_called |=
		!search->is_entry_unproved || (!is_misaligned && path->call_sp.base == sp->base);
	if (must_be_aligned && !path->has_call_sp) {
		path->call_sp = *sp;
		path->has_call_sp = true;
	}
	symbolic_state__clobber(&path->state, ~(arch->callee_saved | (u32)BIT(arch->sp)));
	if (is_goal)
		*map__at(&search->ends, path->address) = *path;
	/* Without symbols, padding after a call is the only sign that the next function follows. */
	if (search->is_entry_unproved &&
	    control_flow__instruction(search->flow, path->address).control == CONTROL_PADDING)
		return;
	*sp = value__plus(*sp, callee.popped);
	path->is_back_from_call = true;
	if (control_flow__may_return_to(search->flow, target, path->address))
		vector__push(&search->after_calls, *path);
}

/* A jump through a register is a switch, unless the stack shows that the frame is gone. */
static bool is_tail_call(const struct path_search *search, const struct path *path)
{
	struct value sp = path->state.regs[search->arch->sp];

	return path->has_call_sp && path->call_sp.base == sp.base &&
	       sp.offset > path->call_sp.offset;
}

static void add_end(struct path_search *search, const struct path *path)
{
	if (!search->goal)
		*map__at(&search->ends, path->address) = *path;
}

/* From the entry, a jump to another function with nothing on the stack is of no interest. */
static bool leaves_function(struct path_search *search, const struct path *path, u64 target)
{
	struct value entry_sp = { .base = search->arch->sp };

	if (!search->goal || !value__equal(path->state.regs[search->arch->sp], entry_sp))
		return false;

	const struct symbol *function = binary__function_at(search->flow->binary, target);

	return function && (search->goal->pc < function->start || search->goal->pc > function->end);
}

static void follow(struct path_search *search, struct path path)
{
	const struct code_point *goal = search->goal;
	const struct value *sp = &path.state.regs[search->arch->sp];

	while (visit(search, &path)) {
		struct effects effects = control_flow__instruction(search->flow, path.address);

		if (goal && sp->base == search->arch->sp && sp->offset > 0)
			return;
		if (goal && goal->is_exact && goal->pc == path.address)
			*map__at(&search->ends, path.address) = path;
		symbolic_state__apply(&path.state, &effects);
		path.address += effects.length;
		path.is_back_from_call &= effects.control == CONTROL_PADDING;
		switch (effects.control) {
		case CONTROL_CALL:
			pass_call(search, &path, effects.target);
			return;
		case CONTROL_BRANCH:
			vector__push(&search->pending, path)->address = effects.target;
			break;
		case CONTROL_JUMP:
			if (!effects.target && is_tail_call(search, &path))
				add_end(search, &path);
			if (!effects.target || leaves_function(search, &path, effects.target))
				return;
			path.address = effects.target;
			break;
		case CONTROL_STUB_JUMP:
		case CONTROL_RETURN:
			search->is_unbalanced |= sp->base == search->arch->sp && sp->offset;
			add_end(search, &path);
			return;
		case CONTROL_TRAP:
			return;
		default:
			break;
		}
	}
}

/* Follows the paths as far as their next calls. False if there were none. */
static bool follow_to_calls(struct path_search *search)
{
	vector__append(&search->pending, search->after_calls.data, search->after_calls.count);
	search->after_calls.count = 0;
	if (!search->pending.count || search->visited.count >= SEARCH_LIMIT)
		return false;
	while (search->pending.count)
		follow(search, search->pending.data[--search->pending.count]);
	return true;
}

static void set_slot(struct frame_layout *layout, u8 reg, struct value slot, struct value cfa)
{
	layout->saved |= (u32)BIT(reg);
	layout->slots[reg] = value__plus(slot, -(s64)cfa.offset).offset;
}

static u32 registers_to_recover(const struct arch *arch)
{
	return arch->callee_saved | (u32)BIT(arch->return_address);
}

/* At a return, each register has the caller's value, and shows where that came from. */
static bool layout_at_return(const struct path_search *search, const struct path *path,
			     struct frame_layout *layout)
{
	const struct arch *arch = search->arch;
	struct symbolic_state state = path->state;
	struct value cfa = value__plus(state.regs[arch->sp], return_address_size(arch)), slot;

	if (!arch->link_register)
		state.regs[arch->return_address] =
			symbolic_state__load(&state, state.regs[arch->sp]);
	*layout = (struct frame_layout){ .cfa_reg = (u8)cfa.base, .cfa_offset = cfa.offset };
	if (symbolic_memory__source(&search->memory, cfa, &slot) && slot.base < BASE_ZERO) {
		layout->cfa_reg = (u8)slot.base;
		layout->is_cfa_loaded = true;
		layout->load_offset = slot.offset;
	} else if (cfa.base >= BASE_ZERO) {
		return false;
	}
	for (u32 left = registers_to_recover(arch); left; left &= left - 1) {
		u8 reg = (u8)__builtin_ctz(left);
		struct value value = state.regs[reg];

		if (symbolic_memory__source(&search->memory, value, &slot) && !value.offset &&
		    slot.base == cfa.base && slot.offset < cfa.offset)
			set_slot(layout, reg, slot, cfa);
		else if (!value__equal(value, (struct value){ .base = reg }))
			layout->lost |= (u32)BIT(reg);
	}
	return !(layout->lost & BIT(arch->return_address)) &&
	       !(path->has_call_sp && are_misaligned(path->call_sp, cfa)) &&
	       !(cfa.base == arch->sp && cfa.offset < return_address_size(arch));
}

enum evidence {
	EVIDENCE_NONE,
	EVIDENCE_IF_CALLS_RETURN,
	EVIDENCE_CERTAIN,
};

static enum evidence from_returns(struct control_flow *flow, struct code_point point,
				  struct frame_layout *layout)
{
	SCOPED(path_search) search = { .flow = flow };
	struct path start = first_path(&search, point.pc);
	enum evidence evidence = EVIDENCE_NONE;

	if (point.is_exact)
		vector__push(&search.pending, start);
	else
		pass_call(&search, &start, derive__call_before(flow->file, point.pc).target);
	while (!evidence && follow_to_calls(&search)) {
		vector__for_each(end, &search.ends) {
			struct frame_layout found;

			if (!layout_at_return(&search, &end->value, &found))
				continue;
			if (!evidence)
				*layout = found;
			else if (found.cfa_reg == layout->cfa_reg &&
				 found.cfa_offset != layout->cfa_offset)
				return EVIDENCE_NONE;
			evidence =
				end->value.has_called ? EVIDENCE_IF_CALLS_RETURN : EVIDENCE_CERTAIN;
		}
	}
	return evidence;
}

static enum frame_pointer_use frame_pointer_use(const struct arch *arch,
						const struct symbolic_state *state)
{
	struct value fp = state->regs[arch->fp], callers = { .base = arch->fp };
	struct value return_address =
		arch->link_register
			? (struct value){ .base = arch->return_address }
			: symbolic_state__load(state, (struct value){ .base = arch->sp });

	if (value__equal(fp, callers))
		return FP_UNTOUCHED;
	return value__equal(symbolic_state__load(state, fp), callers) &&
			       value__equal(symbolic_state__load(state,
								 value__plus(fp, arch->word_size)),
					    return_address)
		       ? FP_LINKED
		       : FP_UNKNOWN;
}

/*
 * Code that aligns the stack keeps the old stack pointer in the new frame. If it then moves the
 * stack pointer in a loop, within one unit of alignment, rounding down finds that frame again.
 */
static void find_saved_sp(const struct arch *arch, const struct symbolic_state *state,
			  struct frame_layout *layout)
{
	struct value sp = state->regs[arch->sp], slot;

	if (!state->aligned_bits ||
	    !symbolic_state__find_copy(state, (struct value){ .base = arch->sp },
				       state->aligned_base, &slot))
		return;
	if (sp.base == slot.base) {
		layout->load_offset = value__plus(slot, -(s64)sp.offset).offset;
	} else if (sp.base == BASE_VARYING && (u32)slot.offset < state->aligned_bits) {
		layout->ignored_bits = state->aligned_bits;
		layout->load_offset = slot.offset;
	} else {
		return;
	}
	layout->cfa_reg = arch->sp;
	layout->is_cfa_loaded = true;
	layout->cfa_offset = return_address_size(arch);
}

/* On a path from the entry, the caller's registers are where they were stored. */
static bool layout_at_goal(const struct arch *arch, const struct symbolic_state *state,
			   bool prefers_fp, struct frame_layout *layout)
{
	struct value cfa = { .base = arch->sp, .offset = return_address_size(arch) }, slot;
	struct value sp = state->regs[arch->sp];

	*layout = (struct frame_layout){ .cfa_reg = NO_REG,
					 .frame_pointer = frame_pointer_use(arch, state) };
	if (sp.base == cfa.base)
		layout->cfa_reg = arch->sp;
	if (layout->frame_pointer == FP_LINKED && state->regs[arch->fp].base == cfa.base &&
	    (prefers_fp || sp.base != cfa.base))
		layout->cfa_reg = arch->fp;
	if (layout->cfa_reg != NO_REG)
		layout->cfa_offset =
			value__plus(cfa, -(s64)state->regs[layout->cfa_reg].offset).offset;
	else
		find_saved_sp(arch, state, layout);
	for (u32 left = registers_to_recover(arch); left; left &= left - 1) {
		u8 reg = (u8)__builtin_ctz(left);
		struct value callers = { .base = reg };
		bool is_unchanged = value__equal(state->regs[reg], callers);

		if (reg == arch->return_address && !arch->link_register)
			set_slot(layout, reg, (struct value){ .base = arch->sp }, cfa);
		else if (symbolic_state__find_copy(state, callers, cfa.base, &slot) &&
			 !(is_unchanged && sp.base == cfa.base && slot.offset < sp.offset))
			set_slot(layout, reg, slot, cfa);
		else if (!is_unchanged)
			layout->lost |= (u32)BIT(reg);
	}
	return !(layout->lost & BIT(arch->return_address));
}

struct entry_point {
	u64 address;
	bool is_unproved; /* it counts only if a call on the way has the stack aligned */
	bool prefers_fp;  /* which holds even where callees take arguments off the stack */
};

static bool from_entry(struct control_flow *flow, struct entry_point entry, struct code_point point,
		       struct frame_layout *layout)
{
	SCOPED(path_search)
	search = { .flow = flow, .goal = &point, .is_entry_unproved = entry.is_unproved };
	struct path start = first_path(&search, entry.address);

	start.has_call_sp = entry.is_unproved;
	start.call_sp =
		value__plus(start.state.regs[search.arch->sp], return_address_size(search.arch));
	for (vector__push(&search.pending, start); follow_to_calls(&search);)
		;

	const struct path *end = map__find(&search.ends, point.pc);

	if (!end || search.visited.count >= SEARCH_LIMIT ||
	    (entry.is_unproved && !end->has_called) ||
	    !layout_at_goal(search.arch, &end->state, entry.prefers_fp, layout))
		return false;
	return !(search.arch->callees_may_pop && search.is_unbalanced &&
		 layout->cfa_reg == search.arch->sp);
}

bool derive__layout_from_entry(struct control_flow *flow, u64 entry, struct code_point point,
			       struct frame_layout *layout)
{
	return from_entry(flow, (struct entry_point){ .address = entry }, point, layout);
}

/* Lists the addresses before `pc` that nothing nearby runs or jumps into. */
static void list_possible_entries(struct control_flow *flow, u64 pc, u64_vector *entries)
{
	AUTO_MAP MAP(u64, bool) targets = { 0 };
	size_t nr_kept = 0;
	bool is_after_end = false;

	for (u64 address = pc - MIN(pc, ENTRY_DISTANCE); address < pc + ENTRY_DISTANCE;) {
		struct effects effects = control_flow__instruction(flow, address);
		u64 next = address + effects.length;

		if (is_after_end && effects.control != CONTROL_PADDING && address < pc)
			vector__push(entries, address);
		if (effects.target && effects.control != CONTROL_CALL)
			*map__at(&targets, effects.target) = true;
		if (effects.control == CONTROL_CALL)
			is_after_end = address < pc &&
				       !control_flow__may_return_to(flow, effects.target, next);
		else if (effects.control != CONTROL_PADDING)
			is_after_end = effects.control >= CONTROL_JUMP;
		address = next;
	}
	vector__for_each(entry, entries)
		if (!map__find(&targets, *entry))
			entries->data[nr_kept++] = *entry;
	entries->count = nr_kept;
}

static bool from_possible_entries(struct control_flow *flow, struct code_point point,
				  struct frame_layout *layout)
{
	AUTO_VECTOR u64_vector entries = { 0 };

	list_possible_entries(flow, point.pc, &entries);
	for (size_t i = 1; i <= MIN(entries.count, MAX_ENTRY_CANDIDATES); i++) {
		struct entry_point entry = { .address = entries.data[entries.count - i],
					     .is_unproved = true,
					     .prefers_fp = true };

		if (from_entry(flow, entry, point, layout))
			return layout->cfa_reg != NO_REG;
	}
	return false;
}

/*
 * A switch's jump leads to no known place. But the branch before it, which checks the range, does,
 * and the frame is the same there.
 */
static bool from_last_branch(struct control_flow *flow, u64 pc, struct frame_layout *layout)
{
	const struct arch *arch = flow->file->arch;
	u64 address = pc - MIN(pc, SYNC_DISTANCE), branch = 0;
	u32 written = 0;

	while (address < pc) {
		struct effects effects = control_flow__instruction(flow, address);

		written =
			effects.control == CONTROL_NEXT ? written | effects__written(&effects) : 0;
		if (effects.control != CONTROL_NEXT)
			branch = effects.control == CONTROL_BRANCH ? address : 0;
		address += effects.length;
	}
	if (!branch || address != pc || (written & BIT(arch->sp)) ||
	    !from_returns(flow, (struct code_point){ .pc = branch, .is_exact = true }, layout))
		return false;
	layout->lost |= written & registers_to_recover(arch) & ~layout->saved;
	return !(written & BIT(layout->cfa_reg)) && !(layout->lost & BIT(arch->return_address));
}

bool derive__layout(struct control_flow *flow, u64 entry, struct code_point point,
		    struct frame_layout *layout)
{
	enum evidence evidence = from_returns(flow, point, layout);
	struct frame_layout found;

	if (evidence == EVIDENCE_CERTAIN)
		return true;
	if (!entry)
		return evidence || (point.is_exact && from_last_branch(flow, point.pc, layout)) ||
		       from_possible_entries(flow, point, layout);
	if (!from_entry(flow, (struct entry_point){ .address = entry, .prefers_fp = true }, point,
			&found))
		return evidence;
	if (found.cfa_reg != NO_REG) {
		*layout = found;
		return true;
	}
	/* The stack pointer differs by path, so some call on the way may not return after all. */
	return evidence && (layout->is_cfa_loaded || layout->cfa_reg != flow->file->arch->sp);
}

/*
 * Whether the code runs straight from the entry point to `pc`. It may start by jumping over data.
 */
static bool starts_process(struct control_flow *flow, struct code_point point)
{
	u64 address = flow->file->header.e_entry;

	for (size_t i = 0; address && i < MAX_START_CODE; i++) {
		struct effects effects = control_flow__instruction(flow, address);
		u64 next = address + effects.length;

		if (point.pc == (point.is_exact ? address : next))
			return true;
		if (effects.control == CONTROL_CALL &&
		    !control_flow__may_return_to(flow, effects.target, next))
			break;
		address = effects.control == CONTROL_JUMP  ? effects.target
			  : effects.control > CONTROL_JUMP ? 0
							   : next;
	}
	return false;
}

/* A new thread calls its function, and exits straight after. */
static bool starts_thread(struct control_flow *flow, u64 return_address)
{
	SCOPED(path_search) search = { .flow = flow };
	struct path path = first_path(&search, return_address);
	struct value exit = { .base = BASE_ZERO, .offset = search.arch->exit_syscall };

	for (size_t i = 0; i < MAX_START_CODE; i++) {
		struct effects effects = control_flow__instruction(flow, path.address);

		if (effects.control == CONTROL_SYSCALL)
			return value__equal(path.state.regs[search.arch->syscall_register], exit);
		if (effects.control != CONTROL_NEXT)
			break;
		symbolic_state__apply(&path.state, &effects);
		path.address += effects.length;
	}
	return false;
}

bool derive__is_outermost(struct control_flow *flow, struct code_point point)
{
	return starts_process(flow, point) ||
	       (!point.is_exact && !derive__call_before(flow->file, point.pc).target &&
		starts_thread(flow, point.pc));
}

struct call_site derive__call_before(const struct elf_file *file, u64 address)
{
	struct cursor before = elf_file__bytes_at(file, address - LONGEST_CALL, LONGEST_CALL);
	s64 distance = 0;
	bool is_call = cursor__left(&before) == LONGEST_CALL &&
		       file->arch->ends_with_call(before.at, &distance);

	return (struct call_site){ .is_call = is_call,
				   .target = distance ? address + (u64)distance : 0 };
}
