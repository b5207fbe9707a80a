#include "util/ui/layout.h"

#include "util/data/heap.h"
#include "util/data/syscall.h"
#include "util/hist/wait-parts.h"
#include "util/pipeline/critical-path.h"

#define BRANCH_SORT "comm,dso_from,symbol_from,symbol_to,cycles"
#define MEMORY_SORT "mem,sym,dso,symbol_daddr,dso_daddr,snoop,tlb,locked,blocked"
/* Each page faults once, so its address would only split the rows. */
#define FAULT_SORT "sym,dso,variable,dso_daddr"
#define USUAL_SLICE_NS (100 * NSEC_PER_MSEC)

enum {
	SHARE_WIDTH = 8,
	COUNT_WIDTH = 12
};

void view_options__exit(struct view_options *options)
{
	vector__free(&options->widths);
	pattern__exit(&options->paths.parent);
	pattern__exit(&options->paths.ignore_callees);
}

static struct error *parse_keys(sort_keys *keys, const char *list, const char *usual)
{
	if (!list || *list == '+')
		TRY(sort_keys__parse(keys, usual));
	return list ? sort_keys__parse(keys, list + (*list == '+')) : NULL;
}

struct error *view_options__check(const struct view_options *options)
{
	AUTO_VECTOR sort_keys keys = { 0 };

	TRY(error__prefix(parse_keys(&keys, options->sort, ""), "--sort"));
	TRY(error__prefix(parse_keys(&keys, options->fields, ""), "--fields"));
	if (options->separator && text__equal(options->separator, "."))
		return error__usage(
			"the separator cannot be '.', which stands in for it within names");
	return NULL;
}

static bool has_measure(const sort_keys *keys)
{
	vector__for_each(key, keys)
		if ((*key)->measure)
			return true;
	return false;
}

static void add_usual_measures(sort_keys *keys, bool children)
{
	if (children)
		sort_keys__add(keys, sort_key__named("overhead_children"));
	sort_keys__add(keys, sort_key__named("overhead"));
}

static void add_all(sort_keys *keys, const sort_keys *more)
{
	vector__for_each(key, more)
		sort_keys__add(keys, *key);
}

static bool has_key(const sort_keys *keys, const char *name)
{
	return sort_keys__find(keys, sort_key__named(name)) >= 0;
}

static void add_key_if(sort_keys *keys, bool is_wanted, const char *name)
{
	if (is_wanted)
		sort_keys__add(keys, sort_key__named(name));
}

static size_t count_keys(const sort_keys *columns)
{
	size_t count = 0;

	vector__for_each(key, columns)
		count += !(*key)->measure;
	return count;
}

/* As in perf, a column that a filter limits to one value is dropped, unless it is the only one. */
static void elide(sort_keys *columns, const char *name, const struct strlist *allowed)
{
	ssize_t position = sort_keys__find(columns, sort_key__named(name));

	if (allowed->count == 1 && position >= 0 && count_keys(columns) > 1)
		vector__splice(columns, (size_t)position, 1, 0);
}

static bool has_own_columns(const struct view_options *options)
{
	return options->fields && *options->fields != '+';
}

static struct error *choose_columns(struct layout *layout, const char *usual_sort)
{
	const struct view_options *options = layout->options;
	bool is_usual = !has_own_columns(options), children = layout->analysis.hists.children;
	AUTO_VECTOR sort_keys sort = { 0 };

