/* A script's file and lines. V8 works out lines only for errors, so prof needs the source. */
#pragma once

#include "util/runtime/node/description.h"
#include "util/runtime/runtime.h"

struct node_script {
	char *file;
	s32 line_offset;
	u32 known_length; /* of the source: there are no lines beyond it */
	VECTOR(struct { u64 start; }) lines;
};

void node_script__init(struct node_script *script, const struct runtime_process *process,
		       const struct description *description);
void node_script__exit(struct node_script *script);
/* 0 if it is not known. */
u32 node_script__line(const struct node_script *script, u64 position);
