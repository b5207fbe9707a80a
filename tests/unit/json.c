/* The JSON writer. */
#include "unit.h"

#include "util/base/json.h"

#include <math.h>

static void check_layout(struct json json, const char *expected)
{
	SCOPED(strbuf) text = { 0 };

	json.out = &text;
	json__begin_object(&json, NULL);
	json__begin_array(&json, "a");
	json__int(&json, NULL, -1);
	json__splice(&json, "", 0);
	json__begin_array(&json, NULL);
	json__bool(&json, NULL, true);
	json__id(&json, NULL, -1);
	json__end_array(&json);
	json__end_array(&json);
	json__begin_object(&json, "b");
	json__end_object(&json);
	json__end_object(&json);
	assert_string_equal(strbuf__str(&text), expected);
}

static void commas_come_only_between_values(void **state)
{
	check_layout((struct json){ 0 }, "{\"a\":[-1,[true,null]],\"b\":{}}");
	check_layout((struct json){ .is_spaced = true }, "{\"a\": [-1, [true, null]], \"b\": {}}");
	check_layout((struct json){ .is_spaced = true, .line_depth = 2 },
		     "{\n \"a\": [\n  -1,\n  [true, null]\n ],\n \"b\": {}\n}");
}

static void any_bytes_make_a_valid_string(void **state)
{
	SCOPED(strbuf) text = { 0 };
	struct json json = { .out = &text };

	json__text(&json, NULL, "a\"b\\");
	json__text(&json, NULL, "\n\xff é");
	json__text(&json, NULL, NULL);
	assert_string_equal(strbuf__str(&text), "\"a\\\"b\\\\\",\"\\\\x0a\\\\xff é\",null");
}

static void reals_stay_reals_or_are_null(void **state)
{
	static const double values[] = { 100, 0.1, 1e300, NAN, -INFINITY };
	SCOPED(strbuf) text = { 0 };
	struct json json = { .out = &text };

	array__for_each(value, values)
		json__real(&json, NULL, *value);
	assert_string_equal(strbuf__str(&text), "100.0,0.1,1e+300,null,null");
}

RUN_TESTS(TEST(commas_come_only_between_values), TEST(any_bytes_make_a_valid_string),
	  TEST(reals_stay_reals_or_are_null))
