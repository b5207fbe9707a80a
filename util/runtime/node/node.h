/* What the files on node share. */
#pragma once

#include "util/runtime/node/functions.h"
#include "util/runtime/node/wasm.h"

/* The state of a struct runtime_process. */
struct node {
	struct v8_build build;
	struct node_functions functions;
	struct wasm_modules wasm;
};

enum script_failure node__merge_frames(struct runtime_process *process,
				       const struct script_sample *sample, struct unwinding *walk);
struct script_trailer node__find_trailer(struct runtime_process *process,
					 const struct script_sample *sample, u64 ip);
