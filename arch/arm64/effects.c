/* The encoding is regular enough to need no library, which would not know the newest extensions. */
#include "arch/effects.h"

enum {
	IP0 = 16,
	IP1 = 17,
	LR = 30,
	SP_OR_ZERO = 31,
};

#define NOP 0xd503201fU

static u32 field(u32 word, unsigned int low, unsigned int width)
{
	return word >> low & (u32)(BIT(width) - 1);
}

static s64 signed_field(u32 word, unsigned int low, unsigned int width)
{
	return (s64)field(word, low, width) - (s64)(field(word, low + width - 1, 1) << width);
}

static u8 register_at(u32 word, unsigned int low)
{
	return (u8)field(word, low, 5);
}

/* For a field in which 31 is the zero register. */
static void clobber(struct effects *effects, u8 reg)
{
	if (reg != SP_OR_ZERO)
		effects->clobbered |= (u32)BIT(reg);
}

static void describe_control(u32 word, u64 address, struct effects *effects)
{
	u8 reg = register_at(word, 5);

	effects->target_reg = reg;
	if ((word & 0x7c000000) == 0x14000000) { /* b, bl */
		effects->control = field(word, 31, 1) ? CONTROL_CALL : CONTROL_JUMP;
		effects->target = address + (u64)signed_field(word, 0, 26) * sizeof(word);
	} else if ((word & 0xff000000) == 0x54000000 || (word & 0x7c000000) == 0x34000000) {
		bool tests_bit = (word & 0x7e000000) == 0x36000000; /* or is b.cond or cbz */

		effects->control = CONTROL_BRANCH;
		effects->target =
			address + (u64)signed_field(word, 5, tests_bit ? 14 : 19) * sizeof(word);
	} else if ((word & 0xfeff0000) == 0xd63f0000) { /* blr */
		effects->control = CONTROL_CALL;
	} else if ((word & 0xfeff0000) == 0xd61f0000) { /* br */
		effects->control = reg == IP0 || reg == IP1 ? CONTROL_STUB_JUMP : CONTROL_JUMP;
	} else if ((word & 0xffff0000) == 0xd65f0000) { /* ret; retaa names register 31 */
		effects->control = reg >= LR ? CONTROL_RETURN : CONTROL_JUMP;
	} else if ((word & 0xff000000) == 0xd4000000) { /* svc, brk, hlt */
		effects->control =
			(word & 0xffe0001f) == 0xd4000001 ? CONTROL_SYSCALL : CONTROL_TRAP;
	} else if ((word & 0xffe00000) == 0xd5200000) { /* mrs */
		clobber(effects, register_at(word, 0));
	} else if (word == NOP) {
		effects->control = CONTROL_PADDING;
	}
}

static void describe_immediate(u32 word, struct effects *effects)
{
	u8 to = register_at(word, 0);
	s64 sign = field(word, 30, 1) ? -1 : 1;

	if ((word & 0xbf800000) == 0x91000000) /* add, sub */
		effects__add(effects, OPERATION_SET, to, register_at(word, 5),
			     sign * (field(word, 10, 12) << 12 * field(word, 22, 1)));
	else if ((word & 0x7fe00000) == 0x52800000 && to != SP_OR_ZERO) /* movz */
		effects__add(effects, OPERATION_SET, to, NO_REG, field(word, 5, 16));
	else if ((word & 0x7f800000) == 0x12000000) /* and, which can align sp */
		effects->clobbered = (u32)BIT(to);
	else
		clobber(effects, to);
}

static void describe_register(u32 word, struct effects *effects)
{
	u8 to = register_at(word, 0), second = register_at(word, 16);

	if ((word & 0xffe0ffe0) == 0xaa0003e0 && to != SP_OR_ZERO &&
	    second != SP_OR_ZERO) { /* mov */
		effects__add(effects, OPERATION_SET, to, second, 0);
	} else if ((word & 0xbfe0fc00) == 0x8b206000) { /* add, sub, in the form that takes sp */
		struct operation *sum =
			effects__add(effects, OPERATION_SET, to, register_at(word, 5), 0);

		sum->index = second == SP_OR_ZERO ? NO_REG : second;
		sum->scale = field(word, 30, 1) ? -1 : 1;
	} else if ((word & 0x3fe00000) == 0x0b200000) { /* the same, with a shift or extension */
		effects->clobbered = (u32)BIT(to);
	} else if ((word & 0x1fe00000) != 0x1a400000) { /* ccmp writes only flags */
		clobber(effects, to);
	}
}

