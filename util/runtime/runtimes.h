/* Gets the language runtimes in a workload to name the code that they generate. */
#pragma once

#include "util/runtime/python-hook.h"
#include "util/symbol/object.h"

/* All zeroes has set nothing. */
struct runtimes {
	struct strlist arguments;   /* the whole command, ended by NULL */
	struct strlist environment; /* "NAME=value" */
	struct strbuf changes;	    /* in words; empty if there are none */
	bool reaches_down;	    /* to runtimes that the command starts */
	bool writes_at_exit;	    /* the names come only once the workload has ended */
	bool has_asked_dotnet;	    /* which writes more files than a map */
	bool keeps_files;	    /* the user asked some runtime for them too */
	struct python_hook python;
};

/* Works out how to run a command. UNDECIDED reaches only the command itself, and YES also runtimes
 * that are started further down. A setting of the user's own is never replaced. */
void runtimes__init(struct runtimes *runtimes, char *const *command, enum tristate reach);
/* Each removes files that the changes made a process write: once it has a map, and at its end. */
void runtimes__remove_log(const struct runtimes *runtimes, s32 pid);
void runtimes__remove_map(const struct runtimes *runtimes, struct object *generated_code);
void runtimes__exit(struct runtimes *runtimes);
