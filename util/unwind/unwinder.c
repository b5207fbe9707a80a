#include "util/unwind/unwinder.h"

#include "util/base/pool.h"
#include "util/symbol/object-jit.h"

#include <sys/mman.h>

/* Assembly without call frame information pushes at most the registers that it must preserve. */
enum {
	MOST_PUSHED_WORDS = 8
};

bool unwinding__start(struct unwinding *walk, const struct arch *arch, const struct sample *sample)
{
	walk->frames.count = 0;
	if (!arch || !sample->regs || !sample->stack_size)
		return false;

	/* A 32-bit task's registers are sampled by the kernel's numbers, which start the same. */
	const struct arch *task_arch =
		sample->regs_abi == PERF_SAMPLE_REGS_ABI_32 && arch->word_size == sizeof(u64)
			? arch->compat
			: arch;
	const unaligned_u64 *value = sample->regs;
	u64 pc = 0;

	if (!task_arch)
		return false;
	walk->arch = task_arch;
	walk->registers.known = 0;
	walk->sp_is_rough = walk->has_guessed = false;
	for (u64 mask = sample->event->attr.sample_regs_user; mask; mask &= mask - 1, value++) {
		int bit = __builtin_ctzll(mask);
		u8 reg = bit < task_arch->nr_sample_regs ? task_arch->dwarf_of_sample_reg[bit]
							 : REG_IGNORED;

		if (reg == REG_PC)
			pc = *value;
		else if (reg != REG_IGNORED)
			registers__set(&walk->registers, reg, *value);
	}
	if (!pc || !registers__has(&walk->registers, task_arch->sp))
		return false;

	walk->stack = (struct stack_copy){
		.start = walk->registers.value[task_arch->sp],
		.bytes = sample->stack,
		.size = sample->stack_size,
		.word_size = task_arch->word_size,
		.reaches_top = sample->stack_size < sample->stack_capacity,
		.stops_at_holes = true,
	};
	vector__push(&walk->frames, { .pc = pc, .sp = walk->stack.start, .is_exact = true });
	return true;
}

/* The first address after a context marker is exact, so a marker also serves to say that. */
void unwinding__add_to_chain(const struct unwinding *walk, u64_vector *chain)
{
	vector__for_each(frame, &walk->frames) {
		if (frame->is_exact)
			vector__push(chain, PERF_CONTEXT_USER);
		vector__push(chain, frame->pc);
	}
}

void unwinder__exit(struct unwinder *unwinder)
{
	map__free(&unwinder->rules);
}

struct stepper {
	struct unwinder *unwinder;
	const struct task_view *task;
	struct unwinding *walk;
};

static const struct span *find_code(struct stepper *stepper, u64 address)
{
	const struct span *span = task_view__find(stepper->task, address, false);

	return span && (span->protection & PROT_EXEC) ? span : NULL;
}

static const struct cfi_rule *find_rule(struct unwinder *unwinder, const struct span *span,
					u64 address)
{
	static const struct cfi_rule generated = { .kind = FRAME_UNDESCRIBED };
	u64 offset = address - span->bias;

	if (!object__has_offsets(span->object))
		return &generated;

	const struct cfi_rule **rule = map__at(&unwinder->rules, { offset, span->object->id });

	if (unlikely(!*rule))
		*rule = cfi_store__rule(unwinder->store, span->object, offset);
	return *rule;
}

static bool find_cfa(struct unwinding *walk, const struct cfi_rule *rule, u64 *cfa)
{
	const struct registers *registers = &walk->registers;

	if (unlikely(rule->cfa_expression))
		return expression__evaluate(*rule->cfa_expression, registers, 0, &walk->stack, cfa);
	/* The frame pointer points at its own saved value, and the rule says where that lies. */
	for (size_t i = 0; unlikely(walk->sp_is_rough) && i < rule->nr_recoveries; i++) {
		if (rule->recoveries[i].reg == walk->arch->fp &&
		    rule->recoveries[i].kind == SAVED_AT_OFFSET) {
			*cfa = registers->value[walk->arch->fp] - (u64)rule->recoveries[i].offset;
			return true;
		}
	}
	*cfa = registers->value[rule->cfa_reg] + (u64)rule->cfa_offset;
	return registers__has(registers, rule->cfa_reg);
}

