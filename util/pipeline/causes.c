#include "util/pipeline/causes.h"

#include "util/hist/wait-parts.h"
#include "util/sampler/wait-note.h"

/* A label of the history is an old tally. This bit marks the end of its wait, after the wakeup. */
#define WAS_WOKEN (UINT32_C(1) << 31)

void causes__ask(struct analysis_options *options)
{
	options->threads = options->stacks = options->timeline = true;
}

static void note_wait(struct causes *causes, const struct entry *entry)
{
	struct sample sample;

	entry__decode(entry, &sample);

	struct caused_wait *noted =
		vector__push(&causes->waits, { .wait = wait__decode(&sample), .tid = sample.tid });
	const struct wait_object *object = &noted->wait.object;

	if (object->kind == WAIT_ON_FUTEX || object->kind == WAIT_ON_KERNEL_LOCK) {
		struct task_view task = machine__view(causes->analysis->session->machine,
						      sample.pid, sample.tid, entry->when);

		noted->place = data_place__at(&task, object->address);
	}
}

static void note_batch(struct causes *causes, const struct batch *batch)
{
	vector__for_each(entry, &batch->samples)
		if (event__is_blocked(entry->counted))
			note_wait(causes, entry);
	vector__for_each(entry, &batch->side_band) {
		if (entry->record->type != PERF_RECORD_FORK &&
		    entry->record->type != PERF_RECORD_EXIT)
			continue;

		struct task_record task = task_record__decode(entry->record);

		if (entry->record->type == PERF_RECORD_EXIT)
			history__add_exit(&causes->history, task.tid, task.time_ns);
		else if (task.time_ns && !(entry->record->misc & PERF_RECORD_MISC_FORK_EXEC))
			history__add_birth(&causes->history, task.tid, task.ptid, task.time_ns);
	}
}

static void index_waits(struct causes *causes)
{
	vector__sort_by(&causes->waits, wait.end_ns);
	vector__for_each(noted, &causes->waits) {
		u32_vector *own = map__at(&causes->waits_by_thread, noted->tid);

		for (size_t i = own->count; noted->wait.nr_ended && i--;) {
			struct wait *earlier = &causes->waits.data[own->data[i]].wait;

			if (earlier->nr_ended || earlier->since_ns != noted->wait.since_ns)
				break;
			earlier->waker = noted->wait.waker;
		}
		vector__push(own, (u32)vector__index(&causes->waits, noted));
	}
}

static const struct event *event_of(const struct causes *causes, u32 tally)
{
	return causes->analysis->session->header->events
		.data[causes__old_key(causes, tally)->event];
}

struct task_fields causes__task_of(const struct causes *causes, u32 tally)
{
	const struct profile *profile = causes->retally.profile;

	return task_fields__of(profile->layout,
			       profile__tuple(profile, causes__old_key(causes, tally)));
}

const struct caused_wait *causes__wait_at(const struct causes *causes, const struct moment *moment)
{
	const u32_vector *own =
		map__find(&causes->waits_by_thread, causes__task_of(causes, moment->tally).tid);

	if (!own || !event__is_blocked(event_of(causes, moment->tally)))
		return NULL;

	size_t low = 0;

	for (size_t high = own->count - 1; low < high;) {
		size_t middle = (low + high) / 2;

		if (causes->waits.data[own->data[middle]].wait.end_ns < moment->time_ns)
			low = middle + 1;
		else
			high = middle;
	}
	return &causes->waits.data[own->data[low]];
}

static void add_wait(struct causes *causes, s32 tid, const struct moment *moment,
		     const struct waker *waker)
{
	struct history_wait wait = {
		.start_ns = moment->time_ns - moment->period,
		.end_ns = moment->time_ns,
		.woken_ns = waker->time_ns,
		.waker = waker__thread(waker),
		.label = moment->tally,
	};

	if (wait.woken_ns && wait.woken_ns < wait.end_ns) {
		wait.end_ns = MAX(wait.woken_ns, wait.start_ns);
		history__add_wait(&causes->history, tid,
				  (struct history_wait){ .start_ns = wait.end_ns,
							 .end_ns = moment->time_ns,
							 .waker = NO_TASK,
							 .label = moment->tally | WAS_WOKEN });
	}
	if (wait.start_ns < wait.end_ns)
		history__add_wait(&causes->history, tid, wait);
}

/*
 * A sum of short waits lies somewhere among its thread's running, so it is a sample of that time.
 */
static void add_moment(struct causes *causes, const struct moment *moment)
{
	const struct event *event = event_of(causes, moment->tally);
	const struct caused_wait *caused = causes__wait_at(causes, moment);
	s32 tid = causes__task_of(causes, moment->tally).tid;
	bool is_wait = event__is_off_cpu(event);

	if (moment->period > moment->time_ns || moment->time_ns >= PERF_SUMMED_WAITS_NS)
		return;
	if (is_wait && !moment->is_sum) {
		add_wait(causes, tid, moment, caused ? &caused->wait.waker : &(struct waker){ 0 });
	} else if (is_wait || event == causes->clock) {
		/* A sum may end just where a wait begins. */
		history__add_sample(&causes->history, tid,
				    (struct history_sample){ .time_ns = moment->time_ns - is_wait,
							     .period_ns = moment->period,
							     .spread_ns = is_wait ? SUM_SPAN_NS : 0,
							     .label = moment->tally });
	}
}

