#include "util/hist/quality.h"

static struct object_quality *of_object(struct quality *quality, const struct object *object)
{
	struct object_quality *entry = map__at(&quality->objects, object->id);

	entry->object = object;
	return entry;
}

void quality__add_leaf(struct quality *quality, const struct object *object, bool is_named,
		       u64 samples)
{
	struct object_quality *entry = of_object(quality, object);

	quality->samples += samples;
	entry->samples += samples;
	*(is_named ? &quality->named : &entry->unnamed) += samples;
}

void quality__add_stack(struct quality *quality, enum stack_state state, const struct object *last,
			u64 samples)
{
	quality->stacks[state] += samples;
	if (state == STACK_CUT)
		of_object(quality, last)->cut += samples;
	else if (state == STACK_BROKEN)
		of_object(quality, last)->broken += samples;
	else if (state == STACK_UNCHECKED)
		of_object(quality, last)->unfinished += samples;
}

void quality__add_losses(struct quality *quality, const struct scan_counts *counts)
{
	quality->records = 0;
	for (u32 type = 0; type < RECORD_FIRST_USER_TYPE; type++)
		quality->records += counts->by_type[type];
	quality->lost = scan_counts__lost(counts);
	quality->throttles = counts->by_type[PERF_RECORD_THROTTLE];
}

static bool starts_threads(const struct function *function)
{
	static const char *const starters[] = {
		"main",		  "_start",	    "__libc_start_",  "start_thread",
		"clone",	  "__clone",	    "thread_start",   "_dl_start",
		"runtime.goexit", "runtime.mstart", "runtime.rt0_go",
	};

	array__for_each(starter, starters) {
		const char *rest = text__after(function->name, *starter);

		if (rest && (starter != starters || !*rest))
			return true;
	}
	return false;
}

/* How many of a frame-pointer chain's outermost entries may be garbage from beyond its end. */
enum {
	MOST_TRAILING_FRAMES = 4
};

struct stack_reader {
	const struct names *names;
	const u32_vector *frame_ids;
	struct id_list frames;
};

static const struct function *function_at(const struct stack_reader *stack, size_t depth)
{
	return names__function_at(
		stack->names,
		names__frame(stack->names, stack->frame_ids->data[stack->frames.data[depth]])
			->own_site);
}

/* The kernel's chains do not say how they ended, so the names have to. */
static bool seems_whole(const struct stack_reader *stack)
{
	size_t count = stack->frames.count;

	for (size_t depth = count - MIN(count, MOST_TRAILING_FRAMES); depth < count; depth++) {
		const struct function *function = function_at(stack, depth);

		if (starts_threads(function))
			return true;
		/* A stripped C library has no name for what calls main or starts a thread. */
		if (depth && !function->is_named && text__after(function->object->name, "libc.") &&
		    function_at(stack, depth - 1)->object->kind == OBJECT_FILE &&
		    function_at(stack, depth - 1)->object != function->object)
			return true;
	}
	return false;
}

static const struct object *outermost_object(const struct stack_reader *stack)
{
	size_t depth = stack->frames.count - 1;

	while (depth && function_at(stack, depth)->object->kind == OBJECT_UNKNOWN)
		depth--;
	return function_at(stack, depth)->object;
}

void quality__add_profile(struct quality *quality, const struct profile *profile,
			  const struct names *names, const u32_vector *frame_ids)
{
	vector__for_each(tally, &profile->tallies) {
		struct stack_reader stack = { names, frame_ids,
					      interner__ids(&profile->stacks, tally->key.stack) };
		const struct function *leaf = function_at(&stack, 0);
		enum stack_state state = tally->key.stack_state;

		if (state == STACK_UNCHECKED && seems_whole(&stack))
			state = STACK_WHOLE;
		quality__add_leaf(quality, leaf->object, leaf->is_named || leaf->is_mark,
				  tally->value.samples);
		quality__add_stack(quality, state, outermost_object(&stack), tally->value.samples);
	}
}

u64 quality__nr_stacks(const struct quality *quality)
{
	u64 count = 0;

	for (int state = 0; state < NR_STACK_STATES; state++)
		count += state == STACK_NONE ? 0 : quality->stacks[state];
	return count;
}

void quality__exit(struct quality *quality)
{
	map__free(&quality->objects);
}
