/*
 * no-perf-events [--nor-ptrace|--nor-timers] COMMAND...: runs a command for which perf_event_open
 * fails with EPERM, as it does under Docker's default seccomp profile. So may ptrace; or
 * timer_create may kill the process.
 */
#include "work.h"

#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

int main(int argc, char **argv)
{
	bool nor_ptrace = argc > 1 && strcmp(argv[1], "--nor-ptrace") == 0;
	bool nor_timers = argc > 1 && strcmp(argv[1], "--nor-timers") == 0;
	char **command = argv + 1 + nor_ptrace + nor_timers;
	struct sock_filter rules[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_timer_create, nor_timers ? 4 : 0, 0),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_perf_event_open, 2, 0),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_ptrace, nor_ptrace, 0),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
	};
	struct sock_fprog filter = { sizeof(rules) / sizeof(*rules), rules };

	if (!*command) {
		fputs("usage: no-perf-events [--nor-ptrace|--nor-timers] COMMAND...\n", stderr);
		return 2;
	}
	if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
	    prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) != 0) {
		perror("no-perf-events: seccomp");
		return 125;
	}
	execvp(*command, command);
	perror(*command);
	return 127;
}
