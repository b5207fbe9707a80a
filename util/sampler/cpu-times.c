#include "util/sampler/cpu-times.h"

#include "util/base/clock.h"
#include "util/task/proc.h"

#define POLL_NS (10 * NSEC_PER_MSEC)
#define PASS_EVERY_NS (100 * NSEC_PER_MSEC)
/* The machine forgets an ended thread's name after a few seconds. */
#define LONGEST_REST_NS (2 * NSEC_PER_SEC)

enum {
	/* Reading takes at most about this share of a CPU. */
	REST_PER_WORK = 200,
	/*
	 * The rings are not drained during a pass. Other threads count as their process's leader.
	 */
	MOST_THREADS_PER_PASS = 512,
};

struct timed_process {
	u64 time_ns, time_at_pass_ns;
	u64 nr_turns;  /* on a CPU, of the threads that it had when they were last read */
	bool was_busy; /* at its last reading */
	bool may_reap;
};

struct cpu_times {
	struct extension base;
	struct sampler_setup setup;
	const struct event *event;
	const struct rings *rings; /* NULL if the sampler has none */
	int proc;
	bool follows_forks, is_enabled, owes_pause, has_reaped;
	MAP(s32, struct timed_process) processes;
	int_vector tids;
	struct strbuf readings;
	u64 latest_ns; /* by the records' clock */
	u64 poll_at_ns, pass_at_ns;
	u64 last_pass_ns, nr_new_turns;
	double switch_rate;
};

bool attr__samples_cpu_time(const struct perf_event_attr *attr)
{
	return (attr__is_clock(attr) || attr__is_cycles(attr)) && attr->sample_period &&
	       !attr->exclude_user;
}

const struct event *event_table__find_cpu_times(const struct event_table *events)
{
	vector__for_each(event, events)
		if ((*event)->is_internal && text__equal((*event)->name, CPU_TIMES_EVENT))
			return *event;
	return NULL;
}

double cpu_times__switch_rate(const struct extension *extension)
{
	return extension ? ((const struct cpu_times *)extension)->switch_rate : 0;
}

static void add_reading(struct cpu_times *times, enum cpu_times_item kind, s32 pid, s32 tid,
			u64 value)
{
	times->latest_ns = MAX(times->latest_ns + 1, clock__read_ns(times->event->attr.clockid));
	sample__encode(&(struct sample){ .event = times->event,
					 .ip = kind,
					 .pid = pid,
					 .tid = tid,
					 .time_ns = times->latest_ns,
					 .period = value },
		       0, &times->readings);
}

/* Returns how many turns on a CPU it has had. */
static u64 read_thread(struct cpu_times *times, enum cpu_times_item kind, s32 pid, s32 tid)
{
	struct thread_files files = { .proc = times->proc, .tid = tid };
	struct cpu_usage usage = { 0 };

	if (thread_files__read_usage(&files, &usage))
		add_reading(times, kind, pid, tid, usage.time_ns);
	thread_files__close(&files);
	return usage.nr_turns;
}

/* False if it is gone. Of an idle process only the first reading is told. */
static bool read_process(struct cpu_times *times, s32 pid, struct timed_process *process)
{
	clockid_t clock;
	struct timespec time;

	if (clock_getcpuclockid(pid, &clock) != 0 || clock_gettime(clock, &time) != 0)
		return false;

	bool is_busy = timespec__ns(time) != process->time_ns;

	process->time_ns = timespec__ns(time);
	if (is_busy || process->was_busy)
		add_reading(times, CPU_TIMES_PROCESS, pid, pid, process->time_ns);
	process->was_busy = is_busy;
	return true;
}

static void poll_clocks(struct cpu_times *times)
{
	const struct target *target = &times->setup.run->target;

	for (size_t i = 0;
	     !times->follows_forks && i < MIN(target->threads.count, MOST_THREADS_PER_PASS); i++)
		read_thread(times, CPU_TIMES_LONE_THREAD, target->threads.data[i].pid,
			    target->threads.data[i].tid);
	for (size_t i = times->processes.count; i--;) {
		s32 pid = times->processes.data[i].key;

		if (read_process(times, pid, &times->processes.data[i].value))
			continue;
		add_reading(times, CPU_TIMES_GONE, pid, pid, 0);
		map__remove(&times->processes, pid);
		times->has_reaped = true;
	}
}

