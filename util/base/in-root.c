#include "util/base/in-root.h"

#include "util/base/text.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/openat2.h>
#include <sys/syscall.h>

enum {
	MOST_LINKS = 40
};

/* What has been opened on the way down. Going up closes the last, and so cannot pass the root. */
struct trail {
	int *data;
	size_t count;
	size_t capacity;
};

static void trail__cut(struct trail *trail, size_t count)
{
	while (trail->count > count)
		fd__close(&trail->data[--trail->count]);
}

static void trail__exit(struct trail *trail)
{
	int errnum = errno;

	trail__cut(trail, 0);
	vector__free(trail);
	errno = errnum;
}

static int open_last(struct trail *trail, int root, int flags)
{
	if (!trail->count || (flags & O_DIRECTORY))
		return openat(trail->count ? *vector__last(trail) : root, ".", flags | O_CLOEXEC);
	return TAKE_FD(*vector__last(trail));
}

int file__walk_in_root(int root, const char *path, int flags)
{
	SCOPED(trail) trail = { 0 };
	AUTO_FREE char *text = xstrdup(path);
	char target[PATH_MAX];
	int nr_links = 0;

	for (char *rest = text; rest;) {
		const char *name = strsep(&rest, "/");

		if (text__equal(name, "..") && trail.count)
			trail__cut(&trail, trail.count - 1);
		if (!*name || text__equal(name, ".") || text__equal(name, ".."))
			continue;

		int fd = openat(trail.count ? *vector__last(&trail) : root, name,
				O_PATH | O_NOFOLLOW | O_CLOEXEC);

		if (fd < 0)
			return -1;
		vector__push(&trail, fd);

		ssize_t length = readlinkat(fd, "", target, sizeof(target));

		if (length <= 0 || (!rest && (flags & O_NOFOLLOW)))
			continue;
		if (++nr_links > MOST_LINKS) {
			errno = ELOOP;
			return -1;
		}
		trail__cut(&trail, *target == '/' ? 0 : trail.count - 1);
		rest = format_new("%.*s/%s", (int)length, target, rest ?: "");
		free(text);
		text = rest;
	}
	return open_last(&trail, root, flags);
}

/* Older container runtimes answer a system call that they do not know with EPERM. */
int file__open_in_root(int root, const char *path, int flags)
{
	struct open_how how = { .flags = (u64)flags | O_CLOEXEC,
				.resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS };
	int fd = (int)syscall(SYS_openat2, root, path, &how, sizeof(how));

	return fd < 0 && (errno == ENOSYS || errno == EPERM) ? file__walk_in_root(root, path, flags)
							     : fd;
}
