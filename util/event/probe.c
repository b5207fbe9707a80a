#include "util/event/probe.h"

#include "util/base/file.h"
#include "util/data/event-names.h"

#include <sched.h>
#include <sys/prctl.h>

int probe__paranoia(void)
{
	return (int)file__read_number("/proc/sys/kernel/perf_event_paranoid", 2);
}

static bool may_open(pid_t pid, bool exclude_kernel)
{
	struct perf_event_attr attr = { .type = PERF_TYPE_SOFTWARE,
					.config = PERF_COUNT_SW_DUMMY,
					.disabled = true,
					.exclude_kernel = exclude_kernel };
	AUTO_FD fd = perf_event_open(&attr, pid, sched_getcpu(), -1, 0);

	return fd >= 0;
}

bool probe__may_watch_cpus(void)
{
	return may_open(-1, true);
}

bool probe__may_watch_kernel(void)
{
	return may_open(0, false);
}

static int try_open(struct evsel *evsel, bool cpu_wide)
{
	struct perf_event_attr attr = evsel->attr;
	const struct pmu *pmu = evsel->pmu;
	bool has_cpus = pmu && pmu->cpus.count;

	attr.disabled = true;
	attr.enable_on_exec = false;
	fd__close(&evsel->probe);
	/* It stays open: closing a tracepoint's last event makes the kernel wait for all CPUs. */
	evsel->probe = perf_event_open(&attr, cpu_wide || evsel__is_uncore(evsel) ? -1 : 0,
				       has_cpus ? pmu->cpus.data[0] : sched_getcpu(), -1, 0);
	return evsel->probe < 0 ? errno : 0;
}

/* Gives up the newest feature that it still asks for. */
static bool drop_newest_feature(struct perf_event_attr *attr)
{
	if (attr->inherit && (attr->sample_type & PERF_SAMPLE_READ)) /* Linux 6.12 */
		attr->inherit = false;
	else if (attr->read_format & PERF_FORMAT_LOST) /* 6.0 */
		attr->read_format &= ~(u64)PERF_FORMAT_LOST;
	else if (attr->build_id) /* 5.12 */
		attr->build_id = false;
	else if (attr->ksymbol) /* 5.1 */
		attr->ksymbol = false;
	else
		return false;
	return true;
}

static bool is_refusal(int errnum)
{
	return errnum == EACCES || errnum == EPERM;
}

int evsel__probe(struct evsel *evsel, bool cpu_wide)
{
	struct perf_event_attr *attr = &evsel->attr;
	bool had_kernel = !attr->exclude_kernel;
	int errnum;

	if (evsel->wants_most_precise && attr->type != PERF_TYPE_SOFTWARE && attr->sample_period)
		attr->precise_ip = 3;
	while ((errnum = try_open(evsel, cpu_wide))) {
		if (is_refusal(errnum) && !evsel->has_own_levels && !attr->exclude_kernel)
			attr->exclude_kernel = attr->exclude_hv = true;
		else if (is_refusal(errnum) && attr->exclude_kernel &&
			 !attr->exclude_callchain_kernel)
			attr->exclude_callchain_kernel = true;
		else if (!is_refusal(errnum) && attr->precise_ip)
			attr->precise_ip--;
		else if (errnum != EINVAL || !drop_newest_feature(attr))
			break;
	}
	if (had_kernel && attr->exclude_kernel && !is_refusal(errnum))
		evsel__add_modifier(evsel, 'u');
	return errnum;
}

bool probe__is_unsupported(int errnum)
{
	return errnum == ENOENT || errnum == EOPNOTSUPP || errnum == ENODEV || errnum == ENXIO ||
	       errnum == EINVAL;
}

/* gVisor answers every event with the code that otherwise means an unsupported one. */
static bool has_no_events(int errnum)
{
	return errnum == ENOSYS || (errnum == ENODEV && !may_open(0, true));
}

static struct error *explain_refusal(const struct evsel *evsel, int errnum, bool cpu_wide)
{
	bool wants_raw = evsel->tracepoint && (evsel->attr.sample_type & PERF_SAMPLE_RAW);
	int level = probe__paranoia(), needed = wants_raw		      ? -1
						: cpu_wide		      ? 0
						: !evsel->attr.exclude_kernel ? 1
									      : 2;
	const char *what = wants_raw	 ? "record tracepoints"
			   : cpu_wide	 ? "watch whole CPUs"
			   : needed == 1 ? "watch the kernel"
					 : "use perf events";

