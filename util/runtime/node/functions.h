/* The scripts, functions and code of one process, as walks have described them. */
#pragma once

#include "util/runtime/node/positions.h"
#include "util/runtime/node/script.h"

struct node_function {
	u32 number; /* in the language's object */
	u64 script;
};

/* A function at one of its lines, and the index of the inlined call that it lies in, plus 1. */
struct node_place {
	u32 function, line;
	u32 inlining;
};

struct node_code {
	u32 function;
	enum script_tier tier;
	u32 start; /* the low half of its address */
	VECTOR(struct {
		u64 start;
		struct node_place place;
	}) places;
	VECTOR(struct node_place) calls; /* each lies in an earlier one, if any */
};

/* All go by id. */
struct node_generation {
	MAP(u64, struct node_script) scripts;
	MAP(u64, struct node_function) functions;
	MAP(u64, struct node_code) codes;
	size_t size; /* roughly, in bytes */
};

/* All zeroes is none. */
struct node_functions {
	struct node_generation current, older;
};

typedef VECTOR(struct script_frame) node_frames;

void node_functions__add(struct node_functions *functions, const struct runtime_process *process,
			 const struct v8_build *build, u64 id, struct cursor bytes);
/* As a runtime's `retire_functions`. */
bool node_functions__retire(struct node_functions *functions);
/*
 * Appends the inlined functions, innermost first, and the frame's own. False if that is not known.
 */
bool node_functions__name(struct node_functions *functions, const struct raw_frame *raw,
			  node_frames *frames);
void node_functions__exit(struct node_functions *functions);
