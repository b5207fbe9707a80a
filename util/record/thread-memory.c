#include "util/record/thread-memory.h"

#include <sys/uio.h>

size_t thread_memory__read(s32 tid, u64 address, void *buffer, size_t size)
{
	ssize_t got = process_vm_readv(tid, &(struct iovec){ buffer, size }, 1,
				       &(struct iovec){ (void *)address, size }, 1, 0);

	return got > 0 ? (size_t)got : 0;
}

void thread_memory__add_stack(struct sample *sample, u64 sp, struct strbuf *buffer)
{
	void *bytes = vector__spare(buffer, LARGEST_READ_STACK);

	sample->stack = bytes;
	sample->stack_capacity = LARGEST_READ_STACK;
	sample->stack_size = thread_memory__read(sample->tid, sp, bytes, LARGEST_READ_STACK);
}
