#include "builtin.h"

#include "util/cli/measuring.h"
#include "util/ui/latency.h"

struct latency_command {
	struct latency_options options;
	char **own_words; /* those before "--" */
	bool json;
};

static void latency_command__exit(struct latency_command *command)
{
	live_options__exit(&command->options.live);
	free(command->own_words);
}

/* Functions and options may come in any order, so only "--" tells where the command begins. */
static struct error *parse(struct latency_command *command, struct invocation *invocation)
{
	struct latency_options *options = &command->options;
	char **words = invocation->arguments;
	size_t count = 0;

	while (words[count] && !text__equal(words[count], "--"))
		count++;
	command->own_words = xmemdup(words, count * sizeof(*words), (count + 1) * sizeof(*words));
	invocation->arguments = command->own_words;
	TRY(invocation__parse(invocation, command));
	options->names = invocation->arguments;
	invocation->arguments = words + count + !!words[count];
	target__take_command(&options->live.target, invocation);
	return NULL;
}

static struct error *check(const struct latency_options *options)
{
	const struct sampling_options *sampling = &options->live.sampling;

	if (!options->names[0])
		return error__remedy(
			error__usage("name the functions to time"),
			"As in `prof latency malloc -- ls`. For the delays of the scheduler, use `prof sched latency`.");
	if (!target__is_given(&options->live.target))
		return error__remedy(error__usage("there is nothing to watch"),
				     "Put a command after --, or name a process with -p.");
	if (!options->slowness.is_given &&
	    (options->profile.path || sampling->frequency || sampling->stacks.method))
		return error__usage("-o, -F and -g are for the profile that --slower-than writes");
	if (options->profile.path && text__equal(options->profile.path, "-"))
		return error__usage(
			"the figures go to standard output, so the profile needs a file");
	return NULL;
}

static struct error *run(struct invocation *invocation)
{
	SCOPED(latency_command) command = { 0 };
	SCOPED(latency) latency = { 0 };
	struct latency_options *options = &command.options;

	TRY(parse(&command, invocation));
	TRY(check(options));
	options->profile.path = options->profile.path ?: "perf.data";
	options->profile.command_line = invocation->command_line;
	options->live.stdout_is_taken = command.json;
	TRY(latency__measure(&latency, options));
	(command.json ? latency__print_json : latency__print)(&latency, stdout);
	fflush(stdout);
	if (command.json)
		latency__print_costs(&latency);
	latency__print_notices(&latency);
	invocation->exit_status = latency.exit_status;
	return NULL;
}

static struct error *set_slowness(void *field, const char *argument)
{
	return slowness__parse(field, argument);
}

#define SETTINGS struct latency_command

static const struct option_spec output_options[] = {
	SWITCH('j', "json", json, "print a JSON array; the command's own output goes to stderr"),
	QUIET("print no advice"),
	{ 0 },
};

static const struct option_spec profile_options[] = {
	CUSTOM(0, "slower-than", "TIME", options.slowness, set_slowness,
	       "write a profile of only the calls over a time or a percentile: 10ms, p99"),
	VALUE('o', "output", "FILE", options.profile.path, "the profile (default perf.data)"),
	CUSTOM('F', "freq", "HZ", options.live.sampling.frequency, option__set_frequency,
	       "samples a second (default 999)"),
	{ 0 },
};

const struct command cmd_latency = {
	.name = "latency",
	.summary = "Count and time the calls of functions, and see what the slow ones do",
	.operands = "[FILE:]FUNCTION... [-- command...]",
	.groups =
		(const struct option_group[]){
			GROUP("Target", target, options.live.target),
			GROUP("When", run, options.live.run),
			OWN_GROUP("Output", output_options),
			OWN_GROUP("The slow calls", profile_options),
			GROUP("The slow calls", copying, options.live.sampling),
			{ 0 },
		},
	.run = run,
};
