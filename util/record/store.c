#include "util/record/store.h"

#include "util/base/clock.h"
#include "util/data/writer.h"
#include "util/record/restate.h"

#define DEFAULT_FLIGHT_BYTES (16 * MIB)
#define NEVER UINT64_MAX

enum {
	/* A flight recorder forgets a whole stretch at a time. */
	STRETCHES_PER_FLIGHT = 8
};

struct store {
	struct store_setup setup;
	const struct recorder_options *options;
	struct feature_set first_features; /* those that are known before any record is */
	VECTOR(struct stretch) stretches;  /* oldest first; only a flight recorder has several */

	struct output output;
	struct writer *writer; /* NULL between files */
	struct rotation rotation;
	u64 switch_at_ns;
	u64 earlier_files_bytes;
	bool is_full;

	/* Of the file that was completed last. */
	struct stretch whole;
	char *completed_path;
};

static struct error *check(const struct recorder_options *options)
{
	if (options->rotation.most_files && !options->rotation.is_wanted && !options->overwrites)
		return error__usage("--switch-max-files needs --switch-output or --overwrite");
	if (options->overwrites && options->rotation.every_bytes)
		return error__remedy(error__usage("a flight recorder cannot switch files by size"),
				     "Set its size with --max-size.");
	return NULL;
}

struct error *store__open(const struct store_setup *setup, struct store **opened)
{
	const struct recorder_options *options = setup->options;
	struct store *store = *opened = NEW(struct store);

	*store = (struct store){ *setup, options };
	vector__resize(&store->stretches, 1);
	TRY(check(options));
	TRY(output__create(&store->output, options->path, 0600));
	if ((options->rotation.is_wanted || options->overwrites) && !store->output.temporary)
		return error__remedy(
			error__usage("--%s makes several files, which a pipe or device cannot hold",
				     options->overwrites ? "overwrite" : "switch-output"),
			"Name a file with -o.");
	if (options->overwrites)
		output__exit(&store->output);
	return NULL;
}

static void close_file(struct store *store)
{
	writer__delete(TAKE(store->writer));
	output__exit(&store->output);
}

void store__delete(struct store *store)
{
	if (!store)
		return;
	close_file(store);
	vector__for_each(stretch, &store->stretches)
		stretch__exit(stretch);
	vector__free(&store->stretches);
	rotation__exit(&store->rotation);
	stretch__exit(&store->whole);
	free(store->completed_path);
	free(store);
}

/* Says what became of the recording, once there is a file in place to speak of. */
static struct error *explain(const struct store *store, struct error *error)
{
	if (!error || error->remedy || store->output.is_stream)
		return error;
	return error__remedy(
		error, "%s%s",
		store->output.temporary ? "" : "What was written until then can be read. ",
		error->errnum == EFBIG
			? "Raise `ulimit -f`, or write less with -z, a lower -F or --switch-output."
			: "Make room, or write less with -z, a lower -F or --switch-max-files.");
}

static struct error *begin_file(struct store *store)
{
	struct header *header = store->setup.header;
	const struct strbuf *opening = &store->stretches.data[0].opening;

	if (!store->output.path)
		TRY(output__create(&store->output, store->options->path, 0600));
	header->features = store->first_features;
	store->writer = writer__new(&store->output, header, store->options->compression_level);
	TRY(explain(store, writer__begin(store->writer)));
	strbuf__add(writer__records(store->writer), opening->data, opening->count);
	return NULL;
}

static struct error *begin_growing_file(struct store *store)
{
	TRY(begin_file(store));
	return output__put_in_place(&store->output, KEEP_PREVIOUS_AS_OLD);
}

static struct error *write_flight(struct store *store)
{
	TRY(begin_file(store));
	vector__for_each(stretch, &store->stretches) {
		strbuf__add(writer__records(store->writer), stretch->records.data,
			    stretch->records.count);
		TRY(explain(store, writer__end_round(store->writer)));
	}
	return NULL;
}

/* Adds the names of its functions, and gives the file a name with the date if it is one of many. */
static struct error *complete_file(struct store *store, bool is_dated)
{
	const struct recorder_options *options = store->options;
	struct header *header = store->setup.header;
	struct recording_summary *summary = &store->setup.summary;
	struct stretch *whole = &store->whole;

