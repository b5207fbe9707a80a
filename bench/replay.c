/*
 * replay RECORDING SAMPLES: feeds the raw samples of a --call-graph dwarf recording through the
 * live path, in rounds of so many samples, twice. For each stage it prints the microseconds that a
 * sample took: on the first line while the code was new to prof, on the second once it was known.
 * The stages are draining, ordering, finishing and noting the sample for the recording.
 */
#include "util/base/clock.h"
#include "util/live/finish.h"
#include "util/pipeline/session.h"
#include "util/record/addresses.h"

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

enum stage {
	DRAIN,
	ORDER,
	FINISH,
	NOTE,
	NR_STAGES
};

struct replay {
	struct session *session;
	struct finisher *finisher;
	struct walker walker;
	struct sampled_addresses addresses;
	stack_outlines outlines;
	struct strbuf round, written;
	u64 stage_began_ns, time_ns[NR_STAGES];
};

static void replay__exit(struct replay *replay)
{
	finisher__delete(replay->finisher);
	walker__exit(&replay->walker);
	sampled_addresses__exit(&replay->addresses);
	map__free(&replay->outlines);
	strbuf__exit(&replay->round);
	strbuf__exit(&replay->written);
}

static void end_stage(struct replay *replay, enum stage stage)
{
	u64 now_ns = clock__now_ns();

	replay->time_ns[stage] += now_ns - replay->stage_began_ns;
	replay->stage_began_ns = now_ns;
}

/* What the recorder does with a sample, short of the write to its file. */
static void note(struct replay *replay, const struct entry *entry)
{
	struct sample sample;

	entry__decode(entry, &sample);

	struct task_view task =
		machine__view(replay->session->machine, sample.pid, sample.tid, entry->when);

	weight__add(map__at(&replay->outlines,
			    sampled_addresses__add_sample(&replay->addresses, &replay->walker,
							  &task, &sample)),
		    (struct weight){ .period = sample.period, .samples = 1 });
	strbuf__add(&replay->written, entry->record, entry->record->size);
}

static struct error *replay_round(struct replay *replay, struct scan *scan,
				  const entry_vector *samples)
{
	u64 last_ns = 0;
	struct sample sample;

	vector__for_each(entry, samples) {
		entry__decode(entry, &sample);
		sample__compact(&sample, &replay->round);
		last_ns = MAX(last_ns, entry->when);
	}
	end_stage(replay, DRAIN);
	TRY(scan__add_all(scan, &replay->round));
	scan__advance(scan, last_ns);

	struct batch *batch = scan__release(scan);

	batch__in_order(batch);
	end_stage(replay, ORDER);
	batch = finisher__finish(replay->finisher, batch, last_ns, false);
	end_stage(replay, FINISH);
	replay->written.count = 0;
	vector__for_each(entry, &batch->samples)
		note(replay, entry);
	end_stage(replay, NOTE);
	return NULL;
}

static struct error *replay_all(struct replay *replay, struct scan *scan,
				const entry_vector *samples, size_t round_size)
{
	memset(replay->time_ns, 0, sizeof(replay->time_ns));
	replay->stage_began_ns = clock__now_ns();
	for (size_t first = 0; first < samples->count; first += round_size)
		TRY(replay_round(
			replay, scan,
			&(entry_vector){ .data = samples->data + first,
					 .count = MIN(round_size, samples->count - first) }));
	array__for_each(time_ns, replay->time_ns)
		printf("%f ", (double)*time_ns / 1e3 / (double)samples->count);
	putchar('\n');
	return NULL;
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
	AUTO_VECTOR entry_vector samples = { 0 };
	AUTO(scan) *scan = scan__new(session->header);
	SCOPED(replay) replay = { .session = session };

	walker__init(&replay.walker, session->arch, session->cfi);
	TRY(finisher__new(&(struct finisher_setup){ .raw_events = &session->header->events,
						    .events = &finished.events,
						    .machine = session->machine,
						    .arch = session->arch,
						    .cfi = session->cfi,
						    .processes = &processes,
						    .pool = session->pool,
						    .observers = &observers },
			  &replay.finisher));
	load_samples(session, &records, &samples);
	if (!samples.count)
		return error__new("%s has no samples", path);
	for (int pass = 0; pass < 2; pass++)
		TRY(replay_all(&replay, scan, &samples, round_size));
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
