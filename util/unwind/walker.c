#include "util/unwind/walker.h"

#include "util/data/syscall.h"
#include "util/symbol/object-jit.h"
#include "util/symbol/object-script.h"

enum {
	CACHE_BITS = 12
};

/* In one batch, a user address is this frame for all samples from `since` on. */
struct cached_frame {
	u64 address;
	const struct space *space;
	u64 batch, since;
	struct frame frame;
};

static struct frame frame_outside_maps(const struct task_view *task, u64 address, bool in_kernel)
{
	const struct object *script =
		script_address__is(address) && !in_kernel
			? task->machine->objects->scripts[script_address__language(address)]
			: NULL;

	return (struct frame){ .offset = address,
			       .object = script	     ? script->id
					 : in_kernel ? UNKNOWN_KERNEL_OBJECT
						     : UNKNOWN_USER_OBJECT };
}

struct frame frame__at(const struct task_view *task, u64 address, bool in_kernel)
{
	const struct span *span = task_view__find(task, address, in_kernel);

	if (!span)
		return frame_outside_maps(task, address, in_kernel);
	return (struct frame){ .offset = address - span->bias,
			       .object = span->object->id,
			       .load = object__load_at(span->object, address, task->when) };
}

/* A guest's or hypervisor's addresses mean nothing in the host's maps. */
static struct frame frame_in_context(const struct task_view *task, u64 address, u64 context)
{
	if (context == PERF_CONTEXT_USER || context == PERF_CONTEXT_KERNEL)
		return frame__at(task, address, context == PERF_CONTEXT_KERNEL);
	return (struct frame){ .offset = address,
			       .object = context == PERF_CONTEXT_GUEST_USER
						 ? UNKNOWN_USER_OBJECT
						 : UNKNOWN_KERNEL_OBJECT };
}

static u64 context_of(const struct sample *sample)
{
	switch (record__cpumode(sample->record)) {
	case PERF_RECORD_MISC_USER:
		return PERF_CONTEXT_USER;
	case PERF_RECORD_MISC_KERNEL:
		return PERF_CONTEXT_KERNEL;
	case PERF_RECORD_MISC_GUEST_USER:
		return PERF_CONTEXT_GUEST_USER;
	case PERF_RECORD_MISC_GUEST_KERNEL:
		return PERF_CONTEXT_GUEST_KERNEL;
	default:
		return PERF_CONTEXT_HV;
	}
}

struct frame frame__of_sample(const struct task_view *task, const struct sample *sample)
{
	struct syscall call;

	if (unlikely(syscall__decode(&call, sample)))
		return (struct frame){ .offset = syscall_record__id(&call.record),
				       .object = UNKNOWN_KERNEL_OBJECT,
				       .load = MARK_SYSCALL };
	if (unlikely(sample__stack_state(sample) == STACK_MISSED))
		return (struct frame){ .object = UNKNOWN_USER_OBJECT, .load = MARK_MISSED };
	return frame_in_context(task, sample->ip, context_of(sample));
}

struct frame frame__of_branch(const struct task_view *task, u64 address)
{
	return frame__at(task, address,
			 !task_view__find(task, address, false) &&
				 task_view__find(task, address, true));
}

/* With --call-graph lbr, the branch stack holds the calls that have not yet returned. */
static void add_open_calls(const struct sample *sample, u64_vector *chain)
{
	size_t user_at = chain->count;

	vector__push(chain, PERF_CONTEXT_USER);
	vector__push(chain, user_at + 1 < sample->chain_length ? sample->chain[user_at + 1]
							       : sample->branches[0].to);
	for (size_t i = 0; i < sample->nr_branches; i++) {
		vector__push(chain, PERF_CONTEXT_USER); /* the address is that of the call itself */
		vector__push(chain, sample->branches[i].from);
	}
}

enum stack_state walker__make_chain(struct walker *walker, const struct task_view *task,
				    const struct sample *sample)
{
	const struct perf_event_attr *attr = &sample->event->attr;
	bool has_open_calls =
		sample->nr_branches && (attr->branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK);
	bool can_unwind = unwinding__start(&walker->unwinding, walker->arch, sample);
	size_t kernel_length = sample__kernel_chain_length(sample);
	enum stack_state state = sample__stack_state(sample);

	walker->chain.count = 0;
	vector__append(&walker->chain, sample->chain,
		       can_unwind || has_open_calls ? kernel_length : sample->chain_length);
	if (can_unwind) {
		state = unwinder__run(&walker->unwinder, task, &walker->unwinding);
		state = unwinder__follow_chain(&walker->unwinder, task, &walker->unwinding, sample,
					       state);
		/* During an exec the registers are still those of the old program. */
		if (state == STACK_BROKEN && !sample->stack_size &&
		    context_of(sample) != PERF_CONTEXT_USER) {
			walker->unwinding.frames.count = 0;
			state = STACK_NONE;
		}
		unwinding__add_to_chain(&walker->unwinding, &walker->chain);
	} else if (has_open_calls) {
		add_open_calls(sample, &walker->chain);
	} else if (state == STACK_UNCHECKED && kernel_length + 1 >= sample->chain_length &&
		   context_of(sample) != PERF_CONTEXT_USER) {
		state = STACK_NONE;
	} else if (state == STACK_UNCHECKED && sample->regs) {
		state = STACK_BROKEN; /* the kernel could not copy any of the stack */
	}
	return state;
}

/* How many of the chain's last entries need no lookup, as the result before has their frames. */
static size_t count_known(const struct walker *walker, const struct task_view *task)
{
	const struct lasting_frames *lasting = &walker->lasting;
	const u64_vector *chain = &walker->chain;
	const walked_frames *previous = &walker->previous;
	size_t count = 0;

	if (lasting->space != task->space || lasting->batch != task->machine->nr_batches ||
	    lasting->since > task->when)
		return 0;
	while (count < MIN(lasting->count, chain->count) &&
	       chain->data[chain->count - 1 - count] ==
		       previous->data[previous->count - 1 - count].address)
		count++;
	return count;
}

