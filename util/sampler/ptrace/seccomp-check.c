#include "util/sampler/ptrace/seccomp-check.h"

#include "util/base/file.h"
#include "util/task/proc.h"

#include <sys/prctl.h>
#include <sys/wait.h>

enum {
	INIT_PID = 1,
	NO_SUCH_ID = INT32_MAX, /* of a clock or a timer */
};

bool seccomp__allows_timers(const struct stub *stub)
{
	pid_t child = fork();
	int status;

	if (child == 0) {
		prctl(PR_SET_DUMPABLE, 0, 0, 0, 0);
		/* Only the kernel itself would object to the arguments. */
		long creating = stub__try_call(stub, stub->timer_create, NO_SUCH_ID);
		long setting = stub__try_call(stub, stub->timer_settime, NO_SUCH_ID);
		long deleting = stub__try_call(stub, stub->timer_delete, NO_SUCH_ID);

		_exit(creating != -EINVAL || (setting != -EINVAL && setting != -EFAULT) ||
		      deleting != -EINVAL);
	}
	return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

static int nr_filters_of(s32 pid)
{
	struct thread_status status;

	return thread_status__read(&status, pid) ? status.nr_seccomp_filters : 0;
}

static s32 parent_of(int proc, s32 pid)
{
	struct task_status status;

	return proc__read_status(proc, pid, &status) ? status.ppid : 0;
}

static bool shares_filters(s32 pid)
{
	AUTO_FD proc = proc__open();
	s32 first_filtered = getpid();
	int nr_filters = nr_filters_of(first_filtered);

	if (nr_filters == UNCOUNTED_FILTERS || nr_filters_of(pid) != nr_filters)
		return false;
	/* A container's runtime gives the same filter to each process that it starts in there. */
	if (nr_filters_of(INIT_PID) == nr_filters)
		return true;
	for (s32 parent;
	     (parent = parent_of(proc, first_filtered)) && nr_filters_of(parent) == nr_filters;)
		first_filtered = parent;
	while (pid && pid != first_filtered)
		pid = parent_of(proc, pid);
	return pid;
}

bool seccomp__allows_timers_in(s32 pid)
{
	const struct stub *stub = stub__of_host();

	return !nr_filters_of(pid) || (stub && shares_filters(pid) && seccomp__allows_timers(stub));
}
