#include "util/pipeline/session.h"

#include "util/base/clock.h"
#include "util/data/heap.h"
#include "util/event/formats.h"
#include "util/hist/wait-parts.h"
#include "util/runtime/runtime.h"
#include "util/symbol/kernel.h"
#include "util/symbol/object-jit.h"

/* Small enough that what was read is still in the cache when it is folded. */
#define BATCH_BYTES_PER_WORKER (512 * KIB)
/* From this size on, huge pages save more in faults than they take to clear. */
#define LARGE_RECORDING (1 * MIB)
/* How far perf's clock may be from the monotonic one, or a first sample from the start. */
#define CLOCK_SLACK_NS (60 * NSEC_PER_SEC)

static void check_new_formats(struct session *session)
{
	if (session->header->tracing_data.count == session->checked_tracing_size)
		return;
	session->checked_tracing_size = session->header->tracing_data.count;

	size_t nr_erased = formats__erase_damaged(session->header);

	if (nr_erased)
		notice("%zu damaged tracepoint format%s left out", nr_erased,
		       text__plural(nr_erased));
}

static struct batch *read_batch(struct session *session)
{
	if (session->live)
		return live__next(session->live);

	struct batch *batch = reader__next(session->reader);

	if (reader__input(session->reader)->is_pipe_format)
		check_new_formats(session);
	return batch;
}

static struct session *create(void)
{
	struct session *session = NEW(struct session);

	session->pool = pool__new();
	return session;
}

/* The file's modification time is only a fallback, since copying the file changes it. */
static u64 end_of_recording(const struct session *session)
{
	const struct header *header = session->header;

	if (header->clock.wall_ns && header->sample_time.last_ns)
		return header->sample_time.last_ns + header__to_wall_ns(header);
	return reader__input(session->reader)->modified_ns;
}

/*
 * Or a time before it; 0 if unknown. perf seldom notes the wall clock, but it creates its file
 * first. That time holds only if the file is no copy: it must have been written for as long as its
 * samples last, and when this machine's clock read what they say.
 */
static u64 start_of_recording(const struct session *session)
{
	const struct header *header = session->header;
	const struct input *input = reader__input(session->reader);
	u64 duration_ns = header->sample_time.last_ns - header->sample_time.first_ns;
	u64 first_ns =
		clock__read_ns(CLOCK_REALTIME) - clock__now_ns() + header->sample_time.first_ns;

	if (header->clock.wall_ns)
		return header->clock.wall_ns;
	if (!duration_ns || input->created_ns + duration_ns > input->modified_ns ||
	    MAX(first_ns, input->created_ns) - MIN(first_ns, input->created_ns) > CLOCK_SLACK_NS)
		return 0;
	return MIN(first_ns, input->created_ns);
}

struct error *session__open(const struct session_options *options, struct session **opened)
{
	AUTO(session) *session = create();

	struct reader_options reading = options->reader;

	reading.pool = session->pool;
	reading.batch_size = pool__size(session->pool) * BATCH_BYTES_PER_WORKER *
			     (options->names_each_batch ? 2 : 1);
	TRY(reader__open(&reading, &session->reader));
	if (reader__input(session->reader)->file_size >= LARGE_RECORDING)
		pool__prefer_huge_pages(session->pool);
	session->header = reader__header(session->reader);
	check_new_formats(session);
	if (reader__input(session->reader)->is_pipe_format) {
		while ((session->first = read_batch(session)) && !session->header->events.count)
			;
		if (!session->header->events.count)
			return reader__verdict(session->reader);
	}
	session->arch = session->header->arch ? arch__by_name(session->header->arch) : arch__host();
	session->objects = object_set__new(&options->symbols, session->header, false);
	session->objects->file_owner = reader__input(session->reader)->owner;
	session->objects->recorded_since_ns = start_of_recording(session);
	session->objects->recorded_until_ns = end_of_recording(session);
	session->objects->jit_quirks = &runtimes_jit_quirks;
	session->cfi = cfi_store__new();
	session->machine = machine__new(session->objects);
	session->machine->keeps_dead_threads = options->keeps_dead_threads;
	*opened = TAKE(session);
	return NULL;
}

struct error *session__open_live(struct live_options *options, const struct symbol_options *symbols,
				 struct session **opened)
{
	AUTO(session) *session = create();

