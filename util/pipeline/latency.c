#include "util/pipeline/latency.h"

#include "util/base/clock.h"
#include "util/event/parse.h"
#include "util/record/memory-recording.h"

/* Lower than `record` has it, since a sum of waits does not say in which call each was. */
#define SUMMED_BELOW_NS (20 * NSEC_PER_USEC)

static struct error *find_functions(struct latency *latency, const struct latency_options *options)
{
	SCOPED(target) target = { 0 };

	TRY(target__init(&target, &options->live.target));
	latency->scope = probe_scope__of_target(&target);
	TRY(call_plan__find(&latency->plan, latency->scope, options->names));
	function_times__init(&latency->times, latency->plan.functions.count, options->slowness);
	return NULL;
}

static struct error *ask_for_no_profile(struct live_options *live)
{
	live->sampling.jit = NO;
	return evlist__parse(&live->events, "dummy:u");
}

static struct error *ask_for_profile(struct latency *latency, struct latency_options *options)
{
	struct live_options *live = &options->live;

	live->sampling.off_cpu = true;
	live->sampling.off_cpu_threshold =
		(struct wait_threshold){ .is_given = true, .ns = SUMMED_BELOW_NS };
	goroutine_turns__init(&latency->turns);
	if (call_plan__has_go(&latency->plan))
		vector__push(&live->observers, &latency->turns.observer);
	TRY(evlist__parse(&live->events, "cpu-clock"));
	return output__create(
		&latency->output,
		&(struct output_options){ .path = options->profile.path,
					  .kind = OUTPUT_RECORDING,
					  .mode = 0600,
					  .started_ns = clock__read_ns(CLOCK_REALTIME) });
}

/* `recorder` may be NULL. */
static struct error *watch(struct latency *latency, struct recorder *recorder)
{
	TRY(live__start(latency->live));
	if (recorder)
		TRY(recorder__begin(recorder));
	for (struct batch *batch; (batch = live__next(latency->live));) {
		function_probes__catch_up(&latency->probes);
		if (recorder)
			TRY(recorder__add(recorder, batch));
	}
	function_probes__finish(&latency->probes);
	if (recorder)
		TRY(recorder__finish(recorder));
	latency->exit_status = live__finish(latency->live);
	return NULL;
}

/* Whether a call is slow shows only at its end, or the run's. So all is recorded, and then cut. */
static struct error *watch_and_record(struct latency *latency,
				      const struct latency_options *options)
{
	struct recorder_options whole = options->profile;
	SCOPED(memory_recording) recording = { 0 };
	AUTO(recorder) *recorder = NULL;

	TRY(memory_recording__open(&recording));
	whole.path = recording.path;
	whole.compression_level = 1;
	TRY(recorder__open(&whole, &options->live.sampling, latency->live, latency->pool,
			   &recorder));
	TRY(watch(latency, recorder));
	return slow_profile__write(recording.path, &latency->times, &latency->turns,
				   &latency->output, &latency->profile);
}

struct error *latency__measure(struct latency *latency, struct latency_options *options)
{
	bool has_profile = options->slowness.is_given;

	TRY(find_functions(latency, options));
	TRY(has_profile ? ask_for_profile(latency, options) : ask_for_no_profile(&options->live));
	TRY(function_probes__init(&latency->probes, &latency->plan, &latency->times,
				  &options->live));
	latency->pool = pool__new();
	TRY(live__open(&options->live, &options->symbols, latency->pool, &latency->live));
	latency->probes.machine = live__machine(latency->live);
	return has_profile ? watch_and_record(latency, options) : watch(latency, NULL);
}

void latency__exit(struct latency *latency)
{
	live__delete(latency->live);
	pool__delete(latency->pool);
	function_probes__exit(&latency->probes);
	function_times__exit(&latency->times);
	goroutine_turns__exit(&latency->turns);
	call_plan__exit(&latency->plan);
	probe_scope__delete(latency->scope);
	output__exit(&latency->output);
}
