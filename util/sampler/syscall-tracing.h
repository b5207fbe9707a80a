/* Asks the perf sampler for system calls. */
#pragma once

#include "util/calls/call-table.h"
#include "util/sampler/sampler.h"
#include "util/syscall/selection.h"

struct syscall_tracing {
	struct syscall_selection selection;
	struct syscall_filter filter;
	bool writes; /* a sample for each call */
	bool sums;   /* in the kernel. Calls that are not summed there come as samples anyway */

	struct extension *extension; /* NULL until it is added to a run */

	/* These are filled when the run has ended. */
	struct call_table summed; /* by thread and syscall_record__id() */
	u64 nr_uncounted;	  /* calls that are neither summed nor in a sample */
};

/* Whether the kernel and the user's rights allow prof's BPF programs for it. */
bool syscall_tracing__is_possible(void);
/* Adds the event that the calls are samples of, and what brings them. It must outlive the run. */
void syscall_tracing__add_to(struct syscall_tracing *tracing, struct evlist *events,
			     extension_list *extensions);
void syscall_tracing__exit(struct syscall_tracing *tracing);
