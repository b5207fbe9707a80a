#include "util/probe/definitions.h"

#include "util/base/file.h"
#include "util/probe/cleaner.h"

#include <sys/random.h>
#include <sys/stat.h>

/* Then comes a random number, since two containers can have the same process ids. */
#define TEMPORARY_GROUP "prof_temporary_"
/* With room for so many calls at once. The default is about ten, and further returns are missed. */
#define KERNEL_RETURN "r2048"

void probe_definition__exit(struct probe_definition *definition)
{
	strlist__exit(&definition->places);
}

void probe_definition__add(struct probe_definition *definition, const struct probe_file *file,
			   u64 offset, const char *rest)
{
	struct stat by_path, by_descriptor;
	/* The path is for those who list the probes, where it is the same file and one word. */
	bool has_plain_path =
		*file->path == '/' && !strpbrk(file->path, " \t\n\r\v\f#") &&
		stat(file->path, &by_path) == 0 && fstat(file->fd, &by_descriptor) == 0 &&
		by_path.st_dev == by_descriptor.st_dev && by_path.st_ino == by_descriptor.st_ino;
	AUTO_FREE char *place = format_new(
		"%s:%#" PRIx64 "%s", has_plain_path && !file->root ? file->path : file->open_path,
		offset, rest);

	if (!strlist__contains(&definition->places, place))
		strlist__add(&definition->places, place);
}

static const char *list_name(bool is_in_kernel)
{
	return is_in_kernel ? "kprobe_events" : "uprobe_events";
}

static struct error *open_list(const struct tracefs *tracefs, bool is_in_kernel, int *fd)
{
	AUTO_FREE char *path = format_new("%s/../%s", tracefs->events, list_name(is_in_kernel));

	*fd = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
	if (*fd >= 0)
		return NULL;
	if (errno == ENOENT)
		return error__system(errno, "this kernel has no %s",
				     is_in_kernel ? "kprobes (CONFIG_KPROBE_EVENTS)"
						  : "uprobes (CONFIG_UPROBE_EVENTS)");
	return error__remedy(
		error__system(errno, "cannot write to %s in tracefs", list_name(is_in_kernel)),
		geteuid() ? "Probes need root: run the command with sudo."
			  : "In a container, mount tracefs writable, or add --cap-add SYS_ADMIN.");
}

struct error *probes__check_kernel(struct tracefs *tracefs, bool is_in_kernel)
{
	AUTO(error) *no_tracefs = tracefs__open(tracefs);
	AUTO_FD list = -1;

	if (no_tracefs && geteuid())
		return error__remedy(
			error__system(EACCES, "you may not set probes"),
			"Probes need root: run the command with sudo. Without, `-e mem:FUNCTION:x` and `prof latency` work.");
	return no_tracefs ? TAKE(no_tracefs) : open_list(tracefs, is_in_kernel, &list);
}

/* Returns 0 or why not. */
static int write_command(int list, const char *verb, const char *name, const char *place)
{
	AUTO_FREE char *line = format_new("%s:%s %s\n", verb, name, place);

	*strchr(line + strlen(verb) + 1, ':') = '/';
	return write(list, line, strlen(line)) < 0 ? errno : 0;
}

static struct error *explain_refusal(const struct probe_definition *definition, const char *place,
				     int errnum)
{
	AUTO_FREE char *shown = text__printable(place);
	struct error *error = error__system(errnum, "the kernel refuses the probe '%s'", shown);

	if (errnum == EEXIST)
		return error__remedy(error, "A probe with several places needs Linux 5.4.");
	if (definition->is_in_kernel && errnum == ENOENT)
		return error__remedy(error, "`prof probe -F` lists the kernel's functions.");
	return error__remedy(error, "The file error_log in tracefs may say why.");
}

struct error *probe_definition__install(const struct probe_definition *definition,
					struct tracefs *tracefs, const char *name)
{
	AUTO_FD list = -1;

	TRY(tracefs__open(tracefs));
	TRY(open_list(tracefs, definition->is_in_kernel, &list));
	vector__for_each(place, &definition->places) {
		int errnum = write_command(list, definition->is_kernel_return ? KERNEL_RETURN : "p",
					   name, *place);

		if (errnum && place != definition->places.data)
			write_command(list, "-", name, "");
		if (errnum)
			return explain_refusal(definition, *place, errnum);
	}
	return NULL;
}

/* A line is "p:GROUP/EVENT PLACE". A return probe's starts with "r", and perhaps a number. */
static void parse_list(struct installed_probes *probes, char *text, bool is_in_kernel)
{
	for (char *line; (line = strsep(&text, "\n"));) {
		const char *kind = strsep(&line, ":"), *group = strsep(&line, "/"),
			   *event = strsep(&line, " ");

		if (line)
			vector__push(probes, { .name = format_new("%s:%s", group, event),
					       .place = xstrdup(line),
					       .is_in_kernel = is_in_kernel,
					       .is_return = *kind == 'r' });
	}
}

