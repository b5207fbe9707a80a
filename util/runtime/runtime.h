/*
 * What prof knows about a language runtime: one table row, in a file of its own. Every member but
 * the name is optional.
 *
 * To add one: write its row, declare it here, and append it to the list in runtime.c.
 */
#pragma once

#include "util/runtime/launch.h"
#include "util/symbol/object-script.h"
#include "util/unwind/unwinder.h"

/* A process in which a runtime has been recognized. */
struct runtime_process {
	const struct runtime *runtime;
	s32 pid;
	struct object *library;	  /* the file that holds the runtime */
	u64 in_library;		  /* an address in that file's code */
	struct object *functions; /* of the runtime's language */
	void *state;		  /* the runtime's own */
};

struct runtime {
	const char *name; /* of its language; script frames are in the object "[name]" */

	/* Whether an executable map is that of the runtime's own code. */
	bool (*recognizes)(const struct map_record *map);
	void (*attach)(struct runtime_process *process);
	void (*detach)(struct runtime_process *process);
	/* Puts script frames among a walk's native ones. Several threads may be in it at once. */
	void (*merge_frames)(struct runtime_process *process, const struct task_view *task,
			     struct unwinding *walk);
	/*
	 * Whether the object that holds the native frame just inside its script frames is an
	 * interpreter, whose work views show as that of the script's functions.
	 */
	bool folds_interpreter;

	/* The names in its perf map start with this if their code only pushes a word and calls on.
	 */
	const char *trampoline_prefix;
	/* Files with this ending hold code that only its jitdump names. */
	const char *precompiled_suffix;
	/* Takes out of a name in its perf map what differs from run to run. */
	void (*generalize_name)(struct strbuf *name);

	struct launch_recipe launch;
};

extern const struct runtime runtime_dotnet, runtime_java, runtime_node, runtime_python;
/* Ended by NULL. A runtime's place in the list is its language's number in recordings. */
extern const struct runtime *const all_runtimes[];

#define for_each_runtime(item) \
	for (const struct runtime *const *slot_ = all_runtimes, *item; (item = *slot_); slot_++)

/* NULL for a number that a later version has given out. */
const struct runtime *runtimes__of_language(u32 number);
/* Each asks all the runtimes. */
bool runtimes__is_trampoline(const char *name);
bool runtimes__is_precompiled(const char *path);
void runtimes__generalize_name(struct strbuf *name);

static inline struct unwound_frame runtime_process__frame(const struct runtime_process *process,
							  struct script_frame frame)
{
	return (struct unwound_frame){ .pc = script_object__address(process->functions, frame) };
}
