#include "util/hist/idle.h"

#include "util/symbol/entry-points.h"

#include <fnmatch.h>

enum role {
	NOT_LOOKED_UP,
	OWN_CODE,
	WAITS_FOR_WORK,	     /* and for nothing else */
	WAITS_FOR_LOCK,	     /* by means that are otherwise used to wait for work */
	WAITS_FOR_CONDITION, /* which may be either */
	STARTS_THREAD,
	PASSES_THROUGH, /* a library's code between those two */
	IN_LIBC,	/* likewise; it starts a thread if nothing called it */
};

/* The first that fits counts. */
static const struct {
	enum role role;
	const char *names; /* for fnmatch() */
} known_functions[] = {
	/* libc, and the kernel for programs that do without it. */
	{ .role = WAITS_FOR_WORK,
	  .names = "?(do_)epoll_?(p)wait?(2)|accept?(4)|@(inet_csk|unix)_accept"
		   "|?(do_)sig?(timed)wait?(info)|pause" },
	{ .role = WAITS_FOR_WORK,
	  .names = "runtime.@(netpoll|stopm|sysmon|templateThread|sigrecv)*" },
	{ .role = WAITS_FOR_WORK,
	  .names = "*@(ThreadPoolExecutor.getTask|ForkJoinPool.awaitWork|ReferenceQueue.remove"
		   "|Reference.waitForReferencePendingList|TimerThread.mainLoop)?(\\(*)" },
	{ .role = WAITS_FOR_WORK,
	  .names =
		  "*::*wait_for_@(task|work|operation)|CompileQueue::get|WatcherThread::sleep|os::signal_wait"
		  "|G1ServiceThread::sleep_*|CallJavaMainInNewThread|Threads::destroy_vm" },
	{ .role = WAITS_FOR_WORK, .names = "rayon_core::sleep::*|tokio::runtime::*::park::*" },
	{ .role = WAITS_FOR_LOCK,
	  .names = "\\[waiting for the GIL]|ProcSleep|SyncRepWaitForLSN|ConditionVariable*Sleep" },
	{ .role = WAITS_FOR_CONDITION,
	  .names =
		  "pthread_cond_*wait*|uv_@(cond|sem)_*wait|std::*@(condition_variable|Condvar)*::wait*"
		  "|std::sync::mp?c::*::recv*|@(Condition|Event).wait*|?(p)poll|?(p)select|schedule?(_timeout)"
		  "|_queue_SimpleQueue_get*|Monitor::wait*|PosixSemaphore::wait" },
	{ .role = STARTS_THREAD, .names = "start_thread|kthread|Thread.run?( *)" },
	{ .role = PASSES_THROUGH,
	  .names =
		  "?(<)@(std|core|alloc)::*|execute_native_thread_routine|*[Qq]ueue*"
		  "|thread_native_entry|Thread::call_run|JavaThread::thread_main_inner|@(ConcurrentGCThread|GangWorker)::run" },
};

static enum role look_up(const struct function *function)
{
	array__for_each(known, known_functions) {
		AUTO_FREE char *pattern = format_new("@(%s)", known->names);

		if (fnmatch(pattern, function->name, FNM_EXTMATCH) == 0)
			return known->role;
	}
	if (object__starts_threads(function->object))
		return IN_LIBC;
	return function->is_inlined ? PASSES_THROUGH : OWN_CODE;
}

static enum role role_at(struct idle_test *test, u32 site)
{
	u32 function = names__site(test->names, site)->function;

	vector__resize(&test->roles, test->names->functions.count);
	if (test->roles.data[function] == NOT_LOOKED_UP)
		test->roles.data[function] = (u8)look_up(names__function(test->names, function));
	return test->roles.data[function];
}

bool idle_test__is_idle(struct idle_test *test, struct id_list stack, const u32_vector *frame_ids)
{
	bool is_idle = false, waits_for_condition = false;
	size_t nr_callers = 0; /* of that wait, in the program's own code */
	enum role role = OWN_CODE;

	for (size_t i = 0; i < stack.count; i++) {
		struct id_list sites = names__sites_of(
			test->names, names__frame(test->names, frame_ids->data[stack.data[i]]));

		for (size_t j = 0; j < sites.count; j++) {
			role = role_at(test, sites.data[j]);
			if (role == WAITS_FOR_LOCK)
				return false;
			waits_for_condition |= role == WAITS_FOR_CONDITION;
			nr_callers =
				role == WAITS_FOR_CONDITION ? 0 : nr_callers + (role == OWN_CODE);
			is_idle |=
				role == WAITS_FOR_WORK ||
				(role == STARTS_THREAD && waits_for_condition && nr_callers <= 1);
		}
	}
	return is_idle || (role == IN_LIBC && waits_for_condition && nr_callers == 1);
}

void idle_test__exit(struct idle_test *test)
{
	vector__free(&test->roles);
}
