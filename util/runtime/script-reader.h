/* Reads the script frames of a thread that is stopped or blocked, from outside. */
#pragma once

#include "util/data/sample.h"
#include "util/runtime/reading.h"

struct script_reader;

/* `event` is from readings__add_event(). */
struct script_reader *script_reader__new(const struct event *event);
void script_reader__delete(struct script_reader *reader);

/*
 * Appends readings with the sample's thread, CPU and time. They must not be dropped, as later ones
 * rely on the functions that they describe; or else call script_reader__forget(). Returns whether
 * the thread seems to run a script, which is all that can be told without its registers.
 */
bool script_reader__read(struct script_reader *reader, const struct script_layout *layout,
			 const struct sample *sample, const struct script_registers *registers,
			 u32 most_frames, struct strbuf *out);
/* How many bytes of the process the last read took in. */
size_t script_reader__size_read(const struct script_reader *reader);
void script_reader__forget(struct script_reader *reader);
