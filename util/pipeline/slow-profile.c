#include "util/pipeline/slow-profile.h"

#include "util/data/coverage.h"
#include "util/data/reader.h"
#include "util/data/wait.h"
#include "util/data/writer.h"

#include <math.h>

struct interval {
	u64 start, end;
};

/* Once they are merged, they ascend and do not touch. */
typedef VECTOR(struct interval) intervals;

struct goroutine_id {
	u64 pid, goroutine;
};

struct slow_thread {
	s32 pid;
	intervals slow;
	bool has_goroutines; /* then its intervals are known only roughly */
	u64 sampled_ns, waited_ns;
	u64 last_sample_ns;
};

struct cutter {
	MAP(s32, struct slow_thread) threads;
	MAP(struct goroutine_id, intervals) goroutines;
	const struct event *clock;
	struct strbuf *out;
	struct slow_profile_summary *summary;
};

static void cutter__exit(struct cutter *cutter)
{
	vector__for_each(thread, &cutter->threads)
		vector__free(&thread->value.slow);
	vector__for_each(goroutine, &cutter->goroutines)
		vector__free(&goroutine->value);
	map__free(&cutter->threads);
	map__free(&cutter->goroutines);
}

/* Returns their length. */
static u64 intervals__merge(intervals *list)
{
	size_t count = 0;
	u64 length = 0;

	vector__sort_by(list, start);
	vector__for_each(next, list) {
		if (!count || next->start > list->data[count - 1].end)
			list->data[count++] = *next;
		list->data[count - 1].end = MAX(list->data[count - 1].end, next->end);
	}
	list->count = count;
	vector__for_each(interval, list)
		length += interval->end - interval->start;
	return length;
}

/* Appends the parts of `whole` that lie in the list, and returns their length. */
static u64 intervals__clip(const intervals *list, struct interval whole, intervals *parts)
{
	u64 length = 0;

	for (size_t i = MAX(vector__rank(list, start, whole.start), 1) - 1;
	     i < list->count && list->data[i].start < whole.end; i++) {
		struct interval part = { .start = MAX(list->data[i].start, whole.start),
					 .end = MIN(list->data[i].end, whole.end) };

		if (part.start < part.end) {
			vector__push(parts, part);
			length += part.end - part.start;
		}
	}
	return length;
}

static struct slow_thread *thread_of(struct cutter *cutter, s32 pid, s32 tid)
{
	struct slow_thread *thread = map__at(&cutter->threads, tid);

	thread->pid = pid;
	return thread;
}

static void add_calls(struct cutter *cutter, const struct function_times *times)
{
	struct slow_profile_summary *summary = cutter->summary;

	vector__for_each(slow, &times->slow) {
		summary->nr_calls += slow->spans.count;
		vector__for_each(span, &slow->spans) {
			intervals *list = span->goroutine
						  ? map__at(&cutter->goroutines,
							    { .pid = (u64)span->pid,
							      .goroutine = span->goroutine })
						  : &thread_of(cutter, span->pid, span->tid)->slow;

			vector__push(list, { .start = span->start_ns, .end = span->end_ns });
		}
	}
	vector__for_each(thread, &cutter->threads)
		summary->calls_ns += intervals__merge(&thread->value.slow);
	vector__for_each(goroutine, &cutter->goroutines)
		summary->calls_ns += intervals__merge(&goroutine->value);
}

/* A goroutine's calls become those of the threads that ran it. */
static void add_turns(struct cutter *cutter, const struct goroutine_turns *turns)
{
	vector__for_each(turn, &turns->all) {
		const intervals *slow =
			map__find(&cutter->goroutines,
				  { .pid = (u64)turn->pid, .goroutine = turn->goroutine });

		if (!slow)
			continue;

		struct slow_thread *thread = thread_of(cutter, turn->pid, turn->tid);

		thread->has_goroutines = true;
		intervals__clip(slow,
				(struct interval){ .start = turn->start_ns, .end = turn->end_ns },
				&thread->slow);
	}
	vector__for_each(thread, &cutter->threads)
		intervals__merge(&thread->value.slow);
}

/*
 * Without root, a preempted thread's wait has the stack of its last sample, which may be outside.
 */
static bool has_foreign_stack(const struct cutter *cutter, const struct slow_thread *thread,
			      const struct sample *sample, const struct interval *part)
{
	return cutter->clock->attr.exclude_kernel && !event__is_blocked(sample->event) &&
	       thread->last_sample_ns < vector__find_range(&thread->slow, part->start)->start;
}

static void add_wait(struct cutter *cutter, struct slow_thread *thread, const struct sample *sample)
{
	const struct wait whole = wait__decode(sample);
	struct interval extent = { .start = wait__is_sum(&whole) ? whole.since_ns : whole.start_ns,
				   .end = whole.end_ns };
	AUTO_VECTOR intervals parts = { 0 };

	intervals__clip(&thread->slow, extent, &parts);
	vector__for_each(part, &parts) {
		/* A sum's waits are taken to be spread evenly. */
		double share =
			(double)(part->end - part->start) / (double)(extent.end - extent.start);
		u64 part_ns = (u64)llround(share * (double)sample->period);
		struct wait wait = whole;
		struct sample own = *sample;
		u16 misc = sample->record->misc;

		wait.since_ns = part->start;
		wait.end_ns = part->end;
		wait.start_ns = part->end - MIN(part_ns, part->end - part->start);
		wait.nr_ended =
			wait__is_sum(&whole) ? (u32)lround(share * whole.nr_ended) : whole.nr_ended;
		if (has_foreign_stack(cutter, thread, sample, part)) {
			own.ip = own.chain_length = 0;
			misc = PERF_RECORD_MISC_USER | STACK_MISSED << STACK_STATE_SHIFT;
		}
		if (wait.start_ns < wait.end_ns)
			wait__encode(&wait, own, misc, cutter->out);
		thread->waited_ns += wait.end_ns - wait.start_ns;
	}
}

