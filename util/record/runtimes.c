#include "util/record/runtimes.h"

#include "util/base/file.h"

#include <fnmatch.h>
#include <glob.h>
#include <libgen.h>

#define JAVA_FLAGS "-XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit -XX:+PreserveFramePointer"
#define NODE_FLAGS "--perf-basic-prof --interpreted-frames-native-stack"

enum {
	FIRST_JAVA_WITH_MAP = 17,
	FIRST_PYTHON_3_WITH_MAP = 12
};

struct runtime {
	const char *program;		   /* a pattern for its file's name */
	bool (*has_map)(const char *path); /* NULL if every version has */
	const char *flags;		   /* for the command itself; NULL to use the variable */
	const char *variable, *value;	   /* what reaches it from further up */
	bool variable_is_list;		   /* of flags, to which more can be added */
	const char *own_settings[3];	   /* words that show that the user has seen to it */
	bool writes_at_exit;
	const char *caveat;
};

/* An older JVM refuses to start with the flags. A JDK states its version in a file. */
static bool java_has_map(const char *path)
{
	static const char key[] = "JAVA_VERSION=\"";
	AUTO_FREE char *copy = xstrdup(path);
	SCOPED(strbuf) release = { 0 };

	file__read(&release, "%s/../release", dirname(copy));

	const char *version = strstr(strbuf__str(&release), key);

	return version && strtol(version + strlen(key), NULL, 10) >= FIRST_JAVA_WITH_MAP;
}

/* A version manager's wrapper does not show its version, but an older Python ignores the variable.
 */
static bool python_has_map(const char *path)
{
	const char *minor = text__after(lbasename(path), "python3.");

	return minor ? strtol(minor, NULL, 10) >= FIRST_PYTHON_3_WITH_MAP
		     : !text__after(lbasename(path), "python2");
}

static const struct runtime known[] = {
	/* With a map V8 also writes a log. The name "+" makes that a file that is never seen. */
	{ "node?(js)",
	  NULL,
	  NODE_FLAGS " --logfile=+ --no-logfile-per-isolate",
	  "NODE_OPTIONS",
	  NODE_FLAGS,
	  true,
	  { "--perf-", "--prof", "--log" } },
	/* The JVM tells on stderr of flags in the variable, so the command's own go in arguments.
	 */
	{ "java",
	  java_has_map,
	  JAVA_FLAGS,
	  "JAVA_TOOL_OPTIONS",
	  "-XX:+IgnoreUnrecognizedVMOptions " JAVA_FLAGS,
	  true,
	  { "DumpPerfMapAtExit", "jvmti" },
	  .writes_at_exit = true },
	{ "python*([0-9.])", python_has_map, NULL, "PYTHONPERFSUPPORT", "1",
	  .own_settings = { "perf", "perf_jit" },
	  .caveat = ", which makes Python recurse less deep" },
	{ "dotnet", NULL, NULL, "DOTNET_PerfMapEnabled", "3" },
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

/* The runtime's options end at the first word that is neither an option nor follows one. */
static bool is_among_options(char *const *command, const char *setting)
{
	for (char *const *word = command + 1; *word && (**word == '-' || *word[-1] == '-'); word++)
		if (**word == '-' ? strstr(*word, setting) != NULL : text__equal(*word, setting))
			return true;
	return false;
}

/* `command` is NULL unless it is this runtime. */
static bool is_users_affair(const struct runtime *runtime, char *const *command)
{
	const char *value = getenv(runtime->variable);

	if (value && !runtime->variable_is_list)
		return true;
	array__for_each(setting, runtime->own_settings)
		if (*setting && ((value && strstr(value, *setting)) ||
				 (command && is_among_options(command, *setting))))
			return true;
	return false;
}

/* The user's own flags come last, so they win. */
static void set_variable(struct runtimes *runtimes, const struct runtime *runtime)
{
	const char *own = getenv(runtime->variable);
	AUTO_FREE char *setting = format_new("%s=%s%s%s", runtime->variable, runtime->value,
					     own ? " " : "", own ?: "");

	strlist__add(&runtimes->environment, setting);
	strbuf__join(&runtimes->changes, ", ", runtime->variable);
	strbuf__printf(&runtimes->changes, "=%s",
		       runtime->variable_is_list ? "..." : runtime->value);
}

static void turn_on(struct runtimes *runtimes, const struct runtime *runtime, bool is_command,
		    enum tristate reach)
{
	if (is_command && runtime->flags) {
		strlist__split(&runtimes->arguments, runtime->flags, " ");
		strbuf__join(&runtimes->changes, ", ", runtime->flags);
	}
	if (reach == YES || !runtime->flags)
		set_variable(runtimes, runtime);
	strbuf__puts(&runtimes->changes, runtime->caveat ?: "");
	runtimes->writes_at_exit |= runtime->writes_at_exit;
}

void runtimes__init(struct runtimes *runtimes, char *const *command, enum tristate reach)
{
	AUTO_FREE char *path = find_program(command[0]);

	*runtimes = (struct runtimes){ 0 };
	strlist__add(&runtimes->arguments, command[0]);
	array__for_each(runtime, known) {
		bool is_command = fnmatch(runtime->program, lbasename(path), FNM_EXTMATCH) == 0 &&
				  (!runtime->has_map || runtime->has_map(path));

		if (is_users_affair(runtime, is_command ? command : NULL)) {
			runtimes->keeps_files = true;
			runtimes->writes_at_exit |= runtime->writes_at_exit;
		} else if (reach == YES || (reach == AUTO && is_command)) {
			turn_on(runtimes, runtime, is_command, reach);
		}
	}
	while (*++command)
		strlist__add(&runtimes->arguments, *command);
	vector__push(&runtimes->arguments, NULL);
}

void runtimes__clean_up(const struct runtimes *runtimes, const struct object *generated_code)
{
	const struct jit_files *files = &generated_code->jit_files;
	AUTO_FREE char *pattern = format_new("isolate-0x*-%d-v8.log", generated_code->pid);
	glob_t logs;

	/* A map that is open has been found to be the process's own. */
	if (!runtimes->changes.count || runtimes->keeps_files || !files->map.stream)
		return;
	unlinkat(files->has_folder ? files->folder : AT_FDCWD, files->map.name, 0);
	/* NODE_OPTIONS may not say where V8's log goes. */
	if (!runtimes->environment.count || glob(pattern, 0, NULL, &logs) != 0)
		return;
	for (size_t i = 0; i < logs.gl_pathc; i++)
		unlink(logs.gl_pathv[i]);
	globfree(&logs);
}

void runtimes__exit(struct runtimes *runtimes)
{
	strlist__exit(&runtimes->arguments);
	strlist__exit(&runtimes->environment);
	strbuf__exit(&runtimes->changes);
}
