#include "util/live/finish-sample.h"

#include "util/live/stack-holes.h"
#include "util/sampler/heap/notes.h"
#include "util/unwind/unwound.h"

/* A reading of the stack starts at or before the stack pointer, and goes up to the top. */
static void use_deep_stack(struct sample_finisher *finisher, struct sample *sample)
{
	const struct readings *readings = &finisher->readings;
	struct unwinding *walk = &finisher->walker.unwinding;

	if (!unwinding__start(walk, finisher->walker.arch, sample))
		return;

	u64 offset = walk->stack.start - readings->stack_start;

	if (offset >= readings->stack.count || readings->stack.count - offset <= sample->stack_size)
		return;
	sample->stack = (const u8 *)readings->stack.data + offset;
	sample->stack_size = sample->stack_capacity = readings->stack.count - offset;
}

/* Moves the user part of the chain into the walk, where it may not have come from. */
static void take_user_frames(struct walker *walker)
{
	struct unwinding *walk = &walker->unwinding;
	size_t start = 0;

	while (start < walker->chain.count && walker->chain.data[start] != PERF_CONTEXT_USER)
		start++;
	if (!walk->frames.count) {
		walk->stack = (struct stack_copy){ 0 };
		for (size_t i = start + 1; i < walker->chain.count; i++)
			vector__push(&walk->frames,
				     { .pc = walker->chain.data[i], .is_exact = i == start + 1 });
	}
	walker->chain.count = start;
}

static void add_script_frames(struct sample_finisher *finisher, struct runtime_process *process,
			      const struct task_view *task, const struct sample *sample,
			      enum stack_state *state)
{
	struct walker *walker = &finisher->walker;
	struct script_sample script = { .task = task,
					.readings = &finisher->readings,
					.is_wait = sample->event->is_internal &&
						   !event__has_heap_notes(sample->event),
					.unwinder = &walker->unwinder,
					.state = state };

	take_user_frames(walker);

	enum script_failure failure =
		walker->unwinding.frames.count
			? process->runtime->merge_frames(process, &script, &walker->unwinding)
			: SCRIPT_NO_FAILURE;

	unwinding__add_to_chain(&walker->unwinding, &walker->chain);
	if (failure)
		vector__push(&walker->chain,
			     script_address__of_failure(process->language, failure));
	if (failure == SCRIPT_CODE_GONE)
		finisher->processes->has_missed_code = true;
}

/* No reader could unwind such a stack later, so its copy is of no use. */
static bool has_managed_frame(const struct unwinding *walk)
{
	for (size_t i = 0; walk->managed.end && i < walk->frames.count; i++)
		if (unwinding__is_managed(walk, walk->frames.data[i].pc))
			return true;
	return false;
}

static enum stack_state finish_stack(struct sample_finisher *finisher,
				     struct runtime_process *process, const struct task_view *task,
				     struct sample *sample)
{
	struct walker *walker = &finisher->walker;

	if (finisher->readings.stack.count)
		use_deep_stack(finisher, sample);
	walker->unwinding.managed = process && process->runtime->find_managed_code
					    ? process->runtime->find_managed_code(process, task)
					    : (struct address_range){ 0 };

	enum stack_state state = walker__make_chain(walker, task, sample);
	bool has_copy = walker->unwinding.frames.count;

	if (process)
		add_script_frames(finisher, process, task, sample, &state);
	if (state == STACK_CUT && has_copy)
		stack_holes__fill(sample, &walker->unwinding.stack);
	if (process && finisher->readings.lacks_outer_frames)
		state = STACK_CUT;
	if (!sample->event->is_internal && !finisher->keeps_stack_copies &&
	    (process || attr__has_copied_stacks(&sample->event->attr)))
		sample__rewrite(sample, &walker->chain, state, DROP_USER_STATE, &finisher->record);
	else if (!sample->event->is_internal && has_copy && has_managed_frame(&walker->unwinding))
		sample__write_emptied(sample, walker, state, &finisher->record);
	return state;
}

enum stack_state sample_finisher__finish(struct sample_finisher *finisher,
					 const struct entry *entry)
{
	enum stack_state state = STACK_NONE;
	struct strbuf *record = &finisher->record;
	struct sample sample;

	sample__decode(&sample, entry->event, entry->record);

	struct task_view task =
		machine__view(finisher->machine, sample.pid, sample.tid, entry->when);
	struct runtime_process *process =
		runtime_processes__find(finisher->processes, sample.pid, &task);

	record->count = finisher->walker.chain.count = 0;
	if (sample_types__have_stacks(entry->event->attr.sample_type)) {
		state = finish_stack(finisher, process, &task, &sample);
	} else if (process && process->runtime->find_trailer) {
		struct script_sample script = { .task = &task, .readings = &finisher->readings };
		struct script_trailer trailer =
			process->runtime->find_trailer(process, &script, sample.ip);

		if (trailer.frame)
			sample__add_script_trailer(&sample, trailer, record);
	}
	if (finisher->readings.skipped_period) {
		if (!record->count)
			strbuf__add(record, entry->record, entry->record->size);
		sample_record__set_period((struct record *)record->data, entry->event,
					  sample.period + finisher->readings.skipped_period);
	}
	return state;
}

void sample_finisher__exit(struct sample_finisher *finisher)
{
	walker__exit(&finisher->walker);
	readings__exit(&finisher->readings);
	strbuf__exit(&finisher->record);
}
