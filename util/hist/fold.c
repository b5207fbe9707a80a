#include "util/hist/fold.h"

#include "util/hist/shown-frames.h"
#include "util/hist/sort.h"
#include "util/hist/wait-parts.h"

/* Enough work for a task that handing it to another thread pays. */
#define CHUNK_BYTES (64 * KIB)

/* Samples are counted a group at a time, so that their cache misses overlap. */
struct pending {
	struct tally_key key;
	struct frame frame; /* if the key's stack is NO_ID: the only one */
	u64 period, time_ns;
	u32 hash;	 /* of what is looked up next */
	bool is_grouped; /* the key's stack is an index in the worker's group */
	bool is_sum;
};

struct worker {
	struct profile profile;
	struct walker walker;
	u32_vector stack; /* the ids of the walker's frames */
	u64_vector tuple; /* the last sample's fields */
	u32 tuple_id;	  /* NO_ID if there is none in the profile */
	VECTOR(struct pending) pending;
	struct id_group pending_stacks;
	weight_matrix pending_weights;
} __attribute__((aligned(CACHE_LINE)));

struct fold {
	struct fold_options options;
	const struct machine *machine;
	struct pool *pool;
	struct worker *workers;
	const struct batch *batch;
	size_t chunk_size;
	size_t pair_distance; /* between two workers whose profiles are merged */
};

struct fold *fold__new(const struct fold_options *options, const struct arch *arch,
		       const struct machine *machine, struct cfi_store *cfi, struct pool *pool)
{
	static const struct tally_layout empty_layout;
	const struct tally_layout *layout = options->layout ?: &empty_layout;
	struct fold *fold = NEW(struct fold);
	size_t size = pool__size(pool) * sizeof(struct worker);

	*fold = (struct fold){ .options = *options,
			       .machine = machine,
			       .pool = pool,
			       .workers = aligned_alloc(_Alignof(struct worker), size) };
	if (!fold->workers)
		xmalloc_failed(size);
	if (!options->max_frames)
		fold->options.max_frames = SIZE_MAX;
	for (struct worker *worker = fold->workers; worker < fold->workers + pool__size(pool);
	     worker++) {
		*worker = (struct worker){ .tuple_id = NO_ID };
		walker__init(&worker->walker, arch, cfi);
		profile__init(&worker->profile, layout);
		vector__resize(&worker->tuple, layout->fields.count);
	}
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
		vector__free(&fold->workers[i].tuple);
		vector__free(&fold->workers[i].pending);
		id_group__exit(&fold->workers[i].pending_stacks);
		vector__free(&fold->workers[i].pending_weights);
	}
	free(fold->workers);
	free(fold);
}

/* A sample mostly has the fields of the one before, which spares a lookup. */
static inline u32 intern_fields(struct worker *worker, const struct sample_view *view)
{
	const sort_keys *keys = &worker->profile.layout->fields;
	u64_vector *tuple = &worker->tuple;
	size_t count = keys->count;
	u64 changes = worker->tuple_id == NO_ID;

	for (size_t i = 0; i < count; i++) {
		u64 value = keys->data[i]->extract(view);

		changes |= value ^ tuple->data[i];
		tuple->data[i] = value;
	}
	if (changes || tuple->count > count) {
		worker->tuple_id =
			interner__add(&worker->profile.tuples, tuple->data ?: (const void *)"",
				      tuple->count * sizeof(u64));
		tuple->count = count;
	}
	return worker->tuple_id;
}

/* The caller fills in the stack. */
static inline struct pending *add_pending(struct worker *worker, const struct sample_view *view,
					  u64 period)
{
	const sort_keys *weights = &worker->profile.layout->weights;
	struct pending *pending = vector__extend(&worker->pending, 1);

	pending->key.event = view->sample->event->index;
	pending->key.fields = intern_fields(worker, view);
	pending->key.stack_state = STACK_NONE;
	pending->key.heap_table = 0;
	pending->key.script = (struct script_outcome){ 0 };
	pending->is_grouped = false;
	pending->period = period;
	pending->time_ns = view->sample->time_ns;
	pending->is_sum = view->wait && wait__is_sum(view->wait);
	for (size_t i = 0; i < weights->count; i++)
		vector__push(&worker->pending_weights, weights->data[i]->extract(view));
	return pending;
}

