#include "util/sampler/bpf/wait-extension.h"

#include "util/base/clock.h"
#include "util/event/trial.h"
#include "util/sampler/bpf/loading.h"
#include "util/sampler/bpf/wait-program.h"
#include "util/sampler/wait-notes.h"

#include <sys/syscall.h>

/* By then no short wait can add to a sum, and a wait that goes on is no short one. */
#define SETTLED_NS (SUM_SPAN_NS + 2 * NSEC_PER_MSEC)
#define SCAN_NS (5 * NSEC_PER_MSEC)
/* A sum comes this long after its last wait, so that it follows that wait's pick. */
#define SUM_DELAY_NS NSEC_PER_MSEC

enum {
	/* Of a stack from a tracepoint: BPF's own, and those between it and the function. */
	MOST_TRACING_FRAMES = 6,
	LARGEST_TRACED_FUNCTION = 16 * KIB,
};

struct comm {
	char text[16];
};

struct wait_extension {
	struct extension base;
	struct wait_program *program;
	struct perf_event_attr stack_attr; /* of the samples that the notes replace */
	const struct event_table *events;
	struct event *forms[NR_NOTE_FORMS];
	int_vector outputs[NR_NOTE_FORMS];
	struct traced_functions traced;

	bool is_enabled, has_unnoted_waits;
	u64 paused_ns; /* 0 unless the note of a pause is still to come */
	u64 next_scan_ns, last_flood_ns;
	struct strbuf pending;
	MAP(s32, bool) flooding;
	MAP(s32, u64) noted_since; /* the last wait of each thread that was listed */
	MAP(s32, struct comm) outsiders;
};

static struct wait_extension *self_of(struct extension *extension)
{
	return (struct wait_extension *)extension;
}

u64 wait_extension__last_flood_ns(const struct extension *extension)
{
	return extension ? ((const struct wait_extension *)extension)->last_flood_ns : 0;
}

/* Whoever asks for every switch gets every wait too, by default. */
static u64 choose_short_ns(const struct sampling_options *options)
{
	if (options->off_cpu_threshold.is_given)
		return MIN(options->off_cpu_threshold.ns, SUM_SPAN_NS);
	return options->context_switches ? 0 : SUM_SPAN_NS;
}

static struct wait_settings choose_settings(const struct sampler_setup *setup)
{
	return (struct wait_settings){
		.watch = watch_settings__choose(setup),
		.short_ns = choose_short_ns(setup->options),
		.futex_call = SYS_futex,
		.semop_call = SYS_semop,
		.semtimedop_call = SYS_semtimedop,
		.page_shift = (u32)__builtin_ctz((u32)getpagesize()),
	};
}

static ssize_t find_switch_sampler(const struct evlist *list)
{
	vector__for_each(evsel, list)
		if ((*evsel)->is_internal &&
		    attr__is_software(&(*evsel)->attr, PERF_COUNT_SW_CONTEXT_SWITCHES))
			return (ssize_t)vector__index(list, evsel);
	return -1;
}

static void drop_switch_records(struct evlist *list)
{
	for (size_t i = list->count; i--;) {
		list->data[i]->attr.context_switch = false;
		if (list->data[i]->is_tracker && !list->data[i]->attr.task)
			evlist__remove(list, i);
	}
}

static struct error *open_extension(const struct sampler_setup *setup, struct extension **opened)
{
	struct evlist *list = setup->events;
	ssize_t sampler = find_switch_sampler(list);

	if (sampler < 0 || !trial__may_watch_cpus())
		return NULL;

	struct wait_settings settings = choose_settings(setup);
	bool has_bpf_clock = list->data[0]->attr.clockid == CLOCK_MONOTONIC;
	struct wait_program *program =
		has_bpf_clock ? wait_program__new(&settings, &setup->run->target) : NULL;

	if (!program) {
		hint("wakers will be unknown, as %s",
		     has_bpf_clock ? "the kernel refuses prof's BPF programs"
				   : "BPF tells the time by the monotonic clock");
		return NULL;
	}

	struct wait_extension *self = NEW(struct wait_extension);

	*self = (struct wait_extension){
		.base = { .type = &wait_extension_type,
			  .steps = wait_program__steps(program),
			  .late_ns = SETTLED_NS + SCAN_NS },
		.program = program,
		.stack_attr = list->data[sampler]->attr,
		.events = &setup->header->events,
		.traced = wait_program__traced_functions(program),
	};
	*opened = &self->base;
	evlist__remove(list, (size_t)sampler);
	if (!setup->options->context_switches)
		drop_switch_records(list);
	return NULL;
}

static struct perf_event_attr attr_of_form(const struct perf_event_attr *model, enum note_form form)
{
	struct perf_event_attr attr = wait_notes__attr();

