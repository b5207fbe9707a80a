#include "util/base/safe-path.h"

#include "util/base/text.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <sys/vfs.h>

enum {
	MOST_LINKS = 40 /* in one lookup, as in the kernel */
};

bool sudo__invoker(uid_t *user, gid_t *group)
{
	const char *uid = getenv("SUDO_UID"), *gid = getenv("SUDO_GID");

	if (geteuid() != 0 || !uid)
		return false;
	*user = (uid_t)strtoul(uid, NULL, 10);
	*group = gid ? (gid_t)strtoul(gid, NULL, 10) : (gid_t)-1;
	return true;
}

static bool is_trusted(uid_t owner)
{
	struct stat proc;
	uid_t user;
	gid_t group;

	/* In a user namespace, the machine's root has another id: that of the owner of /proc. */
	return owner == 0 || owner == geteuid() ||
	       (sudo__invoker(&user, &group) && owner == user) ||
	       (stat("/proc", &proc) == 0 && owner == proc.st_uid);
}

bool safe_path__is_in_shared_folder(const struct safe_path *path)
{
	struct stat folder;

	return fstat(path->folder, &folder) != 0 || !is_trusted(folder.st_uid) ||
	       (folder.st_mode & (S_IWGRP | S_IWOTH));
}

static bool is_planted(const struct safe_path *path)
{
	const struct stat *file = &path->status;
	struct stat folder;

	if (S_ISREG(file->st_mode) || S_ISDIR(file->st_mode) || is_trusted(file->st_uid))
		return false;
	if (geteuid() != 0)
		return fstat(path->folder, &folder) != 0 ||
		       ((folder.st_mode & S_ISVTX) && (folder.st_mode & S_IWOTH) &&
			folder.st_uid != file->st_uid);
	/* After su, the terminal in /dev/pts is still that of the user who logged in. */
	return !S_ISCHR(file->st_mode) || safe_path__is_in_shared_folder(path);
}

static struct error *refuse_planted(const struct safe_path *path)
{
	mode_t mode = path->status.st_mode;
	AUTO_FREE char *name = text__printable(path->name);

	return error__remedy(error__new("%s is a %s that belongs to another user (%u)", name,
					S_ISLNK(mode)	 ? "symbolic link"
					: S_ISFIFO(mode) ? "FIFO"
							 : "special file",
					path->status.st_uid),
			     "It could send the output anywhere. Remove it, or name another file.");
}

static struct error *lookup_failure(int errnum)
{
	struct error *error = error__new("%s", strerror(errnum));

	error->errnum = errnum;
	return error;
}

static bool is_on_procfs(int fd)
{
	struct statfs filesystem;

	return fstatfs(fd, &filesystem) == 0 && filesystem.f_type == PROC_SUPER_MAGIC;
}

static struct error *open_entry(struct safe_path *path, int flags)
{
	fd__close(&path->file);
	/* Only O_DIRECTORY triggers an automount. */
	path->file = openat(path->folder, path->name, O_PATH | O_CLOEXEC | O_DIRECTORY | flags);
	if (path->file < 0 && errno == ENOTDIR)
		path->file = openat(path->folder, path->name, O_PATH | O_CLOEXEC | flags);
	if (path->file < 0)
		return errno == ENOENT ? NULL : lookup_failure(errno);
	return fstat(path->file, &path->status) == 0 ? NULL : lookup_failure(errno);
}

static struct error *walk(struct safe_path *path, const char *text, int *nr_links);

/* Opens what the name leads to. A link moves the path on to its target's folder and name. */
static struct error *follow(struct safe_path *path, int *nr_links)
{
	for (;;) {
		char target[PATH_MAX] = { 0 };

		TRY(open_entry(path, O_NOFOLLOW));
		if (path->file >= 0 && is_planted(path))
			return refuse_planted(path);
		if (path->file < 0 || !S_ISLNK(path->status.st_mode))
			return NULL;
		/* These links stand for open files, which only the kernel can find. */
		path->is_descriptor = is_on_procfs(path->folder);
		if (path->is_descriptor)
			return open_entry(path, 0);
		if (++*nr_links > MOST_LINKS)
			return lookup_failure(ELOOP);
		if (readlinkat(path->file, "", target, sizeof(target) - 1) < 0)
			return lookup_failure(errno);
		TRY(walk(path, target, nr_links));
	}
}

static void set_name(struct safe_path *path, const char *name, size_t length)
{
	free(path->name);
	path->name = length ? xstrndup(name, length) : xstrdup(".");
	path->is_descriptor = false;
}

/* Goes from the path's folder to the one that holds the last component of `text`. */
static struct error *walk(struct safe_path *path, const char *text, int *nr_links)
{
	for (const char *slash, *start = text; (slash = strchr(text, '/')); text = slash + 1) {
		set_name(path, text, slash == start ? strlen("/") : (size_t)(slash - text));
		TRY(follow(path, nr_links));
		if (path->file < 0)
			return lookup_failure(ENOENT);
		if (!S_ISDIR(path->status.st_mode))
			return lookup_failure(ENOTDIR);
		fd__close(&path->folder);
		path->folder = TAKE_FD(path->file);
	}
	set_name(path, text, strlen(text));
	return NULL;
}

struct error *safe_path__init(struct safe_path *path, const char *text)
{
	int nr_links = 0;

	*path = (struct safe_path){
		.name = xstrdup(""),
		.folder = open(*text == '/' ? "/" : ".", O_PATH | O_CLOEXEC),
		.file = -1,
	};
	return path->folder < 0 ? lookup_failure(errno) : walk(path, text, &nr_links);
}

struct error *safe_path__resolve(struct safe_path *path, const char *text)
{
	int nr_links = 0;

	TRY(safe_path__init(path, text));
	return follow(path, &nr_links);
}

int safe_path__open(const struct safe_path *path, int flags)
{
	/* Opening a FIFO waits for its reader, but one that was swapped in must not block. */
	AUTO_FD fd = openat(path->folder, path->name,
			    flags | O_CLOEXEC | O_NOCTTY | (path->is_descriptor ? 0 : O_NOFOLLOW) |
				    (S_ISFIFO(path->status.st_mode) ? 0 : O_NONBLOCK));
	struct stat opened;

	if (fd < 0 || fstat(fd, &opened) != 0 || fcntl(fd, F_SETFL, flags) != 0)
		return -1;
	if (is_same_file(&opened, &path->status))
		return TAKE_FD(fd);
	errno = ESTALE;
	return -1;
}

void safe_path__exit(struct safe_path *path)
{
	if (!path->name)
		return;
	fd__close(&path->folder);
	fd__close(&path->file);
	free(TAKE(path->name));
}
