#include "arch/arch.h"

#include "arch/effects.h"
#include "util/base/cursor.h"

#include <elf.h>

enum {
	X8 = 8,
	X19 = 19,
	FP = 29,
	LR = 30,
	SP = 31
};

static const u8 sample_regs[] = {
	0,  1,	2,  3,	4,  5,	6,  7,	8,  9,	10, 11, 12, 13, 14, 15,	    16,
	17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, FP, LR, SP, REG_PC,
};

/* What comes before the registers in the kernel's struct rt_sigframe. */
enum {
	SIGINFO_SIZE = 128,
	MCONTEXT_OFFSET = 176,
	FAULT_ADDRESS_SIZE = 8
};

#define MOV_X8_RT_SIGRETURN 0xd2801168U
#define SVC_0 0xd4000001ULL
#define BTI_C 0xd503245fU
#define ADRP_X16_MASK 0x9f00001fU
#define ADRP_X16 0x90000010U
#define LDR_X17_FROM_X16_MASK 0xffc003ffU
#define LDR_X17_FROM_X16 0xf9400211U

static size_t decode_stub(const struct plt_code *plt, u64 *slot_address)
{
	struct cursor code = cursor__over(plt->bytes, plt->size);
	u64 address = plt->address;
	u32 adrp = cursor__u32(&code);

	if (adrp == BTI_C) {
		adrp = cursor__u32(&code);
		address += sizeof(u32);
	}

	u32 ldr = cursor__u32(&code);

	if ((adrp & ADRP_X16_MASK) != ADRP_X16 || (ldr & LDR_X17_FROM_X16_MASK) != LDR_X17_FROM_X16)
		return 0;

	u64 pages = (adrp >> 29 & 3) | (adrp >> 5 & 0x7ffff) << 2;

	pages -= (pages & BIT(20)) << 1; /* the field is signed */
	*slot_address = (address & ~0xfffULL) + (pages << 12) + (ldr >> 10 & 0xfff) * sizeof(u64);
	return plt->size - cursor__left(&code);
}

static bool ends_with_call(const u8 bytes[LONGEST_CALL], s64 *distance)
{
	u32 instruction = load_u32(bytes + LONGEST_CALL - sizeof(u32));
	bool is_direct = (instruction & 0xfc000000) == 0x94000000; /* bl */

	*distance = is_direct ? ((s64)((s32)(instruction << 6) >> 6) - 1) * (s64)sizeof(u32) : 0;
	return is_direct ||
	       (instruction & 0xfefff000) == 0xd63f0000; /* blr, with or without authentication */
}

const struct arch arch_arm64 = {
	.name = "aarch64",
	.elf_machine = EM_AARCH64,
	.word_size = 8,
	.dwarf_of_sample_reg = sample_regs,
	.nr_sample_regs = COUNT_OF(sample_regs),
	.sample_regs_mask = BIT(COUNT_OF(sample_regs)) - 1,
	.sp = SP,
	.fp = FP,
	.return_address = LR,
	.link_register = true,
	.callee_saved = BIT(LR) - BIT(X19),
	.code_address_mask = BIT(48) - 1,
	.sigreturn_code = SVC_0 << 32 | MOV_X8_RT_SIGRETURN,
	.signal_context_offset = SIGINFO_SIZE + MCONTEXT_OFFSET + FAULT_ADDRESS_SIZE,
	.signal_context_regs = sample_regs,
	.nr_signal_context_regs = COUNT_OF(sample_regs),
	.syscall_register = X8,
	.exit_syscall = 93,
	.instruction_alignment = 4,
	.decode_effects = arm64__decode_effects,
	.ends_with_call = ends_with_call,
	.open_decoder = arm64__open_decoder,
	.plt_alignment = 4,
	.decode_plt_stub = decode_stub,
};
