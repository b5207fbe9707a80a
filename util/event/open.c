#include "util/event/open.h"

#include "util/event/probe.h"
#include "util/task/topology.h"

#include <sys/ioctl.h>
#include <sys/resource.h>

/* For rings, the output, and the binaries that the recorder holds. */
enum {
	SPARE_DESCRIPTORS = 32
};

/* Raises the limit on descriptors as far as it goes, and returns it. */
static u64 raise_limit(void)
{
	struct rlimit limit = { 0 };

	getrlimit(RLIMIT_NOFILE, &limit);
	limit.rlim_cur = limit.rlim_max;
	setrlimit(RLIMIT_NOFILE, &limit);
	return limit.rlim_max;
}

struct error *evlist__check_limit(const struct evlist *list, const struct target *target,
				  enum cpu_binding binding)
{
	u64 per_thread = list->count * (binding == ON_EACH_CPU ? target->cpus.count : 1);
	u64 needed = (target->is_cpu_wide ? 1 : target->threads.count) * per_thread +
		     target->cpus.count + SPARE_DESCRIPTORS;
	u64 limit = raise_limit();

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
};

static bool runs_on(const struct opening *opening, const struct evsel *evsel, int cpu)
{
	if (evsel->is_unsupported)
		return false;
	if (cpu == NO_CPU)
		return !evsel__is_uncore(evsel);
	/* A task's maps may be made on a CPU that is not sampled. */
	if (!evsel->is_tracker && !number__in_list(&opening->target->cpus, cpu))
		return false;
	return !evsel->pmu || !evsel->pmu->cpus.count || number__in_list(&evsel->pmu->cpus, cpu);
}

static struct error *explain(const struct opening *opening, const struct evsel *evsel, int errnum)
{
	if ((errnum == EACCES || errnum == EPERM) && !opening->target->is_cpu_wide)
		return error__remedy(
			error__system(
				errnum,
				"you may not watch process %d, which is another user's or has changed its credentials",
				opening->thread.pid),
			"Run it with sudo.");
	return evsel__explain(evsel, errnum, opening->target->is_cpu_wide);
}

static struct error *open_on_cpu(const struct opening *opening, int cpu)
{
	struct evlist *list = opening->list;
	const struct target *target = opening->target;
	int leader_fd = -1;

	for (u32 index = 0; index < list->count; index++) {
		const struct evsel *evsel = list->data[index];
		struct descriptor opened = { .evsel = index,
					     .pid = opening->thread.pid,
					     .tid = opening->thread.tid,
					     .cpu = cpu };
		bool in_cgroup = target->cgroup >= 0;

		if (!evsel->leader)
			leader_fd = -1;
		if (!runs_on(opening, evsel, cpu))
			continue;

		struct perf_event_attr attr = evsel->attr;

		/* A group starts and stops with its first event. */
		if (leader_fd >= 0)
			attr.disabled = attr.enable_on_exec = false;
		opened.leads = leader_fd < 0;
		opened.fd = perf_event_open(&attr, in_cgroup ? target->cgroup : opened.tid, cpu,
					    leader_fd, in_cgroup ? PERF_FLAG_PID_CGROUP : 0);
		/* A thread may have exited, and some of a user's processes may be barred. */
		if (opened.fd < 0)
			return errno == ESRCH || (errno == EACCES && target->options->user &&
						  geteuid() != 0 && list->descriptors.count)
				       ? NULL
				       : explain(opening, evsel, errno);
		ioctl(opened.fd, PERF_EVENT_IOC_ID, &opened.id);
		vector__push(&list->descriptors, opened);
		if (evsel->filter &&
		    ioctl(opened.fd, PERF_EVENT_IOC_SET_FILTER, evsel->filter) != 0)
			return error__remedy(
				error__new("the kernel rejects the filter '%s' for %s",
					   evsel->filter, evsel->name),
				"Its fields are listed in the tracepoint's `format` file in tracefs.");
		if (leader_fd < 0)
			leader_fd = opened.fd;
	}
	return NULL;
}

static struct error *open_on_cpus(const struct opening *opening, const int_vector *cpus)
{
	vector__for_each(cpu, cpus)
		TRY(open_on_cpu(opening, *cpu));
	return NULL;
}

struct error *evlist__open(struct evlist *list, const struct target *target,
			   enum cpu_binding binding, size_t first_thread)
{
	struct opening opening = { list, target, { NO_TASK, NO_TASK } };
	AUTO_VECTOR int_vector cpus = { 0 };

	if (binding == ON_EACH_CPU || target->is_cpu_wide || target->options->cpus.count)
		cpus__read_online(&cpus);
	else
		vector__push(&cpus, NO_CPU);
	if (target->is_cpu_wide)
		return open_on_cpus(&opening, &cpus);
	for (size_t i = first_thread; i < target->threads.count; i++) {
		opening.thread = target->threads.data[i];
		TRY(open_on_cpus(&opening, &cpus));
	}
	return NULL;
}
