/* Copies a recording, and adds all that reading and annotating it elsewhere takes. */
#pragma once

#include "util/data/output.h"
#include "util/pipeline/session.h"

struct archive_options {
	bool keeps_arguments; /* or else the command line is cut down to the program's name */
};

/* Reads the session to its end, after which it can name nothing more. */
MUST_CHECK struct error *archive__write(struct session *session,
					const struct archive_options *options,
					struct output *output);
