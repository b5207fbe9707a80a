/* The DWARF expressions of call frames, on made-up registers and stacks. */
#include "unit.h"

#include "util/unwind/expression.h"

#include <dwarf.h>

enum {
	SP = 7,
	PC = 16,
	UNKNOWN_REGISTER = 3,
	STACK_START = 0x7000,
	CFA = 0x9000
};

#define FAILS UINT64_C(0xdeadbeef)

static const u64 stack_words[] = { 11, 22, 33 };

static u64 run(struct expression expression, u64 pc)
{
	struct registers registers = { 0 };
	struct stack_copy stack = { .start = STACK_START,
				    .bytes = (const u8 *)stack_words,
				    .size = sizeof(stack_words),
				    .word_size = sizeof(u64) };
	u64 result;

	registers__set(&registers, SP, STACK_START);
	registers__set(&registers, PC, pc);
	return expression__evaluate(expression, &registers, CFA, &stack, &result) ? result : FAILS;
}

#define check(expected, ...)                                                                      \
	do {                                                                                      \
		const Dwarf_Op operations[] = { __VA_ARGS__ };                                    \
		assert_int_equal(run((struct expression){ operations, COUNT_OF(operations) }, 0), \
				 expected);                                                       \
	} while (0)

/* A stub is 16 bytes long, and has pushed a word from its eleventh byte on. */
static void a_plt_stub_has_two_frames(void **state)
{
	static const Dwarf_Op operations[] = {
		{ .atom = DW_OP_breg7, .number = 8 },
		{ .atom = DW_OP_breg16 },
		{ .atom = DW_OP_lit15 },
		{ .atom = DW_OP_and },
		{ .atom = DW_OP_lit11 },
		{ .atom = DW_OP_ge },
		{ .atom = DW_OP_lit3 },
		{ .atom = DW_OP_shl },
		{ .atom = DW_OP_plus },
	};
	struct expression rule = { .operations = operations, .count = COUNT_OF(operations) };

	assert_int_equal(run(rule, 0x102a), STACK_START + 8);
	assert_int_equal(run(rule, 0x102b), STACK_START + 16);
}

static void registers_and_the_stack_are_read(void **state)
{
	check(STACK_START - 8, { .atom = DW_OP_breg7, .number = (u64)-8 });
	check(STACK_START + 4, { .atom = DW_OP_bregx, .number = SP, .number2 = 4 });
	check(STACK_START, { .atom = DW_OP_regx, .number = SP, .number2 = 4 });
	check(CFA + 5, { .atom = DW_OP_call_frame_cfa }, { .atom = DW_OP_plus_uconst, .number = 5 },
	      { .atom = DW_OP_stack_value });
	check(33, { .atom = DW_OP_breg7, .number = 16 }, { .atom = DW_OP_deref });
}

static void operands_keep_their_order_and_sign(void **state)
{
	check(5, { .atom = DW_OP_lit7 }, { .atom = DW_OP_lit2 }, { .atom = DW_OP_minus });
	check(600, { .atom = DW_OP_const2u, .number = 300 }, { .atom = DW_OP_lit2 },
	      { .atom = DW_OP_mul });
	check(7, { .atom = DW_OP_lit6 }, { .atom = DW_OP_lit3 }, { .atom = DW_OP_or });
	check(3, { .atom = DW_OP_lit12 }, { .atom = DW_OP_lit2 }, { .atom = DW_OP_shr });
	check(1, { .atom = DW_OP_consts, .number = (u64)-1 }, { .atom = DW_OP_lit0 },
	      { .atom = DW_OP_lt });
	check(0, { .atom = DW_OP_consts, .number = (u64)-1 }, { .atom = DW_OP_lit0 },
	      { .atom = DW_OP_ge });
	check(1, { .atom = DW_OP_lit1 }, { .atom = DW_OP_lit2 }, { .atom = DW_OP_drop });
}

static void what_is_unknown_fails(void **state)
{
	check(FAILS, { .atom = DW_OP_breg0 + UNKNOWN_REGISTER });
	check(FAILS, { .atom = DW_OP_bregx, .number = UINT64_MAX });
	check(FAILS, { .atom = DW_OP_breg7, .number = 17 }, { .atom = DW_OP_deref });
	check(FAILS, { .atom = DW_OP_breg7, .number = (u64)-1 }, { .atom = DW_OP_deref });
	check(FAILS, { .atom = DW_OP_lit1 }, { .atom = DW_OP_lit1 }, { .atom = DW_OP_call_ref });
}

static void too_few_or_too_many_values_fail(void **state)
{
	Dwarf_Op many[100];

	array__for_each(operation, many)
		*operation = (Dwarf_Op){ .atom = DW_OP_lit1 };
	assert_int_equal(run((struct expression){ .operations = many, .count = COUNT_OF(many) }, 0),
			 FAILS);
	assert_int_equal(run((struct expression){ .operations = many, .count = 0 }, 0), FAILS);
	check(FAILS, { .atom = DW_OP_lit1 }, { .atom = DW_OP_plus });
	check(FAILS, { .atom = DW_OP_drop }, { .atom = DW_OP_lit1 });
}

RUN_TESTS(TEST(a_plt_stub_has_two_frames), TEST(registers_and_the_stack_are_read),
	  TEST(operands_keep_their_order_and_sign), TEST(what_is_unknown_fails),
	  TEST(too_few_or_too_many_values_fail))
