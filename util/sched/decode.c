#include "util/sched/decode.h"

#include "util/data/wait.h"

struct task_fields {
	struct payload_field tid, priority, comm;
};

struct event_layout {
	enum sched_kind kind;
	struct task_fields task, next;
	struct payload_field state, from_cpu, to_cpu;
	bool is_first_wakeup;
	bool is_of_waits; /* it is one of record --off-cpu, and no tracepoint */
};

struct known_state {
	u64 bits;
	char letter; /* 0 in an unused one */
};

struct sched_decoder {
	struct formats *formats;
	VECTOR(struct event_layout) layouts; /* by event */
	struct known_state states[37]; /* a cache: no two of the low bits are equal modulo this */
	bool has_switches, has_wakeups, has_wakers, is_per_task, has_met_sums;
};

static struct task_fields find_task_fields(struct formats *formats, const struct event *event,
					   const char *prefix)
{
	AUTO_FREE char *tid = format_new("%spid", prefix), *priority = format_new("%sprio", prefix),
		       *comm = format_new("%scomm", prefix);

	return (struct task_fields){ .tid = formats__field(formats, event, tid),
				     .priority = formats__field(formats, event, priority),
				     .comm = formats__field(formats, event, comm) };
}

static bool has_tracepoint(struct formats *formats, const struct event_table *events,
			   const char *name)
{
	vector__for_each(event, events)
		if (text__equal(formats__name(formats, *event) ?: "", name))
			return true;
	return false;
}

static struct event_layout lay_out(struct formats *formats, const struct event *event,
				   const char *wakeup)
{
	const char *name = formats__name(formats, event) ?: "";
	struct event_layout layout = { .task = find_task_fields(formats, event, "") };

	if (text__equal(name, "sched_switch")) {
		layout = (struct event_layout){ .kind = SCHED_SWITCH,
						.task = find_task_fields(formats, event, "prev_"),
						.next = find_task_fields(formats, event, "next_"),
						.state = formats__field(formats, event,
									"prev_state") };
	} else if (text__equal(name, wakeup) || text__equal(name, "sched_wakeup_new")) {
		layout.kind = SCHED_WAKEUP;
		layout.is_first_wakeup = !text__equal(name, wakeup);
	} else if (text__equal(name, "sched_migrate_task")) {
		layout.kind = SCHED_MIGRATION;
		layout.from_cpu = formats__field(formats, event, "orig_cpu");
		layout.to_cpu = formats__field(formats, event, "dest_cpu");
	} else if (event__has_wakeups(event) || event__is_off_cpu(event)) {
		layout.kind = event__has_wakeups(event) ? SCHED_WAKEUP : SCHED_GAP;
		layout.is_of_waits = true;
	}
	return layout;
}

struct error *sched_decoder__new(const struct header *header, struct sched_decoder **created)
{
	struct sched_decoder *decoder = *created = NEW(struct sched_decoder);
	struct formats *formats = decoder->formats = formats__new(header);
	/* sched_waking is better than sched_wakeup: it fires earlier, in the waker's context. */
	const char *wakeup = has_tracepoint(formats, &header->events, "sched_waking")
				     ? "sched_waking"
				     : "sched_wakeup";
	bool has_switch_records = false;

	decoder->has_switches = has_tracepoint(formats, &header->events, "sched_switch");
	decoder->has_wakeups = has_tracepoint(formats, &header->events, wakeup);
	vector__for_each(event, &header->events) {
		vector__push(&decoder->layouts, lay_out(formats, *event, wakeup));
		has_switch_records |= (*event)->attr.context_switch;
		/* Per-task sched_switch events show a task being switched out, but never in. */
		if (vector__last(&decoder->layouts)->kind == SCHED_SWITCH &&
		    (*event)->attr.enable_on_exec)
			decoder->is_per_task = true;
	}
	if (!decoder->has_switches && !has_switch_records)
		return error__remedy(error__new("the recording has no context switches"),
				     "Make one with `prof sched record`.");
	decoder->has_switches &= !(decoder->is_per_task && has_switch_records);
	decoder->has_wakers = !decoder->has_switches && !decoder->has_wakeups &&
			      event_table__has_wakers(&header->events);
	return NULL;
}

void sched_decoder__delete(struct sched_decoder *decoder)
{
	if (!decoder)
		return;
	formats__delete(decoder->formats);
	vector__free(&decoder->layouts);
	free(decoder);
}

bool sched_decoder__may_use(const struct event *event)
{
	return attr__is_software(&event->attr, PERF_COUNT_SW_BPF_OUTPUT) ||
	       (event->attr.type == PERF_TYPE_TRACEPOINT &&
		!text__after(event->name ?: "", "sched:sched_stat_"));
}

bool sched_decoder__has_wakeups(const struct sched_decoder *decoder)
{
	return decoder->has_wakers || (decoder->has_wakeups && !decoder->is_per_task);
}

bool sched_decoder__has_met_sums(const struct sched_decoder *decoder)
{
	return decoder->has_met_sums;
}

/*
 * The state bits differ between kernels, so the letter is taken from the tracepoint's own print
 * format.
 */
static char spell_state(struct formats *formats, const struct sample *sample, u64 bits)
{
	static const char label[] = " prev_state=";
	SCOPED(strbuf) text = { 0 };

	formats__print(formats, sample, &text);

	const char *found = strstr(strbuf__str(&text), label);

	return found ? found[strlen(label)] : bits ? '?' : 'R';
}

