/* The stacks under the lines of `trace`. Each distinct frame's text is made once. */
#pragma once

#include "util/pipeline/sequence.h"

/* All zeroes is empty. */
struct stack_texts {
	struct strbuf all;
	u64_vector ends; /* of each frame's text */
};

/* Makes the texts of the frames that are new. */
void stack_texts__update(struct stack_texts *texts, const struct names *names);
/* A line for each function, with its source line, or else its object. */
void stack_texts__append(const struct stack_texts *texts, struct named_stack stack,
			 struct strbuf *out);
void stack_texts__exit(struct stack_texts *texts);