static void read_threads(struct cpu_times *times, s32 pid, size_t *nr_left)
{
	AUTO_FD tasks = proc__open_tasks(times->proc, pid);
	struct timed_process *process = map__find(&times->processes, pid);
	u64 nr_turns = 0;

	times->tids.count = 0;
	proc__list_ids(tasks, &times->tids);
	vector__for_each(tid, &times->tids)
		nr_turns += read_thread(times, CPU_TIMES_THREAD, pid, *tid);
	if (process->nr_turns && nr_turns > process->nr_turns)
		times->nr_new_turns += nr_turns - process->nr_turns;
	process->nr_turns = nr_turns;
	*nr_left -= MIN(*nr_left, times->tids.count);
}

static void read_details(struct cpu_times *times, s32 pid, bool has_run, size_t *nr_threads_left)
{
	struct process_times found;

	if (!proc__read_times(times->proc, pid, &found))
		return;
	add_reading(times, CPU_TIMES_REAPED, pid, pid,
		    found.reaped_user_ns + found.reaped_system_ns);
	add_reading(times, CPU_TIMES_USER, pid, pid, found.user_ns + found.reaped_user_ns);
	add_reading(times, CPU_TIMES_SYSTEM, pid, pid, found.system_ns + found.reaped_system_ns);
	if (has_run && found.nr_threads <= *nr_threads_left)
		read_threads(times, pid, nr_threads_left);
}

/* It is prof that reaps a command. */
static void read_command(struct cpu_times *times)
{
	const struct run *run = times->setup.run;
	const struct rusage *usage = &run->workload.usage;

	if (run->target.is_command && times->follows_forks)
		add_reading(times, CPU_TIMES_REAPED, getpid(), getpid(),
			    timeval__ns(usage->ru_utime) + timeval__ns(usage->ru_stime));
}

/* Whole CPUs count the cycles of other tasks too. */
static void read_cycles(struct cpu_times *times)
{
	const struct evlist *list = times->setup.events;

	for (size_t index = 0; index < list->count; index++) {
		u64 count = 0;

		if (!attr__is_cycles(&list->data[index]->attr))
			continue;
		vector__for_each(descriptor, &list->descriptors) {
			struct counter_value value;

			if (descriptor->evsel == index && descriptor->tid != NO_TASK &&
			    descriptor__read(descriptor, list->data[index], &value))
				count += value.value;
		}
		add_reading(times, CPU_TIMES_CYCLES, NO_TASK, (s32)index, count);
	}
}

static void update_switch_rate(struct cpu_times *times)
{
	u64 now_ns = clock__now_ns();

	times->switch_rate = (double)times->nr_new_turns * NSEC_PER_SEC /
			     (double)MAX(now_ns - times->last_pass_ns, PASS_EVERY_NS);
	times->nr_new_turns = 0;
	times->last_pass_ns = now_ns;
}

/* Whoever is gone has been found so before its reaper's total is read. */
static void take_pass(struct cpu_times *times)
{
	size_t nr_threads_left = MOST_THREADS_PER_PASS;

	poll_clocks(times);
	vector__for_each(entry, &times->processes) {
		struct timed_process *process = &entry->value;
		bool has_run = process->time_ns != process->time_at_pass_ns || !process->time_ns;

		if (has_run || (times->has_reaped && process->may_reap))
			read_details(times, entry->key, has_run, &nr_threads_left);
		process->time_at_pass_ns = process->time_ns;
	}
	times->has_reaped = false;
	update_switch_rate(times);
	read_command(times);
	read_cycles(times);
}

static u64 rest_until(u64 began_ns, u64 least_ns)
{
	u64 worked_ns = clock__read_ns(CLOCK_THREAD_CPUTIME_ID) - began_ns;

	return clock__now_ns() + MIN(MAX(worked_ns * REST_PER_WORK, least_ns), LONGEST_REST_NS);
}

static void pay_pause(struct cpu_times *times)
{
	if (times->owes_pause)
		add_reading(times, CPU_TIMES_PAUSE, NO_TASK, NO_TASK, 0);
	times->owes_pause = false;
}

