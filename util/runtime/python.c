/* CPython. */
#include "util/runtime/runtime.h"

#define SWITCHES "-*([bBdiOPqRsuvx])"

enum {
	FIRST_PYTHON_3_WITH_HOOKS = 12
};

/* A version manager's wrapper does not show its version, but the hook leaves an old one alone. */
static bool python_accepts(const char *path, char *const *command)
{
	const char *minor = text__after(lbasename(path), "python3.");

	if (command__has_option(command, SWITCHES "[EIS]*")) /* these keep the hook from loading */
		return false;
	return minor ? strtol(minor, NULL, 10) >= FIRST_PYTHON_3_WITH_HOOKS
		     : !text__after(lbasename(path), "python2");
}

static void hook_python(struct launch *launch)
{
	AUTO(error) *error = python_hook__unpack(&launch->python, launch->reaches_down);

	if (error) {
		notice("Python's functions will have no names: %s", error->message);
		return;
	}
	launch__prepend(launch, "PYTHONPATH", launch->python.path, ":");
	strbuf__join(&launch->changes, ", ", "a hook in PYTHONPATH");
}

const struct runtime runtime_python = {
	.name = "python",
	.folds_interpreter = true,
	.trampoline_prefix = "py::",
	.launch = { .program = "python*([0-9.])",
		    .accepts = python_accepts,
		    .variable = "PYTHONPERFSUPPORT",
		    .set_instead = hook_python,
		    .own_flags = "?(" SWITCHES "X)perf?(_jit)" },
};
