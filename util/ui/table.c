#include "util/ui/table.h"

#include "util/hist/call-paths.h"
#include "util/ui/heap-text.h"
#include "util/ui/overview.h"

enum {
	LEVEL_INDENT = 3,
	/* One huge C++ name must not push the other columns of every row off the screen. */
	WIDEST_PADDED = 120,
	/* Graphs are made in parallel for this many rows at a time, then written in order. */
	ROWS_AT_ONCE = 512,

	/* The overview's tables share these, but each gets at least the fewest. */
	OVERVIEW_ROWS = 100,
	FEWEST_OVERVIEW_ROWS = 10,
	ROWS_PER_ROW_WITH_PATHS = 5,
	MOST_PATHS = 4,
	PATH_WIDTH = 110,
};

struct column {
	const struct sort_key *key;
	size_t position; /* among the hists' keys */
	size_t width;	 /* of one figure, or of the text */
	bool cuts;	 /* whether wider texts are cut */
};

struct table {
	const struct layout *layout;
	const struct heap_summary *heap;
	struct listing listing;
	VECTOR(struct column) columns;
	VECTOR(struct call_tree) trees; /* one per worker */
	struct path_finder finder;
	size_t nr_rows_with_paths;
	size_t first_row;
	struct strbuf graphs[ROWS_AT_ONCE];
	struct strbuf cell;
};

static size_t widest_text(const struct listing *listing, const struct column *column)
{
	size_t widest = strlen(column->key->title);

	vector__for_each(row, &listing->rows) {
		size_t width = text__width(listing__text(listing, *row, column->position));

		widest = MAX(widest, MIN(width, WIDEST_PADDED));
	}
	return widest;
}

static void measure_columns(struct table *table)
{
	const u64_vector *given = &table->layout->options->widths;

	vector__for_each(key, &table->layout->columns) {
		size_t index = table->columns.count,
		       width = index < given->count ? given->data[index] : 0;
		struct column column = { .key = *key,
					 .position = (size_t)sort_keys__find(
						 &table->listing.set->options->keys, *key),
					 .width = width,
					 .cuts = width > 0 };

		if (!hists__have_column(table->listing.group->data[0], *key))
			continue;
		if ((*key)->measure)
			column.width = MAX(width ?: layout__figure_width((*key)->measure),
					   strlen((*key)->title));
		else if (!width)
			column.width = widest_text(&table->listing, &column);
		vector__push(&table->columns, column);
	}
}

/* With a separator, a hierarchy keeps its columns, and an upper row leaves the later ones empty. */
static bool is_indented(const struct table *table)
{
	return table->listing.set->options->hierarchy && !table->layout->options->separator;
}

/* How far the deepest rows of a hierarchy are indented. */
static size_t deepest_indent(const struct table *table)
{
	return LEVEL_INDENT * (table->listing.set->options->keys.count - 1);
}

static void start_column(const struct table *table, const struct column *column, const char *first,
			 struct strbuf *out)
{
	const char *separator = table->layout->options->separator;

	strbuf__puts(out, column == table->columns.data ? first : separator ?: "  ");
}

static void add_text(const struct table *table, const struct column *column, const char *text,
		     struct strbuf *out)
{
	const char *separator = table->layout->options->separator;

	if (!separator && column->cuts) {
		size_t used;

		strbuf__add(out, text, text__fit(text, column->width, &used));
		strbuf__fill(out, ' ',
			     column == vector__last(&table->columns) ? 0 : column->width - used);
		return;
	}
	if (!separator) {
		text__append_padded(out, text,
				    column == vector__last(&table->columns) ? 0 : column->width,
				    ALIGN_LEFT);
		return;
	}
	text += strspn(text, " ");
	for (const char *found; *separator && (found = strstr(text, separator));
	     text = found + strlen(separator))
		strbuf__printf(out, "%.*s.", (int)(found - text), text);
	strbuf__puts(out, text);
}

static void add_figures(struct table *table, const struct column *column, u32 row,
			struct strbuf *out)
{
	const char *separator = table->layout->options->separator;

