#include "unit.h"

#include "util/base/strbuf.h"
#include "util/sched/histogram.h"

static void assert_printed_like_printf(u64 value, int width)
{
	SCOPED(strbuf) got = { 0 }, expected = { 0 };

	strbuf__decimal(&got, (s64)value, (size_t)width, ' ');
	strbuf__decimal(&got, (s64)(value / 2), (size_t)width, '0');
	strbuf__hex(&got, value, (size_t)width);
	strbuf__printf(&expected, "%*" PRId64 "%0*" PRIu64 "%*" PRIx64, width, (s64)value, width,
		       value / 2, width, value);
	for (u64 decimals = 1, one = 10; decimals <= 19; decimals++, one *= 10) {
		strbuf__fixed_point(&got, value, decimals, (size_t)width);
		strbuf__printf(&expected, "%*" PRIu64 ".%0*" PRIu64,
			       MAX(width - (int)decimals - 1, 0), value / one, (int)decimals,
			       value % one);
	}
	assert_string_equal(strbuf__str(&got), strbuf__str(&expected));
}

static void numbers_of_every_length_are_printed_like_printf(void **state)
{
	for (u64 i = 0, ten = 1, two = 1; i < 64; i++, ten *= 10, two *= 2) {
		u64 values[] = { ten - 1, ten, -ten, two - 1, two, -two, 0xfedcba9876543210 >> i };

		array__for_each(value, values)
			for (int width = 0; width < 30; width += 3)
				assert_printed_like_printf(*value, width);
	}
}

static void quantiles_are_within_a_percent_at_every_scale(void **state)
{
	for (u64 step = 1; step < UINT64_MAX / 5000; step *= 3) {
		SCOPED(histogram) odd = { 0 }, all = { 0 };

		for (u64 i = 1; i <= 1000; i++)
			histogram__add(i % 2 ? &odd : &all, i * step);
		histogram__merge(&all, &odd);
		assert_in_range(histogram__quantile(&all, 0.5), 495 * step, 505 * step);
		assert_in_range(histogram__quantile(&all, 0.99), 981 * step, 999 * step);
		assert_int_equal(histogram__quantile(&all, 1), 1000 * step);
	}
}

RUN_TESTS(TEST(numbers_of_every_length_are_printed_like_printf),
	  TEST(quantiles_are_within_a_percent_at_every_scale))
