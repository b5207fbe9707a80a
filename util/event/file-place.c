#include "util/event/file-place.h"

#include "util/base/memory.h"

#include <limits.h>
#include <linux/hw_breakpoint.h>
#include <sys/stat.h>

struct file_place file_place__of(int fd, u64 offset)
{
	AUTO_FREE char *link = format_new("/proc/self/fd/%d", fd);
	struct file_place place = { .offset = offset };
	char path[PATH_MAX] = "";
	struct stat status;

	if (fstat(fd, &status) != 0 || readlink(link, path, sizeof(path) - 1) < 0)
		return (struct file_place){ 0 };
	place.inode = status.st_ino;
	memcpy(place.name, lbasename(path), strnlen(lbasename(path), sizeof(place.name) - 1));
	return place;
}

bool file_place__is_in(const struct file_place *place, const char *path)
{
	return place->inode && strncmp(lbasename(path), place->name, sizeof(place->name) - 1) == 0;
}

struct perf_event_attr attr__of_code_breakpoint(void)
{
	return (struct perf_event_attr){ .type = PERF_TYPE_BREAKPOINT,
					 .bp_type = HW_BREAKPOINT_X,
					 .bp_addr = sizeof(long),
					 .bp_len = sizeof(long),
					 .exclude_kernel = true,
					 .exclude_hv = true };
}
