#include "util/record/record-output.h"

#include "util/base/clock.h"
#include "util/data/writer.h"
#include "util/record/synth-machine.h"

#define DEFAULT_FLIGHT_BYTES (16 * MIB)
#define NEVER UINT64_MAX

enum {
	/* A flight recorder forgets a whole segment at a time. */
	SEGMENTS_PER_FLIGHT = 8
};

struct record_output {
	struct record_output_setup setup;
	const struct recorder_options *options;
	struct feature_set first_features;   /* those that are known before any record is */
	VECTOR(struct run_segment) segments; /* oldest first; only a flight recorder has several */

	struct output file;
	struct writer *writer; /* NULL between files */
	struct rotation rotation;
	u64 switch_at_ns;
	u64 earlier_files_bytes;
	bool is_full;

	/* Of the file that was completed last. */
	struct run_segment whole;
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

struct error *record_output__open(const struct record_output_setup *setup,
				  struct record_output **opened)
{
	const struct recorder_options *options = setup->options;
	struct record_output *output = *opened = NEW(struct record_output);

	*output = (struct record_output){ *setup, options };
	vector__resize(&output->segments, 1);
	TRY(check(options));
	TRY(output__create(&output->file, options->path, 0600));
	if ((options->rotation.is_wanted || options->overwrites) && !output->file.temporary)
		return error__remedy(
			error__usage("--%s makes several files, which a pipe or device cannot hold",
				     options->overwrites ? "overwrite" : "switch-output"),
			"Name a file with -o.");
	if (options->overwrites)
		output__exit(&output->file);
	return NULL;
}

static void close_file(struct record_output *output)
{
	writer__delete(TAKE(output->writer));
	output__exit(&output->file);
}

void record_output__delete(struct record_output *output)
{
	if (!output)
		return;
	close_file(output);
	vector__for_each(segment, &output->segments)
		run_segment__exit(segment);
	vector__free(&output->segments);
	rotation__exit(&output->rotation);
	run_segment__exit(&output->whole);
	free(output->completed_path);
	free(output);
}

/* Says what became of the recording, once there is a file in place to speak of. */
static struct error *explain(const struct record_output *output, struct error *error)
{
	if (!error || error->remedy || output->file.is_stream)
		return error;
	return error__remedy(
		error, "%s%s",
		output->file.temporary ? "" : "What was written until then can be read. ",
		error->errnum == EFBIG
			? "Raise `ulimit -f`, or write less with -z, a lower -F or --switch-output."
			: "Make room, or write less with -z, a lower -F or --switch-max-files.");
}

static struct error *begin_file(struct record_output *output)
{
	struct header *header = output->setup.header;
	const struct strbuf *opening = &output->segments.data[0].opening;

	if (!output->file.path)
		TRY(output__create(&output->file, output->options->path, 0600));
	header->features = output->first_features;
	output->writer = writer__new(&output->file, header, output->options->compression_level);
	TRY(explain(output, writer__begin(output->writer)));
	strbuf__add(writer__records(output->writer), opening->data, opening->count);
	return NULL;
}

static struct error *begin_growing_file(struct record_output *output)
{
	TRY(begin_file(output));
	return output__put_in_place(&output->file, KEEP_PREVIOUS_AS_OLD);
}

static struct error *write_flight(struct record_output *output)
{
	TRY(begin_file(output));
	vector__for_each(segment, &output->segments) {
		strbuf__add(writer__records(output->writer), segment->records.data,
			    segment->records.count);
		TRY(explain(output, writer__end_round(output->writer)));
	}
	return NULL;
}

/* Adds the names of its functions, and gives the file a name with the date if it is one of many. */
static struct error *complete_file(struct record_output *output, bool is_dated)
{
	const struct recorder_options *options = output->options;
	struct header *header = output->setup.header;
	struct recording_summary *summary = &output->setup.summary;
	struct run_segment *whole = &output->whole;

	run_segment__exit(whole);
	if (options->overwrites)
		TRY(write_flight(output));
	vector__for_each(segment, &output->segments)
		run_segment__add_up(whole, segment);
	header->sample_time = (typeof(header->sample_time)){ whole->first_ns, whole->last_ns };
	if (whole->first_ns)
		feature_set__add(&header->features, FEATURE_SAMPLE_TIME);
	capture__store(&whole->capture, &output->setup.capture, header, &whole->quality);
	TRY(explain(output, writer__finish(output->writer)));
	if (is_dated) {
		AUTO_FREE char *path = rotation__next_path(&output->rotation, options->path);

		TRY(output__rename(&output->file, path));
		rotation__add(&output->rotation, path, options->rotation.most_files);
	}
	TRY(output__put_in_place(&output->file, KEEP_PREVIOUS_AS_OLD));