	TRY(parse_keys(&sort, options->sort, is_usual || options->sort ? usual_sort : ""));
	add_key_if(&sort, options->paths.parent.is_set, "parent");
	vector__for_each(key, &sort)
		if (options->across_builds && *key == sort_key__named("sym"))
			*key = sort_key__named("name");
	if (is_usual && !has_key(&sort, "overhead"))
		add_usual_measures(&layout->columns, children);
	if (is_usual && !has_measure(&sort))
		add_usual_measures(&layout->order, children);
	TRY(parse_keys(&layout->columns, options->fields, ""));
	add_key_if(&layout->columns, is_usual && layout->analysis.heap.count, "bytes");
	add_key_if(&layout->columns, is_usual && layout->analysis.heap.count, "allocations");
	add_key_if(&layout->columns, options->show_modes, "overhead_sys");
	add_key_if(&layout->columns, options->show_modes, "overhead_us");
	add_key_if(&layout->columns, options->show_samples, "sample");
	add_key_if(&layout->columns, options->show_period, "period");
	add_all(&layout->columns, &sort);
	add_all(&layout->order, &sort);
	add_all(&layout->order, &layout->columns);
	/* As in perf, sorting by the total makes a row for each latency. */
	if (has_key(&sort, "weight") && !options->hierarchy) {
		add_key_if(&layout->analysis.hists.keys, true, "local_weight");
		add_key_if(&layout->order, true, "local_weight");
	}
	return layout->columns.count ? NULL : error__usage("--fields names no column");
}

static const char *how_to_record(u64 sample_type)
{
	if (sample_type & (PERF_SAMPLE_TIME | PERF_SAMPLE_RAW))
		return "Every sample that prof records has a time, and a tracepoint's has a trace.";
	return sample_type & PERF_SAMPLE_PHYS_ADDR ? "Record with `prof mem record --phys-data`."
						   : "Record with `prof mem record`.";
}

static struct error *lacks_heap(void)
{
	return error__remedy(error__new("the recording has no heap profile"),
			     "Record with --heap.");
}

static struct error *choose_keys(struct layout *layout, const struct event_table *events)
{
	u64 sample_types = event_table__sample_types(events);
	struct hist_options *hists = &layout->analysis.hists;

	vector__for_each(key, &layout->columns) {
		if ((*key)->is_for_branches && !hists->branches)
			return error__remedy(
				error__usage("the key %s is for branches", (*key)->name),
				"Record with -b, and report with -b.");
		if ((*key)->needs_waits && !event_table__has_waits(events))
			return error__remedy(
				error__new("the key %s is for waits, and the recording has none",
					   (*key)->name),
				"Record with --off-cpu.");
		if ((*key)->needs_heap && !event_table__find_heap(events))
			return error__prefix(lacks_heap(), "the key %s", (*key)->name);
		if ((*key)->needs_syscalls && !event_table__has_syscalls(events))
			return error__remedy(
				error__new(
					"the key %s is for system calls, and the recording has none",
					(*key)->name),
				"Record with `prof trace record`.");
		if ((*key)->needs_wakers) {
			TRY(event_table__check_wakers(events));
			layout->analysis.time_view = layout->analysis.time_view ?: OFF_CPU;
		}
		if ((*key)->needs_sample_type && !((*key)->needs_sample_type & sample_types))
			return error__remedy(
				error__new("the samples do not have the key %s", (*key)->name),
				"%s", how_to_record((*key)->needs_sample_type));
		sort_keys__add((*key)->measure ? &layout->analysis.measures : &hists->keys, *key);
	}
	hists->hierarchy = layout->options->hierarchy && hists->keys.count > 1;
	/* Without this column, functions that are only callers would show nothing but zeroes. */
	hists->children = has_key(&layout->columns, "overhead_children");
	if (!has_own_columns(layout->options) && !hists->hierarchy) {
		elide(&layout->columns, "comm", &layout->filter->comms);
		elide(&layout->columns, "dso", &layout->filter->objects);
		elide(&layout->columns, "sym", &layout->filter->symbols);
	}
	return NULL;
}

static bool has_branches(const struct header *header)
{
	vector__for_each(event, &header->events)
		if (((*event)->attr.sample_type & PERF_SAMPLE_BRANCH_STACK) &&
		    !((*event)->attr.branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK))
			return true;
	return false;
}

static struct error *choose_slice(struct layout *layout, const struct header *header)
{
	u64 slice_ns = layout->options->slice_ns ?: USUAL_SLICE_NS;

