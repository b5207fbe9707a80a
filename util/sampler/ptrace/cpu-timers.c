#include "util/sampler/ptrace/cpu-timers.h"

#include "util/base/clock.h"
#include "util/sampler/ptrace/seccomp-check.h"
#include "util/task/thread-memory.h"

#include <sys/utsname.h>

/* The first to have CONFIG_POSIX_CPU_TIMERS_TASK_WORK. */
#ifdef __x86_64__
#define FIRST_DEFERRING_KERNEL "5.10"
#else
#define FIRST_DEFERRING_KERNEL "5.16"
#endif

enum {
	TIMER_MARK = 0x666f7270, /* "prof", the value that the signals carry */
	UNKNOWN_ID = -1,
	ANY_RESULT = INT32_MIN,
	/* The kernel's encoding of a thread's clocks. */
	CLOCK_USER_TIME = 1,
	CLOCK_ALL_TIME = 2,
	CLOCK_OF_THREAD = 4,
	CLOCK_TID_SHIFT = 3,
};

/* The coarse clock steps once a tick. In gVisor it is not coarse, and a tick is that of times(). */
static u64 tick_ns(void)
{
	struct timespec step = { 0 };

	clock_getres(CLOCK_MONOTONIC_COARSE, &step);
	return step.tv_nsec >= (long)NSEC_PER_MSEC ? (u64)step.tv_nsec
						   : NSEC_PER_SEC / (u64)sysconf(_SC_CLK_TCK);
}

u64 cpu_timers__highest_frequency(void)
{
	return NSEC_PER_SEC / tick_ns();
}

void timer_settings__init(struct timer_settings *settings, u64 period_ns)
{
	struct utsname system;

	uname(&system);
	*settings = (struct timer_settings){
		.period_ns = period_ns,
		.is_user_time = strverscmp(system.release, FIRST_DEFERRING_KERNEL) < 0,
	};
	/* User time advances in ticks, and gVisor spins while a timer is due between two. */
	if (settings->is_user_time)
		settings->period_ns = roundup(period_ns, tick_ns());
}

void timer_settings__exit(struct timer_settings *settings)
{
	map__free(&settings->passes_filters);
}

static bool may_call(struct timer_settings *settings, const struct thread_status *status,
		     const struct stub *stub)
{
	if (!status->nr_seccomp_filters)
		return true;
	if (status->nr_seccomp_filters != settings->nr_known_filters)
		return false;
	if (!map__find(&settings->passes_filters, stub->word_size))
		*map__at(&settings->passes_filters, stub->word_size) = seccomp__allows_timers(stub);
	return *map__at(&settings->passes_filters, stub->word_size);
}

static void want_signal(struct cpu_timers *timers, s32 tid, int signal)
{
	struct cpu_timer *timer = map__at(&timers->by_thread, tid);

	if (timer->wanted_signal != signal)
		vector__push(&timers->outdated, tid);
	timer->wanted_signal = signal;
}

void cpu_timers__add(struct cpu_timers *timers, s32 tid)
{
	want_signal(timers, tid, SIGURG);
}

static void give_up(struct cpu_timers *timers, struct cpu_timer *timer)
{
	if (timer->signal && timer->id != UNKNOWN_ID)
		vector__push(&timers->unwanted, timer->id);
	timer->signal = 0;
}

void cpu_timers__remove(struct cpu_timers *timers, s32 tid)
{
	give_up(timers, map__at(&timers->by_thread, tid));
	map__remove(&timers->by_thread, tid);
}

/*
 * A handler would run only after the tracer has been killed. One for SIGURG must expect to be
 * called for nothing, and Go has one for every signal; but to some servers, SIGWINCH means "shut
 * down".
 */
static int choose_signal(u64 blocked, u64 caught)
{
	return signal__choose_harmless(blocked | caught)
		       ?: blocked & signal_bit(SIGURG) ? 0
						       : SIGURG;
}

bool cpu_timers__review(struct cpu_timers *timers, s32 tid, bool is_overdue)
{
	const struct cpu_timer *timer = map__find(&timers->by_thread, tid);
	struct thread_status status;

	if (!timer || !thread_status__read(&status, tid))
		return false;

	bool is_heard =
		timer->signal && !(is_overdue && (status.blocked & signal_bit(timer->signal)));
	int best = choose_signal(status.blocked, status.caught);

	if (!is_heard || (best && (status.caught & signal_bit(timer->signal))))
		want_signal(timers, tid, best);
	return is_heard;
}

bool cpu_timers__need_change(const struct cpu_timers *timers)
{
	return timers->outdated.count || timers->unwanted.count;
}

void cpu_timers__exit(struct cpu_timers *timers)
{
	map__free(&timers->by_thread);
	vector__free(&timers->outdated);
	vector__free(&timers->unwanted);
	*timers = (struct cpu_timers){ 0 };
}

/* Returns a thread that needs a timer, which stays last among the outdated, or 0. */
static s32 next_to_time(struct cpu_timers *timers)
{
	for (; timers->outdated.count; timers->outdated.count--) {
		s32 tid = timers->outdated.data[timers->outdated.count - 1];
		struct cpu_timer *timer = map__find(&timers->by_thread, tid);

		if (!timer || timer->signal == timer->wanted_signal)
			continue;
		give_up(timers, timer);
		if (timer->wanted_signal)
			return tid;
	}
	return 0;
}

/*
 * The first tick that a thread sees must count with the chance of any other, or threads that live
 * for less than a period would get no samples.
 */
