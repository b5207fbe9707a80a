/*
 * Puts JavaScript's frames among the native ones. Each goes just outside its host: the native frame
 * of its code, or of the part of V8 that does that code's work at the moment.
 */
#include "util/runtime/node/node.h"

#include "util/runtime/native-frames.h"

#define BUILTIN_PREFIX "Builtins_"

struct merger {
	struct runtime_process *process;
	const struct task_view *task;
	const unwound_frames *native;
	size_t next; /* the first native frame that has not been taken */
	bool drops_hosts;
	unwound_frames merged;
};

static const struct span *span_of(const struct task_view *task, const struct unwound_frame *frame)
{
	return task_view__find(task, frame->pc - !frame->is_exact, false);
}

/* After the prefix. NULL for what is no builtin, and "" for code of V8's that has no symbol. */
static const char *name_builtin(const struct runtime_process *process, const struct task_view *task,
				const struct unwound_frame *frame)
{
	const struct span *span = span_of(task, frame);

	if (!span || span->object != process->library)
		return NULL;

	const char *symbol = span__symbol_at(span, frame->pc - !frame->is_exact);

	return symbol ? text__after(symbol, BUILTIN_PREFIX) : "";
}

static bool is_generated(const struct task_view *task, const struct unwound_frame *frame)
{
	const struct span *span = span_of(task, frame);

	return span && span->object->kind == OBJECT_JIT;
}

/*
 * Whether a frame only does what optimized code would do in line: it runs a bytecode, a property's
 * cache or a call. Other builtins are functions in their own right.
 */
static bool is_machinery(const struct runtime_process *process, const struct task_view *task,
			 const struct unwound_frame *frame, const struct raw_frame *mark)
{
	static const char *const parts[] = { "Handler",	    "Baseline",	   "IC",
					     "Interpreter", "Call",	   "JSConstruct",
					     "CEntry",	    "RecordWrite", "_WithFeedback" };

	if (frame->pc == mark->id)
		return true;
	if (is_generated(task, frame))
		return mark->position & V8_MARK_IS_SKIPPED;

	const char *name = name_builtin(process, task, frame);

	array__for_each(part, parts)
		if (name && (!*name || strstr(name, *part)))
			return true;
	return false;
}

/* Whether a native frame shows that script frames are missing. A perf map makes up for them. */
static bool lacks_script(const struct runtime_process *process, const struct script_sample *sample,
			 const struct unwound_frame *frame)
{
	if (is_generated(sample->task, frame))
		return !object__load_at(span_of(sample->task, frame)->object, frame->pc,
					sample->task->when);

	const char *name =
		sample->readings->has_frames ? NULL : name_builtin(process, sample->task, frame);

	return name && (strstr(name, "Interpreter") || strstr(name, "Handler"));
}

static enum script_failure why_missing(const struct runtime_process *process,
				       const struct readings *readings)
{
	return readings->has_frames ? SCRIPT_CHANGING : readings->failure ?: process->failure;
}

/*
 * The index after the native frames that lie inside a JavaScript frame or are its own. Those that
 * come from the kernel's chain have no place on the stack, and can be told only by their pcs.
 */
static size_t find_end(const struct merger *merger, const struct raw_frame *mark)
{
	const unwound_frames *native = merger->native;
	u64 sp = native->data[0].sp;
	u64 fp = sp + (u32)((mark->position & ~(u32)V8_MARK_FLAGS) - (u32)sp);
	size_t end = MAX(merger->next, 1);

	if (mark->position & V8_MARK_IS_LEAF)
		return end;
	while (end < native->count && native->data[end].sp && native->data[end].sp <= fp)
		end++;
	if (end == native->count || native->data[end].sp || (mark->position & V8_MARK_IS_SKIPPED))
		return end;
	for (size_t i = MAX(end - 1, merger->next); i < native->count; i++)
		if (native->data[i].pc == mark->id)
			return i + 1;
	return end;
}

static void take_native(struct merger *merger, size_t end)
{
	for (; merger->next < end; merger->next++)
		vector__push(&merger->merged, merger->native->data[merger->next]);
}

/* Where only machinery lies inside a frame, the sampled instruction is its host. */
static void take_up_to_host(struct merger *merger, const struct raw_frame *mark)
{
	size_t end = find_end(merger, mark), start = end;

	while (start > merger->next &&
	       is_machinery(merger->process, merger->task, &merger->native->data[start - 1], mark))
		start--;
	if (!start) {
		take_native(merger, 1);
	} else if (!merger->drops_hosts || start > merger->next) {
		struct unwound_frame own = { .pc = mark->id };

		take_native(merger, end);
		if (start == end)
			vector__push(&merger->merged,
				     { .pc = span_of(merger->task, &own) ? own.pc : 0 });
	}
	merger->next = end;
}

/* False if a function is not known. */
static bool take_frames(struct merger *merger, const struct readings *readings)
{
	struct node *node = merger->process->state;
	AUTO_VECTOR node_frames frames = { 0 };

	for (size_t i = 0; i + 1 < readings->frames.count; i += 2) {
		take_up_to_host(merger, &readings->frames.data[i]);
		frames.count = 0;
		if (!node_functions__name(&node->functions, &readings->frames.data[i + 1], &frames))
			return false;
		vector__for_each(frame, &frames)
			vector__push(&merger->merged,
				     runtime_process__frame(merger->process, *frame));
	}
	return true;
}

enum script_failure node__merge_frames(struct runtime_process *process,
				       const struct script_sample *sample, struct unwinding *walk)
{
	const struct readings *readings = sample->readings;
	struct merger merger = { .process = process,
				 .task = sample->task,
				 .native = &walk->frames,
				 .drops_hosts = walk->frames.count + readings->frames.count / 2 >
						MOST_MERGED_FRAMES };

	if (!readings->has_frames || !readings->frames.count) {
		vector__for_each(frame, &walk->frames)
			if (lacks_script(process, sample, frame))
				return why_missing(process, readings);
		return SCRIPT_NO_FAILURE;
	}
	if (!take_frames(&merger, readings)) {
		vector__free(&merger.merged);
		return SCRIPT_CHANGING;
	}
	if (!readings->lacks_outer_frames)
		take_native(&merger, walk->frames.count);
	vector__free(&walk->frames);
	walk->frames = merger.merged;
	return SCRIPT_NO_FAILURE;
}

struct script_trailer node__find_trailer(struct runtime_process *process,
					 const struct script_sample *sample, u64 ip)
{
	struct node *node = process->state;
	const struct readings *readings = sample->readings;
	struct unwound_frame leaf = { .pc = ip, .is_exact = true };
	AUTO_VECTOR node_frames frames = { 0 };
	bool has_frame = readings->has_frames && readings->frames.count >= 2;

	if (has_frame && node_functions__name(&node->functions, &readings->frames.data[1], &frames))
		return (struct script_trailer){
			.interpreter =
				is_machinery(process, sample->task, &leaf, readings->frames.data)
					? ip
					: 0,
			.frame = script_address__make(process->language, frames.data[0]),
		};
	if (has_frame || lacks_script(process, sample, &leaf))
		return (struct script_trailer){ .frame = script_address__of_failure(
							process->language,
							why_missing(process, readings)) };
	return (struct script_trailer){ 0 };
}
