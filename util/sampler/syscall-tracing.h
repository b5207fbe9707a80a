/* Asks the perf sampler for system calls. */
#pragma once

#include "util/calls/call-table.h"
#include "util/sampler/sampler.h"
#include "util/syscall/selection.h"

/* In the order of perf's --summary-mode, and then prof's own. */
enum summary_mode {
	SUMMARY_BY_THREAD,
	SUMMARY_OF_ALL,
	SUMMARY_BY_PROCESS
};

struct syscall_tracing {
	struct syscall_selection selection;
	struct syscall_filter filter;
	enum summary_mode summary_mode;
	int_vector hidden_pids; /* left out of sums and views */
	bool writes;		/* a sample for each call */
	bool sums; /* in the kernel. Calls that are not summed there come as samples anyway */

	struct extension *extension; /* NULL until it is added to a run */

	/* These may be read once the run has ended. */
	struct call_table summed; /* by syscall_tracing__row_of() */
	u64 nr_uncounted;	  /* calls that are neither summed nor in a sample */
};

/* The key under which the summary has a thread's call. Its callee is a syscall_record__id(). */
static inline struct call_key syscall_tracing__row_of(const struct syscall_tracing *tracing,
						      struct call_key key)
{
	key.pid = tracing->summary_mode == SUMMARY_OF_ALL ? NO_TASK : key.pid;
	key.tid = tracing->summary_mode == SUMMARY_BY_THREAD ? key.tid : NO_TASK;
	return key;
}

/* Whether the kernel and the user's rights allow prof's BPF programs for it. */
bool syscall_tracing__is_possible(void);
/* Adds the event that the calls are samples of, and what brings them. It must outlive the run. */
void syscall_tracing__add_to(struct syscall_tracing *tracing, struct evlist *events,
			     extension_list *extensions);
void syscall_tracing__exit(struct syscall_tracing *tracing);
