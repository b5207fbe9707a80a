#include "util/probe/libraries.h"

#include "util/base/file.h"

#include <ctype.h>
#include <dlfcn.h>
#include <glob.h>
#include <spawn.h>
#include <sys/stat.h>
#include <sys/wait.h>

enum {
	MOST_INTERPRETERS = 4,
	LONGEST_FIRST_LINE = 256,
};

static char *search_path(const char *command)
{
	SCOPED(strlist) folders = { 0 };

	if (strchr(command, '/'))
		return realpath(command, NULL);
	strlist__split(&folders, getenv("PATH") ?: "/bin:/usr/bin", ":");
	vector__for_each(folder, &folders) {
		AUTO_FREE char *path = format_new("%s/%s", *folder, command);
		struct stat status;

		if (stat(path, &status) == 0 && S_ISREG(status.st_mode) && eaccess(path, X_OK) == 0)
			return realpath(path, NULL);
	}
	return NULL;
}

/* The command in a script's first line, or the one that env is to run. */
static char *interpreter_of(const char *path)
{
	AUTO_FD fd = file__open_regular(path);
	char line[LONGEST_FIRST_LINE] = { 0 };
	SCOPED(strlist) words = { 0 };

	if (fd < 0 || read(fd, line, sizeof(line) - 1) < 0 || !text__after(line, "#!"))
		return NULL;
	*strchrnul(line, '\n') = '\0';
	strlist__split(&words, line + strlen("#!"), " \t");
	vector__for_each(word, &words)
		if (!text__equal(lbasename(*word), "env") && **word != '-' && !strchr(*word, '='))
			return xstrdup(*word);
	return NULL;
}

char *program__locate(const char *command)
{
	char *path = search_path(command);

	for (int i = 0; path && i < MOST_INTERPRETERS; i++) {
		AUTO_FREE char *interpreter = interpreter_of(path);

		if (!interpreter)
			break;
		free(path);
		path = search_path(interpreter);
	}
	return path;
}

bool path__has_short_name(const char *path, const char *name)
{
	const char *file = lbasename(path);
	const char *rest =
		text__after(file, name) ?: text__after(text__after(file, "lib") ?: "", name);

	return rest &&
	       (!*rest || *rest == '.' || *rest == ' ' || (*rest == '-' && isdigit((u8)rest[1])));
}

/* prof's own loader knows LD_LIBRARY_PATH and the system's folders. */
static void list_library_folders(struct strlist *folders)
{
	void *self = dlopen(NULL, RTLD_LAZY);
	Dl_serinfo sizes;

	if (self && dlinfo(self, RTLD_DI_SERINFOSIZE, &sizes) == 0) {
		AUTO_FREE Dl_serinfo *all = xmemdup(&sizes, sizeof(sizes), sizes.dls_size);
		const Dl_serpath *paths = all->dls_serpath;

		if (dlinfo(self, RTLD_DI_SERINFO, all) == 0)
			for (size_t i = 0; i < all->dls_cnt; i++)
				strlist__add(folders, paths[i].dls_name);
	}
	strlist__add(folders, "/usr/local/lib");
}

/* As a JVM's bin/java has lib/server/libjvm.so. */
static void list_own_folders(const char *program, struct strlist *folders)
{
	AUTO_FREE char *pattern =
		format_new("%.*s../lib/{,*/}", (int)(lbasename(program) - program), program);
	glob_t found = { 0 };

	glob(pattern, GLOB_BRACE | GLOB_ONLYDIR, NULL, &found);
	for (size_t i = 0; i < found.gl_pathc; i++)
		strlist__add(folders, found.gl_pathv[i]);
	globfree(&found);
}

char *library__locate(const char *name, const char *program)
{
	SCOPED(strlist) folders = { 0 };

	list_library_folders(&folders);
	if (program)
		list_own_folders(program, &folders);
	vector__for_each(folder, &folders) {
		SCOPED(strlist) files = { 0 };

		file__list(&files, "%s", *folder);
		vector__for_each(file, &files) {
			if (!strstr(*file, ".so") || !path__has_short_name(*file, name))
				continue;

			AUTO_FREE char *path = format_new("%s/%s", *folder, *file);
			/* libc.so is a script for the linker. */
			AUTO(elf_file) *elf = elf_file__open(path, ELF_COPIED);

			if (elf)
				return realpath(path, NULL);
		}
	}
	return NULL;
}

/* The loaders of glibc and musl both take --list, and then run none of the program. */
static void ask_loader(const char *loader, const char *program, struct strbuf *answer)
{
	char *const argv[] = { (char *)loader, "--list", (char *)program, NULL };
	posix_spawn_file_actions_t actions;
	int ends[2];
	pid_t pid;

	if (pipe2(ends, O_CLOEXEC) != 0)
		return;
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
	posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);

	bool runs = posix_spawn(&pid, loader, &actions, NULL, argv, environ) == 0;

	posix_spawn_file_actions_destroy(&actions);
	close(ends[1]);
	for (ssize_t size; (size = read(ends[0], vector__spare(answer, KIB), KIB)) > 0;)
		answer->count += (size_t)size;
	close(ends[0]);
	if (runs)
		waitpid(pid, NULL, 0);
}

void program__list_libraries(const struct elf_file *program, const char *path,
			     struct strlist *paths)
{
	struct cursor section = elf_file__section_bytes(program, ".interp");
	const char *loader = cursor__str(&section);
	SCOPED(strbuf) answer = { 0 };
	SCOPED(strlist) lines = { 0 };

	if (!text__after(lbasename(loader), "ld"))
		return;
	ask_loader(loader, path, &answer);
	strlist__split(&lines, strbuf__str(&answer), "\n");
	/* "NAME => PATH (ADDRESS)", or "PATH (ADDRESS)". */
	vector__for_each(line, &lines) {
		char *arrow = strstr(*line, " => "),
		     *library = arrow ? arrow + strlen(" => ") : *line;
		char *address = strrchr(library, '(');

		if (!address || address == library || !strchr(library, '/'))
			continue;
		address[-1] = '\0';
		strlist__add(paths, library);
	}
}
