#include "util/sampler/heap/notes.h"

#include "util/task/thread-memory.h"

struct error *heap_notes__add_event(struct event_table *events, clockid_t clock, u64 registers_mask,
				    struct event **added)
{
	struct perf_event_attr attr = made_up_attr(
		PERF_COUNT_SW_BPF_OUTPUT, PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_RAW |
						  PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER);

	attr.use_clockid = attr.exclude_kernel = attr.exclude_callchain_user = true;
	attr.clockid = clock;
	attr.sample_regs_user = registers_mask;
	attr.sample_stack_user = LARGEST_READ_STACK;
	TRY(event_table__add_made_up(events, &attr, HEAP_NOTES_EVENT, added));
	(*added)->is_internal = true;
	return NULL;
}

void heap_note__encode(const struct heap_note *note, struct sample sample, struct strbuf *out)
{
	sample.raw = (const u8 *)note;
	sample.raw_size = sizeof(*note);
	sample__encode(&sample, PERF_RECORD_MISC_USER, out);
}

bool heap_note__decode(struct heap_note *note, const struct sample *sample)
{
	if (!event__has_heap_notes(sample->event) || sample->raw_size < sizeof(*note))
		return false;
	memcpy(note, sample->raw, sizeof(*note));
	return true;
}
