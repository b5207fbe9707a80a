#include "util/runtime/runtime.h"

#include <fnmatch.h>

bool glob__matches(const char *pattern, const char *text)
{
	return pattern && fnmatch(pattern, text, FNM_EXTMATCH) == 0;
}

/* The runtime's options end at the first word that is neither an option nor follows one. */
bool command__has_option(char *const *command, const char *pattern)
{
	for (char *const *word = command + 1; *word && (**word == '-' || *word[-1] == '-'); word++)
		if (glob__matches(pattern, *word))
			return true;
	return false;
}

void launch__prepend(struct launch *launch, const char *variable, const char *value,
		     const char *separator)
{
	const char *own = getenv(variable);
	AUTO_FREE char *setting = own && *own
					  ? format_new("%s=%s%s%s", variable, value, separator, own)
					  : format_new("%s=%s", variable, value);

	strlist__add(&launch->environment, setting);
}

void launch__set(struct launch *launch, const char *setting)
{
	strlist__add(&launch->environment, setting);
	strbuf__join(&launch->changes, ", ", setting);
}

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
static bool is_set_by_user(const struct launch_recipe *recipe, char *const *command)
{
	const char *value = getenv(recipe->variable);

	return (value && (!recipe->value || glob__matches(recipe->own_flags, value))) ||
	       (command && command__has_option(command, recipe->own_flags));
}

static void set_environment(struct launch *launch, const struct launch_recipe *recipe)
{
	if (recipe->set_instead) {
		recipe->set_instead(launch);
		return;
	}
	launch__prepend(launch, recipe->variable, recipe->value, " ");
	strbuf__join(&launch->changes, ", ", recipe->variable);
	strbuf__puts(&launch->changes, "=...");
}

static void turn_on(struct launch *launch, const struct launch_recipe *recipe, bool is_command)
{
	if (is_command && recipe->flags) {
		strlist__split(&launch->arguments, recipe->flags, " ");
		strbuf__join(&launch->changes, ", ", recipe->flags);
	}
	if (launch->reaches_down || !recipe->flags)
		set_environment(launch, recipe);
	vector__push(&launch->applied, recipe);
	launch->writes_at_exit |= recipe->writes_at_exit;
}

void launch__init(struct launch *launch, char *const *command, enum tristate reach)
{
	AUTO_FREE char *path = find_program(command[0]);

	*launch = (struct launch){ .reaches_down = reach == YES };
	strlist__add(&launch->arguments, command[0]);
	for_each_runtime(runtime) {
		const struct launch_recipe *recipe = &runtime->launch;
		bool is_command = glob__matches(recipe->program, lbasename(path)) &&
				  (!recipe->accepts || recipe->accepts(path, command));

		if (!recipe->program)
			continue;
		if (is_set_by_user(recipe, is_command ? command : NULL)) {
			launch->keeps_files |= is_command || launch->reaches_down;
			launch->writes_at_exit |= recipe->writes_at_exit;
		} else if (launch->reaches_down || (reach == UNDECIDED && is_command)) {
			turn_on(launch, recipe, is_command);
		}
	}
	while (*++command)
		strlist__add(&launch->arguments, *command);
	vector__push(&launch->arguments, NULL);
}

void launch__remove_early_files(const struct launch *launch, s32 pid)
{
	vector__for_each(recipe, &launch->applied)
		if ((*recipe)->remove_early_files && !launch->keeps_files)
			(*recipe)->remove_early_files(launch, pid);
}

void launch__remove_last_files(const struct launch *launch, const struct jit_files *files)
{
	if (!launch->changes.count || launch->keeps_files)
		return;
	jit_files__remove_map(files);
	vector__for_each(recipe, &launch->applied)
		if ((*recipe)->remove_last_files)
			(*recipe)->remove_last_files(files);
}

void launch__exit(struct launch *launch)
{
	strlist__exit(&launch->arguments);
	strlist__exit(&launch->environment);
	strbuf__exit(&launch->changes);
	vector__free(&launch->applied);
}
