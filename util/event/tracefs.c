#include "util/event/tracefs.h"

#include "util/base/arena.h"
#include "util/base/file.h"
#include "util/data/tracing.h"

#include <glob.h>
#include <sys/mount.h>
#include <sys/socket.h>

static int mount_privately(void)
{
	AUTO_FD context = fsopen("tracefs", FSOPEN_CLOEXEC);

	if (context < 0 || fsconfig(context, FSCONFIG_CMD_CREATE, NULL, NULL, 0) != 0)
		return -1;
	return fsmount(context, FSMOUNT_CLOEXEC, 0);
}

struct error *tracefs__open(struct tracefs *tracefs)
{
	static const char *const usual[] = { "/sys/kernel/tracing/events",
					     "/sys/kernel/debug/tracing/events" };

	for (size_t i = 0; !tracefs->events && i < COUNT_OF(usual); i++)
		if (eaccess(usual[i], R_OK | X_OK) == 0)
			tracefs->events = xstrdup(usual[i]);
	if (tracefs->events)
		return NULL;

	int mount = mount_privately();

	if (mount < 0)
		return error__remedy(
			error__system(
				errno,
				"cannot read the kernel's tracepoints in /sys/kernel/tracing"),
			geteuid()
				? "Tracepoints need root: run the command with sudo."
				: "In a container, mount tracefs there, or add --cap-add SYS_ADMIN.");
	tracefs->mount = mount;
	tracefs->events = format_new("/proc/self/fd/%d/events", mount);
	return NULL;
}

void tracefs__exit(struct tracefs *tracefs)
{
	char byte;

	if (tracefs->cleaner) {
		shutdown(tracefs->cleaner, SHUT_WR);
		TEMP_FAILURE_RETRY(recv(tracefs->cleaner, &byte, 1, 0));
		close(tracefs->cleaner);
	}
	if (tracefs->group_lock)
		close(tracefs->group_lock);
	if (tracefs->mount)
		close(tracefs->mount);
	free(tracefs->events);
	strbuf__exit(&tracefs->uprobes);
	*tracefs = (struct tracefs){ 0 };
}

static char *path_of(const struct tracefs *tracefs, const char *name, const char *file)
{
	int system_length = (int)strcspn(name, ":");

	return format_new("%s/%.*s/%s/%s", tracefs->events, system_length, name,
			  name[system_length] ? name + system_length + 1 : "*", file);
}

void tracefs__match(const struct tracefs *tracefs, const char *pattern, struct strlist *names)
{
	AUTO_FREE char *paths = path_of(tracefs, pattern, "id");
	glob_t found = { 0 };

	glob(paths, 0, NULL, &found);
	for (size_t i = 0; i < found.gl_pathc; i++) {
		char *name = found.gl_pathv[i] + strlen(tracefs->events) + 1;

		*strrchr(name, '/') = '\0';
		*strchr(name, '/') = ':';
		strlist__add(names, name);
	}
	globfree(&found);
}

bool tracefs__id(const struct tracefs *tracefs, const char *name, u64 *id)
{
	AUTO_FREE char *path = path_of(tracefs, name, "id");

	*id = (u64)file__read_number(path, 0);
	return *id;
}

bool tracefs__is_uprobe(struct tracefs *tracefs, const char *name)
{
	int system_length = (int)strcspn(name, ":");
	AUTO_FREE char *start =
		format_new(":%.*s/%s ", system_length, name, name + system_length + 1);

	if (!tracefs->uprobes.data)
		file__read(&tracefs->uprobes, "%s/../uprobe_events", tracefs->events);
	return strstr(strbuf__str(&tracefs->uprobes), start);
}

static struct cursor read_into(struct arena *arena, const char *path)
{
	SCOPED(strbuf) text = { 0 };

	file__read(&text, "%s", path);
	return cursor__over(arena__copy(arena, text.data, text.count), text.count);
}

void tracefs__describe(const struct tracefs *tracefs, const struct strlist *names,
		       struct strbuf *out)
{
	SCOPED(arena) texts = { 0 };
	AUTO_FREE char *header_page = format_new("%s/header_page", tracefs->events);
	AUTO_FREE char *header_event = format_new("%s/header_event", tracefs->events);
	SCOPED(tracing_data) data = { .long_size = sizeof(long) };

	data.header_page = read_into(&texts, header_page);
	data.header_event = read_into(&texts, header_event);
	vector__for_each(name, names) {
		AUTO_FREE char *path = path_of(tracefs, *name, "format");

		vector__push(&data.formats,
			     { .system = arena__strndup(&texts, *name, strcspn(*name, ":")),
			       .text = read_into(&texts, path) });
	}
	tracing_data__encode(&data, out);
}