	free(output->completed_path);
	summary->path = output->completed_path = xstrdup(output->file.path);
	summary->size = writer__size(output->writer);
	summary->is_full = output->is_full;
	summary->quality = &whole->quality;
	output->earlier_files_bytes += summary->size;
	close_file(output);
	return NULL;
}

static void plan_switch(struct record_output *output)
{
	u64 every_ns = output->options->rotation.every_ns;

	output->switch_at_ns = every_ns ? clock__now_ns() + every_ns : NEVER;
}

static struct error *complete_file_midway(struct record_output *output)
{
	TRY(complete_file(output, true));
	plan_switch(output);
	if (output->options->announce)
		output->options->announce(record_output__summary(output));
	return NULL;
}

struct error *record_output__begin(struct record_output *output)
{
	output->first_features = output->setup.header->features;
	plan_switch(output);
	return output->options->overwrites ? NULL : begin_growing_file(output);
}

struct run_segment *record_output__segment(struct record_output *output)
{
	return vector__last(&output->segments);
}

struct strbuf *record_output__records(struct record_output *output)
{
	return output->writer ? writer__records(output->writer)
			      : &record_output__segment(output)->records;
}

/* What the records that wait will take is only known if they are not to be compressed. */
struct error *record_output__flush_if_full(struct record_output *output)
{
	const struct recorder_options *options = output->options;

	if (!output->writer)
		return NULL;
	output->is_full = options->most_bytes &&
			  output->earlier_files_bytes + writer__size(output->writer) +
					  (options->compression_level
						   ? 0
						   : record_output__records(output)->count) >=
				  options->most_bytes;
	return explain(output, writer__flush_if_full(output->writer));
}

bool record_output__is_full(const struct record_output *output)
{
	return output->is_full;
}

void record_output__mark_objects(const struct record_output *output, bool *is_used)
{
	vector__for_each(segment, &output->segments)
		vector__for_each(frame, &segment->capture.frames)
			is_used[frame->key.object] = true;
}

static void begin_segment(struct record_output *output)
{
	const struct run_segment *latest = record_output__segment(output);
	struct run_segment *segment = vector__push(
		&output->segments, { .lost_before = latest->lost_before + latest->quality.lost });

	machine__synthesize(output->setup.machine,
			    &(struct record_builder){ &segment->opening,
						      output->setup.header->events.data[0] });
}

static void forget_oldest_segment(struct record_output *output)
{
	run_segment__exit(&output->segments.data[0]);
	vector__splice(&output->segments, 0, 1, 0);
}

static u64 bytes_in_flight(const struct record_output *output)
{
	u64 bytes = 0;

	vector__for_each(segment, &output->segments)
		bytes += segment->records.count;
	return bytes;
}

static bool fly_on(struct record_output *output)
{
	u64 most_bytes = output->options->most_bytes ?: DEFAULT_FLIGHT_BYTES;

	while (output->segments.count > 1 && record_output__segment(output)->records.count &&
	       bytes_in_flight(output) > most_bytes)
		forget_oldest_segment(output);
	if (record_output__segment(output)->records.count <= most_bytes / SEGMENTS_PER_FLIGHT)
		return false;
	begin_segment(output);
	return true;
}

struct error *record_output__end_round(struct record_output *output, bool is_asked, bool *has_begun)
{
	const struct recorder_options *options = output->options;
	bool is_due = is_asked || clock__now_ns() >= output->switch_at_ns;

	if (options->overwrites) {
		*has_begun = fly_on(output);
		return is_due ? complete_file_midway(output) : NULL;
	}
	TRY(explain(output, writer__end_round(output->writer)));
	is_due |= options->rotation.every_bytes && record_output__segment(output)->first_ns &&
		  writer__size(output->writer) >= options->rotation.every_bytes;
	*has_begun = is_due && options->rotation.is_wanted && !output->is_full;
	if (!*has_begun)
		return NULL;
	TRY(complete_file_midway(output));
	begin_segment(output);
	forget_oldest_segment(output);
	return begin_growing_file(output);
}

struct error *record_output__finish(struct record_output *output)
{
	return complete_file(output, output->options->rotation.is_wanted);
}

const struct recording_summary *record_output__summary(const struct record_output *output)
{
	return &output->setup.summary;
}
