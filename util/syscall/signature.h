/* What each system call takes and returns, worked out from the kernel's declarations. */
#pragma once

#include "util/syscall/constants.h"

/* What a value means, and so how it is shown. */
enum value_form {
	FORM_SIGNED,
	FORM_UNSIGNED,
	FORM_HEX,
	FORM_POINTER,
	FORM_MODE,
	FORM_NAMED, /* by the parameter's constants */
	FORM_SIGNAL,
	FORM_DESCRIPTOR,
	FORM_DIRECTORY, /* a descriptor, or AT_FDCWD */

	/* These are pointers, and what they point to is shown. */
	FORM_PATH,
	FORM_STRING,
	FORM_STRINGS,
	FORM_TIME,
	FORM_SOCKET_ADDRESS, /* its size is the next argument */
	FORM_FLAGS_FIRST,    /* a struct that starts with 64 bits of named flags */
	FORM_FILLED_TEXT,    /* by the call, which returns its length */
	FORM_FILLED_PAIR,    /* of descriptors */
};

struct parameter {
	char name[24];
	u8 form;
	u8 slot;
	bool takes_two_slots; /* 64 bits, where registers have 32 */
	u8 size;	      /* in bytes, and for FORM_TIME of the struct */
	const struct constant *constants;
};

enum syscall_role {
	ROLE_PLAIN,
	ROLE_FORKS, /* it also returns in the new thread, with 0 */
	ROLE_EXECS,
	ROLE_EXITS,
};

struct signature {
	const char *name;
	enum syscall_abi abi;
	enum syscall_role role;
	enum value_form result;
	struct parameter parameters[NR_SYSCALL_ARGUMENTS];
	size_t nr_parameters;
	/* Says how many of them mean something in one call. May be NULL. */
	size_t (*count_used)(const struct signature *signature, const u64 *arguments);
};

/* The same, or else such as "syscall_999". */
void syscall__append_name(u32 id, struct strbuf *out);
/* Without working out the whole signature. */
enum syscall_role syscall__role(u32 id);
/* An unknown call has no name, and six parameters. Any thread may ask, and the result lasts. */
const struct signature *syscall__signature(u32 id);

static inline u32 syscall__id(enum syscall_abi abi, u32 number)
{
	return syscall_record__id(&(struct syscall_record){ .abi = abi, .number = number });
}