	if (!has_key(&layout->analysis.hists.keys, "time"))
		return NULL;
	layout->analysis.slice_ns = slice_ns;
	if (event_table__has_waits(&header->events) &&
	    (header->sample_time.last_ns - header->sample_time.first_ns) / slice_ns > MOST_SLICES)
		return error__remedy(
			error__new("the recording's waits would be cut into over %d slices",
				   MOST_SLICES),
			"Give a longer --time-quantum.");
	return NULL;
}

static bool has_only_software_events(const struct event_table *events)
{
	vector__for_each(event, events)
		if ((*event)->attr.type != PERF_TYPE_SOFTWARE)
			return false;
	return true;
}

/* perf's columns, less those that the recording has nothing for. */
static struct error *choose_memory_sort(const struct view_options *options,
					const struct event_table *events, struct strbuf *sort)
{
	u64 fields = event_table__sample_types(events);

	if (!(fields & PERF_SAMPLE_ADDR) || !(fields & PERF_SAMPLE_DATA_SRC))
		return error__remedy(error__new("the recording has no memory accesses"), "%s",
				     how_to_record(PERF_SAMPLE_ADDR));
	if (has_only_software_events(events))
		strbuf__puts(sort, FAULT_SORT);
	else
		strbuf__printf(sort, "%s" MEMORY_SORT "%s",
			       fields & PERF_SAMPLE_WEIGHT_TYPE ? "local_weight," : "",
			       fields & PERF_SAMPLE_WEIGHT_STRUCT ? ",local_ins_lat" : "");
	strbuf__puts(sort, options->shows_physical ? ",phys_daddr" : "");
	return NULL;
}

static struct error *choose_heap_tables(struct layout *layout, const struct event_table *events)
{
	const struct view_options *options = layout->options;
	struct heap_tables *tables = &layout->analysis.heap;
	bool shows_other =
		options->time_view || options->memory_mode || layout->analysis.hists.branches;

	if (!event_table__find_heap(events))
		return options->heap.view || options->heap.unit ? lacks_heap() : NULL;
	if (options->heap.view && shows_other)
		return error__usage(
			"--heap cannot go with a view of time, branches or memory accesses");
	tables->chosen = options->heap;
	if (options->heap.view)
		heap_tables__add(tables, options->heap);
	else if (!shows_other)
		heap_tables__add_views(tables, options->heap.unit);
	return NULL;
}

struct error *layout__init(struct layout *layout, const struct view_options *options,
			   const struct filter *filter, const struct header *header,
			   const char *usual_sort)
{
	u64 fields = event_table__sample_types(&header->events);
	bool branches = tristate__or(
		options->branches, has_branches(header) && !header__has(header, FEATURE_AUXTRACE) &&
					   !options->memory_mode && !options->heap.view);
	SCOPED(strbuf) memory_sort = { 0 };
	bool stacks = sample_types__have_stacks(fields) && !branches;

	*layout = (struct layout){
		.options = options,
		.filter = filter,
		.has_colour = !options->separator && colour__is_wanted(options->colour),
		.analysis = {
			.hists = {
				.paths = options->paths,
				.children = stacks && tristate__or(options->children, !options->hierarchy && !options->memory_mode),
				.graphs = stacks && options->graph.style != GRAPH_NONE,
				.branches = branches,
				.only_with_parent = options->only_with_parent && options->paths.parent.is_set,
				.only_named = options->only_named,
				.texts = options->texts,
			},
			.max_frames = options->max_frames,
			.weighs_latency = options->memory_mode,
			/* Waits need their stacks even for Self. */
			.stacks = event_table__has_waits(&header->events) && options->time_view != ON_CPU,
			.time_view = options->time_view,
			.counts_idle_as_waiting = options->counts_idle_as_waiting,
			.inlines = options->inlines != NO,
			.keeps_core_types_apart = options->group == NO,
			.shows_progress = true,
			.details = stacks && options->graph.by_line ? DETAIL_LINES : 0,
		},
	};
	layout->analysis.hists.paths.filter = filter;
	if (branches && !(fields & PERF_SAMPLE_BRANCH_STACK))
		return error__remedy(error__new("the recording has no branch stacks"),
				     "Record with -b or -j.");
	if (!stacks && (options->paths.parent.is_set || options->paths.ignore_callees.is_set))
		return error__remedy(error__new("the recording has no stacks to find callers in"),
				     "Record with -g.");
	TRY(time_view__check(options->time_view, &header->events));
	if (options->critical_thread)
		TRY(critical_path__ask(&layout->analysis));
	if (options->memory_mode) {
		TRY(choose_memory_sort(options, &header->events, &memory_sort));
		usual_sort = strbuf__str(&memory_sort);
	}
	TRY(choose_heap_tables(layout, &header->events));
	TRY(choose_columns(layout, branches ? BRANCH_SORT : usual_sort));
	TRY(choose_keys(layout, &header->events));
	TRY(choose_slice(layout, header));
	layout->call_order = options->graph.has_order	       ? options->graph.order
			     : layout->analysis.hists.children ? CALLERS_FIRST
							       : CALLEES_FIRST;
	return NULL;
}

