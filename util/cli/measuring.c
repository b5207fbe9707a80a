#include "util/cli/measuring.h"

#include "util/event/parse.h"
#include "util/event/trial.h"

#include <ctype.h>

static struct error *add_events(void *field, const char *argument)
{
	return evlist__parse(field, argument);
}

static struct error *set_filter(void *field, const char *argument)
{
	return evlist__set_filter(field, argument);
}

#define SETTINGS event_settings
const struct option_spec event_options[] = {
	WHOLE('e', "event", "EVENTS", add_events, "the events; `prof list` shows them"),
	WHOLE(0, "filter", "FILTER", set_filter, "a filter for the tracepoints just named"),
	{ 0 },
};
#undef SETTINGS

#define SETTINGS level_settings
const struct option_spec level_options[] = {
	SWITCH(0, "all-user", user_only, "user space only"),
	SWITCH(0, "all-kernel", kernel_only, "the kernel only"),
	{ 0 },
};
#undef SETTINGS

#define SETTINGS target_settings
const struct option_spec target_options[] = {
	VALUE('p', "pid", "PIDS", pids, "these running processes"),
	SWITCH(0, "children-too", children_too, "with -p, the children that they have already"),
	VALUE('t', "tid", "TIDS", tids, "these running threads"),
	VALUE('u', "uid", "USER", user, "this user's running processes"),
	SWITCH('a', "all-cpus", system_wide, "the whole system"),
	VALUE('C', "cpu", "CPUS", cpus, "only these CPUs"),
	VALUE('G', "cgroup", "NAME", cgroup, "the tasks of this cgroup"),
	SWITCH('i', "no-inherit", no_inherit, "do not follow new threads and children"),
	{ 0 },
};
#undef SETTINGS

static struct error *set_delay(void *field, const char *argument)
{
	if (!text__equal(argument, "-1"))
		return number__parse(argument, field);
	*(s64 *)field = START_PAUSED;
	return NULL;
}

#define SETTINGS run_settings
const struct option_spec run_options[] = {
	CUSTOM('D', "delay", "MS", delay_ms, set_delay, "start this late; -1 starts paused"),
	CUSTOM(0, "duration", "TIME", duration_ns, option__set_time,
	       "stop after this many seconds"),
	VALUE(0, "control", "SPEC", control, "take commands from fifo:CTL[,ACK] or fd:N[,M]"),
	{ 0 },
};
#undef SETTINGS

static struct error *set_positive(void *field, const char *argument)
{
	TRY(number__parse(argument, field));
	return option__check_positive(*(u64 *)field);
}

struct error *option__set_frequency(void *field, const char *argument)
{
	if (strcasecmp(argument, "max") != 0)
		return set_positive(field, argument);
	*(u64 *)field = FREQUENCY_MAX;
	return NULL;
}

static struct error *want_stacks(void *field, const char *argument)
{
	struct stack_options *stacks = field;

	stacks->method = stacks->method ?: STACKS_UNWOUND;
	return NULL;
}

static struct error *set_stacks(void *field, const char *argument)
{
	return stack_options__parse(field, argument);
}

static struct error *set_ring_size(void *field, const char *argument)
{
	u64 *size = field;

	TRY(number__parse_size(argument, size));

	u64 unit = isdigit((u8)argument[strlen(argument) - 1]) ? (u64)getpagesize() : 1;

	if (*size > 4096 * MIB / unit)
		return error__usage("a buffer may have at most 4G");
	*size *= unit;
	return option__check_positive(*size);
}

static struct error *set_branch_filter(void *field, const char *argument)
{
	return branch_filter__parse(field, argument ?: "any");
}

static struct error *set_heap_interval(void *field, const char *argument)
{
	TRY(number__parse_size(argument, field));
	if (*(u64 *)field > 1024 * MIB)
		return error__usage("the interval may be at most 1G");
	return option__check_positive(*(u64 *)field);
}

#define SETTINGS sampling_settings
const struct option_spec heap_options[] = {
	CUSTOM(0, "heap-interval", "SIZE", heap_interval, set_heap_interval,
	       "mean bytes between heap samples (default 512K; 1 for all)"),
	{ 0 },
};

const struct option_spec copying_options[] = {
	CUSTOM('g', NULL, NULL, stacks, want_stacks,
	       "whole stacks, with no need for frame pointers"),
	CUSTOM(0, "call-graph", "METHOD", stacks, set_stacks,
	       "stacks by unwind[,SIZE], fp, dwarf[,SIZE] or lbr"),
	CUSTOM('m', "mmap-pages", "PAGES", ring_size, set_ring_size,
	       "the kernel's buffer per CPU, or a size such as 8M"),
	SWITCH(0, "jit", jit,
	       "turn on the symbol map of any .NET further down; --no-jit also reads no scripts"),
	{ 0 },
};

const struct option_spec sampling_options[] = {
	CUSTOM('F', "freq", "HZ", frequency, option__set_frequency,
	       "samples a second (default 4000; 999 with -g), or max"),
	CUSTOM('c', "count", "N", period, set_positive, "one sample every N events"),
	CUSTOM('b', "branch-any", NULL, branch_filter, set_branch_filter,
	       "the latest branches with each sample"),
	CUSTOM('j', "branch-filter", "KINDS", branch_filter, set_branch_filter,
	       "only such branches: any_call,u..."),
	SWITCH(0, "interrupt", interrupts,
	       "without perf events, sample even if it may cut calls short"),
	{ 0 },
};
#undef SETTINGS

void target__take_command(struct target_options *target, const struct invocation *invocation)
{
	target->command = invocation->arguments[0] ? invocation->arguments : NULL;
	/* perf lets these win too, and its users count on that. */
	if (target->system_wide && (target->pids.count || target->tids.count || target->user)) {
		target->system_wide = false;
		notice("-p, -t and -u take the place of -a");
	}
}

void target__default_to_system(struct target_options *target)
{
	if (target__is_given(target))
		return;
	target->system_wide = true;
	if (trial__may_watch_cpus())
		hint("with no command or -p, the whole system is watched; Ctrl-C ends it");
}
