#include "util/record/record-output.h"

#include "util/base/clock.h"
#include "util/record/recording-file.h"

#define DEFAULT_FLIGHT_BYTES (16 * MIB)
#define NEVER UINT64_MAX

enum {
	/* A flight recorder drops a whole segment at a time. */
	SEGMENTS_PER_FLIGHT = 8
};

struct record_output {
	struct record_output_setup setup;
	const struct recorder_options *options;
	struct feature_set first_features; /* those that are known before any record is */
	segment_list segments;		   /* only a flight recorder has several */

	struct recording_file file; /* closed while a flight recorder waits */
	struct rotation rotation;
	u64 switch_at_ns;
	u64 earlier_files_bytes;
	bool is_full;
	bool is_failing; /* the latest snapshot could not be written */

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

static struct error *create_file(struct record_output *output, const char *path,
				 enum output_kind kind)
{
	struct output_options options = {
		.path = path,
		.kind = kind,
		.mode = 0600,
		.started_ns = output->options->started_ns,
	};

	return output__create(&output->file.output, &options);
}

struct error *record_output__open(const struct record_output_setup *setup,
				  struct record_output **opened)
{
	const struct recorder_options *options = setup->options;
	struct record_output *output = *opened = NEW(struct record_output);

	*output = (struct record_output){ .setup = *setup, .options = options };
	vector__resize(&output->segments, 1);
	TRY(check(options));
	TRY(create_file(output, options->path, OUTPUT_RECORDING));
	if ((options->rotation.is_wanted || options->overwrites) && !output->file.output.temporary)
		return error__remedy(
			error__usage("--%s makes several files, which a pipe or device cannot hold",
				     options->overwrites ? "overwrite" : "switch-output"),
			"Name a file with -o.");
	if (options->overwrites)
		recording_file__exit(&output->file);
	return NULL;
}

void record_output__delete(struct record_output *output)
{
	if (!output)
		return;
	recording_file__exit(&output->file);
	segment_list__exit(&output->segments);
	rotation__exit(&output->rotation);
	run_segment__exit(&output->whole);
	free(output->completed_path);
	free(output);
}

static struct error *begin_file(struct record_output *output)
{
	output->setup.header->features = output->first_features;
	return recording_file__begin(&output->file, output->setup.header,
				     output->options->compression_level,
				     &output->segments.data[0].synthesized);
}

/* For a file that gets its records as they come, and can be read meanwhile. */
static struct error *begin_growing_file(struct record_output *output)
{
	TRY(begin_file(output));
	return output__put_in_place(&output->file.output);
}

/* Adds the names of its functions, gives it its final name, and closes it. */
static struct error *complete_file(struct record_output *output, bool is_dated)
{
	struct recording_file *file = &output->file;
	struct header *header = output->setup.header;
	struct recording_summary *summary = &output->setup.summary;
	struct run_segment *whole = &output->whole;
	AUTO_VECTOR outlined_frames frames = { 0 };

	run_segment__exit(whole);
	vector__for_each(segment, &output->segments)
		run_segment__add_up(whole, segment);
	header->sample_time = (typeof(header->sample_time)){ .first_ns = whole->first_ns,
							     .last_ns = whole->last_ns };
	if (whole->first_ns)
		feature_set__add(&header->features, FEATURE_SAMPLE_TIME);
	sampled_addresses__store_names(&whole->addresses, &output->setup.naming, header, &frames);
	quality__add_outlines(&whole->quality, &whole->outlines, &frames, output->setup.machine);
	TRY(recording_file__finish(file));
	TRY(is_dated ? rotation__add(&output->rotation, &file->output,
				     output->options->rotation.most_files)
		     : output__put_in_place(&file->output));

