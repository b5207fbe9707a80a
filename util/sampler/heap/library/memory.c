#include "util/sampler/heap/library/library.h"

#include "util/task/thread-memory.h"

#include <fcntl.h>

/* What pthread_atfork() comes to in glibc. NOLINTNEXTLINE(*-reserved-identifier,cert-dcl*) */
__attribute__((weak)) int __register_atfork(void (*prepare)(void), void (*parent)(void),
					    void (*child)(void), void *library);

/* Those that the kernel will not wipe itself, as under gVisor. */
static struct iovec regions[4];
static size_t nr_regions;

void *memory__map(size_t size)
{
	void *start = (void *)syscall(SYS_mmap, NULL, size, PROT_READ | PROT_WRITE,
				      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0L);

	return start == MAP_FAILED ? NULL : start;
}

static void wipe_regions(void)
{
	for (size_t i = 0; i < nr_regions; i++)
		madvise(regions[i].iov_base, regions[i].iov_len, MADV_DONTNEED);
}

void *memory__map_for_process(size_t size)
{
	void *start = memory__map(size);

	if (!start || madvise(start, size, MADV_WIPEONFORK) == 0)
		return start;
	if (!__register_atfork || nr_regions == COUNT_OF(regions))
		return NULL;
	if (!nr_regions)
		__register_atfork(NULL, NULL, wipe_regions, NULL);
	regions[nr_regions++] = (struct iovec){ .iov_base = start, .iov_len = size };
	return start;
}

/* For memory that another thread may unmap at any time. As prof's own, but it allocates nothing. */
size_t thread_memory__read(s32 tid, u64 address, void *buffer, size_t size)
{
	ssize_t got = process_vm_readv(
		tid, &(struct iovec){ .iov_base = buffer, .iov_len = size }, 1,
		&(struct iovec){ .iov_base = (void *)address, .iov_len = size }, 1, 0);

	if (got < 0 && (errno == ENOSYS || errno == EPERM)) {
		long fd = syscall(SYS_openat, AT_FDCWD, "/proc/self/mem", O_RDONLY | O_CLOEXEC);

		got = syscall(SYS_pread64, fd, buffer, size, address);
		syscall(SYS_close, fd);
	}
	return got > 0 ? (size_t)got : 0;
}
