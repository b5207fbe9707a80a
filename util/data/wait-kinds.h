/* The part of wait.h that BPF programs include too. The numbers are part of the file format. */
#pragma once

#ifndef __bpf__
#include "util/base/types.h"
#endif

enum wait_object_kind {
	WAIT_ON_UNKNOWN = 0,
	WAIT_ON_FUTEX = 1,
	WAIT_ON_SEMAPHORE = 2, /* of System V; POSIX's are futexes */
	WAIT_ON_KERNEL_LOCK = 3,
	NR_WAIT_OBJECT_KINDS
};

/* The kernel's LCB_F_ flags, and one of prof's. */
enum kernel_lock_flag {
	KERNEL_LOCK_READ = 1 << 1,
	KERNEL_LOCK_WRITE = 1 << 2,
	KERNEL_LOCK_RT = 1 << 3,
	KERNEL_LOCK_PERCPU = 1 << 4,
	KERNEL_LOCK_MUTEX = 1 << 5,
	KERNEL_LOCK_OWN_MMAP = 1 << 15, /* the mmap_lock of the waiter's process */
};

/* A place in a file or in shared memory. All zeroes is none. It has no padding. */
struct shared_place {
	u64 device, inode, offset;
};

enum waker_kind {
	WAKER_UNKNOWN = 0,
	WAKER_THREAD = 1, /* also through a loopback socket, or by exiting */
	WAKER_TIMER = 2,
	WAKER_NETWORK = 3,
	WAKER_DISK = 4,
	WAKER_INTERRUPT = 5, /* any other */
	NR_WAKER_KINDS
};
