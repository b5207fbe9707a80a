#include "util/hist/hists.h"

#include "util/hist/idle.h"
#include "util/symbol/allocators.h"

/* A one-entry cache for each site, whose context is nearly always the same as last time. */
struct recent_row {
	u32 context_plus_1, row;
};

struct event_tuple {
	u32 event, tuple;
};

struct builder {
	struct hist_set *set;
	const struct hist_input *input;
	MAP(struct event_tuple, struct context) resolved;
	MAP(struct row_origin, u32) row_of;
	u32_vector last_trace; /* by row: the last one that it was given, + 1 */
	u64_vector values;
	VECTOR(struct recent_row) recent; /* by site */
	struct idle_test idle;
};

static void builder__exit(struct builder *builder)
{
	map__free(&builder->resolved);
	map__free(&builder->row_of);
	vector__free(&builder->last_trace);
	vector__free(&builder->values);
	vector__free(&builder->recent);
	idle_test__exit(&builder->idle);
}

/* The row that has the first `depth` of the builder's values. */
static u32 row_for_values(struct builder *builder, struct row_origin origin, size_t depth)
{
	struct hist_set *set = builder->set;
	bool is_nested = set->options->hierarchy;
	u32 above = is_nested && depth > 1 ? row_for_values(builder, origin, depth - 1) : NO_ID;
	u32 row = interner__add(&set->row_keys, builder->values.data ?: (const void *)"",
				depth * sizeof(u64));

	if (row == set->origins.count) {
		vector__push(&set->origins, origin);
		vector__append(&set->rows_above, &above, is_nested);
	}
	return row;
}

static u64 value_of(struct hist_set *set, const struct sort_key *key, const struct context *context,
		    u32 site)
{
	if (key->extract)
		return tally_layout__field(set->layout,
					   set->tuples.items.data[context->fields].bytes, key);
	return key->value(&set->key_source, context, key->at_target ? context->target : site);
}

static u32 make_row(struct builder *builder, struct row_origin origin)
{
	struct hist_set *set = builder->set;
	const struct context *context = &set->contexts.data[origin.context].key;
	const struct function *function = names__function_at(set->names, origin.site);

	if (!filter__wants_function(set->options->paths.filter, function) ||
	    (set->options->only_named && !function->is_named))
		return NO_ID;
	builder->values.count = 0;
	vector__for_each(key, &set->options->keys)
		vector__push(&builder->values, value_of(set, *key, context, origin.site));
	return row_for_values(builder, origin, builder->values.count);
}

/* NO_ID if the filters leave the site's function out. */
static inline u32 row_at(struct builder *builder, u32 context, u32 site)
{
	struct recent_row *recent = &builder->recent.data[site];

	if (recent->context_plus_1 != context + 1) {
		struct row_origin origin = { .context = context, .site = site };
		const u32 *known = map__find(&builder->row_of, origin);

		*recent = (struct recent_row){ .context_plus_1 = context + 1,
					       .row = known ? *known : make_row(builder, origin) };
		if (!known)
			*map__at(&builder->row_of, origin) = recent->row;
	}
	return recent->row;
}

static const struct event *event_of(const struct builder *builder, const struct tally_key *key)
{
	return builder->input->machine->objects->header->events.data[key->event];
}

/* The part of a tally's context that does not depend on its stack. */
static struct context resolve_fields(struct builder *builder, const struct tally_key *key)
{
	struct hist_set *set = builder->set;
	const sort_keys *fields = &set->layout->fields;
	struct extracted field = { .tuple = profile__tuple(builder->input->profile, key),
				   .event = event_of(builder, key) };
	u64 *values = vector__spare(&builder->values, fields->count);

	for (size_t i = 0; i < fields->count; i++) {
		field.value = field.tuple[i];
		values[i] = fields->data[i]->resolve
				    ? fields->data[i]->resolve(&set->key_source, &field)
				    : field.value;
	}
	return (struct context){
		.fields = interner__add(&set->tuples, values, fields->count * sizeof(u64)),
		.task = task_fields__of(set->layout, values),
		.event = key->event,
	};
}