static void find_events(struct causes *causes, const struct event_table *events)
{
	vector__for_each(event, events) {
		const struct event **slot = attr__is_clock(&(*event)->attr) ? &causes->clock
					    : event__is_blocked(*event)	    ? &causes->blocked
					    : event__is_off_cpu(*event)	    ? &causes->runnable
									    : NULL;

		if (slot && !*slot)
			*slot = *event;
		causes->has_wakers |= event__has_wakeups(*event);
	}
	causes->blocked = causes->blocked ?: causes->runnable;
	causes->runnable = causes->runnable ?: causes->blocked;
}

void causes__read(struct causes *causes, struct analysis *analysis)
{
	causes->analysis = analysis;
	analysis->session->machine->keeps_dead_threads = true;
	for (const struct batch *batch; (batch = session__next(analysis->session));) {
		analysis__add(analysis, batch);
		note_batch(causes, batch);
	}
	analysis__name(analysis);
	find_events(causes, &analysis->session->header->events);
	retally__init(&causes->retally, &analysis->profile);
	vector__sort_by(&causes->retally.old.timeline, time_ns);
	index_waits(causes);
	vector__for_each(moment, &causes->retally.old.timeline)
		add_moment(causes, moment);
	history__seal(&causes->history);
}

void causes__exit(struct causes *causes)
{
	retally__exit(&causes->retally);
	history__exit(&causes->history);
	vector__free(&causes->waits);
	vector__for_each(own, &causes->waits_by_thread)
		vector__free(&own->value);
	map__free(&causes->waits_by_thread);
}

static u64 usual_period_ns(const struct event *clock)
{
	if (!clock || !clock->attr.sample_period)
		return 0;
	return clock->attr.freq ? NSEC_PER_SEC / clock->attr.sample_freq
				: clock->attr.sample_period;
}

void causes__explain(const struct causes *causes, const blames *spans, bool follows_wakers,
		     explained_parts *parts)
{
	const time_ranges *times = &causes->analysis->options->hists.paths.filter->times;
	AUTO_VECTOR blames clipped = { 0 };

	vector__for_each(span, spans) {
		for (struct blame rest = *span;
		     time_ranges__clip(times, &rest.start_ns, &rest.end_ns);) {
			vector__push(&clipped, rest);
			rest.start_ns = rest.end_ns;
			rest.end_ns = span->end_ns;
		}
	}
	explain(&causes->history, &clipped,
		(struct explain_options){ .follows_wakers = follows_wakers,
					  .sample_period_ns = usual_period_ns(causes->clock) },
		parts);
}

size_t causes__count_kernel_frames(const struct causes *causes, const struct tally_key *key)
{
	const struct profile *profile = causes->retally.profile;
	struct id_list stack = interner__ids(&profile->stacks, key->stack);
	size_t count = 0;

	while (count < stack.count && object__is_kernel(object_set__get(
					      causes->analysis->session->objects,
					      profile__frame(profile, stack.data[count])->object)))
		count++;
	return count;
}

void causes__mark(struct causes *causes, struct tally_key *key, const char *mark,
		  bool drops_kernel_frames)
{
	struct frame frame = names__label(&causes->analysis->names, mark);

	retally__edit_stack(&causes->retally, key,
			    (struct stack_edit){
				    .nr_dropped = drops_kernel_frames
							  ? causes__count_kernel_frames(causes, key)
							  : 0,
				    .inner = &frame });
}

static const struct event *event_of_part(const struct causes *causes,
					 const struct explained_part *part)
{
	if (part->label == NO_ID)
		return part->kind == PART_WAIT ? causes->blocked : causes->clock ?: causes->runnable;
	return part->label & WAS_WOKEN ? causes->runnable : event_of(causes, part->label);
}

struct tally_key causes__sample_part(struct causes *causes, const struct explained_part *part,
				     const char *unknown, struct part_sample *made)
{
	static const struct record no_record;
	static const struct wait plain_wait;
	struct analysis *analysis = causes->analysis;

	made->task = machine__view(analysis->session->machine, NO_TASK, part->tid, part->time_ns);
	made->sample = (struct sample){ .record = &no_record,
					.event = event_of_part(causes, part),
					.time_ns = part->time_ns,
					.period = part->amount_ns,
					.pid = made->task.thread ? made->task.thread->pid : NO_TASK,
					.tid = part->tid,
					.cpu = NO_CPU };
	made->view = (struct sample_view){ .sample = &made->sample,
					   .wait = part->kind == PART_WAIT ? &plain_wait : NULL,
					   .clips_waits = true,
					   .task = &made->task,
					   .slice_ns = analysis->options->slice_ns };
	if (part->label == NO_ID)
		return retally__make_key(
			&causes->retally, &made->view,
			part->kind == PART_WAIT
				? names__label(&analysis->names, unknown)
				: frame__of_unsampled_time(part->kind == PART_TOO_SHORT
								   ? TIME_TOO_SHORT
								   : TIME_UNREACHED));

	struct tally_key key = *causes__old_key(causes, part->label & ~WAS_WOKEN);

	key.event = made->sample.event->index;
	/* However little of it there is, unsampled time is shown, so that the parts add up. */
	if (tally_key__time_kind(&key) != TIME_SAMPLED)
		key.stack_state = STACK_NONE;
	if (event__is_off_cpu(made->sample.event) && !event__is_blocked(made->sample.event))
		causes__mark(causes, &key, "[waiting for a CPU]", true);
	return key;
}
