#include "util/ui/sched/views.h"

/* The scheduler's own frames top every stack, and are not shown. */
enum {
	SCHEDULER_FRAMES = 3
};

struct error *sched_walk__init(struct sched_walk *walk, struct session *session,
			       const struct sched_options *options)
{
	bool has_stacks =
		options->stacks && !options->summary_only &&
		sample_types__have_stacks(event_table__sample_types(&session->header->events));

	*walk = (struct sched_walk){
		.options = options,
		.sequence = { session,
			      { has_stacks ? WHOLE_STACKS : NO_FRAMES,
				options->max_frames + SCHEDULER_FRAMES } },
		.schedule = { session->machine },
	};
	TRY(sched_decoder__new(session->header, &walk->schedule.decoder));
	vector__for_each(event, &session->header->events)
		(*event)->is_unwanted = !sched_decoder__uses(walk->schedule.decoder, *event);
	return NULL;
}

bool sched_walk__wants(const struct sched_walk *walk, const struct task *task)
{
	return task && filter__wants_task(&walk->options->filter,
					  task->pid == NO_TASK ? task->tid : task->pid, task->tid,
					  task->comm.data);
}

static const struct entry *next_entry(struct sched_walk *walk)
{
	while (walk->next_entry == walk->sequence.entries.count) {
		strbuf__flush(&walk->out, stdout);
		if (ferror(stdout) || !sequence__next(&walk->sequence))
			return NULL;
		walk->next_entry = 0;
	}
	entries__prefetch(&walk->sequence.entries, walk->next_entry);
	return &walk->sequence.entries.data[walk->next_entry++];
}

bool sched_walk__next(struct sched_walk *walk, struct step *step)
{
	for (const struct entry *entry; (entry = next_entry(walk));) {
		if (!schedule__step(&walk->schedule, entry, step))
			continue;
		sched_totals__remember(&walk->totals, step);
		if (!filter__covers(&walk->options->filter, step->event.time_ns, step->event.cpu))
			continue;
		if (sched_walk__wants(walk, step->ended.task))
			sched_totals__count_slice(&walk->totals, &step->ended);
		if (sched_walk__wants(walk, step->arrived) && !task__is_idle(step->arrived))
			sched_totals__count_arrival(&walk->totals, step);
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

void sched__format_ms(struct strbuf *out, u64 ns, size_t width)
{
	if (ns == UNKNOWABLE)
		text__append_padded(out, "?", width, ALIGN_RIGHT);
	else
		strbuf__fixed_point(out, ns == BEFORE_RECORDING ? 0 : ns / NSEC_PER_USEC, 3, width);
}