static char state_letter(struct sched_decoder *decoder, const struct event_layout *layout,
			 const struct sample *sample)
{
	u64 bits = (u64)payload_field__number(&layout->state, sample);
	struct known_state *known = &decoder->states[bits % COUNT_OF(decoder->states)];

	if (unlikely(!known->letter || known->bits != bits))
		*known = (struct known_state){
			.bits = bits, .letter = spell_state(decoder->formats, sample, bits)
		};
	return known->letter;
}

static inline __attribute__((always_inline)) void decode_ref(const struct task_fields *fields,
							     const struct sample *sample,
							     struct sched_task_ref *ref)
{
	ref->tid = (s32)payload_field__number(&fields->tid, sample);
	ref->priority = fields->priority.size
				? (s32)payload_field__number(&fields->priority, sample)
				: NO_PRIORITY;
	ref->comm = &fields->comm;
}

char *sched_task_ref__name(const struct sched_task_ref *ref, const struct sched_event *event)
{
	struct cursor text =
		ref->comm ? payload_field__text(ref->comm, &event->sample) : cursor__over(NULL, 0);

	return xstrndup((const char *)text.at, cursor__left(&text));
}

static void place_event(struct sched_event *event, u64 time_ns, s32 cpu, s32 pid, s32 tid)
{
	event->time_ns = time_ns;
	event->cpu = (u32)cpu < MOST_SCHED_CPUS ? cpu : NO_CPU;
	event->running_pid = pid;
	event->running_tid = tid;
}

/* A sum of short waits stands for switches that have no records. */
static void decode_waiting(struct sched_decoder *decoder, struct sched_event *event)
{
	if (event->kind == SCHED_WAKEUP) {
		struct wakeup wakeup = wakeup__decode(&event->sample);

		event->task =
			(struct sched_task_ref){ .tid = wakeup.woken_tid, .priority = NO_PRIORITY };
		event->interrupt = waker_kind__name(wakeup.kind);
		return;
	}

	struct wait wait = wait__decode(&event->sample);

	decoder->has_met_sums |= wait__is_sum(&wait);
	event->kind = wait__is_sum(&wait) ? SCHED_GAP : SCHED_NOTHING;
}

static void decode_sample(struct sched_decoder *decoder, const struct entry *entry,
			  struct sched_event *event)
{
	const struct event_layout *layout = entry->event->index < decoder->layouts.count
						    ? &decoder->layouts.data[entry->event->index]
						    : NULL;
	struct sample *sample = &event->sample;

	if (!layout || !layout->kind || (layout->kind == SCHED_SWITCH && !decoder->has_switches) ||
	    (layout->is_of_waits && !decoder->has_wakers))
		return;
	entry__decode(entry, sample);
	event->kind = layout->kind;
	event->is_first_wakeup = layout->is_first_wakeup;
	place_event(event, sample->time_ns, sample->cpu, sample->pid, sample->tid);
	event->interrupt = NULL;
	if (layout->is_of_waits) {
		decode_waiting(decoder, event);
		return;
	}
	decode_ref(&layout->task, sample, &event->task);
	if (layout->kind == SCHED_SWITCH) {
		decode_ref(&layout->next, sample, &event->next);
		event->state = state_letter(decoder, layout, sample);
	} else if (layout->kind == SCHED_MIGRATION) {
		event->from_cpu = (s32)payload_field__number(&layout->from_cpu, sample);
		event->to_cpu = (s32)payload_field__number(&layout->to_cpu, sample);
	}
}

static void decode_record(const struct sched_decoder *decoder, const struct entry *entry,
			  struct sched_event *event)
{
	const struct record *record = entry->record;
	struct trailer running = trailer__decode(entry->event, record);
	struct task_record task = task_record__decode(record);
	bool uses_records = !decoder->has_switches;
	/* Only CPU-wide events see a task's very first and last switches. */
	bool fills_in =
		uses_records && (entry->event->attr.inherit || entry->event->attr.enable_on_exec);

	place_event(event, running.time_ns, running.cpu, running.pid, running.tid);
	event->task = (struct sched_task_ref){ .tid = running.tid, .priority = NO_PRIORITY };
	if (record->type == PERF_RECORD_LOST) {
		event->kind = SCHED_GAP;
	} else if (record->type == PERF_RECORD_FORK && running.time_ns) {
		event->kind = SCHED_BIRTH;
		event->task.tid = task.tid;
	} else if (uses_records && (record->type == PERF_RECORD_SWITCH ||
				    record->type == PERF_RECORD_SWITCH_CPU_WIDE)) {
		event->kind = record->misc & PERF_RECORD_MISC_SWITCH_OUT ? SCHED_SWITCH_OUT
									 : SCHED_SWITCH_IN;
		event->state = record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT ? 'R' : '?';
	} else if (fills_in && record->type == PERF_RECORD_EXIT) {
		event->kind = SCHED_SWITCH_OUT;
		event->state = 'X';
	} else if (fills_in && record->type == PERF_RECORD_COMM &&
		   (record->misc & PERF_RECORD_MISC_COMM_EXEC)) {
		event->kind = SCHED_SWITCH_IN;
	}
}

void sched_decoder__decode(struct sched_decoder *decoder, const struct entry *entry,
			   struct sched_event *event)
{
	event->kind = SCHED_NOTHING;
	if (entry->record->type == PERF_RECORD_SAMPLE)
		decode_sample(decoder, entry, event);
	else
		decode_record(decoder, entry, event);
}