/* Sets `*slot` to where the value was read from, if it was. */
static bool recover(struct unwinding *walk, const struct recovery *recovery, u64 cfa, u64 *value,
		    u64 *slot)
{
	*slot = 0;
	if (recovery->kind == EQUAL_TO_EXPRESSION)
		return expression__evaluate(*recovery->expression, &walk->registers, cfa,
					    &walk->stack, value);
	if (recovery->kind == SAVED_AT_OFFSET)
		*slot = cfa + (u64)recovery->offset;
	else if (!expression__evaluate(*recovery->expression, &walk->registers, cfa, &walk->stack,
				       slot))
		return false;
	if (stack_copy__read(&walk->stack, *slot, value))
		return true;

	/* An epilogue has popped it already. Compilers do not bother to say so. */
	*value = walk->registers.value[recovery->reg];
	return *slot < walk->stack.start && registers__has(&walk->registers, recovery->reg);
}

/* Each step function changes the walk only if it succeeds. */
static bool step_by_rule(struct unwinding *walk, const struct cfi_rule *rule,
			 struct unwound_frame *caller)
{
	const struct arch *arch = walk->arch;
	struct registers *registers = &walk->registers;
	const struct unwound_frame *frame = vector__last(&walk->frames);
	u64 values[ARCH_MAX_REGS], cfa, slot;
	u32 recovered = 0, lost = 0;

	/* A PLT stub's rule asks for the instruction pointer. */
	if (!arch->link_register)
		registers__set(registers, arch->return_address, frame->pc);
	if (!find_cfa(walk, rule, &cfa))
		return false;
	*caller = (struct unwound_frame){ .sp = cfa, .is_exact = rule->kind == FRAME_SIGNAL };
	for (size_t i = 0; i < rule->nr_recoveries; i++) {
		u8 reg = rule->recoveries[i].reg;

		if (!recover(walk, &rule->recoveries[i], cfa, &values[reg], &slot)) {
			lost |= (u32)BIT(reg);
			continue;
		}
		recovered |= (u32)BIT(reg);
		if (reg == arch->return_address)
			caller->slot = slot;
	}

	if (recovered & BIT(arch->return_address))
		caller->pc = values[arch->return_address];
	else if (arch->link_register && frame->is_exact && !(lost & BIT(arch->return_address)))
		caller->pc = registers->value[arch->return_address];
	else
		return false;
	if (rule->kind == FRAME_SIGNAL && (recovered & BIT(arch->sp)))
		caller->sp = values[arch->sp];
	/* The stack must shrink, except that a signal handler may have run on another one. */
	if (rule->kind != FRAME_SIGNAL &&
	    (cfa < frame->sp || (cfa == frame->sp && !frame->is_exact)))
		return false;

	registers->known &= arch->callee_saved & ~lost;
	for (; recovered; recovered &= recovered - 1)
		registers__set(registers, (unsigned int)__builtin_ctz(recovered),
			       values[__builtin_ctz(recovered)]);
	registers__set(registers, arch->sp, caller->sp);
	walk->sp_is_rough = false;
	return true;
}

static bool step_by_signal_context(struct unwinding *walk, struct unwound_frame *caller)
{
	const struct arch *arch = walk->arch;
	u64 slot = vector__last(&walk->frames)->sp + arch->signal_context_offset, value;
	struct registers saved = { 0 };

	*caller = (struct unwound_frame){ .is_exact = true };
	for (size_t i = 0; i < arch->nr_sample_regs; i++, slot += arch->word_size) {
		if (!stack_copy__read(&walk->stack, slot, &value))
			return false;
		if (arch->dwarf_of_sample_reg[i] == REG_PC) {
			caller->pc = value;
			caller->slot = slot;
		} else {
			registers__set(&saved, arch->dwarf_of_sample_reg[i], value);
		}
	}
	caller->sp = saved.value[arch->sp];
	walk->registers = saved;
	return true;
}

