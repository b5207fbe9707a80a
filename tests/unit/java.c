#include "unit.h"

#include "util/runtime/java/methods.h"

#define MS NSEC_PER_MSEC

enum {
	PLACE = 0x1000,
	NOTHING = 0
};

/* A process with one piece of memory, which holds a letter. */
struct process {
	u64 now_ns, count;
	char letter;
	bool has_ended, hides_count;
	u32 nr_reads;
};

static u64 now_ns(void *context)
{
	return ((struct process *)context)->now_ns;
}

static bool read_count(void *context, u64 *count)
{
	const struct process *process = context;

	*count = process->count;
	return !process->has_ended && !process->hides_count;
}

static bool read_letter(void *context, u64 address, u64 known, struct sighting *found)
{
	struct process *process = context;

	process->nr_reads++;
	if (process->has_ended || !process->letter || address != PLACE)
		return false;
	found->start = PLACE;
	found->end = PLACE + 1;
	found->identity = (u64)process->letter;
	if (found->identity != known)
		found->item = xmemdup(&process->letter, 1, 1);
	return true;
}

static const struct sighting_source letters = { .now_ns = now_ns,
						.read_count = read_count,
						.read = read_letter,
						.release = free,
						.fastest_return_ns = 25 * MS };

/* What a sample at one time is said to have had, if it is looked into at another. */
static int seen(struct sightings *sightings, u64 sample_ms, u64 read_ms)
{
	((struct process *)sightings->context)->now_ns = read_ms * MS;

	const char *letter = sightings__find(sightings, PLACE, sample_ms * MS);

	return letter ? *letter : NOTHING;
}

static void replace(struct process *process, char letter)
{
	process->count++;
	process->letter = letter;
}

static void a_late_read_is_right_while_nothing_is_freed(void **state)
{
	struct process process = { .letter = 'a' };
	SCOPED(sightings) sightings = { .source = &letters, .context = &process };

	assert_int_equal(seen(&sightings, 1000, 9000), 'a');
	assert_int_equal(seen(&sightings, 9010, 9020), 'a');
	assert_int_equal(process.nr_reads, 1);
}

static void between_two_items_neither_is_believed(void **state)
{
	struct process process = { .letter = 'a' };
	SCOPED(sightings) sightings = { .source = &letters, .context = &process };

	assert_int_equal(seen(&sightings, 1000, 1010), 'a');
	replace(&process, 'b');
	assert_int_equal(seen(&sightings, 1015, 1020), NOTHING);
	assert_int_equal(seen(&sightings, 1005, 1020), 'a');
	assert_int_equal(seen(&sightings, 1025, 1030), 'b');
}

static void a_first_sight_counts_only_since_the_last_freeing(void **state)
{
	struct process process = { .letter = 'a', .count = 5 };
	SCOPED(sightings) sightings = { .source = &letters, .context = &process };
	SCOPED(sightings) attached = { .source = &letters, .context = &process };

	assert_int_equal(seen(&sightings, 1000, 1001), NOTHING);
	sightings__start(&attached);
	assert_int_equal(seen(&attached, 1000, 2000), 'a');
}

static void an_item_that_outlives_a_freeing_is_known_unless_it_may_have_come_back(void **state)
{
	struct process process = { .letter = 'a' };
	SCOPED(sightings) sightings = { .source = &letters, .context = &process };

	assert_int_equal(seen(&sightings, 1000, 1010), 'a');
	replace(&process, 'a');
	assert_int_equal(seen(&sightings, 1015, 1020), 'a');
	replace(&process, 'b');
	replace(&process, 'a');
	assert_int_equal(seen(&sightings, 1100, 1200), NOTHING);
	assert_int_equal(seen(&sightings, 1205, 1210), 'a');
}

static void a_reader_that_stalls_within_a_batch_notices_a_return(void **state)
{
	struct process process = { .letter = 'a' };
	SCOPED(sightings) sightings = { .source = &letters, .context = &process };

	assert_int_equal(seen(&sightings, 1000, 1010), 'a');
	replace(&process, 'a');
	process.now_ns = 1020 * MS;
	assert_null(sightings__find(&sightings, PLACE + 1, 1012 * MS));
	replace(&process, 'b');
	replace(&process, 'a');
	assert_int_equal(seen(&sightings, 1015, 1300), NOTHING);
	assert_int_equal(seen(&sightings, 1150, 1300), NOTHING);
}

