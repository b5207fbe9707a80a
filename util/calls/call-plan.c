#include "util/calls/call-plan.h"

enum {
	MOST_TARGETS = 64 /* of one function's jumps, and of theirs */
};

/* Where a jump leads: several versions, if it is to an indirect function. */
static void find_targets(struct probed_functions *targets, struct probe_scope *scope,
			 const struct probe_file *file, u64 address)
{
	const struct symbol *symbol = address ? binary__function_at(file->binary, address) : NULL;

	if (symbol && symbol->name && text__ends_with(symbol->name, "@plt")) {
		AUTO_FREE char *name =
			xstrndup(symbol->name, strlen(symbol->name) - strlen("@plt"));

		error__delete(probed_functions__find(targets, scope, name));
	} else if (symbol) {
		probed_functions__add_at(targets, file, address);
	}
}

static size_t index_of(const struct probed_functions *functions,
		       const struct probed_function *wanted)
{
	vector__for_each(function, functions)
		if (function->file == wanted->file && function->start == wanted->start)
			return vector__index(functions, function);
	return functions->count;
}

/* Adds the jump's targets. A jump to the timed function itself ends one call and begins another. */
static enum jump_end follow_jump(struct timed_function *timed, struct probe_scope *scope,
				 const struct probe_file *file, u64 address)
{
	SCOPED(probed_functions) targets = { 0 };

	find_targets(&targets, scope, file, address);
	if (!targets.count ||
	    timed->functions.count + targets.count > timed->nr_named + MOST_TARGETS)
		return JUMP_TO_UNKNOWN;
	vector__for_each(target, &targets) {
		size_t index = index_of(&timed->functions, target);

		if (index < timed->nr_named)
			return JUMP_TO_ITSELF;
		if (index < timed->functions.count)
			continue;
		vector__push(&timed->functions, *target);
		*target = (struct probed_function){ 0 };
	}
	return JUMP_TO_TARGET;
}

static void follow_jumps(struct timed_function *timed, struct probe_scope *scope)
{
	for (size_t i = 0; i < timed->functions.count; i++) {
		/* The list grows meanwhile. */
		const struct probed_function function = timed->functions.data[i];

		vector__for_each(exit, &function.exits) {
			if (exit->kind != EXIT_TAIL_JUMP)
				continue;

			enum jump_end end = follow_jump(timed, scope, function.file, exit->target);

			*map__at(&timed->jump_ends, exit) = end;
		}
	}
}

struct error *call_plan__find(struct call_plan *plan, struct probe_scope *scope, char *const *names)
{
	for (; *names; names++) {
		if (plan->functions.count == MOST_TIMED_FUNCTIONS)
			return error__usage("at most %d functions can be timed at once",
					    MOST_TIMED_FUNCTIONS);

		struct timed_function *timed = vector__push(&plan->functions, { .name = *names });

		TRY(probed_functions__find(&timed->functions, scope, *names));
		timed->nr_named = timed->functions.count;
		follow_jumps(timed, scope);
		vector__for_each(function, &timed->functions)
			cheap_sites__init(vector__extend(&timed->sites, 1), function);
	}
	return NULL;
}

void call_plan__lower_cost(struct call_plan *plan)
{
	vector__for_each(timed, &plan->functions)
		for (size_t i = 0; i < timed->functions.count; i++)
			cheap_sites__improve(&timed->sites.data[i], &timed->functions.data[i]);
}

/* False if the site has no room for another role. */
static bool add_role(struct call_plan *plan, const struct timed_function *timed, size_t index,
		     const struct cheap_site *at, enum role_kind kind)
{
	const struct probe_file *file = timed->functions.data[index].file;
	bool is_conditional = at->condition != CONDITION_ALWAYS;
	struct planned_site *site = NULL;

	vector__for_each(known, &plan->sites)
		if (known->file == file && known->offset == at->site.offset)
			site = known;
	if (!site)
		site = vector__push(&plan->sites, { .file = file,
						    .offset = at->site.offset,
						    .is_emulated = at->is_emulated });
	if (site->roles.count == MOST_ROLES)
		return false;
	site->roles.items[site->roles.count++] = (struct site_role){
		.function = (u16)vector__index(&plan->functions, timed),
		.kind = (u8)kind,
		.is_conditional = is_conditional,
		.condition = is_conditional ? at->condition : 0,
		.is_go = timed->functions.data[0].is_go,
		.checks_caller = timed->follows_jumps,
		.uses_frame_pointer = at->uses_frame_pointer,
		.frame_size = at->frame_size,
	};
	return true;
}

