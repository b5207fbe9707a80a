#include "util/live/time-check.h"

#include "util/data/coverage.h"
#include "util/sampler/cpu-times.h"

/* A running task's clock lags by up to a scheduler's tick. */
#define TICK_NS ((s64)(10 * NSEC_PER_MSEC))
/* A reaper's total is told in ticks, and maybe a pass before or after its child is found gone. */
#define REAPING_SLACK_NS (5 * TICK_NS)
#define MOST_CREDIT_NS ((s64)(250 * NSEC_PER_MSEC))
/* About what it takes to start and end a process. */
#define LEAST_TASK_NS ((s64)(50 * NSEC_PER_USEC))
#define USUAL_EXIT_NS ((s64)NSEC_PER_MSEC)
/* How much of the ticks so far still counts after a pass. */
#define KEPT_TICKS 0.8

/* A total that only rises, and is known from its first reading on. */
struct gauge {
	u64 value;
	bool is_known;
};

/* What threads and processes have in common. */
struct account {
	struct gauge clock;
	s64 owed_ns;	   /* counted, but neither sampled nor booked as missing */
	u64 read_ns;	   /* the time of its last reading, or of its start */
	u64 ended_ns;	   /* 0 while it lives */
	double busy_share; /* of the time before that reading */
};

struct thread_account {
	struct account time;
	u64 sampled; /* since the last pass, in the event's unit */
	s32 cpu;
	bool is_read; /* since the last pass */
	bool is_new;
};

struct process_account {
	struct account time;
	struct gauge reaped, user, system;
	MAP(s32, struct thread_account) threads;
	bool is_gone;
	bool awaits_map; /* it has called exec */
	bool is_privileged;
};

struct time_check {
	struct observer base;
	struct time_check_setup setup;
	MAP(s32, struct process_account) processes;
	MAP(s32, struct gauge) cycles; /* by event */
	s32 pid; /* of the first process, for records that are about all of them */
	bool is_running;
	bool expects_samples; /* after this pass */
	u64 passed_ns, now_ns;

	struct since_pass {
		u64 counted_ns, reaped_ns, sampled, cycles;
		bool has_lost, is_throttled;
	} recent;

	double user_ns, system_ns; /* lately */
	double ns_per_unit;
	s64 period_ns;
	s64 reaping_carry_ns;
	s64 budget_ns;		     /* for cycles: what all tasks together still owe */
	s64 carry_ns[NR_TIME_KINDS]; /* less than a period each */
	struct strbuf *out;
};

bool events__share_time(const struct event *first, const struct event *second)
{
	return first->index == second->index ||
	       (attr__is_cycles(&first->attr) && attr__is_cycles(&second->attr) &&
		first->attr.config != second->attr.config &&
		first->attr.exclude_kernel == second->attr.exclude_kernel);
}

static bool counts_cycles(const struct time_check *check)
{
	return attr__is_cycles(&check->setup.event->attr);
}

static bool misses_kernel(const struct time_check *check)
{
	return check->setup.event->attr.exclude_kernel && !check->setup.sampler_tells_unreached;
}

static double system_share(const struct time_check *check)
{
	return check->system_ns > 0 ? check->system_ns / (check->user_ns + check->system_ns) : 0;
}

/* Readings */

static u64 gauge__advance(struct gauge *gauge, u64 value)
{
	u64 gain = gauge->is_known ? value - MIN(value, gauge->value) : 0;

	*gauge = (struct gauge){ .value = value, .is_known = true };
	return gain;
}

static u64 account__read(struct account *account, const struct sample *reading)
{
	u64 gain_ns = gauge__advance(&account->clock, reading->period);
	s64 span_ns = (s64)(reading->time_ns - account->read_ns);

	if (span_ns > TICK_NS / 2)
		account->busy_share = (double)gain_ns / (double)span_ns;
	account->read_ns = reading->time_ns;
	account->owed_ns += (s64)gain_ns;
	return gain_ns;
}

/* The time between its last reading and its end. */
static s64 account__unread_ns(const struct account *account)
{
	return (s64)(account->ended_ns - MIN(account->ended_ns, account->read_ns));
}

/* What an ended task would owe if it had gone on as before. */
static double account__guess(const struct account *account)
{
	return MAX((double)account->owed_ns +
			   (double)account__unread_ns(account) * account->busy_share,
		   LEAST_TASK_NS);
}

