/*
 * Sort keys and weights that prof does not have, each made of one row, from the fold to the hists.
 */
#include "unit.h"

#include "util/hist/listing.h"
#include "util/pipeline/analysis.h"

static u64 extract_address(const struct sample_view *view)
{
	return view->sample->address;
}

static u64 extract_weight(const struct sample_view *view)
{
	return view->sample->weight;
}

static u64 extract_square(const struct sample_view *view)
{
	return view->sample->weight * view->sample->weight;
}

static void format_address(const struct key_source *source, u64 value, struct strbuf *out)
{
	strbuf__printf(out, "%#" PRIx64, value);
}

static const struct sort_key address = { .extract = extract_address, .format = format_address },
			     bytes = { .extract = extract_weight, .measure = MEASURE_SUM },
			     squares = { .extract = extract_square, .measure = MEASURE_SUM },
			     longest = { .extract = extract_weight, .measure = MEASURE_MAXIMUM };

/* A sample as it lies in a recording. */
struct access {
	u64 ip;
	s32 pid, tid;
	u64 address, weight;
};

struct world {
	struct header header;
	struct symbol_options symbols;
	struct session session;
	struct scan *scan;
	struct filter filter;
	struct analysis_options options;
	struct analysis *analysis;
};

static void world__init(struct world *world, bool hierarchy)
{
	struct perf_event_attr attr = { .sample_period = 1,
					.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID |
						       PERF_SAMPLE_ADDR | PERF_SAMPLE_WEIGHT };
	const struct sort_key *measures[] = { &bytes, &squares, &longest };
	struct session *session = &world->session;
	struct event *event;

	assert_ok(event_table__add(&world->header.events, &attr, &event));
	event->name = event->name ?: xstrdup("accesses");
	session->header = &world->header;
	session->pool = pool__new();
	session->objects = object_set__new(&world->symbols, &world->header, false);
	session->machine = machine__new(session->objects);
	world->scan = scan__new(&world->header);
	world->options.hists.paths.filter = &world->filter;
	world->options.hists.hierarchy = hierarchy;
	vector__push(&world->options.hists.keys, &address);
	if (hierarchy)
		vector__push(&world->options.hists.keys, sort_key__named("tid"));
	vector__append(&world->options.measures, measures, COUNT_OF(measures));
	world->analysis = analysis__new(session, &world->options);
}

static void world__exit(struct world *world)
{
	analysis__delete(world->analysis);
	vector__free(&world->options.hists.keys);
	vector__free(&world->options.measures);
	scan__delete(world->scan);
	machine__delete(world->session.machine);
	object_set__delete(world->session.objects);
	pool__delete(world->session.pool);
	header__exit(&world->header);
}

/* Enough for every worker to get some. */
enum {
	NR_ROUNDS = 10000
};

/* Each round has the weights 1 and 3 at 0xa0, from two threads, and 7 at 0xb0. */
static void add_samples(struct world *world)
{
	SCOPED(strbuf) records = { 0 };

	for (u64 round = 0; round < NR_ROUNDS; round++) {
		const struct access accesses[] = {
			{ .ip = round % 5, .tid = 1, .address = 0xa0, .weight = 1 },
			{ .ip = round % 5, .tid = 2, .address = 0xa0, .weight = 3 },
			{ .ip = round % 5, .tid = 2, .address = 0xb0, .weight = 7 },
		};

		array__for_each(access, accesses) {
			size_t start =
				record__begin(&records, PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER);

			strbuf__add(&records, access, sizeof(*access));
			record__end(&records, start);
		}
	}
	assert_ok(scan__add_all(world->scan, &records));
	analysis__add(world->analysis, scan__release(world->scan));
	analysis__name(world->analysis);
	analysis__sort(world->analysis);
}

/* Lists the rows from the longest down, each with its last key and its figures. */
static void assert_rows(const struct world *world, const char *expected)
{
	const struct hist_set *set = world->analysis->hists;
	const struct hists *hists = set->tables.data;
	AUTO_VECTOR hists_group group = { 0 };
	AUTO_VECTOR sort_keys order = { 0 };
	SCOPED(listing) listing = { 0 };
	SCOPED(strbuf) text = { 0 };

	vector__push(&group, hists);
	vector__push(&order, &longest);
	listing__init(&listing, set, &group, &order, 0);
	vector__for_each(row, &listing.rows) {
		const char *key = listing__text(&listing, *row, hist_set__depth(set, *row) - 1);

		strbuf__puts(&text, key + strspn(key, " "));
		vector__for_each(measure, &world->options.measures)
			strbuf__printf(&text, " %" PRIu64, hists__measure(hists, *row, *measure));
		strbuf__putc(&text, '\n');
	}
	assert_string_equal(strbuf__str(&text), expected);
}

static void a_new_key_makes_rows_with_new_weights(void **state)
{
	SCOPED(world) world = { 0 };

	world__init(&world, false);
	add_samples(&world);
	assert_rows(&world, "0xb0 70000 490000 7\n"
			    "0xa0 40000 100000 3\n");
	add_samples(&world);
	assert_rows(&world, "0xb0 140000 980000 7\n"
			    "0xa0 80000 200000 3\n");
}

static void they_nest_with_other_keys(void **state)
{
	SCOPED(world) world = { 0 };

	world__init(&world, true);
	add_samples(&world);
	assert_rows(&world, "0xb0 70000 490000 7\n"
			    "2::2 70000 490000 7\n"
			    "0xa0 40000 100000 3\n"
			    "2::2 30000 90000 3\n"
			    "1::1 10000 10000 1\n");
}

static void sums_decay_and_maximums_stay(void **state)
{
	SCOPED(world) world = { 0 };

	world__init(&world, false);
	add_samples(&world);
	profile__decay(&world.analysis->profile, 0.5, world.analysis->random_state);
	analysis__name(world.analysis);
	analysis__sort(world.analysis);
	assert_rows(&world, "0xb0 35000 245000 7\n"
			    "0xa0 20000 50000 3\n");
}

RUN_TESTS(TEST(a_new_key_makes_rows_with_new_weights), TEST(they_nest_with_other_keys),
	  TEST(sums_decay_and_maximums_stay))
