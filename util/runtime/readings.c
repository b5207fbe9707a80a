#include "util/runtime/readings.h"

static struct perf_event_attr readings__attr(void)
{
	return made_up_attr(PERF_COUNT_SW_BPF_OUTPUT, PERF_SAMPLE_RAW);
}

struct error *readings__add_event(struct event_table *events, struct event **added)
{
	struct perf_event_attr attr = readings__attr();

	TRY(event_table__add_made_up(events, &attr, READINGS_EVENT, added));
	(*added)->is_internal = true;
	return NULL;
}

void reading__encode(const struct reading *reading, const struct event *event,
		     const struct sample *sample, struct strbuf *out)
{
	sample__encode(&(struct sample){ .event = event,
					 .pid = sample->pid,
					 .tid = sample->tid,
					 .cpu = sample->cpu,
					 .time_ns = sample->time_ns,
					 .raw = (const u8 *)reading,
					 .raw_size = sizeof(*reading) + reading->size },
		       PERF_RECORD_MISC_USER, out);
}

struct cursor reading__decode(struct reading *reading, const struct sample *sample)
{
	struct cursor in = cursor__over(sample->raw, sample->raw_size);

	cursor__copy(&in, reading, sizeof(*reading));
	return cursor__split(&in, reading->size);
}

void readings__reset(struct readings *readings)
{
	*readings = (struct readings){ .stack = readings->stack, .frames = readings->frames };
	readings->stack.count = readings->frames.count = 0;
}

static void add_frames(struct readings *readings, enum frames_status status, struct cursor bytes)
{
	vector__append(&readings->frames, bytes.at,
		       cursor__left(&bytes) / sizeof(struct raw_frame));
	readings->has_frames = status == FRAMES_END || status == FRAMES_TOO_DEEP;
	readings->lacks_outer_frames = status == FRAMES_TOO_DEEP;
	readings->failure = readings->has_frames ? SCRIPT_NO_FAILURE : SCRIPT_CHANGING;
}

void readings__add(struct readings *readings, const struct reading *reading, struct cursor bytes)
{
	switch (reading->kind) {
	case READING_STACK:
		if (!readings->stack.count)
			readings->stack_start = reading->value;
		if (reading->value == readings->stack_start + readings->stack.count)
			strbuf__add(&readings->stack, bytes.at, cursor__left(&bytes));
		break;
	case READING_FRAMES:
		add_frames(readings, reading->value, bytes);
		break;
	case READING_SKIPPED:
		readings->skipped_period += reading->value;
		break;
	case READING_REFUSED:
		readings->failure = reading->value;
		break;
	default:
		break;
	}
}

void readings__exit(struct readings *readings)
{
	strbuf__exit(&readings->stack);
	vector__free(&readings->frames);
}