static struct thread_account *thread_of(struct time_check *check, s32 pid, s32 tid)
{
	struct process_account *process = map__at(&check->processes, pid);

	return map__at(&process->threads, tid);
}

static void take_thread_reading(struct time_check *check, const struct sample *reading)
{
	struct thread_account *thread = thread_of(check, reading->pid, reading->tid);

	/* Its samples so far were of time that will not be counted. */
	if (!thread->time.clock.is_known)
		thread->time.owed_ns = (s64)((double)thread->sampled * check->ns_per_unit);

	u64 gain_ns = account__read(&thread->time, reading);

	thread->is_read = true;
	if (reading->ip == CPU_TIMES_LONE_THREAD) {
		struct account *process = &map__at(&check->processes, reading->pid)->time;

		process->clock.is_known = true;
		process->owed_ns += (s64)gain_ns;
		check->recent.counted_ns += gain_ns;
	}
}

static void take_process_reading(struct time_check *check, const struct sample *reading)
{
	struct process_account *process = map__at(&check->processes, reading->pid);

	switch (reading->ip) {
	case CPU_TIMES_PROCESS:
		check->recent.counted_ns += account__read(&process->time, reading);
		break;
	case CPU_TIMES_GONE:
		process->is_gone = true;
		process->time.ended_ns = process->time.ended_ns && !process->is_privileged
						 ? process->time.ended_ns
						 : reading->time_ns;
		break;
	case CPU_TIMES_USER:
		check->user_ns += (double)gauge__advance(&process->user, reading->period);
		break;
	case CPU_TIMES_SYSTEM:
		check->system_ns += (double)gauge__advance(&process->system, reading->period);
		break;
	default:
		/* Nothing tells of a privileged process's children, so their time is its own. */
		if (process->is_privileged)
			process->time.owed_ns +=
				(s64)gauge__advance(&process->reaped, reading->period);
		else
			check->recent.reaped_ns +=
				gauge__advance(&process->reaped, reading->period);
	}
}

/* Booking */

/* Missing time is told in whole periods. What is left over goes to the next task that has some. */
static void book(struct time_check *check, s32 pid, s32 tid, enum time_kind kind, s64 time_ns)
{
	struct process_account *process = map__find(&check->processes, pid);
	const struct thread_account *thread = map__find(&process->threads, tid);

	process->time.owed_ns -= time_ns;
	if (kind == TIME_IN_KERNEL && !check->setup.wants_kernel)
		return;
	if (counts_cycles(check) && kind != TIME_IN_KERNEL) {
		time_ns = MAX(MIN(time_ns, check->budget_ns), 0);
		check->budget_ns -= time_ns;
	}
	check->carry_ns[kind] += time_ns;

	s64 nr_samples = check->carry_ns[kind] / check->period_ns;
	struct record_builder builder = {
		.out = check->out,
		.event = check->setup.event,
		.trailer = { .time_ns = check->now_ns,
			     .pid = pid,
			     .tid = tid,
			     .cpu = thread ? thread->cpu : 0 },
	};

	if (nr_samples <= 0)
		return;
	check->carry_ns[kind] -= nr_samples * check->period_ns;
	record_builder__add_coverage(
		&builder, (struct coverage_record){
				  .since_ns = check->passed_ns,
				  .cpu_time_ns = (u64)(nr_samples * check->period_ns),
				  .period = (u64)((double)check->period_ns / check->ns_per_unit),
				  .nr_samples = (u32)nr_samples,
				  .kind = kind });
}

static bool has_gaps(const struct time_check *check)
{
	return check->recent.has_lost || check->recent.is_throttled;
}

static enum time_kind likeliest_cause(const struct time_check *check,
				      const struct process_account *process)
{
	return process->is_privileged	    ? TIME_PRIVILEGED
	       : check->recent.has_lost	    ? TIME_LOST
	       : check->recent.is_throttled ? TIME_THROTTLED
	       : misses_kernel(check)	    ? TIME_IN_KERNEL
	       : process->time.ended_ns	    ? TIME_EXITING
					    : TIME_UNREACHED;
}

