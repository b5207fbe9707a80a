/* The symbols of each language, and those that only look like them. */
#include "unit.h"

#include "util/symbol/demangle.h"

static void check_as(enum symbol_language language, const char *symbol, const char *expected)
{
	SCOPED(arena) arena = { 0 };

	assert_string_equal(demangle(symbol, language, &arena), expected);
}

static void check(const char *symbol, const char *expected)
{
	check_as(LANGUAGE_UNKNOWN, symbol, expected);
}

static void c_names_stay(void **state)
{
	static const char *const names[] = {
		"f",	 "list__add",  "_DYNAMIC", "_D3",    "_Reset",
		"_Zero", "caml_alloc", "camlInit", "_ada_x",
	};

	array__for_each(name, names)
		check(*name, *name);
}

static void cxx_and_java_differ(void **state)
{
	check("_ZN4java4lang6String6lengthEv@plt", "java::lang::String::length@plt");
	check("_ZN4java4lang6String6lengthEJiv", "java.lang.String.length");
}

static void rust_has_two_schemes(void **state)
{
	check("_ZN4shop3add17h0123456789abcdefE", "shop::add");
	check("_RNvC4shop3add", "shop::add");
}

static void d_loses_its_parameters(void **state)
{
	check("_Dmain", "D main");
	check("_D4shop3addFiZi.part.0", "shop.add");
	check("_D4shop__T3sumTiZQhFiZi", "shop.sum!(int).sum");
	check("_D4shop4Till5totalMxFZi", "shop.Till.total");
}

static void ada_needs_to_be_known(void **state)
{
	check_as(LANGUAGE_ADA, "_ada_shop", "shop");
	check_as(LANGUAGE_ADA, "shop__inner.0", "shop.inner");
	check_as(LANGUAGE_ADA, "till__Oadd__2", "till.\"+\"");
	check_as(LANGUAGE_ADA, "__libc_start_main", "__libc_start_main");
	check_as(LANGUAGE_ADA, "a__bSO__cSO__dSO__eDF", "a__bSO__cSO__dSO__eDF");
}

static void ocaml_has_three_schemes(void **state)
{
	check("camlStdlib__List__$2b$21_5", "Stdlib.List.+!_5");
	check("camlStdlib__List.$2b$21_5", "Stdlib.List.+!_5");
	check("camlStdlib__List$$$2b$$21_5", "Stdlib.List.+!_5");
	check("camlStdlib__Map$add_7", "Stdlib.Map.add_7");
}

static void symbols_that_go_to_the_child_are_demangled_too(void **state)
{
	check("_ZN5space1fI1AS1_EEvS1_S1_S1_S1_S1_S1_S1_S1_S1_S1_S1_S1_S1_S1_S1_S1_S1_S1_",
	      "space::f<A, A>");
	check("_RNvC4shop11CFGSimplify", "shop::CFGSimplify");
}

static void a_symbol_that_ends_the_child_does_not_affect_the_next(void **state)
{
	check("_RNvMINtC1a1bFGzzzzzzzzz_EuEu1f", "_RNvMINtC1a1bFGzzzzzzzzz_EuEu1f");
	check("_D4shop3addFiZi", "shop.add");
}

RUN_TESTS(TEST(c_names_stay), TEST(cxx_and_java_differ), TEST(rust_has_two_schemes),
	  TEST(d_loses_its_parameters), TEST(ada_needs_to_be_known), TEST(ocaml_has_three_schemes),
	  TEST(symbols_that_go_to_the_child_are_demangled_too),
	  TEST(a_symbol_that_ends_the_child_does_not_affect_the_next))
