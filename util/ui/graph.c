#include "util/ui/graph.h"

#include "util/symbol/short-name.h"

#include <ctype.h>

#define MARGIN "            "
#define BRANCH_INDENT "          "

enum {
	LONGEST_INLINED_NAME = 80
};

/* As in perf, any prefix of a name matches. The list of names ends with NULL. */
static bool find_word(const char *word, const char *const *names, int *found)
{
	for (*found = 0; names[*found]; ++*found)
		if (strncasecmp(word, names[*found], strlen(word)) == 0)
			return true;
	return false;
}

struct error *graph_options__parse(struct graph_options *options, const char *text)
{
	static const char *const styles[] = { "graph", "fractal", "flat", "folded", "none", NULL };
	static const char *const orders[] = { "caller", "callee", NULL };
	static const char *const keys[] = { "function", "address", "srcline", NULL };
	static const char *const values[] = { "percent", "period", "count", NULL };
	SCOPED(strlist) words = { 0 };
	bool has_threshold = false;
	int found;

	strlist__split(&words, text, ",");
	options->is_given |= words.count > 0;
	vector__for_each(word, &words) {
		if (isdigit((u8)word[0][0]) || **word == '.') {
			TRY(has_threshold ? number__parse(*word, &options->most_chains)
					  : number__parse_percent(*word, &options->threshold));
			has_threshold = true;
		} else if (find_word(*word, styles, &found)) {
			options->style = found;
		} else if (find_word(*word, orders, &found)) {
			options->order = found;
			options->has_order = true;
		} else if (find_word(*word, keys, &found)) {
			options->by_line = found;
		} else if (find_word(*word, values, &found)) {
			options->value = found;
		} else {
			return error__remedy(
				error__usage("'%s' is not a way to show call graphs", *word),
				"Combine graph, fractal, flat, folded or none; a threshold; caller or callee; function or srcline; percent, period or count.");
		}
	}
	return NULL;
}

struct printer {
	struct call_tree *tree;
	const struct graph_options *options;
	struct strbuf *out;
	struct strbuf margin;
};

static void add_place(const struct call_tree *tree, const struct site *site, struct strbuf *out)
{
	const struct names *names = tree->set->names;

	if (tree->by_line && site->file != NO_ID) {
		strbuf__putc(out, ' ');
		names__format_line(names, site, out);
	} else if (tree->by_line && site->line) {
		strbuf__printf(out, "+%" PRIu64, site->line);
	}
}

static const struct site *site_of(const struct call_tree *tree, u32 node)
{
	return names__site(tree->set->names, call_tree__node(tree, node)->site);
}

void graph__format_node(const struct call_tree *tree, u32 node, struct strbuf *out)
{
	const struct site *site = site_of(tree, node);

	function__format_alone(names__function(tree->set->names, site->function), out);
	add_place(tree, site, out);
}

/* The templates that C++ and Rust inline have names of many lines, which would bury the tree. */
static void format_briefly(const struct call_tree *tree, u32 node, struct strbuf *out)
{
	const struct site *site = site_of(tree, node);
	struct function function = *names__function(tree->set->names, site->function);
	SCOPED(strbuf) simple = { 0 };

	if (function.is_inlined && strlen(function.name) > LONGEST_INLINED_NAME) {
		name__simplify(function.name, &simple);
		function.name = strbuf__str(&simple);
	}
	function__format_alone(&function, out);
	add_place(tree, site, out);
}

static void print_value(const struct printer *printer, struct weight weight, u64 whole)
{
	if (printer->options->value == VALUE_PERCENT)
		strbuf__printf(printer->out, "%.2f%%", percent(weight.period, whole));
	else
		strbuf__printf(printer->out, "%" PRIu64,
			       printer->options->value == VALUE_PERIOD ? weight.period
								       : weight.samples);
}

static bool is_shown(const struct printer *printer, u64 period, u64 whole)
{
	return percent(period, whole) >= printer->options->threshold;
}

static void start_line(const struct printer *printer, const char *text)
{
	strbuf__add(printer->out, printer->margin.data, printer->margin.count);
	strbuf__puts(printer->out, text);
}

static void end_line_with(const struct printer *printer, u32 node)
{
	format_briefly(printer->tree, node, printer->out);
	strbuf__putc(printer->out, '\n');
}

static bool has_only_child(struct call_tree *tree, u32 id)
{
	const struct call_node *node = call_tree__expand(tree, id);

	return node->nr_children == 1 && !node->self.samples;
}

static void print_below(struct printer *printer, u32 id);

