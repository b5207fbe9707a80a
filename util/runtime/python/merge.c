/*
 * Puts Python's frames among the native ones. They come in runs, each of which one call of the
 * evaluation function is running, and each run goes just outside that call's frame.
 */
#include "util/runtime/python/python.h"

#include "util/base/pool.h"
#include "util/runtime/native-frames.h"

#define GIL_FUNCTION "[waiting for the GIL]"

enum {
	FEWEST_JUMPS_TO_COLD_PART = 8,
	MOST_FRAMES_IN_LIBC = 6,
	X86_JUMP = 0xe9,
};

struct merger {
	struct runtime_process *process;
	const struct task_view *task;
	const unwound_frames *native;
	size_t next; /* the first native frame that has not been taken */
	bool drops_interpreter;
	unwound_frames merged;
};

/* It may have no name, but on x86 it is the function that the hot part jumps to most often. */
static void find_cold_part(struct python *python, struct object *library)
{
	LOCK(&library->lock);
	const struct python_build *build = &python->build;
	struct binary *binary = library->binary;
	AUTO_MAP MAP(const struct symbol *, u32) jumps = { 0 };
	struct cursor code = elf_file__bytes_at(binary__code(binary), build->eval_start,
						build->eval_end - build->eval_start);
	u32 most = FEWEST_JUMPS_TO_COLD_PART;

	for (size_t at = 1;
	     !python->has_looked_for_cold_part && at + 1 + sizeof(s32) <= cursor__left(&code);
	     at++) {
		bool is_jump = code.at[at] == X86_JUMP ||
			       (code.at[at - 1] == 0x0f && code.at[at] >> 4 == 8);
		u64 target = build->eval_start + at + 1 + sizeof(s32) +
			     (u64)(s32)load_u32(&code.at[at + 1]);
		const struct symbol *function =
			is_jump && (target < build->eval_start || target >= build->eval_end)
				? binary__function_at(binary, target)
				: NULL;

		if (function && ++*map__at(&jumps, function) > most) {
			most++;
			python->cold_start = function->start;
			python->cold_end = function->end;
		}
	}
	python->has_looked_for_cold_part = true;
}

static bool is_eval(const struct merger *merger, const struct unwound_frame *frame)
{
	struct python *python = merger->process->state;
	u64 address = frame->pc - !frame->is_exact - merger->process->bias;

	if (!python->has_looked_for_cold_part)
		find_cold_part(python, merger->process->library);
	return (address >= python->build.eval_start && address < python->build.eval_end) ||
	       (address >= python->cold_start && address < python->cold_end);
}

static bool is_in_interpreter(const struct merger *merger, const struct unwound_frame *frame)
{
	const struct span *span =
		task_view__find(merger->task, frame->pc - !frame->is_exact, false);

	return span && span->object == merger->process->library;
}

/*
 * The index of the native frame that runs the frames before a mark, or the count if there is none.
 */
static size_t find_eval(const struct merger *merger, u64 address_in_frame)
{
	const unwound_frames *native = merger->native;

	for (size_t i = merger->next; i < native->count; i++) {
		const struct unwound_frame *frame = &native->data[i];
		bool has_extent = i + 1 < native->count && frame->sp && frame[1].sp;

		if (address_in_frame && has_extent
			    ? address_in_frame >= frame->sp && address_in_frame < frame[1].sp &&
				      is_in_interpreter(merger, frame)
			    : is_eval(merger, frame))
			return i;
	}
	return native->count;
}

static void take_native(struct merger *merger, size_t end)
{
	for (; merger->next < end; merger->next++) {
		const struct unwound_frame *frame = &merger->native->data[merger->next];

		if (!merger->drops_interpreter || !is_in_interpreter(merger, frame))
			vector__push(&merger->merged, *frame);
	}
}

/*
 * Where the native stack ends early, the evaluation function is known to be out there. Frames that
 * cannot be placed in a whole stack stay in their order, behind those that could.
 */
static void take_up_to_eval(struct merger *merger, u64 address_in_frame, bool is_first_run)
{
	size_t eval = find_eval(merger, address_in_frame);

	if (eval < merger->native->count) {
		take_native(merger, eval + 1);
	} else if (is_first_run) {
		take_native(merger, eval);
		vector__push(&merger->merged, { .pc = 0 });
		vector__push(&merger->merged, { .pc = merger->process->in_interpreter });
	}
}

