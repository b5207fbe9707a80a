/* The table of `trace -s`. */
#pragma once

#include "util/calls/call-table.h"
#include "util/pipeline/syscalls.h"

/* In the order of perf's --summary-mode, and then prof's own. */
enum summary_mode {
	SUMMARY_BY_THREAD,
	SUMMARY_OF_ALL,
	SUMMARY_BY_PROCESS
};

/* Both are by thread and syscall_record__id(). All zeroes is empty. */
struct syscall_summary {
	struct call_table ended;
	struct call_table unfinished; /* these count as no calls, but their time is shown */
};

void syscall_summary__add(struct syscall_summary *summary, const struct task_syscall *call);
/* The machine gives the names, and so must have kept its dead threads. */
void syscall_summary__print(const struct syscall_summary *summary, enum summary_mode mode,
			    bool as_json, const struct machine *machine, FILE *out);
void syscall_summary__exit(struct syscall_summary *summary);