/* False if the exit is no jump that needs a probe. */
static bool choose_kind(const struct timed_function *timed, size_t index,
			const struct function_exit *exit, enum role_kind *kind)
{
	const enum jump_end *end = map__find(&timed->jump_ends, exit);

	if (!end) {
		*kind = ROLE_LOOP;
		return exit->kind == EXIT_LOOP && index < timed->nr_named;
	}
	*kind = *end == JUMP_TO_ITSELF ? ROLE_RETURN : ROLE_CUT;
	return *end != JUMP_TO_TARGET || !timed->follows_jumps;
}

static bool add_exits(struct call_plan *plan, struct timed_function *timed, size_t index)
{
	const struct probed_function *function = &timed->functions.data[index];
	bool fits = true;
	enum role_kind kind;

	vector__for_each(site, &timed->sites.data[index].returns)
		fits &= add_role(plan, timed, index, site, ROLE_RETURN);
	timed->has_unknown_exits |= function->has_unknown_exits;
	vector__for_each(exit, &function->exits) {
		struct cheap_site jump = { .site = exit->site,
					   .condition = exit->condition,
					   .is_emulated = exit->target };

		if (!choose_kind(timed, index, exit, &kind))
			continue;
		if (exit->condition == CONDITION_UNKNOWN)
			timed->has_unknown_exits = true;
		else
			fits &= add_role(plan, timed, index, &jump, kind);
	}
	return fits;
}

static bool list_sites(struct call_plan *plan, size_t most_sites)
{
	bool fits = true;

	plan->sites.count = 0;
	vector__for_each(timed, &plan->functions)
		for (size_t i = 0; i < timed->nr_named; i++)
			fits &= add_role(plan, timed, i, &timed->sites.data[i].entry, ROLE_ENTRY);
	vector__for_each(timed, &plan->functions) {
		size_t count = timed->follows_jumps ? timed->functions.count : timed->nr_named;

		timed->has_unknown_exits = false;
		for (size_t i = 0; i < count; i++)
			fits &= add_exits(plan, timed, i);
	}
	return fits && plan->sites.count <= most_sites;
}

bool call_plan__choose_sites(struct call_plan *plan, size_t most_sites)
{
	vector__for_each(timed, &plan->functions) {
		if (timed->functions.count == timed->nr_named)
			continue;
		timed->follows_jumps = true;
		timed->follows_jumps = list_sites(plan, most_sites);
		timed->lacks_room = !timed->follows_jumps;
	}
	return list_sites(plan, most_sites);
}

const struct site_role *site_roles__find(const struct site_roles *roles, size_t function)
{
	for (size_t i = 0; i < roles->count; i++)
		if (roles->items[i].function == function)
			return &roles->items[i];
	return NULL;
}

struct error *site_group__install(const site_group *sites, struct tracefs *tracefs,
				  struct perf_event_attr *attr)
{
	SCOPED(probe_definition) definition = { 0 };
	AUTO_FREE char *name = NULL;
	u64 id;

	vector__for_each(site, sites)
		probe_definition__add(&definition, site->value->file, site->value->offset, "");
	TRY(probe_definition__install_temporary(&definition, tracefs, &name, &id));
	*attr = (struct perf_event_attr){ .type = PERF_TYPE_TRACEPOINT, .config = id };
	return NULL;
}

size_t call_plan__count_sites_of(const struct call_plan *plan, size_t function)
{
	size_t count = 0;

	vector__for_each(site, &plan->sites)
		count += site_roles__find(&site->roles, function) != NULL;
	return count;
}

bool call_plan__has_go(const struct call_plan *plan)
{
	vector__for_each(timed, &plan->functions)
		if (timed->functions.data[0].is_go)
			return true;
	return false;
}

void call_plan__exit(struct call_plan *plan)
{
	vector__for_each(timed, &plan->functions) {
		probed_functions__exit(&timed->functions);
		map__free(&timed->jump_ends);
		vector__for_each(sites, &timed->sites)
			cheap_sites__exit(sites);
		vector__free(&timed->sites);
	}
	vector__free(&plan->functions);
	vector__free(&plan->sites);
}
