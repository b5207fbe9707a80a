#include "util/sampler/ptrace/thread-status.h"

#include "util/base/file.h"
#include "util/task/proc.h"

#include <signal.h>

/* `label` starts with a newline, which the kernel escapes in the thread's name. */
static u64 field(const char *text, const char *label, int base)
{
	const char *line = strstr(text, label);

	return line ? strtoull(line + strlen(label), NULL, base) : 0;
}

/* "NSpid:\tOUTERMOST\t...\tINNERMOST" */
static s32 inner_tid(const char *text, s32 tid)
{
	const char *line = strstr(text, "\nNSpid:\t");
	const char *tab = line ? memrchr(line, '\t', strcspn(line + 1, "\n") + 1) : NULL;

	return tab ? (s32)strtol(tab, NULL, 10) : tid;
}

bool thread_status__read(struct thread_status *status, s32 tid)
{
	SCOPED(strbuf) contents = { 0 };
	bool is_there = file__read(&contents, PROC_PATH "/%d/status", tid);
	const char *text = strbuf__str(&contents);

	*status = (struct thread_status){
		.shows_signals = strstr(text, "\nSigCgt:"),
		.pending = field(text, "\nSigPnd:", 16) | field(text, "\nShdPnd:", 16),
		.blocked = field(text, "\nSigBlk:", 16),
		.ignored = field(text, "\nSigIgn:", 16),
		.caught = field(text, "\nSigCgt:", 16),
		.has_shadow_stack = strstr(text, "\nx86_Thread_features:\tshstk"),
		.inner_tid = inner_tid(text, tid),
	};
	if (field(text, "\nSeccomp:", 10))
		status->nr_seccomp_filters =
			(int)field(text, "\nSeccomp_filters:", 10) ?: UNCOUNTED_FILTERS;
	return is_there;
}

bool thread_status__ignores(const struct thread_status *status, int signal)
{
	u64 by_default = signal_bit(SIGCHLD) | signal_bit(SIGCONT) | signal_bit(SIGURG) |
			 signal_bit(SIGWINCH);

	return status->shows_signals &&
	       ((status->ignored | (by_default & ~status->caught)) & signal_bit(signal));
}

int signal__choose_harmless(u64 unusable)
{
	if (!(unusable & signal_bit(SIGURG)))
		return SIGURG;
	return unusable & signal_bit(SIGWINCH) ? 0 : SIGWINCH;
}
