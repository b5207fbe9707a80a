#include "util/symbol/jit-files.h"

#include "util/base/clock.h"
#include "util/base/file.h"
#include "util/base/in-root.h"

#include <fnmatch.h>
#include <sys/stat.h>

#define LONGEST_MAP_LINE MIB
/* Files get their times from a clock that lags by up to a tick. */
#define FILE_TIME_LAG_NS (20 * NSEC_PER_MSEC)

enum {
	START_TIME_FIELD = 22, /* of /proc/PID/stat, in which the name is the second */
	HASHED_END_SIZE = 256,
};

bool jit_files__is_dump(const char *path)
{
	return text__ends_with(path, ".dump") &&
	       fnmatch("jit-[0-9]*.dump", lbasename(path), 0) == 0;
}

void jit_files__note_dump(struct jit_files *files, const char *path)
{
	if (!files->dump.name)
		files->dump.name = xstrdup(path);
}

/* The last number on a line of /proc/PID/status. */
static bool last_number(const char *status, const char *key, u64 *number)
{
	const char *line = strstr(status, key), *end = line ? strchrnul(line + 1, '\n') : NULL;
	const char *tab = line ? memrchr(line, '\t', (size_t)(end - line)) : NULL;

	if (tab)
		*number = strtoull(tab, NULL, 10);
	return tab;
}

/* Links on the way are followed as the process itself would follow them, within its own root. */
static int open_as_process(s32 pid, const char *path, int flags)
{
	AUTO_FREE char *root_path = format_new("/proc/%d/root", pid);
	AUTO_FD root = open(root_path, O_PATH | O_CLOEXEC);

	return file__open_in_root(root, path, flags);
}

/* Sets the owner, and the pid that the process knows itself by. False if it is gone. */
static bool read_identity(struct jit_files *files, s32 pid, u64 *own_pid)
{
	SCOPED(strbuf) status = { 0 };
	u64 owner;

	if (!file__read(&status, "/proc/%d/status", pid) ||
	    !last_number(strbuf__str(&status), "\nUid:", &owner))
		return false;
	files->has_owner = true;
	files->owner = (uid_t)owner;
	last_number(status.data, "\nNStgid:", own_pid);
	return true;
}

static bool is_own_folder(int fd, const char *path)
{
	struct stat held, own;

	return fstat(fd, &held) == 0 && stat(path, &own) == 0 && held.st_dev == own.st_dev &&
	       held.st_ino == own.st_ino;
}

/* Only a folder that prof cannot reach by its path takes a descriptor. */
static void hold_map(struct jit_files *files, s32 pid, const char *folder, const char *name)
{
	AUTO_FD fd = open_as_process(pid, folder, O_PATH | O_DIRECTORY);

	if (fd < 0)
		return;
	if (is_own_folder(fd, folder)) {
		files->map.name = format_new("%s/%s", folder, name);
	} else if (file__may_keep_open(fd, true)) {
		files->has_folder = true;
		files->folder = TAKE_FD(fd);
		files->map.name = xstrdup(name);
	} else {
		files->map.name = format_new("/proc/%d/root%s/%s", pid, folder, name);
	}
}

static void close_if_short_of_descriptors(struct jit_file *file)
{
	if (!file->stream || file__may_keep_open(fileno(file->stream), false))
		return;
	file->offset = ftello(file->stream);
	fclose(TAKE(file->stream));
}

void jit_files__expect(struct jit_files *files, s32 pid)
{
	if (!files->map.name)
		files->map.name = format_new("/tmp/perf-%d.map", pid);
}

static int folder_of(const struct jit_files *files)
{
	return files->has_folder ? files->folder : AT_FDCWD;
}

static bool is_stale(const struct jit_files *files, const struct stat *map)
{
	return timespec__ns(map->st_mtim) + FILE_TIME_LAG_NS < files->not_before_ns;
}

void jit_files__note_growth(struct jit_files *files, u64 now_ns)
{
	struct map_growth before = files->last_look;
	struct stat status = { 0 };

	fstatat(folder_of(files), files->map.name, &status, AT_SYMLINK_NOFOLLOW);
	files->last_look = (struct map_growth){
		.offset = is_stale(files, &status) ? 0 : (u64)status.st_size,
		.since_ns = now_ns,
	};
	/* A runtime may start over in a file that an earlier process left. */
	if (files->last_look.offset < before.offset)
		files->growth.count = before.offset = 0;
	if (files->last_look.offset != before.offset)
		vector__push(&files->growth, before);
}

