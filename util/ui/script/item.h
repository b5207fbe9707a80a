/* One record on its way to the output, and the two forms that it can take there. */
#pragma once

#include "util/ui/script/frames.h"
#include "util/ui/script/payloads.h"

struct shown_event {
	u32 fields;
	bool shows_stack;
	struct strbuf name; /* padded, or as a member of a JSON object */
};

struct item {
	const struct script_options *options;
	const struct frame_texts *texts;
	const struct entry *entry;
	const struct shown_event *event;
	struct trailer task; /* with the time to show */
	u64 wall_ns;
	const char *comm;

	const struct sample *sample; /* NULL for any other record, which has none of the rest */
	const char *payload;
	struct payload_texts *payloads; /* for its fields */
	struct named_stack stack;
	struct printed_stack *previous_stack;
	size_t *widest_source; /* perf pads each data source to the widest one before it */
};

void item__print_text(const struct item *item, struct strbuf *out);
void item__print_json(const struct item *item, struct strbuf *out);
