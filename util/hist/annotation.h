/*
 * Where within a function its samples fell, with a column for each event. This is the model that
 * the text, the terminal browser and the web page all show.
 */
#pragma once

#include "util/hist/listing.h"
#include "util/symbol/code.h"

/* A piece of code to annotate. One function can be several: a JIT compiles it again and again. */
struct routine {
	struct object *object;
	const char *name, *symbol;
	u32 load;
	u64 start, end;
	u64 bias; /* from an address to the offset in the object */
};

struct routine routine__of_frame(const struct names *names, u32 frame_id);

struct hit {
	u64 address;
	u32 column;
	struct weight weight;
};

struct sampled_routine {
	struct routine routine;
	u32 function;
	double share; /* its largest, of any event, in percent */
	VECTOR(struct hit) hits;
};

typedef VECTOR(struct sampled_routine) sampled_routines;

/* Lists the routines that have samples in any of the hists, hottest first. */
void routines__find(const struct hist_set *set, const hists_group *columns,
		    sampled_routines *routines);
void routines__free(sampled_routines *routines);
/* Whether the text is its name, mangled or not, with or without parameters. */
bool routine__is_named(const struct routine *routine, const char *text);

struct instruction {
	u64 start, end;
	const u8 *bytes;
	const char *text;
	enum flow flow;
	u64 target, data;
	u32 label;   /* its number if jumps lead here, else 0 */
	u32 goes_to; /* for a jump within the routine, the instruction's index; else NO_ID */
	struct source_line line;
	const struct inlined_call *inlined;
};

/* A line of the routine's own source, with the cost of all that was inlined into it. */
struct line_cost {
	struct source_line line;
	u32 weights; /* see annotation__weights() */
};

struct annotation {
	struct routine routine;
	const hists_group *columns;
	const char *absence; /* why there are no instructions, or NULL */
	struct code code;
	VECTOR(struct instruction) instructions;
	VECTOR(struct line_cost) lines; /* in the order of the source */
	VECTOR(struct weight) weights;
	struct arena texts;
};

/* One weight per column: for the whole routine, for an instruction, or as a line_cost gives it. */
enum {
	WEIGHTS_OF_ROUTINE
};

static inline u32 annotation__weights_of_instruction(size_t index)
{
	return (u32)index + 1;
}

static inline struct weight *annotation__weights(const struct annotation *annotation, u32 which)
{
	return annotation->weights.data + which * annotation->columns->count;
}

/* All zeroes, but for the first three members, is a new annotator. */
struct annotator {
	struct pool *pool;
	enum syntax syntax;
	bool skips_lines;
	MAP(const struct arch *, struct decoder *) decoders;
};

/* Annotates many routines at once, which reads each object's debug info once. */
MUST_CHECK struct error *annotator__run(struct annotator *annotator, const hists_group *columns,
					const struct sampled_routine *routines, size_t count,
					struct annotation *annotations);
void annotator__exit(struct annotator *annotator);

void annotation__exit(struct annotation *annotation);
