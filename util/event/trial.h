/* Finds out what this kernel, machine and user allow, before events are opened in bulk. */
#pragma once

#include "util/event/evlist.h"
#include "util/task/target.h"

#define YAMA_SCOPE_PATH "/proc/sys/kernel/yama/ptrace_scope"

/* The value of kernel.perf_event_paranoid. */
int trial__paranoia(void);

/* Whether the kernel keeps a counter for itself, though it lets a group plan with all of them. */
bool trial__has_nmi_watchdog(void);

/* Whether this user may watch whole CPUs. */
bool trial__may_watch_cpus(void);
bool trial__may_watch_kernel(void);

/*
 * Tries the event out, under its leader if that has been tried, giving up what it can do without:
 * kernel samples, precision, guests, and features that the kernel is too old for. Returns 0 or why
 * it cannot be opened, which is ENOSPC if only its group has no room for it.
 */
int evsel__try_out(struct evsel *evsel, bool cpu_wide);
/* Whether a failure means that the machine lacks the event, and not that it is forbidden. */
bool trial__is_unsupported(int errnum);
/* The real blocker behind a failure, and its smallest fix. */
MUST_CHECK struct error *evsel__explain(const struct evsel *evsel, int errnum, bool cpu_wide);

/* Tries all the events out, marking those that the machine lacks. */
MUST_CHECK struct error *evlist__try_out(struct evlist *list, bool cpu_wide);
/*
 * For sampling: puts cpu-clock in the place of unsupported cycles, removes other unsupported
 * events, and words what it did. It is an error if nothing remains.
 */
MUST_CHECK struct error *evlist__drop_unsupported(struct evlist *list, bool cpu_wide,
						  struct strbuf *changes);
