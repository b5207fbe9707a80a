#include "util/hist/call-paths.h"

#include "util/symbol/entry-points.h"
#include "util/symbol/short-name.h"

#include <fnmatch.h>

/* In `only_callee`; other values are a function plus 1. */
#define NOT_MET 0
#define NO_WRAPPER UINT32_MAX

enum {
	/* A caller gets a path of its own if it has this much of the function's time. */
	NOTABLE_PERCENT = 10,
	/* A path is split among such callers, or goes on to one, if they have this much of it. */
	MAJORITY_PERCENT = 60,
	/* Further out, a path is not split, and goes on only if nearly all of it does. */
	LAST_SPLIT = 3,
	NEARLY_ALL_PERCENT = 95,
	LONGEST_CHAIN = 64,
	WIDEST_NAME = 36,
};

/* One trace, on its way outward. */
struct climber {
	const u32 *next, *end; /* of its sites */
	u64 period;
	u32 caller; /* the function that it has reached, or NO_ID at its end */
	bool has_user_frames;
};

struct path_search {
	const struct path_finder *finder;
	const struct names *names;
	u64 notable_period;
	u32 chain[LONGEST_CHAIN]; /* the function, and the callers so far */
	call_paths *paths;
};

void path_finder__init(struct path_finder *finder, const struct hist_set *set,
		       const struct hists *hists)
{
	*finder = (struct path_finder){ .set = set, .hists = hists };
	vector__resize(&finder->only_callee, set->names->functions.count);
	vector__for_each(trace, &hists->traces) {
		struct id_list path = hist_set__path(set, &trace->key);
		u32 callee = NO_WRAPPER;

		for (size_t i = 0; i < path.count; i++) {
			u32 function = names__site(set->names, path.data[i])->function;
			u32 *known = &finder->only_callee.data[function];

			if (names__function(set->names, function)->is_inlined)
				continue;
			*known = *known == NOT_MET || *known == callee ? callee : NO_WRAPPER;
			callee = function + 1;
		}
	}
}

void path_finder__exit(struct path_finder *finder)
{
	vector__free(&finder->only_callee);
}

static bool is_main(const struct function *function)
{
	return text__equal(function->name, "main") || text__equal(function->name, "main.main") ||
	       text__ends_with(function->name, "::main");
}

static bool may_start_thread(const struct function *function)
{
	return object__starts_threads(function->object) || function->is_mark ||
	       (name__starts_threads(function->name) && !is_main(function)) ||
	       fnmatch("@(execute_native_thread_routine|?(<)@(std|core|alloc)::*)", function->name,
		       FNM_EXTMATCH) == 0;
}

static bool is_wrapper(const struct path_search *search, size_t position)
{
	return search->finder->only_callee.data[search->chain[position]] != NO_WRAPPER;
}

static bool is_in_kernel(const struct path_search *search, size_t position)
{
	return object__is_kernel(names__function(search->names, search->chain[position])->object);
}

/* `length` counts the function itself. */
static void add_path(const struct path_search *search, size_t length, u64 period)
{
	struct call_path path = { .period = period };
	size_t nr_wrappers = 0;
	bool has_gap = false;

	while (length > 2 &&
	       may_start_thread(names__function(search->names, search->chain[length - 1])))
		length--;
	for (size_t i = 2; i < length; i++)
		nr_wrappers += is_wrapper(search, i);

	/* The nearest ones get what room the others leave. */
	size_t room = MOST_CALLERS - MIN(length - 1 - nr_wrappers, MOST_CALLERS);

	for (size_t i = 1; i < length && !path.is_cut; i++) {
		bool may_go = i > 1 && is_wrapper(search, i);

		has_gap |= i > 1 && is_in_kernel(search, i - 1) && !is_in_kernel(search, i);
		if (may_go && !room) {
			has_gap = true;
		} else if (path.count == MOST_CALLERS) {
			path.is_cut = true;
		} else {
			path.callers[path.count].function = search->chain[i];
			path.callers[path.count++].follows_gap = has_gap;
			has_gap = false;
			room -= may_go;
		}
	}
	path.is_cut |= has_gap;
	if (path.count)
		vector__push(search->paths, path);
}

static bool is_in_chain(const struct path_search *search, size_t length, u32 function)
{
	for (size_t i = 0; i < length; i++)
		if (search->chain[i] == function)
			return true;
	return false;
}

static void climb(const struct path_search *search, size_t length, struct climber *climber)
{
	while (climber->next < climber->end) {
		u32 id = names__site(search->names, *climber->next++)->function;
		const struct function *function = names__function(search->names, id);

		if (!function->is_inlined && id != search->chain[length - 1] &&
		    !(length > 1 && climber->has_user_frames &&
		      object__is_kernel(function->object))) {
			climber->caller = is_in_chain(search, length, id) ? NO_ID : id;
			return;
		}
	}
	climber->caller = NO_ID;
}

