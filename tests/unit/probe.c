#include "unit.h"

#include "util/event/parse.h"
#include "util/probe/name-pattern.h"
#include "util/probe/point.h"
#include "util/probe/usdt.h"

static enum name_match match(const char *typed, const char *symbol)
{
	SCOPED(name_pattern) pattern = { 0 };

	name_pattern__init(&pattern, typed);
	return name_pattern__match(&pattern, symbol);
}

static void clones_are_their_function_and_pieces_are_not(void **state)
{
	assert_int_equal(match("parse", "parse.isra.0"), MATCH_WHOLE);
	assert_int_equal(match("parse", "parse.constprop.0.isra.0"), MATCH_WHOLE);
	assert_int_equal(match("parse", "parse@@LIB_1.0"), MATCH_WHOLE);
	assert_int_equal(match("parse", "parse.part.0"), MATCH_PIECE);
	assert_int_equal(match("parse", "parse.cold"), MATCH_NONE);
	assert_int_equal(match("parse", "parse@plt"), MATCH_NONE);
	assert_int_equal(match("parse", "reparse"), MATCH_NONE);
}

static void scopes_and_parameters_may_be_left_out(void **state)
{
	assert_int_equal(match("a::f", "_ZN1a1fEPKc"), MATCH_WHOLE);
	assert_int_equal(match("f", "_ZN1a1fEPKc"), MATCH_INNER);
	assert_int_equal(match("a::f(const char*)", "_ZN1a1fEPKc"), MATCH_WHOLE);
	assert_int_equal(match("a::f(int)", "_ZN1a1fEPKc"), MATCH_NONE);
	assert_int_equal(match("a::f(void)", "_ZNK1a1fEv"), MATCH_WHOLE);
	assert_int_equal(match("a::~a", "_ZN1aD2Ev"), MATCH_WHOLE);
	assert_int_equal(match("a::operator()", "_ZN1aclEv"), MATCH_WHOLE);
	assert_int_equal(match("operator new[]", "_Znam"), MATCH_WHOLE);
	assert_int_equal(match("operator new", "_Znam"), MATCH_NONE);
	assert_int_equal(match("f", "_ZN12_GLOBAL__N_11fEv"), MATCH_WHOLE);
	assert_int_equal(match("Server.Serve", "net/http.(*Server).Serve"), MATCH_INNER);
	assert_int_equal(match("main.Map", "main.Map[go.shape.[]int]"), MATCH_WHOLE);
}

static void usdt_arguments_become_the_kernels(void **state)
{
	static const char *const expected[] = { "%di:s32",	"%r12:u8", "-8(%bp):u64",
						"\\-5:s16",	"%ax:u8",  "%si:u8",
						":u64",		":s32",	   "%x3:u32",
						"+12(%sp):s64", "\\7:u32", ":u8" };
	struct usdt_note note = {
		.arguments = "-4@%edi 1@%r12b 8@-8(%rbp) -2@$-5 1@%al 1@%sil 8@(%rax,%rdx,8) "
			     "-4@counter(%rip) 4@w3 -8@[sp, 12] 4@7 1@%ah 8@%rax"
	};
	struct usdt_argument arguments[MOST_USDT_ARGUMENTS];

	assert_int_equal(usdt_note__translate(&note, arguments), COUNT_OF(expected));
	for (size_t i = 0; i < COUNT_OF(expected); i++) {
		AUTO_FREE char *text = format_new("%s:%s", arguments[i].source, arguments[i].type);

		assert_string_equal(text, expected[i]);
	}
}

static void a_probe_keeps_its_commas_slashes_and_spaces(void **state)
{
	SCOPED(evlist) list = { 0 };
	SCOPED(probe_point) point = { 0 };

	assert_null(evlist__parse(
		&list,
		"{uprobe:/my/lib.so:T<a, b>::operator<(int, long)%return r=$retval/period=5/,cs}"));
	assert_int_equal(list.count, 2);
	assert_int_equal(list.data[0]->attr.sample_period, 5);
	assert_null(probe_point__parse_event(&point, list.data[0]->probe_point));
	assert_string_equal(point.file, "/my/lib.so");
	assert_string_equal(point.name, "T<a, b>::operator<(int, long)");
	assert_true(point.is_return);
	assert_string_equal(point.arguments.data[0], "r=$retval");
}

RUN_TESTS(TEST(clones_are_their_function_and_pieces_are_not),
	  TEST(scopes_and_parameters_may_be_left_out), TEST(usdt_arguments_become_the_kernels),
	  TEST(a_probe_keeps_its_commas_slashes_and_spaces))