/* If samples were lost as well, the scheduler's ticks say how much of it was in the kernel. */
static void book_by_cause(struct time_check *check, s32 pid, s32 tid, s64 time_ns)
{
	const struct process_account *process = map__find(&check->processes, pid);
	const struct thread_account *thread = map__find(&process->threads, tid);
	double sampled_ns = thread ? (double)thread->sampled * check->ns_per_unit : 0;
	s64 kernel_ns =
		misses_kernel(check) && has_gaps(check) && !process->is_privileged
			? MIN(time_ns, (s64)(((double)time_ns + sampled_ns) * system_share(check)))
			: 0;

	book(check, pid, tid, TIME_IN_KERNEL, kernel_ns);
	book(check, pid, tid, likeliest_cause(check, process), time_ns - kernel_ns);
}

/* A task's last period on each CPU has no sample, and neither has the end of its exit. */
static void book_ended(struct time_check *check, s32 pid, s32 tid, s64 time_ns)
{
	s64 most_ns = map__find(&check->processes, pid)->is_privileged ? 0
		      : misses_kernel(check) || has_gaps(check)
			      ? check->period_ns
			      : 2 * check->period_ns + USUAL_EXIT_NS;

	book(check, pid, tid, TIME_TOO_SHORT, MIN(time_ns, most_ns));
	book_by_cause(check, pid, tid, MAX(time_ns - most_ns, 0));
}

/* What a live task may owe by chance, as its clock and its samples are out of step. */
static s64 tolerance_ns(const struct time_check *check, const struct process_account *process)
{
	if (likeliest_cause(check, process) != TIME_UNREACHED)
		return check->period_ns;
	return check->setup.sampler_tells_unreached ? INT64_MAX
						    : 5 * TICK_NS + 4 * check->period_ns;
}

/* Divides time among a process's ended threads, but gives them no more than they could have had. */
static s64 book_to_ended_threads(struct time_check *check, s32 pid,
				 const struct process_account *process, s64 time_ns)
{
	double guesses = 0;
	s64 most_ns = 0;

	vector__for_each(thread, &process->threads) {
		const struct account *time = &thread->value.time;

		if (!time->ended_ns)
			continue;
		guesses += account__guess(time);
		most_ns += MAX(time->owed_ns + account__unread_ns(time), 0) + TICK_NS;
	}
	time_ns = MIN(time_ns, most_ns);
	vector__for_each(thread, &process->threads)
		if (thread->value.time.ended_ns)
			book_ended(check, pid, thread->key,
				   (s64)((double)time_ns * account__guess(&thread->value.time) /
					 guesses));
	return time_ns;
}

/* Samples run ahead of the clock when a hypervisor steals time, which must not hide later gaps. */
static s64 forgive(s64 owed_ns, size_t nr_threads)
{
	return MAX(-owed_ns - MOST_CREDIT_NS - TICK_NS * (s64)nr_threads, 0);
}

static s64 held_back_ns(const struct time_check *check)
{
	return check->setup.sampler_tells_unreached && check->expects_samples ? MOST_CHANCE_NS : 0;
}

static void settle_live_process(struct time_check *check, s32 pid, struct process_account *process)
{
	s64 of_read_ns = 0;
	size_t nr_unread = 0;

	vector__for_each(entry, &process->threads) {
		struct account *time = &entry->value.time;

		if (time->ended_ns || !entry->value.is_read) {
			nr_unread += !time->ended_ns;
			continue;
		}

		s64 forgiven_ns = forgive(time->owed_ns, 1);

		time->owed_ns += forgiven_ns;
		process->time.owed_ns += forgiven_ns;
		if (time->owed_ns > tolerance_ns(check, process)) {
			/* Its leader may have been charged, in a pass that did not read it. */
			book_by_cause(check, pid, entry->key,
				      MIN(time->owed_ns, MAX(process->time.owed_ns + TICK_NS, 0)));
			time->owed_ns = 0;
		}
		of_read_ns += time->owed_ns;
	}

	s64 rest_ns = process->time.owed_ns - of_read_ns;

	if (rest_ns > held_back_ns(check))
		rest_ns -=
			book_to_ended_threads(check, pid, process, rest_ns - held_back_ns(check));
	if (rest_ns - TICK_NS > tolerance_ns(check, process))
		book_by_cause(check, pid, pid, rest_ns);
	process->time.owed_ns += forgive(rest_ns, nr_unread + 1);
}