	if (errnum != EACCES && errnum != ENODEV && prctl(PR_GET_SECCOMP) > 0)
		return error__remedy(
			error__system(errnum, "a seccomp filter blocks perf_event_open"),
			"In Docker, run the container with --cap-add PERFMON.");
	if (errnum == ENOSYS || errnum == ENODEV)
		return error__system(errnum, "this kernel or sandbox has no perf events");
	if (level <= needed)
		return error__remedy(
			error__system(errnum, "cannot open %s", evsel->name),
			"kernel.perf_event_paranoid allows it, so a security module or the event's own rules refuse it. Try as root.");
	return error__remedy(
		error__system(errnum, "you may not %s while kernel.perf_event_paranoid is %d", what,
			      level),
		"%sRun it with sudo, or allow it with `sudo sysctl kernel.perf_event_paranoid=%d`.",
		level <= 2 && needed == 0 ? "A command or -p PID works as it is. " : "", needed);
}

struct error *evsel__explain(const struct evsel *evsel, int errnum, bool cpu_wide)
{
	if (is_refusal(errnum) || has_no_events(errnum))
		return explain_refusal(evsel, errnum, cpu_wide);

	struct error *error = error__system(errnum, "cannot open %s", evsel->name);

	if (errnum == ENOSPC)
		return error__remedy(
			error, "The processor has no more counters or breakpoints: ask for fewer.");
	if (errnum == EBUSY)
		return error__remedy(error, "Another program has the counters to itself.");
	if (errnum == EINVAL && evsel->leader)
		return error__remedy(
			error,
			"Its group may hold more events than the processor can count at once.");
	return error;
}

struct error *evlist__probe(struct evlist *list, bool cpu_wide)
{
	vector__for_each(slot, list) {
		struct evsel *evsel = *slot;
		int errnum = evsel__probe(evsel, cpu_wide);

		evsel->is_unsupported = errnum;
		if (errnum && !probe__is_unsupported(errnum))
			return evsel__explain(evsel, errnum, cpu_wide);
	}
	return NULL;
}

static bool has_working_clock(const struct evlist *list)
{
	vector__for_each(evsel, list)
		if (!(*evsel)->is_unsupported &&
		    attr__is_software(&(*evsel)->attr, PERF_COUNT_SW_CPU_CLOCK))
			return true;
	return false;
}

static bool fall_back_to_clock(struct evlist *list, struct evsel *evsel, bool cpu_wide)
{
	struct perf_event_attr *attr = &evsel->attr;

	if (!attr__is_cycles(attr) || attr->branch_sample_type || has_working_clock(list))
		return false;
	attr->type = PERF_TYPE_SOFTWARE;
	attr->config = PERF_COUNT_SW_CPU_CLOCK;
	evsel->pmu = NULL;
	free(TAKE(evsel->shared_name));
	free(evsel->name);
	evsel->name = event_names__describe(attr);
	evsel->is_unsupported = evsel__probe(evsel, cpu_wide);
	return !evsel->is_unsupported;
}

struct error *evlist__drop_unsupported(struct evlist *list, bool cpu_wide, struct strbuf *changes)
{
	SCOPED(strbuf) dropped = { 0 };
	bool wants_branches = false;

	for (size_t i = 0; i < list->count;) {
		struct evsel *evsel = list->data[i];

		if (evsel->is_unsupported && fall_back_to_clock(list, evsel, cpu_wide))
			strbuf__printf(changes,
				       "this machine cannot count cycles, so %s is sampled instead",
				       evsel->name);
		if (evsel->is_unsupported) {
			strbuf__join(&dropped, ", ", evsel->name);
			wants_branches |= evsel->attr.branch_sample_type;
			evlist__remove(list, i);
		} else {
			i++;
		}
	}

	bool is_empty = !list->count || list->data[0]->is_internal;

	if (is_empty && wants_branches)
		return error__remedy(
			error__new("this machine cannot record the branches of %s",
				   strbuf__str(&dropped)),
			"That needs a processor's branch records, which virtual machines seldom pass on. For stacks, use -g.");
	if (is_empty)
		return error__remedy(
			error__new("this machine cannot sample %s", strbuf__str(&dropped)),
			"`prof list` shows what it can; cpu-clock always works.");
	if (dropped.count)
		strbuf__printf(changes, "%sleft out as not available on this machine: %s",
			       changes->count ? "; " : "", strbuf__str(&dropped));
	return NULL;
}
