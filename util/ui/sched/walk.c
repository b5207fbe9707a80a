#include "util/ui/sched/views.h"

/* The scheduler's own frames top every stack, and are not shown. */
enum {
	SCHEDULER_FRAMES = 6
};

/* Small enough to be still in the CPU's cache when it is written. */
#define OUTPUT_PIECE (64 * KIB)

struct error *sched_walk__init(struct sched_walk *walk, struct session *session,
			       const struct sched_options *options)
{
	const struct filter *filter = &options->filter;
	bool has_stacks =
		options->stacks && (!options->summary_only || options->idle_only) &&
		sample_types__have_stacks(event_table__sample_types(&session->header->events));
	struct sequence_options frames = {
		.frames = has_stacks ? WHOLE_STACKS : NO_FRAMES,
		.max_frames = options->max_frames ? options->max_frames + SCHEDULER_FRAMES : 0,
	};

	*walk = (struct sched_walk){
		.options = options,
		.schedule = { .machine = session->machine },
		.filters_moments = filter->times.count || filter->cpus.count,
		.filters_tasks = filter->pids.count || filter->tids.count || filter->comms.count,
	};
	sequence__init(&walk->sequence, session, frames);
	return sched_decoder__new(session->header, &walk->schedule.decoder);
}

static const struct entry *next_entry(struct sched_walk *walk)
{
	if (walk->out.count >= OUTPUT_PIECE)
		strbuf__flush(&walk->out, stdout);
	while (walk->next_entry == walk->sequence.entries.count) {
		strbuf__flush(&walk->out, stdout);
		if (ferror(stdout) || !sequence__next(&walk->sequence))
			return NULL;
		walk->next_entry = 0;
	}
	entries__prefetch(&walk->sequence.entries, walk->next_entry);
	return &walk->sequence.entries.data[walk->next_entry++];
}

/* As in perf, a slice that crosses the edge of a time range counts only for the part inside it. */
static bool clip(const struct filter *filter, struct step *step)
{
	u64 start_ns = step__start_ns(step), end_ns = step->event.time_ns;
	bool has_length = start_ns < end_ns;

	vector__for_each(range, &filter->times) {
		if (start_ns > range->end || end_ns < range->start)
			continue;
		if (end_ns > range->end)
			step->arrived = NULL;
		end_ns = step->event.time_ns = MIN(end_ns, range->end);
		if (has_length)
			step->ended.run_ns = end_ns - MAX(start_ns, range->start);
		break;
	}
	return filter__covers(filter, end_ns, step->event.cpu);
}

bool sched_walk__next(struct sched_walk *walk, struct step *step)
{
	for (const struct entry *entry; (entry = next_entry(walk));) {
		if (!schedule__step(&walk->schedule, entry, step))
			continue;
		walk->lacks_sleep_kinds |= step->ended.task && step->event.state == '?';
		if (walk->explains_delays)
			sched_totals__remember(&walk->totals, step);
		if (!walk->filters_moments || clip(&walk->options->filter, step))
			return true;
	}
	return false;
}

struct named_stack sched_walk__stack(const struct sched_walk *walk)
{
	return sequence__stack(&walk->sequence, walk->next_entry - 1);
}

void sched_walk__exit(struct sched_walk *walk)
{
	strbuf__flush(&walk->out, stdout);
	strbuf__exit(&walk->out);
	sched_totals__exit(&walk->totals);
	schedule__exit(&walk->schedule);
	sequence__exit(&walk->sequence);
}