/* The time that the processes which are gone used after their last readings. */
static s64 find_unread_ns(const struct time_check *check)
{
	s64 unread_ns = (s64)check->recent.reaped_ns + check->reaping_carry_ns;

	vector__for_each(entry, &check->processes)
		if (entry->value.is_gone)
			unread_ns -=
				(s64)(entry->value.time.clock.value + entry->value.reaped.value);
	return unread_ns;
}

/*
 * A reaper's total may also hold children that were never watched, and lacks those that an outsider
 * or the kernel reaped. So it is believed only within what the processes could have used.
 */
static void settle_gone_processes(struct time_check *check, s64 unread_ns)
{
	s64 owed_ns = 0, least_ns = 0, most_ns = 0;
	double guesses = 0;

	vector__for_each(entry, &check->processes) {
		const struct process_account *process = &entry->value;
		const struct account *time = &process->time;

		if (!process->is_gone)
			continue;
		owed_ns += time->owed_ns;
		least_ns += time->owed_ns > 2 * check->period_ns ? time->owed_ns : 0;
		most_ns += time->owed_ns + (account__unread_ns(time) + TICK_NS) *
						   (s64)MAX(process->threads.count, 1);
		guesses += account__guess(time);
	}

	s64 total_ns = MAX(MIN(owed_ns + unread_ns - held_back_ns(check), most_ns), least_ns);
	s64 rest_ns = owed_ns + unread_ns - total_ns;
	s64 slack_ns = REAPING_SLACK_NS + held_back_ns(check);
	/* What was held back from earlier tasks is due at the end, however few these are. */
	s64 released_ns = check->setup.sampler_tells_unreached && !check->expects_samples
				  ? MAX(MIN(rest_ns, check->reaping_carry_ns), 0)
				  : 0;

	check->reaping_carry_ns = MAX(MIN(rest_ns - released_ns, slack_ns), -slack_ns);
	vector__for_each(entry, &check->processes) {
		if (!entry->value.is_gone || (!total_ns && !released_ns))
			continue;

		double share = account__guess(&entry->value.time) / guesses;
		s64 share_ns = (s64)((double)total_ns * share);

		book(check, entry->key, entry->key, TIME_TOO_SHORT,
		     (s64)((double)released_ns * share));
		share_ns -= book_to_ended_threads(check, entry->key, &entry->value, share_ns);
		book_by_cause(check, entry->key, entry->key, share_ns);
	}
}

/* Cycles are turned into time at the rate at which the target has just used them. */
static void find_cycle_rate(struct time_check *check, s64 unread_ns)
{
	const struct perf_event_attr *attr = &check->setup.event->attr;
	u64 cycles = MAX(check->recent.cycles, check->recent.sampled);
	double visible_ns = (double)((s64)check->recent.counted_ns + MAX(unread_ns, 0)) *
			    (misses_kernel(check) ? 1 - system_share(check) : 1);

	if (cycles && visible_ns > 0)
		check->ns_per_unit = visible_ns / (double)cycles;
	check->budget_ns += (s64)((double)(cycles - check->recent.sampled) * check->ns_per_unit);
	if (!attr->freq)
		check->period_ns = MAX((s64)((double)attr->sample_period * check->ns_per_unit), 1);
}

static void subtract_samples(struct time_check *check)
{
	struct record_builder builder = {
		.out = check->out,
		.event = check->setup.event,
		.trailer = { .time_ns = check->now_ns, .pid = check->pid, .tid = check->pid },
	};

	vector__for_each(process, &check->processes) {
		vector__for_each(thread, &process->value.threads) {
			s64 sampled_ns = (s64)((double)thread->value.sampled * check->ns_per_unit);

			thread->value.time.owed_ns -= sampled_ns;
			process->value.time.owed_ns -= sampled_ns;
		}
	}
	if (check->recent.sampled || check->recent.counted_ns || check->recent.reaped_ns)
		record_builder__add_coverage(
			&builder, (struct coverage_record){
					  .since_ns = check->passed_ns,
					  .cpu_time_ns = (u64)((double)check->recent.sampled *
							       check->ns_per_unit),
					  .kind = TIME_SAMPLED });
}

static bool process__is_live(const struct process_account *process)
{
	return !process->is_gone && process->time.clock.is_known;
}

