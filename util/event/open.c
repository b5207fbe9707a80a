#include "util/event/open.h"

#include "util/event/pins.h"
#include "util/event/trial.h"
#include "util/task/topology.h"

#include <sys/ioctl.h>

enum {
	RINGS_PER_CPU = 2,
	/* For the output, and for files that are open for a moment. */
	SPARE_DESCRIPTORS = 32
};

struct error *events__check_limit(size_t nr_events, const struct target *target,
				  enum cpu_binding binding)
{
	u64 per_thread = nr_events * (binding == ON_EACH_CPU ? target->cpus.count : 1);
	u64 needed = (target->is_cpu_wide ? 1 : target->threads.count) * per_thread +
		     RINGS_PER_CPU * target->cpus.count + SPARE_DESCRIPTORS;
	u64 limit = (u64)sysconf(_SC_OPEN_MAX);

	if (needed <= limit)
		return NULL;
	return error__remedy(
		error__system(
			EMFILE,
			"watching %zu threads takes %" PRIu64
			" descriptors, and the hard limit (RLIMIT_NOFILE, `ulimit -Hn`) is %" PRIu64,
			target->threads.count, needed, limit),
		"Raise that limit, choose threads with -t, or run it with sudo.");
}

struct opening {
	struct evlist *list;
	const struct target *target;
	struct target_thread thread;
	bool has_met_barred;
	bool is_late;	    /* the thread started while the others were being opened */
	bool is_for_uncore; /* whose events are opened apart, on CPUs, whatever the target is */
};

static bool runs_on(const struct opening *opening, const struct evsel *evsel, int cpu)
{
	if (evsel->is_unsupported || evsel->is_counted_elsewhere)
		return false;
	if (evsel__is_uncore(evsel) != opening->is_for_uncore)
		return false;
	if (cpu == NO_CPU)
		return true;
	/* A task's maps may be made on a CPU that is not sampled. */
	if (!evsel->is_tracker && !number__in_list(&opening->target->cpus, cpu))
		return false;
	return !evsel->pmu || !evsel->pmu->cpus.count || number__in_list(&evsel->pmu->cpus, cpu);
}

/*
 * A group starts and stops at one instant, by one call. Tracepoints come in hundreds, and switching
 * each would take long. They need no counter, so those that are in no group are made into one.
 */
static bool joins_tracepoints(const struct evlist *list, u32 index)
{
	const struct evsel *evsel = list->data[index];

	return evsel->attr.type == PERF_TYPE_TRACEPOINT && !evsel->leader && !evsel->attr.pinned &&
	       !evsel->attr.exclusive && !(evsel->attr.read_format & PERF_FORMAT_GROUP) &&
	       (index + 1 == list->count || list->data[index + 1]->leader != evsel);
}

/* As opposed to found, among a user's processes or a process's children. */
static bool is_named(const struct opening *opening)
{
	const struct target_options *asked = opening->target->options;

	vector__for_each(pid, &asked->pids)
		if (*pid == opening->thread.pid)
			return true;
	return !asked->user && !asked->children_too;
}

/* A thread may have exited, and a user may be barred from some of their own processes. */
static struct error *skip_or_explain(struct opening *opening, const struct evsel *evsel, int errnum)
{
	bool is_barred = (errnum == EACCES || errnum == EPERM) && opening->thread.tid != NO_TASK;

	opening->has_met_barred |= is_barred;
	if (errnum == ESRCH || (is_barred && !is_named(opening)))
		return NULL;
	/* It has inherited its parent's breakpoints, which leave no room for a second set. */
	if (errnum == ENOSPC && opening->is_late && evsel->attr.type == PERF_TYPE_BREAKPOINT)
		return NULL;
	if (!is_barred)
		return evsel__explain(evsel, errnum, opening->target->is_cpu_wide);
	return error__remedy(
		error__system(
			errnum,
			"you may not watch process %d, which is another user's or has changed its credentials",
			opening->thread.pid),
		"Run it with sudo.");
}

/* If it fails for any other reason than that the thread has exited, the event does without. */
static void open_standby(struct evlist *list, struct descriptor opened)
{
	struct evsel *evsel = list->data[opened.evsel];

	opened.is_standby = opened.leads = true;
	opened.fd = perf_event_open(evsel->standby, opened.tid, opened.cpu, -1, 0);
	if (opened.fd < 0 && errno != ESRCH)
		free(TAKE(evsel->standby));
	if (opened.fd < 0)
		return;
	ioctl(opened.fd, PERF_EVENT_IOC_ID, &opened.id);
	vector__push(&list->descriptors, opened);
}