static bool step_by_frame_pointer(struct stepper *stepper, struct unwound_frame *caller)
{
	struct unwinding *walk = stepper->walk;
	const struct arch *arch = walk->arch;
	u64 fp = walk->registers.value[arch->fp], saved_fp;

	*caller = (struct unwound_frame){ .sp = fp + 2 * arch->word_size,
					  .slot = fp + arch->word_size };
	if (!registers__has(&walk->registers, arch->fp) || fp < vector__last(&walk->frames)->sp ||
	    fp % arch->word_size || fp - walk->stack.start > walk->stack.size + MIB ||
	    !stack_copy__read(&walk->stack, fp, &saved_fp) ||
	    !stack_copy__read(&walk->stack, caller->slot, &caller->pc) ||
	    !find_code(stepper, caller->pc & arch->code_address_mask))
		return false;
	walk->registers.known = 0;
	registers__set(&walk->registers, arch->fp, saved_fp);
	registers__set(&walk->registers, arch->sp, caller->sp);
	walk->sp_is_rough = arch->link_register;
	return true;
}

/* Whether an address is one to return to in a file's code. */
static struct call_site call_before(struct stepper *stepper, u64 address)
{
	const struct span *span = find_code(stepper, address);

	return span ? cfi_store__call_before(stepper->unwinder->store, span->object,
					     address - span->bias)
		    : (struct call_site){ 0 };
}

/* For a frame of `nr_words` words below its return address, that left the frame pointer alone. */
static bool step_over_words(struct stepper *stepper, size_t nr_words, struct unwound_frame *caller)
{
	struct unwinding *walk = stepper->walk;
	const struct arch *arch = walk->arch;
	u64 sp = vector__last(&walk->frames)->sp;

	if (arch->link_register) {
		*caller = (struct unwound_frame){ .pc = walk->registers.value[arch->return_address],
						  .sp = sp };
		return !nr_words &&
		       call_before(stepper, caller->pc & arch->code_address_mask).is_call;
	}
	*caller = (struct unwound_frame){ .slot = sp + nr_words * arch->word_size };
	caller->sp = caller->slot + arch->word_size;
	if (!stack_copy__read(&walk->stack, caller->slot, &caller->pc) ||
	    !call_before(stepper, caller->pc).is_call)
		return false;
	registers__set(&walk->registers, arch->sp, caller->sp);
	return true;
}

/* A trampoline pushes one word, which may be a frame pointer, and calls on. */
static bool step_over_trampoline(struct stepper *stepper, struct unwound_frame *caller)
{
	const struct unwinding *walk = stepper->walk;
	const struct unwound_frame *frame = vector__last(&walk->frames);

	return (walk->registers.value[walk->arch->fp] == frame->sp &&
		step_by_frame_pointer(stepper, caller)) ||
	       (frame->is_exact && step_over_words(stepper, 0, caller)) ||
	       step_over_words(stepper, 1, caller);
}

/* Generated code keeps a frame pointer. So may other code, unless it is a stub or assembly. */
static bool step_without_rule(struct stepper *stepper, const struct span *span,
			      struct unwound_frame *caller)
{
	struct unwinding *walk = stepper->walk;
	bool may_be_frameless =
		vector__last(&walk->frames)->is_exact && object__has_offsets(span->object);

	if (object__has_trampolines(span->object) && step_over_trampoline(stepper, caller))
		return true;
	if ((may_be_frameless && step_over_words(stepper, 0, caller)) ||
	    step_by_frame_pointer(stepper, caller))
		return true;
	for (size_t nr_words = 1; may_be_frameless && nr_words <= MOST_PUSHED_WORDS; nr_words++)
		if (step_over_words(stepper, nr_words, caller))
			return walk->has_guessed = true;
	return false;
}

