#include "util/runtime/python-hook.h"

#include "util/base/embed.h"
#include "util/base/file.h"

#include <ftw.h>
#include <sys/stat.h>

EMBED(python_library, PYTHON_HOOK_PATH);
EMBED(python_loader, "util/runtime/hooks/python/sitecustomize.py");

static bool add_file(const struct python_hook *hook, const char *name, const char *start,
		     const char *end)
{
	AUTO_FD file =
		openat(hook->descriptor, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);

	return file >= 0 && file__write_all(file, start, (uintptr_t)end - (uintptr_t)start);
}

/*
 * A process that outlives prof keeps the path, and anyone could then put code in the folder's
 * place. So the path leads through a link that no other user can make, or through a descriptor,
 * which only root would follow into another user's process.
 */
static char *make_private_path(const struct python_hook *hook)
{
	const char *const places[] = { getenv("XDG_RUNTIME_DIR"), "/run" };

	array__for_each(place, places) {
		AUTO_FREE char *link =
			*place ? format_new("%s/%s", *place, lbasename(hook->folder)) : NULL;

		if (link && link[0] == '/' && symlink(hook->folder, link) == 0)
			return TAKE(link);
	}
	return format_new("/proc/%d/fd/%d", getpid(), hook->descriptor);
}

struct error *python_hook__unpack(struct python_hook *hook, bool is_inherited)
{
	AUTO_FREE char *parent = lrealpath(getenv("TMPDIR") ?: "/tmp");
	AUTO_FREE char *folder = format_new("%s/prof-XXXXXX", parent);

	if (!mkdtemp(folder))
		return error__system(errno, "cannot make a folder in %s", parent);
	hook->folder = TAKE(folder);
	hook->descriptor = open(hook->folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (fchmod(hook->descriptor, 0755) != 0 ||
	    !add_file(hook, "prof-python.so", python_library, python_library_end) ||
	    !add_file(hook, "sitecustomize.py", python_loader, python_loader_end) ||
	    (is_inherited && !add_file(hook, "inherit", NULL, NULL)))
		return error__system(errno, "cannot write to %s", hook->folder);
	hook->path = make_private_path(hook);
	return NULL;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
	return remove(path);
}

void python_hook__exit(struct python_hook *hook)
{
	if (!hook->folder)
		return;
	if (hook->path && !text__after(hook->path, "/proc/"))
		unlink(hook->path);
	/* Python adds its compiled copy of the loader. */
	nftw(hook->folder, remove_entry, 2, FTW_DEPTH | FTW_PHYS);
	fd__close(&hook->descriptor);
	free(hook->folder);
	free(hook->path);
}
