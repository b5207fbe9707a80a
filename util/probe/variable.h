/* A global or static variable by its name, for a breakpoint on its data. */
#pragma once

#include "util/probe/scope.h"

struct probed_variable {
	const struct probe_file *file;
	u64 address, size;
};

/* A name that several have is an error. */
MUST_CHECK struct error *probed_variable__find(struct probed_variable *variable,
					       const probe_files *files, const char *name);
