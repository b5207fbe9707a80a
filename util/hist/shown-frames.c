#include "util/hist/shown-frames.h"

#include "util/runtime/runtime.h"
#include "util/symbol/entry-points.h"
#include "util/symbol/object-jit.h"

struct stack {
	const struct object_set *objects;
	const struct walked_frame *data; /* innermost first */
	size_t count;

	enum frame_choice choice;
	const struct runtime *runtime; /* whose interpreter is folded, or NULL */
	u32 interpreter;
	size_t start_up; /* the frames from here outward only lead to the script */
};

static const struct walked_frame no_script_frame = {
	.frame = { .object = UNKNOWN_USER_OBJECT, .load = MARK_NO_SCRIPT },
};

/* The runtime of an address, if it is a script frame of one that folds its interpreter. */
static const struct runtime *folding_runtime(u64 address)
{
	const struct runtime *runtime =
		script_address__is(address) && !script_address__is_failure(address)
			? runtimes__of_language(script_address__language(address))
			: NULL;

	return runtime && (runtime->folds_interpreter || runtime->folds_host_frames) ? runtime
										     : NULL;
}

/*
 * The position in the chain of the first script frame that folds an interpreter, or 0. One that
 * follows a context marker has no interpreter's frame before it: `top` saves stacks as it shows
 * them.
 */
static size_t first_folding_entry(const struct sample *sample)
{
	for (size_t i = 1; i < sample->chain_length; i++)
		if (folding_runtime(sample->chain[i]))
			return chain__is_context(sample->chain[i - 1]) ? 0 : i;
	return 0;
}

static const struct object *object_at(const struct stack *stack, size_t depth)
{
	return object_set__get(stack->objects, stack->data[depth].frame.object);
}

static bool is_trampoline(const struct stack *stack, size_t depth)
{
	const struct jit_load *load =
		jit_object__load(object_at(stack, depth), stack->data[depth].frame.load);

	return load && runtimes__is_trampoline(load->name);
}

/* A caller in no code is what the kernel's chain makes of an interpreter without frame pointers. */
static bool is_machinery(const struct stack *stack, size_t depth)
{
	u32 object = stack->data[depth].frame.object;

	if (stack->runtime && stack->runtime->folds_host_frames)
		return depth + 1 < stack->count &&
		       script_address__is(stack->data[depth + 1].address);
	return stack->runtime && (object == stack->interpreter || is_trampoline(stack, depth) ||
				  (depth && object_at(stack, depth)->kind == OBJECT_UNKNOWN));
}

/* The C library starts programs and threads. The runtime's own program only calls its library. */
static bool only_starts(const struct stack *stack, size_t depth)
{
	const struct object *object = object_at(stack, depth);

	return is_machinery(stack, depth) || frame__is_mark(&stack->data[depth].frame) ||
	       object__starts_threads(object) || text__after(object->name, stack->runtime->name);
}

/* A program that embeds the interpreter keeps its own frames, as its other stacks do. */
static void find_start_up(struct stack *stack)
{
	size_t start = stack->count;

	while (!script_address__is(stack->data[start - 1].address))
		start--;
	for (size_t depth = start; depth < stack->count; depth++)
		if (!only_starts(stack, depth))
			return;
	stack->start_up = start;
}

static struct stack examine(const struct task_view *task, const struct walked_frame *frames,
			    size_t count, enum frame_choice choice, bool may_fold)
{
	struct stack stack = { .objects = task->machine->objects,
			       .data = frames,
			       .count = count,
			       .choice = choice,
			       .start_up = count };

	for (size_t depth = 1; may_fold && !stack.runtime && depth < count; depth++) {
		stack.runtime = folding_runtime(frames[depth].address);
		stack.interpreter = frames[depth - 1].frame.object;
	}
	if (stack.runtime && stack.runtime->folds_interpreter)
		find_start_up(&stack);
	return stack;
}

