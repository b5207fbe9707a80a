/* Names that are too long for their place. */
#include "unit.h"

#include "util/symbol/short-name.h"

#define MAP_FIND "std::map<std::vector<int>, std::less<std::vector<int> > >::find"

static void check(const char *name, size_t width, const char *expected)
{
	SCOPED(strbuf) shown = { 0 };

	name__shorten(name, width, &shown);
	assert_string_equal(strbuf__str(&shown), expected);
}

static void arguments_go_first_then_scopes_then_the_end(void **state)
{
	check(MAP_FIND, 100, MAP_FIND);
	check(MAP_FIND, 50, "std::map<std::vector<…>, std::less<…> >::find");
	check(MAP_FIND, 20, "std::map<…>::find");
	check(MAP_FIND, 12, "map<…>::find");
	check(MAP_FIND, 4, "find");
	check(MAP_FIND, 3, "fi…");
	check(MAP_FIND, 0, "");
}

static void operators_are_not_brackets(void **state)
{
	check("ns::operator<< <long_type>", 20, "ns::operator<< <…>");
	check("pointer<long_type>::operator->", 22, "pointer<…>::operator->");
}

static void rust_loses_its_trait(void **state)
{
	check("<alloc::Vec<T> as core::Drop>::drop", 20, "alloc::Vec<T>::drop");
	check("core::ptr::drop_in_place::<Thing>", 20, "drop_in_place::<…>");
}

static void an_address_loses_its_zeroes(void **state)
{
	check("0x00000000000041a0", 8, "0x41a0");
}

static void a_simple_name_has_no_arguments(void **state)
{
	SCOPED(strbuf) shown = { 0 };

	name__simplify(MAP_FIND, &shown);
	name__simplify(" a::b", &shown);
	assert_string_equal(strbuf__str(&shown), "std::map<…>::find a::b");
}

RUN_TESTS(TEST(arguments_go_first_then_scopes_then_the_end), TEST(operators_are_not_brackets),
	  TEST(rust_loses_its_trait), TEST(an_address_loses_its_zeroes),
	  TEST(a_simple_name_has_no_arguments))
