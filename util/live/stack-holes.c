#include "util/live/stack-holes.h"

#include <sys/uio.h>
#include <unistd.h>

void stack_holes__fill(const struct sample *sample, const struct stack_copy *stack)
{
	if (!stack->overran ||
	    stack->missed - stack->start >= sample->event->attr.sample_stack_user)
		return;
	for (u64 at = stack->start + stack->size; at <= stack->missed; at += (u64)getpagesize()) {
		u8 byte;
		struct iovec local = { .iov_base = &byte, .iov_len = sizeof(byte) };
		struct iovec remote = { .iov_base = (void *)(uintptr_t)at,
					.iov_len = sizeof(byte) };

		if (process_vm_readv(sample->pid, &local, 1, &remote, 1, 0) < 0)
			return;
	}
}