struct error *installed_probes__read(struct installed_probes *probes, struct tracefs *tracefs)
{
	SCOPED(strbuf) text = { 0 };

	TRY(tracefs__open(tracefs));
	for (int is_in_kernel = 1; is_in_kernel >= 0; is_in_kernel--) {
		if (file__read(&text, "%s/../%s", tracefs->events, list_name(is_in_kernel)))
			parse_list(probes, strbuf__str(&text), is_in_kernel);
		else if (errno != ENOENT)
			return error__remedy(error__system(errno, "cannot read %s in tracefs",
							   list_name(is_in_kernel)),
					     "Probes need root: run the command with sudo.");
	}
	return NULL;
}

void installed_probes__exit(struct installed_probes *probes)
{
	vector__for_each(probe, probes) {
		free(probe->name);
		free(probe->place);
	}
	vector__free(probes);
}

struct error *installed_probe__remove(const struct installed_probe *probe,
				      const struct tracefs *tracefs)
{
	AUTO_FD list = -1;

	TRY(open_list(tracefs, probe->is_in_kernel, &list));

	int errnum = write_command(list, "-", probe->name, "");

	if (!errnum || errnum == ENOENT)
		return NULL;

	struct error *error = error__system(errnum, "cannot remove %s", probe->name);

	return errnum == EBUSY ? error__remedy(error, "End what is recording or counting it first.")
			       : error;
}

bool installed_probe__is_temporary(const struct installed_probe *probe)
{
	return text__after(probe->name, TEMPORARY_GROUP);
}

/*
 * A group is in use while its prof or its cleaner holds a lock on its byte of a file in tracefs,
 * which all containers share.
 */
static struct flock lock_of(u32 group)
{
	return (struct flock){
		.l_type = F_RDLCK, .l_whence = SEEK_SET, .l_start = group, .l_len = 1
	};
}

static struct error *open_lock(struct tracefs *tracefs)
{
	AUTO_FREE char *path = format_new("%s/header_page", tracefs->events);
	int fd = tracefs->group_lock ?: open(path, O_RDONLY | O_CLOEXEC);

	if (fd < 0)
		return error__system(errno, "cannot open %s", path);
	tracefs->group_lock = fd;
	return NULL;
}

static bool is_abandoned(const struct tracefs *tracefs, const struct installed_probe *probe)
{
	struct flock lock = lock_of((u32)strtoul(probe->name + strlen(TEMPORARY_GROUP), NULL, 16));

	/* One's own lock is no obstacle. */
	lock.l_type = F_WRLCK;
	return fcntl(tracefs->group_lock, F_OFD_GETLK, &lock) == 0 && lock.l_type == F_UNLCK;
}

/* Removes the temporary events that no other prof holds. False if its own are still open. */
static bool remove_abandoned(void *context)
{
	struct tracefs *tracefs = context;
	SCOPED(installed_probes) probes = { 0 };
	bool is_done = true;

	error__delete(installed_probes__read(&probes, tracefs));
	vector__for_each(probe, &probes) {
		if (!installed_probe__is_temporary(probe) || !is_abandoned(tracefs, probe))
			continue;

		AUTO(error) *error = installed_probe__remove(probe, tracefs);

		is_done &= !error || error->errnum != EBUSY;
	}
	return is_done;
}

void temporary_probes__remove_abandoned(struct tracefs *tracefs)
{
	AUTO(error) *no_lock = open_lock(tracefs);

	if (!no_lock)
		remove_abandoned(tracefs);
}

static struct error *start_group(struct tracefs *tracefs)
{
	TRY(open_lock(tracefs));
	if (getrandom(&tracefs->group, sizeof(tracefs->group), 0) < 0)
		return error__system(errno, "cannot get a random number");

	struct flock lock = lock_of(tracefs->group);

	if (fcntl(tracefs->group_lock, F_OFD_SETLK, &lock) != 0)
		return error__system(errno, "cannot lock a file in tracefs");
	return cleaner__start(remove_abandoned, tracefs,
			      (int[]){ tracefs->group_lock, tracefs->mount ?: -1 },
			      &tracefs->cleaner);
}

struct error *probe_definition__install_temporary(const struct probe_definition *definition,
						  struct tracefs *tracefs, char **name, u64 *id)
{
	TRY(probes__check_kernel(tracefs, definition->is_in_kernel));
	if (!tracefs->cleaner)
		TRY(start_group(tracefs));
	*name = format_new(TEMPORARY_GROUP "%08x:probe%u", tracefs->group, tracefs->nr_probes++);
	TRY(probe_definition__install(definition, tracefs, *name));
	return tracefs__id(tracefs, *name, id) ? NULL
					       : error__new("the kernel made no event of it");
}