	vector__for_each(hists, table->listing.group) {
		table->cell.count = 0;

		double share = layout__format_measure(*hists, row, column->key, &table->cell);
		const char *colour = table->layout->has_colour ? colour__for_share(share) : NULL;

		if (separator && column->key->is_size) {
			table->cell.count = 0;
			strbuf__printf(&table->cell, "%" PRIu64,
				       hists__measure(*hists, row, column->key));
		}
		if (hists != table->listing.group->data)
			strbuf__puts(out, separator
						  ?: table->cell.count >= column->width ? " "
											: "");
		strbuf__puts(out, colour ?: "");
		text__append_padded(out, strbuf__str(&table->cell), separator ? 0 : column->width,
				    ALIGN_RIGHT);
		strbuf__puts(out, colour ? COLOUR_RESET : "");
	}
}

static void add_row(struct table *table, u32 row, struct strbuf *out)
{
	vector__for_each(column, &table->columns) {
		start_column(table, column, table->layout->options->separator ? "" : "  ", out);
		if (column->key->measure)
			add_figures(table, column, row, out);
		else
			add_text(table, column,
				 listing__text(&table->listing, row, column->position), out);
	}
	strbuf__putc(out, '\n');
}

static void add_indented_row(struct table *table, u32 row, struct strbuf *out)
{
	size_t level = hist_set__depth(table->listing.set, row) - 1;

	strbuf__fill(out, ' ', LEVEL_INDENT * level);
	vector__for_each(column, &table->columns) {
		if (!column->key->measure)
			continue;
		strbuf__puts(out, "  ");
		add_figures(table, column, row, out);
	}
	strbuf__fill(out, ' ', 2 + deepest_indent(table));
	strbuf__puts(out, listing__text(&table->listing, row, level));
	strbuf__putc(out, '\n');
}

static void add_indented_titles(const struct table *table, struct strbuf *out)
{
	SCOPED(strbuf) figures = { 0 }, keys = { 0 };

	strbuf__fill(&figures, ' ', deepest_indent(table));
	vector__for_each(column, &table->columns) {
		const char *title = layout__title(table->layout, column->key);

		if (!column->key->measure) {
			strbuf__join(&keys, " / ", title + strspn(title, " "));
			continue;
		}
		text__append_padded(&figures, title, column->width * table->listing.group->count,
				    ALIGN_RIGHT);
		strbuf__puts(&figures, "  ");
	}
	strbuf__printf(out, "# %s%s\n# ", strbuf__str(&figures), strbuf__str(&keys));
	strbuf__fill(out, '.', figures.count - strlen("  "));
	strbuf__puts(out, "  ");
	strbuf__fill(out, '.', keys.count);
	strbuf__puts(out, "\n#\n");
}

static void add_titles(const struct table *table, struct strbuf *out)
{
	const char *separator = table->layout->options->separator;
	size_t nr_events = table->listing.group->count;

	vector__for_each(column, &table->columns) {
		const char *title = layout__title(table->layout, column->key);

		start_column(table, column, "# ", out);
		if (!column->key->measure)
			add_text(table, column, title, out);
		else if (!separator)
			text__append_padded(out, title, column->width * nr_events, ALIGN_RIGHT);
		for (size_t i = 0; column->key->measure && separator && i < nr_events; i++)
			strbuf__printf(out, "%s%s", i ? separator : "", title);
	}
	strbuf__putc(out, '\n');
	if (separator)
		return;
	vector__for_each(column, &table->columns) {
		start_column(table, column, "# ", out);
		strbuf__fill(out, '.', column->width * (column->key->measure ? nr_events : 1));
	}
	strbuf__puts(out, "\n#\n");
}

/* "12K", as perf's headings count samples. */
static void format_count(u64 count, struct strbuf *out)
{
	const char *unit = " KMG";

	for (; count > 1000 && unit[1]; unit++)
		count /= 1000;
	strbuf__printf(out, "%" PRIu64 "%c", count, *unit);
}

static void add_elided(const struct table *table, const char *name, const char *label,
		       const struct strlist *allowed, struct strbuf *out)
{
	const struct sort_key *key = sort_key__named(name);

	if (sort_keys__find(&table->listing.set->options->keys, key) >= 0 &&
	    sort_keys__find(&table->layout->columns, key) < 0) {
		strbuf__printf(out, "# %s: ", label);
		text__append_printable(out, allowed->data[0]);
		strbuf__puts(out, "\n#\n");
	}
}

