/* A copy of a recording that needs no other file, for names, lines, inlined calls or code. */
#pragma once

#include "util/data/output.h"
#include "util/pipeline/session.h"

/* `header` is a second reading of the session's, and becomes the copy's. */
MUST_CHECK struct error *archive__write(struct session *session, struct header *header,
					struct output *output);
