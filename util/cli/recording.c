#include "util/cli/recording.h"

#include "util/ui/describe.h"
#include "util/ui/trust.h"

enum {
	HIGHEST_COMPRESSION = 22
};

static struct error *set_compression(void *field, const char *argument)
{
	u64 level = 1;

	if (argument)
		TRY(number__parse(argument, &level));
	*(int *)field = (int)level;
	return level <= HIGHEST_COMPRESSION
		       ? NULL
		       : error__usage("the level is at most %d", HIGHEST_COMPRESSION);
}

#define SETTINGS output_settings
const struct option_spec output_options[] = {
	VALUE('o', "output", "FILE", recorder.path,
	      "the recording (default perf.data; - for a pipe)"),
	OPTIONAL('z', "compression-level", "N", recorder.compression_level, set_compression,
		 "compress with zstd"),

	SWITCH('q', "quiet", live.quiet, "print nothing but errors"),
	SWITCH('v', "verbose", symbols.verbose, "show the events' attributes and the files tried"),
	{ 0 },
};
#undef SETTINGS

void recording_settings__exit(struct recording_settings *settings)
{
	live_options__exit(&settings->live);
}

static void print_attributes(const struct event_table *events)
{
	vector__for_each(event, events) {
		SCOPED(strbuf) text = { 0 };

		describe__attr(&(*event)->attr, ": ", &text);
		notice("opened %s %zu time%s: %s", (*event)->name, (*event)->ids.count,
		       text__plural((*event)->ids.count), strbuf__str(&text));
	}
}

static void print_summary(const struct recording_summary *summary)
{
	SCOPED(strbuf) trust = { 0 };

	if (summary->is_full)
		notice("stopped at the size that --max-size allows");
	trust__summarize(summary->quality, &trust);
	notice("wrote %.3f MB to %s: %s", (double)summary->size / MIB,
	       text__equal(summary->path, "-") ? "the pipe" : summary->path, strbuf__str(&trust));
	if ((summary->has_stacks && summary->is_sampled) || summary->quality->lost)
		trust__print_notices(summary->quality, false);
}

static struct error *write_batches(struct live *live, struct recorder *recorder)
{
	TRY(recorder__begin(recorder));
	for (struct batch *batch; (batch = live__next(live));)
		TRY(recorder__add(recorder, batch));
	live__await_names(live);
	return recorder__finish(recorder);
}

struct error *recording__make(struct recording_settings *settings, struct invocation *invocation)
{

	AUTO(pool) *pool = pool__new();
	AUTO(live) *live = NULL;
	AUTO(recorder) *recorder = NULL;

	settings->recorder.path = settings->recorder.path ?: "perf.data";
	if (settings->live.sampling.off_cpu && !settings->live.sampling.stacks.method)
		settings->live.sampling.stacks.method = STACKS_UNWOUND;
	settings->recorder.announce = settings->live.quiet ? NULL : print_summary;
	settings->recorder.command_line = invocation->command_line;
	settings->live.stdout_is_taken = text__equal(settings->recorder.path, "-");
	if (settings->live.stdout_is_taken && isatty(STDOUT_FILENO))
		return error__remedy(error__usage("a recording is not for a terminal"),
				     "Pipe it into `prof report -i -`, or name a file.");

	TRY(live__open(&settings->live, &settings->symbols, pool, &live));
	if (settings->symbols.verbose)
		print_attributes(&live__header(live)->events);
	TRY(recorder__open(&settings->recorder, &settings->live.sampling, live, pool, &recorder));
	TRY(live__start(live));
	TRY(write_batches(live, recorder));
	invocation->exit_status = live__finish(live);
	if (!settings->live.quiet)
		print_summary(recorder__summary(recorder));
	return NULL;
}