static void add_heap_total(const struct heap_summary *heap, const struct hists *hists,
			   struct strbuf *out)
{
	if (!hists->info->heap.view)
		return;
	strbuf__puts(out, "# ");
	heap_text__add_total(heap, hists->info->heap.view, out);
	strbuf__putc(out, '\n');
}

static void add_heading(const struct table *table, struct strbuf *out)
{
	const hists_group *group = table->listing.group;
	const struct filter *filter = table->layout->filter;
	struct weight sum = { 0 };

	vector__for_each(hists, group)
		weight__add(&sum, (*hists)->all);
	add_elided(table, "comm", "comm", &filter->comms, out);
	add_elided(table, "dso", "dso", &filter->objects, out);
	add_elided(table, "sym", "symbol", &filter->symbols, out);
	strbuf__puts(out, "# Samples: ");
	format_count(sum.samples, out);
	strbuf__printf(out, " of event%s '", text__plural(group->count));
	hists_group__format_name(group, out);
	strbuf__printf(out, "'\n# %s: %" PRIu64 "\n",
		       table->layout->analysis.weighs_latency ? "Total weight "
							      : "Event count (approx.)",
		       sum.period);
	if (group->count == 1 && (table->layout->options->time_view >= OFF_CPU ||
				  event__has_durations(group->data[0]->info->event)))
		strbuf__printf(out, "# Time, summed over threads: %.3f s\n",
			       (double)sum.period / NSEC_PER_SEC);
	vector__for_each(hists, group)
		add_heap_total(table->heap, *hists, out);
	strbuf__puts(out, "#\n");
	(is_indented(table) ? add_indented_titles : add_titles)(table, out);
}

struct path_line {
	u64 rank, period;
	u32 text;
};

/* Paths that read alike, such as those through two instances of a template, share a line. */
static void add_paths(const struct table *table, u32 row, struct strbuf *out)
{
	AUTO_VECTOR call_paths paths = { 0 };
	AUTO_VECTOR VECTOR(struct path_line) lines = { 0 };
	SCOPED(interner) texts = { 0 };

	path_finder__find(&table->finder, row, &paths);
	vector__for_each(path, &paths) {
		SCOPED(strbuf) text = { 0 };

		call_path__format(path, table->finder.set->names, "<-", PATH_WIDTH, &text);

		u32 id = interner__add_str(&texts, strbuf__str(&text));

		if (id == lines.count)
			vector__push(&lines, { .text = id });
		lines.data[id].period += path->period;
		lines.data[id].rank = ~lines.data[id].period;
	}
	vector__sort_by(&lines, rank);
	lines.count = MIN(lines.count, MOST_PATHS);
	vector__for_each(line, &lines)
		strbuf__printf(out, "%17.2f%%%s\n",
			       percent(line->period, table->finder.hists->all.period),
			       interner__str(&texts, line->text));
}

static void make_graph(void *context, size_t index, size_t worker)
{
	struct table *table = context;
	struct call_tree *tree = &table->trees.data[worker];
	const struct graph_options *options = &table->layout->options->graph;
	u32 row = table->listing.rows.data[table->first_row + index];

	if (!hist_set__is_leaf(tree->set, row) ||
	    percent(hists__total_period(tree->hists, row), tree->hists->all.period) <
		    options->threshold)
		return;
	if (!layout__is_overview(table->layout)) {
		call_tree__root_at_row(tree, row);
		graph__print(tree, options, &table->graphs[index]);
	} else if (table->first_row + index < table->nr_rows_with_paths) {
		add_paths(table, row, &table->graphs[index]);
	}
}