	if (form == WITHOUT_STACK)
		return attr;
	attr.sample_type |= PERF_SAMPLE_CALLCHAIN;
	attr.sample_max_stack = model->sample_max_stack;
	attr.exclude_callchain_user = form == WITH_KERNEL_STACK || model->exclude_callchain_user;
	if (form == WITH_STACK) {
		attr.sample_type |=
			model->sample_type & (PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER);
		attr.sample_regs_user = model->sample_regs_user;
		attr.sample_stack_user = model->sample_stack_user;
	}
	return attr;
}

static struct error *on_open(struct extension *extension, const struct sampler_setup *setup,
			     struct rings *rings)
{
	struct wait_extension *self = self_of(extension);
	struct event_table *events = &setup->header->events;

	for (enum note_form form = 0; form < NR_NOTE_FORMS; form++) {
		struct perf_event_attr attr = attr_of_form(&self->stack_attr, form);

		TRY(wait_notes__add_event(events, &attr, &self->forms[form]));
		bpf_outputs__open(&self->outputs[form], events, self->forms[form], rings);
		wait_program__connect(self->program, form, &self->outputs[form]);
	}
	target__watch_threads(&setup->run->target, wait_program__watch, self->program);
	self->is_enabled = run__starts_at_exec(setup->run);
	if (self->is_enabled)
		wait_program__enable_at_exec(self->program, setup->run->workload.pid);
	return NULL;
}

static void add_sum(const struct wait_extension *self, s32 tid, const struct watched_thread *thread,
		    struct strbuf *out)
{
	struct wait_note note = {
		.kind = NOTE_SUM, .pid = thread->pid, .tid = tid, .sum = thread->sum
	};

	if (thread->sum.since_ns)
		wait_note__encode(&note,
				  (struct sample){ .event = self->forms[WITHOUT_STACK],
						   .time_ns = thread->sum.until_ns + SUM_DELAY_NS },
				  out);
}

/* The programs run only at switches, so they cannot tell of a flooding thread that has stopped. */
static void scan_floods(struct wait_extension *self, u64 settled_ns, struct strbuf *out)
{
	for (size_t i = self->flooding.count; i--;) {
		s32 tid = self->flooding.data[i].key;
		struct watched_thread thread;

		if (!wait_program__read_thread(self->program, tid, &thread) ||
		    !thread.is_flooding) {
			map__remove(&self->flooding, tid);
			continue;
		}
		if (thread.sum.until_ns > settled_ns)
			continue;
		add_sum(self, tid, &thread, out);
		if (thread.out_since_ns && thread.out_since_ns <= settled_ns) {
			self->has_unnoted_waits = true;
			map__remove(&self->flooding, tid);
		}
	}
}

static void add_wait_under_way(const struct wait_extension *self,
			       const struct blocked_thread *thread, u64 time_ns, struct strbuf *out)
{
	AUTO_VECTOR u64_vector chain = { 0 };
	struct wait_note note = { .kind = NOTE_UNDER_WAY,
				  .pid = thread->pid,
				  .tid = thread->tid,
				  .since_ns = thread->since_ns };

	vector__push(&chain, PERF_CONTEXT_KERNEL);
	vector__append(&chain, thread->frames, MIN(thread->nr_frames, COUNT_OF(thread->frames)));
	wait_note__encode(&note,
			  (struct sample){ .event = self->forms[WITH_KERNEL_STACK],
					   .time_ns = MAX(time_ns, thread->since_ns),
					   .chain = chain.data,
					   .chain_length = chain.count },
			  out);
}

/* A flooding thread's wait may yet turn out short, unless it began before `settled_ns`. */
static void add_waits_under_way(struct wait_extension *self, u64 settled_ns, struct strbuf *out)
{
	AUTO_VECTOR blocked_thread_list blocked = { 0 };
	typeof(self->noted_since) noted = { 0 };
	u64 now_ns = clock__now_ns();

	wait_program__list_blocked(self->program, &blocked);
	vector__for_each(thread, &blocked) {
		const u64 *noted_ns = map__find(&self->noted_since, thread->tid);

		if (thread->is_flooding && thread->since_ns > settled_ns)
			continue;
		*map__at(&noted, thread->tid) = thread->since_ns;
		if (!noted_ns || *noted_ns != thread->since_ns)
			add_wait_under_way(self, thread, now_ns, out);
	}
	map__free(&self->noted_since);
	self->noted_since = noted;
	self->has_unnoted_waits = false;
}

static void scan(struct wait_extension *self, u64 settled_ns, struct strbuf *out)
{
	scan_floods(self, settled_ns, out);
	if (self->has_unnoted_waits)
		add_waits_under_way(self, settled_ns, out);
}