void layout__exit(struct layout *layout)
{
	vector__free(&layout->columns);
	vector__free(&layout->order);
	vector__free(&layout->analysis.hists.keys);
	vector__free(&layout->analysis.measures);
}

void layout__group(const struct layout *layout, const struct hist_set *set,
		   struct hists_groups *groups)
{
	enum tristate setting = layout->options->group;
	const struct event *previous = NULL;
	bool has_groups = false;

	vector__for_each(hists, &set->tables)
		has_groups |= hists->info->event->nr_members > 1;
	vector__for_each(hists, &set->tables) {
		const struct event *event = hists->info->event;
		bool is_grouped =
			setting != NO && (event->nr_members > 1 || event->leader != event->index);

		if (!hists->all.samples && (!is_grouped || attr__is_dummy(&event->attr)))
			continue;
		/* With --group and no recorded groups, all the events form one group. */
		if (!previous || !(is_grouped ? previous->leader == event->leader
					      : setting == YES && !has_groups))
			vector__push(groups, { 0 });
		vector__push(vector__last(groups), hists);
		previous = event;
	}
}

void hists_groups__exit(struct hists_groups *groups)
{
	vector__for_each(group, groups)
		vector__free(group);
	vector__free(groups);
}

void hists_group__format_name(const hists_group *group, struct strbuf *out)
{
	const struct event *leader = group->data[0]->info->event;
	bool has_braces = group->count > 1 && leader->nr_members > 1;

	if (has_braces)
		strbuf__printf(out, "%s { ", leader->group_name ?: "anon group");
	vector__for_each(hists, group)
		strbuf__printf(out, "%s%s", hists == group->data ? "" : ", ", (*hists)->info->name);
	strbuf__puts(out, has_braces ? " }" : "");
}

size_t layout__figure_width(enum measure measure)
{
	return measure__is_count(measure) ? COUNT_WIDTH : SHARE_WIDTH;
}

const char *layout__title(const struct layout *layout, const struct sort_key *column)
{
	return column->measure == MEASURE_SELF && layout->analysis.hists.children ? "Self"
										  : column->title;
}

double layout__format_measure(const struct hists *hists, u32 row, const struct sort_key *column,
			      struct strbuf *out)
{
	u64 value = hists__measure(hists, row, column);
	double share = percent(value, hists->all.period);

	if (column->is_duration) {
		strbuf__fixed_point(out, value / NSEC_PER_USEC, 3, 0);
		return 0;
	}
	if (column->is_size) {
		text__append_size(out, value);
		return 0;
	}
	if (measure__is_count(column->measure)) {
		strbuf__printf(out, "%" PRIu64, value);
		return 0;
	}
	strbuf__printf(out, "%.2f%%", share);
	return share;
}