static u64 first_expiry_ns(const struct timer_settings *settings)
{
	u64 tick = tick_ns(), spare_ns = settings->period_ns - MIN(tick, settings->period_ns);

	if (settings->is_user_time)
		return tick * (1 + (u64)lrand48() % (settings->period_ns / tick));
	return 1 + (u64)(drand48() * (double)spare_ns);
}

static void add_creation(struct timer_change *change, const struct timer_settings *settings,
			 int signal, s32 tid)
{
	struct injection *injection = &change->injection;
	u64 clock = (u64)~tid << CLOCK_TID_SHIFT | CLOCK_OF_THREAD |
		    (settings->is_user_time ? CLOCK_USER_TIME : CLOCK_ALL_TIME);
	u64 period_ns = settings->period_ns, first_ns = first_expiry_ns(settings);
	const u64 times[] = { period_ns / NSEC_PER_SEC, period_ns % NSEC_PER_SEC,
			      first_ns / NSEC_PER_SEC, first_ns % NSEC_PER_SEC };
	u64 itimerspec = injection__add_words(injection, times, COUNT_OF(times));
	u64 sigevent = injection__add_words(injection, &(u64){ TIMER_MARK }, 1);
	const s32 rest_of_sigevent[] = { signal, SIGEV_THREAD_ID, tid };

	injection__add_data(injection, rest_of_sigevent, sizeof(rest_of_sigevent));
	change->id_address = injection__argument_address(injection, injection->nr_calls + 1);
	injection__add_call(injection,
			    &(struct call){ .number = injection->stub->timer_create,
					    .arguments = { clock, sigevent, change->id_address },
					    .result = ANY_RESULT });
	injection__add_call(injection,
			    &(struct call){ .number = injection->stub->timer_settime,
					    .arguments = { (u64)UNKNOWN_ID, 0, itimerspec } });
}

struct timer_change *cpu_timers__start_change(struct cpu_timers *timers,
					      struct timer_settings *settings, s32 tid,
					      u64 vdso_end)
{
	s32 timed_tid = next_to_time(timers);
	size_t nr_deleted = MIN(timers->unwanted.count, (size_t)STUB_CALLS - (timed_tid ? 2 : 0));
	struct thread_status status;
	struct tracee tracee;

	if ((!timed_tid && !nr_deleted) || !tracee__read(&tracee, tid) ||
	    !thread_status__read(&status, tid))
		return NULL;

	AUTO_FREE struct timer_change *change = NEW(struct timer_change);
	struct injection *injection = &change->injection;
	struct cpu_timer *timer = map__find(&timers->by_thread, timed_tid);
	const struct stub *stub = tracee__stub(&tracee);

	if (!stub || !may_call(settings, &status, stub) ||
	    !injection__prepare(injection, &tracee, &status, vdso_end))
		return NULL;
	for (size_t i = 0; i < nr_deleted; i++)
		injection__add_call(injection,
				    &(struct call){ .number = stub->timer_delete,
						    .arguments = { (u64)timers->unwanted.data[i] },
						    .result = ANY_RESULT });
	if (timer) {
		if (timed_tid != tid)
			thread_status__read(&status, timed_tid);
		/* A new thread often blocks all signals until it has started. */
		timer->wanted_signal =
			choose_signal(status.blocked, status.caught) ?: timer->wanted_signal;
		add_creation(change, settings, timer->wanted_signal, status.inner_tid);
	}
	if (!injection__start(injection))
		return NULL;
	for (; change->nr_deleted < nr_deleted; change->nr_deleted++)
		change->deleted[change->nr_deleted] = timers->unwanted.data[change->nr_deleted];
	vector__splice(&timers->unwanted, 0, nr_deleted, 0);
	if (timer) {
		timer->signal = timer->wanted_signal;
		timer->id = UNKNOWN_ID;
		timers->outdated.count--;
	}
	change->timed_tid = timed_tid;
	return TAKE(change);
}

void cpu_timers__finish_change(struct cpu_timers *timers, const struct timer_change *change)
{
	struct cpu_timer *timer = map__find(&timers->by_thread, change->timed_tid);
	int id = UNKNOWN_ID;

	if (!change->timed_tid)
		return;
	thread_memory__read(change->injection.resumed.tid, change->id_address, &id, sizeof(id));
	if (timer && id == UNKNOWN_ID)
		timer->signal = 0;
	else if (timer)
		timer->id = id;
	else if (id != UNKNOWN_ID)
		vector__push(&timers->unwanted, id);
}

void cpu_timers__undo_change(struct cpu_timers *timers, const struct timer_change *change)
{
	struct cpu_timer *timer = map__find(&timers->by_thread, change->timed_tid);

	cpu_timers__finish_change(timers, change);
	for (size_t i = 0; i < change->nr_deleted; i++)
		vector__push(&timers->unwanted, change->deleted[i]);
	if (timer) {
		give_up(timers, timer);
		vector__push(&timers->outdated, change->timed_tid);
	}
}

bool cpu_timers__raised(const siginfo_t *signal)
{
	return signal->si_code == SI_TIMER && signal->si_value.sival_int == TIMER_MARK;
}

u64 cpu_timers__take_signal(struct cpu_timers *timers, s32 tid, const siginfo_t *signal)
{
	struct cpu_timer *timer = map__find(&timers->by_thread, tid);

	if (timer && timer->signal && timer->id == UNKNOWN_ID)
		timer->id = signal->si_timerid;
	if (timer && timer->signal && timer->id == signal->si_timerid)
		return 1 + (u64)signal->si_overrun;
	vector__push(&timers->unwanted, signal->si_timerid);
	return 0;
}
