#include "util/probe/scope.h"

#include "util/base/file.h"
#include "util/base/in-root.h"
#include "util/probe/libraries.h"
#include "util/probe/name-pattern.h"
#include "util/symbol/mapped.h"
#include "util/task/proc.h"

#include <sys/mman.h>
#include <sys/stat.h>

struct file_identity {
	u64 device, inode;
};

struct probe_scope {
	char *command;
	int_vector pids;
	MAP(struct file_identity, struct probe_file *) opened;
	probe_files own;
	bool has_listed_own;
};

struct probe_scope *probe_scope__new(const char *command, const int_vector *pids)
{
	struct probe_scope *scope = NEW(struct probe_scope);

	scope->command = command ? xstrdup(command) : NULL;
	if (pids)
		vector__append(&scope->pids, pids->data, pids->count);
	return scope;
}

static void list_cgroup(const char *folder, int_vector *pids)
{
	SCOPED(strbuf) text = { 0 };
	SCOPED(strlist) words = { 0 }, entries = { 0 };

	if (!file__read(&text, "%s/cgroup.procs", folder))
		return;
	strlist__split(&words, strbuf__str(&text), "\n");
	vector__for_each(word, &words)
		vector__push(pids, (int)strtol(*word, NULL, 10));
	file__list(&entries, "%s", folder);
	vector__for_each(entry, &entries) {
		AUTO_FREE char *inner = format_new("%s/%s", folder, *entry);

		list_cgroup(inner, pids);
	}
}

struct probe_scope *probe_scope__of_target(const struct target *target)
{
	char *const *command = target->options->command;
	AUTO_VECTOR int_vector pids = { 0 };

	if (target->cgroup >= 0) {
		AUTO_FREE char *folder = format_new("/proc/self/fd/%d", target->cgroup);

		list_cgroup(folder, &pids);
	} else if (!target->is_command) {
		vector__append(&pids, target->pids.data, target->pids.count);
	}
	return probe_scope__new(command && !pids.count ? command[0] : NULL, &pids);
}

void probe_scope__delete(struct probe_scope *scope)
{
	if (!scope)
		return;
	vector__for_each(entry, &scope->opened) {
		struct probe_file *file = entry->value;

		binary__delete(file->binary);
		close(file->fd);
		free(file->path);
		free(file->open_path);
		free(file->root);
		free(file);
	}
	map__free(&scope->opened);
	vector__free(&scope->own);
	vector__free(&scope->pids);
	free(scope->command);
	free(scope);
}

static void add_once(probe_files *files, struct probe_file *file)
{
	vector__for_each(known, files)
		if (*known == file)
			return;
	if (file)
		vector__push(files, file);
}

/* Takes over `fd`, which may be -1. `pid` is 0 unless the path is within that process's root. */
static struct probe_file *adopt(struct probe_scope *scope, int fd, const char *path, s32 pid)
{
	AUTO_FD held = fd;
	struct stat status;

	if (fd < 0 || fstat(fd, &status) != 0)
		return NULL;

	struct file_identity identity = { .device = status.st_dev, .inode = status.st_ino };
	struct probe_file **known = map__find(&scope->opened, identity);

	if (known)
		return *known;

	AUTO_FREE char *open_path = format_new("/proc/self/fd/%d", fd);
	struct elf_file *code = elf_file__open(open_path, ELF_COPIED);

	if (!code)
		return NULL;

	struct probe_file *file = NEW(struct probe_file);
	const char *name = lbasename(path);

	*file = (struct probe_file){
		.path = xstrdup(path),
		.open_path = TAKE(open_path),
		.is_loader = text__after(name, "ld-") && strstr(name, ".so"),
		.fd = TAKE_FD(held),
		.root = pid ? format_new(PROC_PATH "/%d/root", pid) : NULL,
	};
	file->options.symfs = file->root;
	file->binary = binary__new(&(struct search){ .options = &file->options,
						     .access = ELF_COPIED,
						     .path = file->path,
						     .build_id = code->build_id },
				   code);
	return *map__at(&scope->opened, identity) = file;
}

static struct probe_file *open_here(struct probe_scope *scope, const char *path)
{
	AUTO_FREE char *real = path ? realpath(path, NULL) : NULL;

	return path ? adopt(scope, open(path, O_PATH | O_CLOEXEC), real ?: path, 0) : NULL;
}

static struct probe_file *open_in_root(struct probe_scope *scope, const char *path, s32 pid)
{
	AUTO_FREE char *folder = format_new(PROC_PATH "/%d/root", pid);
	AUTO_FD root = open(folder, O_PATH | O_CLOEXEC);

