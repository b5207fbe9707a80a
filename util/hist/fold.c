#include "util/hist/fold.h"

/* Enough work for a task that handing it to another thread pays. */
#define CHUNK_BYTES (64 * KIB)

/* Samples are counted this many at a time, so that their cache misses overlap. */
enum {
	GROUP_SIZE = 32
};

struct pending {
	struct tally_key key;
	struct frame frame; /* if the key's stack is NO_ID: the only one */
	u64 period, time_ns;
	u32 hash; /* of what is looked up next */
};

struct worker {
	struct profile profile;
	struct walker walker;
	u32_vector stack; /* the ids of the walker's frames */
	VECTOR(struct pending) pending;
} __attribute__((aligned(CACHE_LINE)));

struct fold {
	struct fold_options options;
	const struct machine *machine;
	struct pool *pool;
	struct worker *workers;
	const struct batch *batch;
	size_t chunk_size;
};

struct fold *fold__new(const struct fold_options *options, const struct arch *arch,
		       const struct machine *machine, struct cfi_store *cfi, struct pool *pool)
{
	struct fold *fold = NEW(struct fold);
	size_t size = pool__size(pool) * sizeof(struct worker);

	*fold = (struct fold){ *options, machine, pool,
			       aligned_alloc(_Alignof(struct worker), size) };
	if (!fold->workers)
		xmalloc_failed(size);
	if (!options->max_frames)
		fold->options.max_frames = SIZE_MAX;
	for (size_t i = 0; i < pool__size(pool); i++)
		fold->workers[i] =
			(struct worker){ .walker = { .arch = arch, .unwinder.store = cfi } };
	return fold;
}

void fold__delete(struct fold *fold)
{
	if (!fold)
		return;
	for (size_t i = 0; i < pool__size(fold->pool); i++) {
		profile__exit(&fold->workers[i].profile);
		walker__exit(&fold->workers[i].walker);
		vector__free(&fold->workers[i].stack);
		vector__free(&fold->workers[i].pending);
	}
	free(fold->workers);
	free(fold);
}

static struct tally_key key_of(enum tally_field fields, const struct task_view *task,
			       const struct sample *sample)
{
	struct tally_key key = { .event = sample->event->index };

	if (fields & (FIELD_COMM | FIELD_TID))
		key.comm = task_view__comm(task, sample->tid);
	if (fields & FIELD_PID) {
		struct task_view leader =
			machine__view(task->machine, sample->pid, sample->pid, task->when);

		key.pid = sample->pid;
		key.process_comm = task_view__comm(&leader, sample->pid);
	}
	if (fields & FIELD_TID)
		key.tid = sample->tid;
	if (fields & FIELD_CPU)
		key.cpu = sample->cpu;
	return key;
}

static struct particulars particulars_of(const struct fold_options *options,
					 const struct sample *sample)
{
	return (struct particulars){
		options->fields & FIELD_TIME ? sample->time_ns - sample->time_ns % options->slice_ns
					     : 0,
		cursor__over(sample->raw, options->fields & FIELD_PAYLOAD ? sample->raw_size : 0),
	};
}

static u32 walked_stack(struct worker *worker)
{
	struct profile *profile = &worker->profile;
	const struct walked_frame *frames = worker->walker.frames.data;
	size_t nr_new = walker__keep_shared(&worker->walker, &worker->stack);

	for (size_t i = 0; i < nr_new; i++)
		map__prefetch_slot(&profile->frames, &frames[i].frame);
	for (size_t i = 0; i < nr_new; i++)
		worker->stack.data[i] = map__intern(&profile->frames, frames[i].frame);
	return interner__add_ids(&profile->stacks, &worker->stack);
}

static u32 stack_of_branch(struct profile *profile, const struct task_view *task,
			   const struct branch *branch)
{
	u32 ends[2];

	ends[0] = map__intern(&profile->frames, frame__of_branch(task, branch->from));
	ends[1] = map__intern(&profile->frames, frame__of_branch(task, branch->to));
	return interner__add(&profile->stacks, ends, sizeof(ends));
}

static u32 stack_of_one(struct profile *profile, struct frame frame)
{
	u32 id = map__intern(&profile->frames, frame), *stack = &profile->frames.data[id].value;

	if (unlikely(!*stack))
		*stack = interner__add(&profile->stacks, &id, sizeof(id)) + 1;
	return *stack - 1;
}

