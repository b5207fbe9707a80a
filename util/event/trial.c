#include "util/event/trial.h"

#include "util/base/file.h"
#include "util/data/event-names.h"
#include "util/event/group.h"

#include <sched.h>
#include <sys/prctl.h>
#include <time.h>

int trial__paranoia(void)
{
	return (int)file__read_number("/proc/sys/kernel/perf_event_paranoid", 2);
}

bool trial__has_nmi_watchdog(void)
{
	return file__read_number("/proc/sys/kernel/nmi_watchdog", 0);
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

bool trial__may_watch_cpus(void)
{
	return may_open(-1, true);
}

bool trial__may_watch_kernel(void)
{
	return may_open(0, false);
}

/* As it will be opened later: a task is counted on any CPU, but sampled on each. */
static int cpu_to_try(const struct evsel *evsel, bool cpu_wide)
{
	if (!cpu_wide && !evsel->attr.sample_period)
		return NO_CPU;
	return evsel->pmu && evsel->pmu->cpus.count ? evsel->pmu->cpus.data[0] : sched_getcpu();
}

/* `leader` is NULL, or has been tried with success. */
static int try_open(struct evsel *evsel, const struct evsel *leader, bool cpu_wide)
{
	struct perf_event_attr attr = evsel->attr;

	/* Drivers leave disabled members out when they check whether a group fits. */
	attr.disabled = !leader;
	attr.enable_on_exec = false;
	fd__close(&evsel->trial);
	evsel->trial_cpu = leader ? leader->trial_cpu : cpu_to_try(evsel, cpu_wide);
	/* It stays open: closing a tracepoint's last event makes the kernel wait for all CPUs. */
	evsel->trial = perf_event_open(&attr, cpu_wide ? NO_TASK : 0, evsel->trial_cpu,
				       leader ? leader->trial : -1, 0);
	return evsel->trial < 0 ? errno : 0;
}

/* Whether the kernel itself objects to the attributes, and not the event's driver. */
static bool is_too_new(const struct perf_event_attr *asked)
{
	struct perf_event_attr attr = *asked;

	attr.type = PERF_TYPE_SOFTWARE;
	attr.config = PERF_COUNT_SW_DUMMY;
	attr.disabled = true;
	attr.enable_on_exec = false;

	AUTO_FD fd = perf_event_open(&attr, 0, NO_CPU, -1, 0);

	return fd < 0 && errno == EINVAL;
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
	else if (attr->sample_type & PERF_SAMPLE_WEIGHT_STRUCT) /* 5.12 */
		attr->sample_type ^= PERF_SAMPLE_WEIGHT_STRUCT | PERF_SAMPLE_WEIGHT;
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

static bool ask_for_less_privilege(struct evsel *evsel)
{
	struct perf_event_attr *attr = &evsel->attr;

	if (evsel__is_uncore(evsel))
		return false;
	if (!evsel->has_own_levels && !attr->exclude_kernel)
		attr->exclude_kernel = attr->exclude_hv = true;
	else if (attr->exclude_kernel && !attr->exclude_callchain_kernel)
		attr->exclude_callchain_kernel = true;
	else
		return false;
	return true;
}

/* Changes the event so that it may get past an error. False if nothing is left to give up. */
static bool concede(struct evsel *evsel, int errnum)
{
	struct perf_event_attr *attr = &evsel->attr;

	if (is_refusal(errnum))
		return ask_for_less_privilege(evsel);
	if (errnum == EINVAL && is_too_new(attr))
		return drop_newest_feature(attr);
	if (!trial__is_unsupported(errnum))
		return false;
	if (attr->precise_ip)
		attr->precise_ip--;
	else if (errnum == EOPNOTSUPP && !attr->exclude_guest && !attr->exclude_host)
		attr->exclude_guest = true; /* Apple's cores cannot count in guests */
	else
		return false;
	return true;
}

/* Such drivers as msr and ibs_op count all privilege levels or none. */
static bool cannot_exclude(const struct evsel *evsel, int errnum)
{
	return errnum == EINVAL && evsel->pmu && !evsel->pmu->is_core;
}

static int negotiate(struct evsel *evsel, const struct evsel *leader, bool cpu_wide)
{
	struct perf_event_attr *attr = &evsel->attr, asked = *attr;
	int errnum;

	if (evsel->wants_most_precise && attr->type != PERF_TYPE_SOFTWARE && attr->sample_period)
		attr->precise_ip = 3;
	if (leader)
		attr->inherit = leader->attr.inherit;
	do
		errnum = try_open(evsel, leader, cpu_wide || evsel__is_uncore(evsel));
	while (errnum && concede(evsel, errnum));

	if (errnum)
		attr->exclude_guest = asked.exclude_guest;
	if (attr->exclude_kernel && !asked.exclude_kernel && cannot_exclude(evsel, errnum)) {
		*attr = asked;
		return EACCES;
	}
	return errnum;
}

/* Makes the name say what the event has become. */
static void note_concessions(struct evsel *evsel, const struct perf_event_attr *asked)
{
	const struct perf_event_attr *attr = &evsel->attr;

	if (attr->exclude_kernel && !asked->exclude_kernel)
		evsel__add_modifier(evsel, 'u');
	evsel->has_lost_children = asked->inherit && !attr->inherit;
	evsel->has_lost_precision =
		attr->sample_period && attr->precise_ip < asked->precise_ip && evsel->trial >= 0;
	if (evsel->has_lost_precision)
		evsel__trim_precision(evsel);
}

int evsel__try_out(struct evsel *evsel, bool cpu_wide)
{
	const struct evsel *leader =
		evsel->leader && evsel->leader->trial >= 0 ? evsel->leader : NULL;
	struct perf_event_attr asked = evsel->attr;
	int errnum = negotiate(evsel, leader, cpu_wide);

	if (errnum == EINVAL && leader &&
	    try_open(evsel, NULL, cpu_wide || evsel__is_uncore(evsel)) == 0) {
		evsel->attr = asked;
		return ENOSPC;
	}
	if (!is_refusal(errnum))
		note_concessions(evsel, &asked);
	return errnum;
}

bool trial__is_unsupported(int errnum)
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
	int level = trial__paranoia(), needed = wants_raw		      ? -1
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
		level <= 2 && needed == 0 && !evsel__is_uncore(evsel)
			? "A command or -p PID works as it is. "
			: "",
		needed);
}

