#include "unit.h"

#include "util/base/text.h"
#include "util/calls/call-table.h"
#include "util/calls/function-times.h"

static struct call_event at(u64 position, u64 time_ns)
{
	return (struct call_event){ .place = { .task = 1, .position = position },
				    .time_ns = time_ns,
				    .nests_in = 1 };
}

static bool enter(struct pairing *pairing, struct call_event entry)
{
	struct paired_call before = pairing__enter(pairing, &entry, 0);

	return open_call__is_open(&before.call);
}

static void assert_leaves(struct pairing *pairing, struct call_event exit, u64 ns, u64 new_ns)
{
	struct call_time time;

	assert_true(pairing__leave(pairing, &exit, &time, NULL));
	assert_int_equal(time.ns, ns);
	assert_int_equal(time.new_ns, new_ns);
	assert_false(pairing__leave(pairing, &exit, &time, NULL));
}

static void recursion_counts_no_time_twice(void **state)
{
	SCOPED(pairing) pairing = { 0 };

	enter(&pairing, at(900, 10));
	enter(&pairing, at(800, 20));
	assert_leaves(&pairing, at(800, 30), 10, 10);
	enter(&pairing, at(800, 40));
	assert_leaves(&pairing, at(800, 70), 30, 30);
	assert_leaves(&pairing, at(900, 110), 100, 60);
}

static void a_call_that_never_returns_disturbs_no_other(void **state)
{
	SCOPED(pairing) pairing = { 0 };

	assert_false(enter(&pairing, at(900, 10)));
	assert_false(enter(&pairing, at(800, 20)));
	assert_false(enter(&pairing, at(700, 30)));
	assert_true(enter(&pairing, at(800, 40)));
	assert_leaves(&pairing, at(800, 45), 5, 5);
	assert_leaves(&pairing, at(900, 60), 50, 45);
}

static void sums_from_the_kernel_give_the_same_row(void **state)
{
	SCOPED(call_table) direct = { 0 }, summed = { 0 };
	const struct call_key key = { .callee = 3, .errnum = ENOENT };

	for (u64 ns = 0; ns < BIT(50); ns += ns / 50 + 1) {
		struct call_time time = { .ns = ns, .new_ns = ns };
		struct call_sums sums = { 0 };

		call_table__add(&direct, key, &time);
		call_sums__add(&sums, &time);
		call_table__add_sums(
			&summed,
			&(struct call_sums_key){ .calls = key, .range = call_time__range(&time) },
			&sums);
	}

	const struct call_row *a = &direct.rows.data[0].value, *b = &summed.rows.data[0].value;
	u64 by_bits = 0;

	assert_int_equal(a->calls, b->calls);
	assert_int_equal(a->calls, *map__find(&b->by_errno, ENOENT));
	assert_int_equal(a->total_ns, b->total_ns);
	for (int i = 0; i <= 100; i++)
		assert_int_equal(histogram__quantile(&a->durations, i / 100.0),
				 histogram__quantile(&b->durations, i / 100.0));
	for (u32 nr_bits = 0; nr_bits <= 64; nr_bits++)
		by_bits += histogram__count_with_bits(&b->durations, nr_bits);
	assert_int_equal(by_bits, a->calls);
	assert_int_equal(histogram__count_with_bits(&b->durations, 4), 8);
}

static struct slow_calls slowest(const char *asked, u64 nr_calls)
{
	struct slowness slowness;
	struct slow_calls slow = { 0 };

	assert_null(slowness__parse(&slowness, asked));
	slow.floor_ns = slowness.ns;
	for (u64 i = 0; i < nr_calls; i++)
		slow_calls__add(&slow, &(struct call_span){ .start_ns = i,
							    .end_ns = i + i * 7 % nr_calls });
	slow_calls__select(&slow, &slowness, nr_calls);
	free(TAKE(slow.spans.data));
	return slow;
}

static void the_slowest_calls_are_kept_however_many_there_are(void **state)
{
	struct slow_calls few = slowest("p99.9", 2000), many = slowest("p99", 1100000),
			  all = slowest("1ns", 1100000);

	assert_int_equal(few.spans.count, 2);
	assert_int_equal(many.spans.count, 11000);
	assert_int_equal(many.floor_ns, 1100000 - 11000);
	assert_false(many.is_partial);
	assert_true(all.is_partial);
}

static void pass(struct function_times *times, enum role_kind kind, u64 stack_pointer, u64 time_ns)
{
	const struct site_roles roles = { .count = 1,
					  .items[0] = { .kind = (u8)kind, .is_go = true } };

	function_times__add_hit(times, &roles,
				(struct site_hit){ .pid = 1,
						   .tid = (u32)time_ns,
						   .goroutine = 5,
						   .stack_pointer = stack_pointer,
						   .time_ns = time_ns },
				0);
}

static void a_goroutine_keeps_its_calls_when_its_stack_moves(void **state)
{
	SCOPED(function_times) times;

	function_times__init(&times, 1, (struct slowness){ 0 });
	pass(&times, ROLE_ENTRY, 0x10f00, 10);
	pass(&times, ROLE_ENTRY, 0x10700, 20);
	pass(&times, ROLE_RETURN, 0x51700, 30);
	pass(&times, ROLE_RETURN, 0x51f00, 100);
	function_times__finish(&times);

	const struct call_row *row = function_times__row(&times, 0);

	assert_int_equal(row->calls, 2);
	assert_int_equal(histogram__quantile(&row->durations, 0.5), 10);
	assert_int_equal(row->durations.largest, 90);
	assert_int_equal(row->total_ns, 90);
}

static void durations_have_three_digits(void **state)
{
	SCOPED(strbuf) text = { 0 };
	const u64 durations[] = { 0, 999, 1000, 9996, 999499, 999500, 1234 * NSEC_PER_SEC };

	array__for_each(ns, durations) {
		text__append_duration(&text, *ns);
		strbuf__putc(&text, ',');
	}
	assert_string_equal(strbuf__str(&text),
			    "0 ns,999 ns,1.00 us,10.0 us,999 us,1.00 ms,1234 s,");
}

RUN_TESTS(TEST(recursion_counts_no_time_twice), TEST(a_call_that_never_returns_disturbs_no_other),
	  TEST(sums_from_the_kernel_give_the_same_row),
	  TEST(the_slowest_calls_are_kept_however_many_there_are),
	  TEST(a_goroutine_keeps_its_calls_when_its_stack_moves), TEST(durations_have_three_digits))
