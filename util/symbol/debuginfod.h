/* Files from the servers in DEBUGINFOD_URLS. Without that variable, nothing is loaded or asked. */
#pragma once

#include "util/data/build-id.h"

enum served_file {
	SERVED_DEBUG_FILE,
	SERVED_EXECUTABLE
};

/* The path of the client's copy, which the caller frees, or NULL. `name` is for messages. */
char *debuginfod__fetch(enum served_file kind, const struct build_id *id, const char *name);
