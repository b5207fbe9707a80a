/* The kernel's own table of system calls, for every ABI that prof knows. */
#pragma once

#include "util/data/syscall-record.h"

enum {
	NO_SYSCALL_NUMBER = -1
};

struct syscall_declaration {
	const char *name;
	int numbers[NR_SYSCALL_ABIS];
	const char *parameters; /* in C, or "..." if they are not known */
};

/* Sorted by name. */
extern const struct syscall_declaration syscall_declarations[];
extern const size_t nr_syscall_declarations;
