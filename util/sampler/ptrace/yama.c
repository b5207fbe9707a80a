#include "util/sampler/ptrace/yama.h"

#include "util/base/clock.h"
#include "util/base/file.h"
#include "util/base/pool.h"
#include "util/event/trial.h"
#include "util/sampler/ptrace/privileges.h"
#include "util/sampler/ptrace/repair.h"
#include "util/sampler/ptrace/stop-event.h"
#include "util/sampler/ptrace/stop.h"

#include <sys/prctl.h>
#include <sys/syscall.h>

/* The rings are not drained meanwhile. */
#define LONGEST_WAIT_NS (5 * NSEC_PER_MSEC)
#define SAMPLE_AFTER_NS (500 * NSEC_PER_USEC)
#define POLL_EVERY_NS (50 * NSEC_PER_USEC)

struct admission {
	s32 tid;
	struct thread_status status;
	u64 vdso_end;
	bool is_settled;
};

bool yama__bars_tracer(void)
{
	return geteuid() != 0 && file__read_number(YAMA_SCOPE_PATH, 0) == 1;
}

static bool await_stop(s32 tid, struct stop *stop)
{
	u64 deadline_ns = clock__now_ns() + LONGEST_WAIT_NS;

	while (!stop__take(stop, tid)) {
		if (clock__now_ns() >= deadline_ns)
			return false;
		nanosleep(&(struct timespec){ .tv_nsec = POLL_EVERY_NS }, NULL);
	}
	return true;
}

/* Lets the thread go on as if it had not been stopped. */
static void let_go(const struct admission *admission, const struct stop *stop)
{
	SCOPED(repair) repair = { 0 };
	struct tracee tracee;

	if (stop->kind == STOP_EXEC)
		privileges__restore(stop->tid);
	if (stop->kind == STOP_SIGNAL && tracee__read(&tracee, stop->tid)) {
		repair__restart_call(&repair, &tracee, stop->signal.si_signo);
		repair__finish_transfer(&repair, &tracee, stop->signal.si_signo,
					admission->vdso_end);
	}
	stop__detach(stop);
}

/*
 * The stub needs no tracer. It is followed only so that the call is made before the next seizure.
 */
static bool follow(struct injection *injection, struct stop *stop)
{
	enum injection_progress progress = INJECTION_RUNNING;

	while (progress == INJECTION_RUNNING) {
		stop__resume(stop, true);
		if (!await_stop(stop->tid, stop))
			return false;
		progress = stop->kind == STOP_CALL ? injection__follow(injection)
						   : INJECTION_OVERTAKEN;
	}
	stop__detach(stop);
	return progress == INJECTION_DONE;
}

static void name_prof(struct admission *admission, struct stop *stop)
{
	struct injection injection;
	struct tracee tracee;
	struct call call;

	if (!tracee__read(&tracee, admission->tid) || tracee__read_call(&tracee, &call)) {
		let_go(admission, stop);
		return;
	}
	admission->is_settled = tracee__stub(&tracee) != stub__of_host();
	if (admission->is_settled ||
	    !injection__prepare(&injection, &tracee, &admission->status, admission->vdso_end)) {
		let_go(admission, stop);
		return;
	}
	injection__add_call(&injection,
			    &(struct call){ .number = SYS_prctl,
					    .arguments = { PR_SET_PTRACER, (u64)getpid() } });
	if (injection__start(&injection))
		admission->is_settled = follow(&injection, stop);
}

/* In a thread of its own, as only the tracer's end lets go of a thread that has not stopped. */
static void *admit(void *argument)
{
	static const struct replaced_event clock = {
		.attr = { .type = PERF_TYPE_SOFTWARE,
			  .config = PERF_COUNT_SW_TASK_CLOCK,
			  .sample_period = SAMPLE_AFTER_NS,
			  .exclude_kernel = true },
	};
	struct admission *admission = argument;
	int signal = signal__choose_harmless(admission->status.blocked | admission->status.caught);
	struct stop_event event = { .fd = -1 };
	struct stop stop;

	admission->is_settled = !signal || !stop_event__open(&event, &clock, admission->tid) ||
				!thread__seize(admission->tid, FOLLOW_NOTHING);
	if (!admission->is_settled)
		stop_event__set_signal(&event, signal);

	bool has_stopped = !admission->is_settled && await_stop(admission->tid, &stop);
	bool is_for_sample = has_stopped && stop_event__raised(&event, &stop.signal);

	stop_event__close(&event);
	if (is_for_sample) {
		stop__swallow_signal(&stop);
		name_prof(admission, &stop);
	} else if (has_stopped) {
		let_go(admission, &stop);
	}
	return NULL;
}

bool yama__admit_tracer(s32 tid)
{
	struct admission admission = { .tid = tid, .vdso_end = injection__find_vdso_end(tid) };
	pthread_t thread;

	/* A seccomp filter might kill it for the call, and in another namespace prof has no pid. */
	if (!admission.vdso_end || !thread_status__read(&admission.status, tid) ||
	    admission.status.nr_seccomp_filters || admission.status.has_shadow_stack ||
	    admission.status.inner_tid != tid || !thread__start(&thread, admit, &admission))
		return true;
	pthread_join(thread, NULL);
	return admission.is_settled;
}
