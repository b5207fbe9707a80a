#include "util/record/memory-recording.h"

#include <sys/mman.h>
#include <sys/stat.h>

struct error *memory_recording__open(struct memory_recording *recording)
{
	AUTO_FD fd = memfd_create("recording", MFD_CLOEXEC);

	if (fd < 0 || fchmod(fd, 0600) != 0)
		return error__system(errno, "cannot make room for the recording");
	recording->path = format_new("/proc/self/fd/%d", fd);
	recording->fd = TAKE_FD(fd);
	return NULL;
}

void memory_recording__exit(struct memory_recording *recording)
{
	if (recording->path)
		close(recording->fd);
	free(recording->path);
}
