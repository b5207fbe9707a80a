#include "util/runtime/java/look-ahead.h"

/* A store further than this from the stack pointer is to something else. */
#define LARGEST_FRAME (64 * KIB)

enum {
	MOST_INSTRUCTIONS = 400
};

bool foreseen__read(const struct foreseen *thread, u64 address, u64 *word)
{
	for (size_t i = thread->nr_stores; i--;) {
		if (thread->stores[i].address == address) {
			*word = thread->stores[i].value;
			return thread->stores[i].is_known;
		}
	}
	return stack_copy__read(thread->stack, address, word);
}

static bool value_of(const struct foreseen *thread, u8 reg, u64 *value)
{
	bool is_known = registers__has(&thread->registers, reg);

	*value = is_known ? thread->registers.value[reg] : 0;
	return is_known;
}

static bool is_in_frame(const struct foreseen *thread, u64 address)
{
	return address - thread->registers.value[thread->arch->sp] + LARGEST_FRAME <
	       2 * LARGEST_FRAME;
}

/* A load that is not from the copy says nothing of whether the stack goes on past it. */
static bool load(const struct foreseen *thread, u64 address, u64 *word)
{
	struct stack_copy before = *thread->stack;
	bool is_known = foreseen__read(thread, address, word);

	*thread->stack = before;
	return is_known;
}

static void apply(struct foreseen *thread, const struct operation *operation)
{
	u64 base, index;
	bool has_base = value_of(thread, operation->base, &base) || operation->base == NO_REG;
	bool has_index = value_of(thread, operation->index, &index) || operation->index == NO_REG;
	bool is_known = has_base && has_index;
	u64 value = base + index * (u64)(s64)operation->scale + (u64)(s64)operation->offset;

	if (operation->kind == OPERATION_STORE) {
		if (!is_known || !is_in_frame(thread, value))
			return;

		typeof(&*thread->stores) store = &thread->stores[thread->nr_stores++];

		store->address = value;
		store->is_known = value_of(thread, operation->reg, &store->value);
		return;
	}
	if (operation->kind == OPERATION_LOAD) {
		is_known = is_known && load(thread, value, &value);
		thread->restores_fp |= operation->reg == thread->arch->fp;
	} else if (operation->kind == OPERATION_ALIGN) {
		value = base & (u64)(s64)operation->offset;
	}
	if (is_known)
		registers__set(&thread->registers, operation->reg, value);
	else
		thread->registers.known &= ~(u32)BIT(operation->reg);
}

static bool is_within(struct address_range code, u64 address)
{
	return address >= code.start && address < code.end;
}

/* Returns where the path goes on, or 0. */
static u64 follow(struct foreseen *thread, const struct effects *effects, u64 pc,
		  const struct look_plan *plan)
{
	u64 next = pc + effects->length;

	switch (effects->control) {
	case CONTROL_CALL:
		if (!plan->passes_calls)
			return 0;
		thread->registers.known &= thread->arch->callee_saved | (u32)BIT(thread->arch->sp);
		return next;
	case CONTROL_BRANCH:
		return plan->takes_branches && effects->target > pc &&
				       is_within(plan->blob->code, effects->target)
			       ? effects->target
			       : next;
	case CONTROL_JUMP:
	case CONTROL_STUB_JUMP:
		if (is_within(plan->blob->code, effects->target))
			return effects->target;
		thread->end = effects->target ? LOOK_JUMPS_OUT : LOOK_JUMPS_AWAY;
		if (!effects->target)
			value_of(thread, effects->target_reg, &thread->target);
		return 0;
	case CONTROL_RETURN:
		thread->end = LOOK_RETURNS;
		return 0;
	case CONTROL_TRAP:
		return 0;
	default:
		return next;
	}
}

void foreseen__run(struct foreseen *thread, struct jvm *jvm, u64 pc, const struct look_plan *plan)
{
	u32 patience = plan->patience;

	thread->end = LOOK_STOPS;
	for (u32 i = 0; i < MOST_INSTRUCTIONS && patience && is_within(plan->blob->code, pc) &&
			thread->nr_stores + MAX_OPERATIONS <= MOST_FORESEEN_STORES;
	     i++) {
		struct effects effects;

		if (!blob__decode(plan->blob, jvm, pc, &effects) ||
		    (!i && effects.control == CONTROL_TRAP)) {
			thread->end = LOOK_FAILS;
			return;
		}
		pc = follow(thread, &effects, pc, plan);
		if (!pc)
			return;
		for (size_t n = 0; n < effects.nr_operations; n++)
			apply(thread, &effects.operations[n]);
		thread->registers.known &= ~effects.clobbered;
		if (effects__written(&effects) & BIT(thread->arch->sp))
			patience = plan->patience;
		else
			patience -= effects.control != CONTROL_PADDING;
	}
}
