/* Walks a forged heap. */
#include "tests/unit/unit.h"

#include "tests/unit/forged-node.h"

/* Describes the frames of a thread at an offset in outer()'s code, innermost first. */
static char *walk_from(struct process *process, u64 offset)
{
	const struct symbol_options options = { .symfs = "/dev/null" };
	const struct header header = { 0 };
	AUTO(object_set) *objects = object_set__new(&options, &header, false);
	AUTO_VECTOR node_frames frames = { 0 };
	SCOPED(strbuf) text = { 0 };

	attach(process, objects);
	read_frames(process, registers_at(process, offset), MOST_SCRIPT_STEPS);

	struct node *node = process->runtime.state;

	vector__for_each(raw, &process->readings.frames)
		if (!raw->is_mark && process->readings.has_frames)
			node_functions__name(&node->functions, raw, &frames);
	vector__for_each(frame, &frames) {
		script_object__describe(
			process->runtime.functions,
			&(struct map_record){ .start = script_address__make(0, *frame) }, &text);
		strbuf__printf(&text, ":%u%s;", frame->line,
			       frame->tier == TIER_INLINED ? " inlined" : "");
	}
	detach(process);
	return xstrdup(strbuf__str(&text));
}

#define FRAME(rest) "[js] /a b.js:" rest ";"

static void check_walk(struct process *process, u64 offset, const char *expected)
{
	AUTO_FREE char *frames = walk_from(process, offset);

	assert_string_equal(frames, expected);
}

static void each_part_of_code_has_its_functions_and_lines(void **state)
{
	AUTO_FREE struct process *process = NEW(struct process);

	forge(process);
	check_walk(process, INLINED_FROM - 1, FRAME("outer:4") FRAME("main:2"));
	check_walk(process, INLINED_FROM,
		   FRAME("inner:7 inlined") FRAME("outer:5") FRAME("main:2"));
	check_walk(process, EXITS_FROM, FRAME("outer:0") FRAME("main:2"));
}

static void code_that_the_collector_has_just_copied_is_still_found(void **state)
{
	AUTO_FREE struct process *process = NEW(struct process);

	forge(process);

	u64 *map = word_at(process, process->code - layout.header_size);

	*map = add(process, map, layout.header_size);
	check_walk(process, 0, FRAME("outer:4") FRAME("main:2"));
}

static void a_chain_that_leads_back_gives_no_frames(void **state)
{
	AUTO_FREE struct process *process = NEW(struct process);

	forge(process);
	*word_at(process, STACK + 96) = STACK + 40;
	check_walk(process, 0, "");
}

/* The sanitizers watch. Each word in turn becomes huge, zero, or a pointer to what lies near it. */
static void any_word_may_be_damaged(void **state)
{
	AUTO_FREE struct process *process = NEW(struct process);
	size_t nr_changed = 0;

	forge(process);

	AUTO_FREE char *whole = walk_from(process, INLINED_FROM);

	array__for_each(word, process->memory) {
		u64 kept = *word, address = BASE + (u64)(word - process->memory) * sizeof(u64);
		const u64 damage[] = { 0,	UINT64_MAX,   INTEGER(INT32_MAX),
				       address, address - 15, kept | BIT(31) };

		for (size_t i = 0; kept && i < COUNT_OF(damage); i++) {
			*word = damage[i];

			AUTO_FREE char *frames = walk_from(process, INLINED_FROM);

			nr_changed += !text__equal(frames, whole);
		}
		*word = kept;
	}
	assert_in_range(nr_changed, 100, 1000);
}

static void text_keeps_its_characters(void **state)
{
	static const char utf8[] = "aß测\xf0\x9f\x90\xa2";
	AUTO_VECTOR utf16 text = { 0 };
	SCOPED(strbuf) out = { 0 };

	utf16__add_utf8(&text, cursor__over(utf8, strlen(utf8)));
	assert_int_equal(text.count, 5);
	assert_string_equal(utf16__to_utf8(&text, &out), utf8);
}

RUN_TESTS(TEST(each_part_of_code_has_its_functions_and_lines),
	  TEST(code_that_the_collector_has_just_copied_is_still_found),
	  TEST(a_chain_that_leads_back_gives_no_frames), TEST(any_word_may_be_damaged),
	  TEST(text_keeps_its_characters))
