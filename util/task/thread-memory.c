#include "util/task/thread-memory.h"

#include "util/task/proc.h"

#include <fcntl.h>
#include <sys/uio.h>

/* Slower, but gVisor and some seccomp filters allow nothing else. */
static ssize_t read_through_proc(s32 tid, u64 address, void *buffer, size_t size)
{
	AUTO_FREE char *path = format_new(PROC_PATH "/%d/mem", tid);
	AUTO_FD fd = open(path, O_RDONLY | O_CLOEXEC);

	return pread(fd, buffer, size, (off_t)address);
}

size_t thread_memory__read(s32 tid, u64 address, void *buffer, size_t size)
{
	ssize_t got = process_vm_readv(
		tid, &(struct iovec){ .iov_base = buffer, .iov_len = size }, 1,
		&(struct iovec){ .iov_base = (void *)address, .iov_len = size }, 1, 0);

	if (got < 0 && (errno == ENOSYS || errno == EPERM))
		got = read_through_proc(tid, address, buffer, size);
	return got > 0 ? (size_t)got : 0;
}

void thread_memory__add_stack(struct sample *sample, u64 sp, struct strbuf *buffer)
{
	void *bytes = vector__spare(buffer, LARGEST_READ_STACK);

	sample->stack = bytes;
	sample->stack_capacity = LARGEST_READ_STACK;
	sample->stack_size = thread_memory__read(sample->tid, sp, bytes, LARGEST_READ_STACK);
}