static u64 time_of_line(const struct jit_files *files, u64 offset)
{
	size_t rank = vector__rank(&files->growth, offset, offset);

	return rank && offset < files->last_look.offset ? files->growth.data[rank - 1].since_ns
							: files->last_look.since_ns;
}

/* Takes over `opened`, from O_PATH, which lets a FIFO or a link be looked at without opening it. */
static FILE *open_if_trusted(const struct jit_files *files, int opened, uid_t trusted)
{
	AUTO_FD handle = opened;
	struct stat status;

	if (handle < 0 || fstat(handle, &status) != 0 || !S_ISREG(status.st_mode))
		return NULL;
	if (files->has_owner
		    ? status.st_uid != files->owner
		    : status.st_uid != 0 && status.st_uid != geteuid() && status.st_uid != trusted)
		return NULL;

	AUTO_FREE char *path = format_new("/proc/self/fd/%d", handle);

	return fopen(path, "re");
}

static FILE *open_name(const struct jit_files *files, const char *name, uid_t trusted)
{
	return open_if_trusted(
		files, openat(folder_of(files), name, O_PATH | O_NOFOLLOW | O_CLOEXEC), trusted);
}

/* By the wall clock. 0 if the process is gone. */
static u64 start_of_process(s32 pid)
{
	SCOPED(strbuf) stat = { 0 };
	const char *field =
		file__read(&stat, "/proc/%d/stat", pid) ? strrchr(strbuf__str(&stat), ')') : NULL;

	for (int number = 2; field && number < START_TIME_FIELD; number++)
		field = strchr(field + 1, ' ');
	if (!field)
		return 0;
	return clock__read_ns(CLOCK_REALTIME) - clock__read_ns(CLOCK_BOOTTIME) +
	       strtoull(field, NULL, 10) * (NSEC_PER_SEC / (u64)sysconf(_SC_CLK_TCK));
}

/* Of the bytes before `size`. Maps of one program start alike, so it is their ends that differ. */
static u32 hash_of_end(FILE *map, off_t size)
{
	char end[HASHED_END_SIZE];
	off_t length = MIN(size, HASHED_END_SIZE);
	ssize_t got = pread(fileno(map), end, (size_t)length, size - length);

	return hash_bytes(end, (size_t)MAX(got, 0));
}

void jit_files__hold_folder(struct jit_files *files, s32 pid, u64 usual_start_ns)
{
	u64 own_pid = (u64)pid;
	struct stat status;

	if (files->map.name)
		return;
	if (read_identity(files, pid, &own_pid)) {
		AUTO_FREE char *name = format_new("perf-%" PRIu64 ".map", own_pid);

		hold_map(files, pid, "/tmp", name);
	}
	jit_files__expect(files, pid);
	files->not_before_ns = start_of_process(pid) ?: usual_start_ns;

	AUTO_FILE *map = open_name(files, files->map.name, 0);

	if (map && fstat(fileno(map), &status) == 0 && is_stale(files, &status)) {
		files->stale.size = status.st_size;
		files->stale.end_hash = hash_of_end(map, status.st_size);
	}
}

void jit_files__hold_dump(struct jit_files *files, const struct map_record *map)
{
	jit_files__hold_folder(files, map->pid, 0);
	if (!files->dump.stream && !files->dump.offset && files->has_owner)
		files->dump.stream = open_if_trusted(
			files, open_as_process(map->pid, map->path, O_PATH | O_NOFOLLOW), 0);
	close_if_short_of_descriptors(&files->dump);
}

/* "start size name": hexadecimal, with or without 0x, and a name that may hold spaces. */
static void add_map_line(struct jit_code *code, const char *line, u64 since_ns)
{
	char *after_start, *name;
	u64 start = strtoull(line, &after_start, 16), size = strtoull(after_start, &name, 16);

	if (after_start == line || name == after_start || start + size <= start)
		return;
	name += strspn(name, " \t");

	size_t length = strcspn(name, "\r\n");

	while (length && (name[length - 1] == ' ' || name[length - 1] == '\t'))
		length--;
	if (length)
		vector__push(&code->loads, { .start = start,
					     .end = start + size,
					     .since_ns = since_ns,
					     .name = arena__strndup(&code->arena, name, length) });
}

