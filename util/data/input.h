/* Opens a recording in any of its forms and reads what surrounds its records. */
#pragma once

#include "util/data/header.h"

struct input {
	int fd;		     /* positioned at the first record */
	struct section data; /* the size is UNTIL_END_OF_FILE if the header gives none */
	u64 file_size;	     /* 0 for a pipe */
	mode_t mode;
	uid_t owner;
	u64 created_ns, modified_ns; /* 0 if unknown */
	bool is_pipe_format;
	bool is_unfinished;   /* the recorder died before it could complete the header */
	struct error *damage; /* what is wrong with the features, if anything */
	struct strlist parts; /* in a folder from `perf record --threads`: the other files */
};

/* "-" is standard input. Without `force`, a file that another ordinary user owns is refused. */
MUST_CHECK struct error *input__open(struct input *input, const char *path, bool force,
				     struct header *header);
void input__exit(struct input *input);