	TRY(live__open(options, symbols, session->pool, &session->live));
	session->header = live__header(session->live);
	session->arch = arch__host();
	session->machine = live__machine(session->live);
	session->objects = session->machine->objects;
	session->cfi = live__cfi(session->live);
	*opened = TAKE(session);
	return NULL;
}

void session__delete(struct session *session)
{
	if (!session)
		return;
	if (!session->live) {
		cfi_store__delete(session->cfi);
		machine__delete(session->machine);
		object_set__delete(session->objects);
	}
	live__delete(session->live);
	reader__delete(session->reader);
	pool__delete(session->pool);
	free(session);
}

struct batch *session__next(struct session *session)
{
	struct batch *batch = session->first ? TAKE(session->first) : read_batch(session);

	if (!batch)
		return NULL;
	if (!session->live)
		machine__apply(session->machine, batch);
	/* The programs may still be running, and a sample is tied to its code as it is read. */
	if (session->live || !reader__input(session->reader)->file_size)
		object_set__keep_up_with_jit_code(session->objects);
	return batch;
}

void session__expect_names(struct session *session, const struct batch *batch)
{
	for (size_t i = 0; !session->has_met_kernel && i < batch->samples.count; i++) {
		session->has_met_kernel =
			record__cpumode(batch->samples.data[i].record) == PERF_RECORD_MISC_KERNEL;
		if (session->has_met_kernel)
			kernel_symbols__preload(session->objects, session->pool);
	}
}

const struct scan_counts *session__counts(const struct session *session)
{
	return session->live ? live__counts(session->live) : reader__counts(session->reader);
}

/* It takes an extra pass. */
static struct error *find_sample_times(const struct reader_options *options,
				       struct recorded_times *times)
{
	AUTO(reader) *reader = NULL;
	struct sample sample;

	if (text__equal(options->path, "-"))
		return error__remedy(
			error__usage("--time cannot take percentages or times of day of a pipe"),
			"Give times in seconds.");
	TRY(reader__open(&(struct reader_options){ .path = options->path,
						   .force = options->force,
						   .batch_size = BATCH_BYTES_PER_WORKER },
			 &reader));
	times->first_ns = UINT64_MAX;
	for (const struct batch *batch; (batch = reader__next(reader));) {
		vector__for_each(entry, &batch->samples) {
			u64 start_ns = entry->when;

			if (event__is_off_cpu(entry->event)) {
				entry__decode(entry, &sample);
				if (!sample__is_interval(&sample))
					continue;
				start_ns = wait__start_ns(&sample);
			}
			times->first_ns = MIN(times->first_ns, start_ns);
			times->last_ns = MAX(times->last_ns, entry->when);
		}
		vector__for_each(entry, &batch->side_band)
			if (record__is_heap_change(entry->record))
				times->last_ns = MAX(times->last_ns, entry->when);
	}
	times->first_ns = MIN(times->first_ns, times->last_ns);
	return NULL;
}

static struct error *anchor_times(const struct header *header, const struct reader_options *options,
				  time_ranges *ranges)
{
	struct recorded_times recorded = { .first_ns = MIN(header->sample_time.first_ns,
							   header->sample_time.last_ns),
					   .last_ns = header->sample_time.last_ns,
					   .to_wall_ns = header__to_wall_ns(header) };

	if (time_ranges__have_form(ranges, RANGE_IN_TIMES_OF_DAY))
		TRY(header__check_clock(header));
	/*
	 * Not every header has the samples' times. A wait begins before its sample, and an
	 * allocation ends after it.
	 */
	if (!recorded.last_ns || event_table__has_waits(&header->events) ||
	    event_table__find_heap(&header->events))
		TRY(find_sample_times(options, &recorded));
	return time_ranges__anchor(ranges, &recorded);
}

struct error *session__prepare_filter(struct session *session,
				      const struct session_options *options, struct filter *filter)
{
	u64 fields = event_table__sample_types(&session->header->events);

	if (filter->cpus.count && !(fields & PERF_SAMPLE_CPU))
		return error__remedy(error__new("the samples do not say which CPU they are from"),
				     "With perf, record with --sample-cpu.");
	if (filter->times.count && !(fields & PERF_SAMPLE_TIME))
		return error__remedy(error__new("the samples have no times"),
				     "With perf, record with -T.");
	if (time_ranges__are_in_seconds(&filter->times))
		return NULL;
	return anchor_times(session->header, &options->reader, &filter->times);
}