static void read_map(const struct jit_files *files, struct jit_code *code)
{
	static const char byte_order_mark[] = "\xef\xbb\xbf";
	FILE *map = files->map.stream;
	AUTO_FREE char *line = xmalloc(LONGEST_MAP_LINE);
	char *last = &line[LONGEST_MAP_LINE - 1];
	off_t offset = ftello(map);

	clearerr(map);
	/* Only a line that fills the buffer puts its NUL there, and such a line ends the map. */
	for (*last = '\n'; fgets(line, LONGEST_MAP_LINE, map) && *last;
	     offset += (off_t)strlen(line)) {
		add_map_line(code, line + strspn(line, byte_order_mark),
			     time_of_line(files, (u64)offset));
		/* The runtime may be in the middle of this line: take it now, and again later. */
		if (feof(map)) {
			fseek(map, -(long)strlen(line), SEEK_CUR);
			break;
		}
	}
}

static void open_file(const struct jit_files *files, struct jit_file *file, const char *symfs,
		      uid_t trusted)
{
	if (file->stream || !file->name)
		return;

	AUTO_FREE char *path =
		format_new("%s%s", symfs && file->name[0] == '/' ? symfs : "", file->name);

	file->stream = open_name(files, path, trusted);
	if (file->stream)
		fseeko(file->stream, file->offset, SEEK_SET);
}

/* A stale map stays closed until the process writes it anew, or appends to it. */
static void open_map(struct jit_files *files, const char *symfs, uid_t trusted)
{
	struct jit_file *map = &files->map;
	struct stat status;

	if (map->stream)
		return;
	open_file(files, map, symfs, trusted);
	if (!map->stream || map->offset)
		return;
	if (fstat(fileno(map->stream), &status) == 0 && is_stale(files, &status))
		fclose(TAKE(map->stream));
	else if (files->stale.size &&
		 hash_of_end(map->stream, files->stale.size) == files->stale.end_hash)
		fseeko(map->stream, files->stale.size, SEEK_SET);
}

void jit_files__read(struct jit_files *files, const char *symfs, uid_t trusted,
		     struct jit_code *code)
{
	open_file(files, &files->dump, symfs, trusted);
	open_map(files, symfs, trusted);
	/* The map goes first, so that where both name the same code, the jitdump wins. */
	if (files->map.stream)
		read_map(files, code);
	if (files->dump.stream)
		jitdump__read(&files->dump_reader, files->dump.stream, code);
	close_if_short_of_descriptors(&files->map);
	close_if_short_of_descriptors(&files->dump);
}

void jit_files__peek(struct jit_files *files, char *name, size_t size)
{
	char line[64] = "";
	int name_at = 0;

	open_map(files, NULL, 0);
	if (files->map.stream && pread(fileno(files->map.stream), line, sizeof(line) - 1, 0) > 0)
		sscanf(line, "%*s %*s %n", &name_at);
	snprintf(name, size, "%s", line + name_at);
	close_if_short_of_descriptors(&files->map);
}

static void remove_if_trusted(const struct jit_files *files, const char *name)
{
	AUTO_FILE *file = open_name(files, name, 0);

	if (file)
		unlinkat(folder_of(files), name, 0);
}

void jit_files__remove_map(const struct jit_files *files)
{
	if (files->map.name)
		remove_if_trusted(files, files->map.name);
}

void jit_files__remove_beside_map(const struct jit_files *files, const char *prefix,
				  const char *extension)
{
	const char *map = files->map.name, *own = map ? text__after(lbasename(map), "perf-") : NULL;
	AUTO_FREE char *name = own ? format_new("%.*s%s%lu%s", (int)(lbasename(map) - map), map,
						prefix, strtoul(own, NULL, 10), extension)
				   : NULL;

	if (name)
		remove_if_trusted(files, name);
}

void jit_files__exit(struct jit_files *files)
{
	if (files->has_folder)
		close(files->folder);
	stream__cleanup(&files->map.stream);
	stream__cleanup(&files->dump.stream);
	free(files->map.name);
	free(files->dump.name);
	jitdump__exit(&files->dump_reader);
	vector__free(&files->growth);
	*files = (struct jit_files){ .last_look.since_ns = files->last_look.since_ns };
}