static void settle(struct time_check *check)
{
	s64 unread_ns = find_unread_ns(check);

	check->expects_samples = false;
	vector__for_each(entry, &check->processes)
		check->expects_samples |= check->is_running && process__is_live(&entry->value);
	if (counts_cycles(check))
		find_cycle_rate(check, unread_ns);
	subtract_samples(check);
	vector__for_each(entry, &check->processes)
		if (process__is_live(&entry->value))
			settle_live_process(check, entry->key, &entry->value);
	settle_gone_processes(check, unread_ns);
}

/* Passes */

/* A thread that was not read with the others has ended, though the record of that was lost. */
static void prune_threads(struct process_account *process, bool forgives)
{
	bool has_readings = false;

	vector__for_each(thread, &process->threads)
		has_readings |= thread->value.is_read;
	for (size_t i = process->threads.count; i--;) {
		struct thread_account *thread = &process->threads.data[i].value;
		bool is_kept = !thread->time.ended_ns && thread->time.clock.is_known &&
			       (thread->is_read || thread->is_new || !has_readings);

		thread->sampled = thread->is_read = thread->is_new = false;
		thread->time.owed_ns = forgives ? 0 : thread->time.owed_ns;
		if (!is_kept)
			map__remove(&process->threads, process->threads.data[i].key);
	}
}

static void end_pass(struct time_check *check, enum cpu_times_item kind)
{
	bool was_running = check->is_running;

	check->is_running = kind != CPU_TIMES_PAUSE;
	if (was_running && kind != CPU_TIMES_START)
		settle(check);
	for (size_t i = check->processes.count; i--;) {
		struct process_account *process = &check->processes.data[i].value;
		bool is_watched = process->time.clock.is_known || process->reaped.is_known;

		prune_threads(process, kind == CPU_TIMES_START);
		process->time.owed_ns = kind == CPU_TIMES_START ? 0 : process->time.owed_ns;
		if (process->is_gone || !is_watched) {
			map__free(&process->threads);
			map__remove(&check->processes, check->processes.data[i].key);
		}
	}
	check->recent = (struct since_pass){ 0 };
	check->user_ns *= KEPT_TICKS;
	check->system_ns *= KEPT_TICKS;
	check->passed_ns = check->now_ns;
}

static void take_unreached(struct time_check *check, const struct sample *reading)
{
	struct thread_account *thread = thread_of(check, reading->pid, reading->tid);

	thread->cpu = reading->cpu;
	thread->time.owed_ns -= (s64)reading->period;
	book(check, reading->pid, reading->tid, TIME_UNREACHED, (s64)reading->period);
}

static void take_reading(struct time_check *check, const struct sample *reading)
{
	check->now_ns = reading->time_ns;
	if (!check->pid &&
	    (reading->ip == CPU_TIMES_PROCESS || reading->ip == CPU_TIMES_LONE_THREAD))
		check->pid = reading->pid;
	switch (reading->ip) {
	case CPU_TIMES_THREAD:
	case CPU_TIMES_LONE_THREAD:
		take_thread_reading(check, reading);
		break;
	case CPU_TIMES_UNREACHED:
		take_unreached(check, reading);
		break;
	case CPU_TIMES_FULL_RING:
		check->recent.has_lost = true;
		break;
	case CPU_TIMES_CYCLES:
		if (events__share_time(check->setup.event, check->setup.events->data[reading->tid]))
			check->recent.cycles += gauge__advance(
				map__at(&check->cycles, reading->tid), reading->period);
		break;
	case CPU_TIMES_START:
	case CPU_TIMES_PASS:
	case CPU_TIMES_PAUSE:
		end_pass(check, reading->ip);
		break;
	default:
		take_process_reading(check, reading);
	}
}

static u64 usual_period_ns(const struct perf_event_attr *attr)
{
	return MAX(attr->freq ? NSEC_PER_SEC / attr->sample_freq : attr->sample_period, 1);
}

