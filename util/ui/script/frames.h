/* Each distinct frame's text for `script`, made once and copied into every sample that has it. */
#pragma once

#include "util/base/json.h"
#include "util/ui/script/script.h"

/* One line of a stack: what follows the address. A frame with inlined calls has several. */
struct frame_line {
	const char *text;
	u32 length;
	u32 offset_at; /* of a NUL to be replaced by the sample's "+0x12"; else `length` */
	bool is_hidden, is_in_focus;
};

/*
 * A frame's whole text at the address where it was first seen. Nearly all its samples have that
 * address.
 */
struct cached_text {
	u64 address;
	const char *text;
	size_t length;
};

typedef VECTOR(struct cached_text) cached_texts; /* by frame */

/* The caller sets `options` and `sequence`, and leaves the rest zero. */
struct frame_texts {
	const struct script_options *options;
	const struct sequence *sequence;
	u32 fields;		       /* of all events together */
	bool are_in_stacks, are_alone; /* how frames will be printed */

	VECTOR(struct frame_line) lines; /* indexed like names.frame_sites */
	VECTOR(struct frame_line) own;	 /* by frame: the line for a sample that shows no stack */
	cached_texts in_stack, alone;
	struct arena arena;
};

/* The stack that was last printed into a buffer. The next one mostly has the same outer frames. */
struct printed_stack {
	struct named_stack stack; /* empty once the buffer has changed */
	size_t end;		  /* of its text, in the buffer */
	u32_vector outer_lengths; /* of the text of its outermost 0, 1, 2... frames */
};

/* Makes the texts of the frames that are new. */
void frame_texts__update(struct frame_texts *texts);
void frame_texts__exit(struct frame_texts *texts);

/* Whether a function of the frame matches the filter's --focus. */
bool frame_texts__is_in_focus(const struct frame_texts *texts, u32 frame);
/* The frame without the functions that were inlined into it, and without a newline. */
void frame_texts__print_alone(const struct frame_texts *texts, const struct named_address *at,
			      struct strbuf *out);
/* A line for each function. */
void frame_texts__print_stack(const struct frame_texts *texts, struct named_stack stack,
			      struct printed_stack *previous, struct strbuf *out);
/* An object for each function. */
void frame_texts__add_json_stack(const struct frame_texts *texts, struct named_stack stack,
				 struct json *json);