/* `child` is NO_ID for the branch that stands for all that is too small to show. */
static void print_branch(struct printer *printer, u32 child, struct weight weight, u64 whole,
			 bool is_last)
{
	size_t depth = printer->margin.count;

	start_line(printer, "|\n");
	start_line(printer, is_last ? " --" : "|--");
	print_value(printer, weight, whole);
	strbuf__puts(printer->out, "--");
	if (child == NO_ID) {
		strbuf__puts(printer->out, "[...]\n");
		return;
	}
	end_line_with(printer, child);
	strbuf__puts(&printer->margin, is_last ? " " BRANCH_INDENT : "|" BRANCH_INDENT);
	print_below(printer, child);
	printer->margin.count = depth;
}

static void print_below(struct printer *printer, u32 id)
{
	struct call_tree *tree = printer->tree;

	while (has_only_child(tree, id)) {
		id = call_tree__node(tree, id)->first_child;
		start_line(printer, "");
		end_line_with(printer, id);
	}

	const struct call_node node = *call_tree__node(tree, id);
	bool is_fractal = printer->options->style == GRAPH_FRACTAL;
	u64 whole = is_fractal ? node.total.period : tree->hists->all.period;
	struct weight rest = node.total;
	u32 end = node.first_child;

	for (; end < node.first_child + node.nr_children &&
	       is_shown(printer, call_tree__node(tree, end)->total.period, whole);
	     end++) {
		rest.period -= call_tree__node(tree, end)->total.period;
		rest.samples -= call_tree__node(tree, end)->total.samples;
	}

	bool shows_rest = is_fractal && rest.samples && end > node.first_child;

	for (u32 child = node.first_child; child < end; child++)
		print_branch(printer, child, call_tree__node(tree, child)->total, whole,
			     child + 1 == end && !shows_rest);
	if (shows_rest)
		print_branch(printer, NO_ID, rest, whole, true);
}

static void print_tree(struct printer *printer)
{
	u32 top = CALL_TREE_ROOT;

	strbuf__puts(&printer->margin, MARGIN);
	if (has_only_child(printer->tree, top)) {
		top = call_tree__node(printer->tree, top)->first_child;
		start_line(printer, "|\n");
		start_line(printer, "---");
		end_line_with(printer, top);
		strbuf__puts(&printer->margin, "   ");
	}
	print_below(printer, top);
}

static void print_chain(const struct printer *printer, u32 end, u32_vector *chain)
{
	bool is_folded = printer->options->style == GRAPH_FOLDED;

	chain->count = 0;
	for (u32 node = end; node != CALL_TREE_ROOT;
	     node = call_tree__node(printer->tree, node)->parent)
		vector__push(chain, node);
	strbuf__puts(printer->out, is_folded ? "" : "           ");
	print_value(printer, call_tree__node(printer->tree, end)->self,
		    printer->tree->hists->all.period);
	for (size_t i = chain->count; i--;) {
		strbuf__puts(printer->out, !is_folded		   ? "\n                "
					   : i + 1 == chain->count ? " "
								   : ";");
		graph__format_node(printer->tree, chain->data[i], printer->out);
	}
	strbuf__puts(printer->out, is_folded ? "\n" : "\n\n");
}

struct chain_end {
	u64 rank;
	u32 node;
};

static void print_chains(const struct printer *printer)
{
	struct call_tree *tree = printer->tree;
	u64 whole = tree->hists->all.period;
	AUTO_VECTOR VECTOR(struct chain_end) ends = { 0 };
	AUTO_VECTOR u32_vector chain = { 0 };

	/* Expanding a node appends its children, so this loop reaches every heavy node. */
	for (u32 id = CALL_TREE_ROOT; id < tree->nodes.count; id++) {
		if (!is_shown(printer, call_tree__node(tree, id)->total.period, whole))
			continue;

		const struct call_node *node = call_tree__expand(tree, id);

		if (node->self.samples && is_shown(printer, node->self.period, whole))
			vector__push(&ends, { .rank = ~node->self.period, .node = id });
	}
	vector__sort_by(&ends, rank);
	ends.count = MIN(ends.count, printer->options->most_chains ?: SIZE_MAX);
	vector__for_each(end, &ends)
		print_chain(printer, end->node, &chain);
}

void graph__print(struct call_tree *tree, const struct graph_options *options, struct strbuf *out)
{
	struct printer printer = { .tree = tree, .options = options, .out = out };
	size_t start = out->count;

	if (options->style == GRAPH_FLAT || options->style == GRAPH_FOLDED) {
		print_chains(&printer);
		return;
	}
	print_tree(&printer);
	if (out->count > start)
		strbuf__putc(out, '\n');
	strbuf__exit(&printer.margin);
}