/* It comes a round late, after the stacks of the last waits have been read. */
static void add_pause(struct wait_extension *self, struct strbuf *out)
{
	if (self->paused_ns)
		wait_note__encode(
			&(struct wait_note){ .kind = NOTE_PAUSE, .time_ns = self->paused_ns },
			(struct sample){ .event = self->forms[WITHOUT_STACK],
					 .time_ns = clock__now_ns() },
			out);
	self->paused_ns = 0;
}

static void set_enabled(struct extension *extension, bool enabled)
{
	struct wait_extension *self = self_of(extension);

	if (enabled == self->is_enabled)
		return;
	self->is_enabled = enabled;
	if (enabled) {
		add_pause(self, &self->pending);
		wait_program__enable(self->program);
		self->has_unnoted_waits = true;
		self->next_scan_ns = 0;
	} else {
		wait_program__disable(self->program);
		self->paused_ns = clock__now_ns();
		self->next_scan_ns = 0;
	}
}

static u8 count_tracing_frames(const struct sample *sample, u64 function, bool is_tracing_too)
{
	for (size_t i = 1; i < MIN(sample->chain_length, 1 + MOST_TRACING_FRAMES); i++)
		if (sample->chain[i] - function < LARGEST_TRACED_FUNCTION)
			return (u8)(i - 1 + is_tracing_too);
	return 0;
}

static void name_outsider(struct wait_extension *self, const struct noted_waker *waker, u64 time_ns,
			  struct strbuf *out)
{
	struct comm name = { 0 }, *known = map__at(&self->outsiders, waker->tid);

	memcpy(name.text, waker->comm, strnlen(waker->comm, sizeof(name.text) - 1));
	if (memcmp(known, &name, sizeof(name)) == 0)
		return;
	*known = name;
	record_builder__add_comm(
		&(struct record_builder){
			.out = out,
			.event = self->events->data[0],
			.trailer = { .time_ns = time_ns, .pid = waker->pid, .tid = waker->tid } },
		&(struct comm_record){ .pid = waker->pid, .tid = waker->tid, .name = name.text },
		0);
}

/* Changes the sample in place. */
static void follow_note(struct wait_extension *self, const struct sample *sample)
{
	struct wait_note note = wait_note__decode(sample);
	bool is_wakeup = note.kind == NOTE_WAKEUP;

	if (note.kind == NOTE_FLOOD || note.kind == NOTE_PICK) {
		map__entry(&self->flooding, note.tid);
		self->last_flood_ns = MAX(self->last_flood_ns, sample->time_ns);
	}
	if (note.kind == NOTE_SUM) {
		u64 time_ns = MIN(sample->time_ns, note.sum.until_ns + SUM_DELAY_NS);

		memcpy((u8 *)sample->record + sample->event->time_offset, &time_ns,
		       sizeof(time_ns));
	} else if (note.waker.kind && note.waker.is_outsider && note.waker.tid) {
		name_outsider(self, &note.waker, note.waker.time_ns, &self->pending);
	}
	((u8 *)sample->raw)[offsetof(struct wait_note, nr_tracing_frames)] = count_tracing_frames(
		sample, is_wakeup ? self->traced.wake_up : self->traced.schedule, !is_wakeup);
}

static void on_drain(struct extension *extension, struct strbuf *round, size_t start)
{
	struct wait_extension *self = self_of(extension);
	u64 now_ns = clock__now_ns();
	struct sample sample;

	records__for_each(record, round, start) {
		self->has_unnoted_waits |= record->type == PERF_RECORD_LOST;
		if (wait_notes__find(self->events, record, &sample))
			follow_note(self, &sample);
	}
	strbuf__add(round, self->pending.data, self->pending.count);
	self->pending.count = 0;
	if (now_ns < self->next_scan_ns)
		return;
	if (self->is_enabled)
		scan(self, now_ns - SETTLED_NS, round);
	else if (self->paused_ns && !self->next_scan_ns)
		scan(self, now_ns, round);
	else
		add_pause(self, round);
	self->next_scan_ns = now_ns + SCAN_NS;
}

static void finish(struct extension *extension, struct strbuf *round)
{
	add_pause(self_of(extension), round);
}

static void release(struct extension *extension)
{
	struct wait_extension *self = self_of(extension);

	wait_program__delete(self->program);
	array__for_each(outputs, self->outputs)
		bpf_outputs__exit(outputs);
	strbuf__exit(&self->pending);
	map__free(&self->flooding);
	map__free(&self->noted_since);
	map__free(&self->outsiders);
	free(self);
}

const struct extension_type wait_extension_type = {
	.open = open_extension,
	.on_open = on_open,
	.set_enabled = set_enabled,
	.on_drain = on_drain,
	.finish = finish,
	.release = release,
};
