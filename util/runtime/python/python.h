/* What the files on CPython share. */
#pragma once

#include "util/runtime/python/lines.h"
#include "util/runtime/python/versions.h"
#include "util/runtime/runtime.h"

struct python_code {
	u32 function; /* NO_ID for one that is the interpreter's own */
	u32 first_line;
	python_lines lines;
};

/* The state of a struct runtime_process. */
struct python {
	struct python_build build;
	MAP(u64, struct python_code) codes; /* by id */

	/* The part of the evaluation function that the compiler set aside as seldom run. */
	atomic_bool has_looked_for_cold_part;
	u64 cold_start, cold_end;
};

/* The function is NO_ID for a frame that is not to be shown. */
bool python__name_frame(const struct runtime_process *process, const struct raw_frame *raw,
			struct script_frame *frame);
enum script_failure python__merge_frames(struct runtime_process *process,
					 const struct script_sample *sample, struct unwinding *walk);
