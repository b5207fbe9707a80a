#include "unit.h"

#include "util/base/interner.h"
#include "util/base/number.h"
#include "util/base/pool.h"
#include "util/base/statistics.h"

#include <stdatomic.h>

static void map_agrees_with_an_array(void **state)
{
	AUTO_MAP MAP(u32, u32) map = { 0 };
	u32 truth[500] = { 0 };

	for (u32 step = 1; step < 100000; step++) {
		u32 key = random_below(COUNT_OF(truth));
		const u32 *found = map__find(&map, key);

		assert_int_equal(found ? *found : 0, truth[key]);
		truth[key] = random_below(3) ? step : 0;
		if (truth[key])
			*map__at(&map, key) = step;
		else
			map__remove(&map, key);
	}
}

static void sorting_is_stable_at_every_size(void **state)
{
	for (size_t size = 0; size < 5000; size = size * 2 + 1) {
		AUTO_VECTOR VECTOR(struct {
			u64 position;
			u64 key;
		}) items = { 0 };

		/* The second sort has a few new items behind sorted ones. */
		for (int sorts = 1; sorts <= 2; sorts++) {
			while (items.count < (sorts == 1 ? size - size / 10 : size))
				vector__push(&items,
					     { .position = items.count,
					       .key = (u64)random_below(40) << random_below(58) });
			vector__sort_by(&items, key);
		}
		assert_int_equal(items.count, size);
		for (size_t i = 1; i < size; i++)
			assert_true(items.data[i - 1].key < items.data[i].key ||
				    (items.data[i - 1].key == items.data[i].key &&
				     items.data[i - 1].position < items.data[i].position));
	}
}

static void interner_gives_each_string_one_id(void **state)
{
	SCOPED(interner) strings = { 0 };

	for (u32 i = 0; i < 2000; i++) {
		AUTO_FREE char *text = format_new("%u", i % 1000);

		assert_int_equal(interner__add_str(&strings, text), i % 1000);
		assert_string_equal(interner__str(&strings, i % 1000), text);
	}
	assert_int_equal(interner__find(&strings, "1000", 4), NO_ID);
}

static void only_printable_text_gets_through(void **state)
{
	AUTO_FREE char *text = text__printable("a\033[1m\n\xc2\x9b\xff é漢");

	assert_string_equal(text, "a\\x1b[1m\\x0a\\xc2\\x9b\\xff é漢");
	assert_int_equal(text__width("é漢x"), 4);
}

static void numbers_as_users_type_them(void **state)
{
	AUTO_VECTOR int_vector list = { 0 };
	u64 value;

	assert_ok(number__parse_time("1234567.000000089", &value));
	assert_int_equal(value, 1234567000000089);
	assert_ok(number__parse_time(".5ms", &value));
	assert_int_equal(value, 500000);
	assert_ok(number__parse_size("1.5k", &value));
	assert_int_equal(value, 1536);
	assert_ok(number__parse_list("7, 2-4,3", &list));
	assert_memory_equal(list.data, ((int[]){ 2, 3, 4, 7 }), 4 * sizeof(int));
	assert_fails(number__parse("-1", &value));
	assert_fails(number__parse("99999999999999999999", &value));
	assert_fails(number__parse_size("99999999999G", &value));
	assert_fails(number__parse_list("4-2", &list));
}

static void series_has_the_textbook_spread(void **state)
{
	static const double values[] = { 2, 4, 4, 4, 5, 5, 7, 9 };
	struct series series = { 0 };

	array__for_each(value, values)
		series__add(&series, *value);
	assert_float_equal(series.mean, 5, 1e-6);
	assert_float_equal(series__variance(&series), 32.0 / 7, 1e-6);
}

enum {
	NR_TASKS = 40
};

struct nest {
	struct pool *pool;
	atomic_uint visits[NR_TASKS][NR_TASKS];
};

static void visit(void *row, size_t task, size_t worker)
{
	((atomic_uint *)row)[task]++;
}

static void visit_row(void *context, size_t task, size_t worker)
{
	struct nest *nest = context;

	pool__run(nest->pool, task, visit, nest->visits[task]);
}

static void runs_within_runs_do_each_task_once(void **state)
{
	setenv("PROF_WORKERS", "5", true);

	AUTO(pool) *pool = pool__new();
	struct nest nest = { .pool = pool };

	for (int round = 0; round < 100; round++)
		pool__run(pool, NR_TASKS, visit_row, &nest);
	for (size_t row = 0; row < NR_TASKS; row++)
		for (size_t column = 0; column < NR_TASKS; column++)
			assert_int_equal(nest.visits[row][column], column < row ? 100 : 0);
}

static void count_up(void *count)
{
	++*(atomic_uint *)count;
}

static void jobs_are_done_once_unless_cancelled(void **state)
{
	for (int nr_workers = 1; nr_workers <= 3; nr_workers++) {
		setenv("PROF_WORKERS", (char[]){ (char)('0' + nr_workers), '\0' }, true);

		AUTO(pool) *pool = pool__new();
		atomic_uint awaited = 0, cancelled = 0;

		for (unsigned int round = 1; round <= 100; round++) {
			struct pool_job first, second;

			pool_job__start(&first, pool, count_up, &cancelled);
			pool_job__start(&second, pool, count_up, &awaited);
			pool_job__wait(&second);
			pool_job__wait(&second);
			assert_int_equal(awaited, round);
			pool_job__cancel(&first);
		}
		assert_in_range(cancelled, 0, nr_workers == 1 ? 0 : 100);
	}
}

RUN_TESTS(TEST(runs_within_runs_do_each_task_once), TEST(jobs_are_done_once_unless_cancelled),
	  TEST(map_agrees_with_an_array), TEST(sorting_is_stable_at_every_size),
	  TEST(interner_gives_each_string_one_id), TEST(only_printable_text_gets_through),
	  TEST(numbers_as_users_type_them), TEST(series_has_the_textbook_spread))