/* To 3.10, one call more than frames is one that has yet to push its frame, or has popped it. */
static void pass_over_idle_eval(struct merger *merger, size_t nr_script_frames)
{
	size_t nr_evals = 0;

	vector__for_each(frame, merger->native)
		nr_evals += is_eval(merger, frame);
	if (nr_evals == nr_script_frames + 1)
		take_native(merger, find_eval(merger, 0) + 1);
}

static bool is_named_with(const struct task_view *task, const struct unwound_frame *frame,
			  const char *part, bool if_nameless)
{
	const struct span *span = task_view__find(task, frame->pc - 1, false);

	if (!span || !object__has_offsets(span->object))
		return false;

	const char *symbol = span__symbol_at(span, frame->pc - 1);

	return symbol ? strstr(symbol, part) != NULL : if_nameless;
}

/*
 * CPython's locks are semaphores: it waits on a condition variable only for the GIL. The C
 * library's frames give way to one that says so.
 */
static void take_wait_for_gil(struct merger *merger)
{
	const unwound_frames *native = merger->native;
	size_t i = 0;

	while (i < MIN(native->count, MOST_FRAMES_IN_LIBC) &&
	       !is_in_interpreter(merger, &native->data[i]))
		i++;
	if (!i || i == MIN(native->count, MOST_FRAMES_IN_LIBC) ||
	    !is_named_with(merger->task, &native->data[i - 1], "pthread_cond_", false) ||
	    !(is_named_with(merger->task, &native->data[i], "_gil", true) ||
	      is_named_with(merger->task, &native->data[i], "Py", true) ||
	      is_named_with(merger->task, &native->data[i], "eval", true)))
		return;

	struct script_function waiting = { .name = GIL_FUNCTION, .file = "" };
	struct script_frame frame = { .function = script_object__intern(merger->process->functions,
									&waiting) };

	vector__push(&merger->merged, { .pc = native->data[i].pc - 1, .is_exact = true });
	vector__push(&merger->merged, runtime_process__frame(merger->process, frame));
	merger->next = i + !is_eval(merger, &native->data[i]);
}

/* False if a function is not known. */
static bool take_runs(struct merger *merger, const struct readings *readings, bool is_too_long)
{
	const struct raw_frame *raw = readings->frames.data, *end = raw + readings->frames.count;

	for (bool is_first_run = true; raw < end; raw++) {
		const struct raw_frame *mark = raw;

		while (mark < end && !mark->is_mark)
			mark++;
		if (mark == raw)
			continue;
		take_up_to_eval(merger, mark < end ? mark->id : 0, is_first_run);
		for (struct script_frame frame; raw < mark; raw++) {
			if (!python__name_frame(merger->process, raw, &frame))
				return false;
			if (frame.function != NO_ID)
				vector__push(&merger->merged,
					     runtime_process__frame(merger->process, frame));
		}
		is_first_run = false;
		merger->drops_interpreter = is_too_long;
	}
	merger->drops_interpreter = false;
	return true;
}

enum script_failure python__merge_frames(struct runtime_process *process,
					 const struct script_sample *sample, struct unwinding *walk)
{
	const struct readings *readings = sample->readings;
	struct merger merger = { .process = process,
				 .task = sample->task,
				 .native = &walk->frames };
	size_t nr_script_frames = 0;

	if (!readings->has_frames)
		return find_eval(&merger, 0) == walk->frames.count ? SCRIPT_NO_FAILURE
								   : readings->failure ?: process->failure;
	vector__for_each(raw, &readings->frames)
		nr_script_frames += !raw->is_mark;
	/* Such as when they were looked for where the program before an exec kept them. */
	if (!nr_script_frames && find_eval(&merger, 0) < walk->frames.count)
		return SCRIPT_CHANGING;
	if (sample->is_wait)
		take_wait_for_gil(&merger);
	if (process->layout.python.entry == PYTHON_ENTERS_EACH && nr_script_frames)
		pass_over_idle_eval(&merger, nr_script_frames);
	if (nr_script_frames &&
	    !take_runs(&merger, readings,
		       walk->frames.count + nr_script_frames > MOST_MERGED_FRAMES)) {
		vector__free(&merger.merged);
		return SCRIPT_CHANGING;
	}
	if (!readings->lacks_outer_frames)
		take_native(&merger, walk->frames.count);
	vector__free(&walk->frames);
	walk->frames = merger.merged;
	return SCRIPT_NO_FAILURE;
}
