/*
 * What prof knows about a processor architecture. Every table is always built and is chosen at
 * run time, from a recording or an ELF header, so any machine reads any machine's recordings.
 *
 * To add one: write its table in a folder of its own and list it in arch.c.
 */
#pragma once

#include "arch/decoder.h"

/* Registers go by their DWARF numbers, which are all below this. */
enum {
	ARCH_MAX_REGS = 32
};
enum {
	LONGEST_CALL = 8
};

/* Entries of arch.dwarf_of_sample_reg that are not DWARF numbers. */
enum {
	REG_IGNORED = 0xfe,
	REG_PC = 0xff
};

/* Code of a procedure linkage table, from where a stub might start. */
struct plt_code {
	const u8 *bytes;
	size_t size;
	u64 address;
	u64 got_address; /* of .got.plt */
};

struct effects;

struct arch {
	const char *name;
	u16 elf_machine;
	u8 word_size;
	const struct arch *compat; /* of 32-bit tasks on this architecture, or NULL */

	/* perf_event numbers registers its own way: one entry per bit of sample_regs_user. */
	const u8 *dwarf_of_sample_reg;
	u8 nr_sample_regs;
	u64 sample_regs_mask; /* the ones that unwinding needs */

	u8 sp, fp;
	u8 return_address;     /* its column in call frame information */
	bool link_register;    /* a call leaves the return address there, not on the stack */
	bool callees_may_pop;  /* a function that returns a struct takes a word off the stack */
	u32 callee_saved;      /* mask of the registers that survive a call */
	u64 code_address_mask; /* strips pointer authentication from a return address */

	/*
	 * Signal handlers may return to code that has no call frame information. These are its
	 * first bytes (or 0), how far above the stack pointer the interrupted registers lie, and
	 * which.
	 */
	u64 sigreturn_code;
	u16 signal_context_offset;
	const u8 *signal_context_regs;
	u8 nr_signal_context_regs;

	u8 syscall_register; /* holds the number */
	u8 exit_syscall;     /* ends a thread */

	/*
	 * Whether these bytes, the ones before some address, end with a call instruction.
	 * For a direct call, sets how far from that address its target is; else 0.
	 */
	bool (*ends_with_call)(const u8 bytes[LONGEST_CALL], s64 *distance);

	MUST_CHECK struct error *(*open_decoder)(enum syntax syntax, struct decoder **decoder);

	u8 instruction_alignment;
	bool (*decode_effects)(const u8 *bytes, size_t size, u64 address, struct effects *effects);

	u8 plt_alignment;
	/*
	 * If the code starts with a stub's jump through the global offset table, sets the address
	 * of that slot and returns the number of bytes up to the end of the jump. Else returns 0.
	 */
	size_t (*decode_plt_stub)(const struct plt_code *code, u64 *slot_address);
};

extern const struct arch arch_x86_64, arch_i386, arch_arm64;

/* Each returns NULL for an architecture that prof has no table for. */
const struct arch *arch__by_name(const char *uname_machine);
const struct arch *arch__by_elf_machine(unsigned int elf_machine);
const struct arch *arch__host(void);
