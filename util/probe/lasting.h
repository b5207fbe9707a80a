/*
 * The probes of `prof probe`, which stay in the kernel, under the names that perf would give them.
 */
#pragma once

#include "util/probe/definitions.h"
#include "util/probe/point.h"

struct lasting_options {
	bool renames;	 /* if the name is taken */
	bool is_dry_run; /* changes nothing */
};

/* Adds the names of the new events, also those that were made before a failure. */
MUST_CHECK struct error *lasting_probes__add(struct tracefs *tracefs,
					     const struct probe_point *point,
					     struct probe_scope *scope,
					     const struct lasting_options *options,
					     struct strlist *added);

/* Whether "[GROUP:]EVENT", with wildcards, names it. Several may be joined by "|" or ",". */
bool installed_probe__matches(const struct installed_probe *probe, const char *patterns);
/* Appends such as "malloc in /usr/lib/libc.so.6 with size", as printable text. */
void installed_probe__describe(const struct installed_probe *probe, struct probe_scope *scope,
			       struct strbuf *out);