/* Every wait ends in the scheduler, so it is billed to the user function that led there. */
static u32 waiting_site(const struct hist_set *set, const struct stack_path *path)
{
	struct id_list sites = interner__ids(&set->paths->sites, path->path);

	for (size_t i = 0; i < sites.count; i++) {
		const struct function *function = names__function_at(set->names, sites.data[i]);

		if (!object__is_kernel(function->object) && !function->is_inlined &&
		    !function->is_mark)
			return sites.data[i];
	}
	return path->own_site;
}

static bool is_in_allocator(const struct hist_set *set, u32 site)
{
	return name__is_of_allocator(names__function_at(set->names, site)->name);
}

/* An allocation is billed to the caller of `new`, whether or not that is in a shared library. */
static u32 allocating_site(const struct hist_set *set, const struct stack_path *path)
{
	struct id_list sites = interner__ids(&set->paths->sites, path->path);

	for (size_t i = 0; i < sites.count; i++) {
		const struct function *function = names__function_at(set->names, sites.data[i]);

		if (!function->is_inlined && !function->is_mark &&
		    !is_in_allocator(set, sites.data[i]))
			return sites.data[i];
	}
	return path->own_site;
}

/* The id among the names of the frame whose instruction a tally falls on. */
static u32 own_frame_of(const struct builder *builder, const struct tally_key *key)
{
	const struct hist_input *input = builder->input;
	struct id_list frames = interner__ids(&input->profile->stacks, key->stack);
	size_t depth = 0;

	while (key->heap_table && depth + 1 < frames.count &&
	       is_in_allocator(
		       builder->set,
		       names__frame(input->names, input->frame_ids->data[frames.data[depth]])
			       ->own_site))
		depth++;
	return input->frame_ids->data[frames.data[depth]];
}

static struct context context_of(struct builder *builder, const struct tally_key *key,
				 const struct stack_path *path)
{
	const struct hist_input *input = builder->input;
	size_t nr_known = builder->resolved.count;
	struct context *resolved =
		map__at(&builder->resolved, { .event = key->event, .tuple = key->fields });

	if (builder->resolved.count > nr_known)
		*resolved = resolve_fields(builder, key);

	struct context context = *resolved;

	context.parent = path->parent;
	context.is_idle = event__is_blocked(event_of(builder, key)) &&
			  idle_test__is_idle(&builder->idle,
					     interner__ids(&input->profile->stacks, key->stack),
					     input->frame_ids);
	if (builder->set->options->branches) {
		u32 target = interner__ids(&input->profile->stacks, key->stack).data[1];

		context.target =
			names__frame(input->names, input->frame_ids->data[target])->own_site;
	}
	return context;
}

/* Returns its trace, or NO_ID, and sets its table. */
static u32 add_tally(struct builder *builder, u32 tally, u32 *table)
{
	struct hist_set *set = builder->set;
	const struct profile *profile = builder->input->profile;
	const struct tally_key *key = &profile->tallies.data[tally].key;
	struct weight weight = profile->tallies.data[tally].value;
	const struct table_plan *plan = builder->input->plan;

	*table = table_plan__table_of(plan, key);
	if (*table == NO_ID)
		return NO_ID;

	const struct stack_path *path = &set->paths->of_stack.data[key->stack];
	struct context context = context_of(builder, key, path);

	if (context.is_idle && plan->idle_table != NO_ID)
		*table = plan->idle_table;

	struct hists *hists = &set->tables.data[*table];

	weight__add(&hists->all, weight);
	if (path->path == NO_ID || (set->options->only_with_parent && path->parent == NO_ID) ||
	    !filter__wants_task(set->options->paths.filter, context.task.pid, context.task.tid,
				interner__str(&set->strings, context.task.comm)))
		return NO_ID;

	struct trace trace = { .context = map__intern(&set->contexts, context),
			       .path = path->path,
			       .own_site = path->own_site };

	if (event__is_off_cpu(event_of(builder, key)) &&
	    object__is_kernel(names__function_at(set->names, trace.own_site)->object))
		trace.own_site = waiting_site(set, path);
	if (key->heap_table && is_in_allocator(set, trace.own_site))
		trace.own_site = allocating_site(set, path);

	u32 id = map__intern(&hists->traces, trace);

	weight__add(&hists->traces.data[id].value, weight);
	weight_matrix__add(&hists->trace_weights, set->layout, id, &profile->extra_weights, tally);
	if (set->options->instructions)
		weight__add(map__at(&hists->instructions, own_frame_of(builder, key)), weight);
	return id;
}

