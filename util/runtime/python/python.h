/* What the files on CPython share. */
#pragma once

#include "util/runtime/python/lines.h"
#include "util/runtime/python/versions.h"
#include "util/runtime/runtime.h"

/* A program that keeps compiling code has no end of them. */
enum {
	MOST_PYTHON_CODES = 1 << 16
};

struct python_code {
	u32 function; /* NO_ID for one that is the interpreter's own */
	u32 first_line;
	python_lines lines;
};

typedef MAP(u64, struct python_code) python_codes; /* by id */

/* The state of a struct runtime_process. */
struct python {
	struct python_build build;
	python_codes codes, older_codes;

	/* The part of the evaluation function that the compiler set aside as seldom run. */
	atomic_bool has_looked_for_cold_part;
	u64 cold_start, cold_end;
};

/* The function is NO_ID for a frame that is not to be shown. */
bool python__name_frame(const struct runtime_process *process, const struct raw_frame *raw,
			struct script_frame *frame);
enum script_failure python__merge_frames(struct runtime_process *process,
					 const struct script_sample *sample,
					 struct unwinding *walk);
