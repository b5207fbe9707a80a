#include "unit.h"

#include "util/sched/holders.h"

enum {
	CLIENT = 1,
	RELAY,
	BACK_END,
	BYSTANDER,
	STRANGER,
	PERIOD = 10
};

enum label {
	AWAITS_REPLY,
	AWAITS_REQUEST,
	SLEEPS,
	INSIDE,
	OUTSIDE,
	NR_LABELS
};

struct sums {
	u64 by_label[NR_LABELS], by_thread[STRANGER + 1], by_kind[PART_UNSAMPLED + 1], all;
};

static void add_wait(struct history *history, s32 tid, u64 start, u64 end, s32 waker, u32 label)
{
	history__add_wait(history, tid,
			  (struct history_wait){ .start_ns = start,
						 .end_ns = end,
						 .woken_ns = end,
						 .waker = waker,
						 .label = label });
}

static void add_work(struct history *history, s32 tid, u64 start, u64 end, u32 label)
{
	for (u64 time = start; time < end; time += PERIOD)
		history__add_sample(history, tid,
				    (struct history_sample){
					    .time_ns = time, .period_ns = PERIOD, .label = label });
}

static struct sums sum_up(struct history *history, const blames *spans, bool follows_wakers)
{
	AUTO_VECTOR explained_parts parts = { 0 };
	struct sums sums = { 0 };

	history__seal(history);
	explain(history, spans,
		(struct explain_options){ .follows_wakers = follows_wakers,
					  .sample_period_ns = PERIOD },
		&parts);
	vector__for_each(part, &parts) {
		if (part->label != NO_ID)
			sums.by_label[part->label] += part->amount_ns;
		sums.by_thread[part->tid] += part->amount_ns;
		sums.by_kind[part->kind] += part->amount_ns;
		sums.all += part->amount_ns;
	}
	return sums;
}

static struct sums path_of(struct history *history, s32 tid, u64 start, u64 end)
{
	AUTO_VECTOR blames spans = { 0 };

	vector__push(&spans,
		     { .start_ns = start, .end_ns = end, .weight = 1, .tid = tid, .label = NO_ID });
	return sum_up(history, &spans, true);
}

static void a_path_leads_through_a_relay_and_past_a_bystander(void **state)
{
	SCOPED(history) history = { 0 };

	add_wait(&history, CLIENT, 100, 900, RELAY, AWAITS_REPLY);
	add_wait(&history, RELAY, 0, 90, CLIENT, AWAITS_REQUEST);
	add_wait(&history, RELAY, 120, 880, BACK_END, AWAITS_REPLY);
	add_wait(&history, BACK_END, 0, 110, RELAY, AWAITS_REQUEST);
	add_work(&history, BACK_END, 110, 600, INSIDE);
	add_wait(&history, BACK_END, 600, 880, NO_TASK, SLEEPS);
	add_work(&history, BACK_END, 880, 1000, OUTSIDE);
	add_work(&history, BYSTANDER, 0, 1000, OUTSIDE);

	struct sums sums = path_of(&history, CLIENT, 80, 910);

	assert_int_equal(sums.all, 830);
	assert_int_equal(sums.by_label[INSIDE], 480);
	assert_int_equal(sums.by_label[SLEEPS], 280);
	assert_int_equal(sums.by_label[OUTSIDE], 0);
	assert_int_equal(sums.by_thread[RELAY], 40);
	assert_int_equal(sums.by_kind[PART_TOO_SHORT], 70);
}

static void a_wait_stays_if_its_waker_was_not_recorded_and_after_its_wakeup(void **state)
{
	SCOPED(history) history = { 0 };

	add_wait(&history, CLIENT, 0, 100, STRANGER, SLEEPS);
	history__add_wait(&history, CLIENT,
			  (struct history_wait){ .start_ns = 100,
						 .end_ns = 300,
						 .woken_ns = 250,
						 .waker = RELAY,
						 .label = AWAITS_REPLY });
	add_work(&history, RELAY, 0, 300, INSIDE);

	struct sums sums = path_of(&history, CLIENT, 0, 300);

	assert_int_equal(sums.by_label[SLEEPS], 100);
	assert_int_equal(sums.by_label[INSIDE], 150);
	assert_int_equal(sums.by_label[AWAITS_REPLY], 50);
}

static void the_time_before_a_thread_began_is_its_parents(void **state)
{
	SCOPED(history) history = { 0 };
	u64 start, end;

	history__add_birth(&history, BACK_END, BYSTANDER, 10);
	history__add_exit(&history, BACK_END, 50);
	history__add_birth(&history, BACK_END, RELAY, 400);
	add_wait(&history, CLIENT, 100, 500, BACK_END, AWAITS_REPLY);
	add_work(&history, RELAY, 0, 500, OUTSIDE);
	add_work(&history, BACK_END, 400, 500, INSIDE);

	struct sums sums = path_of(&history, CLIENT, 100, 500);

	assert_int_equal(sums.by_thread[RELAY], 300);
	assert_int_equal(sums.by_thread[BACK_END], 100);
	assert_true(history__find_life(&history, BACK_END, &start, &end));
	assert_int_equal(start, 10);
	assert_int_equal(end, 50);
	assert_false(history__find_life(&history, STRANGER, &start, &end));
}

