#include "util/sched/history.h"

void history__add_wait(struct history *history, s32 tid, struct history_wait wait)
{
	struct thread_history *thread = map__at(&history->threads, tid);

	vector__push(&thread->waits, wait);
}

void history__add_sample(struct history *history, s32 tid, struct history_sample sample)
{
	struct thread_history *thread = map__at(&history->threads, tid);

	vector__push(&thread->samples, sample);
}

void history__add_birth(struct history *history, s32 tid, s32 parent, u64 time_ns)
{
	struct thread_history *thread = map__at(&history->threads, tid);

	vector__push(&thread->waits, { .start_ns = thread->exited_ns,
				       .end_ns = time_ns,
				       .woken_ns = time_ns,
				       .waker = parent,
				       .label = NO_ID });
	thread->exited_ns = 0;
}

void history__add_exit(struct history *history, s32 tid, u64 time_ns)
{
	map__at(&history->threads, tid)->exited_ns = time_ns;
}

/* Only damage makes a thread's waits overlap. The one that ends first keeps the time. */
static void order_waits(struct thread_history *thread)
{
	u64 free_from_ns = 0;

	vector__sort_by(&thread->waits, end_ns);
	vector__for_each(wait, &thread->waits) {
		wait->start_ns = MIN(MAX(wait->start_ns, free_from_ns), wait->end_ns);
		free_from_ns = wait->end_ns;
	}
}

void history__seal(struct history *history)
{
	vector__for_each(thread, &history->threads) {
		order_waits(&thread->value);
		vector__sort_by(&thread->value.samples, time_ns);
	}
}

bool history__find_life(const struct history *history, s32 tid, u64 *start_ns, u64 *end_ns)
{
	const struct thread_history *thread = map__find(&history->threads, tid);

	if (!thread)
		return false;
	*start_ns = thread->samples.count ? thread->samples.data->time_ns : UINT64_MAX;
	*end_ns = MAX(thread->exited_ns,
		      thread->samples.count ? vector__last(&thread->samples)->time_ns + 1 : 0);
	vector__for_each(wait, &thread->waits) {
		bool is_birth = wait->label == NO_ID;

		/* Another thread has taken over the id. */
		if (is_birth && *start_ns < wait->start_ns) {
			*end_ns = wait->start_ns;
			break;
		}
		*start_ns = MIN(*start_ns, is_birth ? wait->end_ns : wait->start_ns);
		*end_ns = MAX(*end_ns, wait->end_ns);
	}
	return *start_ns < *end_ns;
}

void history__exit(struct history *history)
{
	vector__for_each(thread, &history->threads) {
		vector__free(&thread->value.waits);
		vector__free(&thread->value.samples);
	}
	map__free(&history->threads);
}
