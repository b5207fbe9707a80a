#include "util/sched/explain.h"

#include <math.h>

/* By how many standard deviations a thread's samples may fall short of its time by chance. */
#define CHANCE_SHORTFALL 5.0

/* One thread's time on the CPU within the spans, weighted as they are. */
struct running {
	double time_ns, sampled_ns;
	u64 plain_ns, latest_ns;
	u64 nr_samples;
};

struct open_span {
	struct blame span;
	u64 woken_ns; /* A cause's own waits ended before this, which rules out cycles. */
};

struct explainer {
	const struct history *history;
	struct explain_options options;
	explained_parts *parts;
	VECTOR(struct open_span) open;
	MAP(s32, struct running) running;
};

static u64 to_ns(double time_ns)
{
	return (u64)MIN(time_ns + 0.5, (double)INT64_MAX);
}

static void add_waiting(struct explainer *explainer, const struct blame *span, u32 label,
			u64 start_ns, u64 end_ns)
{
	if (start_ns < end_ns)
		vector__push(explainer->parts,
			     { .time_ns = end_ns,
			       .amount_ns = to_ns((double)(end_ns - start_ns) * span->weight),
			       .tid = span->tid,
			       .label = label,
			       .kind = PART_WAIT });
}

static void add_running(struct explainer *explainer, const struct blame *span,
			const struct thread_history *thread, u64 start_ns, u64 end_ns)
{
	if (start_ns >= end_ns)
		return;

	struct running *running = map__at(&explainer->running, span->tid);

	running->time_ns += (double)(end_ns - start_ns) * span->weight;
	running->plain_ns += end_ns - start_ns;
	running->latest_ns = MAX(running->latest_ns, end_ns);
	for (size_t i = start_ns ? vector__rank(&thread->samples, time_ns, start_ns - 1) : 0;
	     i < thread->samples.count && thread->samples.data[i].time_ns < end_ns; i++) {
		const struct history_sample *sample = &thread->samples.data[i];
		u64 amount_ns = to_ns((double)sample->period_ns * span->weight);

		if (sample->time_ns - span->start_ns < sample->spread_ns)
			continue;
		running->sampled_ns += (double)amount_ns;
		running->nr_samples++;
		vector__push(explainer->parts, { .time_ns = sample->time_ns,
						 .amount_ns = amount_ns,
						 .tid = span->tid,
						 .label = sample->label,
						 .kind = PART_SAMPLE });
	}
}

static void add_wait(struct explainer *explainer, const struct open_span *open,
		     const struct history_wait *wait, u64 start_ns, u64 end_ns)
{
	struct blame cause = { .start_ns = start_ns,
			       .end_ns = start_ns,
			       .weight = open->span.weight,
			       .tid = wait->waker,
			       .label = wait->label == NO_ID ? open->span.label : wait->label };

	if (explainer->options.follows_wakers && wait->waker != NO_TASK &&
	    wait->woken_ns < open->woken_ns && wait->woken_ns > start_ns) {
		cause.end_ns = MIN(wait->woken_ns, end_ns);
		vector__push(&explainer->open, { .span = cause, .woken_ns = wait->woken_ns });
	}
	add_waiting(explainer, &open->span, cause.label, cause.end_ns, end_ns);
}

static void explain_span(struct explainer *explainer, struct open_span open)
{
	const struct blame *span = &open.span;
	const struct thread_history *thread = map__find(&explainer->history->threads, span->tid);
	u64 done_ns = span->start_ns;

	if (!thread) {
		add_waiting(explainer, span, span->label, span->start_ns, span->end_ns);
		return;
	}
	for (size_t i = vector__rank(&thread->waits, end_ns, span->start_ns);
	     i < thread->waits.count && thread->waits.data[i].start_ns < span->end_ns; i++) {
		const struct history_wait *wait = &thread->waits.data[i];
		u64 start_ns = MAX(wait->start_ns, done_ns);

		add_running(explainer, span, thread, done_ns, start_ns);
		done_ns = MIN(wait->end_ns, span->end_ns);
		add_wait(explainer, &open, wait, start_ns, done_ns);
	}
	add_running(explainer, span, thread, done_ns, span->end_ns);
}

/* If not, something kept samples away, and those that there are do not stand for the rest. */
static bool could_be_chance(const struct running *running, u64 sample_period_ns)
{
	double expected =
		running->nr_samples
			? running->time_ns / running->sampled_ns * (double)running->nr_samples
			: (double)running->plain_ns / (double)sample_period_ns;

	return 1 - (double)running->nr_samples / expected <= CHANCE_SHORTFALL / sqrt(expected);
}

static void share_out_running(struct explainer *explainer)
{
	u64 period_ns = MAX(explainer->options.sample_period_ns, 1);

	vector__for_each(part, explainer->parts) {
		const struct running *running = part->kind == PART_SAMPLE
							? map__find(&explainer->running, part->tid)
							: NULL;

		if (part->amount_ns && running && could_be_chance(running, period_ns))
			part->amount_ns = to_ns((double)part->amount_ns / running->sampled_ns *
						running->time_ns);
	}
	vector__for_each(entry, &explainer->running) {
		const struct running *running = &entry->value;
		bool is_chance = could_be_chance(running, period_ns);

		if (running->sampled_ns < running->time_ns && (!running->nr_samples || !is_chance))
			vector__push(explainer->parts,
				     { .time_ns = running->latest_ns,
				       .amount_ns = to_ns(running->time_ns - running->sampled_ns),
				       .tid = entry->key,
				       .label = NO_ID,
				       .kind = is_chance ? PART_TOO_SHORT : PART_UNSAMPLED });
	}
}

void explain(const struct history *history, const blames *spans, struct explain_options options,
	     explained_parts *parts)
{
	struct explainer explainer = { .history = history, .options = options, .parts = parts };

	parts->count = 0;
	vector__for_each(span, spans) {
		vector__push(&explainer.open, { .span = *span, .woken_ns = UINT64_MAX });
		while (explainer.open.count)
			explain_span(&explainer, explainer.open.data[--explainer.open.count]);
	}
	share_out_running(&explainer);
	vector__free(&explainer.open);
	map__free(&explainer.running);
}
