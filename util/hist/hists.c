#include "util/hist/hists.h"

/* Nearly always a site comes up in the context that it last did, which spares a lookup. */
struct recent_row {
	u32 context_plus_1, row;
};

struct builder {
	struct hist_set *set;
	const struct hist_input *input;
	MAP(comm_ref, u32) comms;
	MAP(struct row_origin, u32) row_of;
	u32_vector last_trace; /* by row: the last one that it was given, + 1 */
	u64_vector values;
	VECTOR(struct recent_row) recent; /* by site */
};

static u32 name_comm(struct builder *builder, comm_ref comm)
{
	const u32 *known = map__find(&builder->comms, comm);
	struct comm_buffer buffer;

	if (known)
		return *known;
	return *map__at(&builder->comms, comm) =
		       interner__add_str(&builder->set->strings,
					 machine__comm(builder->input->machine, comm, &buffer));
}

static u32 make_row(struct builder *builder, struct row_origin origin)
{
	struct hist_set *set = builder->set;
	const struct context *context = &set->contexts.data[origin.context].key;

	if (!filter__wants_function(set->options->paths.filter,
				    names__function_at(set->names, origin.site)))
		return NO_ID;
	builder->values.count = 0;
	vector__for_each(key, &set->options->keys)
		vector__push(&builder->values,
			     (*key)->value(&set->key_source, context,
					   (*key)->at_target ? context->target : origin.site));

	u32 row = interner__add(&set->row_keys,
				vector__spare(&builder->values, 0) - builder->values.count,
				builder->values.count * sizeof(u64));

	if (row == set->origins.count)
		vector__push(&set->origins, origin);
	return row;
}

/* NO_ID if the filters leave the site's function out. */
static inline u32 row_at(struct builder *builder, u32 context, u32 site)
{
	struct recent_row *recent = &builder->recent.data[site];

	if (recent->context_plus_1 != context + 1) {
		struct row_origin origin = { context, site };
		const u32 *known = map__find(&builder->row_of, origin);

		*recent = (struct recent_row){ context + 1,
					       known ? *known : make_row(builder, origin) };
		if (!known)
			*map__at(&builder->row_of, origin) = recent->row;
	}
	return recent->row;
}

static struct context context_of(struct builder *builder, const struct tally_key *key,
				 const struct stack_path *path)
{
	const struct hist_input *input = builder->input;
	struct context context = {
		.comm = name_comm(builder, key->comm),
		.process_comm = name_comm(builder, key->process_comm),
		.pid = key->pid,
		.tid = key->tid,
		.cpu = key->cpu,
		.parent = path->parent,
		.event = key->event,
		.branch_cycles = key->branch_cycles,
		.branch_prediction = key->branch_prediction,
	};

	if (builder->set->options->branches) {
		u32 target = interner__ids(&input->profile->stacks, key->stack).data[1];

		context.target =
			names__frame(input->names, input->frame_ids->data[target])->own_site;
	}
	return context;
}

/* Returns its trace, or NO_ID. */
static u32 add_tally(struct builder *builder, const struct tally_key *key, struct weight weight)
{
	struct hist_set *set = builder->set;
	u32 table = builder->input->plan->table_of_event.data[key->event];

	if (table == NO_ID)
		return NO_ID;

	struct hists *hists = &set->tables.data[table];
	const struct stack_path *path = &set->paths->of_stack.data[key->stack];
	struct context context = context_of(builder, key, path);

	weight__add(&hists->all, weight);
	if (path->path == NO_ID || (set->options->only_with_parent && path->parent == NO_ID) ||
	    !filter__wants_task(set->options->paths.filter, key->pid, key->tid,
				interner__str(&set->strings, context.comm)))
		return NO_ID;

	struct trace trace = { map__intern(&set->contexts, context), path->path, path->own_site };

	u32 id = map__intern(&hists->traces, trace);

	weight__add(&hists->traces.data[id].value, weight);
	if (set->options->instructions) {
		u32 own_frame = interner__ids(&builder->input->profile->stacks, key->stack).data[0];

		weight__add(
			map__at(&hists->instructions, builder->input->frame_ids->data[own_frame]),
			weight);
	}
	return id;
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
		if (has_graphs)
			vector__push(&hists->graphs.data[row], at);
	} else if (has_graphs) {
		struct occurrence *first = vector__last(&hists->graphs.data[row]);

		first->outermost = MAX(first->outermost, at.outermost);
	}
}

/* The one place where samples are added up. */
static void accumulate(struct builder *builder, struct hists *hists)
{
	builder->last_trace.count = 0;
	for (u32 id = 0; id < hists->traces.count; id++) {
		const struct trace *trace = &hists->traces.data[id].key;
		struct id_list path = hist_set__path(builder->set, trace);
		u32 row = row_at(builder, trace->context, trace->own_site);

		if (row != NO_ID) {
			credit(builder, hists, row,
			       (struct occurrence){ id, 0, (u16)(path.count - 1) });
			weight__add(&hists->rows.data[row].self, hists->traces.data[id].value);
			weight__add(&hists->shown, hists->traces.data[id].value);
		}
		for (u16 i = 0; builder->set->options->children && i < path.count; i++) {
			row = row_at(builder, trace->context, path.data[i]);
			if (row == NO_ID)
				continue;
			credit(builder, hists, row, (struct occurrence){ id, i, i });
			hists->rows.data[row].height = MAX(hists->rows.data[row].height,
							   LONGEST_PATH - (u32)(path.count - i));
		}
	}
}

struct hist_set *hist_set__new(const struct hist_options *options, const struct hist_input *input)
{
	struct hist_set *set = NEW(struct hist_set);
	struct builder builder = { set, input };

	set->options = options;
	set->names = input->names;
	set->key_source =
		(struct key_source){ input->names, &input->machine->objects->header->events,
				     &set->strings };
	set->paths = input->paths;
	vector__for_each(info, &input->plan->tables)
		vector__push(&set->tables, { .info = info });

	vector__resize(&builder.recent, input->names->sites.count);
	vector__for_each(tally, &input->profile->tallies)
		vector__push(&set->trace_of_tally, add_tally(&builder, &tally->key, tally->value));
	vector__for_each(hists, &set->tables) {
		accumulate(&builder, hists);
		if (options->paths.filter->relative)
			hists->all = hists->shown;
	}

	map__free(&builder.comms);
	map__free(&builder.row_of);
	vector__free(&builder.last_trace);
	vector__free(&builder.values);
	vector__free(&builder.recent);
	return set;
}

void hist_set__delete(struct hist_set *set)
{
	if (!set)
		return;
	vector__for_each(hists, &set->tables) {
		map__free(&hists->traces);
		map__free(&hists->instructions);
		vector__free(&hists->rows);
		vector__for_each(graph, &hists->graphs)
			vector__free(graph);
		vector__free(&hists->graphs);
	}
	vector__free(&set->tables);
	vector__free(&set->trace_of_tally);
	map__free(&set->contexts);
	interner__exit(&set->strings);
	strbuf__exit(&set->key_source.scratch);
	interner__exit(&set->row_keys);
	vector__free(&set->origins);
	free(set);
}

u64 hists__measure(const struct hists *hists, u32 row, enum measure measure)
{
	if (row >= hists->rows.count)
		return 0;

	const struct row_weights *weights = &hists->rows.data[row];

	return measure == MEASURE_CHILDREN  ? weights->total.period
	       : measure == MEASURE_SAMPLES ? weights->self.samples
					    : weights->self.period;
}
