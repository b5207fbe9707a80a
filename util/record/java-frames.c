#include "util/record/java-frames.h"

#include "util/runtime/hotspot.h"
#include "util/task/thread-memory.h"

#include <sys/mman.h>

/* An unloaded class's memory goes to others, so what was read is believed only this long. */
#define FRESH_NS (100 * NSEC_PER_MSEC)

enum {
	ADDRESSES_PER_METHOD = 16,
	/* How many words below the frame pointer a frame keeps these. */
	METHOD_WORD = 3,
	BYTECODE_WORD_X86 = 8,
	BYTECODE_WORD_ARM64 = 9,
};

struct method {
	u64 address; /* the made-up one */
	struct address_range bytecodes;
	u64 stale_at;
};

struct jvm {
	struct hotspot vm;
	u64 in_library; /* some address in libjvm's code */
	bool has_tried, is_understood;
	struct address_range interpreter;
	u64 interpreter_stale_at;
	MAP(u64, struct method) methods;
	struct interner names;
	u64_vector addresses; /* by name */
};

static bool is_jvm(const struct map_record *map)
{
	return (map->protection & PROT_EXEC) && map->start > UINT32_MAX &&
	       text__after(lbasename(map->path), "libjvm.so");
}

void java_frames__add_map(const struct record_builder *builder, const struct map_record *map)
{
	if (is_jvm(map))
		record_builder__add_map(builder,
					&(struct map_record){ map->pid, map->tid, INTERPRETED_START,
							      UINT32_MAX, .protection = PROT_EXEC,
							      .path = "//anon" });
}

static void forget(struct java_frames *java, s32 pid)
{
	struct jvm **slot = map__find(&java->by_pid, pid), *jvm = slot ? *slot : NULL;

	if (!jvm)
		return;
	map__free(&jvm->methods);
	interner__exit(&jvm->names);
	vector__free(&jvm->addresses);
	free(jvm);
	map__remove(&java->by_pid, pid);
}

void java_frames__follow(struct java_frames *java, const struct record *record)
{
	if (record->type == PERF_RECORD_EXIT)
		forget(java, task_record__decode(record).tid);
	if (record->type != PERF_RECORD_MMAP2)
		return;

	struct map_record map = map_record__decode(record);

	if (is_jvm(&map)) {
		struct jvm *jvm = NEW(struct jvm);

		jvm->vm = (struct hotspot){ map.pid, thread_memory__read };
		/* The map's first and last page may reach into other parts of the file. */
		jvm->in_library = map.start + map.length / 2;
		forget(java, map.pid);
		*map__at(&java->by_pid, map.pid) = jvm;
	}
}

static bool learn(struct jvm *jvm, const struct task_view *task)
{
	const struct span *span = task_view__find(task, jvm->in_library, false);
	u64 address;

	if (!span)
		return false;

	LOCK(&span->object->lock);
	const struct elf_file *code = binary__code(object__binary(span->object));

	return code && elf_file__address_of(code, jvm->in_library - span->bias, &address) &&
	       hotspot__learn(&jvm->vm, code, jvm->in_library - address);
}

/* The JVM has filled in its tables by the time that any generated code runs. */
static void find_interpreter(struct jvm *jvm, const struct task_view *task, u64 pc)
{
	const struct span *span = task_view__find(task, pc, false);

	if (!span || span->object->kind != OBJECT_JIT)
		return;
	if (!jvm->has_tried)
		jvm->is_understood = learn(jvm, task);
	jvm->has_tried = true;
	if (jvm->is_understood && hotspot__find_interpreter(&jvm->vm, &jvm->interpreter))
		jvm->interpreter_stale_at = task->when + FRESH_NS;
}

static bool is_interpreted(struct jvm *jvm, const struct task_view *task, u64 pc)
{
	if (task->when >= jvm->interpreter_stale_at)
		find_interpreter(jvm, task, pc);
	return pc >= jvm->interpreter.start && pc < jvm->interpreter.end;
}