static void count_pending(const struct fold *fold, struct worker *worker)
{
	struct profile *profile = &worker->profile;

	vector__for_each(pending, &worker->pending)
		if (pending->key.stack == NO_ID)
			map__prefetch_entry(&profile->frames, pending->hash);
	vector__for_each(pending, &worker->pending)
		if (pending->key.stack == NO_ID)
			pending->key.stack = stack_of_one(profile, pending->frame);
	vector__for_each(pending, &worker->pending)
		pending->hash = map__prefetch_slot(&profile->tallies, &pending->key);
	vector__for_each(pending, &worker->pending)
		map__prefetch_entry(&profile->tallies, pending->hash);
	vector__for_each(pending, &worker->pending) {
		u32 tally = map__intern(&profile->tallies, pending->key);

		weight__add(&profile->tallies.data[tally].value,
			    (struct weight){ pending->period, 1 });
		if (fold->options.timeline)
			vector__push(&profile->timeline,
				     { pending->time_ns, pending->period, tally });
	}
	worker->pending.count = 0;
}

static void fold_branches(const struct fold *fold, struct worker *worker,
			  const struct task_view *task, const struct sample *sample,
			  struct tally_key key)
{
	for (const struct branch *branch = sample->branches;
	     branch < sample->branches + sample->nr_branches; branch++) {
		key.stack = stack_of_branch(&worker->profile, task, branch);
		if (fold->options.fields & FIELD_BRANCH_FLAGS) {
			key.branch_cycles = branch__cycles(branch);
			key.branch_prediction =
				branch->flags & (BRANCH_PREDICTED | BRANCH_MISPREDICTED);
		}
		vector__push(&worker->pending,
			     { .key = key, .period = 1, .time_ns = sample->time_ns });
	}
}

static void fold_sample(const struct fold *fold, struct worker *worker, const struct entry *entry)
{
	const struct fold_options *options = &fold->options;
	struct sample sample;

	entry__decode(entry, &sample);
	if (!filter__covers(options->filter, sample.time_ns, sample.cpu))
		return;

	struct task_view task = machine__view(fold->machine, sample.pid, sample.tid, entry->when);
	struct tally_key key = key_of(options->fields, &task, &sample);

	if (unlikely(options->fields & (FIELD_TIME | FIELD_PAYLOAD)))
		key.particulars = profile__add_particulars(&worker->profile,
							   particulars_of(options, &sample));
	if (options->branches) {
		key.stack_state = STACK_NONE;
		if (sample.nr_branches)
			fold_branches(fold, worker, &task, &sample, key);
		return;
	}

	struct pending *pending =
		vector__push(&worker->pending,
			     { .key = key, .period = sample.period, .time_ns = sample.time_ns });

	if (options->stacks && sample_types__have_stacks(entry->event->attr.sample_type)) {
		pending->key.stack_state =
			walker__walk(&worker->walker, &task, &sample, options->max_frames);
		pending->key.stack = walked_stack(worker);
	} else {
		pending->key.stack_state = STACK_NONE;
		pending->key.stack = NO_ID;
		pending->frame = frame__of_sample(&task, &sample);
		pending->hash = map__prefetch_slot(&worker->profile.frames, &pending->frame);
	}
}

static void fold_chunk(void *context, size_t chunk, size_t worker)
{
	const struct fold *fold = context;
	const entry_vector *samples = &fold->batch->samples;
	size_t end = MIN((chunk + 1) * fold->chunk_size, samples->count);

	for (size_t i = chunk * fold->chunk_size; i < end; i++) {
		entries__prefetch(samples, i);
		fold_sample(fold, &fold->workers[worker], &samples->data[i]);
		if (fold->workers[worker].pending.count >= GROUP_SIZE || i + 1 == end)
			count_pending(fold, &fold->workers[worker]);
	}
}

void fold__add(struct fold *fold, const struct batch *batch)
{
	if (!batch->samples.count)
		return;
	fold->batch = batch;
	fold->chunk_size = CHUNK_BYTES / batch->samples.data[0].record->size;
	pool__run(fold->pool, howmany(batch->samples.count, fold->chunk_size), fold_chunk, fold);
}

void fold__collect(struct fold *fold, struct profile *profile)
{
	for (size_t i = 0; i < pool__size(fold->pool); i++) {
		struct worker *worker = &fold->workers[i];

		worker->stack.count = 0;
		if (profile->frames.count) {
			profile__absorb(profile, &worker->profile);
		} else {
			profile__exit(profile);
			*profile = worker->profile;
			worker->profile = (struct profile){ 0 };
		}
	}
}

void fold__forget_rules(struct fold *fold)
{
	for (size_t i = 0; i < pool__size(fold->pool); i++)
		unwinder__exit(&fold->workers[i].walker.unwinder);
}
