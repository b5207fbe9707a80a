#include "util/data/output.h"

#include "util/base/file.h"

#include <sys/stat.h>

static void give_to_sudo_user(int fd)
{
	const char *uid = getenv("SUDO_UID"), *gid = getenv("SUDO_GID");

	if (geteuid() == 0 && uid && gid &&
	    fchown(fd, (uid_t)strtoul(uid, NULL, 10), (gid_t)strtoul(gid, NULL, 10)) != 0)
		notice("cannot give the file to user %s: %s", uid, strerror(errno));
}

/* /dev/stdout and /dev/fd/N are links that must be written through, never replaced. */
static bool is_written_in_place(const char *path)
{
	struct stat status;

	return stat(path, &status) == 0 &&
	       (!S_ISREG(status.st_mode) || text__after(path, "/dev/fd/") ||
		text__after(path, "/dev/std") || text__after(path, "/proc/"));
}

struct error *output__create(struct output *output, const char *path, mode_t mode)
{
	*output = (struct output){ .fd = -1, .path = xstrdup(path) };
	if (text__equal(path, "-")) {
		output->fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
		output->is_stream = true;
	} else if (is_written_in_place(path)) {
		output->fd = open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY | O_TRUNC);
		output->is_stream = output->fd >= 0 && lseek(output->fd, 0, SEEK_CUR) < 0;
	} else {
		AUTO_FREE char *temporary = format_new("%s.XXXXXX", path);

		output->fd = mkostemp(temporary, O_CLOEXEC);
		if (output->fd >= 0) {
			output->temporary = TAKE(temporary);
			fchmod(output->fd, mode);
			give_to_sudo_user(output->fd);
		}
	}
	if (output->fd < 0)
		return error__remedy(error__system(errno, "cannot create %s", path),
				     "Name another file with -o.");
	return NULL;
}

static struct error *keep_as_old(const char *path)
{
	AUTO_FREE char *old = format_new("%s.old", path);
	struct stat status;

	if (lstat(path, &status) != 0 || status.st_size == 0)
		return NULL;
	/* Renaming over a file makes ext4 flush the renamed one first, which takes long. */
	unlink(old);
	if (rename(path, old) != 0)
		return error__remedy(error__system(errno, "cannot keep %s as %s", path, old),
				     "Move it away, or name another file with -o.");
	return NULL;
}

struct error *output__put_in_place(struct output *output, enum previous_file previous)
{
	if (!output->temporary)
		return NULL;
	if (previous == KEEP_PREVIOUS_AS_OLD)
		TRY(keep_as_old(output->path));
	if (rename(output->temporary, output->path) != 0)
		return error__system(errno, "cannot create %s", output->path);
	free(TAKE(output->temporary));
	return NULL;
}

struct error *output__rename(struct output *output, const char *path)
{
	if (!output->temporary && rename(output->path, path) != 0)
		return error__system(errno, "cannot rename %s to %s", output->path, path);
	free(output->path);
	output->path = xstrdup(path);
	return NULL;
}

struct error *output__write(struct output *output, const void *bytes, size_t size)
{
	if (file__write_all(output->fd, bytes, size))
		return NULL;
	return error__system(errno, "cannot write to %s",
			     text__equal(output->path, "-") ? "standard output" : output->path);
}

void output__exit(struct output *output)
{
	if (!output->path)
		return;
	if (output->temporary)
		unlink(output->temporary);
	fd__close(&output->fd);
	free(TAKE(output->temporary));
	free(TAKE(output->path));
}
