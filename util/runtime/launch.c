#include "util/runtime/runtime.h"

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

static bool is_set(const char *variable)
{
	AUTO_FREE char *name = xstrndup(variable, strcspn(variable, "="));

	return getenv(name);
}

static void apply(struct launch *launch, const struct launch_recipe *recipe)
{
	for (const char *const *variable = recipe->variables; *variable; variable++) {
		if (is_set(*variable))
			continue;
		strlist__add(&launch->environment, *variable);
		strbuf__join(&launch->changes, ", ", *variable);
	}
	vector__push(&launch->applied, recipe);
}

void launch__init(struct launch *launch, char *const *command, enum tristate reach)
{
	AUTO_FREE char *path = find_program(command[0]);

	*launch = (struct launch){ 0 };
	for_each_runtime(runtime) {
		const struct launch_recipe *recipe = &runtime->launch;

		if (recipe->program && !is_set(recipe->variables[0]) &&
		    (reach == YES ||
		     (reach == UNDECIDED && text__equal(recipe->program, lbasename(path)))))
			apply(launch, recipe);
	}
}

void launch__remove_files(const struct launch *launch, const struct jit_files *files)
{
	vector__for_each(recipe, &launch->applied)
		(*recipe)->remove_files(files);
}

void launch__exit(struct launch *launch)
{
	strlist__exit(&launch->environment);
	strbuf__exit(&launch->changes);
	vector__free(&launch->applied);
}