static void on_count(struct observer *observer, const struct sample *sample, struct strbuf *out)
{
	struct time_check *check = (struct time_check *)observer;

	check->out = out;
	if (sample->event == check->setup.readings) {
		take_reading(check, sample);
	} else if (!sample->event->is_internal &&
		   events__share_time(check->setup.event, sample->event)) {
		struct thread_account *thread = thread_of(check, sample->pid, sample->tid);

		thread->sampled += sample->period;
		thread->cpu = sample->cpu;
		check->recent.sampled += sample->period;
		/* The rate is higher while tasks are short. */
		if (!counts_cycles(check) && !check->setup.sampler_tells_unreached)
			check->period_ns = (s64)MIN(MAX(sample->period, 1),
						    usual_period_ns(&sample->event->attr));
	}
}

static void follow_fork(struct time_check *check, const struct task_record *fork, s32 cpu)
{
	const struct gauge zero = { .is_known = true };
	const struct account born = { .clock = zero, .read_ns = fork->time_ns, .busy_share = 1 };
	struct process_account *process = map__at(&check->processes, fork->pid);

	if (fork->pid == fork->tid) {
		map__free(&process->threads);
		*process = (struct process_account){
			.time = born, .reaped = zero, .user = zero, .system = zero
		};
	}
	*map__at(&process->threads, fork->tid) =
		(struct thread_account){ .time = born, .cpu = cpu, .is_new = true };
}

/* Where an exec gains privileges, the kernel tells of an exit before the program's first map. */
static void follow_exit(struct time_check *check, const struct task_record *exit, s32 cpu,
			struct strbuf *out)
{
	struct thread_account *thread = thread_of(check, exit->pid, exit->tid);
	struct process_account *process = map__at(&check->processes, exit->pid);

	thread->time.read_ns = thread->time.read_ns ?: check->passed_ns;
	thread->time.ended_ns = exit->time_ns;
	thread->cpu = cpu;
	process->is_privileged = process->awaits_map && !check->recent.has_lost &&
				 !check->setup.sampler_tells_unreached;
	if (process->is_privileged)
		record_builder__add_coverage(
			&(struct record_builder){ .out = out,
						  .event = check->setup.event,
						  .trailer = { .time_ns = exit->time_ns,
							       .pid = exit->pid,
							       .tid = exit->tid,
							       .cpu = cpu } },
			(struct coverage_record){ .since_ns = exit->time_ns,
						  .kind = TIME_PRIVILEGED });
	if (exit->pid == exit->tid || process->time.ended_ns)
		process->time.ended_ns = exit->time_ns;
}

static void on_record(struct observer *observer, const struct entry *entry, struct strbuf *out)
{
	struct time_check *check = (struct time_check *)observer;
	const struct record *record = entry->record;
	struct task_record task = task_record__decode(record); /* the others start with a pid too */
	bool is_exec =
		record->type == PERF_RECORD_COMM && (record->misc & PERF_RECORD_MISC_COMM_EXEC);

	if (record->type == PERF_RECORD_FORK && !(record->misc & PERF_RECORD_MISC_FORK_EXEC)) {
		follow_fork(check, &task, trailer__decode(entry->event, record).cpu);
	} else if (record->type == PERF_RECORD_EXIT) {
		follow_exit(check, &task, trailer__decode(entry->event, record).cpu, out);
	} else if (is_exec || record->type == PERF_RECORD_MMAP2) {
		struct process_account *process = map__find(&check->processes, task.pid);

		if (process) {
			process->awaits_map = is_exec;
			process->time.ended_ns = 0; /* another thread's exec ends the leader */
		}
	}
	check->recent.has_lost |=
		record->type == PERF_RECORD_LOST || record->type == PERF_RECORD_LOST_SAMPLES;
	check->recent.is_throttled |=
		record->type == PERF_RECORD_THROTTLE || record->type == PERF_RECORD_UNTHROTTLE;
}

static void release(struct observer *observer)
{
	struct time_check *check = (struct time_check *)observer;

	vector__for_each(process, &check->processes)
		map__free(&process->value.threads);
	map__free(&check->processes);
	map__free(&check->cycles);
	free(check);
}

struct observer *time_check__new(const struct time_check_setup *setup)
{
	static const struct observer_operations operations = { .on_record = on_record,
							       .on_count = on_count,
							       .release = release };
	struct time_check *check = NEW(struct time_check);

	*check = (struct time_check){ .base.operations = &operations,
				      .setup = *setup,
				      .ns_per_unit = 1,
				      .period_ns = (s64)usual_period_ns(&setup->event->attr) };
	return &check->base;
}
