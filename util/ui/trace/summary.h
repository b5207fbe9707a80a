/* The table of `trace -s`. */
#pragma once

#include "util/pipeline/syscalls.h"
#include "util/sampler/syscall-tracing.h"

/* The caller sets `tracing`, whose sums are a part of it, and leaves the rest zero. */
struct syscall_summary {
	const struct syscall_tracing *tracing;
	struct call_table ended;
	struct call_table unfinished; /* these count as no calls, but their time is shown */
};

void syscall_summary__add(struct syscall_summary *summary, const struct task_syscall *call);
/* The machine gives the names, and so must have kept its dead threads. */
void syscall_summary__print(const struct syscall_summary *summary, bool as_json,
			    const struct machine *machine, FILE *out);
void syscall_summary__exit(struct syscall_summary *summary);