/* A pause is told after the next drain, so that the last losses come before it. */
static void set_enabled(struct extension *extension, bool enabled)
{
	struct cpu_times *times = (struct cpu_times *)extension;

	if (enabled == times->is_enabled || !times->event)
		return;
	pay_pause(times);
	take_pass(times);
	if (enabled)
		add_reading(times, CPU_TIMES_START, NO_TASK, NO_TASK, 0);
	times->is_enabled = enabled;
	times->owes_pause = !enabled;
	times->pass_at_ns = clock__now_ns() + PASS_EVERY_NS;
}

static void follow_fork(struct cpu_times *times, const struct record *record)
{
	struct task_record fork = task_record__decode(record);
	struct timed_process *parent = map__find(&times->processes, fork.ppid);

	if (fork.pid != fork.tid || (!parent && times->setup.run->target.is_cpu_wide))
		return;
	if (parent)
		parent->may_reap = true;
	map__at(&times->processes, fork.pid)->was_busy = true;
}

static void read_if_due(struct cpu_times *times)
{
	u64 now_ns = clock__now_ns(), began_ns = clock__read_ns(CLOCK_THREAD_CPUTIME_ID);

	if (times->is_enabled && now_ns >= times->pass_at_ns) {
		take_pass(times);
		add_reading(times, CPU_TIMES_PASS, NO_TASK, NO_TASK, 0);
		times->pass_at_ns = rest_until(began_ns, PASS_EVERY_NS);
	} else if (now_ns >= times->poll_at_ns) {
		poll_clocks(times);
		times->poll_at_ns = rest_until(began_ns, POLL_NS / 2);
	}
}

static void on_drain(struct extension *extension, struct strbuf *round, size_t start)
{
	struct cpu_times *times = (struct cpu_times *)extension;

	if (!times->event)
		return;
	records__for_each(record, round, start)
		if (record->type == PERF_RECORD_FORK && times->follows_forks)
			follow_fork(times, record);
	if (times->rings && times->rings->was_full)
		add_reading(times, CPU_TIMES_FULL_RING, NO_TASK, NO_TASK, 0);
	if (times->owes_pause)
		take_pass(times); /* for the processes that the last records told of */
	else
		read_if_due(times);
	pay_pause(times);
	strbuf__add(round, times->readings.data, times->readings.count);
	times->readings.count = 0;
}

/* Time on some of the CPUs, or in a cgroup, is not counted apart. */
static struct error *open_times(const struct sampler_setup *setup, struct extension **opened)
{
	const struct target *target = &setup->run->target;
	const struct target_options *asked = target->options;

	if (!target->pids.count || asked->cpus.count || asked->sees_all_cpus)
		return NULL;

	struct cpu_times *times = NEW(struct cpu_times);

	*times = (struct cpu_times){ .base = { .type = &cpu_times_type },
				     .setup = *setup,
				     .proc = proc__open(),
				     .follows_forks = !asked->no_inherit && !asked->tids.count };
	*opened = &times->base;
	return NULL;
}

static struct error *on_open(struct extension *extension, const struct sampler_setup *setup,
			     struct rings *rings)
{
	struct cpu_times *times = (struct cpu_times *)extension;
	struct event_table *events = &setup->header->events;
	struct perf_event_attr attr = made_up_attr(PERF_COUNT_SW_DUMMY, 0);
	struct event *event;
	bool is_needed = false;

	vector__for_each(sampled, events)
		is_needed |= attr__samples_cpu_time(&(*sampled)->attr);
	if (!is_needed)
		return NULL;
	attr.exclude_kernel = true;
	attr.clockid = events->data[0]->attr.clockid;
	TRY(event_table__add_made_up(events, &attr, CPU_TIMES_EVENT, &event));
	event->is_internal = true;
	times->event = event;
	times->rings = rings;
	extension->poll_ns = POLL_NS;
	for (size_t i = 0; times->follows_forks && i < setup->run->target.pids.count; i++)
		map__at(&times->processes, setup->run->target.pids.data[i])->was_busy = true;
	set_enabled(extension, run__starts_at_exec(setup->run));
	return NULL;
}

static void release(struct extension *extension)
{
	struct cpu_times *times = (struct cpu_times *)extension;

	fd__close(&times->proc);
	map__free(&times->processes);
	vector__free(&times->tids);
	strbuf__exit(&times->readings);
	free(times);
}

const struct extension_type cpu_times_type = {
	.open = open_times,
	.on_open = on_open,
	.set_enabled = set_enabled,
	.on_drain = on_drain,
	.release = release,
};