static void credit_extra_weights(const struct hist_set *set, struct hists *hists, u32 row, u32 id)
{
	const struct context *context = &set->contexts.data[hists->traces.data[id].key.context].key;
	u64 bucket = tally_layout__field(set->layout, set->tuples.items.data[context->fields].bytes,
					 set->layout->bucket);

	weight_matrix__add(&hists->total_weights, set->layout, row, &hists->trace_weights, id);
	if (!bucket)
		return;

	/* A sum of short waits stands for as many of this length as fit into it. */
	struct weight weight = hists->traces.data[id].value;
	u64 count = MAX(weight.samples, weight.period / histogram__round_up(bucket));

	vector__resize(&hists->histograms, MAX(hists->histograms.count, (size_t)row + 1));
	histogram__add_many(&hists->histograms.data[row], bucket, count);
}

/* A row that a stack has several times gets its weight once. */
static inline void credit(struct builder *builder, struct hists *hists, u32 row,
			  struct occurrence at)
{
	bool has_graphs = builder->set->options->graphs;

	if (unlikely(row >= hists->rows.count)) {
		vector__resize(&hists->rows, row + 1);
		vector__resize(&hists->graphs, has_graphs ? row + 1 : 0);
		vector__resize(&builder->last_trace, row + 1);
	}
	if (builder->last_trace.data[row] != at.trace + 1) {
		builder->last_trace.data[row] = at.trace + 1;
		weight__add(&hists->rows.data[row].total, hists->traces.data[at.trace].value);
		if (unlikely(hists->layout->weights.count))
			credit_extra_weights(builder->set, hists, row, at.trace);
		if (has_graphs)
			vector__push(&hists->graphs.data[row], at);
	} else if (has_graphs) {
		struct occurrence *first = vector__last(&hists->graphs.data[row]);

		first->outermost = MAX(first->outermost, at.outermost);
	}
}

static void credit_own_row(struct builder *builder, struct hists *hists, u32 id)
{
	const struct hist_set *set = builder->set;
	const struct trace *trace = &hists->traces.data[id].key;
	struct weight weight = hists->traces.data[id].value;
	struct occurrence whole = { .trace = id,
				    .innermost = 0,
				    .outermost = (u16)(hist_set__path(set, trace).count - 1) };
	bool in_kernel = object__is_kernel(names__function_at(set->names, trace->own_site)->object);
	u32 row = row_at(builder, trace->context, trace->own_site);

	if (row != NO_ID)
		weight__add(&hists->shown, weight);
	for (; row != NO_ID; row = hist_set__above(set, row)) {
		credit(builder, hists, row, whole);
		weight__add(&hists->rows.data[row].self, weight);
		weight_matrix__add(&hists->row_weights, set->layout, row, &hists->trace_weights,
				   id);
		hists->rows.data[row].kernel_period += in_kernel ? weight.period : 0;
	}
}

static void credit_callers(struct builder *builder, struct hists *hists, u32 id)
{
	const struct hist_set *set = builder->set;
	const struct trace *trace = &hists->traces.data[id].key;
	struct id_list path = hist_set__path(set, trace);

	for (size_t i = 0; i < path.count; i++) {
		for (u32 row = row_at(builder, trace->context, path.data[i]); row != NO_ID;
		     row = hist_set__above(set, row)) {
			credit(builder, hists, row,
			       (struct occurrence){
				       .trace = id, .innermost = (u16)i, .outermost = (u16)i });
			hists->rows.data[row].height = MAX(hists->rows.data[row].height,
							   LONGEST_PATH - (u32)(path.count - i));
		}
	}
}

