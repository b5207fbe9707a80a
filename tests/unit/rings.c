#include "tests/unit/unit.h"

#include "util/event/rings.h"

enum {
	RING_SIZE = 4096,
	SAMPLE_SIZE = 56,
	PERIOD = 1000
};

/* A ring in ordinary memory, with the test in the kernel's place. */
struct fake {
	struct {
		struct perf_event_mmap_page control;
		u8 data[RING_SIZE];
	} memory;
	struct event_table events;
	struct rings rings;
	struct strbuf out;
	u64 nr_samples, nr_lost;
};

static void fake__init(struct fake *fake, u64 position)
{
	struct perf_event_attr attr = made_up_attr(PERF_COUNT_SW_CPU_CLOCK, 0);
	struct event *event;

	fake->memory.control = (struct perf_event_mmap_page){
		.data_head = position,
		.data_tail = position,
		.data_offset = offsetof(typeof(fake->memory), data),
	};
	assert_ok(event_table__add_made_up(&fake->events, &attr, "clock", &event));
	vector__push(&fake->rings, { .size = RING_SIZE, .control = &fake->memory.control });
}

static void fake__exit(struct fake *fake)
{
	event_table__exit(&fake->events);
	vector__free(&fake->rings);
	strbuf__exit(&fake->rings.unwrapped);
	strbuf__exit(&fake->out);
}

static struct record *put_sample(struct fake *fake, u64 time_ns)
{
	SCOPED(strbuf) bytes = { 0 };
	u64 start = fake->memory.control.data_head;

	sample__encode(&(struct sample){ .event = fake->events.data[0],
					 .time_ns = time_ns,
					 .period = PERIOD },
		       0, &bytes);
	assert_int_equal(bytes.count, SAMPLE_SIZE);
	vector__for_each(byte, &bytes)
		fake->memory.data[fake->memory.control.data_head++ % RING_SIZE] = (u8)*byte;
	return (struct record *)&fake->memory.data[start % RING_SIZE];
}

static void drain(struct fake *fake)
{
	fake->out.count = fake->nr_samples = fake->nr_lost = 0;
	rings__drain(&fake->rings, &fake->events, &fake->out);
	assert_int_equal(fake->memory.control.data_tail, fake->memory.control.data_head);
	records__for_each(record, &fake->out, 0) {
		assert_true(record->size >= sizeof(*record) && record__is_complete(record));
		fake->nr_samples += record->type == PERF_RECORD_SAMPLE;
		fake->nr_lost += record->type == PERF_RECORD_LOST ? lost_record__count(record) : 0;
	}
}

static void damage_is_counted_as_loss_and_skipped(void **state)
{
	static const struct record damaged[] = {
		{ .type = PERF_RECORD_SAMPLE, .size = 0 },
		{ .type = PERF_RECORD_SAMPLE, .size = 16 },
		{ .type = PERF_RECORD_SAMPLE, .size = SAMPLE_SIZE + 1 },
		{ .type = PERF_RECORD_SAMPLE, .size = 60000 },
		{ .type = PERF_RECORD_MMAP2, .size = SAMPLE_SIZE },
		{ .type = 0, .size = SAMPLE_SIZE },
		{ .type = RECORD_FINISHED_ROUND, .size = SAMPLE_SIZE },
	};
	SCOPED(fake) fake = { 0 };

	fake__init(&fake, RING_SIZE - 3 * SAMPLE_SIZE / 2 - 4);
	array__for_each(header, damaged) {
		put_sample(&fake, 1);
		put_sample(&fake, 2);
		*put_sample(&fake, 3) = *header;
		put_sample(&fake, 4);
		put_sample(&fake, 5);
		drain(&fake);
		assert_int_equal(fake.nr_samples, 2);
		assert_int_equal(fake.nr_lost, 3);

		put_sample(&fake, 6);
		drain(&fake);
		assert_int_equal(fake.nr_samples, 1);
		assert_int_equal(fake.nr_lost, 0);
	}
}

static void a_head_that_cannot_be_right_loses_the_ring(void **state)
{
	SCOPED(fake) fake = { 0 };

	fake__init(&fake, 8 * RING_SIZE);
	put_sample(&fake, 1);
	fake.memory.control.data_head -= 2 * RING_SIZE;
	drain(&fake);
	assert_int_equal(fake.nr_samples, 0);
	assert_in_range(fake.nr_lost, 1, RING_SIZE / SAMPLE_SIZE);
}

static void random_damage_gives_only_sound_records(void **state)
{
	SCOPED(fake) fake = { 0 };

	fake__init(&fake, 0);
	for (int round = 0; round < 5000; round++) {
		for (int i = 0; i < 40; i++)
			put_sample(&fake, 1);
		for (int i = 0; i < 8; i++)
			fake.memory.data[random_below(RING_SIZE)] = (u8)random();
		drain(&fake);
		assert_true(fake.nr_samples <= 40);
	}
}

static void samples_from_a_pause_are_dropped(void **state)
{
	SCOPED(fake) fake = { .rings = { .paused_from_ns = 3, .paused_until_ns = 5 } };

	fake__init(&fake, 0);
	for (u64 time_ns = 1; time_ns <= 6; time_ns++)
		put_sample(&fake, time_ns);
	drain(&fake);
	assert_int_equal(fake.nr_samples, 4);
	assert_int_equal(fake.nr_lost, 0);
}

/* 1 in 8 of 4,000 is 500, give or take 21. */
static void shed_samples_leave_their_weight_to_the_rest(void **state)
{
	SCOPED(fake) fake = { .rings.shedding.level = 3 };
	u64 nr_kept = 0;
	struct sample sample;

	fake__init(&fake, 0);
	put_sample(&fake, 1);
	drain(&fake);
	assert_int_equal(fake.nr_samples, 1); /* it was not taken at a frequency */

	fake.events.data[0]->attr.freq = true;
	for (int i = 0; i < 4000; i++) {
		put_sample(&fake, 1);
		drain(&fake);
		nr_kept += fake.nr_samples;
		records__for_each(record, &fake.out, 0) {
			assert_true(sample__decode(&sample, fake.events.data[0], record));
			assert_int_equal(sample.period, 8 * PERIOD);
		}
	}
	assert_in_range(nr_kept, 390, 610);
	assert_int_equal(nr_kept + fake.rings.shedding.nr_shed, 4000);
}

RUN_TESTS(TEST(shed_samples_leave_their_weight_to_the_rest),
	  TEST(damage_is_counted_as_loss_and_skipped),
	  TEST(a_head_that_cannot_be_right_loses_the_ring),
	  TEST(random_damage_gives_only_sound_records), TEST(samples_from_a_pause_are_dropped))
