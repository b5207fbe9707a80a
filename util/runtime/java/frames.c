#include "util/runtime/java/frames.h"

#include "util/runtime/java/code-cache.h"
#include "util/runtime/java/look-ahead.h"
#include "util/runtime/java/methods.h"

#include <sys/mman.h>

#define WORD sizeof(u64)
#define NOT_MOUNTED "[frames not mounted]"

enum {
	/* How many words below the frame pointer an interpreted frame keeps these. */
	SENDER_SP_WORD = 1,
	METHOD_WORD = 3,

	/* In instructions. A prologue or an epilogue has fewer between two that move the stack. */
	SHORT_LOOK = 12,
	LONG_LOOK = 100,
	/* A continuation's entry frame, and the arguments that are passed below it. */
	MOST_ENTRY_WORDS = 128,
	FIRST_JAVA_WITH_CONTINUATIONS = 19,
};

/* The interpreter's use of registers, by their DWARF numbers. */
struct convention {
	u8 bytecode_word; /* below the frame pointer, where it saves the next register */
	u8 bytecode_reg;
	u8 sender_sp_reg; /* the caller's, before an adapter made room for arguments */
};

static struct convention convention_of(const struct jvm *jvm)
{
	if (jvm->arch == &arch_arm64)
		return (struct convention){ .bytecode_word = 9,
					    .bytecode_reg = 22,
					    .sender_sp_reg = jvm->vm.version < 20 ? 13 : 19 };
	return (struct convention){ .bytecode_word = 8, .bytecode_reg = 13, .sender_sp_reg = 13 };
}

struct caller {
	u64 pc, sp, fp;
	bool has_fp;
	bool skips_frames; /* those of a virtual thread that are still in the heap */
};

struct java_walk {
	struct jvm *jvm;
	const struct task_view *task;
	struct unwinding *walk; /* its registers are those of the frame at hand */
	struct code_place at;
	struct blob *blob;
	script_frames frames;
	bool has_missed_code;
};

static struct blob *find_blob(struct java_walk *java, u64 pc)
{
	struct blob *blob = sightings__find(&java->jvm->blobs, pc, java->at.when);

	java->has_missed_code |= !blob;
	return blob && pc >= blob->code.start && pc < blob->code.end ? blob : NULL;
}

/* All but its stores, which are many and need not be cleared. */
static void take_present(const struct java_walk *java, struct foreseen *thread)
{
	memset(thread, 0, offsetof(struct foreseen, stores));
	thread->arch = java->walk->arch;
	thread->stack = &java->walk->stack;
	thread->registers = java->walk->registers;
}

static bool look_ahead(struct java_walk *java, struct look_plan plan, struct foreseen *thread)
{
	plan.blob = java->blob;
	take_present(java, thread);
	foreseen__run(thread, java->jvm, java->at.pc, &plan);
	java->has_missed_code |= thread->end == LOOK_FAILS;
	return thread->end != LOOK_FAILS;
}

/* Every frame ends with the caller's frame pointer and the return address. */
static bool caller_above(const struct foreseen *thread, u64 frame_end, struct caller *caller)
{
	*caller = (struct caller){ .sp = frame_end };
	caller->has_fp = foreseen__read(thread, frame_end - 2 * WORD, &caller->fp);
	return foreseen__read(thread, frame_end - WORD, &caller->pc);
}

static bool caller_by_size(const struct foreseen *thread, u64 size, struct caller *caller)
{
	u8 sp = thread->arch->sp;

	return size && registers__has(&thread->registers, sp) &&
	       caller_above(thread, thread->registers.value[sp] + size, caller);
}

static bool caller_by_fp(const struct foreseen *thread, struct caller *caller)
{
	u8 fp = thread->arch->fp;

	return registers__has(&thread->registers, fp) &&
	       caller_above(thread, thread->registers.value[fp] + 2 * WORD, caller);
}

/* For a thread that has no frame, and is about to go to `pc`. */
static bool caller_at(const struct foreseen *thread, u64 pc, struct caller *caller)
{
	const struct registers *registers = &thread->registers;

	*caller = (struct caller){ .pc = pc,
				   .sp = registers->value[thread->arch->sp],
				   .fp = registers->value[thread->arch->fp],
				   .has_fp = registers__has(registers, thread->arch->fp) };
	return registers__has(registers, thread->arch->sp);
}

/* For a thread that is about to return, or to jump to code that returns in its place. */
static bool caller_at_exit(const struct foreseen *thread, struct caller *caller)
{
	const struct arch *arch = thread->arch;

	if (arch->link_register)
		return registers__has(&thread->registers, arch->return_address) &&
		       caller_at(thread, thread->registers.value[arch->return_address], caller);
	if (!caller_at(thread, 0, caller))
		return false;
	caller->sp += WORD;
	return foreseen__read(thread, caller->sp - WORD, &caller->pc);
}