/* The one place where samples are added up. */
static void accumulate(struct builder *builder, struct hists *hists)
{
	builder->last_trace.count = 0;
	for (u32 id = 0; id < hists->traces.count; id++) {
		credit_own_row(builder, hists, id);
		if (builder->set->options->children)
			credit_callers(builder, hists, id);
	}
}

struct hist_set *hist_set__new(const struct hist_options *options, const struct hist_input *input)
{
	struct hist_set *set = NEW(struct hist_set);
	SCOPED(builder) builder = { .set = set, .input = input, .idle.names = input->names };

	set->options = options;
	set->names = input->names;
	set->layout = input->profile->layout;
	set->key_source = (struct key_source){ .names = input->names,
					       .machine = input->machine,
					       .strings = &set->strings,
					       .options = options->texts };
	interner__add_str(&set->strings, ""); /* as id 0, it is the comm where that is not kept */
	set->paths = input->paths;
	vector__for_each(info, &input->plan->tables)
		vector__push(&set->tables, { .info = info, .layout = set->layout });

	vector__resize(&builder.recent, input->names->sites.count);
	vector__resize(&set->table_of_tally, input->profile->tallies.count);
	for (u32 tally = 0; tally < input->profile->tallies.count; tally++)
		vector__push(&set->trace_of_tally,
			     add_tally(&builder, tally, &set->table_of_tally.data[tally]));
	vector__for_each(hists, &set->tables) {
		accumulate(&builder, hists);
		if (options->paths.filter->relative)
			hists->all = hists->shown;
	}
	return set;
}

void hist_set__delete(struct hist_set *set)
{
	if (!set)
		return;
	vector__for_each(hists, &set->tables) {
		map__free(&hists->traces);
		map__free(&hists->instructions);
		vector__free(&hists->trace_weights);
		vector__free(&hists->row_weights);
		vector__free(&hists->total_weights);
		vector__for_each(histogram, &hists->histograms)
			histogram__exit(histogram);
		vector__free(&hists->histograms);
		vector__free(&hists->rows);
		vector__for_each(graph, &hists->graphs)
			vector__free(graph);
		vector__free(&hists->graphs);
	}
	vector__free(&set->tables);
	vector__free(&set->table_of_tally);
	vector__free(&set->trace_of_tally);
	map__free(&set->contexts);
	interner__exit(&set->strings);
	interner__exit(&set->tuples);
	key_source__exit(&set->key_source);
	interner__exit(&set->row_keys);
	vector__free(&set->origins);
	vector__free(&set->rows_above);
	free(set);
}

static u64 extra_weight(const struct hists *hists, u32 row, const struct sort_key *column)
{
	const sort_keys *weights = &hists->layout->weights;
	const weight_matrix *matrix =
		column->covers_callees ? &hists->total_weights : &hists->row_weights;

	if (row * weights->count >= matrix->count)
		return 0;
	return weight_matrix__row(matrix, hists->layout, row)[sort_keys__find(weights, column)];
}

/* The histogram has only rounded values, but the largest is known exactly. */
static u64 p99(const struct hists *hists, u32 row, const struct sort_key *column)
{
	if (row >= hists->histograms.count)
		return 0;

	const struct histogram *histogram = &hists->histograms.data[row];
	u64 value = histogram__quantile(histogram, 0.99);

	return value == histogram->largest ? extra_weight(hists, row, column) : value;
}

u64 hists__measure(const struct hists *hists, u32 row, const struct sort_key *column)
{
	if (row >= hists->rows.count)
		return 0;

	const struct row_weights *weights = &hists->rows.data[row];

	switch (column->measure) {
	case MEASURE_CHILDREN:
		return weights->total.period;
	case MEASURE_KERNEL:
		return weights->kernel_period;
	case MEASURE_USER:
		return weights->self.period - weights->kernel_period;
	case MEASURE_SAMPLES:
		return weights->self.samples;
	case MEASURE_SUM:
	case MEASURE_MAXIMUM:
		return extra_weight(hists, row, column);
	case MEASURE_P99:
		return p99(hists, row, column);
	default:
		return weights->self.period;
	}
}