struct transfer {
	u8 regs[2];
	u8 nr_regs;
	bool is_load, is_word, is_vector;
	bool writes_back, is_post_indexed;
	s64 offset;
};

static void describe_transfer(u8 base, const struct transfer *transfer, struct effects *effects)
{
	s64 offset = transfer->is_post_indexed ? 0 : transfer->offset;

	for (size_t n = 0; n < transfer->nr_regs && !transfer->is_vector; n++) {
		/* A load into the base register must come last. */
		size_t i = transfer->regs[0] == base ? transfer->nr_regs - 1 - n : n;
		u8 reg = transfer->regs[i];

		if (transfer->is_word && reg != SP_OR_ZERO)
			effects__add(effects, transfer->is_load ? OPERATION_LOAD : OPERATION_STORE,
				     reg, base, offset + (s64)(i * sizeof(u64)));
		else if (transfer->is_load)
			clobber(effects, reg);
	}
	if (transfer->writes_back)
		effects__add(effects, OPERATION_SET, base, base, transfer->offset);
}

static void describe_memory(u32 word, struct effects *effects)
{
	u32 size = field(word, 30, 2), opcode = field(word, 22, 2);
	u8 base = register_at(word, 5);
	struct transfer transfer = {
		.regs = { register_at(word, 0), register_at(word, 10) },
		.nr_regs = 1,
		.is_load = opcode,
		.is_vector = field(word, 26, 1),
	};

	if ((word & 0x38000000) == 0x28000000) { /* ldp, stp */
		transfer.nr_regs = 2;
		transfer.is_load = field(word, 22, 1);
		transfer.is_word = size == 2;
		transfer.writes_back = field(word, 23, 1);
		transfer.is_post_indexed = field(word, 23, 2) == 1;
		transfer.offset =
			signed_field(word, 15, 7) * (4 << (transfer.is_vector ? size : size / 2));
	} else if ((word & 0x3b000000) == 0x39000000 || (word & 0x3b200000) == 0x38000000) {
		bool is_scaled = field(word, 24, 1); /* ldr and str, with an immediate offset */

		if (size == 3 && opcode == 2) /* prfm */
			return;
		transfer.is_word = size == 3;
		transfer.writes_back = !is_scaled && field(word, 10, 1);
		transfer.is_post_indexed = !is_scaled && field(word, 10, 2) == 1;
		transfer.offset =
			is_scaled ? field(word, 10, 12) << size : signed_field(word, 12, 9);
	} else if ((word & 0xbe800000) == 0x0c800000) { /* ld1 and the like, post-indexed */
		effects->clobbered = (u32)BIT(base);
	} else if ((word & 0x3b000000) == 0x18000000 || (word & 0x3b200c00) == 0x38200000) {
		transfer.is_load = true; /* a literal, or an atomic operation */
	} else if ((word & 0x3f800000) == 0x08000000 && !opcode) { /* stxr, with its status */
		clobber(effects, register_at(word, 16));
	}
	describe_transfer(base, &transfer, effects);
}

/* Whether a floating-point or vector instruction has its result in a general register. */
static bool moves_to_general(u32 word)
{
	bool is_conversion = (word & 0x5f20fc00) == 0x1e200000;
	u32 opcode = field(word, 16, 3);

	return (is_conversion && opcode != 2 && opcode != 3 && opcode != 7) ||
	       (word & 0xbfe0ec00) == 0x0e002c00; /* smov, umov */
}

bool arm64__decode_effects(const u8 *bytes, size_t size, u64 address, struct effects *effects)
{
	if (size < sizeof(u32))
		return false;

	u32 word = load_u32(bytes);

	*effects = (struct effects){ .length = sizeof(word) };
	if ((word & 0x1c000000) == 0x14000000)
		describe_control(word, address, effects);
	else if ((word & 0x1c000000) == 0x10000000)
		describe_immediate(word, effects);
	else if ((word & 0x0e000000) == 0x0a000000)
		describe_register(word, effects);
	else if ((word & 0x0a000000) == 0x08000000)
		describe_memory(word, effects);
	else if ((word & 0xffa0f800) == 0x04205000) /* addvl, addpl */
		effects->clobbered = (u32)BIT(register_at(word, 0));
	else if (moves_to_general(word))
		clobber(effects, register_at(word, 0));
	return word >> 16; /* else it is udf */
}