/* Whether the call before `address` may be the one that entered the function around `pc`. */
static bool may_have_called(struct stepper *stepper, u64 address, const struct span *span, u64 pc)
{
	struct call_site site = call_before(stepper, address);
	struct object *object = span->object;
	u64 in_file;

	if (!site.is_call || find_code(stepper, address)->object != object)
		return site.is_call;

	LOCK(&object->lock);
	const struct elf_file *code = binary__code(object__binary(object));
	const struct symbol *function = elf_file__address_of(code, pc - span->bias, &in_file)
						? binary__function_at(object->binary, in_file)
						: NULL;

	return function && site.distance &&
	       address + (u64)site.distance == pc - (in_file - function->start);
}

/*
 * A thread that is read while blocked shows no frame pointer, yet its frame may hang on one. The
 * frame ends at the first return address that can have led into its function.
 */
static void find_frame_pointer(struct stepper *stepper, const struct span *span)
{
	struct unwinding *walk = stepper->walk;
	const struct unwound_frame *frame = vector__last(&walk->frames);
	size_t word = walk->arch->word_size;
	u64 address;

	for (u64 at = frame->sp; stack_copy__read(&walk->stack, at + word, &address); at += word) {
		if (may_have_called(stepper, address, span, frame->pc - 1)) {
			registers__set(&walk->registers, walk->arch->fp, at);
			walk->has_guessed = true;
			return;
		}
	}
}

static bool step(struct stepper *stepper, const struct span *span, const struct cfi_rule *rule,
		 struct unwound_frame *caller)
{
	switch (rule->kind) {
	case FRAME_UNDESCRIBED:
		return step_without_rule(stepper, span, caller);
	case FRAME_SIGRETURN:
		return stepper->walk->sp_is_rough ? step_by_frame_pointer(stepper, caller)
						  : step_by_signal_context(stepper->walk, caller);
	default:
		return step_by_rule(stepper->walk, rule, caller);
	}
}

/* A rule that points past the copy shows that there is more. A frame pointer may be anything. */
static enum stack_state why_stuck(const struct unwinding *walk, const struct cfi_rule *rule)
{
	const struct stack_copy *stack = &walk->stack;
	bool has_more = !stack->reaches_top || (stack->stops_at_holes && !walk->has_guessed &&
						rule->kind == FRAME_ORDINARY);

	return stack->overran && has_more ? STACK_CUT : STACK_BROKEN;
}

enum stack_state unwinder__run(struct unwinder *unwinder, const struct task_view *task,
			       struct unwinding *walk)
{
	struct stepper stepper = { unwinder, task, walk };

	while (walk->frames.count < MAX_UNWOUND_FRAMES) {
		struct unwound_frame *frame = vector__last(&walk->frames), caller;
		/* A call may end its function, so a return address is looked up at -1. */
		u64 address = frame->pc - !frame->is_exact;
		const struct span *span = find_code(&stepper, address);

		if (!span) {
			walk->frames.count -= walk->frames.count > 1;
			return STACK_BROKEN;
		}

		const struct cfi_rule *rule = find_rule(unwinder, span, address);

		if (rule->kind == FRAME_OUTERMOST)
			return walk->has_guessed ? STACK_INFERRED : STACK_WHOLE;
		/* A handler "returns" to the very start of the signal trampoline. */
		frame->is_exact |= rule->kind == FRAME_SIGNAL || rule->kind == FRAME_SIGRETURN;
		if (unlikely(!registers__has(&walk->registers, walk->arch->fp)) &&
		    rule->kind == FRAME_ORDINARY && rule->cfa_reg == walk->arch->fp)
			find_frame_pointer(&stepper, span);
		walk->stack.overran = false;
		if (!step(&stepper, span, rule, &caller))
			return why_stuck(walk, rule);
		caller.pc &= walk->arch->code_address_mask;
		vector__push(&walk->frames, caller);
	}
	return STACK_CUT;
}
