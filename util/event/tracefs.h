/* The kernel's tracepoints, which are named "system:event". */
#pragma once

#include "util/base/text.h"

/* All zeroes is one that has not been opened yet. */
struct tracefs {
	char *events;	       /* the folder's path */
	struct strbuf uprobes; /* their definitions, once they are needed */
	int mount;	       /* 0, or the descriptor that keeps a private mount alive */

	/* For the temporary probes of probe/definitions.h. The descriptors are 0 until there is
	 * one. */
	int cleaner, group_lock;
	u32 group, nr_probes;
};

/* If tracefs is not mounted, root gets a mount that is attached nowhere and ends with prof. */
MUST_CHECK struct error *tracefs__open(struct tracefs *tracefs);
/* Waits until the temporary probes are gone, if their events have been closed. */
void tracefs__exit(struct tracefs *tracefs);

/* Adds the names that match a pattern with shell wildcards. */
void tracefs__match(const struct tracefs *tracefs, const char *pattern, struct strlist *names);
/* False if there is no such tracepoint. */
bool tracefs__id(const struct tracefs *tracefs, const char *name, u64 *id);
/* Whether someone has defined it as a probe on a program. */
bool tracefs__is_uprobe(struct tracefs *tracefs, const char *name);
/* Appends the tracing data feature for these tracepoints. */
void tracefs__describe(const struct tracefs *tracefs, const struct strlist *names,
		       struct strbuf *out);