struct error *evsel__explain(const struct evsel *evsel, int errnum, bool cpu_wide)
{
	if (is_refusal(errnum) || has_no_events(errnum))
		return explain_refusal(evsel, errnum, cpu_wide || evsel__is_uncore(evsel));

	struct error *error = error__system(errnum, "cannot open %s", evsel->name);

	if ((errnum == ENOSPC || errnum == EINVAL) && evsel->leader)
		return error__remedy(
			error,
			"Its group may hold more than the processor can count at once. With {...}:W, prof splits it.");
	if (errnum == ENODATA)
		return error__remedy(error, "It needs a leader: write {mem-loads-aux,%s}.",
				     evsel->name);
	if (errnum == ENOSPC)
		return error__remedy(
			error, "The processor has no more counters or breakpoints: ask for fewer.");
	if (errnum == EBUSY)
		return error__remedy(error, "Another program has the counters to itself.");
	return error;
}

/* Makes a member the leader of the rest of its group. */
static void split_group(struct evlist *list, size_t index)
{
	list->data[index]->leader = NULL;
	for (size_t i = index + 1; i < list->count && list->data[i]->leader; i++)
		list->data[i]->leader = list->data[index];
}

struct error *evlist__try_out(struct evlist *list, bool cpu_wide)
{
	vector__for_each(slot, list) {
		struct evsel *evsel = *slot;
		int errnum = evsel__try_out(evsel, cpu_wide);

		if (errnum == ENOSPC && evsel->leader && evsel->is_weak) {
			split_group(list, vector__index(list, slot));
			errnum = evsel__try_out(evsel, cpu_wide);
		}
		evsel->is_unsupported = errnum;
		if (errnum && !trial__is_unsupported(errnum))
			return evsel__explain(evsel, errnum, cpu_wide);
	}
	/* A command would inherit these, and there are only a few. */
	vector__for_each(evsel, list)
		if ((*evsel)->attr.type == PERF_TYPE_BREAKPOINT)
			fd__close(&(*evsel)->trial);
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
	evsel->is_unsupported = evsel__try_out(evsel, cpu_wide);
	return !evsel->is_unsupported;
}

/* Why an event cannot be sampled even on a machine that has it, or NULL. */
static const char *obstacle_to_sampling(const struct evsel *evsel)
{
	const struct perf_event_attr *attr = &evsel->attr;

	if (evsel__is_uncore(evsel) || evsel__needs_slots(evsel))
		return "uncore and top-down events can only be counted, by `prof stat`";
	if (attr->use_clockid && attr->clockid != CLOCK_MONOTONIC &&
	    attr->clockid != CLOCK_MONOTONIC_RAW)
		return "hardware events take no other clock than -k monotonic or monotonic_raw";
	return NULL;
}

PRINTF(2) static void add_change(struct strbuf *changes, const char *format, ...)
{
	AUTO_FREE char *change = FORMAT_ARGUMENTS(format);

	if (!strstr(strbuf__str(changes), change))
		strbuf__join(changes, "; ", change);
}

static void word_concessions(const struct evsel *evsel, struct strbuf *changes)
{
	if (evsel->has_lost_precision)
		add_change(changes, "%s is as precise as this machine allows", evsel->name);
	if (evsel->has_lost_children)
		add_change(
			changes,
			"new threads and children are not sampled, as :S follows them only from Linux 6.12");
}

struct error *evlist__drop_unsupported(struct evlist *list, bool cpu_wide, struct strbuf *changes)
{
	SCOPED(strbuf) dropped = { 0 };
	const char *obstacle = NULL;
	bool wants_branches = false;
	const struct evsel *clock = NULL;

	for (size_t i = 0; i < list->count;) {
		struct evsel *evsel = list->data[i];

		if (evsel->is_unsupported)
			obstacle = obstacle ?: obstacle_to_sampling(evsel);
		if (evsel->is_unsupported && fall_back_to_clock(list, evsel, cpu_wide)) {
			clock = evsel;
			add_change(changes, "%s, so %s is sampled instead",
				   obstacle_to_sampling(evsel)
					   ?: "this machine cannot count cycles",
				   evsel->name);
		}
		if (!evsel->is_unsupported) {
			word_concessions(evsel, changes);
			i++;
			continue;
		}
		if (!clock || clock->origin != evsel->origin)
			strbuf__join(&dropped, ", ", evsel->name);
		wants_branches |= evsel->attr.branch_sample_type;
		evlist__remove(list, i);
	}

	bool is_empty = !list->count || list->data[0]->is_internal;

	if (is_empty && obstacle)
		return error__new("cannot sample %s: %s", strbuf__str(&dropped), obstacle);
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
		add_change(changes, "left out as %s: %s",
			   obstacle ?: "not available on this machine", strbuf__str(&dropped));
	return NULL;
}
