/*
 * HotSpot. The copy of a thread's stack has all that changes quickly. Its code and its methods are
 * read from the running process a few milliseconds later, which sightings.h makes safe.
 */
#include "util/runtime/runtime.h"

#include "util/base/pool.h"
#include "util/runtime/java/code-cache.h"
#include "util/runtime/java/frames.h"
#include "util/task/thread-memory.h"

#include <sys/mman.h>

/* A program that has other generated code may still be loading its JVM. */
#define RETRY_NS (200 * NSEC_PER_MSEC)

enum {
	MOST_TRIES = 3,
};

static bool recognizes(const struct map_record *map)
{
	return text__after(lbasename(map->path), "libjvm.so");
}

static enum script_failure why_not_understood(const struct runtime_process *process)
{
	u8 byte;

	if (thread_memory__read(process->pid, process->in_library, &byte, sizeof(byte)))
		return SCRIPT_UNKNOWN_VERSION;
	return errno == ESRCH || errno == EFAULT ? SCRIPT_CODE_GONE : SCRIPT_NOT_PERMITTED;
}

/* The caller holds the library's lock. */
static void learn(struct runtime_process *process, const struct elf_file *library)
{
	struct jvm *jvm = process->state;

	jvm->is_understood = hotspot__learn(&jvm->vm, library, process->bias);
	jvm->failure = jvm->is_understood ? SCRIPT_CODE_GONE : why_not_understood(process);
	if (jvm->is_understood)
		jvm->unloaded_classes = hotspot__find_counter(&jvm->vm, "java.cls.unloadedClasses");
}

static bool attach(struct runtime_process *process, const struct elf_file *library)
{
	if (library->arch != &arch_x86_64 && library->arch != &arch_arm64)
		return false;

	struct jvm *jvm = process->state = jvm__new(process->pid, library->arch);

	/* It ran before the recording, so this is the time to see how things stand. */
	if (!process->since_ns)
		learn(process, library);
	if (jvm->is_understood) {
		sightings__start(&jvm->blobs);
		sightings__start(&jvm->methods);
	}
	return true;
}

static void detach(struct runtime_process *process)
{
	jvm__delete(process->state);
}

static bool is_generated(const struct span *span)
{
	return span && (span->protection & PROT_EXEC) && object__is_generated(span->object);
}

/* The JVM has filled in its tables by the time that it has a code cache. */
static void try_to_learn(struct runtime_process *process, const struct task_view *task)
{
	struct jvm *jvm = process->state;

	if (jvm->nr_tries == MOST_TRIES || task->when < jvm->next_try_ns)
		return;
	space__for_each_span(span, task->space) {
		if (!is_generated(span))
			continue;

		LOCK(&process->library->lock);

		learn(process, binary__code(process->library->binary));
		jvm->nr_tries++;
		jvm->next_try_ns = task->when + RETRY_NS;
		return;
	}
}

/* A JVM is found out step by step, as it starts. */
static void catch_up(struct runtime_process *process, const struct task_view *task)
{
	struct jvm *jvm = process->state;

	jvm->functions = process->functions;
	jvm->clock = task->machine->objects->header->events.data[0]->attr.clockid;
	if (!jvm->is_understood)
		try_to_learn(process, task);
	if (jvm->is_understood && !jvm->code_cache.end && code_cache__locate(jvm))
		jvm->describes_every_pc = hotspot__is_flag_set(&jvm->vm, "DebugNonSafepoints");
}

static struct address_range find_managed_code(struct runtime_process *process,
					      const struct task_view *task)
{
	struct jvm *jvm = process->state;
	LOCK(&jvm->lock);

	catch_up(process, task);
	return jvm->code_cache;
}

static enum java_walk_end walk_java(struct jvm *jvm, const struct task_view *task,
				    struct unwinding *walk)
{
	LOCK(&jvm->lock);

	return java_frames__walk(jvm, task, walk);
}

/* A copy also ends at a page that was never touched. A wild pointer may lead anywhere. */
static bool is_cut(const struct stack_copy *stack)
{
	return stack->overran && stack->missed - stack->start < stack->size + LARGEST_JAVA_FRAME;
}

/* Java and native code may call each other any number of times. */
static enum script_failure walk_on(struct jvm *jvm, const struct script_sample *sample,
				   struct unwinding *walk)
{
	while (*sample->state == STACK_BROKEN &&
	       unwinding__is_managed(walk, vector__last(&walk->frames)->pc)) {
		enum java_walk_end end = walk_java(jvm, sample->task, walk);

		if (end == JAVA_WALK_CODE_GONE)
			return SCRIPT_CODE_GONE;
		if (end == JAVA_WALK_LEFT)
			*sample->state = unwinder__run(sample->unwinder, sample->task, walk);
		else if (is_cut(&walk->stack))
			*sample->state = STACK_CUT;
		else
			break;
	}
	return SCRIPT_NO_FAILURE;
}

static enum script_failure merge_frames(struct runtime_process *process,
					const struct script_sample *sample, struct unwinding *walk)
{
	struct jvm *jvm = process->state;

	if (walk->managed.end && walk->stack.size)
		return walk_on(jvm, sample, walk);

	LOCK(&jvm->lock);

	if (walk->managed.end)
		return java_frames__name_chain(jvm, sample->task->when, walk) ? SCRIPT_NO_FAILURE
									      : SCRIPT_CODE_GONE;
	vector__for_each(frame, &walk->frames)
		if (is_generated(task_view__find(sample->task, frame->pc, false)))
			return jvm->failure;
	return SCRIPT_NO_FAILURE;
}

static struct script_trailer find_trailer(struct runtime_process *process,
					  const struct script_sample *sample, u64 address)
{
	const struct task_view *task = sample->task;
	struct jvm *jvm = process->state;
	struct script_frame frame;
	LOCK(&jvm->lock);

	catch_up(process, task);
	if (jvm->code_cache.end ? address < jvm->code_cache.start || address >= jvm->code_cache.end
				: !is_generated(task_view__find(task, address, false)))
		return (struct script_trailer){ 0 };
	if (jvm->code_cache.end && java_frames__name_address(jvm, task->when, address, &frame))
		return (struct script_trailer){ .interpreter = address,
						.frame = script_address__make(process->language,
									      frame) };
	return (struct script_trailer){ .frame = script_address__of_failure(process->language,
									    jvm->failure) };
}

const struct runtime runtime_java = {
	.name = "java",
	.title = "Java",
	.recognizes = recognizes,
	.attach = attach,
	.detach = detach,
	.find_managed_code = find_managed_code,
	.merge_frames = merge_frames,
	.find_trailer = find_trailer,
	.folds_host_frames = true,
	.own_file = "libjvm.so",
	.to_name_code = "start java with -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit",
	.to_keep_frame_pointers = "start java with -XX:+PreserveFramePointer",
	.to_know_lines = "start java with -XX:+UnlockDiagnosticVMOptions -XX:+DebugNonSafepoints",
};
