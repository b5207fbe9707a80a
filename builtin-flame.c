#include "builtin.h"

#include "util/cli/exporting.h"
#include "util/cli/recording.h"
#include "util/event/parse.h"

struct flame {
	struct exporting page;
	struct recording_settings recording;
	struct memory_recording recorded;
};

#define SETTINGS struct flame

static const struct option_spec options[] = {
	VALUE('o', "output", "FILE", page.path,
	      "a page, or a picture if it ends in .svg (default flame.html)"),
	VALUE(0, "title", "TEXT", page.title, "the heading"),
	SWITCH(0, "keep-arguments", page.keeps_arguments,
	       "include the command's arguments, which may hold secrets"),
	SWITCH(0, "source", page.with_source,
	       "put the hottest functions' code and source in the page"),
	VALUE('e', "event", "NAME", page.event,
	      "the event to show first, or to record for a command"),
	CUSTOM('F', "freq", "HZ", recording.live.sampling.frequency, option__set_frequency,
	       "for a command: samples a second"),
	{ 0 },
};

static void flame__exit(struct flame *flame)
{
	exporting__exit(&flame->page);
	recording_settings__exit(&flame->recording);
	memory_recording__exit(&flame->recorded);
}

static struct error *record_command(struct flame *flame, struct invocation *invocation)
{
	struct live_options *live = &flame->recording.live;

	if (flame->page.input.reader.path)
		return error__usage("give either -i or a command");
	if (flame->page.event)
		TRY(evlist__parse(&live->events, TAKE(flame->page.event)));
	flame->page.program = invocation->arguments[0];
	target__take_command(&live->target, invocation);
	live->sampling.stacks.method = STACKS_UNWOUND;
	live->sampling.off_cpu = time_view__needs_waits(flame->page.view.time_view);
	live->sampling.heap = flame->page.view.heap.view;
	TRY(memory_recording__make(&flame->recorded, &flame->recording, invocation));
	flame->page.input.reader.path = flame->recorded.path;
	return NULL;
}

static struct error *run(struct invocation *invocation)
{
	SCOPED(flame) flame = { .page.look.percent_limit = 0.1 };

	TRY(invocation__parse(invocation, &flame));

	const struct export_format *format = exporting__flame_format(&flame.page);

	if (!invocation->arguments[0] && flame.recording.live.sampling.frequency)
		return error__usage("-F needs a command: a recording's rate is fixed");
	if (!invocation->arguments[0] && flame.recording.live.sampling.heap_interval)
		return error__usage("--heap-interval needs a command: a recording's is fixed");
	if (invocation->arguments[0]) {
		TRY(exporting__check(&flame.page, format));
		TRY(record_command(&flame, invocation));
	}
	return exporting__run(&flame.page, format);
}

const struct command cmd_flame = {
	.name = "flame",
	.summary = "Make a flame graph page from a recording, or from a command",
	.operands = "[-- command...]",
	.runs_command = true,
	.groups =
		(const struct option_group[]){
			OWN_GROUP("Output", options),
			EXPORTING_GROUPS(page),
			GROUP("With --heap and a command", heap, recording.live.sampling),
			GROUP("With --source", code, page.look),
			{ 0 },
		},
	.run = run,
};
