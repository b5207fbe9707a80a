/*
 * replay RECORDING SAMPLES: feeds the raw samples of a --call-graph dwarf recording through the
 * live path's finishing stage, in rounds of so many samples, twice. It prints the microseconds that
 * a sample took while the code was new to the unwinder, and then once it was known.
 */
#include "util/base/clock.h"
#include "util/live/finish.h"
#include "util/pipeline/session.h"

#include <err.h>

/* Into memory, where live records are, so that no reading is timed. */
static void load_samples(struct session *session, struct arena *records, entry_vector *samples)
{
	for (const struct batch *batch; (batch = session__next(session));) {
		vector__for_each(entry, &batch->samples) {
			vector__push(samples, *entry);
			vector__last(samples)->record =
				arena__copy(records, entry->record, entry->record->size);
		}
	}
}

static double replay(struct finisher *finisher, const entry_vector *samples, size_t round_size)
{
	struct batch round = { 0 };
	u64 start_ns = clock__now_ns();

	for (size_t first = 0; first < samples->count; first += round_size) {
		round.samples = (entry_vector){ .data = samples->data + first,
						.count = MIN(round_size, samples->count - first) };
		round.is_ordered = false;
		finisher__finish(finisher, &round, vector__last(&round.samples)->when, false);
	}
	vector__free(&round.ordered);
	return (double)(clock__now_ns() - start_ns) / 1e3 / (double)samples->count;
}

static struct error *run(const char *path, size_t round_size)
{
	struct session_options options = { .reader = { .path = path, .force = true },
					   .keeps_dead_threads = true };
	AUTO(session) *session = NULL;

	TRY(session__open(&options, &session));

	SCOPED(header) finished = { 0 };
	SCOPED(runtime_processes) processes = { .objects = session->objects };
	SCOPED(arena) records = { 0 };
	observer_list observers = { 0 };
	entry_vector samples = { 0 };
	AUTO(finisher) *finisher = NULL;

	TRY(finisher__new(&(struct finisher_setup){ .raw_events = &session->header->events,
						    .events = &finished.events,
						    .machine = session->machine,
						    .arch = session->arch,
						    .cfi = session->cfi,
						    .processes = &processes,
						    .pool = session->pool,
						    .observers = &observers },
			  &finisher));
	load_samples(session, &records, &samples);
	if (!samples.count)
		return error__new("%s has no samples", path);
	for (int pass = 0; pass < 2; pass++)
		printf("%f\n", replay(finisher, &samples, round_size));
	vector__free(&samples);
	return NULL;
}

int main(int argc, char **argv)
{
	size_t round_size = argc == 3 ? strtoul(argv[2], NULL, 10) : 0;

	if (!round_size)
		errx(2, "usage: replay RECORDING SAMPLES");

	AUTO(error) *error = run(argv[1], round_size);

	if (error)
		errx(1, "%s", error->message);
	return 0;
}
