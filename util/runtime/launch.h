/* Starts a command so that the runtimes in it name the code that they generate. */
#pragma once

#include "util/base/text.h"
#include "util/symbol/jit-files.h"

/* All zeroes has changed nothing. */
struct launch {
	struct strlist arguments;   /* the whole command, ended by NULL */
	struct strlist environment; /* "NAME=value" */
	struct strbuf changes;	    /* in words; empty if there are none */
	bool reaches_down;	    /* to runtimes that the command starts */
	bool writes_at_exit;	    /* the names come only once the workload has ended */
	bool keeps_files;	    /* the user asked some runtime for them too */
	VECTOR(const struct launch_recipe *) applied;
};

/* How to make one runtime write a perf map. Patterns are fnmatch()'s extended ones. */
struct launch_recipe {
	const char *program; /* a pattern for its file's name */
	/* Whether this file, started like this, can be made to write a map. NULL if all can. */
	bool (*accepts)(const char *path, char *const *command);
	const char *flags;    /* for the command itself; NULL to use the environment */
	const char *variable; /* turns its map on from further up */
	const char *value;    /* flags to add to the variable; NULL if it holds no list */
	void (*set_instead)(struct launch *launch); /* where there is no `value` */
	const char *own_flags; /* a pattern for those that show that the user has seen to it */
	bool writes_at_exit;
	/* Remove what else it writes: once a process has a map, and at its end. May be NULL. */
	void (*remove_early_files)(const struct launch *launch, s32 pid);
	void (*remove_last_files)(const struct jit_files *files);
};

/*
 * Works out how to run a command. By default only the command itself is reached, and with YES also
 * runtimes that are started further down. A setting of the user's own is never replaced.
 */
void launch__init(struct launch *launch, char *const *command, enum tristate reach);
/* Each removes files that the changes made a process write: once it has a map, and at its end. */
void launch__remove_early_files(const struct launch *launch, s32 pid);
void launch__remove_last_files(const struct launch *launch, const struct jit_files *files);
void launch__exit(struct launch *launch);

/* For recipes. */
bool glob__matches(const char *pattern, const char *text);
/* Whether an option of the runtime itself matches. */
bool command__has_option(char *const *command, const char *pattern);
void launch__set(struct launch *launch, const char *setting);
/* The user's own value comes last, so that its flags win. */
void launch__prepend(struct launch *launch, const char *variable, const char *value,
		     const char *separator);
