#include "util/data/reader.h"

#include "util/base/file.h"
#include "util/base/progress.h"

#include <sys/stat.h>

struct part {
	struct stream *stream; /* NULL once it has ended */
	const char *path;
	u64 latest; /* how far in time the scan had got when it last read from here */
};

/* Jobs that each make one more batch while an earlier one is used. */
struct read_ahead {
	size_t lead; /* how many there are; 0 until they start */
	struct pool_job jobs[LONGEST_LEAD];
	pthread_mutex_t lock; /* lets one of them at the reader */
	struct batch *made[LONGEST_LEAD + 1];
	size_t nr_made, nr_taken;
};

struct reader {
	struct read_ahead ahead;
	struct reader_options options;
	struct header header;
	struct input input;
	struct scan *scan;
	VECTOR(struct part) parts;
	struct progress progress;
	struct error *damage;
	bool ended;
};

static const char *display_name(const char *path)
{
	return text__equal(path, "-") ? "standard input" : path;
}

static struct error *open_parts(struct reader *reader)
{
	struct input *input = &reader->input;
	struct stream *first = stream__new(TAKE_FD(input->fd), input->data.offset, input->data.size,
					   reader->scan, &reader->header);
	u64 total = input->file_size;

	vector__push(&reader->parts,
		     { .stream = first, .path = display_name(reader->options.path), .latest = 0 });
	vector__for_each(path, &input->parts) {
		int fd = file__open_regular(*path);
		struct stat status;

		if (fd < 0 || fstat(fd, &status) != 0)
			return error__system(errno, "cannot open %s", *path);
		total += (u64)status.st_size;
		vector__push(&reader->parts, { .stream = stream__new(fd, 0, (u64)status.st_size,
								     reader->scan, &reader->header),
					       .path = *path,
					       .latest = 0 });
	}
	progress__start(&reader->progress, "Reading samples", total, true);
	return NULL;
}

struct error *reader__open(const struct reader_options *options, struct reader **opened)
{
	AUTO(reader) *reader = NEW(struct reader);

	reader->options = *options;
	reader->scan = scan__new(&reader->header);
	scan__keep_samples_if(reader->scan, options->wants_samples);
	TRY(error__prefix(
		input__open(&reader->input, options->path, options->force, &reader->header), "%s",
		display_name(options->path)));
	TRY(open_parts(reader));
	*opened = TAKE(reader);
	return NULL;
}

static void stop_reading_ahead(struct read_ahead *ahead)
{
	array__for_each(job, ahead->jobs)
		pool_job__cancel(job);
}

void reader__delete(struct reader *reader)
{
	if (!reader)
		return;
	stop_reading_ahead(&reader->ahead);
	progress__exit(&reader->progress);
	vector__for_each(part, &reader->parts)
		stream__delete(part->stream);
	vector__free(&reader->parts);
	scan__delete(reader->scan);
	input__exit(&reader->input);
	header__exit(&reader->header);
	error__delete(reader->damage);
	free(reader);
}

struct header *reader__header(struct reader *reader)
{
	return &reader->header;
}

const struct input *reader__input(const struct reader *reader)
{
	return &reader->input;
}

const struct scan_counts *reader__counts(const struct reader *reader)
{
	return scan__counts(reader->scan);
}

/* Reading from whichever part lags keeps them all near one time. */
static struct part *lagging_part(struct reader *reader)
{
	struct part *lagging = NULL;

	vector__for_each(part, &reader->parts)
		if (part->stream && (!lagging || part->latest < lagging->latest))
			lagging = part;
	return lagging;
}

static void end_part(struct reader *reader, struct part *part, struct error *error, bool early)
{
	u64 offset = stream__offset(part->stream);

	if (error)
		error = error__prefix(error, "%s is damaged at offset %#" PRIx64, part->path,
				      offset);
	else if (early && !reader->input.is_unfinished)
		error = error__new("%s is truncated: its records stop at offset %#" PRIx64,
				   part->path, offset);
	reader->damage = error__first(
		reader->damage, error__remedy(error, "Only what comes before that could be read."));
	stream__delete(TAKE(part->stream));
}

