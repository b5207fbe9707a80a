/* perf's --control: another program enables, disables and stops the events through a FIFO. */
#pragma once

#include "util/base/text.h"

/* All zeroes is none. */
struct control {
	bool is_open;
	int commands, acknowledgements; /* the second may be -1 */
	struct strbuf pending;
};

enum control_command {
	CONTROL_NONE,
	CONTROL_ENABLE,
	CONTROL_DISABLE,
	CONTROL_STOP,
	CONTROL_SNAPSHOT,
	CONTROL_PING
};

/* "fifo:COMMANDS[,ACKS]" or "fd:N[,M]". */
MUST_CHECK struct error *control__open(struct control *control, const char *spec);
/* Call it when the descriptor is readable. */
void control__receive(struct control *control);
/* Takes the next whole command that was received. Acknowledge it once it has been carried out. */
enum control_command control__next(struct control *control);
void control__acknowledge(const struct control *control);
void control__exit(struct control *control);
