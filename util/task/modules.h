/* Follows the kernel's modules, of which it writes no records itself. */
#pragma once

#include "util/base/interner.h"
#include "util/data/records.h"

/* All zeroes knows of no modules. */
struct module_watch {
	struct interner loaded; /* "name address" */
	s64 nr_uevents;
	u64 looked_at_ns;
};

/* Appends a map for each module that is new since the last call, and dates it to that call. */
void module_watch__keep_up(struct module_watch *watch, const struct event *event,
			   struct strbuf *out);
/* The same for the text of /proc/modules, which it takes apart. */
void module_watch__read_list(struct module_watch *watch, char *text,
			     const struct record_builder *builder);
void module_watch__exit(struct module_watch *watch);
