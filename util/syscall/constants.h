/* The names of the values and flags that system calls take, from the system's own headers. */
#pragma once

#include "util/base/strbuf.h"
#include "util/data/syscall-record.h"

/* It applies to a value whose bits under `mask` equal its own. A list ends with a zeroed row. */
struct constant {
	const char *name;
	u64 value, mask;
	u8 abis; /* a bit for each that has it; 0 for all */
};

extern const struct constant open_flags[], descriptor_flags[], access_modes[], access_flags[],
	at_flags[], rename_flags[], seek_origins[], fcntl_commands[], flock_operations[],
	ioctl_requests[], file_advice[], mount_flags[], protections[], map_flags[], remap_flags[],
	sync_flags[], memory_advice[], clone_flags[], wait_options[], futex_operations[],
	prctl_options[], arch_prctl_options[], resources[], mask_changes[], clocks[], timer_flags[],
	random_flags[], epoll_operations[], address_families[], socket_types[], socket_levels[],
	shutdown_directions[], message_flags[];

/* Such as "O_WRONLY|O_CREAT". What has no name is added as a number. */
void constants__append(const struct constant *list, enum syscall_abi abi, u64 value,
		       struct strbuf *out);
/* Each appends the number if it has no name. */
void errno__append_name(u32 errnum, struct strbuf *out);
void signal__append_name(int number, struct strbuf *out);
/* NULL if there is none. */
const char *errno__description(u32 errnum);
