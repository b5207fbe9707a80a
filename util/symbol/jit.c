#include "util/symbol/jit.h"

/* Past this, a load replaces the one before it at an address, which bounds the index. */
#define MOST_LAYERS (32 * MIB)

static void cut_into_stretches(struct jit_code *code)
{
	AUTO_VECTOR VECTOR(struct { u64 at; }) edges = { 0 };

	vector__for_each(load, &code->loads) {
		vector__push(&edges, { load->start });
		vector__push(&edges, { load->end });
	}
	vector__sort_by(&edges, at);
	code->stretches.count = 0;
	for (size_t i = 1; i < edges.count; i++)
		if (edges.data[i - 1].at < edges.data[i].at)
			vector__push(&code->stretches,
				     { edges.data[i - 1].at, edges.data[i].at, 0 });
}

void jit_code__index(struct jit_code *code)
{
	cut_into_stretches(code);
	vector__resize(&code->layers, 1); /* layer 0 ends each list */
	vector__for_each(load, &code->loads) {
		struct jit_stretch *stretch = vector__find_range(&code->stretches, load->start);
		struct jit_layer layer = { .load = (u32)vector__index(&code->loads, load) + 1 };

		for (; stretch && stretch <= vector__last(&code->stretches) &&
		       stretch->end <= load->end;
		     stretch++) {
			if (stretch->newest &&
			    (!load->since_ns || code->layers.count > MOST_LAYERS)) {
				code->layers.data[stretch->newest].load = layer.load;
				continue;
			}
			layer.older = stretch->newest;
			stretch->newest = (u32)code->layers.count;
			vector__push(&code->layers, layer);
		}
	}
}

u32 jit_code__find(const struct jit_code *code, u64 address, u64 time_ns)
{
	const struct jit_stretch *stretch = vector__find_range(&code->stretches, address);
	u32 load = 0;

	/* Code may run a moment before it is announced, so the oldest load has no lower limit. */
	for (u32 layer = stretch ? stretch->newest : 0; layer;
	     layer = code->layers.data[layer].older) {
		load = code->layers.data[layer].load;
		if (jit_code__load(code, load)->since_ns <= time_ns)
			break;
	}
	return load;
}

void jit_code__exit(struct jit_code *code)
{
	vector__free(&code->loads);
	vector__free(&code->stretches);
	vector__free(&code->layers);
	arena__exit(&code->arena);
}

struct source_line jit_load__line(const struct jit_load *load, u64 address)
{
	size_t rank = load ? vector__rank(&load->lines, start, address) : 0;

	return rank ? load->lines.data[rank - 1].line : (struct source_line){ 0 };
}
