#include "util/symbol/jit-files.h"

#include "util/base/file.h"

#include <fnmatch.h>
#include <linux/openat2.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#define LONGEST_MAP_LINE MIB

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
static int open_as_process(s32 pid, const char *path, u64 flags)
{
	AUTO_FREE char *root_path = format_new("/proc/%d/root", pid);
	AUTO_FD root = open(root_path, O_PATH | O_CLOEXEC);
	struct open_how how = { .flags = flags | O_CLOEXEC,
				.resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS };

	return (int)syscall(SYS_openat2, root, path, &how, sizeof(how));
}

void jit_files__hold_folder(struct jit_files *files, s32 pid)
{
	SCOPED(strbuf) status = { 0 };
	u64 own_pid = (u64)pid, owner;

	if (files->has_owner || !file__read(&status, "/proc/%d/status", pid) ||
	    !last_number(strbuf__str(&status), "\nUid:", &owner))
		return;
	files->has_owner = true;
	files->owner = (uid_t)owner;
	files->folder = open_as_process(pid, "/tmp", O_PATH | O_DIRECTORY);
	files->has_folder = files->folder >= 0;
	if (files->has_folder) {
		last_number(status.data, "\nNStgid:", &own_pid);
		files->map.name = format_new("perf-%" PRIu64 ".map", own_pid);
	}
}

/* Takes over `handle`, from O_PATH, which lets a FIFO or a link be looked at without opening it. */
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

void jit_files__hold_dump(struct jit_files *files, const struct map_record *map)
{
	jit_files__hold_folder(files, map->pid);
	if (!files->dump.stream && files->has_owner)
		files->dump.stream = open_if_trusted(
			files, open_as_process(map->pid, map->path, O_PATH | O_NOFOLLOW), 0);
}

/* "start size name": hexadecimal, with or without 0x, and a name that may hold spaces. */
static void add_map_line(struct jit_code *code, const char *line)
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
		vector__push(&code->loads, { start, start + size,
					     .name = arena__strndup(&code->arena, name, length) });
}

static void read_map(FILE *map, struct jit_code *code)
{
	static const char byte_order_mark[] = "\xef\xbb\xbf";
	AUTO_FREE char *line = xmalloc(LONGEST_MAP_LINE);
	char *last = &line[LONGEST_MAP_LINE - 1];

	clearerr(map);
	/* Only a line that fills the buffer puts its NUL there, and such a line ends the map. */
	for (*last = '\n'; fgets(line, LONGEST_MAP_LINE, map) && *last;) {
		add_map_line(code, line + strspn(line, byte_order_mark));
		/* The runtime may be in the middle of this line: take it, and again when it is
		 * whole. */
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

	file->stream = open_if_trusted(files,
				       openat(files->has_folder ? files->folder : AT_FDCWD, path,
					      O_PATH | O_NOFOLLOW | O_CLOEXEC),
				       trusted);
}

void jit_files__read(struct jit_files *files, s32 pid, const char *symfs, uid_t trusted,
		     struct jit_code *code)
{
	if (!files->map.name)
		files->map.name = format_new("/tmp/perf-%d.map", pid);
	open_file(files, &files->dump, symfs, trusted);
	open_file(files, &files->map, symfs, trusted);
	/* The map goes first: it has no times, so its loads lie under the jitdump's. */
	if (files->map.stream)
		read_map(files->map.stream, code);
	if (files->dump.stream)
		jitdump__read(&files->dump_reader, files->dump.stream, code);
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
}
