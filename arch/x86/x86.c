#include "arch/arch.h"

#include "arch/effects.h"
#include "util/base/cursor.h"

#include <elf.h>

enum {
	RAX,
	RDX,
	RCX,
	RBX,
	RSI,
	RDI,
	RBP,
	RSP,
	R8,
	R9,
	R10,
	R11,
	R12,
	R13,
	R14,
	R15,
	RIP
};
enum {
	EAX,
	ECX,
	EDX,
	EBX,
	ESP,
	EBP,
	ESI,
	EDI,
	EIP
};

/* Between the instruction pointer and r8 lie the flags and six segment registers. */
static const u8 sample_regs_64[] = {
	RAX,	     RBX,	  RCX,	       RDX,	    RSI,	 RDI,
	RBP,	     RSP,	  REG_PC,      REG_IGNORED, REG_IGNORED, REG_IGNORED,
	REG_IGNORED, REG_IGNORED, REG_IGNORED, REG_IGNORED, R8,		 R9,
	R10,	     R11,	  R12,	       R13,	    R14,	 R15,
};
static const u8 sample_regs_32[] = { EAX, EBX, ECX, EDX, ESI, EDI, EBP, ESP, REG_PC };

/* The kernel's struct sigcontext, and where that lies in its struct ucontext. */
static const u8 signal_context_64[] = { R8,  R9,  R10, R11, R12, R13, R14, R15,	  RDI,
					RSI, RBP, RBX, RDX, RAX, RCX, RSP, REG_PC };
enum {
	MCONTEXT_OFFSET = 40
};

#define MOV_RAX_RT_SIGRETURN_SYSCALL 0x0f0000000fc0c748ULL

static bool skip_opcode(struct cursor *code, const char *opcode)
{
	size_t size = strlen(opcode);

	return cursor__left(code) >= size && memcmp(code->at, opcode, size) == 0 &&
	       cursor__bytes(code, size);
}

static size_t decode_stub_64(const struct plt_code *plt, u64 *slot_address)
{
	struct cursor code = cursor__over(plt->bytes, plt->size);

	skip_opcode(&code, "\xf3\x0f\x1e\xfa"); /* endbr64 */
	if (skip_opcode(&code, "\x41\xbb"))	/* mold's mov $index, %r11d */
		cursor__u32(&code);
	skip_opcode(&code, "\xf2");	     /* bnd */
	if (!skip_opcode(&code, "\xff\x25")) /* jmp *displacement(%rip) */
		return 0;

	s64 displacement = cursor__s32(&code);
	size_t length = plt->size - cursor__left(&code);

	*slot_address = plt->address + length + (u64)displacement;
	return code.overrun ? 0 : length;
}

static size_t decode_stub_32(const struct plt_code *plt, u64 *slot_address)
{
	struct cursor code = cursor__over(plt->bytes, plt->size);

	skip_opcode(&code, "\xf3\x0f\x1e\xfb"); /* endbr32 */
	if (skip_opcode(&code, "\xff\x25"))	/* jmp *address */
		*slot_address = cursor__u32(&code);
	else if (skip_opcode(&code, "\xff\xa3")) /* jmp *offset(%ebx) */
		*slot_address = (u32)(plt->got_address + cursor__u32(&code));
	else
		return 0;
	return code.overrun ? 0 : plt->size - cursor__left(&code);
}

enum {
	CALL_RELATIVE = 0xe8
};

/* The length of an indirect call (ff /2) with this ModRM byte. */
static size_t indirect_call_length(u8 modrm, u8 sib)
{
	unsigned int mode = modrm >> 6, base = modrm & 7;
	bool has_sib = mode != 3 && base == 4;
	bool is_absolute = mode == 0 && (has_sib ? sib & 7 : base) == 5;

	return 2 + has_sib + (mode == 1 ? 1 : mode == 2 || is_absolute ? 4 : 0);
}

static bool ends_with_call(const u8 bytes[LONGEST_CALL], s64 *distance)
{
	const u8 *end = bytes + LONGEST_CALL;

	*distance = 0;
	for (size_t length = 2; length < LONGEST_CALL; length++) {
		const u8 *call = end - length;

		if (call[0] == 0xff && (call[1] >> 3 & 7) == 2 &&
		    indirect_call_length(call[1], length > 2 ? call[2] : 0) == length)
			return true;
	}
	if (end[-5] == CALL_RELATIVE)
		*distance = (s32)load_u32(end - sizeof(u32));
	return end[-5] == CALL_RELATIVE;
}

const struct arch arch_i386 = {
	.name = "i386",
	.elf_machine = EM_386,
	.word_size = 4,
	.dwarf_of_sample_reg = sample_regs_32,
	.nr_sample_regs = COUNT_OF(sample_regs_32),
	.sample_regs_mask = 0x1ff,
	.sp = ESP,
	.fp = EBP,
	.return_address = EIP,
	.callees_may_pop = true,
	.callee_saved = BIT(EBX) | BIT(EBP) | BIT(ESI) | BIT(EDI),
	.code_address_mask = UINT32_MAX,
	.syscall_register = EAX,
	.exit_syscall = 1,
	.instruction_alignment = 1,
	.decode_effects = x86__decode_effects_32,
	.ends_with_call = ends_with_call,
	.open_decoder = x86__open_decoder_32,
	.plt_alignment = 8,
	.decode_plt_stub = decode_stub_32,
};

const struct arch arch_x86_64 = {
	.name = "x86_64",
	.elf_machine = EM_X86_64,
	.word_size = 8,
	.compat = &arch_i386,
	.dwarf_of_sample_reg = sample_regs_64,
	.nr_sample_regs = COUNT_OF(sample_regs_64),
	.sample_regs_mask = 0xff0fff,
	.sp = RSP,
	.fp = RBP,
	.return_address = RIP,
	.callee_saved = BIT(RBX) | BIT(RBP) | BIT(R12) | BIT(R13) | BIT(R14) | BIT(R15),
	.code_address_mask = UINT64_MAX,
	.sigreturn_code = MOV_RAX_RT_SIGRETURN_SYSCALL,
	.signal_context_offset = MCONTEXT_OFFSET,
	.signal_context_regs = signal_context_64,
	.nr_signal_context_regs = COUNT_OF(signal_context_64),
	.syscall_register = RAX,
	.exit_syscall = 60,
	.instruction_alignment = 1,
	.decode_effects = x86__decode_effects_64,
	.ends_with_call = ends_with_call,
	.open_decoder = x86__open_decoder_64,
	.plt_alignment = 8,
	.decode_plt_stub = decode_stub_64,
};
