/*
 * How far a profile can be trusted: what was not seen, in which objects, and why.
 *
 * The recorder and the views both reduce their samples to outlines, and have those judged here.
 */
#pragma once

#include "util/data/coverage.h"
#include "util/hist/heap-view.h"
#include "util/hist/names.h"

enum {
	/*
	 * Up to four of a frame-pointer chain's outermost entries are garbage from beyond its end.
	 */
	OUTLINED_FRAMES = 5
};

/* The frames of a sample that bear on its quality, as ids. It has no padding. */
struct stack_outline {
	u32 event;
	u8 state, nr_outer;
	struct script_outcome script;
	u32 leaf;
	u32 outer[OUTLINED_FRAMES]; /* the outermost last; none if the state says enough */
};

typedef MAP(struct stack_outline, struct weight) stack_outlines;

/* `frames` has the innermost first. */
struct stack_outline stack_outline__of(u32 event, enum stack_state state, struct id_list frames);

struct outlined_frame {
	const struct object *object;
	const char *name; /* NULL if it has none */
	bool is_mark;
};

typedef VECTOR(struct outlined_frame) outlined_frames; /* by id */

struct object_quality {
	const struct object *object;
	const struct runtime *runtime; /* that made its code, if that is known */
	struct weight all;
	struct weight unnamed;
	struct weight cut, broken; /* stacks that end in it */
	struct weight unfinished;  /* the kernel's own stacks that end short of any entry point */
};

/*
 * All zeroes is empty. The periods are scaled to one unit, in which each kind of event weighs as
 * much as it has samples.
 */
struct quality {
	struct weight all, named;
	struct weight
		stacks[NR_STACK_STATES]; /* STACK_UNCHECKED has those that seem to end early */
	/* Of the samples in a script, by language. SCRIPT_NO_FAILURE has those with its frames. */
	struct weight scripts[MAX_LANGUAGES][NR_SCRIPT_FAILURES];
	u64 records, lost; /* of all kinds, as the kernel does not say which it lost */
	u64 throttles;
	bool has_waits, has_syscalls; /* which are measured, not sampled */
	bool has_only_heap;
	struct coverage coverage;
	struct heap_summary heap;
	struct heap_table shown_heap; /* whose error matters most */
	u8 judged_heap_table; /* as in a tally's key: the tables share samples, so one stands for
				 all */
	MAP(u32, struct object_quality) objects;
};

void quality__add_outlines(struct quality *quality, const stack_outlines *outlines,
			   const outlined_frames *frames, const struct machine *machine);
/* The same for the samples of a named profile. */
void quality__add_profile(struct quality *quality, const struct profile *profile,
			  const struct names *names, const u32_vector *frame_ids,
			  const struct machine *machine);
/* It must come before quality__add_profile(). */
void quality__set_heap(struct quality *quality, const struct heap_summary *summary,
		       const struct heap_tables *tables);
void quality__add_losses(struct quality *quality, const struct scan_counts *counts);
void quality__exit(struct quality *quality);

/* Of the samples that had a user stack to unwind. */
struct weight quality__all_stacks(const struct quality *quality);
