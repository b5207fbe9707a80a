#include "util/ui/locks.h"

#include "util/base/json.h"

enum {
	USUAL_ROWS = 10,
	KIND_WIDTH = sizeof("kernel-mutex") - 1,
	/* So many unnamed locks with one first user are better seen as one. */
	MANY_ALIKE = 4,
};

/* Of the waiting, in percent. */
#define LEAST_EXPLAINED 1.0
#define NOTABLE 10.0

struct error *lock_view__lay_out(struct layout *layout, struct view_options *options,
				 const struct filter *filter, const struct header *header)
{
	options->fields = "overhead,waited,count,longest,p99";
	options->time_view = OFF_CPU;
	options->children = options->branches = options->group = NO;
	TRY(time_view__check(OFF_CPU, &header->events));
	TRY(layout__init(layout, options, filter, header, "waited"));
	locks__ask(&layout->analysis);
	sort_keys__add(&layout->columns, &lock_key);
	sort_keys__add(&layout->order, &lock_key);
	layout->call_order = options->graph.has_order ? options->graph.order : CALLERS_FIRST;
	return NULL;
}

static const struct hists *table_of(const struct lock_view *view, enum lock_table table)
{
	return &view->analysis->hists->tables.data[table];
}

static const struct lock_row *lock_at(const struct lock_view *view, u32 row)
{
	return map__find(&view->locks->rows, hist_set__value(view->analysis->hists, row, 0));
}

static u64 figure(const struct lock_view *view, u32 row, const char *column)
{
	return hists__measure(table_of(view, WAITERS), row, sort_key__named(column));
}

static void rank(const struct lock_view *view, u32_vector *rows)
{
	AUTO_VECTOR hists_group waiters = { 0 };
	SCOPED(listing) listing = { 0 };

	vector__push(&waiters, table_of(view, WAITERS));
	listing__init(&listing, view->analysis->hists, &waiters, &view->layout->order, 0);
	vector__append(rows, listing.rows.data, listing.rows.count);
}

static void add_titles(const struct lock_view *view, struct strbuf *out)
{
	vector__for_each(column, &view->layout->columns) {
		if (!(*column)->measure)
			continue;
		strbuf__puts(out, column == view->layout->columns.data ? "# " : "  ");
		text__append_padded(out,
				    (*column)->measure == MEASURE_SELF ? "Share" : (*column)->title,
				    layout__figure_width((*column)->measure), ALIGN_RIGHT);
	}
	strbuf__printf(out, "  %-*s  %s\n", KIND_WIDTH, "Type",
		       view->locks->options.by_caller ? "Caller" : lock_key.title);
}

static void add_ranked_row(const struct lock_view *view, u32 row, struct strbuf *out)
{
	const struct lock_row *lock = lock_at(view, row);
	SCOPED(strbuf) cell = { 0 };

	vector__for_each(column, &view->layout->columns) {
		if (!(*column)->measure)
			continue;
		cell.count = 0;
		layout__format_measure(table_of(view, WAITERS), row, *column, &cell);
		strbuf__puts(out, "  ");
		text__append_padded(out, strbuf__str(&cell),
				    layout__figure_width((*column)->measure), ALIGN_RIGHT);
	}
	strbuf__printf(out, "  %-*s  %s\n", KIND_WIDTH, lock_kind__name(lock->kind), lock->name);
}

/* Its shares are of the one lock's waiting. */
static void add_graph(const struct lock_view *view, enum lock_table table, u32 row,
		      struct strbuf *out)
{
	struct hists hists = *table_of(view, table);
	SCOPED(call_tree) tree = { 0 };

	if (row >= hists.rows.count)
		return;
	hists.all = hists.rows.data[row].total;
	call_tree__init(&tree, view->analysis->hists, &hists, view->layout->call_order,
			view->layout->options->graph.by_line);
	call_tree__root_at_row(&tree, row);
	graph__print(&tree, &view->layout->options->graph, out);
}

static void add_stacks(const struct lock_view *view, u32 row, struct strbuf *out)
{
	const struct lock_row *lock = lock_at(view, row);

	strbuf__printf(out, "\n# %s: who waited\n", lock->name);
	add_graph(view, WAITERS, row, out);
	strbuf__printf(out, "# %s: what %s was doing meanwhile\n", lock->name,
		       lock_kind__is_contention(lock->kind) ? "its holder" : "the waker");
	add_graph(view, HOLDERS, row, out);
}

void lock_view__print(const struct lock_view *view, FILE *out)
{
	u64 waited_ns = table_of(view, WAITERS)->all.period;
	AUTO_VECTOR u32_vector rows = { 0 };
	SCOPED(strbuf) text = { 0 };

	rank(view, &rows);

	size_t nr_left = rows.count - MIN(rows.count, view->most_rows ?: USUAL_ROWS);

	rows.count -= nr_left;
	if (rows.count && !view->layout->options->no_headings) {
		strbuf__printf(&text, "# Time waited, summed over threads: %.3f s\n#\n",
			       (double)waited_ns / NSEC_PER_SEC);
		add_titles(view, &text);
	}
	vector__for_each(row, &rows)
		add_ranked_row(view, *row, &text);
	if (nr_left && !view->layout->options->no_headings)
		strbuf__printf(&text, "# and %zu more, which -E shows\n", nr_left);
	vector__for_each(row, &rows)
		if (view->analysis->options->hists.graphs &&
		    (view->most_rows ||
		     percent(figure(view, *row, "waited"), waited_ns) >= LEAST_EXPLAINED))
			add_stacks(view, *row, &text);
	strbuf__flush(&text, out);
}

