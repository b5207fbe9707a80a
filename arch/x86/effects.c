#include "arch/effects.h"

#include "arch/x86/zydis.h"

#include <pthread.h>

enum {
	SCRATCH = 31, /* a DWARF number that no general register has */
	SYSCALL_VECTOR = 0x80,
};

struct mode {
	ZydisDecoder zydis;
	ZydisRegister first_register;
	u8 word_size, sp, fp;
	u8 dwarf_numbers[16]; /* in the order of the encoding */
};

/* Set once, by load_library(). */
static typeof(&ZydisDecoderDecodeFull) decode_full;
static struct mode mode_32 = {
	.first_register = ZYDIS_REGISTER_EAX,
	.word_size = 4,
	.sp = 4,
	.fp = 5,
	.dwarf_numbers = { 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15 },
};
static struct mode mode_64 = {
	.first_register = ZYDIS_REGISTER_RAX,
	.word_size = 8,
	.sp = 7,
	.fp = 6,
	.dwarf_numbers = { 0, 2, 1, 3, 7, 6, 4, 5, 8, 9, 10, 11, 12, 13, 14, 15 },
};

static void load_library(void)
{
	void *library;
	AUTO(error) *error = zydis__open(&library);

	if (error)
		return;

	typeof(&ZydisDecoderInit) init = LIBRARY_FUNCTION(library, ZydisDecoderInit);

	init(&mode_32.zydis, ZYDIS_MACHINE_MODE_LONG_COMPAT_32, ZYDIS_STACK_WIDTH_32);
	init(&mode_64.zydis, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	decode_full = LIBRARY_FUNCTION(library, ZydisDecoderDecodeFull);
}

/* The general register that this is, or is a part of. Else NO_REG. */
static u8 enclosing(const struct mode *mode, ZydisRegister reg)
{
	/* Zydis lists al to bl, ah to bh and spl to r15b, and then 16 of each larger size. */
	if (reg >= ZYDIS_REGISTER_AL && reg <= ZYDIS_REGISTER_BL)
		return mode->dwarf_numbers[reg - ZYDIS_REGISTER_AL];
	if (reg >= ZYDIS_REGISTER_AH && reg <= ZYDIS_REGISTER_R15B)
		return mode->dwarf_numbers[reg - ZYDIS_REGISTER_AH];
	if (reg >= ZYDIS_REGISTER_AX && reg <= ZYDIS_REGISTER_R15)
		return mode->dwarf_numbers[(reg - ZYDIS_REGISTER_AX) % 16];
	return NO_REG;
}

static u8 whole(const struct mode *mode, ZydisRegister reg)
{
	return reg - mode->first_register < COUNT_OF(mode->dwarf_numbers) ? enclosing(mode, reg)
									  : NO_REG;
}

static u8 whole_operand(const struct mode *mode, const ZydisDecodedOperand *operand)
{
	return operand->type == ZYDIS_OPERAND_TYPE_REGISTER ? whole(mode, operand->reg.value)
							    : NO_REG;
}

/* Adds the operation if the operand is memory at an offset from a register. */
static bool add_access(const struct mode *mode, enum operation_kind kind, u8 reg,
		       const ZydisDecodedOperand *operand, struct effects *effects)
{
	return operand->type == ZYDIS_OPERAND_TYPE_MEMORY && reg != NO_REG &&
	       whole(mode, operand->mem.base) != NO_REG &&
	       operand->mem.index == ZYDIS_REGISTER_NONE &&
	       operand->mem.segment != ZYDIS_REGISTER_FS &&
	       operand->mem.segment != ZYDIS_REGISTER_GS &&
	       effects__add(effects, kind, reg, whole(mode, operand->mem.base),
			    operand->mem.disp.value);
}

static bool describe_move(const struct mode *mode, const ZydisDecodedOperand *operands,
			  struct effects *effects)
{
	u8 to = whole_operand(mode, &operands[0]), from = whole_operand(mode, &operands[1]);

	/* Constants serve as sizes and system call numbers, so a part stands for its register. */
	if (operands[0].type == ZYDIS_OPERAND_TYPE_REGISTER &&
	    operands[1].type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
		return effects__add(effects, OPERATION_SET, enclosing(mode, operands[0].reg.value),
				    NO_REG, operands[1].imm.value.s);
	if (to != NO_REG && from != NO_REG)
		return effects__add(effects, OPERATION_SET, to, from, 0);
	return add_access(mode, OPERATION_LOAD, to, &operands[1], effects) ||
	       add_access(mode, OPERATION_STORE, from, &operands[0], effects);
}

static bool describe_sum(const struct mode *mode, const ZydisDecodedOperand *operands, s32 sign,
			 struct effects *effects)
{
	u8 to = whole_operand(mode, &operands[0]), from = whole_operand(mode, &operands[1]);

	if (to != NO_REG && operands[1].type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
		return effects__add(effects, OPERATION_SET, to, to, sign * operands[1].imm.value.s);
	if (to == NO_REG || from == NO_REG)
		return false;

	struct operation *sum = effects__add(effects, OPERATION_SET, to, to, 0);

	sum->index = from;
	sum->scale = sign;
	return true;
}

static void describe_push(const struct mode *mode, u8 reg, s64 size, struct effects *effects)
{
	effects__add(effects, OPERATION_STORE, reg, mode->sp, -size);
	effects__add(effects, OPERATION_SET, mode->sp, mode->sp, -size);
}

static void describe_pop(const struct mode *mode, u8 reg, s64 size, struct effects *effects)
{
	effects__add(effects, OPERATION_SET, mode->sp, mode->sp, size);
	if (reg != NO_REG)
		effects__add(effects, OPERATION_LOAD, reg, mode->sp, -size);
}

/* False if operations cannot express it. */
static bool describe_data(const struct mode *mode, const ZydisDecodedInstruction *instruction,
			  const ZydisDecodedOperand *operands, struct effects *effects)
{
	u8 first = instruction->operand_count_visible ? whole_operand(mode, operands) : NO_REG;
	s64 size = instruction->operand_width / 8;

	switch (instruction->mnemonic) {
	case ZYDIS_MNEMONIC_PUSH:
		if (add_access(mode, OPERATION_LOAD, SCRATCH, operands, effects))
			first = SCRATCH;
		/* fall through */
	case ZYDIS_MNEMONIC_PUSHFD:
	case ZYDIS_MNEMONIC_PUSHFQ:
		describe_push(mode, first, size, effects);
		return true;
	case ZYDIS_MNEMONIC_POP:
	case ZYDIS_MNEMONIC_POPFD:
	case ZYDIS_MNEMONIC_POPFQ:
		describe_pop(mode, first, size, effects);
		return true;
	case ZYDIS_MNEMONIC_LEAVE:
		effects__add(effects, OPERATION_SET, mode->sp, mode->fp, 0);
		describe_pop(mode, mode->fp, mode->word_size, effects);
		return true;
	case ZYDIS_MNEMONIC_MOV:
		return describe_move(mode, operands, effects);
	case ZYDIS_MNEMONIC_LEA:
		return add_access(mode, OPERATION_SET, first, &operands[1], effects);
	case ZYDIS_MNEMONIC_ADD:
		return describe_sum(mode, operands, 1, effects);
	case ZYDIS_MNEMONIC_SUB:
		return describe_sum(mode, operands, -1, effects);
	case ZYDIS_MNEMONIC_AND:
		return first == mode->sp && operands[1].type == ZYDIS_OPERAND_TYPE_IMMEDIATE &&
		       effects__add(effects, OPERATION_ALIGN, first, first,
				    operands[1].imm.value.s);
	case ZYDIS_MNEMONIC_INC:
		return first != NO_REG && effects__add(effects, OPERATION_SET, first, first, 1);
	case ZYDIS_MNEMONIC_XOR:
		return operands[0].type == ZYDIS_OPERAND_TYPE_REGISTER &&
		       operands[1].type == ZYDIS_OPERAND_TYPE_REGISTER &&
		       operands[0].reg.value == operands[1].reg.value &&
		       effects__add(effects, OPERATION_SET, enclosing(mode, operands[0].reg.value),
				    NO_REG, 0);
	default:
		return false;
	}
}

static bool is_pointer_slot(const ZydisDecodedOperand *operand)
{
	return operand->type == ZYDIS_OPERAND_TYPE_MEMORY &&
	       operand->mem.index == ZYDIS_REGISTER_NONE &&
	       (operand->mem.base == ZYDIS_REGISTER_RIP ||
		operand->mem.base == ZYDIS_REGISTER_NONE);
}

static enum control_kind control_of(const ZydisDecodedInstruction *instruction,
				    const ZydisDecodedOperand *operands)
{
	switch (instruction->mnemonic) {
	case ZYDIS_MNEMONIC_NOP:
		return CONTROL_PADDING;
	case ZYDIS_MNEMONIC_LEA: /* the long nop of 32-bit code */
		return operands[0].reg.value == operands[1].mem.base &&
				       !operands[1].mem.disp.value &&
				       operands[1].mem.index == ZYDIS_REGISTER_NONE
			       ? CONTROL_PADDING
			       : CONTROL_NEXT;
	case ZYDIS_MNEMONIC_SYSCALL:
		return CONTROL_SYSCALL;
	case ZYDIS_MNEMONIC_INT:
		return operands->imm.value.u == SYSCALL_VECTOR ? CONTROL_SYSCALL : CONTROL_TRAP;
	case ZYDIS_MNEMONIC_CALL:
		return CONTROL_CALL;
	case ZYDIS_MNEMONIC_JMP:
		return is_pointer_slot(operands) ? CONTROL_STUB_JUMP : CONTROL_JUMP;
	case ZYDIS_MNEMONIC_RET:
		return CONTROL_RETURN;
	case ZYDIS_MNEMONIC_HLT:
	case ZYDIS_MNEMONIC_INT3:
	case ZYDIS_MNEMONIC_UD0:
	case ZYDIS_MNEMONIC_UD1:
	case ZYDIS_MNEMONIC_UD2:
		return CONTROL_TRAP;
	default:
		return instruction->raw.imm[0].is_relative ? CONTROL_BRANCH : CONTROL_NEXT;
	}
}

static u32 written_registers(const struct mode *mode, const ZydisDecodedInstruction *instruction,
			     const ZydisDecodedOperand *operands)
{
	u32 written = 0;

	for (const ZydisDecodedOperand *operand = operands;
	     operand < operands + instruction->operand_count; operand++)
		if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
		    (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) &&
		    enclosing(mode, operand->reg.value) != NO_REG)
			written |= (u32)BIT(enclosing(mode, operand->reg.value));
	return written;
}

static bool decode(const struct mode *mode, const u8 *bytes, size_t size, u64 address,
		   struct effects *effects)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	ZydisDecodedInstruction instruction;
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];

	pthread_once(&once, load_library);
	if (!decode_full ||
	    !ZYAN_SUCCESS(decode_full(&mode->zydis, bytes, size, &instruction, operands)))
		return false;

	u64 next = address + instruction.length;

	*effects = (struct effects){
		.length = instruction.length,
		.control = control_of(&instruction, operands),
		.target_reg = instruction.operand_count ? whole_operand(mode, operands) : NO_REG,
		.target = instruction.raw.imm[0].is_relative
				  ? next + (u64)instruction.raw.imm[0].value.s
				  : 0,
	};
	if (effects->control == CONTROL_RETURN) {
		effects->popped = (u16)instruction.raw.imm[0].value.u;
	} else if (effects->control == CONTROL_CALL && effects->target == next) {
		/* This is how 32-bit code reads its own address. */
		*effects = (struct effects){ .length = instruction.length };
		describe_push(mode, NO_REG, mode->word_size, effects);
	} else if (effects->control != CONTROL_CALL &&
		   !describe_data(mode, &instruction, operands, effects)) {
		effects->clobbered = written_registers(mode, &instruction, operands);
	}
	return true;
}

bool x86__decode_effects_32(const u8 *bytes, size_t size, u64 address, struct effects *effects)
{
	return decode(&mode_32, bytes, size, address, effects);
}

bool x86__decode_effects_64(const u8 *bytes, size_t size, u64 address, struct effects *effects)
{
	return decode(&mode_64, bytes, size, address, effects);
}