/* The method of an interpreted frame, and where in it the thread is. */
static bool name_interpreted(struct java_walk *java, const struct foreseen *thread,
			     struct script_frame *frame)
{
	struct convention convention = convention_of(java->jvm);
	const struct registers *present = &java->walk->registers;
	u64 fp = thread->registers.value[thread->arch->fp], pointer, place;
	u64 saved_at = fp - convention.bytecode_word * WORD;

	if (!registers__has(&thread->registers, thread->arch->fp) ||
	    !foreseen__read(thread, fp - METHOD_WORD * WORD, &pointer))
		return false;

	const struct java_method *method =
		sightings__find(&java->jvm->methods, pointer, java->at.when);

	java->has_missed_code |= !method;
	if (!method)
		return false;

	u64 start = method->bytecodes.start, size = method->bytecodes.end - start;
	bool is_being_built = java->at.is_exact && saved_at < present->value[thread->arch->sp];

	if (is_being_built || !size)
		place = start;
	else if (registers__has(present, convention.bytecode_reg) &&
		 present->value[convention.bytecode_reg] - start < size)
		place = present->value[convention.bytecode_reg];
	else if (!foreseen__read(thread, saved_at, &place) || place - start >= size)
		return false;
	*frame = java_method__frame(method, place - start, TIER_INTERPRETED);
	return true;
}

static bool runs_continuation(struct java_walk *java, const struct caller *caller)
{
	struct blob *blob =
		unwinding__is_managed(java->walk, caller->pc) ? find_blob(java, caller->pc) : NULL;
	AUTO_VECTOR script_frames frames = { 0 };
	struct foreseen thread = { .arch = java->walk->arch, .stack = &java->walk->stack };

	registers__set(&thread.registers, thread.arch->fp, caller->fp);
	if (blob && blob->kind == BLOB_INTERPRETER)
		frames.count = name_interpreted(java, &thread, vector__spare(&frames, 1));
	else if (blob && blob__describes(blob, caller->pc))
		blob__add_frames(blob, java->jvm,
				 (struct code_place){ .pc = caller->pc, .when = java->at.when },
				 &frames);
	return frames.count && frames.data[0].function == java->jvm->continuation_run;
}

/*
 * A virtual thread's frames are brought back from the heap a few at a time. The outermost of them
 * returns to a stub that brings more, and just above it is the frame that entered the thread.
 */
static bool pass_return_barrier(struct java_walk *java, struct caller *caller)
{
	struct foreseen thread;
	u64 sp = caller->sp;

	take_present(java, &thread);
	for (u64 i = 2; i < MOST_ENTRY_WORDS && caller_above(&thread, sp + i * WORD, caller); i++)
		if (runs_continuation(java, caller))
			return caller->skips_frames = true;
	return false;
}

/* A frame that is to be deoptimized returns to a handler, and keeps where it would have. */
static void restore_original_pc(struct java_walk *java, const struct blob *blob,
				struct caller *caller)
{
	u64 pc;

	if (blob->kind == BLOB_METHOD && caller->pc >= blob->handlers &&
	    stack_copy__read(&java->walk->stack, caller->sp + blob->original_pc_at, &pc) &&
	    blob__describes(blob, pc))
		caller->pc = pc;
}

static bool is_native_code(const struct java_walk *java, u64 pc)
{
	const struct span *span = task_view__find(java->task, pc - 1, false);

	return span && (span->protection & PROT_EXEC) && object__has_offsets(span->object);
}

/* Only stubs are called by native code. It may correct the caller. */
static bool is_caller(struct java_walk *java, struct caller *caller)
{
	const struct unwinding *walk = java->walk;
	u64 sp = walk->registers.value[walk->arch->sp];

	caller->pc &= walk->arch->code_address_mask;
	if (caller->sp % WORD || (caller->sp <= sp && !java->at.is_exact))
		return false;
	if (!unwinding__is_managed(walk, caller->pc))
		return java->blob->kind == BLOB_STUBS && is_native_code(java, caller->pc);

	struct blob *blob = find_blob(java, caller->pc);

	if (!blob)
		return false;
	restore_original_pc(java, blob, caller);
	return caller->pc == java->jvm->call_stub_return ||
	       blob__is_return_address(blob, java->jvm, caller->pc) ||
	       (blob->kind == BLOB_STUBS &&
		java->jvm->vm.version >= FIRST_JAVA_WITH_CONTINUATIONS &&
		pass_return_barrier(java, caller));
}

/* A jump through a register is a switch, unless the method is too small to have a frame. */
static bool step_ahead_in_method(struct java_walk *java, struct look_plan plan,
				 struct caller *caller)
{
	struct foreseen thread;

	if (!look_ahead(java, plan, &thread))
		return false;

