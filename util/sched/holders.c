#include "util/sched/holders.h"

/* Sums of fractional weights do not return to exactly 0. */
#define LEAST_WEIGHT 1e-6

enum step_kind {
	WAIT_BEGINS,
	OWNER_IS_READ,
	WAIT_ENDS
};

struct step {
	u64 time_ns;
	const struct lock_wait *wait;
	enum step_kind kind;
};

typedef VECTOR(struct step) steps;

struct sweep {
	blames *spans;
	size_t nr_settled; /* the later spans may yet turn out to have had another holder */
	s32 presumed;	   /* the holder from now on, unless that happens */
	size_t nr_waiting;
	double weight; /* of those that are waiting */
	bool is_exclusive;
};

static void list_steps(const lock_waits *waits, steps *listed)
{
	vector__for_each(wait, waits) {
		if (wait->start_ns >= wait->end_ns)
			continue;
		vector__push(listed,
			     { .time_ns = wait->start_ns, .wait = wait, .kind = WAIT_BEGINS });
		if (wait->owner != NO_TASK)
			vector__push(listed,
				     { .time_ns = MIN(MAX(wait->owner_read_ns, wait->start_ns),
						      wait->end_ns),
				       .wait = wait,
				       .kind = OWNER_IS_READ });
		vector__push(listed, { .time_ns = wait->end_ns, .wait = wait, .kind = WAIT_ENDS });
	}
	vector__sort_by(listed, time_ns);
}

/* `holder` may be NO_TASK, which leaves the spans with their presumed holders. */
static void settle(struct sweep *sweep, s32 holder, s32 next_holder)
{
	for (; sweep->nr_settled < sweep->spans->count; sweep->nr_settled++)
		if (holder != NO_TASK)
			sweep->spans->data[sweep->nr_settled].tid = holder;
	sweep->presumed = next_holder;
}

static void end_wait(struct sweep *sweep, const struct lock_wait *wait)
{
	sweep->weight -= wait->weight;
	if (wait->ends_in_release)
		settle(sweep, wait->waker, sweep->is_exclusive ? wait->tid : NO_TASK);
	/* With no waiter, nothing shows who takes the lock. */
	if (!--sweep->nr_waiting) {
		settle(sweep, NO_TASK, NO_TASK);
		sweep->weight = 0;
	}
}

static void take_step(struct sweep *sweep, const struct step *step)
{
	const struct lock_wait *wait = step->wait;

	switch (step->kind) {
	case WAIT_BEGINS:
		sweep->nr_waiting++;
		sweep->weight += wait->weight;
		if (sweep->presumed == wait->tid)
			sweep->presumed = NO_TASK;
		break;
	case OWNER_IS_READ:
		settle(sweep, wait->owner, wait->owner);
		break;
	case WAIT_ENDS:
		end_wait(sweep, wait);
	}
}

void lock_waits__blame_holders(const lock_waits *waits, bool is_exclusive, blames *spans)
{
	struct sweep sweep = { .spans = spans,
			       .nr_settled = spans->count,
			       .presumed = NO_TASK,
			       .is_exclusive = is_exclusive };
	AUTO_VECTOR steps listed = { 0 };

	list_steps(waits, &listed);
	vector__for_each(step, &listed) {
		if (sweep.weight > LEAST_WEIGHT && step[-1].time_ns < step->time_ns)
			vector__push(spans, { .start_ns = step[-1].time_ns,
					      .end_ns = step->time_ns,
					      .weight = sweep.weight,
					      .tid = sweep.presumed,
					      .label = NO_ID });
		take_step(&sweep, step);
	}
}
