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

static bool is_in_perf_map(const struct task_view *task, const struct unwound_frame *frame)
{
	return object__load_at(span_of(task, frame)->object, frame->pc, task->when);
}

static bool name_wasm(const struct runtime_process *process, const struct task_view *task,
		      const struct unwound_frame *frame, struct script_frame *named)
{
	struct node *node = process->state;

	return is_generated(task, frame) && !is_in_perf_map(task, frame) &&
	       wasm_modules__name(&node->wasm, process, &node->build.wasm,
				  frame->pc - !frame->is_exact, task->when, named);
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
		return (mark->position & V8_MARK_IS_SKIPPED) &&
		       !name_wasm(process, task, frame, &(struct script_frame){ 0 });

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
		return !is_in_perf_map(sample->task, frame) &&
		       !(sample->readings->has_frames &&
			 name_wasm(process, sample->task, frame, &(struct script_frame){ 0 }));

	const char *name =
		sample->readings->has_frames ? NULL : name_builtin(process, sample->task, frame);

	return name && (strstr(name, "Interpreter") || strstr(name, "Handler"));
}

static enum script_failure why_missing(const struct runtime_process *process,
				       const struct readings *readings)
{
	return readings->has_frames ? SCRIPT_CHANGING : readings->failure ?: process->failure;
}

static u64 frame_pointer_of(const struct raw_frame *mark, u64 sp)
{
	return sp + (u32)((mark->position & ~(u32)V8_MARK_FLAGS) - (u32)sp);
}

/*
 * Some of V8's code fits no rule, as when it takes a frame apart to deoptimize it. The walk then
 * goes on from the next JavaScript frame, and a gap stands for any C++ in between.
 */
static void mend_broken_walk(const struct runtime_process *process,
			     const struct script_sample *sample, struct unwinding *walk)
{
	vector__for_each(mark, &sample->readings->frames) {
		struct unwound_frame last = *vector__last(&walk->frames);
		u64 fp = frame_pointer_of(mark, walk->stack.start), caller_fp, return_address;

		if (*sample->state != STACK_BROKEN || !last.sp)
			return;
		if (!mark->is_mark || fp < last.sp ||
		    !stack_copy__read(&walk->stack, fp, &caller_fp) ||
		    !stack_copy__read(&walk->stack, fp + sizeof(u64), &return_address) ||
		    !task_view__find(sample->task, return_address, false))
			continue;
		if (!is_generated(sample->task, &last) &&
		    !name_builtin(process, sample->task, &last))
			vector__push(&walk->frames, { .sp = last.sp });
		vector__push(&walk->frames, { .pc = return_address,
					      .sp = fp + 2 * sizeof(u64),
					      .slot = fp + sizeof(u64) });
		walk->registers.known = 0;
		registers__set(&walk->registers, walk->arch->fp, caller_fp);
		registers__set(&walk->registers, walk->arch->sp, fp + 2 * sizeof(u64));
		*sample->state = unwinder__run(sample->unwinder, sample->task, walk);
	}
}

/*
 * The index after the native frames that lie inside a JavaScript frame or are its own. Those that
 * come from the kernel's chain have no place on the stack, and can be told only by their pcs.
 */
static size_t find_end(const struct merger *merger, const struct raw_frame *mark)
{
	const unwound_frames *native = merger->native;
	u64 fp = frame_pointer_of(mark, native->data[0].sp);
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

/* `host` is the pc of the JavaScript frame that follows them. */
static void take_native(struct merger *merger, size_t end, u64 host)
{
	for (struct script_frame wasm; merger->next < end; merger->next++) {
		const struct unwound_frame *frame = &merger->native->data[merger->next];

		vector__push(&merger->merged, *frame);
		if (frame->pc != host && name_wasm(merger->process, merger->task, frame, &wasm))
			vector__push(&merger->merged,
				     runtime_process__frame(merger->process, wasm));
	}
}

/* Where only machinery lies inside a frame, the sampled instruction is its host. */
static void take_up_to_host(struct merger *merger, const struct raw_frame *mark)
{
	size_t end = find_end(merger, mark), start = end;

	while (start > merger->next &&
	       is_machinery(merger->process, merger->task, &merger->native->data[start - 1], mark))
		start--;
	if (!start) {
		take_native(merger, 1, mark->id);
	} else if (!merger->drops_hosts || start > merger->next) {
		struct unwound_frame own = { .pc = mark->id };

		take_native(merger, end, mark->id);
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
	}
	if (!readings->has_frames)
		return SCRIPT_NO_FAILURE;
	mend_broken_walk(process, sample, walk);
	if (!take_frames(&merger, readings)) {
		vector__free(&merger.merged);
		return SCRIPT_CHANGING;
	}
	if (!readings->lacks_outer_frames)
		take_native(&merger, walk->frames.count, 0);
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
	struct script_frame wasm;

	if (!(has_frame && readings->frames.data->id == ip) &&
	    name_wasm(process, sample->task, &leaf, &wasm))
		return (struct script_trailer){
			.interpreter = ip, .frame = script_address__make(process->language, wasm)
		};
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
