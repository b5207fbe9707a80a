/* Each distinct frame's text for `script`, made once and copied into every sample that has it. */
#pragma once

#include "util/ui/script.h"

/* One line of a stack: what follows the address. A frame with inlined calls has several. */
struct frame_line {
	const char *text;
	u32 length;
	u32 offset_at; /* where a NUL stands for "+0x12", which the sample supplies; else the length
			*/
	bool is_hidden, is_in_focus;
};

struct frame_lines {
	const struct frame_line *data;
	size_t count;
};

/* All zeroes, but for the first two members, is empty. */
struct frame_texts {
	const struct script_options *options;
	u32 fields;
	VECTOR(struct frame_line) lines; /* as the names' frame_sites */
	VECTOR(struct frame_line) own;	 /* by frame: the line for a sample that shows no stack */
	struct arena arena;
};

/* Makes the texts of the frames that are new. */
void frame_texts__update(struct frame_texts *texts, const struct names *names);
void frame_texts__exit(struct frame_texts *texts);