/* What a JIT has compiled is as much the script as what is interpreted. */
static bool is_shown(const struct stack *stack, size_t depth)
{
	bool is_script = script_address__is(stack->data[depth].address);

	if (frame__is_mark(&stack->data[depth].frame))
		return true;
	switch (stack->choice) {
	case SHOW_FOLDED:
		return is_script || (depth < stack->start_up && !is_machinery(stack, depth));
	case SHOW_SCRIPT:
		return is_script || (object__is_generated(object_at(stack, depth)) &&
				     !is_machinery(stack, depth));
	case SHOW_NATIVE:
		return !is_script || !depth;
	default:
		return true;
	}
}

/* The depth of the innermost frame that is shown, or `count` if only outer marks are. */
static size_t find_own(const struct stack *stack)
{
	size_t depth = 0;

	while (depth < stack->count &&
	       (!is_shown(stack, depth) || (depth && frame__is_mark(&stack->data[depth].frame))))
		depth++;
	return depth;
}

static struct walked_frame own_frame(const struct stack *stack)
{
	size_t depth = find_own(stack);

	return depth < stack->count ? stack->data[depth] : no_script_frame;
}

enum stack_state shown_frames__walk(struct walker *walker, const struct task_view *task,
				    const struct sample *sample, enum frame_choice choice,
				    size_t max_frames)
{
	bool matters = frame_choice__matters(choice, task);
	bool may_fold = matters && first_folding_entry(sample);

	if (!matters || (choice == SHOW_FOLDED && !may_fold))
		return walker__walk(walker, task, sample, max_frames);

	enum stack_state state = walker__walk(walker, task, sample, SIZE_MAX);
	walked_frames *frames = &walker->frames;
	struct stack stack = examine(task, frames->data, frames->count, choice, may_fold);
	size_t nr_kept = 1, depth = find_own(&stack);

	/* Whether the kernel's chain is whole is otherwise judged by the frames that now go. */
	for (size_t outer = stack.start_up; state == STACK_UNCHECKED && outer < stack.count;
	     outer++)
		if (object__starts_threads(object_at(&stack, outer)))
			state = STACK_WHOLE;
	frames->data[0] = own_frame(&stack);
	while (++depth < stack.count && nr_kept < max_frames)
		if (is_shown(&stack, depth))
			frames->data[nr_kept++] = frames->data[depth];
	frames->count = nr_kept;
	walker__note_change(walker);
	return state;
}

static struct walked_frame own_without_stack(const struct task_view *task,
					     const struct sample *sample, enum frame_choice choice)
{
	struct script_trailer trailer = sample__script_trailer(sample);
	struct walked_frame frames[2] = { walked_frame__of_sample(task, sample) };
	bool has_script =
		script_address__is(trailer.frame) && !script_address__is_failure(trailer.frame);
	struct stack stack = examine(task, frames, 1, choice, false);

	if (has_script) {
		frames[1] = (struct walked_frame){ .frame = frame__at(task, trailer.frame, false),
						   .address = trailer.frame };
		stack.start_up = stack.count = 2;
		stack.runtime = trailer.interpreter ? folding_runtime(trailer.frame) : NULL;
		stack.interpreter = frame__at(task, trailer.interpreter, false).object;
	}
	return own_frame(&stack);
}

struct walked_frame shown_frames__own_of_walked(const struct walker *walker,
						const struct task_view *task,
						const struct sample *sample,
						enum frame_choice choice)
{
	if (!sample_types__have_stacks(sample->event->attr.sample_type))
		return own_without_stack(task, sample, choice);

	struct stack stack = examine(task, walker->frames.data, walker->frames.count, choice,
				     first_folding_entry(sample));

	return own_frame(&stack);
}

struct walked_frame shown_frames__find_own_(struct walker *walker, const struct task_view *task,
					    const struct sample *sample, enum frame_choice choice)
{
	if (!sample_types__have_stacks(sample->event->attr.sample_type))
		return own_without_stack(task, sample, choice);

	size_t first_script = first_folding_entry(sample);

	if (choice != SHOW_SCRIPT && (choice != SHOW_FOLDED || !first_script))
		return walked_frame__of_sample(task, sample);
	/* An entry's frame lies at most one deeper than its position. */
	walker__walk(walker, task, sample, first_script ? first_script + 2 : SIZE_MAX);
	return shown_frames__own_of_walked(walker, task, sample, choice);
}
