/*
 * A system call as it is stored: the payload of a sample of the event "syscalls". BPF programs
 * include this header too. Documentation/file-format.md describes it.
 */
#pragma once

#ifndef __bpf__
#include "util/base/types.h"
#endif

/* How a call is numbered and given its arguments. */
enum syscall_abi {
	ABI_X86_64,
	ABI_I386,
	ABI_ARM64,
	NR_SYSCALL_ABIS,
	ABI_OTHER = 0xff
};

enum {
	NR_SYSCALL_ARGUMENTS = 6,
	RESULT_SLOT = NR_SYSCALL_ARGUMENTS, /* the arguments have the slots before it */
	NR_SYSCALL_SLOTS,

	NR_SYSCALL_NUMBERS = 1024,
	/*
	 * A call that a 32-bit x86 program makes through socketcall has this plus its own number.
	 */
	FIRST_SOCKETCALL = 1000,
	LAST_SOCKETCALL = FIRST_SOCKETCALL + 20,
	LARGEST_ERRNO = 4095,
};

enum syscall_flags {
	SYSCALL_BEGAN_EARLIER = 1 << 0, /* than the tracing did, so its duration is a part */
	SYSCALL_UNFINISHED = 1 << 1,	/* its thread was killed, or the tracing ended */
	SYSCALL_ONLY_BEGINS = 1 << 2,	/* an exit, or an exec for the sake of its stack */
	SYSCALL_LACKS_ENTRY = 1 << 3,	/* so its arguments and its duration are not known */
	SYSCALL_IS_SUMMED = 1 << 4,	/* in the kernel; never in a file */
};

struct syscall_record {
	u64 start_ns, duration_ns;
	u64 arguments[NR_SYSCALL_ARGUMENTS];
	s64 result;
	u32 number;
	u8 abi, flags;
	u16 copies_size; /* of what follows: each a `struct syscall_copy` and its bytes */
};

enum copy_kind {
	COPIED_MEMORY, /* what an argument points to. Each string ends with a NUL */
	/* What a descriptor is open to. */
	COPIED_PATH,
	COPIED_UNLINKED_PATH,
	COPIED_PSEUDO_FILE, /* a `struct pseudo_file`, then a name */
	COPIED_CONNECTION,  /* a `struct connection` */
};

struct syscall_copy {
	u8 slot;
	u8 kind : 7, is_cut : 1; /* a path lacks its start, and anything else its end */
	u16 size;
};

struct pseudo_file {
	u64 inode;
	u32 filesystem; /* its magic number */
} __attribute__((packed));

struct connection {
	u16 family, protocol;
	u16 local_port, remote_port;
	u8 local[16], remote[16];
};

/* Of the register that a call returns in. */
static inline s64 syscall_abi__result(enum syscall_abi abi, s64 value)
{
	if (abi != ABI_I386)
		return value;
	return (u32)value >= (u32)-LARGEST_ERRNO ? (s64)(s32)value : (s64)(u32)value;
}

static inline bool syscall_record__has_result(const struct syscall_record *call)
{
	return !(call->flags & (SYSCALL_UNFINISHED | SYSCALL_ONLY_BEGINS));
}

/* 0 unless it failed. */
static inline u32 syscall_record__errno(const struct syscall_record *call)
{
	return syscall_record__has_result(call) && call->result < 0 &&
			       call->result >= -LARGEST_ERRNO
		       ? (u32)-call->result
		       : 0;
}

/* The ABI and the number in one. Numbers that no ABI has are all alike. */
static inline u32 syscall_record__id(const struct syscall_record *call)
{
	return (u32)call->abi << 16 | (call->number < 0xffff ? call->number : 0xffff);
}

/* What --duration and --failure ask for. All zeroes lets every call through. */
struct syscall_filter {
	u64 longer_than_ns;
	bool only_failures;
};

static inline bool syscall_filter__keeps(struct syscall_filter filter,
					 const struct syscall_record *call)
{
	return (!filter.longer_than_ns || call->duration_ns > filter.longer_than_ns) &&
	       (!filter.only_failures || syscall_record__errno(call));
}
