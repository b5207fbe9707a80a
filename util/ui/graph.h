/* Call graphs as text, in perf's four styles. */
#pragma once

#include "util/hist/call-tree.h"

enum graph_style {
	GRAPH_ABSOLUTE,
	GRAPH_FRACTAL,
	GRAPH_FLAT,
	GRAPH_FOLDED,
	GRAPH_NONE,
	GRAPH_PATHS /* no graph, but the overview's call paths */
};
enum graph_value {
	VALUE_PERCENT,
	VALUE_PERIOD,
	VALUE_COUNT
};

struct graph_options {
	enum graph_style style;
	double threshold; /* in percent */
	u64 most_chains;  /* 0 is no limit */
	bool is_given, has_order;
	enum call_order order;
	bool by_line;
	enum graph_value value;
};

#define GRAPH_OPTIONS_DEFAULT                             \
	{                                                 \
		.style = GRAPH_ABSOLUTE, .threshold = 0.5 \
	}

/* perf's "style,threshold[,limit],order,key,value", with any of them, in any order. */
MUST_CHECK struct error *graph_options__parse(struct graph_options *options, const char *text);

/* The label of a node: its function and, in a tree by line, the line. */
void graph__format_node(const struct call_tree *tree, u32 node, struct strbuf *out);
/* Appends the graph of a call tree. */
void graph__print(struct call_tree *tree, const struct graph_options *options, struct strbuf *out);
