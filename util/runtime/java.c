/*
 * HotSpot. The methods that it interprets all run the same code, but each frame holds a pointer to
 * its method, whose name is read from the running process.
 */
#include "util/runtime/runtime.h"

#include "util/base/file.h"
#include "util/base/pool.h"
#include "util/runtime/hotspot.h"
#include "util/task/thread-memory.h"

#include <libgen.h>

#define JAVA_FLAGS "-XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit -XX:+PreserveFramePointer"
/* An unloaded class's memory goes to others, so what was read is believed only this long. */
#define FRESH_NS (100 * NSEC_PER_MSEC)

enum {
	FIRST_JAVA_WITH_MAP = 17,
	/* How many words below the frame pointer a frame keeps these. */
	METHOD_WORD = 3,
	BYTECODE_WORD_X86 = 8,
	BYTECODE_WORD_ARM64 = 9,
};

struct method {
	u32 function;
	struct address_range bytecodes;
	u64 stale_at;
};

struct jvm {
	struct hotspot vm;
	pthread_mutex_t lock;
	bool has_tried, is_understood;
	struct address_range interpreter;
	u64 interpreter_stale_at;
	MAP(u64, struct method) methods;
};

static bool recognizes(const struct map_record *map)
{
	return text__after(lbasename(map->path), "libjvm.so");
}

static bool attach(struct runtime_process *process, const struct elf_file *library)
{
	struct jvm *jvm = process->state = NEW(struct jvm);

	jvm->vm = (struct hotspot){ .pid = process->pid, .read_memory = thread_memory__read };
	pthread_mutex_init(&jvm->lock, NULL);
	return true;
}

static void detach(struct runtime_process *process)
{
	struct jvm *jvm = process->state;

	map__free(&jvm->methods);
	free(jvm);
}

static bool learn(struct runtime_process *process)
{
	struct jvm *jvm = process->state;
	LOCK(&process->library->lock);

	return hotspot__learn(&jvm->vm, binary__code(process->library->binary), process->bias);
}

/* The JVM has filled in its tables by the time that any generated code runs. */
static void find_interpreter(struct runtime_process *process, const struct task_view *task, u64 pc)
{
	const struct span *span = task_view__find(task, pc, false);
	struct jvm *jvm = process->state;

	if (!span || !object__is_generated(span->object))
		return;
	if (!jvm->has_tried)
		jvm->is_understood = learn(process);
	jvm->has_tried = true;
	if (jvm->is_understood && hotspot__find_interpreter(&jvm->vm, &jvm->interpreter))
		jvm->interpreter_stale_at = task->when + FRESH_NS;
}

static bool is_interpreted(struct runtime_process *process, const struct task_view *task, u64 pc)
{
	const struct jvm *jvm = process->state;

	if (task->when >= jvm->interpreter_stale_at)
		find_interpreter(process, task, pc);
	return pc >= jvm->interpreter.start && pc < jvm->interpreter.end;
}

/* Once the process is gone, what was last read has to do. */
static const struct method *find_method(struct runtime_process *process, u64 pointer, u64 when)
{
	struct jvm *jvm = process->state;
	struct method *method = map__find(&jvm->methods, pointer);
	struct address_range bytecodes;
	SCOPED(strbuf) name = { 0 };

	if ((method && when < method->stale_at) ||
	    !hotspot__describe(&jvm->vm, pointer, &name, &bytecodes))
		return method;

	struct script_function function = { .name = strbuf__str(&name), .file = "" };

	method = map__at(&jvm->methods, pointer);
	*method = (struct method){ .function = script_object__intern(process->functions, &function),
				   .bytecodes = bytecodes,
				   .stale_at = when + FRESH_NS };
	return method;
}

/*
 * The function of the frame at `index`, or NO_ID. A frame that is still being built may hold
 * anything, so its bytecode pointer must lie in its method. A native method has no bytecodes, but
 * its frame is complete if it has called on.
 */
static u32 name_frame(struct runtime_process *process, struct unwinding *walk, size_t index,
		      u64 when)
{
	const struct unwound_frame *frame = &walk->frames.data[index];
	u64 fp = frame[1].slot - sizeof(u64), pointer, place;
	u64 place_at = fp - sizeof(u64) * (walk->arch == &arch_arm64 ? BYTECODE_WORD_ARM64
								     : BYTECODE_WORD_X86);

	if (place_at < frame->sp || !stack_copy__read(&walk->stack, place_at, &place) ||
	    !stack_copy__read(&walk->stack, fp - METHOD_WORD * sizeof(u64), &pointer))
		return NO_ID;

	const struct method *method = find_method(process, pointer, when);

	if (!method)
		return NO_ID;

	struct address_range range = method->bytecodes;
	bool is_complete = range.start == range.end ? !frame->is_exact
						    : place >= range.start && place < range.end;

	return is_complete ? method->function : NO_ID;
}

static enum script_failure merge_frames(struct runtime_process *process,
					const struct script_sample *sample, struct unwinding *walk)
{
	const struct task_view *task = sample->task;
	LOCK(&((struct jvm *)process->state)->lock);

	for (size_t i = 0; walk->stack.size && i + 1 < walk->frames.count; i++) {
		u32 function = is_interpreted(process, task, walk->frames.data[i].pc)
				       ? name_frame(process, walk, i, task->when)
				       : NO_ID;

		if (function == NO_ID)
			continue;
		/* The instruction that was running stays, as a callee of its method. */
		if (walk->frames.data[i].is_exact)
			vector__splice(&walk->frames, ++i, 0, 1);
		walk->frames.data[i] = runtime_process__frame(
			process, (struct script_frame){ .function = function });
	}
	return SCRIPT_NO_FAILURE;
}

/* An older JVM refuses to start with the flags. A JDK states its version in a file. */
static bool java_accepts(const char *path, char *const *command)
{
	static const char key[] = "JAVA_VERSION=\"";
	AUTO_FREE char *copy = xstrdup(path);
	SCOPED(strbuf) release = { 0 };

	file__read(&release, "%s/../release", dirname(copy));

	const char *version = strstr(strbuf__str(&release), key);

	return version && strtol(version + strlen(key), NULL, 10) >= FIRST_JAVA_WITH_MAP;
}

const struct runtime runtime_java = {
	.name = "java",
	.recognizes = recognizes,
	.attach = attach,
	.detach = detach,
	.merge_frames = merge_frames,
	.own_file = "libjvm.so",
	.to_name_code = "start java with -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit",
	.to_keep_frame_pointers = "start java with -XX:+PreserveFramePointer",
	.launch = { .program = "java",
		    .accepts = java_accepts,
		    /* The JVM tells on stderr of flags in the variable, but not of arguments. */
		    .flags = JAVA_FLAGS,
		    .variable = "JAVA_TOOL_OPTIONS",
		    .value = "-XX:+IgnoreUnrecognizedVMOptions " JAVA_FLAGS,
		    .own_flags = "*-@(XX:[-+]DumpPerfMapAtExit|agent*jvmti)*",
		    .writes_at_exit = true },
};
