/*
 * What prof knows about a language runtime: one table row, in a file of its own. Every member but
 * the name is optional.
 *
 * To add one: write its row, declare it here, and append it to the list in runtime.c.
 */
#pragma once

#include "util/runtime/launch.h"
#include "util/runtime/readings.h"
#include "util/unwind/unwinder.h"

/* A process in which a runtime has been recognized. */
struct runtime_process {
	const struct runtime *runtime;
	s32 pid;
	struct object *library;	  /* the file that holds the runtime */
	u64 in_library;		  /* an address in that file's code */
	u64 bias;		  /* what to add to an address in that file */
	struct object *functions; /* of the runtime's language */
	u32 language;
	u64 since_ns;

	/* For a runtime whose frames must be read at the sample's instant. `attach` sets these. */
	bool has_layout;
	struct script_layout layout;
	u64 in_interpreter;	     /* an address in the function that runs its frames */
	enum script_failure failure; /* why a sample may come without a reading */

	void *state; /* the runtime's own */
};

/* A sample whose script frames are to be found. */
struct script_sample {
	const struct task_view *task;
	const struct readings *readings;
	bool is_wait; /* its stack is the one at which the thread went off the CPU */

	/* For a runtime that has managed code, and so goes on with the walk. */
	struct unwinder *unwinder;
	enum stack_state *state;
};

struct runtime {
	const char *name;  /* of its language; script frames are in the object "[name]" */
	const char *title; /* as people write it; for a runtime that the trust line speaks of */

	/* Whether an executable map may be that of the runtime's own code. It must be cheap. */
	bool (*recognizes)(const struct map_record *map);
	/*
	 * False if the library is not the runtime after all. The caller holds the library's lock.
	 */
	bool (*attach)(struct runtime_process *process, const struct elf_file *library);
	void (*detach)(struct runtime_process *process);
	/* Takes a READING_FUNCTION. */
	void (*add_function)(struct runtime_process *process, u64 id, struct cursor description);
	/*
	 * If it holds many, sets them aside for the samples that are under way, in place of those
	 * set aside before. True if so: the ones that still run must then be described again.
	 */
	bool (*retire_functions)(struct runtime_process *process);

	/* Several threads may be in these three at once. */
	/* The code that the unwinder cannot step over, and must leave to `merge_frames`. */
	struct address_range (*find_managed_code)(struct runtime_process *process,
						  const struct task_view *task);
	/* Puts script frames among a walk's native ones, or says why it cannot. */
	enum script_failure (*merge_frames)(struct runtime_process *process,
					    const struct script_sample *sample,
					    struct unwinding *walk);
	/* For a sample without a stack, at `ip`. Zeroes if it was in no script. */
	struct script_trailer (*find_trailer)(struct runtime_process *process,
					      const struct script_sample *sample, u64 ip);
	/*
	 * Whether the object that holds the native frame just inside its script frames is an
	 * interpreter, whose work views show as that of the script's functions.
	 */
	bool folds_interpreter;
	/* The same for just that frame, where the rest of its object does work of its own. */
	bool folds_host_frames;

	/*
	 * The names in its perf map start with this if their code only pushes a word and calls on.
	 */
	const char *trampoline_prefix;
	/* Files with this ending hold code that only its jitdump names. */
	const char *precompiled_suffix;
	/* Corrects the lines of a load in its jitdump. */
	void (*mend_lines)(struct jit_load *load, struct arena *arena);
	/* Takes out of a name in its perf map what differs from run to run. */
	void (*generalize_name)(struct strbuf *name);

	/* For advice: a pattern for the name of a file that its processes run, and what to do. */
	const char *own_file;
	const char *to_name_code, *to_keep_frame_pointers, *to_know_lines;
	bool is_native_only; /* that file interprets scripts, whose functions have no frames */

	struct launch_recipe launch;
};

extern const struct runtime runtime_dotnet, runtime_java, runtime_node, runtime_python;
extern const struct runtime runtime_ruby, runtime_php, runtime_perl, runtime_lua;
/* Ended by NULL. A runtime's place in the list is its language's number in recordings. */
extern const struct runtime *const all_runtimes[];

#define for_each_runtime(item) \
	for (const struct runtime *const *slot_ = all_runtimes, *item; (item = *slot_); slot_++)

/* NULL for a number that a later version has given out. */
const struct runtime *runtimes__of_language(u32 number);
/* For an object set. */
extern const struct jit_quirks runtimes_jit_quirks;

bool runtime__owns_file(const struct runtime *runtime, const char *name);

/* Each asks all the runtimes. */
bool runtimes__is_trampoline(const char *name);
bool runtimes__is_precompiled(const char *path);
void runtimes__generalize_name(struct strbuf *name);
/* The one that generated or precompiled an object's code. NULL if that is not known. */
const struct runtime *runtimes__find_maker(const struct machine *machine,
					   const struct object *object);

static inline struct unwound_frame runtime_process__frame(const struct runtime_process *process,
							  struct script_frame frame)
{
	return (struct unwound_frame){ .pc = script_object__address(process->functions, frame) };
}