/* A wakeup goes with the wait that it ends. */
static void add_sample(struct cutter *cutter, const struct entry *entry)
{
	struct sample sample;

	entry__decode(entry, &sample);

	bool is_wakeup = event__has_wakeups(sample.event);
	struct slow_thread *thread = map__find(
		&cutter->threads, is_wakeup ? wakeup__decode(&sample).woken_tid : sample.tid);

	if (thread && event__is_off_cpu(sample.event)) {
		add_wait(cutter, thread, &sample);
	} else if (thread && vector__find_range(&thread->slow, sample.time_ns)) {
		strbuf__add(cutter->out, entry->record, entry->record->size);
		thread->sampled_ns += is_wakeup ? 0 : sample.period;
		thread->last_sample_ns = sample.time_ns;
	}
}

/*
 * Where the kernel may not be sampled, its time is what the samples and the waits leave over. Each
 * call can be off by a sample, so only what stands out from that is believed.
 */
static void add_kernel_time(struct cutter *cutter, s32 tid, struct slow_thread *thread, u64 time_ns)
{
	const struct perf_event_attr *clock = &cutter->clock->attr;
	u64 period = clock->freq ? NSEC_PER_SEC / clock->sample_freq : clock->sample_period;
	u64 slow_ns = intervals__merge(&thread->slow);
	u64 left_ns = slow_ns - MIN(slow_ns, thread->sampled_ns + thread->waited_ns);

	if (clock->exclude_kernel && !thread->has_goroutines && thread->slow.count &&
	    (double)left_ns > (double)period * (1 + sqrt((double)thread->slow.count))) {
		record_builder__add_coverage(
			&(struct record_builder){
				.out = cutter->out,
				.event = cutter->clock,
				.trailer = { .time_ns = time_ns, .pid = thread->pid, .tid = tid } },
			(struct coverage_record){ .since_ns = thread->slow.data[0].start,
						  .cpu_time_ns = left_ns,
						  .period = period,
						  .nr_samples = (u32)(left_ns / period),
						  .kind = TIME_IN_KERNEL });
		cutter->summary->in_kernel_ns += left_ns;
	}
	thread->slow.count = 0;
}

static void add_side_band(struct cutter *cutter, const struct entry *entry)
{
	const struct record *record = entry->record;

	/* These tell of whole threads, and so would not fit. */
	if (record__is_coverage(record) || record->type == PERF_RECORD_SWITCH ||
	    record->type == PERF_RECORD_SWITCH_CPU_WIDE)
		return;
	if (record->type == PERF_RECORD_EXIT) {
		s32 tid = task_record__decode(record).tid;
		struct slow_thread *thread = map__find(&cutter->threads, tid);

		/* Unless its id is used again. */
		if (thread && thread->slow.count &&
		    vector__last(&thread->slow)->end <= entry->when &&
		    cutter->clock->attr.exclude_kernel)
			add_kernel_time(cutter, tid, thread, entry->when);
	}
	strbuf__add(cutter->out, record, record->size);
}

static struct error *copy_records(struct cutter *cutter, struct reader *reader,
				  struct writer *writer)
{
	u64 latest_ns = 0;

	for (struct batch *batch; (batch = reader__next(reader));) {
		vector__for_each(entry, batch__in_order(batch)) {
			latest_ns = entry->when;
			if (entry->record->type == PERF_RECORD_SAMPLE)
				add_sample(cutter, entry);
			else
				add_side_band(cutter, entry);
			TRY(writer__flush_if_full(writer));
		}
	}
	vector__for_each(thread, &cutter->threads) {
		add_kernel_time(cutter, thread->key, &thread->value, latest_ns);
		cutter->summary->sampled_ns += thread->value.sampled_ns;
		cutter->summary->waited_ns += thread->value.waited_ns;
	}
	return reader__verdict(reader);
}

struct error *slow_profile__write(const char *whole_path, const struct function_times *times,
				  const struct goroutine_turns *turns, struct output *output,
				  struct slow_profile_summary *summary)
{
	const struct reader_options options = {
		.path = whole_path, .force = true, .batch_size = MIB, .in_order = true
	};
	SCOPED(cutter) cutter = { .summary = summary };
	AUTO(reader) *reader = NULL;

	add_calls(&cutter, times);
	add_turns(&cutter, turns);
	TRY(reader__open(&options, &reader));

	AUTO(writer) *writer = writer__new(output, reader__header(reader), 0);

	feature_set__add(&reader__header(reader)->features, FEATURE_PROF_SLOW_CALLS);
	cutter.clock = reader__header(reader)->events.data[0];
	cutter.out = writer__records(writer);
	TRY(writer__begin(writer));
	TRY(copy_records(&cutter, reader, writer));
	TRY(writer__finish(writer));
	return output__put_in_place(output);
}
