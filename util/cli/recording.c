#include "util/cli/recording.h"

#include "util/base/clock.h"
#include "util/data/wait.h"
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

struct error *option__set_wait_threshold(void *field, const char *argument)
{
	struct wait_threshold *threshold = field;
	AUTO_FREE char *time =
		format_new("%s%s", argument, argument[strspn(argument, "0123456789.")] ? "" : "ms");

	threshold->is_given = true;
	return number__parse_time(time, &threshold->ns);
}

#define SETTINGS output_settings
const struct option_spec output_options[] = {
	VALUE('o', "output", "FILE", recorder.path,
	      "the recording (default perf.data; - for a pipe)"),
	OPTIONAL('z', "compression-level", "N", recorder.compression_level, set_compression,
		 "compress with zstd"),
	QUIET("print nothing but errors"),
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

/* Such as "12 samples; 100% named; none lost; 340 context switches". */
static void describe_contents(const struct quality *quality, u64 nr_switches, struct strbuf *out)
{
	if (quality->all.samples || quality->lost || !nr_switches)
		trust__summarize(quality, out);
	if (!nr_switches)
		return;
	strbuf__puts(out, out->count ? "; " : "");
	text__append_grouped(out, nr_switches);
	strbuf__printf(out, " context switch%s%s", nr_switches == 1 ? "" : "es",
		       quality->all.samples || quality->lost ? "" : "; none lost");
}

static bool misses_time(const struct quality *quality)
{
	for (enum time_kind kind = 0; kind < NR_TIME_KINDS; kind++)
		if (coverage__is_notable(&quality->coverage, kind))
			return true;
	return quality->lost;
}

static void print_summary(const struct recording_summary *summary, u64 nr_switches)
{
	SCOPED(strbuf) contents = { 0 };

	if (summary->is_full)
		hint("stopped at the size that --max-size allows");
	describe_contents(summary->quality, nr_switches, &contents);
	hint("wrote %.3f MB to %s: %s", (double)summary->size / MIB,
	     text__equal(summary->path, "-") ? "the pipe" : summary->path, strbuf__str(&contents));
	if ((summary->has_stacks && summary->is_sampled) || misses_time(summary->quality) ||
	    trust__misses_scripts(summary->quality))
		trust__print_notices(summary->quality, false);
}

static void announce_file(const struct recording_summary *summary)
{
	print_summary(summary, 0);
}

static void warn_of_failed_snapshot(const struct error *error)
{
	notice("a snapshot failed, and recording goes on: %s. %s", error->message,
	       error->remedy ?: "Ask for another later.");
}

/* They have no records of their switches. */
static u64 count_summed_waits(const struct entry *entry)
{
	struct sample sample;

	entry__decode(entry, &sample);

	struct wait wait = wait__decode(&sample);

	return wait__is_sum(&wait) ? wait.nr_ended : 0;
}

static u64 count_switches(const struct batch *batch, bool has_all_records)
{
	u64 count = 0;

	vector__for_each(entry, &batch->side_band)
		count += (entry->record->type == PERF_RECORD_SWITCH ||
			  entry->record->type == PERF_RECORD_SWITCH_CPU_WIDE) &&
			 (entry->record->misc & PERF_RECORD_MISC_SWITCH_OUT);
	vector__for_each(entry, &batch->samples)
		if (!has_all_records && event__is_off_cpu(entry->event))
			count += count_summed_waits(entry);
	return count;
}

static struct error *write_batches(struct live *live, struct recorder *recorder,
				   const struct sampling_options *sampling, u64 *nr_switches)
{
	TRY(recorder__begin(recorder));
	for (struct batch *batch; (batch = live__next(live));) {
		*nr_switches += count_switches(batch, sampling->context_switches);
		TRY(recorder__add(recorder, batch));
	}
	return recorder__finish(recorder);
}

struct error *recording__make(struct recording_settings *settings, struct invocation *invocation)
{
	AUTO(pool) *pool = pool__new();
	AUTO(live) *live = NULL;
	AUTO(recorder) *recorder = NULL;
	u64 nr_switches = 0;

	settings->recorder.path = settings->recorder.path ?: "perf.data";
	settings->recorder.announce = announce_file;
	settings->recorder.warn = warn_of_failed_snapshot;
	settings->recorder.started_ns = clock__read_ns(CLOCK_REALTIME);
	settings->recorder.command_line = invocation->command_line;
	settings->live.stdout_is_taken = text__equal(settings->recorder.path, "-");
	settings->live.keeps_perf_maps = settings->live.stdout_is_taken; /* a pipe holds no names */
	if (settings->live.stdout_is_taken && isatty(STDOUT_FILENO))
		return error__remedy(error__usage("a recording is not for a terminal"),
				     "Pipe it into `prof report -i -`, or name a file.");

	TRY(live__open(&settings->live, &settings->symbols, pool, &live));
	if (settings->symbols.verbose)
		print_attributes(live__raw_events(live));
	TRY(recorder__open(&settings->recorder, &settings->live.sampling, live, pool, &recorder));
	TRY(live__start(live));
	TRY(write_batches(live, recorder, &settings->live.sampling, &nr_switches));
	invocation->exit_status = live__finish(live);
	/* Even with -q: whoever reads the usual file next would get another run's profile. */
	if (recorder__summary(recorder)->is_displaced)
		notice("another run was writing %s, so this recording is %s",
		       settings->recorder.path, recorder__summary(recorder)->path);
	print_summary(recorder__summary(recorder), nr_switches);
	return NULL;
}

struct error *memory_recording__make(struct memory_recording *made,
				     struct recording_settings *settings,
				     struct invocation *invocation)
{
	bool was_quiet = diagnostics__are_quiet();

	TRY(memory_recording__open(made));
	settings->recorder.path = made->path;
	diagnostics__set_quiet(true);

	struct error *error = recording__make(settings, invocation);

	diagnostics__set_quiet(was_quiet);
	return error;
}
