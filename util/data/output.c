#include "util/data/output.h"

#include "util/base/clock.h"
#include "util/base/file.h"
#include "util/data/format.h"

#include <sys/file.h>
#include <sys/sysmacros.h>
#include <zlib.h>

#define OLD_SUFFIX ".old"

static bool is_log(enum output_kind kind)
{
	return kind == OUTPUT_LOG || kind == OUTPUT_APPENDED_LOG;
}

static bool is_recording(enum output_kind kind)
{
	return kind == OUTPUT_RECORDING || kind == OUTPUT_NEW_RECORDING;
}

static struct error *suggest_other_file(struct error *error)
{
	return error && !error->remedy ? error__remedy(error, "Name another file.") : error;
}

static struct error *cannot_create(const struct output *output, int errnum)
{
	return suggest_other_file(error__system(errnum, "cannot create %s", output->path));
}

/* What may be written */

static struct error *resolve(const struct output *output, struct safe_path *target)
{
	return suggest_other_file(error__prefix(safe_path__resolve(target, output->path),
						"cannot create %s", output->path));
}

/* /dev/stdout and /dev/fd/N are links that must be written through, never replaced. */
static bool is_written_directly(const struct output *output, const struct safe_path *target)
{
	return is_log(output->kind) || target->is_descriptor ||
	       (target->file >= 0 && !S_ISREG(target->status.st_mode));
}

static struct error *check_is_no_recording(const struct output *output,
					   const struct safe_path *target)
{
	char magic[MAGIC_SIZE + 1] = { 0 };

	if (target->file < 0 || !S_ISREG(target->status.st_mode) || !target->status.st_size)
		return NULL;

	int fd = safe_path__open(target, O_RDONLY);

	/* A descriptor that was handed down may be of a file that this user cannot open. */
	if (fd < 0 && target->is_descriptor)
		return NULL;
	if (fd < 0)
		return suggest_other_file(error__system(
			errno, "cannot tell whether %s is a recording", output->path));

	/* Recordings may be gzipped. zlib passes other files through. */
	gzFile file = gzdopen(fd, "rb");

	gzread(file, magic, MAGIC_SIZE);
	gzclose(file);
	if (!text__equal(magic, FILE_MAGIC) && !text__equal(magic, FILE_MAGIC_SWAPPED) &&
	    !text__equal(magic, FILE_MAGIC_V1))
		return NULL;
	return error__remedy(
		error__usage("%s is a recording, which this would destroy", output->path),
		"Name another file for the output, or remove that one first.");
}

static struct error *check_direct_target(const struct output *output,
					 const struct safe_path *target)
{
	if (target->file < 0)
		return NULL;
	if (S_ISDIR(target->status.st_mode))
		return cannot_create(output, EISDIR);
	/* A hard link does not show who made it. */
	if (geteuid() == 0 && target->status.st_nlink > 1 && safe_path__is_in_shared_folder(target))
		return suggest_other_file(error__new(
			"cannot create %s: it is a hard link in a folder that others can write to",
			output->path));
	if (faccessat(target->folder, target->name, W_OK, 0) != 0)
		return cannot_create(output, errno);
	return check_is_no_recording(output, target);
}

/* Why rename(2) would refuse to move or replace a name, or 0. */
static int obstacle_to_renaming(int folder, const char *name)
{
	struct statx file;
	struct stat parent;

	if (statx(folder, name, AT_SYMLINK_NOFOLLOW, STATX_TYPE | STATX_UID, &file) != 0 ||
	    fstat(folder, &parent) != 0)
		return 0;
	if (S_ISDIR(file.stx_mode))
		return EISDIR;
	if (file.stx_attributes & STATX_ATTR_MOUNT_ROOT)
		return EBUSY;
	if (file.stx_attributes & (STATX_ATTR_IMMUTABLE | STATX_ATTR_APPEND))
		return EPERM;
	return (parent.st_mode & S_ISVTX) && geteuid() != 0 && geteuid() != file.stx_uid &&
			       geteuid() != parent.st_uid
		       ? EPERM
		       : 0;
}

static struct error *cannot_keep(const struct output *output, int errnum)
{
	return error__remedy(error__system(errnum, "cannot keep %s as %s" OLD_SUFFIX, output->path,
					   output->path),
			     "Move it away, or name another file with -o.");
}

static struct error *check_replaced_target(const struct output *output,
					   const struct safe_path *target)
{
	const struct safe_path *place = &output->place;
	AUTO_FREE char *old = format_new("%s" OLD_SUFFIX, place->name);
	int obstacle = obstacle_to_renaming(place->folder, place->name);

	if (target->file < 0 || output->kind == OUTPUT_NEW_RECORDING)
		return NULL;
	if (output->kind == OUTPUT_EXPORT) {
		TRY(check_is_no_recording(output, target));
		return obstacle ? cannot_create(output, obstacle) : NULL;
	}
	obstacle = obstacle ?: obstacle_to_renaming(place->folder, old);
	return obstacle ? cannot_keep(output, obstacle) : NULL;
}

/* Creating */