static void a_few_samples_do_not_stand_for_a_long_gap(void **state)
{
	SCOPED(history) history = { 0 };

	add_work(&history, CLIENT, 0, 50, INSIDE);
	assert_int_equal(path_of(&history, CLIENT, 0, 100).by_label[INSIDE], 100);
	assert_int_equal(path_of(&history, CLIENT, 0, 1000).by_label[INSIDE], 50);
	assert_int_equal(path_of(&history, CLIENT, 0, 1000).by_kind[PART_UNSAMPLED], 950);
	assert_int_equal(path_of(&history, CLIENT, 50, 1000).by_kind[PART_UNSAMPLED], 950);
}

static void summed_waits_count_only_where_all_of_them_must_lie(void **state)
{
	SCOPED(history) history = { 0 };

	history__add_sample(&history, CLIENT,
			    (struct history_sample){ .time_ns = 199,
						     .period_ns = 90,
						     .spread_ns = 99,
						     .label = AWAITS_REQUEST });
	add_work(&history, CLIENT, 195, 200, INSIDE);
	assert_int_equal(path_of(&history, CLIENT, 100, 200).by_label[AWAITS_REQUEST], 90);
	assert_int_equal(path_of(&history, CLIENT, 190, 200).by_label[INSIDE], 10);
}

static void any_history_adds_up_even_with_cycles_and_overlaps(void **state)
{
	for (int round = 0; round < 200; round++) {
		SCOPED(history) history = { 0 };

		for (int i = 0; i < 60; i++) {
			u64 start = random_below(1000);

			add_wait(&history, 1 + (s32)random_below(4), start,
				 start + random_below(200), 1 + (s32)random_below(5), SLEEPS);
		}
		assert_int_equal(path_of(&history, CLIENT, 100, 1100).all, 1000);
	}
}

static void add_lock_wait(lock_waits *waits, s32 tid, u64 start, u64 end, s32 waker)
{
	vector__push(waits, { .start_ns = start,
			      .end_ns = end,
			      .weight = 1,
			      .tid = tid,
			      .waker = waker,
			      .owner = NO_TASK,
			      .ends_in_release = true });
}

static u64 blamed_on(const lock_waits *waits, bool is_exclusive, s32 tid)
{
	AUTO_VECTOR blames spans = { 0 };
	double sum = 0;

	lock_waits__blame_holders(waits, is_exclusive, &spans);
	vector__for_each(span, &spans)
		sum += span->tid == tid ? (double)(span->end_ns - span->start_ns) * span->weight
					: 0;
	return (u64)sum;
}

static void each_holder_gets_the_waiting_that_it_caused(void **state)
{
	SCOPED(history) history = { 0 };
	AUTO_VECTOR lock_waits waits = { 0 };
	AUTO_VECTOR blames spans = { 0 };

	add_lock_wait(&waits, 2, 100, 200, 1);
	add_lock_wait(&waits, 3, 150, 500, 2);
	add_work(&history, 1, 0, 200, INSIDE);
	add_work(&history, 1, 200, 600, OUTSIDE);
	add_wait(&history, 2, 100, 200, 1, AWAITS_REPLY);
	add_wait(&history, 2, 200, 500, 4, SLEEPS);
	add_work(&history, 4, 0, 600, OUTSIDE);
	lock_waits__blame_holders(&waits, true, &spans);

	struct sums sums = sum_up(&history, &spans, false);

	assert_int_equal(sums.all, 450);
	assert_int_equal(sums.by_label[INSIDE], 150);
	assert_int_equal(sums.by_label[SLEEPS], 300);
}

static void without_wakers_owners_and_handovers_tell_the_holders(void **state)
{
	AUTO_VECTOR lock_waits waits = { 0 };

	add_lock_wait(&waits, 2, 100, 200, NO_TASK);
	add_lock_wait(&waits, 3, 100, 500, NO_TASK);
	add_lock_wait(&waits, 2, 450, 510, NO_TASK);
	add_lock_wait(&waits, 4, 900, 930, NO_TASK);
	waits.data[1].owner = 1;
	waits.data[1].owner_read_ns = 170;
	assert_int_equal(blamed_on(&waits, true, 1), 200);
	assert_int_equal(blamed_on(&waits, true, 2), 250);
	assert_int_equal(blamed_on(&waits, true, 3), 10);
	assert_int_equal(blamed_on(&waits, true, NO_TASK), 100 + 30);
	assert_int_equal(blamed_on(&waits, false, 2), 0);
}

static void a_timeout_is_no_handover(void **state)
{
	AUTO_VECTOR lock_waits waits = { 0 };

	add_lock_wait(&waits, 2, 100, 200, NO_TASK);
	add_lock_wait(&waits, 3, 100, 500, 1);
	waits.data[0].ends_in_release = false;
	assert_int_equal(blamed_on(&waits, true, 1), 500);
	waits.data[1].weight = 0;
	assert_int_equal(blamed_on(&waits, true, 1), 100);
}

RUN_TESTS(TEST(a_path_leads_through_a_relay_and_past_a_bystander),
	  TEST(a_wait_stays_if_its_waker_was_not_recorded_and_after_its_wakeup),
	  TEST(the_time_before_a_thread_began_is_its_parents),
	  TEST(a_few_samples_do_not_stand_for_a_long_gap),
	  TEST(summed_waits_count_only_where_all_of_them_must_lie),
	  TEST(any_history_adds_up_even_with_cycles_and_overlaps),
	  TEST(each_holder_gets_the_waiting_that_it_caused),
	  TEST(without_wakers_owners_and_handovers_tell_the_holders),
	  TEST(a_timeout_is_no_handover))
