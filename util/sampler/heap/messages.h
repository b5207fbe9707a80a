/* Turns what a process has written into its channel into records. None of it is trusted. */
#pragma once

#include "util/sampler/heap/channel.h"
#include "util/sampler/heap/notes.h"

/* One process's. */
struct message_decoder {
	const struct event *notes, *readings;
	s32 pid;
	bool knows_tids; /* false if it lives in another pid namespace */
	struct address_range library;
	/* The messages at hand were written in this time. One that says otherwise gets its end. */
	u64 since_ns, now_ns;

	u64 latest_said_ns, latest_ns;
};

/* What a message's time is taken to be. It never goes back. */
u64 message_decoder__time(struct message_decoder *decoder, u64 said_ns);
/* Appends the records for whole messages. Returns false at the first that is damaged. */
bool message_decoder__decode(struct message_decoder *decoder, struct cursor in, struct strbuf *out);