	bool has_frame = thread.end == LOOK_STOPS || thread.end == LOOK_JUMPS_AWAY;

	if (has_frame && java->blob->frame_size >= 2 * WORD)
		return caller_by_size(&thread, java->blob->frame_size, caller) &&
		       is_caller(java, caller);
	return caller_at_exit(&thread, caller) && is_caller(java, caller);
}

/* Some of its own instructions, and its calls of the collector's barriers, push registers. */
static bool step_over_method(struct java_walk *java, struct caller *caller)
{
	static const struct look_plan plans[] = {
		{ .patience = SHORT_LOOK },
		{ .patience = LONG_LOOK, .takes_branches = true, .passes_calls = true },
		{ .patience = LONG_LOOK, .passes_calls = true },
	};
	struct foreseen thread;

	if (!java->at.is_exact && blob__describes(java->blob, java->at.pc)) {
		take_present(java, &thread);
		return caller_by_size(&thread, java->blob->frame_size, caller) &&
		       is_caller(java, caller);
	}
	array__for_each(plan, plans)
		if (!java->walk->stack.overran && step_ahead_in_method(java, *plan, caller))
			return true;
	return false;
}

/* Stubs that pass an exception on pop the return address, and jump to the caller's handler. */
static bool has_popped_caller(struct java_walk *java, const struct foreseen *thread,
			      struct caller *caller)
{
	return thread->end == LOOK_JUMPS_AWAY && caller_at(thread, 0, caller) &&
	       caller->sp > java->walk->registers.value[thread->arch->sp] &&
	       foreseen__read(thread, caller->sp - WORD, &caller->pc) && is_caller(java, caller);
}

/* Of the stubs that are too long to follow to their end, routines keep a frame pointer. */
static bool is_in_own_frame(const struct java_walk *java, const struct foreseen *thread)
{
	return java->blob->has_routines && !thread->restores_fp;
}

static bool step_ahead_in_stub(struct java_walk *java, bool takes_branches, struct caller *caller)
{
	u8 sender_sp = convention_of(java->jvm).sender_sp_reg;
	bool is_adapter = java->blob->kind == BLOB_ADAPTERS;
	struct look_plan plan = { .patience = LONG_LOOK,
				  .takes_branches = takes_branches,
				  .passes_calls = true };
	struct foreseen thread;

	if (!look_ahead(java, plan, &thread))
		return false;
	if (thread.end == LOOK_STOPS)
		return is_in_own_frame(java, &thread) && caller_by_fp(&thread, caller) &&
		       is_caller(java, caller);
	if (!is_adapter && has_popped_caller(java, &thread, caller))
		return true;
	if (!caller_at_exit(&thread, caller))
		return false;
	if (is_adapter && thread.end == LOOK_JUMPS_AWAY &&
	    registers__has(&thread.registers, sender_sp))
		caller->sp = thread.registers.value[sender_sp];
	return is_caller(java, caller);
}

static bool step_over_stub(struct java_walk *java, struct caller *caller)
{
	struct foreseen thread;

	take_present(java, &thread);
	if (java->at.pc == java->jvm->call_stub_return)
		return caller_by_fp(&thread, caller) && is_caller(java, caller);
	if (!java->at.is_exact && caller_by_size(&thread, java->blob->frame_size, caller) &&
	    is_caller(java, caller))
		return true;
	return step_ahead_in_stub(java, true, caller) || step_ahead_in_stub(java, false, caller);
}

/* Whether it leaves the interpreter with no frame there: it has none, or has just removed it. */
static bool is_leaving(const struct java_walk *java, const struct foreseen *thread,
		       struct caller *caller)
{
	const struct registers *present = &java->walk->registers;
	u8 fp = thread->arch->fp;

	if (thread->restores_fp || thread->registers.value[fp] != present->value[fp])
		return false;
	if (thread->end == LOOK_RETURNS)
		return caller_at_exit(thread, caller);
	return unwinding__is_managed(java->walk, thread->target) &&
	       caller_at(thread, thread->target, caller);
}

static bool step_over_interpreted(struct java_walk *java, struct caller *caller)
{
	static const struct look_plan to_next_bytecode = { .patience = LONG_LOOK,
							   .takes_branches = true };
	struct script_frame frame;
	struct foreseen thread;

	take_present(java, &thread);
	if (java->at.is_exact) {
		if (!look_ahead(java, to_next_bytecode, &thread))
			return false;
		if (is_leaving(java, &thread, caller))
			return is_caller(java, caller);
		if (thread.restores_fp)
			take_present(java, &thread);
	}
	if (!name_interpreted(java, &thread, &frame))
		return false;
	vector__push(&java->frames, frame);
	return caller_by_fp(&thread, caller) &&
	       foreseen__read(&thread, caller->sp - (2 + SENDER_SP_WORD) * WORD, &caller->sp) &&
	       is_caller(java, caller);
}

