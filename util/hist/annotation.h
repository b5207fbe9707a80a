/*
 * Where within a function its samples fell, with a column for each event. This is the model that
 * the text, the terminal browser and the web page all show.
 */
#pragma once

#include "util/hist/routines.h"
#include "util/symbol/code.h"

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

typedef VECTOR(struct line_cost) line_costs;

struct annotation {
	struct routine routine;
	const hists_group *columns;
	const char *absence; /* why there are no instructions, or NULL */
	struct code code;
	VECTOR(struct instruction) instructions;
	line_costs lines; /* in the order of the source */
	VECTOR(struct weight) weights;
	struct arena texts;
};

/* Such a routine has lines, and no instructions. */
static inline bool annotation__is_of_script(const struct annotation *annotation)
{
	return annotation->routine.definition.file;
}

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

struct decoder_key {
	const struct arch *arch;
	size_t worker;
};

struct annotator {
	struct pool *pool;
	enum syntax syntax;
	bool skips_lines;
	MAP(struct decoder_key, struct decoder *) decoders;
};

static inline void annotator__init(struct annotator *annotator, struct pool *pool,
				   enum syntax syntax, bool skips_lines)
{
	*annotator =
		(struct annotator){ .pool = pool, .syntax = syntax, .skips_lines = skips_lines };
}

/* Only the instructions of a routine, with no lines, columns or weights. It needs no pool. */
MUST_CHECK struct error *annotator__disassemble(struct annotator *annotator,
						const struct routine *routine,
						struct annotation *annotation);
/* Annotates many routines at once, which reads each object's debug info once. */
MUST_CHECK struct error *annotator__run(struct annotator *annotator, const hists_group *columns,
					const struct sampled_routine *routines, size_t count,
					struct annotation *annotations);
void annotator__exit(struct annotator *annotator);

void annotation__exit(struct annotation *annotation);