	stretch__exit(whole);
	if (options->overwrites)
		TRY(write_flight(store));
	vector__for_each(stretch, &store->stretches)
		stretch__add_up(whole, stretch);
	header->sample_time = (typeof(header->sample_time)){ whole->first_ns, whole->last_ns };
	if (whole->first_ns)
		feature_set__add(&header->features, FEATURE_SAMPLE_TIME);
	capture__store(&whole->capture, &store->setup.capture, header, &whole->quality);
	TRY(explain(store, writer__finish(store->writer)));
	if (is_dated) {
		AUTO_FREE char *path = rotation__next_path(&store->rotation, options->path);

		TRY(output__rename(&store->output, path));
		rotation__add(&store->rotation, path, options->rotation.most_files);
	}
	TRY(output__put_in_place(&store->output, KEEP_PREVIOUS_AS_OLD));

	free(store->completed_path);
	summary->path = store->completed_path = xstrdup(store->output.path);
	summary->size = writer__size(store->writer);
	summary->is_full = store->is_full;
	summary->quality = &whole->quality;
	store->earlier_files_bytes += summary->size;
	close_file(store);
	return NULL;
}

static void plan_switch(struct store *store)
{
	u64 every_ns = store->options->rotation.every_ns;

	store->switch_at_ns = every_ns ? clock__now_ns() + every_ns : NEVER;
}

static struct error *complete_file_midway(struct store *store)
{
	TRY(complete_file(store, true));
	plan_switch(store);
	if (store->options->announce)
		store->options->announce(store__summary(store));
	return NULL;
}

struct error *store__begin(struct store *store)
{
	store->first_features = store->setup.header->features;
	plan_switch(store);
	return store->options->overwrites ? NULL : begin_growing_file(store);
}

struct stretch *store__stretch(struct store *store)
{
	return vector__last(&store->stretches);
}

struct strbuf *store__records(struct store *store)
{
	return store->writer ? writer__records(store->writer) : &store__stretch(store)->records;
}

/* What the records that wait will take is only known if they are not to be compressed. */
struct error *store__flush_if_full(struct store *store)
{
	const struct recorder_options *options = store->options;

	if (!store->writer)
		return NULL;
	store->is_full =
		options->most_bytes &&
		store->earlier_files_bytes + writer__size(store->writer) +
				(options->compression_level ? 0 : store__records(store)->count) >=
			options->most_bytes;
	return explain(store, writer__flush_if_full(store->writer));
}

bool store__is_full(const struct store *store)
{
	return store->is_full;
}

void store__mark_objects(const struct store *store, bool *is_used)
{
	vector__for_each(stretch, &store->stretches)
		vector__for_each(frame, &stretch->capture.frames)
			is_used[frame->key.object] = true;
}

static void begin_stretch(struct store *store)
{
	const struct stretch *latest = store__stretch(store);
	struct stretch *stretch = vector__push(
		&store->stretches, { .lost_before = latest->lost_before + latest->quality.lost });

	machine__restate(
		store->setup.machine,
		&(struct record_builder){ &stretch->opening, store->setup.header->events.data[0] });
}

static void forget_oldest_stretch(struct store *store)
{
	stretch__exit(&store->stretches.data[0]);
	vector__splice(&store->stretches, 0, 1, 0);
}

static u64 bytes_in_flight(const struct store *store)
{
	u64 bytes = 0;

	vector__for_each(stretch, &store->stretches)
		bytes += stretch->records.count;
	return bytes;
}

static bool fly_on(struct store *store)
{
	u64 most_bytes = store->options->most_bytes ?: DEFAULT_FLIGHT_BYTES;

	while (store->stretches.count > 1 && store__stretch(store)->records.count &&
	       bytes_in_flight(store) > most_bytes)
		forget_oldest_stretch(store);
	if (store__stretch(store)->records.count <= most_bytes / STRETCHES_PER_FLIGHT)
		return false;
	begin_stretch(store);
	return true;
}

struct error *store__end_round(struct store *store, bool is_asked, bool *has_begun)
{
	const struct recorder_options *options = store->options;
	bool is_due = is_asked || clock__now_ns() >= store->switch_at_ns;

	if (options->overwrites) {
		*has_begun = fly_on(store);
		return is_due ? complete_file_midway(store) : NULL;
	}
	TRY(explain(store, writer__end_round(store->writer)));
	is_due |= options->rotation.every_bytes && store__stretch(store)->first_ns &&
		  writer__size(store->writer) >= options->rotation.every_bytes;
	*has_begun = is_due && options->rotation.is_wanted && !store->is_full;
	if (!*has_begun)
		return NULL;
	TRY(complete_file_midway(store));
	begin_stretch(store);
	forget_oldest_stretch(store);
	return begin_growing_file(store);
}

struct error *store__finish(struct store *store)
{
	return complete_file(store, store->options->rotation.is_wanted);
}

const struct recording_summary *store__summary(const struct store *store)
{
	return &store->setup.summary;
}