/* A method calls an interpreted one through a stub at its own end, which is no second frame. */
static bool step_over_own_stub(struct java_walk *java, struct caller *caller)
{
	const struct blob *blob = java->blob;
	struct foreseen thread;

	take_present(java, &thread);
	return blob->kind == BLOB_METHOD && java->at.is_exact && java->at.pc >= blob->handlers &&
	       caller_at_exit(&thread, caller) && blob__describes(blob, caller->pc);
}

/* An instruction of the interpreter that is in no method's frame still has a name. */
static bool step(struct java_walk *java, struct caller *caller)
{
	java->has_missed_code = false;
	java->walk->stack.overran = false;
	java->walk->stack.missed = 0;
	if (java->blob->kind == BLOB_INTERPRETER) {
		struct script_frame own = java->blob->frame;
		bool has_caller = step_over_interpreted(java, caller);

		if (!java->frames.count)
			vector__push(&java->frames, own);
		return has_caller;
	}
	if (step_over_own_stub(java, caller))
		return true;
	if (!blob__add_frames(java->blob, java->jvm, java->at, &java->frames)) {
		java->has_missed_code = true;
		return false;
	}
	return java->blob->kind == BLOB_METHOD ? step_over_method(java, caller)
					       : step_over_stub(java, caller);
}

static void move_to(struct java_walk *java, const struct caller *caller)
{
	struct unwinding *walk = java->walk;

	if (caller->skips_frames)
		vector__push(&java->frames, jvm__frame_named(java->jvm, NOT_MOUNTED));
	java->at.pc = caller->pc;
	java->at.is_exact = walk->sp_is_rough = false;
	walk->registers.known = 0;
	registers__set(&walk->registers, walk->arch->sp, caller->sp);
	if (caller->has_fp)
		registers__set(&walk->registers, walk->arch->fp, caller->fp);
}

static void add_script_frames(const struct jvm *jvm, const script_frames *frames,
			      unwound_frames *out)
{
	vector__for_each(frame, frames)
		if (frame->function != NO_ID)
			vector__push(out, { .pc = script_object__address(jvm->functions, *frame) });
}

static enum java_walk_end walk_all(struct java_walk *java)
{
	struct caller caller;

	while ((java->blob = find_blob(java, java->at.pc)) && step(java, &caller) &&
	       java->walk->frames.count + java->frames.count < MAX_UNWOUND_FRAMES) {
		move_to(java, &caller);
		if (!unwinding__is_managed(java->walk, caller.pc))
			return JAVA_WALK_LEFT;
	}
	return java->has_missed_code ? JAVA_WALK_CODE_GONE : JAVA_WALK_STUCK;
}

enum java_walk_end java_frames__walk(struct jvm *jvm, const struct task_view *task,
				     struct unwinding *walk)
{
	const struct unwound_frame *last = vector__last(&walk->frames);
	struct java_walk java = {
		.jvm = jvm,
		.task = task,
		.walk = walk,
		.at = { .pc = last->pc, .is_exact = last->is_exact, .when = task->when },
	};
	enum java_walk_end end = walk_all(&java);

	add_script_frames(jvm, &java.frames, &walk->frames);
	if (end == JAVA_WALK_LEFT)
		vector__push(&walk->frames,
			     { .pc = java.at.pc, .sp = walk->registers.value[walk->arch->sp] });
	vector__free(&java.frames);
	return end;
}

/* Without its frame, an interpreted method is known only as the interpreter. */
static bool name_place(struct jvm *jvm, struct code_place place, script_frames *frames)
{
	struct blob *blob = sightings__find(&jvm->blobs, place.pc, place.when);

	frames->count = 0;
	return blob && blob__add_frames(blob, jvm, place, frames);
}

bool java_frames__name_chain(struct jvm *jvm, u64 when, struct unwinding *walk)
{
	AUTO_VECTOR unwound_frames chain = walk->frames;
	AUTO_VECTOR script_frames frames = { 0 };
	bool knows_all = true;

	walk->frames = (unwound_frames){ 0 };
	vector__for_each(frame, &chain) {
		struct code_place place = { .pc = frame->pc,
					    .is_exact = frame->is_exact,
					    .when = when };

		vector__push(&walk->frames, *frame);
		if (!unwinding__is_managed(walk, frame->pc))
			continue;
		knows_all &= name_place(jvm, place, &frames);
		add_script_frames(jvm, &frames, &walk->frames);
	}
	return knows_all;
}

bool java_frames__name_address(struct jvm *jvm, u64 when, u64 pc, struct script_frame *frame)
{
	AUTO_VECTOR script_frames frames = { 0 };

	if (!name_place(jvm, (struct code_place){ .pc = pc, .is_exact = true, .when = when },
			&frames))
		return false;
	*frame = frames.data[0];
	return true;
}
