#include "util/unwind/expression.h"

#include <dwarf.h>

enum {
	STACK_DEPTH = 16
};

struct evaluation {
	u64 values[STACK_DEPTH];
	size_t depth;
	bool failed;
};

static void push(struct evaluation *state, u64 value)
{
	if (state->depth == STACK_DEPTH)
		state->failed = true;
	else
		state->values[state->depth++] = value;
}

static u64 pop(struct evaluation *state)
{
	state->failed |= !state->depth;
	return state->depth ? state->values[--state->depth] : 0;
}

static void push_register(struct evaluation *state, const struct registers *registers, u64 number,
			  u64 offset)
{
	if (registers__has(registers, number))
		push(state, registers->value[number] + offset);
	else
		state->failed = true;
}

static bool combine(unsigned int operation, u64 a, u64 b, u64 *result)
{
	switch (operation) {
	case DW_OP_plus:
		*result = a + b;
		return true;
	case DW_OP_minus:
		*result = a - b;
		return true;
	case DW_OP_mul:
		*result = a * b;
		return true;
	case DW_OP_and:
		*result = a & b;
		return true;
	case DW_OP_or:
		*result = a | b;
		return true;
	case DW_OP_shl:
		*result = a << b % 64;
		return true;
	case DW_OP_shr:
		*result = a >> b % 64;
		return true;
	case DW_OP_ge:
		*result = (s64)a >= (s64)b;
		return true;
	case DW_OP_lt:
		*result = (s64)a < (s64)b;
		return true;
	default:
		return false;
	}
}

bool expression__evaluate(struct expression expression, const struct registers *registers, u64 cfa,
			  struct stack_copy *stack, u64 *result)
{
	struct evaluation state = { 0 };

	for (size_t i = 0; i < expression.count && !state.failed; i++) {
		const Dwarf_Op *op = &expression.operations[i];
		u64 value = 0;

		switch (op->atom) {
		case DW_OP_lit0 ... DW_OP_lit31:
			push(&state, op->atom - DW_OP_lit0);
			break;
		case DW_OP_const1u ... DW_OP_consts:
			push(&state, op->number);
			break;
		case DW_OP_breg0 ... DW_OP_breg31:
			push_register(&state, registers, op->atom - DW_OP_breg0, op->number);
			break;
		case DW_OP_bregx:
		case DW_OP_regx:
			push_register(&state, registers, op->number,
				      op->atom == DW_OP_bregx ? op->number2 : 0);
			break;
		case DW_OP_call_frame_cfa:
			push(&state, cfa);
			break;
		case DW_OP_plus_uconst:
			push(&state, pop(&state) + op->number);
			break;
		case DW_OP_deref:
			state.failed |= !stack_copy__read(stack, pop(&state), &value);
			push(&state, value);
			break;
		case DW_OP_drop:
			pop(&state);
			break;
		case DW_OP_stack_value:
			break;
		default:
			value = pop(&state);
			state.failed |= !combine(op->atom, pop(&state), value, &value);
			push(&state, value);
			break;
		}
	}
	*result = pop(&state);
	return !state.failed;
}
