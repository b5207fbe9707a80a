#include "util/symbol/jit.h"

/* Range i lies between edges i and i + 1, and is the node nr_edges + i. */
static size_t leaf_at(const struct jit_code *code, u64 address)
{
	return code->edges.count + vector__rank(&code->edges, at, address) - 1;
}

static void find_edges(struct jit_code *code)
{
	size_t nr_distinct = 0;

	code->edges.count = 0;
	vector__for_each(load, &code->loads) {
		vector__push(&code->edges, { .at = load->start });
		vector__push(&code->edges, { .at = load->end });
	}
	vector__sort_by(&code->edges, at);
	vector__for_each(edge, &code->edges)
		if (!nr_distinct || code->edges.data[nr_distinct - 1].at != edge->at)
			code->edges.data[nr_distinct++] = *edge;
	code->edges.count = nr_distinct;
}

/* Lists a load at the fewest nodes that cover it: at most two on each level. */
static void add_layers(struct jit_code *code, u32 number)
{
	const struct jit_load *load = jit_code__load(code, number);
	size_t low = leaf_at(code, load->start), high = leaf_at(code, load->end);

	for (u32 level = 1; low < high; low /= 2, high /= 2, level++) {
		if (low % 2)
			vector__push(&code->layers,
				     { .node = low++, .since_ns = load->since_ns, .load = number });
		if (high % 2)
			vector__push(
				&code->layers,
				{ .node = --high, .since_ns = load->since_ns, .load = number });
		code->nr_levels = MAX(code->nr_levels, level);
	}
}

void jit_code__index(struct jit_code *code)
{
	if (code->nr_indexed == code->loads.count)
		return;
	code->nr_indexed = code->loads.count;
	code->layers.count = code->first_layers.count = 0;
	find_edges(code);
	for (u32 number = 1; number <= code->loads.count; number++)
		add_layers(code, number);
	vector__sort_by(&code->layers, since_ns);
	code->latest_ns = code->layers.count ? vector__last(&code->layers)->since_ns : 0;
	vector__sort_by(&code->layers, node);
	for (u32 node = 0, layer = 0; node <= 2 * code->edges.count; node++) {
		while (layer < code->layers.count && code->layers.data[layer].node < node)
			layer++;
		vector__push(&code->first_layers, layer);
	}
}

static bool is_newer(const struct jit_layer *a, const struct jit_layer *b)
{
	return a->since_ns != b->since_ns ? a->since_ns > b->since_ns : a->load > b->load;
}

/* The newest load up to a time, or 0. Lowers `*oldest_ns` to the time of the oldest of all. */
static u32 find_newest(const struct jit_code *code, size_t node, u64 time_ns, u64 *oldest_ns)
{
	const struct jit_layer *newest = &(struct jit_layer){ 0 };

	for (u32 level = 0; level < code->nr_levels; level++, node /= 2) {
		const u32 *first = &code->first_layers.data[node];
		typeof(code->layers) own = { .data = code->layers.data + first[0],
					     .count = first[1] - first[0] };
		size_t rank = vector__rank(&own, since_ns, time_ns);

		if (rank && is_newer(&own.data[rank - 1], newest))
			newest = &own.data[rank - 1];
		if (own.count)
			*oldest_ns = MIN(*oldest_ns, own.data[0].since_ns);
	}
	return newest->load;
}

u32 jit_code__find(const struct jit_code *code, u64 address, u64 time_ns)
{
	u64 oldest_ns = UINT64_MAX;

	if (!code->edges.count || address < code->edges.data[0].at)
		return 0;

	size_t leaf = leaf_at(code, address);

	/* Code may run before it is announced, so the oldest load has no lower limit. */
	return find_newest(code, leaf, time_ns, &oldest_ns)
		       ?: find_newest(code, leaf, oldest_ns, &oldest_ns);
}

void jit_code__exit(struct jit_code *code)
{
	vector__free(&code->loads);
	vector__free(&code->edges);
	vector__free(&code->layers);
	vector__free(&code->first_layers);
	arena__exit(&code->arena);
}

struct source_line jit_load__line(const struct jit_load *load, u64 address)
{
	size_t rank = load ? vector__rank(&load->lines, start, address) : 0;

	return rank ? load->lines.data[rank - 1].line : (struct source_line){ 0 };
}