static void print_rows(struct table *table, struct pool *pool, struct strbuf *text, FILE *out)
{
	const struct listing *listing = &table->listing;
	const struct layout *layout = table->layout;
	const struct hists *first = listing->group->data[0];
	bool has_graphs = layout->analysis.hists.graphs &&
			  sample_types__have_stacks(first->info->event->attr.sample_type);

	if (has_graphs && layout__is_overview(layout))
		path_finder__init(&table->finder, listing->set, first);
	for (size_t i = 0; i < pool__size(pool); i++)
		call_tree__init(vector__extend(&table->trees, 1), listing->set, first,
				layout->call_order, layout->options->graph.by_line);
	for (; table->first_row < listing->rows.count && !ferror(out);
	     table->first_row += ROWS_AT_ONCE) {
		size_t count = MIN(listing->rows.count - table->first_row, ROWS_AT_ONCE);

		pool__run(pool, has_graphs ? count : 0, make_graph, table);
		for (size_t i = 0; i < count; i++) {
			(is_indented(table) ? add_indented_row : add_row)(
				table, listing->rows.data[table->first_row + i], text);
			if (table->graphs[i].count) {
				strbuf__flush(text, out);
				strbuf__flush(&table->graphs[i], out);
			}
			strbuf__exit(&table->graphs[i]);
		}
		strbuf__flush(text, out);
	}
	vector__for_each(tree, &table->trees)
		call_tree__exit(tree);
	vector__free(&table->trees);
	path_finder__exit(&table->finder);
}

static void add_rest(const struct listing *listing, size_t nr_rows, struct strbuf *out)
{
	const struct hists *hists = listing->group->data[0];
	size_t nr_left = nr_rows - listing->rows.count;
	u64 period = 0;

	for (size_t i = listing->rows.count; i < nr_rows; i++)
		period += hists__measure(hists, listing->rows.data[i], sort_key__named("overhead"));
	strbuf__printf(out, "%9.2f%%  in %zu more row%s, which --no-children shows\n",
		       percent(period, hists->all.period), nr_left, text__plural(nr_left));
}

struct row_limit {
	size_t most;	 /* 0 is none */
	bool tells_rest; /* as the user did not ask for the limit */
};

static void print_table(const struct layout *layout, const struct analysis *analysis,
			const hists_group *group, struct row_limit limit, FILE *out)
{
	struct table table = { .layout = layout,
			       .heap = analysis__heap_summary(analysis),
			       .nr_rows_with_paths = limit.most / ROWS_PER_ROW_WITH_PATHS + 1 };
	SCOPED(strbuf) text = { 0 };

	listing__init(&table.listing, analysis->hists, group, &layout->order,
		      layout->options->percent_limit);

	size_t nr_rows = table.listing.rows.count;

	table.listing.rows.count = MIN(nr_rows, limit.most ?: SIZE_MAX);
	measure_columns(&table);
	if (!layout->options->no_headings)
		add_heading(&table, &text);
	print_rows(&table, analysis->session->pool, &text, out);
	if (limit.tells_rest && table.listing.rows.count < nr_rows)
		add_rest(&table.listing, nr_rows, &text);
	strbuf__puts(&text, "\n\n");
	strbuf__flush(&text, out);

	listing__exit(&table.listing);
	vector__free(&table.columns);
	strbuf__exit(&table.cell);
}

/* That nothing leaked is a result. */
static bool print_empty_heap_tables(const struct layout *layout, const struct analysis *analysis,
				    FILE *out)
{
	SCOPED(strbuf) text = { 0 };

	vector__for_each(hists, &analysis->hists->tables)
		if (!hists->all.samples)
			add_heap_total(analysis__heap_summary(analysis), hists, &text);
	if (text.count && !layout->options->no_headings)
		fprintf(out, "%s#\n", strbuf__str(&text));
	return text.count;
}

bool table__print_all(const struct layout *layout, const struct analysis *analysis,
		      size_t most_rows, FILE *out)
{
	SCOPED(hists_groups) groups = { 0 };
	struct row_limit limit = { .most = most_rows,
				   .tells_rest = !most_rows && layout__is_overview(layout) };

	bool has_empty_heap = print_empty_heap_tables(layout, analysis, out);

	layout__group(layout, analysis->hists, &groups);
	if (limit.tells_rest && groups.count)
		limit.most = MAX(OVERVIEW_ROWS / groups.count, FEWEST_OVERVIEW_ROWS);
	vector__for_each(group, &groups)
		print_table(layout, analysis, group, limit, out);
	return groups.count || has_empty_heap;
}
