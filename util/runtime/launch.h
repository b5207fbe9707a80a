/* The variables for a runtime that cannot be read from outside, and must name its code itself. */
#pragma once

#include "util/base/text.h"
#include "util/symbol/jit-files.h"

/* All zeroes has changed nothing. */
struct launch {
	struct strlist environment; /* "NAME=value" */
	struct strbuf changes;	    /* in words; empty if there are none */
	VECTOR(const struct launch_recipe *) applied;
};

/* How to make one runtime write a perf map. */
struct launch_recipe {
	const char *program; /* its file's name */
	/* "NAME=value", ended by NULL. If the user has set the first, prof sets none. */
	const char *const *variables;
	void (*remove_files)(const struct jit_files *files); /* those that they make it write */
};

/*
 * Works out what to set for a command. By default only the command itself is reached, and with YES
 * also runtimes that are started further down. A setting of the user's own is never replaced.
 */
void launch__init(struct launch *launch, char *const *command, enum tristate reach);
/* Call it once a process of the workload has ended. */
void launch__remove_files(const struct launch *launch, const struct jit_files *files);
void launch__exit(struct launch *launch);
