#include "util/sampler/heap/preload.h"

#include "arch/arch.h"
#include "util/base/embed.h"
#include "util/base/file.h"
#include "util/sampler/heap/programs.h"
#include "util/sampler/sampler.h"

#include <sys/random.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

EMBED(heap_library, HEAP_LIBRARY);

#define LIBRARY_SIZE ((size_t)(heap_library_end - heap_library))

struct error *heap_sampling__check(const struct sampling_options *options,
				   const struct target_options *target)
{
	if (!options->heap)
		return options->heap_interval ? error__usage("--heap-interval needs --heap") : NULL;
	if (!arch__host() || arch__host()->word_size != sizeof(u64))
		return error__new("prof cannot profile the heap on this architecture");
	if (target->system_wide || target->cpus.count || target->tids.count || target->user ||
	    target->cgroup || target->no_inherit || (!target->command && !target->pids.count))
		return error__remedy(error__usage("--heap follows whole processes"),
				     "Give a command or -p, without -a, -C, -G, -i, -t or -u.");
	return NULL;
}

/* Whoever could rename a folder on the way could have other code loaded in the library's place. */
static bool is_safe_from_others(const char *folder)
{
	AUTO_FREE char *path = xstrdup(folder);

	for (char *end = path + strlen(path); end; end = strrchr(path, '/')) {
		struct stat status;

		*end = '\0';
		if (lstat(*path ? path : "/", &status) != 0 || !S_ISDIR(status.st_mode) ||
		    (status.st_uid != geteuid() && status.st_uid != 0) ||
		    ((status.st_mode & (S_IWGRP | S_IWOTH)) && !(status.st_mode & S_ISVTX)))
			return false;
	}
	return true;
}

static bool is_library(const char *path)
{
	SCOPED(strbuf) contents = { 0 };

	return file__read(&contents, "%s", path) && contents.count == LIBRARY_SIZE &&
	       memcmp(contents.data, heap_library, LIBRARY_SIZE) == 0;
}

static bool write_library(const char *path)
{
	AUTO_FREE char *temporary = format_new("%s.XXXXXX", path);
	AUTO_FD fd = mkostemp(temporary, O_CLOEXEC);
	bool is_written = fd >= 0 && file__write_all(fd, heap_library, LIBRARY_SIZE) &&
			  fchmod(fd, 0444) == 0 && rename(temporary, path) == 0;

	if (fd >= 0 && !is_written)
		unlink(temporary);
	return is_written;
}

/* Returns the file's path, or NULL. Programs that change their user must be able to read it. */
static char *install_in(const char *parent)
{
	AUTO_FREE char *real = parent && *parent ? realpath(parent, NULL) : NULL;
	struct statvfs filesystem;
	struct stat status;

	if (!real || strpbrk(real, " :$") || statvfs(real, &filesystem) != 0 ||
	    (filesystem.f_flag & ST_NOEXEC) || !is_safe_from_others(real))
		return NULL;

	AUTO_FREE char *folder = format_new("%s/prof-%u", real, geteuid());
	AUTO_FREE char *path = format_new("%s/prof-heap-%08" PRIx32 ".so", folder,
					  hash_bytes(heap_library, LIBRARY_SIZE));

	if (mkdir(folder, 0700) == 0)
		chmod(folder, 0755);
	if (lstat(folder, &status) != 0 || status.st_uid != geteuid() ||
	    (status.st_mode & (S_IWGRP | S_IWOTH)) || !S_ISDIR(status.st_mode))
		return NULL;
	return is_library(path) || write_library(path) ? TAKE(path) : NULL;
}

/* The file stays, as programs that outlive prof name it to each program that they start. */
static struct error *install(char **path)
{
	AUTO_FREE char *cache = getenv("HOME") ? format_new("%s/.cache", getenv("HOME")) : NULL;
	const char *const parents[] = {
		geteuid() ? NULL : "/var/cache",
		getenv("XDG_CACHE_HOME"),
		cache,
		getenv("TMPDIR"),
		"/var/tmp",
		"/tmp",
		"/dev/shm",
	};

	array__for_each(parent, parents)
		if ((*path = install_in(*parent)))
			return NULL;
	return error__remedy(
		error__new("there is no folder to put the library for --heap into"),
		"Set XDG_CACHE_HOME to one that only you can write to, and from which programs may run.");
}

static void add_variables(const struct heap_settings *settings, const char *library,
			  struct strlist *environment)
{
	const char *others = getenv("LD_PRELOAD") ?: "";
	SCOPED(strbuf) variable = { 0 };

	strbuf__puts(&variable, HEAP_SETTINGS_VARIABLE "=");
	for (const u8 *byte = (const u8 *)settings; byte < (const u8 *)(settings + 1); byte++)
		strbuf__printf(&variable, "%c%c", 'a' + *byte / 16, 'a' + *byte % 16);
	strlist__add(environment, strbuf__str(&variable));
	vector__push(environment,
		     format_new("LD_PRELOAD=%s%s%s", library, *others ? ":" : "", others));
}

struct error *heap_library__prepare(const struct sampling_options *options, const char *command,
				    struct heap_settings *settings, struct strlist *environment)
{
	AUTO_FREE char *library = NULL;
	clockid_t clock;
	u64 random[2];

	TRY(sampling__check(options, &clock));
	TRY(heap_program__check(command));
	TRY(install(&library));
	if (getrandom(random, sizeof(random), 0) != sizeof(random))
		return error__system(errno, "cannot get random numbers");
	*settings = (struct heap_settings){
		.name = random[0],
		.key = random[1],
		.interval = sampling__heap_interval(options),
		.uid = geteuid(),
		.clock = (u8)clock,
		.thins_floods = !options->heap_interval,
		.waits_for_layout = sampling__reads_scripts(options),
		.waits_for_maps = !perf_sampler_type.is_available(),
	};
	add_variables(settings, library, environment);
	hint("--heap loads %s into the program, with LD_PRELOAD", library);
	return NULL;
}
