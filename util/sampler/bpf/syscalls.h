/* What syscalls.bpf.c and its loader agree on. */
#pragma once

#include "util/calls/call-sums.h"
#include "util/data/syscall-record.h"
#include "util/sampler/bpf/watching.h"

/* What to copy for an argument or a result. */
enum copy_order {
	COPY_NOTHING,
	COPY_DESCRIPTOR,
	COPY_STRING,
	COPY_STRINGS,
	COPY_8_BYTES,
	COPY_16_BYTES,
	COPY_AS_NEXT_SAYS, /* as many bytes as the next argument says */
	/* These wait until the call has succeeded. */
	COPY_AS_RESULT_SAYS,
	COPY_8_FILLED_BYTES,
};

struct syscall_plan {
	u8 is_wanted : 1, forks : 1, execs : 1, exits : 1, has_inputs : 1, has_outputs : 1;
	u8 copies[NR_SYSCALL_SLOTS];
};

struct syscall_settings {
	struct watch_settings watch;
	struct syscall_filter filter;
	s32 own_pid;
	u8 sums, writes, writes_stacks;
};

/* It changes while the programs run. */
struct syscall_control {
	u64 enabled_ns;
	u32 is_enabled;
	s32 starting_tid; /* its exec enables them */
};

struct syscall_losses {
	u64 unwritten, uncounted;
};

struct traced_thread {
	s32 pid;
	u32 unread;	/* a bit for each slot whose memory was not there at the entry */
	u64 enabled_ns; /* differs from the control's if it has not been seen since */
	struct open_call call;
	struct syscall_record record;
};

enum {
	/* With the kernel's header, an entry of a map must fit in a page. */
	COPIES_CAPACITY = 3840,
	LONGEST_COPY = 1024,
	/* A plan for each ABI and number, and one for all other calls. */
	UNKNOWN_PLAN = NR_SYSCALL_ABIS * NR_SYSCALL_NUMBERS,
	NR_PLANS,
	MOST_SUMS = 128 * 1024,
};

/* Only if calls are written do the map's entries have the rest. */
struct copying_thread {
	struct traced_thread thread;
	u8 copies[COPIES_CAPACITY];
};
