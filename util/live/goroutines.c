#include "util/live/goroutines.h"

#include "util/live/hit-samples.h"

static void on_sample(struct observer *observer, const struct finished_sample *finished,
		      struct strbuf *out)
{
	struct goroutine_turns *turns = (struct goroutine_turns *)observer;
	const struct sample *sample = finished->raw;
	const size_t *index = map__find(&turns->latest, sample->tid);
	struct goroutine_turn *latest = index ? &turns->all.data[*index] : NULL;
	u64 goroutine;

	if (!sample__read_goroutine(sample, &goroutine) ||
	    (latest && latest->goroutine == goroutine))
		return;
	if (latest)
		latest->end_ns = sample->time_ns;
	*map__at(&turns->latest, sample->tid) = turns->all.count;
	vector__push(&turns->all, { .start_ns = sample->time_ns,
				    .end_ns = UINT64_MAX,
				    .goroutine = goroutine,
				    .pid = sample->pid,
				    .tid = sample->tid });
}

void goroutine_turns__init(struct goroutine_turns *turns)
{
	static const struct observer_operations operations = { .on_sample = on_sample };

	*turns = (struct goroutine_turns){ .observer.operations = &operations };
}

void goroutine_turns__exit(struct goroutine_turns *turns)
{
	vector__free(&turns->all);
	map__free(&turns->latest);
}
