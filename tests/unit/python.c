#include "tests/unit/unit.h"

#include "util/runtime/python/python.h"

enum {
	FIRST_LINE = 10
};

struct expected_line {
	u32 position, number;
};

static void check_lines(u32 minor, struct cursor table, bool is_whole,
			const struct expected_line *expected, size_t count)
{
	AUTO_VECTOR python_lines lines = { 0 };

	python_lines__decode(&lines, table, is_whole, minor, FIRST_LINE);
	for (size_t i = 0; i < count; i++)
		assert_int_equal(
			python_lines__find(&lines, expected[i].position, minor, FIRST_LINE),
			expected[i].number);
}

#define AT(at, line)                                    \
	{                                               \
		.position = (u32)(at), .number = (line) \
	}
#define CHECK_LINES(minor, table, is_whole, ...)                                               \
	do {                                                                                   \
		const struct expected_line expected[] = { __VA_ARGS__ };                       \
		check_lines(minor, cursor__over(table, sizeof(table) - 1), is_whole, expected, \
			    COUNT_OF(expected));                                               \
	} while (0)

/* A step that one entry cannot hold takes several. */
static void increments_give_each_line_its_start(void **state)
{
	CHECK_LINES(8, "\x00\x01\x04\x7f\x00\x49\xff\x00\x2d\xfe", true, AT(-1, 10), AT(0, 11),
		    AT(2, 11), AT(4, 211), AT(302, 211), AT(304, 209), AT(9000, 209));
	CHECK_LINES(9, "", true, AT(0, 10), AT(40, 10));
}

static void ranges_are_found_by_instruction_and_may_have_no_line(void **state)
{
	CHECK_LINES(10, "\x04\x01\x02\x80\x00\x7f\x06\x02\x02\xff", true, AT(-1, 10), AT(1, 11),
		    AT(2, 0), AT(3, 140), AT(5, 140), AT(6, 139), AT(7, 0));
}

static void each_form_of_location_is_read(void **state)
{
	CHECK_LINES(11,
		    "\x80\x00"			/* the same line */
		    "\xe1\x04\x08"		/* two on, for two instructions */
		    "\xf8"			/* none */
		    "\xe8\x48\x03"		/* 100 on, without columns */
		    "\xf0\x07\x00\x41\x01\x02", /* three back, in the long form */
		    true, AT(-2, 10), AT(0, 10), AT(2, 12), AT(4, 12), AT(6, 0), AT(8, 112),
		    AT(10, 109), AT(12, 0));
}

static void what_lies_beyond_a_cut_has_no_line(void **state)
{
	CHECK_LINES(8, "\x00\x01\x04\x01", false, AT(2, 11), AT(6, 0));
	CHECK_LINES(8, "", false, AT(0, 0));
	CHECK_LINES(10, "\x04\x01", false, AT(1, 11), AT(2, 0));
	CHECK_LINES(13, "\x80\x00\xe8\x48", false, AT(0, 10), AT(2, 0));
}

static void add_functions(struct runtime_process *process, u64 first_id, u64 count)
{
	const struct python_function function = {
		.first_line = FIRST_LINE, .name = "f", .name_size = 1, .name_kind = 1
	};

	for (u64 id = first_id; id < first_id + count; id++)
		runtime_python.add_function(process, id, cursor__over(&function, sizeof(function)));
}

static bool is_known(const struct runtime_process *process, u64 id)
{
	return python__name_frame(process, &(struct raw_frame){ .id = id },
				  &(struct script_frame){ 0 });
}

static void retired_functions_last_until_the_next_are_retired(void **state)
{
	const struct symbol_options options = { 0 };
	const struct header header = { 0 };
	AUTO(object_set) *objects = object_set__new(&options, &header, false);
	struct runtime_process process = { .functions =
						   object_set__for_language(objects, 0, "[python]"),
					   .state = NEW(struct python) };

	add_functions(&process, 0, 1);
	assert_false(runtime_python.retire_functions(&process));
	add_functions(&process, 0, MOST_PYTHON_CODES);
	assert_true(runtime_python.retire_functions(&process));
	assert_true(is_known(&process, 0));
	add_functions(&process, MOST_PYTHON_CODES, MOST_PYTHON_CODES);
	assert_true(runtime_python.retire_functions(&process));
	assert_false(is_known(&process, 0));
	assert_true(is_known(&process, MOST_PYTHON_CODES));
	runtime_python.detach(&process);
}

RUN_TESTS(TEST(increments_give_each_line_its_start),
	  TEST(ranges_are_found_by_instruction_and_may_have_no_line),
	  TEST(each_form_of_location_is_read), TEST(what_lies_beyond_a_cut_has_no_line),
	  TEST(retired_functions_last_until_the_next_are_retired))
