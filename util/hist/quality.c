#include "util/hist/quality.h"

#include "util/data/heap.h"
#include "util/data/syscall.h"
#include "util/runtime/runtime.h"
#include "util/symbol/entry-points.h"

#include <math.h>

/* What a sample of the usual period weighs. */
#define USUAL_WEIGHT 65536.0

struct stack_outline stack_outline__of(u32 event, enum stack_state state, struct id_list frames)
{
	struct stack_outline outline = { .event = event, .state = state, .leaf = frames.data[0] };

	if (state == STACK_UNCHECKED || state == STACK_CUT || state == STACK_BROKEN)
		outline.nr_outer = (u8)MIN(frames.count, OUTLINED_FRAMES);
	memcpy(outline.outer, frames.data + frames.count - outline.nr_outer,
	       outline.nr_outer * sizeof(u32));
	return outline;
}

/* The kernel's chains do not say how they ended, so the names have to. */
static bool seems_whole(const struct stack_outline *outline, const outlined_frames *frames)
{
	for (size_t i = outline->nr_outer == OUTLINED_FRAMES; i < outline->nr_outer; i++) {
		const struct outlined_frame *frame = &frames->data[outline->outer[i]];
		const struct object *callee = i ? frames->data[outline->outer[i - 1]].object : NULL;

		if (frame->name
			    ? name__starts_threads(frame->name)
			    : callee && callee->kind == OBJECT_FILE && callee != frame->object &&
				      object__starts_threads(frame->object))
			return true;
	}
	return false;
}

static const struct object *outermost_object(const struct stack_outline *outline,
					     const outlined_frames *frames)
{
	for (size_t i = outline->nr_outer; i--;)
		if (frames->data[outline->outer[i]].object->kind != OBJECT_UNKNOWN)
			return frames->data[outline->outer[i]].object;
	return frames->data[outline->leaf].object;
}

static struct object_quality *of_object(struct quality *quality, const struct object *object)
{
	struct object_quality *entry = map__at(&quality->objects, object->id);

	entry->object = object;
	return entry;
}

static void add_leaf(struct quality *quality, const struct outlined_frame *leaf,
		     struct weight weight)
{
	struct object_quality *entry = of_object(quality, leaf->object);

	weight__add(&quality->all, weight);
	weight__add(&entry->all, weight);
	weight__add(leaf->name || leaf->is_mark ? &quality->named : &entry->unnamed, weight);
}

static void add_stack(struct quality *quality, const struct stack_outline *outline,
		      const outlined_frames *frames, struct weight weight)
{
	bool is_whole = outline->state == STACK_UNCHECKED && seems_whole(outline, frames);

	weight__add(&quality->stacks[is_whole ? STACK_WHOLE : outline->state], weight);
	if (is_whole || !outline->nr_outer)
		return;

	struct object_quality *last = of_object(quality, outermost_object(outline, frames));

	weight__add(outline->state == STACK_CUT	     ? &last->cut
		    : outline->state == STACK_BROKEN ? &last->broken
						     : &last->unfinished,
		    weight);
}

static void add_script(struct quality *quality, struct script_outcome script, struct weight weight)
{
	if (script.language_plus_1)
		weight__add(&quality->scripts[script.language_plus_1 - 1][script.failure], weight);
}

/* Events that count time share a unit. Each of the others has its own. */
static u32 unit_of(const struct stack_outline *outline, const struct machine *machine)
{
	const struct event *event = machine->objects->header->events.data[outline->event];

	return attr__is_clock(&event->attr) || event__is_off_cpu(event) ? NO_EVENT : event->index;
}

void quality__add_outlines(struct quality *quality, const stack_outlines *outlines,
			   const outlined_frames *frames, const struct machine *machine)
{
	AUTO_MAP MAP(u32, struct weight) units = { 0 };

	vector__for_each(outline, outlines)
		weight__add(map__at(&units, unit_of(&outline->key, machine)), outline->value);
	vector__for_each(outline, outlines) {
		const struct weight *unit = map__at(&units, unit_of(&outline->key, machine));
		struct weight weight = outline->value;
		double share = unit->period ? (double)weight.period / (double)unit->period
					    : (double)weight.samples / (double)unit->samples;

		weight.period = (u64)ceil(MIN(share, 1) * (double)unit->samples * USUAL_WEIGHT);
		add_leaf(quality, &frames->data[outline->key.leaf], weight);
		add_stack(quality, &outline->key, frames, weight);
		add_script(quality, outline->key.script, weight);
		quality->has_waits |= event__is_off_cpu(
			machine->objects->header->events.data[outline->key.event]);
	}
	quality->has_only_heap = machine->objects->header->events.count &&
				 event__is_heap(machine->objects->header->events.data[0]);
	quality->has_syscalls = event_table__has_syscalls(&machine->objects->header->events);
	vector__for_each(entry, &quality->objects)
		entry->value.runtime = runtimes__find_maker(machine, entry->value.object);
}

void quality__add_profile(struct quality *quality, const struct profile *profile,
			  const struct names *names, const u32_vector *frame_ids,
			  const struct machine *machine)
{
	AUTO_MAP stack_outlines outlines = { 0 };
	AUTO_VECTOR outlined_frames frames = { 0 };
	AUTO_VECTOR u32_vector function_of = { 0 };

	vector__for_each(entry, &names->functions)
		vector__push(&frames, { .object = entry->value.object,
					.name = entry->value.is_named ? entry->value.name : NULL,
					.is_mark = entry->value.is_mark });
	vector__for_each(id, frame_ids)
		vector__push(&function_of,
			     names__site(names, names__frame(names, *id)->own_site)->function);
	vector__for_each(tally, &profile->tallies) {
		struct stack_outline outline =
			stack_outline__of(tally->key.event, tally->key.stack_state,
					  interner__ids(&profile->stacks, tally->key.stack));

		/* By function there are far fewer outlines. */
		outline.leaf = function_of.data[outline.leaf];
		for (size_t i = 0; i < outline.nr_outer; i++)
			outline.outer[i] = function_of.data[outline.outer[i]];
		outline.script = tally->key.script;
		if (tally_key__time_kind(&tally->key) == TIME_SAMPLED &&
		    (!tally->key.heap_table || tally->key.heap_table == quality->judged_heap_table))
			weight__add(map__at(&outlines, outline), tally->value);
	}
	quality__add_outlines(quality, &outlines, &frames, machine);
}

void quality__set_heap(struct quality *quality, const struct heap_summary *summary,
		       const struct heap_tables *tables)
{
	size_t first = heap_tables__first(tables, summary), fullest = first;

	for (size_t i = 0; i < tables->count; i++)
		if (summary->of_view[tables->data[i].view].samples >
		    summary->of_view[tables->data[fullest].view].samples)
			fullest = i;
	quality->heap = *summary;
	quality->shown_heap = tables->data[first];
	quality->judged_heap_table = (u8)(fullest + 1);
}

void quality__add_losses(struct quality *quality, const struct scan_counts *counts)
{
	quality->records = 0;
	for (u32 type = 0; type < RECORD_FIRST_USER_TYPE; type++)
		quality->records += counts->by_type[type];
	quality->lost = scan_counts__lost(counts);
	quality->throttles = counts->by_type[PERF_RECORD_THROTTLE];
}

struct weight quality__all_stacks(const struct quality *quality)
{
	struct weight sum = { 0 };

	for (int state = 0; state < NR_STACK_STATES; state++)
		if (state != STACK_NONE)
			weight__add(&sum, quality->stacks[state]);
	return sum;
}

void quality__exit(struct quality *quality)
{
	map__free(&quality->objects);
}