static u32 group_walked_stack(struct worker *worker)
{
	struct id_group *group = &worker->pending_stacks;
	struct profile *profile = &worker->profile;
	const struct walked_frame *frames = worker->walker.frames.data;
	size_t nr_new = walker__keep_shared(&worker->walker, &worker->stack);

	for (size_t i = 0; i < nr_new; i++)
		map__prefetch_slot(&profile->frames, &frames[i].frame);
	for (size_t i = 0; i < nr_new; i++)
		worker->stack.data[i] = map__intern(&profile->frames, frames[i].frame);
	vector__append(&group->ids, worker->stack.data, worker->stack.count);
	return id_group__end_list(group, group->ids.count - worker->stack.count);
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
			pending->hash = map__prefetch_slot(&profile->frames, &pending->frame);
	vector__for_each(pending, &worker->pending)
		if (pending->key.stack == NO_ID)
			map__prefetch_entry(&profile->frames, pending->hash);
	interner__add_group(&profile->stacks, &worker->pending_stacks);
	vector__for_each(pending, &worker->pending) {
		if (pending->is_grouped)
			pending->key.stack =
				worker->pending_stacks.lists.data[pending->key.stack].id;
		else if (pending->key.stack == NO_ID)
			pending->key.stack = stack_of_one(profile, pending->frame);
	}
	id_group__clear(&worker->pending_stacks);
	vector__for_each(pending, &worker->pending)
		pending->hash = map__prefetch_slot(&profile->tallies, &pending->key);
	vector__for_each(pending, &worker->pending)
		map__prefetch_entry(&profile->tallies, pending->hash);
	vector__for_each(pending, &worker->pending) {
		u32 tally = map__intern(&profile->tallies, pending->key);

		weight__add(&profile->tallies.data[tally].value,
			    (struct weight){ .period = pending->period, .samples = 1 });
		weight_matrix__add(&profile->extra_weights, profile->layout, tally,
				   &worker->pending_weights,
				   vector__index(&worker->pending, pending));
		if (fold->options.timeline)
			vector__push(&profile->timeline, { .time_ns = pending->time_ns,
							   .period = pending->period,
							   .tally = tally,
							   .is_sum = pending->is_sum });
	}
	worker->pending.count = worker->pending_weights.count = 0;
}

static void fold_branches(struct worker *worker, struct sample_view view)
{
	for (size_t i = 0; i < view.sample->nr_branches; i++) {
		view.branch = &view.sample->branches[i];
		add_pending(worker, &view, 1)->key.stack =
			stack_of_branch(&worker->profile, view.task, view.branch);
	}
}

/* The first part is pending, and the others have its stack. */
static void fold_later_parts(const struct fold *fold, struct worker *worker,
			     struct wait_parts *parts, struct sample *wait,
			     const struct sample_view *view)
{
	struct pending first = *vector__last(&worker->pending);

	while (wait_parts__next(parts, fold->options.filter, wait)) {
		struct pending *part = add_pending(worker, view, wait->period);

		part->key.stack = first.key.stack;
		part->key.stack_state = first.key.stack_state;
		part->key.script = first.key.script;
		part->is_grouped = first.is_grouped;
		part->frame = first.frame;
	}
}

static void fold_sample(const struct fold *fold, struct worker *worker, const struct entry *entry,
			struct span_hint *hint)
{
	const struct fold_options *options = &fold->options;
	struct sample sample;

	entry__decode(entry, &sample);

	bool is_wait = sample__is_interval(&sample);
	struct wait_parts parts;
	struct wait wait;

	if (is_wait) {
		wait = wait__decode(&sample);
		parts = wait_parts__of(&sample, options->slice_ns);
	}
	if (is_wait ? !wait_parts__next(&parts, options->filter, &sample)
		    : !filter__covers(options->filter, sample.time_ns, sample.cpu))
		return;

	struct task_view task = machine__view(fold->machine, sample.pid, sample.tid, entry->when);
	struct sample_view view = { .sample = &sample,
				    .task = &task,
				    .wait = is_wait ? &wait : NULL,
				    .rows_are_tasks = options->rows_are_tasks,
				    .clips_waits =
					    options->slice_ns || options->filter->times.count,
				    .slice_ns = options->slice_ns,
				    .tuple = &worker->tuple };

	task.hint = hint;
	if (options->branches) {
		fold_branches(worker, view);
		return;
	}

	struct pending *pending = add_pending(
		worker, &view,
		options->weighs_latency ? sample__latency(&sample) ?: 1 : sample.period);
	enum frame_choice choice = options->filter->frames;

	pending->key.script = script_outcome__of(&sample, fold->machine->objects);
	if (options->stacks && sample_types__have_stacks(entry->event->attr.sample_type)) {
		pending->key.stack_state = shown_frames__walk(&worker->walker, &task, &sample,
							      choice, options->max_frames);
		pending->key.stack = group_walked_stack(worker);
		pending->is_grouped = true;
	} else {
		pending->key.stack = NO_ID;
		pending->frame = shown_frames__own(&worker->walker, &task, &sample, choice).frame;
	}
	if (is_wait)
		fold_later_parts(fold, worker, &parts, &sample, &view);
}