	return root < 0 ? NULL : adopt(scope, file__open_in_root(root, path, O_PATH), path, pid);
}

static void list_command(struct probe_scope *scope)
{
	AUTO_FREE char *path = program__locate(scope->command);
	struct probe_file *program = open_here(scope, path);
	SCOPED(strlist) libraries = { 0 };

	if (!program)
		return;
	program->is_program = true;
	add_once(&scope->own, program);
	program__list_libraries(binary__code(program->binary), program->path, &libraries);
	vector__for_each(library, &libraries)
		add_once(&scope->own, open_here(scope, *library));
}

static void list_process(struct probe_scope *scope, s32 pid)
{
	AUTO_FREE char *link = format_new(PROC_PATH "/%d/exe", pid);
	struct map_record map = { .pid = pid, .tid = pid };
	SCOPED(strbuf) maps = { 0 };
	char program[PATH_MAX] = { 0 };

	if (!file__read(&maps, PROC_PATH "/%d/maps", pid) ||
	    readlink(link, program, sizeof(program) - 1) < 0)
		return;
	for (char *rest = strbuf__str(&maps); proc__parse_map(&rest, &map);) {
		AUTO(elf_file) *code =
			(map.protection & PROT_EXEC) && map.inode ? mapped__open(&map) : NULL;
		struct probe_file *file =
			code ? adopt(scope, open(code->path, O_PATH | O_CLOEXEC), map.path, pid)
			     : NULL;

		if (file)
			file->is_program |= text__equal(map.path, program);
		add_once(&scope->own, file);
	}
}

static const probe_files *own_files(struct probe_scope *scope)
{
	if (!scope->has_listed_own) {
		if (scope->command)
			list_command(scope);
		vector__for_each(pid, &scope->pids)
			list_process(scope, *pid);
	}
	scope->has_listed_own = true;
	return &scope->own;
}

static struct error *explain_no_files(const struct probe_scope *scope)
{
	if (scope->command)
		return error__new("cannot find the program %s, or it is no ELF file",
				  scope->command);
	if (scope->pids.count)
		return error__remedy(
			error__new("cannot read the files of process %d", scope->pids.data[0]),
			"Another user's process needs root.");
	return error__remedy(
		error__usage("there is no program to look in"),
		"Give a command or -p, or put the file before the name, as in libc:malloc.");
}

/* What a process has mapped goes before what has since taken its path. */
static void find_by_path(struct probe_scope *scope, const char *path, probe_files *files)
{
	AUTO_FREE char *deleted = format_new("%s" DELETED_SUFFIX, path);

	if (scope->pids.count && *path == '/') {
		vector__for_each(file, own_files(scope))
			if (text__equal((*file)->path, deleted))
				add_once(files, *file);
		vector__for_each(pid, &scope->pids)
			add_once(files, open_in_root(scope, path, *pid));
	}
	if (!files->count)
		add_once(files, open_here(scope, path));
}

static void find_by_short_name(struct probe_scope *scope, const char *name, probe_files *files)
{
	vector__for_each(file, own_files(scope))
		if (path__has_short_name((*file)->path, name))
			add_once(files, *file);
	if (!files->count)
		add_once(files, open_here(scope, name));
	if (files->count)
		return;

	const char *program = scope->command && scope->own.count ? scope->own.data[0]->path : NULL;
	AUTO_FREE char *path = program__locate(name) ?: library__locate(name, program);

	if (path)
		find_by_path(scope, path, files);
}

struct error *probe_scope__files(struct probe_scope *scope, const char *name, probe_files *files)
{
	AUTO_VECTOR probe_files found = { 0 };

	if (!name) {
		const probe_files *own = own_files(scope);

		vector__append(files, own->data, own->count);
		return own->count ? NULL : explain_no_files(scope);
	}
	if (strchr(name, '/'))
		find_by_path(scope, name, &found);
	else
		find_by_short_name(scope, name, &found);
	vector__append(files, found.data, found.count);
	if (found.count)
		return NULL;
	if (!strchr(name, '/'))
		return error__remedy(error__new("there is no program or library '%s'", name),
				     "Give its path.");
	return eaccess(name, R_OK) == 0 ? error__new("%s is no ELF file", name)
					: error__system(errno, "cannot read %s", name);
}

struct error *probe_scope__files_of_name(struct probe_scope *scope, const char *text,
					 probe_files *files, const char **name)
{
	const char *colon = name__find_colon(text);
	AUTO_FREE char *file = colon ? xstrndup(text, (size_t)(colon - text)) : NULL;

	*name = colon ? colon + 1 : text;
	return probe_scope__files(scope, file, files);
}