static void open_cpu_wide_standbys(const struct opening *opening, const int_vector *cpus)
{
	struct evlist *list = opening->list;

	vector__for_each(cpu, cpus)
		for (u32 index = 0; index < list->count; index++)
			if (list->data[index]->standby && runs_on(opening, list->data[index], *cpu))
				open_standby(list, (struct descriptor){ .evsel = index,
									.pid = NO_TASK,
									.tid = NO_TASK,
									.cpu = *cpu });
}

static struct error *open_on_cpu(struct opening *opening, int cpu)
{
	struct evlist *list = opening->list;
	const struct target *target = opening->target;
	int own_group = -1, tracepoint_group = -1;

	for (u32 index = 0; index < list->count; index++) {
		const struct evsel *evsel = list->data[index];
		struct descriptor opened = { .evsel = index,
					     .pid = opening->thread.pid,
					     .tid = opening->thread.tid,
					     .cpu = cpu };
		bool in_cgroup = target->cgroup >= 0 && !opening->is_for_uncore;
		int *leader_fd = joins_tracepoints(list, index) ? &tracepoint_group : &own_group;

		if (!evsel->leader)
			own_group = -1;
		if (!runs_on(opening, evsel, cpu))
			continue;

		struct perf_event_attr attr = evsel->attr;

		opened.leads = *leader_fd < 0;
		if (!opened.leads)
			attr.disabled = attr.enable_on_exec = false;
		opened.fd = perf_event_open(&attr, in_cgroup ? target->cgroup : opened.tid, cpu,
					    *leader_fd, in_cgroup ? PERF_FLAG_PID_CGROUP : 0);
		if (opened.fd < 0)
			return skip_or_explain(opening, evsel, errno);
		ioctl(opened.fd, PERF_EVENT_IOC_ID, &opened.id);
		vector__push(&list->descriptors, opened);
		/* The trial has put the probe into prof's own copy of the code. */
		if (evsel->is_probe)
			fd__close(&list->data[index]->trial);
		if (evsel->filter &&
		    ioctl(opened.fd, PERF_EVENT_IOC_SET_FILTER, evsel->filter) != 0)
			return error__remedy(
				error__new("the kernel rejects the filter '%s' for %s",
					   evsel->filter, evsel->name),
				"Its fields are listed in the tracepoint's `format` file in tracefs.");
		if (opened.leads)
			*leader_fd = opened.fd;
		if (evsel->standby && !list->standby_is_cpu_wide)
			open_standby(list, opened);
	}
	return NULL;
}

static struct error *open_on_cpus(struct opening *opening, const int_vector *cpus)
{
	vector__for_each(cpu, cpus)
		TRY(open_on_cpu(opening, *cpu));
	return NULL;
}

static struct error *open_uncore(struct evlist *list, const struct target *target)
{
	struct opening opening = { .list = list,
				   .target = target,
				   .thread = { .pid = NO_TASK, .tid = NO_TASK },
				   .is_for_uncore = true };

	return open_on_cpus(&opening, &target->cpus);
}

struct error *evlist__open(struct evlist *list, const struct target *target,
			   enum cpu_binding binding, size_t first_thread)
{
	struct opening opening = { .list = list,
				   .target = target,
				   .thread = { .pid = NO_TASK, .tid = NO_TASK },
				   .is_late = first_thread };
	AUTO_VECTOR int_vector cpus = { 0 };

	if (binding == ON_EACH_CPU || target->is_cpu_wide || target->options->cpus.count)
		cpus__read_online(&cpus);
	else
		vector__push(&cpus, NO_CPU);
	if (!first_thread)
		TRY(open_uncore(list, target));
	if (target->is_cpu_wide)
		return open_on_cpus(&opening, &cpus);
	for (size_t i = first_thread; i < target->threads.count; i++) {
		opening.thread = target->threads.data[i];
		evlist__pin_probes(list, opening.thread.tid, target->is_command);
		TRY(open_on_cpus(&opening, &cpus));
	}
	if (opening.has_met_barred && !list->descriptors.count && target->options->user)
		return error__remedy(error__system(EACCES,
						   "you may not watch any process of user %s",
						   target->options->user),
				     "Run it with sudo, or give a command.");
	if (list->standby_is_cpu_wide && list->descriptors.count && !first_thread)
		open_cpu_wide_standbys(&opening, &cpus);
	return NULL;
}