static u64 last_change_of(const struct machine *machine, struct frame frame)
{
	if (!frame.load)
		return machine->now;
	return MAX(machine->now,
		   jit_object__code(object_set__get(machine->objects, frame.object))->latest_ns);
}

/* The result holds for later samples too, unless `*since` comes out later than this one. */
static struct frame user_frame_at(struct walker *walker, const struct task_view *task, u64 address,
				  u64 *since)
{
	if (unlikely(!walker->cache))
		walker->cache = NEW_ARRAY(struct cached_frame, BIT(CACHE_BITS));

	struct cached_frame *cached =
		&walker->cache[(address ^ address >> CACHE_BITS) % BIT(CACHE_BITS)];

	if (cached->address == address && cached->space == task->space &&
	    cached->batch == task->machine->nr_batches && cached->since <= task->when) {
		*since = cached->since;
		return cached->frame;
	}

	struct frame frame = frame__at(task, address, false);

	*since = last_change_of(task->machine, frame);
	if (*since <= task->when)
		*cached = (struct cached_frame){ .address = address,
						 .space = task->space,
						 .batch = task->machine->nr_batches,
						 .since = *since,
						 .frame = frame };
	return frame;
}

static void add_caller(struct walker *walker, const struct task_view *task, u64 address,
		       u64 context, bool is_exact)
{
	struct lasting_frames *lasting = &walker->lasting;
	u64 in_call = address - (!is_exact && address && !script_address__is(address)), since = 0;
	struct frame frame = context == PERF_CONTEXT_USER
				     ? user_frame_at(walker, task, in_call, &since)
				     : frame_in_context(task, in_call, context);

	vector__push(&walker->frames, { .frame = frame, .address = address });
	if (is_exact || context != PERF_CONTEXT_USER || since > task->when) {
		lasting->count = 0;
		return;
	}
	lasting->count++;
	lasting->since = MAX(lasting->since, since);
}

/* Returns how many outer frames it took over from the result before. */
static size_t find_frames(struct walker *walker, const struct task_view *task,
			  const struct sample *sample, size_t max_frames)
{
	const u64_vector *chain = &walker->chain;
	bool has_failure = chain->count && script_address__is_failure(*vector__last(chain));
	size_t length = chain->count - has_failure; /* which is no frame */
	size_t nr_known = length < max_frames && !has_failure ? count_known(walker, task) : 0;
	u64 own_context = context_of(sample), context = PERF_CONTEXT_USER;
	bool is_exact = true, is_first = true;

	walker->lasting = (struct lasting_frames){ .space = task->space,
						   .batch = task->machine->nr_batches,
						   .since = nr_known ? walker->lasting.since : 0 };
	walker->frames.count = 0;
	vector__push(&walker->frames,
		     { .frame = frame__of_sample(task, sample), .address = sample->ip });
	for (size_t i = 0; i < length && walker->frames.count < max_frames; i++) {
		size_t nr_left = length - i;

		if (chain__is_context(chain->data[i])) {
			context = chain->data[i];
			is_exact = true;
			continue;
		}
		if (nr_left <= nr_known && context == PERF_CONTEXT_USER && !is_exact) {
			vector__append(&walker->frames,
				       walker->previous.data + walker->previous.count - nr_left,
				       nr_left);
			walker->lasting.count += nr_left;
			return nr_left;
		}
		/* The chain starts at the sample's instruction, or after skid just behind it. */
		if (!(is_first && context == own_context))
			add_caller(walker, task, chain->data[i], context, is_exact);
		is_exact = is_first = false;
	}
	return 0;
}

/* `nr_shared` outer frames are known to be those of the result before. */
static inline void count_new(struct walker *walker, size_t nr_shared)
{
	const walked_frames *frames = &walker->frames, *previous = &walker->previous;

	while (nr_shared < MIN(frames->count, previous->count) &&
	       memcmp(vector__last(frames) - nr_shared, vector__last(previous) - nr_shared,
		      sizeof(struct walked_frame)) == 0)
		nr_shared++;
	walker->nr_new = frames->count - nr_shared;
}

enum stack_state walker__walk(struct walker *walker, const struct task_view *task,
			      const struct sample *sample, size_t max_frames)
{
	enum stack_state state = walker__make_chain(walker, task, sample);
	walked_frames previous = walker->frames, *frames = &walker->frames;

	*frames = walker->previous;
	walker->previous = previous;

	size_t nr_shared = find_frames(walker, task, sample, max_frames);

	if ((state == STACK_CUT || state == STACK_BROKEN) && frames->count < max_frames) {
		vector__push(frames,
			     { .frame = { .object = UNKNOWN_USER_OBJECT,
					  .load = state == STACK_CUT ? MARK_CUT : MARK_BROKEN } });
		walker->lasting.count = nr_shared = 0;
	}
	count_new(walker, nr_shared);
	return state;
}

void walker__note_change(struct walker *walker)
{
	walker->lasting.count = 0;
	count_new(walker, 0);
}

void walker__init(struct walker *walker, const struct arch *arch, struct cfi_store *store)
{
	*walker = (struct walker){ .arch = arch };
	unwinder__init(&walker->unwinder, store);
}

void walker__exit(struct walker *walker)
{
	unwinder__exit(&walker->unwinder);
	vector__free(&walker->unwinding.frames);
	vector__free(&walker->chain);
	vector__free(&walker->frames);
	vector__free(&walker->previous);
	free(TAKE(walker->cache));
}