struct weighed_path {
	u32 path;
	u64 waited_ns;
};

typedef VECTOR(struct weighed_path) weighed_paths;

static int compare_paths(const void *first, const void *second, void *context)
{
	const struct weighed_path *a = first, *b = second;
	const struct hist_set *set = context;
	struct id_list of_a = interner__ids(&set->paths->sites, a->path),
		       of_b = interner__ids(&set->paths->sites, b->path);
	int order = COMPARE(b->waited_ns, a->waited_ns) ?: COMPARE(of_a.count, of_b.count);

	for (size_t i = 0; !order && i < of_a.count; i++)
		order = strcmp(names__function_at(set->names, of_a.data[i])->name,
			       names__function_at(set->names, of_b.data[i])->name);
	return order;
}

static void list_paths(const struct lock_view *view, enum lock_table table, u32 row,
		       weighed_paths *paths)
{
	const struct hists *hists = table_of(view, table);
	AUTO_MAP MAP(u32, u64) sums = { 0 };

	if (row >= hists->graphs.count)
		return;
	vector__for_each(at, &hists->graphs.data[row])
		*map__at(&sums, hists->traces.data[at->trace].key.path) +=
			hists->traces.data[at->trace].value.period;
	vector__for_each(sum, &sums)
		if (sum->value)
			vector__push(paths, { .path = sum->key, .waited_ns = sum->value });
	vector__sort(paths, compare_paths, view->analysis->hists);
}

static void add_json_stacks(const struct lock_view *view, enum lock_table table, u32 row,
			    struct json *json)
{
	const struct hist_set *set = view->analysis->hists;
	AUTO_VECTOR weighed_paths paths = { 0 };

	list_paths(view, table, row, &paths);
	json__begin_array(json, table_of(view, table)->info->name);
	vector__for_each(path, &paths) {
		struct id_list sites = interner__ids(&set->paths->sites, path->path);

		json__begin_object(json, NULL);
		json__int(json, "waited_ns", (s64)path->waited_ns);
		json__begin_array(json, "stack");
		for (size_t i = 0; i + 1 < sites.count; i++) /* the last is the lock's name */
			json__printable(json, NULL,
					names__function_at(set->names, sites.data[i])->name);
		json__end_array(json);
		json__end_object(json);
	}
	json__end_array(json);
}

static void add_json_row(const struct lock_view *view, u32 row, struct strbuf *out)
{
	const struct lock_row *lock = lock_at(view, row);
	bool is_one = lock->nr_locks == 1 && lock->address;
	struct json json = json__begin_line(out);

	json__printable(&json, "name", lock->name);
	json__literal(&json, "type", lock_kind__name(lock->kind));
	if (is_one)
		json__address(&json, "address", lock->address);
	else
		json__null(&json, "address");
	json__id(&json, "pid", is_one ? lock->pid : NO_TASK);
	json__text(&json, "caller", lock->caller);
	json__int(&json, "waited_ns", (s64)figure(view, row, "waited"));
	json__int(&json, "count", (s64)figure(view, row, "count"));
	json__int(&json, "longest_ns", (s64)figure(view, row, "longest"));
	json__int(&json, "p99_ns", (s64)figure(view, row, "p99"));
	if (view->analysis->options->hists.graphs) {
		add_json_stacks(view, WAITERS, row, &json);
		add_json_stacks(view, HOLDERS, row, &json);
	}
	json__end_line(&json);
}

void lock_view__print_json(const struct lock_view *view, FILE *out)
{
	AUTO_VECTOR u32_vector rows = { 0 };
	SCOPED(strbuf) text = { 0 };

	rank(view, &rows);
	rows.count = MIN(rows.count, view->most_rows ?: SIZE_MAX);
	vector__for_each(row, &rows) {
		add_json_row(view, *row, &text);
		strbuf__flush(&text, out);
	}
}

static bool has_many_alike(const struct locks *locks)
{
	AUTO_MAP MAP(const char *, u32) counts = { 0 };

	vector__for_each(row, &locks->rows)
		if (row->value.caller && !row->value.is_variable &&
		    ++*map__at(&counts, row->value.caller) == MANY_ALIKE)
			return true;
	return false;
}

void locks__print_notices(const struct locks *locks)
{
	if (!locks->shown_ns)
		notice(locks->filtered_ns ? "no locks pass the filters"
					  : "no thread was seen waiting for a lock");
	if (!locks->options.kinds && locks->apart_ns >= NSEC_PER_MSEC)
		hint("%.3f s of waiting for conditions and for other threads is no contention: -Y condition,futex shows it",
		     (double)locks->apart_ns / NSEC_PER_SEC);
	if (!locks->options.by_caller && has_many_alike(locks))
		hint("several locks have no name and the same first user: --callers adds them up");
	if (percent(locks->unseen_ns, locks->unseen_ns + locks->shown_ns) >= NOTABLE &&
	    locks->unseen_ns >= NSEC_PER_MSEC)
		notice("%.3f s of waits ended before prof could see what they were for",
		       (double)locks->unseen_ns / NSEC_PER_SEC);
	if (percent(locks->summed_ns, locks->shown_ns) >= NOTABLE)
		hint("%.0f%% is in floods of short waits, which are blamed on the stack that released the lock: record with a lower --off-cpu-thresh to see more",
		     percent(locks->summed_ns, locks->shown_ns));
	if (!locks->has_wakers)
		hint("%s. As root, `prof lock` sees every wait however short, the holders of all kinds of lock, and the kernel's locks",
		     locks->has_addresses || !locks->shown_ns
			     ? "only glibc's mutexes have holders in this recording"
			     : "this recording has no locks' addresses or holders");
}