static void an_item_that_was_only_read_is_not_taken_to_last(void **state)
{
	struct process process = { .letter = 'a', .now_ns = 1000 * MS };
	SCOPED(sightings) sightings = { .source = &letters, .context = &process };

	replace(&process, 'a');
	assert_non_null(sightings__read(&sightings, PLACE));
	process.letter = 'b';
	assert_int_equal(seen(&sightings, 1010, 1020), 'b');
}

static void what_was_freed_is_not_believed_past_its_last_sight(void **state)
{
	struct process process = { .letter = 'a' };
	SCOPED(sightings) sightings = { .source = &letters, .context = &process };

	assert_int_equal(seen(&sightings, 1000, 1010), 'a');
	replace(&process, NOTHING);
	assert_int_equal(seen(&sightings, 1011, 1020), NOTHING);
}

static void the_last_samples_of_a_process_keep_their_names(void **state)
{
	struct process process = { .letter = 'a' };
	SCOPED(sightings) sightings = { .source = &letters, .context = &process };

	assert_int_equal(seen(&sightings, 1000, 1010), 'a');
	process.has_ended = true;
	assert_int_equal(seen(&sightings, 1050, 5000), 'a');
	assert_int_equal(seen(&sightings, 1200, 5000), NOTHING);
}

static void without_a_count_only_a_prompt_read_is_believed(void **state)
{
	struct process process = { .letter = 'a', .hides_count = true };
	SCOPED(sightings) sightings = { .source = &letters, .context = &process };

	assert_int_equal(seen(&sightings, 1000, 2000), NOTHING);
	assert_int_equal(seen(&sightings, 1950, 2000), 'a');
	process.letter = 'b';
	assert_int_equal(seen(&sightings, 2005, 2010), NOTHING);
}

static void check_name(const char *class, const char *signature, const char *expected)
{
	SCOPED(strbuf) name = { 0 };
	bool is_spelled = java_name__spell(&name, class, "f", signature);

	assert_string_equal(is_spelled ? strbuf__str(&name) : "", expected);
}

static void names_have_types_and_nothing_that_differs_by_run(void **state)
{
	check_name("a/B$C", "([[ILa/D;Z)V", "void a.B$C.f(int[][], a.D, boolean)");
	check_name("a/B$$Lambda$14+0x0000000800c01000", "()J", "long a.B$$Lambda.f()");
	check_name("a/B$$Lambda+0x800000001", "()J", "long a.B$$Lambda.f()");
	check_name("a/B$$Lambda$7", "()J", "long a.B$$Lambda.f()");
	check_name("a/LambdaForm$MH+0x00007f01", "()V", "void a.LambdaForm$MH.f()");
	check_name("B", "(La)V;", "");
	check_name("B", "([)V", "");
	check_name("B", "()", "");
}

static u32 unpacked(u32 version, const char *bytes, size_t size)
{
	struct cursor in = cursor__over(bytes, size);
	u32 number = hotspot__unpack(&(struct hotspot){ .version = version }, &in);

	assert_false(in.overrun || cursor__left(&in));
	return number;
}

static void packed_numbers_lose_their_zero_bytes_in_java_20(void **state)
{
	assert_int_equal(unpacked(19, "\x00", 1), 0);
	assert_int_equal(unpacked(19, "\xbf", 1), 191);
	assert_int_equal(unpacked(19, "\xc1\x02", 2), 193 + 2 * 64);
	assert_int_equal(unpacked(20, "\x01", 1), 0);
	assert_int_equal(unpacked(20, "\xc0\x01", 2), 191);
	assert_int_equal(unpacked(20, "\xc1\x03", 2), 192 + 2 * 64);
}

RUN_TESTS(TEST(a_late_read_is_right_while_nothing_is_freed),
	  TEST(between_two_items_neither_is_believed),
	  TEST(a_first_sight_counts_only_since_the_last_freeing),
	  TEST(an_item_that_outlives_a_freeing_is_known_unless_it_may_have_come_back),
	  TEST(a_reader_that_stalls_within_a_batch_notices_a_return),
	  TEST(an_item_that_was_only_read_is_not_taken_to_last),
	  TEST(what_was_freed_is_not_believed_past_its_last_sight),
	  TEST(the_last_samples_of_a_process_keep_their_names),
	  TEST(without_a_count_only_a_prompt_read_is_believed),
	  TEST(names_have_types_and_nothing_that_differs_by_run),
	  TEST(packed_numbers_lose_their_zero_bytes_in_java_20))