	free(output->completed_path);
	summary->path = output->completed_path = xstrdup(file->output.path);
	summary->size = writer__size(file->writer);
	summary->is_full = output->is_full;
	summary->is_displaced = file->output.is_displaced;
	summary->quality = &whole->quality;
	output->earlier_files_bytes += summary->size;
	recording_file__exit(file);
	return NULL;
}

static void plan_switch(struct record_output *output)
{
	u64 every_ns = output->options->rotation.every_ns;

	output->switch_at_ns = every_ns ? clock__now_ns() + every_ns : NEVER;
}

static void announce(const struct record_output *output)
{
	if (output->options->announce)
		output->options->announce(record_output__summary(output));
}

static void begin_segment(struct record_output *output)
{
	segment_list__begin_next(&output->segments, output->setup.machine,
				 output->setup.header->events.data[0]);
	if (output->setup.on_segment)
		output->setup.on_segment(output->setup.context, record_output__segment(output));
}

static struct error *switch_files(struct record_output *output)
{
	TRY(complete_file(output, true));
	plan_switch(output);
	announce(output);
	begin_segment(output);
	segment_list__drop_oldest(&output->segments);
	TRY(create_file(output, output->options->path, OUTPUT_NEW_RECORDING));
	return begin_growing_file(output);
}

/* The flight recorder */

static struct error *write_snapshot(struct record_output *output, const char *path,
				    enum output_kind kind, bool is_dated)
{
	TRY(create_file(output, path, kind));
	TRY(begin_file(output));
	vector__for_each(segment, &output->segments) {
		strbuf__add(writer__records(output->file.writer), segment->records.data,
			    segment->records.count);
		TRY(recording_file__end_round(&output->file));
	}
	return complete_file(output, is_dated);
}

/* Writes a snapshot that failed to the temporary folder, and says so in the error's remedy. */
static bool rescue_snapshot(struct record_output *output, struct error **failure)
{
	AUTO_FREE char *path = format_new("%sprof-snapshot-%d.data", choose_tmpdir(), getpid());
	AUTO(error) *error = write_snapshot(output, path, OUTPUT_NEW_RECORDING, false);

	recording_file__exit(&output->file);
	if (!error)
		*failure = error__remedy(*failure, "The snapshot is in %s instead.",
					 output->completed_path);
	return !error;
}

/* Of several failures in a row only the first is rescued, or they would fill that disk too. */
static void take_snapshot(struct record_output *output)
{
	AUTO(error) *error =
		write_snapshot(output, output->options->path, OUTPUT_NEW_RECORDING, true);

	recording_file__exit(&output->file);
	if (error && !output->is_failing)
		rescue_snapshot(output, &error);
	if (error)
		output->options->warn(error);
	else
		announce(output);
	output->is_failing = error;
	plan_switch(output);
}

/* There is no later chance, so if it fits nowhere, the part that was written is kept. */
static struct error *take_last_snapshot(struct record_output *output)
{
	bool is_dated = output->options->rotation.is_wanted;
	struct error *error =
		write_snapshot(output, output->options->path,
			       is_dated ? OUTPUT_NEW_RECORDING : OUTPUT_RECORDING, is_dated);
	SCOPED(recording_file) part = output->file;

	output->file = (struct recording_file){ 0 };
	if (!error || rescue_snapshot(output, &error) || !part.preface_size)
		return error;

	AUTO(error) *unnamed = rotation__add(&output->rotation, &part.output, 0);

	return unnamed ? error
		       : error__remedy(error, "The part that fitted is in %s.", part.output.path);
}

/* Returns whether a new segment has begun. */
static void advance_segments(struct record_output *output)
{
	u64 most_bytes = output->options->most_bytes ?: DEFAULT_FLIGHT_BYTES;

	segment_list__trim(&output->segments, most_bytes);
	if (record_output__segment(output)->records.count > most_bytes / SEGMENTS_PER_FLIGHT)
		begin_segment(output);
}

/* The recorder's calls */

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
	return output->file.writer ? writer__records(output->file.writer)
				   : &record_output__segment(output)->records;
}

/* Buffered records count towards the limit only without compression, when their size is known. */
struct error *record_output__flush_if_full(struct record_output *output)
{
	const struct recorder_options *options = output->options;

	if (!output->file.writer)
		return NULL;
	output->is_full = options->most_bytes &&
			  output->earlier_files_bytes + writer__size(output->file.writer) +
					  (options->compression_level
						   ? 0
						   : record_output__records(output)->count) >=
				  options->most_bytes;
	return recording_file__flush_if_full(&output->file);
}

bool record_output__is_full(const struct record_output *output)
{
	return output->is_full;
}

void record_output__mark_objects(const struct record_output *output, bool *is_used)
{
	vector__for_each(segment, &output->segments) {
		vector__for_each(frame, &segment->addresses.frames)
			is_used[frame->key.object] = true;
		vector__for_each(variable, &segment->addresses.variables)
			is_used[variable->key.object] = true;
	}
}

struct error *record_output__end_round(struct record_output *output)
{
	if (!output->options->overwrites)
		return recording_file__end_round(&output->file);
	advance_segments(output);
	return NULL;
}

bool record_output__is_due(struct record_output *output, bool is_asked)
{
	const struct recorder_options *options = output->options;
	bool is_due = is_asked || clock__now_ns() >= output->switch_at_ns;

	if (options->overwrites)
		return is_due;
	is_due |= options->rotation.every_bytes && record_output__segment(output)->first_ns &&
		  recording_file__has_reached(&output->file, options->rotation.every_bytes);
	return is_due && options->rotation.is_wanted && !output->is_full;
}

struct error *record_output__end_file(struct record_output *output)
{
	if (!output->options->overwrites)
		return output->is_full ? NULL : switch_files(output);
	take_snapshot(output);
	return NULL;
}

struct error *record_output__finish(struct record_output *output)
{
	return output->options->overwrites
		       ? take_last_snapshot(output)
		       : complete_file(output, output->options->rotation.is_wanted);
}

const struct recording_summary *record_output__summary(const struct record_output *output)
{
	return &output->setup.summary;
}
