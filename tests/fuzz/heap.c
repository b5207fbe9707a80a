/* What a process writes into its heap channel, and the records that are made of it. */
#include "fuzz.h"

#include "util/data/heap.h"
#include "util/live/heap.h"
#include "util/runtime/readings.h"
#include "util/sampler/heap/messages.h"

/* The words of the stack stand in for the frames that unwinding would find. */
static void finish(struct observer *watch, const struct sample *raw, struct strbuf *out)
{
	AUTO_VECTOR u64_vector chain = { 0 };

	vector__append(&chain, raw->stack, raw->stack_size / sizeof(u64));
	watch->operations->on_sample(watch,
				     &(struct finished_sample){ .raw = raw,
								.chain = chain.data,
								.chain_length = chain.count },
				     out);
}

/* Nothing is freed that is not held. */
static void check(const struct event *event, const struct strbuf *records)
{
	AUTO_MAP MAP(u64, u64) held = { 0 };

	records__for_each(record, records, 0) {
		struct heap_allocation allocation;
		struct heap_change change;
		struct sample sample;

		if (record->type == PERF_RECORD_SAMPLE) {
			REQUIRE(sample__decode(&sample, event, record) &&
				heap_allocation__decode(&allocation, &sample));
			*map__at(&held, allocation.id) = allocation.bytes;
			continue;
		}
		REQUIRE(heap_change__decode(&change, event, record));

		u64 *left = map__find(&held, change.id);

		REQUIRE(left && (change.kind == HEAP_SHRUNK ? change.bytes < *left
							    : change.bytes == *left));
		*left -= change.bytes;
	}
}

int LLVMFuzzerTestOneInput(const u8 *bytes, size_t size)
{
	SCOPED(event_table) raw_events = { 0 };
	SCOPED(event_table) events = { 0 };
	SCOPED(strbuf) raw = { 0 };
	SCOPED(strbuf) finished = { 0 };
	struct event *notes, *readings;
	struct observer *watch;

	REQUIRE(!heap_notes__add_event(&raw_events, CLOCK_MONOTONIC, HEAP_REGISTERS_MASK, &notes) &&
		!readings__add_event(&raw_events, &readings) &&
		!heap_watch__new(&(struct heap_watch_setup){ .events = &events, .interval = 4096 },
				 &watch));
	message_decoder__decode(&(struct message_decoder){ .notes = notes,
							   .readings = readings,
							   .pid = 1,
							   .knows_tids = true,
							   .library = { .start = 1, .end = 256 },
							   .now_ns = 1000 },
				cursor__over(bytes, size), &raw);
	records__for_each(record, &raw, 0) {
		struct sample sample;

		REQUIRE(sample__decode(&sample, event_table__of(&raw_events, record), record));
		finish(watch, &sample, &finished);
	}
	check(events.data[0], &finished);
	watch->operations->release(watch);
	return 0;
}