static void give_to_sudo_user(int fd)
{
	uid_t user;
	gid_t group;

	/* Some filesystems have no owners, and the file is still of use there. */
	if (sudo__invoker(&user, &group))
		(void)!fchown(fd, user, group);
}

static bool create_file(struct output *output, int folder, const char *name, int flags, mode_t mode)
{
	output->fd = openat(folder, name, flags | O_CREAT | O_EXCL | O_CLOEXEC, mode);
	if (output->fd >= 0)
		give_to_sudo_user(output->fd);
	return output->fd >= 0;
}

static struct error *create_temporary(struct output *output, mode_t mode)
{
	do {
		free(output->temporary);
		output->temporary = format_new("%s.tmp%06" PRIx64, output->place.name,
					       clock__now_ns() % BIT(24));
	} while (!create_file(output, output->place.folder, output->temporary, O_WRONLY, 0600) &&
		 errno == EEXIST);
	if (output->fd < 0) {
		struct error *error = cannot_create(output, errno);

		free(TAKE(output->temporary));
		return error;
	}
	fchmod(output->fd, mode);
	if (is_recording(output->kind))
		flock(output->fd, LOCK_EX | LOCK_NB);
	return NULL;
}

static struct error *open_directly(struct output *output, const struct safe_path *target,
				   mode_t mode)
{
	bool appends = output->kind == OUTPUT_APPENDED_LOG;
	int flags = O_WRONLY | (appends ? O_APPEND : 0);

	if (target->file < 0)
		return create_file(output, target->folder, target->name, flags, mode)
			       ? NULL
			       : cannot_create(output, errno);
	output->fd = safe_path__open(target, flags);
	if (output->fd < 0 ||
	    (S_ISREG(target->status.st_mode) && !appends && ftruncate(output->fd, 0) != 0))
		return cannot_create(output, errno);
	output->is_stream = lseek(output->fd, 0, SEEK_CUR) < 0;
	return NULL;
}

static struct error *prepare(struct output *output, const struct output_options *options,
			     bool only_checks)
{
	SCOPED(safe_path) target = { 0 };

	*output = (struct output){
		.fd = -1,
		.path = xstrdup(options->path),
		.kind = options->kind,
		.started_ns = options->started_ns ?: clock__read_ns(CLOCK_REALTIME),
	};
	if (text__equal(output->path, "-")) {
		output->fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
		output->is_stream = true;
		return output->fd < 0 ? cannot_create(output, errno) : NULL;
	}
	TRY(resolve(output, &target));
	if (is_written_directly(output, &target)) {
		TRY(check_direct_target(output, &target));
		return only_checks ? NULL : open_directly(output, &target, options->mode);
	}
	TRY(error__prefix(safe_path__init(&output->place, output->path), "cannot create %s",
			  output->path));
	TRY(check_replaced_target(output, &target));
	return create_temporary(output, options->mode);
}

struct error *output__check(const struct output_options *options)
{
	SCOPED(output) output = { 0 };

	return prepare(&output, options, true);
}

struct error *output__create(struct output *output, const struct output_options *options)
{
	struct error *error;

	/* Another run may create the same log between the lookup and the opening. */
	while ((error = prepare(output, options, false)) && error->errnum == EEXIST) {
		error__delete(error);
		output__exit(output);
	}
	return error;
}

struct error *output__write(struct output *output, const void *bytes, size_t size)
{
	if (file__write_all(output->fd, bytes, size))
		return NULL;
	return error__system(errno, "cannot write to %s",
			     text__equal(output->path, "-") ? "standard output" : output->path);
}

/* Naming */

static bool has_name(int fd, int folder, const char *name)
{
	struct stat file, named;

	return fstat(fd, &file) == 0 && fstatat(folder, name, &named, AT_SYMLINK_NOFOLLOW) == 0 &&
	       is_same_file(&file, &named);
}

/*
 * Returns 0 or an errno. NFS lacks RENAME_NOREPLACE, and some filesystems lack links too. gVisor
 * refuses it for a name that has just been freed.
 */
static int rename_without_replacing(int folder, const char *from, const char *to)
{
	if (renameat2(folder, from, folder, to, RENAME_NOREPLACE) == 0)
		return 0;
	if (errno != EINVAL && errno != ENOSYS && errno != EEXIST)
		return errno;
	if (linkat(folder, from, folder, to, 0) == 0)
		return unlinkat(folder, from, 0) == 0 ? 0 : errno;
	if (errno == EEXIST || faccessat(folder, to, F_OK, 0) == 0)
		return EEXIST;
	return renameat(folder, from, folder, to) == 0 ? 0 : errno;
}

struct error *output__rename(struct output *output, const char *suffix)
{
	const char *current = output->temporary ?: output->name;
	int folder = output->place.folder;
	/* The path is the folder as it was typed, and then the name. */
	int folder_length = (int)(lbasename(output->path) - output->path);
	AUTO_FREE char *name = format_new("%s%s", output->place.name, suffix);
	AUTO_FREE char *path = format_new("%.*s%s", folder_length, output->path, name);
	AUTO_FREE char *descriptor = format_new("/proc/self/fd/%d", output->fd);
	int errnum = 0;