static u64 address_for(struct jvm *jvm, struct jit_code *code, const char *name)
{
	u32 id = interner__add_str(&jvm->names, name);

	if (id == jvm->addresses.count) {
		u64 start = INTERPRETED_START + code->loads.count * ADDRESSES_PER_METHOD;

		vector__push(&code->loads, { start, start + ADDRESSES_PER_METHOD,
					     .name = arena__strdup(&code->arena, name) });
		vector__push(&jvm->addresses, start + ADDRESSES_PER_METHOD / 2);
	}
	return jvm->addresses.data[id];
}

/* Once the process is gone, what was last read has to do. */
static const struct method *find_method(struct jvm *jvm, struct jit_code *code, u64 pointer,
					u64 when)
{
	struct method *method = map__find(&jvm->methods, pointer);
	struct address_range bytecodes;
	SCOPED(strbuf) name = { 0 };

	if ((method && when < method->stale_at) ||
	    !hotspot__describe(&jvm->vm, pointer, &name, &bytecodes))
		return method;
	method = map__at(&jvm->methods, pointer);
	*method = (struct method){ address_for(jvm, code, strbuf__str(&name)), bytecodes,
				   when + FRESH_NS };
	return method;
}

/*
 * The made-up address for the frame at `index`, or 0. A frame that is still being built may hold
 * anything, so its place in the bytecodes must bear its method out. A native method has no such
 * place, but its frame is complete if it has called on.
 */
static u64 name_frame(struct jvm *jvm, struct jit_code *code, struct unwinding *walk, size_t index,
		      u64 when)
{
	const struct unwound_frame *frame = &walk->frames.data[index];
	u64 fp = frame[1].slot - sizeof(u64), pointer, place;
	u64 place_at = fp - sizeof(u64) * (walk->arch == &arch_arm64 ? BYTECODE_WORD_ARM64
								     : BYTECODE_WORD_X86);

	if (place_at < frame->sp || !stack_copy__read(&walk->stack, place_at, &place) ||
	    !stack_copy__read(&walk->stack, fp - METHOD_WORD * sizeof(u64), &pointer))
		return 0;

	const struct method *method = find_method(jvm, code, pointer, when);

	if (!method)
		return 0;

	struct address_range range = method->bytecodes;
	bool is_borne_out = range.start == range.end ? !frame->is_exact
						     : place >= range.start && place < range.end;

	return is_borne_out ? method->address : 0;
}

void java_frames__name(struct java_frames *java, const struct task_view *task,
		       const struct sample *sample, struct walker *walker, struct capture *capture)
{
	struct jvm **jvm = map__find(&java->by_pid, sample->pid);
	const struct span *methods = jvm ? task_view__find(task, INTERPRETED_START, false) : NULL;
	struct unwinding *walk = &walker->unwinding;

	if (!methods || !walk->frames.count)
		return;
	vector__for_each(frame, &walk->frames) /* the chain is about to get them anew */
		walker->chain.count -= 1 + frame->is_exact;
	for (size_t i = 0; i + 1 < walk->frames.count; i++) {
		u64 address = is_interpreted(*jvm, task, walk->frames.data[i].pc)
				      ? name_frame(*jvm, &methods->object->jit, walk, i, task->when)
				      : 0;

		if (!address)
			continue;
		/* The instruction that was running stays, as a callee of its method. */
		if (walk->frames.data[i].is_exact)
			vector__splice(&walk->frames, ++i, 0, 1);
		walk->frames.data[i] = (struct unwound_frame){ .pc = address };
		capture__add(capture, frame__at(task, address, false), false);
	}
	unwinding__add_to_chain(walk, &walker->chain);
}

void java_frames__exit(struct java_frames *java)
{
	while (java->by_pid.count)
		forget(java, java->by_pid.data[0].key);
	map__free(&java->by_pid);
}