struct group {
	struct climber *climbers;
	size_t count;
	u64 period;
};

/* Moves the climbers that have reached `caller` to the front, and takes them off the group. */
static struct group take_group(struct group *rest, u32 caller)
{
	struct group taken = { .climbers = rest->climbers };

	for (size_t i = 0; i < rest->count; i++) {
		struct climber climber = rest->climbers[i];

		if (climber.caller != caller)
			continue;
		rest->climbers[i] = taken.climbers[taken.count];
		taken.climbers[taken.count++] = climber;
		taken.period += climber.period;
	}
	rest->climbers += taken.count;
	rest->count -= taken.count;
	return taken;
}

static void follow(struct path_search *search, size_t length, struct group group)
{
	AUTO_MAP MAP(u32, u64) periods = { 0 };
	u64 least_period = length <= LAST_SPLIT
				   ? search->notable_period
				   : group.period - group.period / 100 * (100 - NEARLY_ALL_PERCENT);
	u64 notable_period = 0;

	if (length < LONGEST_CHAIN &&
	    !is_main(names__function(search->names, search->chain[length - 1]))) {
		for (struct climber *climber = group.climbers;
		     climber < group.climbers + group.count; climber++) {
			climb(search, length, climber);
			if (climber->caller != NO_ID)
				*map__at(&periods, climber->caller) += climber->period;
		}
	}
	vector__for_each(caller, &periods)
		notable_period += caller->value >= least_period ? caller->value : 0;
	if (length > 1 && percent(notable_period, group.period) < MAJORITY_PERCENT) {
		add_path(search, length, group.period);
		return;
	}
	vector__for_each(caller, &periods) {
		if (caller->value < least_period)
			continue;
		search->chain[length] = caller->key;
		follow(search, length + 1, take_group(&group, caller->key));
	}
}

/* Ids depend on how the work was shared out, so ties go by names. */
static int compare_paths(const void *first, const void *second, void *names)
{
	const struct call_path *a = first, *b = second;
	int order = COMPARE(b->period, a->period);

	for (size_t i = 0; !order && i < MIN(a->count, b->count); i++)
		order = strcmp(names__function(names, a->callers[i].function)->name,
			       names__function(names, b->callers[i].function)->name);
	return order ?: COMPARE(a->count, b->count);
}

void path_finder__find(const struct path_finder *finder, u32 row, call_paths *paths)
{
	const struct hists *hists = finder->hists;
	const struct names *names = finder->set->names;
	u32 function = names__site(names, finder->set->origins.data[row].site)->function;
	AUTO_VECTOR VECTOR(struct climber) climbers = { 0 };

	if (row >= hists->graphs.count)
		return;
	vector__for_each(at, &hists->graphs.data[row]) {
		const struct trace *trace = &hists->traces.data[at->trace].key;
		struct id_list path = hist_set__path(finder->set, trace);
		const u32 *own = path.data, *end = path.data + path.count;

		if (names__site(names, trace->own_site)->function != function)
			continue;
		while (own < end && names__site(names, *own)->function != function)
			own++;
		vector__push(&climbers, { .next = own,
					  .end = end,
					  .period = hists->traces.data[at->trace].value.period,
					  .has_user_frames = !object__is_kernel(
						  names__function_at(names, end[-1])->object) });
	}

	u64 period = hists->rows.data[row].self.period;
	struct path_search search = { .finder = finder,
				      .names = names,
				      .notable_period = MAX(period / (100 / NOTABLE_PERCENT), 1),
				      .chain = { function },
				      .paths = paths };

	follow(&search, 1,
	       (struct group){
		       .climbers = climbers.data, .count = climbers.count, .period = period });
	vector__sort(paths, compare_paths, (void *)names);
}

void call_path__format(const struct call_path *path, const struct names *names, const char *arrow,
		       size_t width, struct strbuf *out)
{
	AUTO_FREE char *gap = format_new(" %s ...", arrow);
	SCOPED(strbuf) step = { 0 };
	size_t nr_shown = 0;

	for (size_t used = text__width(gap); nr_shown < path->count; nr_shown++) {
		step.count = 0;
		strbuf__printf(&step, "%s %s ", path->callers[nr_shown].follows_gap ? gap : "",
			       arrow);
		name__shorten(names__function(names, path->callers[nr_shown].function)->name,
			      WIDEST_NAME, &step);
		used += text__width(strbuf__str(&step));
		if (nr_shown && used > width)
			break;
		strbuf__puts(out, strbuf__str(&step));
	}
	if (path->is_cut || nr_shown < path->count)
		strbuf__puts(out, gap);
}
