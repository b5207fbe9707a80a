#include "util/unwind/unwinder.h"

#include "util/symbol/object-jit.h"

#include <sys/mman.h>

enum {
	RECENT_RULE_BITS = 12,
	MOST_PREFETCHED = 4 * KIB,
};

size_t sample__kernel_chain_length(const struct sample *sample)
{
	size_t length = 0;

	while (length < sample->chain_length && sample->chain[length] != PERF_CONTEXT_USER)
		length++;
	return length;
}

/* The copy is empty if the top of the stack has not been touched yet, but the chain may not be. */
static bool has_user_stack(const struct sample *sample)
{
	return sample->stack_size || (sample->stack_capacity &&
				      sample__kernel_chain_length(sample) < sample->chain_length);
}

bool unwinding__start(struct unwinding *walk, const struct arch *arch, const struct sample *sample)
{
	walk->frames.count = 0;
	if (!arch || !sample->regs || !has_user_stack(sample))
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
	/* Each step needs the one before, so the walk would wait for one line after another. */
	for (size_t at = 0; at < MIN(sample->stack_size, MOST_PREFETCHED); at += CACHE_LINE)
		prefetch(sample->stack + at);
	walk->arch = task_arch;
	walk->registers.known = 0;
	walk->sp_is_rough = false;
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

	walk->first_known = walk->registers.known;
	walk->first_fp = registers__has(&walk->registers, task_arch->fp)
				 ? walk->registers.value[task_arch->fp]
				 : 0;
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

void unwinder__init(struct unwinder *unwinder, struct cfi_store *store)
{
	*unwinder = (struct unwinder){ .store = store };
}

void unwinder__exit(struct unwinder *unwinder)
{
	map__free(&unwinder->rules);
	map__free(&unwinder->calls);
	free(TAKE(unwinder->recent));
}

/* A frame, and the code that it is in. */
struct location {
	struct unwound_frame frame;
	const struct span *span;
	const struct cfi_rule *rule;
};

/* A step to a caller, which changes the walk only once it has been checked. */
struct step {
	struct location caller;
	struct registers recovered;
	u32 kept; /* mask of the registers that are unchanged */
	bool sp_is_rough;
};

struct stepper {
	struct unwinder *unwinder;
	const struct task_view *task;
	struct unwinding *walk;
	struct location at; /* the last frame's */
};

static const struct cfi_rule *look_up_rule(struct unwinder *unwinder, struct object *object,
					   struct rule_query query)
{
	const struct cfi_rule **rule = map__at(&unwinder->rules, query);

	if (!*rule)
		*rule = cfi_store__rule(unwinder->store, object, query);
	return *rule;
}

static inline const struct cfi_rule *find_rule(struct unwinder *unwinder, const struct location *at,
					       enum rule_source source)
{
	static const struct cfi_rule generated = { .kind = FRAME_UNDESCRIBED };
	struct object *object = at->span->object;
	struct rule_query query = { .offset = at->frame.pc - at->span->bias,
				    .object = object->id,
				    .is_exact = at->frame.is_exact,
				    .source = source };

	if (!object__has_offsets(object))
		return &generated;
	if (unlikely(!unwinder->recent))
		unwinder->recent = NEW_ARRAY(struct recent_rule, BIT(RECENT_RULE_BITS));

	struct recent_rule *recent =
		&unwinder->recent[(query.offset ^ query.offset >> RECENT_RULE_BITS) %
				  BIT(RECENT_RULE_BITS)];

	if (!recent->rule || recent->query.offset != query.offset ||
	    recent->query.object != query.object || recent->query.is_exact != query.is_exact ||
	    recent->query.source != query.source)
		*recent = (struct recent_rule){ .query = query,
						.rule = look_up_rule(unwinder, object, query) };
	return recent->rule;
}

/* Fills in the span and the rule. False if the frame is not in code. */
static inline bool locate(struct stepper *stepper, struct location *at)
{
	at->frame.pc &= stepper->walk->arch->code_address_mask;

	const struct span *last = stepper->at.span;
	u64 address = at->frame.pc - !at->frame.is_exact;

	/* Most callers lie in the map of their callee. */
	at->span = last && address >= last->start && address < last->end
			   ? last
			   : task_view__find(stepper->task, address, false);
	if (!at->span || !(at->span->protection & PROT_EXEC))
		return false;
	at->rule = find_rule(stepper->unwinder, at, RULE_BEST);
	return true;
}

static inline bool locate_caller(struct stepper *stepper, struct location *caller)
{
	return locate(stepper, caller) && caller->rule->kind != FRAME_NO_CALL;
}

/* Whether the caller's call can lead to the last frame, or no call is to be expected there. */
static bool may_have_called(struct stepper *stepper, const struct location *caller)
{
	const struct location *at = &stepper->at;
	struct object *object = caller->span->object;
	struct checked_call key = {
		.return_offset = caller->frame.pc - caller->span->bias,
		.callee_offset = at->span->object == object
					 ? at->frame.pc - !at->frame.is_exact - at->span->bias
					 : 0,
		.object = object->id,
	};

	if (!object__has_offsets(object) ||
	    (caller->rule->kind != FRAME_ORDINARY && caller->rule->kind != FRAME_UNDESCRIBED))
		return true;

	const bool *known = map__find(&stepper->unwinder->calls, key);

	if (known)
		return *known;
	return *map__at(&stepper->unwinder->calls, key) = cfi_store__may_have_called(
		       stepper->unwinder->store, object, key.return_offset, key.callee_offset);
}

static inline void add_frame(struct stepper *stepper, const struct location *at)
{
	vector__push(&stepper->walk->frames, at->frame);
	stepper->at = *at;
}

static inline void take_step(struct stepper *stepper, const struct step *step)
{
	struct unwinding *walk = stepper->walk;

	walk->registers.known &= step->kept;
	for (u32 left = step->recovered.known; left; left &= left - 1)
		registers__set(&walk->registers, (unsigned int)__builtin_ctz(left),
			       step->recovered.value[__builtin_ctz(left)]);
	registers__set(&walk->registers, walk->arch->sp, step->caller.frame.sp);
	walk->sp_is_rough = step->sp_is_rough;
	add_frame(stepper, &step->caller);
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
	return registers__has(registers, rule->cfa_reg) ||
	       (rule->keeps_cfa_reg && (walk->first_known & BIT(rule->cfa_reg)));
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

	/* An epilogue has popped it already, which compilers leave out of the CFI. */
	*value = walk->registers.value[recovery->reg];
	return *slot < walk->stack.start && walk->frames.count == 1 &&
	       registers__has(&walk->registers, recovery->reg) &&
	       (recovery->reg != walk->arch->return_address || walk->arch->link_register);
}

/* Works out the caller's frame and registers. */
static bool apply_rule(struct stepper *stepper, const struct cfi_rule *rule, struct step *step)
{
	struct unwinding *walk = stepper->walk;
	const struct arch *arch = walk->arch;
	const struct unwound_frame *frame = &stepper->at.frame;
	struct unwound_frame *caller = &step->caller.frame;
	struct registers *recovered = &step->recovered;
	u32 lost = rule->lost;
	u64 cfa, value, slot;

	/* A PLT stub's rule asks for the instruction pointer. */
	if (!arch->link_register)
		registers__set(&walk->registers, arch->return_address, frame->pc);
	if (!find_cfa(walk, rule, &cfa))
		return false;
	*caller = (struct unwound_frame){ .sp = cfa, .is_exact = rule->kind == FRAME_SIGNAL };
	recovered->known = 0;
	for (size_t i = 0; i < rule->nr_recoveries; i++) {
		u8 reg = rule->recoveries[i].reg;

		if (!recover(walk, &rule->recoveries[i], cfa, &value, &slot)) {
			lost |= (u32)BIT(reg);
			continue;
		}
		registers__set(recovered, reg, value);
		if (reg == arch->return_address)
			caller->slot = slot;
	}
	step->kept = arch->callee_saved & ~lost;
	step->sp_is_rough = false;

	if (registers__has(recovered, arch->return_address))
		caller->pc = recovered->value[arch->return_address];
	else if (arch->link_register && frame->is_exact && !(lost & BIT(arch->return_address)) &&
		 registers__has(&walk->registers, arch->return_address))
		caller->pc = walk->registers.value[arch->return_address];
	else
		return false;
	if (rule->kind == FRAME_SIGNAL && registers__has(recovered, arch->sp))
		caller->sp = recovered->value[arch->sp];
	/* The stack must shrink, except that a signal handler may have run on another one. */
	return rule->kind == FRAME_SIGNAL || cfa > frame->sp ||
	       (cfa == frame->sp && frame->is_exact);
}

static bool step_by_rule(struct stepper *stepper, const struct cfi_rule *rule, struct step *step)
{
	return apply_rule(stepper, rule, step) && locate_caller(stepper, &step->caller) &&
	       (!rule->is_derived || may_have_called(stepper, &step->caller));
}

/* For CFI that needs a register which is not known, or that leads to no return address. */
static bool step_by_code(struct stepper *stepper, struct step *step)
{
	const struct cfi_rule *cfi = stepper->at.rule;
	bool has_cfa =
		cfi->cfa_expression || registers__has(&stepper->walk->registers, cfi->cfa_reg);
	const struct cfi_rule *rule = find_rule(stepper->unwinder, &stepper->at,
						has_cfa ? RULE_FROM_CODE : RULE_FROM_ENTRY);
	struct step by_cfi;

	if (rule->kind != FRAME_ORDINARY || rule == cfi || !apply_rule(stepper, rule, step))
		return false;
	if (locate_caller(stepper, &step->caller))
		return may_have_called(stepper, &step->caller);
	if (cfi->is_derived || !apply_rule(stepper, cfi, &by_cfi) ||
	    by_cfi.caller.frame.sp != step->caller.frame.sp)
		return false;
	/* Both agree, so the call was made up: Go does that to preempt a goroutine. */
	step->caller.frame.is_exact = true;
	return locate(stepper, &step->caller);
}

static bool step_by_signal_context(struct stepper *stepper, struct step *step)
{
	const struct arch *arch = stepper->walk->arch;
	struct unwound_frame *caller = &step->caller.frame;
	u64 slot = stepper->at.frame.sp + arch->signal_context_offset, value;

	*step = (struct step){ .caller.frame.is_exact = true };
	for (size_t i = 0; i < arch->nr_signal_context_regs; i++, slot += arch->word_size) {
		if (!stack_copy__read(&stepper->walk->stack, slot, &value))
			return false;
		if (arch->signal_context_regs[i] == REG_PC) {
			caller->pc = value;
			caller->slot = slot;
		} else {
			registers__set(&step->recovered, arch->signal_context_regs[i], value);
		}
	}
	caller->sp = step->recovered.value[arch->sp];
	return locate(stepper, &step->caller);
}

static bool follow_frame_pointer(struct stepper *stepper, struct step *step)
{
	struct unwinding *walk = stepper->walk;
	const struct arch *arch = walk->arch;
	struct unwound_frame *caller = &step->caller.frame;
	u64 fp = walk->registers.value[arch->fp];

	*caller = (struct unwound_frame){ .sp = fp + 2 * arch->word_size,
					  .slot = fp + arch->word_size };
	step->recovered.known = (u32)BIT(arch->fp);
	step->kept = 0;
	step->sp_is_rough = arch->link_register;
	return registers__has(&walk->registers, arch->fp) && fp >= stepper->at.frame.sp &&
	       fp % arch->word_size == 0 && fp - walk->stack.start <= walk->stack.size + MIB &&
	       stack_copy__read(&walk->stack, fp, &step->recovered.value[arch->fp]) &&
	       stack_copy__read(&walk->stack, caller->slot, &caller->pc) &&
	       locate_caller(stepper, &step->caller);
}

static bool step_by_frame_pointer(struct stepper *stepper, struct step *step)
{
	return follow_frame_pointer(stepper, step) && may_have_called(stepper, &step->caller);
}

/* For a frame of `nr_words` words below its return address, that changed no register. */
static bool step_over_words(struct stepper *stepper, size_t nr_words, struct step *step)
{
	struct unwinding *walk = stepper->walk;
	const struct arch *arch = walk->arch;
	struct unwound_frame *caller = &step->caller.frame;
	u64 sp = stepper->at.frame.sp;

	*step = (struct step){ .kept = arch->callee_saved, .sp_is_rough = walk->sp_is_rough };
	if (arch->link_register) {
		*caller = (struct unwound_frame){ .pc = walk->registers.value[arch->return_address],
						  .sp = sp };
		if (nr_words)
			return false;
	} else {
		caller->slot = sp + nr_words * arch->word_size;
		caller->sp = caller->slot + arch->word_size;
		if (!stack_copy__read(&walk->stack, caller->slot, &caller->pc))
			return false;
	}
	return locate_caller(stepper, &step->caller) &&
	       object__has_offsets(step->caller.span->object);
}

/* A trampoline pushes one word, which may be a frame pointer, and calls on. */
static bool step_over_trampoline(struct stepper *stepper, struct step *step)
{
	const struct unwinding *walk = stepper->walk;
	const struct unwound_frame *frame = &stepper->at.frame;

	return (walk->registers.value[walk->arch->fp] == frame->sp &&
		step_by_frame_pointer(stepper, step)) ||
	       (frame->is_exact && step_over_words(stepper, 0, step)) ||
	       step_over_words(stepper, 1, step);
}

static enum frame_pointer_use frame_pointer_use(struct stepper *stepper, const struct location *at)
{
	if (unwinding__is_managed(stepper->walk, at->frame.pc))
		return FP_UNKNOWN;
	if (!object__has_offsets(at->span->object))
		return object__has_trampolines(at->span->object) ? FP_UNKNOWN : FP_LINKED;
	if (at->rule->kind != FRAME_ORDINARY && at->rule->kind != FRAME_OTHER_STACK)
		return FP_UNKNOWN;
	return at->rule->frame_pointer
		       ?: find_rule(stepper->unwinder, at, RULE_FROM_ENTRY)->frame_pointer;
}

/*
 * From a function that keeps no frame pointer, the chain skips to the return address of the next
 * one that does. A direct call before that address names that function, and a gap stands for any
 * others. Go has no others: it keeps a frame pointer wherever it calls code that changes stacks.
 */
static bool add_skipped_frames(struct stepper *stepper, const struct location *caller)
{
	const struct span *span = caller->span;
	s64 distance = cfi_store__call_distance(span->object, caller->frame.pc - span->bias);
	struct location skipped = { .frame = { .pc = caller->frame.pc + (u64)distance,
					       .is_exact = true } };
	bool is_named = distance && locate(stepper, &skipped);
	bool is_only_one = stepper->at.rule->kind == FRAME_OTHER_STACK && stepper->at.rule->is_go;

	/* Those others may have used the register for anything, so the chain must look real. */
	if (!is_only_one && frame_pointer_use(stepper, caller) != FP_LINKED)
		return false;
	if (!is_named || !is_only_one)
		vector__push(&stepper->walk->frames, { .is_exact = true });
	if (is_named)
		add_frame(stepper, &skipped);
	return true;
}

/*
 * Where .NET replaces a method that is running, the new frame links past the old one's caller. The
 * last step has shown that this generated code keeps frame pointers, so the link is real.
 */
static bool step_past_caller(struct stepper *stepper, struct step *step)
{
	const unwound_frames *frames = &stepper->walk->frames;
	const struct span *span = stepper->at.span;
	const struct span *callee =
		frames->count > 1
			? task_view__find(stepper->task, vector__last(frames)[-1].pc, false)
			: NULL;

	return span->object->kind == OBJECT_JIT && callee && callee->object == span->object &&
	       follow_frame_pointer(stepper, step) &&
	       object__has_offsets(step->caller.span->object) &&
	       cfi_store__call_distance(step->caller.span->object,
					step->caller.frame.pc - step->caller.span->bias) &&
	       add_skipped_frames(stepper, &step->caller);
}

/* Generated code keeps a frame pointer, also where a runtime has it in a file. */
static bool step_without_rule(struct stepper *stepper, struct step *step)
{
	return (object__has_trampolines(stepper->at.span->object) &&
		step_over_trampoline(stepper, step)) ||
	       step_by_frame_pointer(stepper, step) || step_past_caller(stepper, step);
}

static bool find_step(struct stepper *stepper, struct step *step)
{
	struct stack_copy *stack = &stepper->walk->stack;
	const struct cfi_rule *rule = stepper->at.rule;

	stack->overran = false;
	stack->missed = 0;
	switch (rule->kind) {
	case FRAME_ORDINARY:
		return step_by_rule(stepper, rule, step) ||
		       ((!stack->overran || stack->reaches_top) && step_by_code(stepper, step));
	case FRAME_SIGNAL:
		return step_by_rule(stepper, rule, step);
	case FRAME_SIGRETURN:
		return stepper->walk->sp_is_rough ? step_by_frame_pointer(stepper, step)
						  : step_by_signal_context(stepper, step);
	case FRAME_UNDESCRIBED:
		return step_without_rule(stepper, step);
	default:
		return false;
	}
}

static enum stack_state why_stuck(struct stepper *stepper)
{
	const struct stack_copy *stack = &stepper->walk->stack;
	const struct cfi_rule *rule = stepper->at.rule;
	struct step step;
	u64 cfa;

	if (rule->kind == FRAME_OTHER_STACK)
		return STACK_CUT;
	if (rule->kind != FRAME_ORDINARY)
		return stack->overran && !stack->reaches_top ? STACK_CUT : STACK_BROKEN;
	/* A rule that points outside of the copy shows that there is more. */
	if (stack->overran)
		return !stack->reaches_top || stack->stops_at_holes ? STACK_CUT : STACK_BROKEN;
	if (find_cfa(stepper->walk, rule, &cfa) && cfa < stack->start)
		return STACK_CUT;

	/* Some fibers start with a null return address. The code must confirm where that lies. */
	const struct cfi_rule *derived = find_rule(stepper->unwinder, &stepper->at, RULE_FROM_CODE);

	return !rule->is_derived && apply_rule(stepper, rule, &step) && !step.caller.frame.pc &&
			       derived->kind == FRAME_ORDINARY &&
			       apply_rule(stepper, derived, &step) && step.caller.frame.sp == cfa
		       ? STACK_WHOLE
		       : STACK_BROKEN;
}

/* Starts from the walk's last frame. False if that is not in code. */
static bool stepper__init(struct stepper *stepper, struct unwinder *unwinder,
			  const struct task_view *task, struct unwinding *walk)
{
	*stepper = (struct stepper){ .unwinder = unwinder,
				     .task = task,
				     .walk = walk,
				     .at.frame = *vector__last(&walk->frames) };
	return locate(stepper, &stepper->at);
}

enum stack_state unwinder__run(struct unwinder *unwinder, const struct task_view *task,
			       struct unwinding *walk)
{
	struct stepper stepper;
	struct step step;

	if (!stepper__init(&stepper, unwinder, task, walk))
		return STACK_BROKEN;
	while (walk->frames.count < MAX_UNWOUND_FRAMES) {
		enum frame_kind kind = stepper.at.rule->kind;

		if (kind == FRAME_OUTERMOST)
			return STACK_WHOLE;
		if (unlikely(unwinding__is_managed(walk, stepper.at.frame.pc)))
			return STACK_BROKEN;
		/* A handler "returns" to the very start of the signal trampoline. */
		if (unlikely(kind == FRAME_SIGNAL || kind == FRAME_SIGRETURN))
			vector__last(&walk->frames)->is_exact = true;
		if (!find_step(&stepper, &step))
			return why_stuck(&stepper);
		take_step(&stepper, &step);
	}
	return STACK_CUT;
}

/*
 * The position in the sample's chain of the return address that the last frame's frame pointer
 * leads to. It retraces the kernel's steps, and returns 0 if they did not pass through that frame.
 */
static size_t find_in_chain(const struct unwinding *walk, const struct sample *sample)
{
	const struct arch *arch = walk->arch;
	const struct unwound_frame *last = vector__last(&walk->frames);
	struct stack_copy stack = walk->stack;
	bool has_fp = registers__has(&walk->registers, arch->fp);
	size_t at =
		sample__kernel_chain_length(sample) + 2; /* the marker, and the sampled address */

	for (u64 fp = walk->first_fp, address; fp && at < sample->chain_length; at++) {
		u64 slot = fp + arch->word_size;

		if (has_fp && fp == walk->registers.value[arch->fp])
			return at;
		if (!stack_copy__read(&stack, slot, &address) ||
		    ((address ^ sample->chain[at]) & arch->code_address_mask) ||
		    !stack_copy__read(&stack, fp, &fp))
			break;
		if (slot == last->slot && !last->is_exact)
			return at + 1;
	}
	return 0;
}

enum stack_state unwinder__follow_chain(struct unwinder *unwinder, const struct task_view *task,
					struct unwinding *walk, const struct sample *sample,
					enum stack_state state)
{
	size_t first = state == STACK_CUT ? find_in_chain(walk, sample) : 0;
	struct stepper stepper;

	if (!first || !stepper__init(&stepper, unwinder, task, walk))
		return state;
	for (size_t i = first; i < sample->chain_length; i++) {
		struct location caller = { .frame.pc = sample->chain[i] };
		enum frame_pointer_use use = frame_pointer_use(&stepper, &stepper.at);

		if (use == FP_UNKNOWN || !locate_caller(&stepper, &caller) ||
		    (use == FP_UNTOUCHED && !add_skipped_frames(&stepper, &caller)))
			break;
		add_frame(&stepper, &caller);
		if (caller.rule->kind == FRAME_OUTERMOST)
			return STACK_WHOLE;
	}
	return STACK_CUT;
}
