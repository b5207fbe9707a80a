#include "util/runtime/runtimes.h"

#include "util/base/file.h"

#include <fnmatch.h>
#include <libgen.h>

#define JAVA_FLAGS "-XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit -XX:+PreserveFramePointer"
#define NODE_FLAGS "--perf-basic-prof --interpreted-frames-native-stack"
#define V8_LOG(pid) "isolate-0x+([0-9a-f])-" pid "-v8.log"
#define PYTHON_SWITCHES "-*([bBdiOPqRsuvx])"

enum {
	FIRST_JAVA_WITH_MAP = 17,
	FIRST_PYTHON_3_WITH_HOOKS = 12
};

struct runtime {
	const char *program; /* a pattern for its file's name */
	/* Whether this file, started like this, can be made to write a map. NULL if all can. */
	bool (*accepts)(const char *path, char *const *command);
	const char *flags;    /* for the command itself; NULL to use the environment */
	const char *variable; /* turns its map on from further up */
	const char *value;    /* flags to add to the variable; NULL if it holds no list */
	void (*set_instead)(struct runtimes *runtimes); /* where there is no `value` */
	const char *own_flags; /* a pattern for those that show that the user has seen to it */
	bool writes_at_exit;
};

static bool matches(const char *pattern, const char *text)
{
	return pattern && fnmatch(pattern, text, FNM_EXTMATCH) == 0;
}

/* The runtime's options end at the first word that is neither an option nor follows one. */
static bool has_option(char *const *command, const char *pattern)
{
	for (char *const *word = command + 1; *word && (**word == '-' || *word[-1] == '-'); word++)
		if (matches(pattern, *word))
			return true;
	return false;
}

/* An older JVM refuses to start with the flags. A JDK states its version in a file. */
static bool java_accepts(const char *path, char *const *command)
{
	static const char key[] = "JAVA_VERSION=\"";
	AUTO_FREE char *copy = xstrdup(path);
	SCOPED(strbuf) release = { 0 };

	file__read(&release, "%s/../release", dirname(copy));

	const char *version = strstr(strbuf__str(&release), key);

	return version && strtol(version + strlen(key), NULL, 10) >= FIRST_JAVA_WITH_MAP;
}

/* A version manager's wrapper does not show its version, but the hook leaves an old one alone. */
static bool python_accepts(const char *path, char *const *command)
{
	const char *minor = text__after(lbasename(path), "python3.");

	if (has_option(command, PYTHON_SWITCHES "[EIS]*")) /* these keep the hook from loading */
		return false;
	return minor ? strtol(minor, NULL, 10) >= FIRST_PYTHON_3_WITH_HOOKS
		     : !text__after(lbasename(path), "python2");
}

/* The user's own value comes last, so that its flags win. */
static void prepend(struct runtimes *runtimes, const char *variable, const char *value,
		    const char *separator)
{
	const char *own = getenv(variable);
	AUTO_FREE char *setting = own && *own
					  ? format_new("%s=%s%s%s", variable, value, separator, own)
					  : format_new("%s=%s", variable, value);

	strlist__add(&runtimes->environment, setting);
}

static void hook_python(struct runtimes *runtimes)
{
	AUTO(error) *error = python_hook__unpack(&runtimes->python, runtimes->reaches_down);

	if (error) {
		notice("Python's functions will have no names: %s", error->message);
		return;
	}
	prepend(runtimes, "PYTHONPATH", runtimes->python.path, ":");
	strbuf__join(&runtimes->changes, ", ", "a hook in PYTHONPATH");
}

static void set(struct runtimes *runtimes, const char *setting)
{
	strlist__add(&runtimes->environment, setting);
	strbuf__join(&runtimes->changes, ", ", setting);
}

/*
 * Only the jitdump names precompiled code. .NET 10 gives up on that file when it comes to a whole
 * block of stubs, so it is told to list them one by one.
 */
static void ask_dotnet(struct runtimes *runtimes)
{
	set(runtimes, "DOTNET_PerfMapEnabled=1");
	if (!getenv("DOTNET_PerfMapStubGranularity"))
		set(runtimes, "DOTNET_PerfMapStubGranularity=2");
	runtimes->has_asked_dotnet = true;
}

static const struct runtime known[] = {
	{
		.program = "node?(js)",
		/* With a map V8 also writes a log. The name "+" makes that a file never seen. */
		.flags = NODE_FLAGS " --logfile=+ --no-logfile-per-isolate",
		.variable = "NODE_OPTIONS",
		.value = NODE_FLAGS,
		.own_flags = "?(* )--@(perf[-_]|prof|log)*",
	},
	{
		.program = "java",
		.accepts = java_accepts,
		/* The JVM tells on stderr of flags in the variable, but not of arguments. */
		.flags = JAVA_FLAGS,
		.variable = "JAVA_TOOL_OPTIONS",
		.value = "-XX:+IgnoreUnrecognizedVMOptions " JAVA_FLAGS,
		.own_flags = "*-@(XX:[-+]DumpPerfMapAtExit|agent*jvmti)*",
		.writes_at_exit = true,
	},
	{
		.program = "python*([0-9.])",
		.accepts = python_accepts,
		.variable = "PYTHONPERFSUPPORT",
		.set_instead = hook_python,
		.own_flags = "?(" PYTHON_SWITCHES "X)perf?(_jit)",
	},
	{ .program = "dotnet", .variable = "DOTNET_PerfMapEnabled", .set_instead = ask_dotnet },
};

