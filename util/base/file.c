#include "util/base/file.h"

#include <dirent.h>
#include <signal.h>
#include <sys/stat.h>

int file__open_regular(const char *path)
{
	struct stat status;

	if (stat(path, &status) != 0)
		return -1;
	if (!S_ISREG(status.st_mode)) {
		errno = EINVAL;
		return -1;
	}
	return open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
}

/* The kernel hands out the lowest free number, so that tells how many are in use. */
bool file__may_keep_open(int fd, bool is_costly_to_close)
{
	long limit = sysconf(_SC_OPEN_MAX);

	return fd < (is_costly_to_close ? limit - limit / 8 : limit / 2);
}

static void report_shrinking(int number)
{
	static const char message[] =
		"prof: error: a recording or binary shrank, or its disk failed, while it was being read\n  Run the command again.\n";

	(void)!write(STDERR_FILENO, message, sizeof(message) - 1);
	_exit(EXIT_FAILURE);
}

void file__guard_mappings(void)
{
	signal(SIGBUS, report_shrinking);
}

static bool read_path(struct strbuf *contents, const char *path)
{
	AUTO_FD fd = open(path, O_RDONLY | O_CLOEXEC);

	contents->count = 0;
	if (fd < 0)
		return false;
	for (;;) {
		char *end = vector__spare(contents, 4 * KIB);
		ssize_t got =
			TEMP_FAILURE_RETRY(read(fd, end, contents->capacity - contents->count));

		if (got <= 0)
			return got == 0;
		contents->count += (size_t)got;
	}
}

bool file__read(struct strbuf *contents, const char *path_format, ...)
{
	AUTO_FREE char *path = FORMAT_ARGUMENTS(path_format);

	return read_path(contents, path);
}

char *file__read_line(const char *path_format, ...)
{
	SCOPED(strbuf) contents = { 0 };
	AUTO_FREE char *path = FORMAT_ARGUMENTS(path_format);

	if (!read_path(&contents, path))
		return NULL;
	contents.count = strcspn(strbuf__str(&contents), "\n");
	return xstrdup(strbuf__str(&contents));
}

s64 file__read_number(const char *path, s64 otherwise)
{
	AUTO_FREE char *line = file__read_line("%s", path);

	return line && *line ? strtoll(line, NULL, 10) : otherwise;
}

bool file__list(struct strlist *names, const char *path_format, ...)
{
	AUTO_FREE char *path = FORMAT_ARGUMENTS(path_format);

	DIR *folder = opendir(path);

	if (!folder)
		return false;
	for (const struct dirent *entry; (entry = readdir(folder));)
		if (entry->d_name[0] != '.')
			strlist__add(names, entry->d_name);
	closedir(folder);
	strlist__sort(names);
	return true;
}

bool file__write_all(int fd, const void *bytes, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t written =
			TEMP_FAILURE_RETRY(write(fd, (const u8 *)bytes + done, size - done));

		if (written < 0)
			return false;
		done += (size_t)written;
	}
	return true;
}

u64 file__created_ns(int fd)
{
	struct statx status;

	if (statx(fd, "", AT_EMPTY_PATH, STATX_BTIME, &status) != 0 ||
	    !(status.stx_mask & STATX_BTIME))
		return 0;
	return (u64)status.stx_btime.tv_sec * NSEC_PER_SEC + status.stx_btime.tv_nsec;
}