static enum stream_status read_block(struct reader *reader, struct part *part)
{
	enum stream_status status;
	u64 nr_read = 0;
	struct error *error =
		stream__step(part->stream, reader->options.observer, &status, &nr_read);

	part->latest = scan__latest_added(reader->scan);
	progress__advance(&reader->progress, nr_read);
	if (error || status >= STREAM_ENDED)
		end_part(reader, part, error, status == STREAM_ENDED_EARLY);
	return status;
}

static struct batch *make_batch(struct reader *reader)
{
	u64 enough = scan__counts(reader->scan)->bytes + reader->options.batch_size;

	if (reader->ended)
		return NULL;
	for (struct part *part; (part = lagging_part(reader));) {
		bool paused = read_block(reader, part) == STREAM_PAUSED;

		if ((paused || scan__counts(reader->scan)->bytes >= enough) &&
		    scan__can_release(reader->scan))
			return scan__release(reader->scan);
	}
	reader->ended = true;
	progress__exit(&reader->progress);
	scan__end_input(reader->scan);
	return scan__release(reader->scan);
}

static void read_ahead(void *context)
{
	struct reader *reader = context;
	struct read_ahead *ahead = &reader->ahead;
	LOCK(&ahead->lock);
	struct batch *batch = make_batch(reader);

	if (batch && reader->options.in_order)
		batch__in_order(batch);
	ahead->made[ahead->nr_made++ % COUNT_OF(ahead->made)] = batch;
}

/* In a pipe, any record may change the header while the last batch is still in use. */
static bool may_read_ahead(const struct reader *reader)
{
	return reader->options.pool && !reader->ended && !reader->input.is_pipe_format &&
	       !reader->options.observer;
}

struct batch *reader__next(struct reader *reader)
{
	struct read_ahead *ahead = &reader->ahead;

	if (ahead->lead) {
		struct pool_job *oldest = &ahead->jobs[ahead->nr_taken % ahead->lead];

		pool_job__wait(oldest);
		pool_job__start(oldest, reader->options.pool, read_ahead, reader);
		return ahead->made[ahead->nr_taken++ % COUNT_OF(ahead->made)];
	}

	struct batch *batch = make_batch(reader);

	if (may_read_ahead(reader)) {
		ahead->lead = reader->options.is_used_serially ? LONGEST_LEAD : 1;
		scan__run_ahead(reader->scan, ahead->lead);
		pthread_mutex_init(&ahead->lock, NULL);
		for (size_t i = 0; i < ahead->lead; i++)
			pool_job__start(&ahead->jobs[i], reader->options.pool, read_ahead, reader);
	}
	return batch;
}

struct error *reader__verdict(struct reader *reader)
{
	stop_reading_ahead(&reader->ahead);

	const char *name = display_name(reader->options.path);
	u64 orphans = reader__counts(reader)->orphans, foreign = reader__counts(reader)->foreign;

	if (reader->input.is_unfinished)
		notice("%s was cut short: its recorder did not finish, so the last moments are missing and names come from the binaries on this machine",
		       name);
	if (header__has(&reader->header, FEATURE_AUXTRACE))
		hint("%s holds a hardware trace, which prof does not decode: only its ordinary samples are used",
		     name);
	if (foreign)
		hint("skipped %" PRIu64 " record%s of a type that perf does not define", foreign,
		     text__plural(foreign));
	if (orphans)
		notice("%" PRIu64 " sample%s of no known event left out", orphans,
		       text__plural(orphans));
	if (!reader->damage && reader->ended && !reader->header.events.count)
		return error__new("%s is truncated: it ends before it describes any event", name);
	return error__first(TAKE(reader->damage),
			    error__prefix(TAKE(reader->input.damage), "%s", name));
}
