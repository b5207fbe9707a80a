#include "builtin.h"

#include "util/cli/mem-events.h"
#include "util/cli/recording.h"
#include "util/event/parse.h"

struct mem_record {
	struct recording_settings recording;
	struct mem_options mem;
};

static void mem_record__exit(struct mem_record *settings)
{
	recording_settings__exit(&settings->recording);
}

static struct error *set_types(void *field, const char *argument)
{
	return access_types__parse(field, argument);
}

/* perf has names of its own for the kinds of access here. */
static struct error *add_event(void *field, const char *argument)
{
	struct mem_record *settings = field;

	if (text__equal(argument, "list"))
		return error__remedy(
			error__usage("there is no list of memory events"),
			"Choose with -t load or -t store, or name an event of `prof list`.");
	if (text__equal(argument, "ldlat-loads"))
		settings->mem.types |= ACCESS_LOAD;
	else if (text__equal(argument, "ldlat-stores"))
		settings->mem.types |= ACCESS_STORE;
	else if (!text__equal(argument, "mem-ldst"))
		return evlist__parse(&settings->recording.live.events, argument);
	return NULL;
}

static struct error *run_record(struct invocation *invocation)
{
	SCOPED(mem_record) settings = { 0 };
	struct live_options *live = &settings.recording.live;

	TRY(invocation__parse(invocation, &settings));
	target__take_command(&live->target, invocation);
	target__default_to_system(&live->target);
	TRY(mem_events__choose(&settings.mem, live));
	return recording__make(&settings.recording, invocation);
}

#define SETTINGS struct mem_record

static const struct option_spec record_options[] = {
	CUSTOM('t', "type", "TYPES", mem.types, set_types, "load, store, or both (the default)"),
	VALUE(0, "ldlat", "CYCLES", mem.least_latency, "only loads that take so long (default 30)"),
	WHOLE('e', "event", "EVENTS", add_event, "other events, such as page-faults"),
	SWITCH('p', "phys-data", recording.live.sampling.physical_addresses,
	       "physical addresses too"),
	SWITCH('U', "all-user", recording.live.sampling.levels.user_only,
	       "only accesses in user space"),
	SWITCH('K', "all-kernel", recording.live.sampling.levels.kernel_only,
	       "only those in the kernel"),
	IMPLIED('d', "data"),
	IMPLIED('W', "weight"),
	IMPLIED('f', "force"),
	LACKED(0, "data-page-size", "Use perf."),
	{ 0 },
};

static const struct command cmd_mem_record = {
	.name = "mem record",
	.summary = "Sample loads and stores, or else page faults",
	.operands = "[--] [command...]",
	.runs_command = true,
	.groups =
		(const struct option_group[]){
			OWN_GROUP("Accesses", record_options),
			GROUP("Target", target, recording.live.target),
			GROUP("What to record", sampling, recording.live.sampling),
			GROUP("What to record", copying, recording.live.sampling),
			GROUP("When", run, recording.live.run),
			GROUP("Output", output, recording),
			{ 0 },
		},
	.run = run_record,
};

const struct command cmd_mem = {
	.name = "mem",
	.summary = "See which data is accessed, and how long that takes",
	.operands = "COMMAND [options]",
	.subcommands = (const struct command *const[]){ &cmd_mem_record, &cmd_mem_report, NULL },
};