/* The file that execvp() would run, with its links followed. The caller frees it. */
static char *find_program(const char *name)
{
	SCOPED(strlist) folders = { 0 };

	if (!strchr(name, '/'))
		strlist__split(&folders, getenv("PATH") ?: "", ":");
	vector__for_each(folder, &folders) {
		AUTO_FREE char *path = format_new("%s/%s", *folder, name);

		if (access(path, X_OK) == 0)
			return lrealpath(path);
	}
	return lrealpath(name);
}

/* `command` is NULL unless it is this runtime. */
static bool is_users_affair(const struct runtime *runtime, char *const *command)
{
	const char *value = getenv(runtime->variable);

	return (value && (!runtime->value || matches(runtime->own_flags, value))) ||
	       (command && has_option(command, runtime->own_flags));
}

static void set_environment(struct runtimes *runtimes, const struct runtime *runtime)
{
	if (runtime->set_instead) {
		runtime->set_instead(runtimes);
		return;
	}
	prepend(runtimes, runtime->variable, runtime->value, " ");
	strbuf__join(&runtimes->changes, ", ", runtime->variable);
	strbuf__puts(&runtimes->changes, "=...");
}

static void turn_on(struct runtimes *runtimes, const struct runtime *runtime, bool is_command)
{
	if (is_command && runtime->flags) {
		strlist__split(&runtimes->arguments, runtime->flags, " ");
		strbuf__join(&runtimes->changes, ", ", runtime->flags);
	}
	if (runtimes->reaches_down || !runtime->flags)
		set_environment(runtimes, runtime);
	runtimes->writes_at_exit |= runtime->writes_at_exit;
}

void runtimes__init(struct runtimes *runtimes, char *const *command, enum tristate reach)
{
	AUTO_FREE char *path = find_program(command[0]);

	*runtimes = (struct runtimes){ .reaches_down = reach == YES };
	strlist__add(&runtimes->arguments, command[0]);
	array__for_each(runtime, known) {
		bool is_command = matches(runtime->program, lbasename(path)) &&
				  (!runtime->accepts || runtime->accepts(path, command));

		if (is_users_affair(runtime, is_command ? command : NULL)) {
			runtimes->keeps_files |= is_command || runtimes->reaches_down;
			runtimes->writes_at_exit |= runtime->writes_at_exit;
		} else if (runtimes->reaches_down || (reach == UNDECIDED && is_command)) {
			turn_on(runtimes, runtime, is_command);
		}
	}
	while (*++command)
		strlist__add(&runtimes->arguments, *command);
	vector__push(&runtimes->arguments, NULL);
}

static bool remove_open_log(s32 pid)
{
	SCOPED(strlist) fds = { 0 };
	bool has_found = false;

	file__list(&fds, "/proc/%d/fd", pid);
	vector__for_each(fd, &fds) {
		AUTO_FREE char *link = format_new("/proc/%d/fd/%s", pid, *fd);
		char path[PATH_MAX] = "";

		if (readlink(link, path, sizeof(path) - 1) > 0 &&
		    matches("*/" V8_LOG("+([0-9])"), path)) {
			jit_files__remove_as_process(pid, path);
			has_found = true;
		}
	}
	return has_found;
}

/*
 * NODE_OPTIONS may not say where V8's log goes, but V8 keeps it open. A process that has ended
 * already most likely ran in prof's own folder.
 */
void runtimes__remove_log(const struct runtimes *runtimes, s32 pid)
{
	if (!runtimes->reaches_down || runtimes->keeps_files || remove_open_log(pid))
		return;

	AUTO_FREE char *pattern = format_new(V8_LOG("%d"), pid);
	SCOPED(strlist) names = { 0 };

	file__list(&names, ".");
	vector__for_each(name, &names)
		if (matches(pattern, *name))
			unlink(*name);
}

void runtimes__remove_map(const struct runtimes *runtimes, struct object *generated_code)
{
	if (!runtimes->changes.count || runtimes->keeps_files)
		return;
	jit_files__remove_map(&generated_code->jit_files);
	if (runtimes->has_asked_dotnet) {
		jit_files__remove_beside_map(&generated_code->jit_files, "jit-", ".dump");
		jit_files__remove_beside_map(&generated_code->jit_files, "perfinfo-", ".map");
	}
}

void runtimes__exit(struct runtimes *runtimes)
{
	strlist__exit(&runtimes->arguments);
	strlist__exit(&runtimes->environment);
	strbuf__exit(&runtimes->changes);
	python_hook__exit(&runtimes->python);
}
