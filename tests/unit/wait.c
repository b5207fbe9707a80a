/* The details of waits, as files hold them. */
#include "unit.h"

#include "util/data/wait.h"

static const struct wait detailed = {
	.start_ns = 700,
	.end_ns = 1000,
	.since_ns = 100,
	.nr_ended = 9,
	.picked_ns = 30,
	.object = { .kind = WAIT_ON_FUTEX,
		    .address = 0x7000,
		    .operation = 9,
		    .value = 2,
		    .shared = { .device = 1, .inode = 5, .offset = 64 },
		    .owner_tid = 12,
		    .owner_seen_ns = 800 },
	.waker = { .kind = WAKER_THREAD, .pid = 11, .tid = 12, .time_ns = 900 },
};

/* Encodes the wait, cuts some bytes off its record, and decodes it. */
static struct wait pass_through_record(const struct wait *wait, u16 cut)
{
	static const u64 chain[] = { PERF_CONTEXT_USER, 0x1000 };
	struct perf_event_attr attr = made_up_attr(PERF_COUNT_SW_BPF_OUTPUT, PERF_SAMPLE_CALLCHAIN);
	SCOPED(event_table) events = { 0 };
	SCOPED(strbuf) out = { 0 };
	struct event *event;
	struct sample sample;

	assert_ok(event_table__add_made_up(&events, &attr, OFF_CPU_BLOCKED, &event));
	wait__encode(
		wait,
		(struct sample){ .event = event, .chain = chain, .chain_length = COUNT_OF(chain) },
		0, &out);
	assert_int_equal(out.count % sizeof(u64), 0);
	((struct record *)out.data)->size -= cut;
	assert_true(sample__decode(&sample, event, (struct record *)out.data));
	return wait__decode(&sample);
}

static void every_detail_comes_back(void **state)
{
	struct wait wait = pass_through_record(&detailed, 0);

	assert_int_equal(wait.start_ns, 700);
	assert_int_equal(wait.end_ns, 1000);
	assert_int_equal(wait.since_ns, 100);
	assert_int_equal(wait.nr_ended, 9);
	assert_int_equal(wait.picked_ns, 30);
	assert_int_equal(wait.object.kind, WAIT_ON_FUTEX);
	assert_int_equal(wait.object.address, 0x7000);
	assert_int_equal(wait.object.operation, 9);
	assert_int_equal(wait.object.value, 2);
	assert_memory_equal(&wait.object.shared, &detailed.object.shared,
			    sizeof(struct shared_place));
	assert_int_equal(wait.object.owner_tid, 12);
	assert_int_equal(wait.object.owner_seen_ns, 800);
	assert_int_equal(wait.waker.kind, WAKER_THREAD);
	assert_int_equal(wait.waker.pid, 11);
	assert_int_equal(wait.waker.tid, 12);
	assert_int_equal(wait.waker.time_ns, 900);
}

static void damaged_details_leave_a_plain_wait(void **state)
{
	struct wait wait = pass_through_record(&detailed, 16);

	assert_int_equal(wait.since_ns, 700);
	assert_int_equal(wait.nr_ended, 1);
	assert_int_equal(wait.object.kind, WAIT_ON_UNKNOWN);
	assert_int_equal(wait.waker.kind, WAKER_UNKNOWN);
}

static bool are_one(struct wait_object first, struct wait_object second)
{
	struct wait_object_id ids[] = { wait_object__id(&first, 1), wait_object__id(&second, 2) };

	return memcmp(&ids[0], &ids[1], sizeof(ids[0])) == 0;
}

static void only_shared_objects_are_one_across_processes(void **state)
{
	struct wait_object own = { .kind = WAIT_ON_FUTEX, .address = 0x7000 };
	struct wait_object moved = detailed.object;
	struct wait_object semaphore = { .kind = WAIT_ON_SEMAPHORE, .address = 3 };
	struct wait_object next = { .kind = WAIT_ON_SEMAPHORE, .address = 3, .value = 1 };

	moved.address = 0x9000;
	assert_false(are_one(own, own));
	assert_true(are_one(detailed.object, moved));
	assert_true(are_one(semaphore, semaphore));
	assert_false(are_one(semaphore, next));
}

RUN_TESTS(TEST(every_detail_comes_back), TEST(damaged_details_leave_a_plain_wait),
	  TEST(only_shared_objects_are_one_across_processes))