	/* If it was moved away, as perf does, its name may be another file's by now. */
	if (has_name(output->fd, folder, current))
		errnum = rename_without_replacing(folder, current, name);
	else if (linkat(AT_FDCWD, descriptor, folder, name, AT_SYMLINK_FOLLOW) != 0)
		errnum = errno;
	if (errnum)
		return error__system(errnum, "cannot create %s", path);
	free(TAKE(output->temporary));
	free(output->name);
	free(output->path);
	output->name = TAKE(name);
	output->path = TAKE(path);
	output->is_displaced = false;
	return NULL;
}

void output__remove_renamed(const struct output *output, const char *suffix)
{
	AUTO_FREE char *name = format_new("%s%s", output->place.name, suffix);

	unlinkat(output->place.folder, name, 0);
}

/* False only if another process holds it. NFS gives a reader nothing but shared locks. */
static bool try_lock(int fd)
{
	return flock(fd, LOCK_EX | LOCK_NB) == 0 ||
	       (errno == EBADF && flock(fd, LOCK_SH | LOCK_NB) == 0) || errno != EWOULDBLOCK;
}

/* Another user's recording cannot be opened to try its lock. */
static bool is_listed_as_locked(const struct stat *file)
{
	SCOPED(strbuf) locks = { 0 };
	AUTO_FREE char *id = format_new(" %02x:%02x:%ju ", major(file->st_dev), minor(file->st_dev),
					(uintmax_t)file->st_ino);

	return file__read(&locks, "/proc/locks") && strstr(strbuf__str(&locks), id);
}

/*
 * Locks a file that is about to be moved or removed, so that only one run does so. False if it is
 * the work of a concurrent run: one that is still writing it, or that did since this one started.
 */
static bool claim(const struct output *output, const char *name, const struct stat *file, int *lock)
{
	int folder = output->place.folder;
	u64 written_ns = timespec__ns(file->st_mtim);
	struct stat now;

	if (!S_ISREG(file->st_mode))
		return true;
	if (written_ns > output->started_ns && written_ns <= clock__read_ns(CLOCK_REALTIME))
		return false;
	*lock = openat(folder, name, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY);
	if (*lock < 0 ? is_listed_as_locked(file) : !try_lock(*lock))
		return false;
	return fstatat(folder, name, &now, AT_SYMLINK_NOFOLLOW) == 0 && is_same_file(&now, file);
}

/* Frees the name that was asked for, unless a concurrent run has it. */
static struct error *keep_previous_as_old(const struct output *output)
{
	int folder = output->place.folder;
	const char *name = output->place.name;
	AUTO_FREE char *old_name = format_new("%s" OLD_SUFFIX, name);
	AUTO_FD lock = -1, old_lock = -1;
	struct stat previous, old;

	if (fstatat(folder, name, &previous, AT_SYMLINK_NOFOLLOW) != 0 ||
	    !claim(output, name, &previous, &lock))
		return NULL;
	if (!previous.st_size)
		return unlinkat(folder, name, 0) == 0 ? NULL : cannot_create(output, errno);
	if (fstatat(folder, old_name, &old, AT_SYMLINK_NOFOLLOW) == 0 &&
	    !is_same_file(&old, &previous) && !claim(output, old_name, &old, &old_lock))
		return NULL;
	/* Renaming over a file makes ext4 flush the renamed one first, which takes long. */
	unlinkat(folder, old_name, 0);
	return renameat(folder, name, folder, old_name) == 0 ? NULL : cannot_keep(output, errno);
}

static struct error *take_first_free_name(struct output *output)
{
	struct error *error = output__rename(output, "");

	for (unsigned int number = 2; error && error->errnum == EEXIST; number++) {
		AUTO_FREE char *suffix = format_new("-%u", number);

		error__delete(error);
		error = output__rename(output, suffix);
		output->is_displaced = true;
	}
	return error;
}

static struct error *replace_previous(struct output *output)
{
	const struct safe_path *place = &output->place;
	SCOPED(safe_path) target = { 0 };

	/* A recording may have appeared since the first check. */
	TRY(resolve(output, &target));
	TRY(check_is_no_recording(output, &target));
	if (renameat(place->folder, output->temporary, place->folder, place->name) != 0)
		return cannot_create(output, errno);
	free(TAKE(output->temporary));
	return NULL;
}

struct error *output__put_in_place(struct output *output)
{
	if (!output->temporary)
		return NULL;
	if (output->kind == OUTPUT_EXPORT)
		return replace_previous(output);
	if (output->kind == OUTPUT_RECORDING)
		TRY(keep_previous_as_old(output));
	return take_first_free_name(output);
}

void output__exit(struct output *output)
{
	if (!output->path)
		return;
	if (output->temporary)
		unlinkat(output->place.folder, output->temporary, 0);
	fd__close(&output->fd);
	safe_path__exit(&output->place);
	free(output->temporary);
	free(output->name);
	free(output->path);
	*output = (struct output){ 0 };
}