static void fold_chunk(void *context, size_t chunk, size_t worker)
{
	const struct fold *fold = context;
	const entry_vector *samples = &fold->batch->samples;
	size_t end = MIN((chunk + 1) * fold->chunk_size, samples->count);
	struct span_hint hint = { 0 };

	for (size_t i = chunk * fold->chunk_size; i < end; i++) {
		entries__prefetch(samples, i);
		fold_sample(fold, &fold->workers[worker], &samples->data[i], &hint);
		if (fold->workers[worker].pending.count >= FULL_GROUP || i + 1 == end)
			count_pending(fold, &fold->workers[worker]);
	}
}

/* Counts the samples that some unsampled time would have had, evenly spread over its span. */
static void fold_unsampled(const struct fold *fold, struct worker *worker,
			   const struct entry *entry, const struct coverage_record *missing)
{
	struct trailer trailer = trailer__decode(entry->event, entry->record);
	struct sample sample = { .record = entry->record,
				 .event = entry->event,
				 .pid = trailer.pid,
				 .tid = trailer.tid,
				 .cpu = trailer.cpu };
	struct task_view task = machine__view(fold->machine, sample.pid, sample.tid, entry->when);
	struct sample_view view = { .sample = &sample,
				    .task = &task,
				    .slice_ns = fold->options.slice_ns,
				    .tuple = &worker->tuple };
	u64 span_ns = trailer.time_ns - MIN(missing->since_ns, trailer.time_ns);

	for (u32 i = 0; i < missing->nr_samples; i++) {
		sample.time_ns = trailer.time_ns - span_ns / missing->nr_samples * i;
		if (!filter__covers(fold->options.filter, sample.time_ns, sample.cpu))
			continue;

		struct tally_key *key = &add_pending(worker, &view, missing->period)->key;

		key->stack =
			stack_of_one(&worker->profile, frame__of_unsampled_time(missing->kind));
		key->stack_state = NR_STACK_STATES + missing->kind;
	}
	count_pending(fold, worker);
}

void fold__add(struct fold *fold, const struct batch *batch)
{
	struct coverage_record missing;

	vector__for_each(entry, &batch->side_band)
		if (record__is_coverage(entry->record) && !fold->options.branches &&
		    !fold->options.weighs_latency &&
		    coverage_record__decode(&missing, entry->event, entry->record))
			fold_unsampled(fold, &fold->workers[0], entry, &missing);
	if (!batch->samples.count)
		return;
	fold->batch = batch;
	fold->chunk_size = CHUNK_BYTES / batch->samples.data[0].record->size;
	pool__run(fold->pool, howmany(batch->samples.count, fold->chunk_size), fold_chunk, fold);
}

u32 fold__add_one(struct fold *fold, const struct entry *entry)
{
	struct worker *worker = &fold->workers[0];

	fold_sample(fold, worker, entry, NULL);
	count_pending(fold, worker);
	return map__id(&worker->profile.tallies, worker->pending.data->key);
}

struct profile *fold__own_profile(const struct fold *fold)
{
	return &fold->workers[0].profile;
}

static void move_profile(struct profile *to, struct profile *from)
{
	if (to->frames.count) {
		profile__absorb(to, from);
	} else {
		profile__exit(to);
		*to = *from;
		profile__init(from, to->layout);
	}
}

static void merge_pair(void *context, size_t pair, size_t worker)
{
	const struct fold *fold = context;
	struct worker *first = &fold->workers[2 * pair * fold->pair_distance];

	move_profile(&first->profile, &first[fold->pair_distance].profile);
}

void fold__collect(struct fold *fold, struct profile *profile)
{
	size_t nr_used = 0;

	for (size_t i = 0; i < pool__size(fold->pool); i++) {
		fold->workers[i].stack.count = 0;
		fold->workers[i].tuple_id = NO_ID;
		if (fold->workers[i].profile.frames.count)
			nr_used = i + 1;
	}
	for (size_t distance = 1; distance < nr_used; distance *= 2) {
		fold->pair_distance = distance;
		pool__run(fold->pool, howmany(nr_used - distance, 2 * distance), merge_pair, fold);
	}
	move_profile(profile, &fold->workers[0].profile);
}

void fold__forget_rules(struct fold *fold)
{
	for (size_t i = 0; i < pool__size(fold->pool); i++)
		unwinder__exit(&fold->workers[i].walker.unwinder);
}
