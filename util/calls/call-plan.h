/*
 * Which instructions to probe in order to time some functions.
 *
 * No return address is ever changed, so a call is seen to end at the function's own returns. After
 * a tail jump it ends at those of the function jumped to, which has the same stack pointer there.
 */
#pragma once

#include "util/base/map.h"
#include "util/calls/site-roles.h"
#include "util/data/format.h"
#include "util/probe/cheap-sites.h"
#include "util/probe/definitions.h"

enum jump_end {
	JUMP_TO_UNKNOWN,
	JUMP_TO_TARGET,
	JUMP_TO_ITSELF
};

/* What one name stands for. */
struct timed_function {
	const char *name;
	struct probed_functions functions; /* those of that name, and then their jumps' targets */
	size_t nr_named;
	VECTOR(struct cheap_sites) sites; /* of each of those */
	MAP(const struct function_exit *, enum jump_end) jump_ends;
	bool follows_jumps;
	bool lacks_room;	/* to follow them */
	bool has_unknown_exits; /* at which its calls get no time */
};

struct planned_site {
	const struct probe_file *file;
	u64 offset;
	bool is_emulated;
	struct site_roles roles;
};

/* The sites of one event, by place_in_page(). */
typedef MAP(u32, const struct planned_site *) site_group;

/* All zeroes is empty. */
struct call_plan {
	VECTOR(struct timed_function) functions;
	VECTOR(struct planned_site) sites;
};

/* The names and the scope must outlive the plan. */
MUST_CHECK struct error *call_plan__find(struct call_plan *plan, struct probe_scope *scope,
					 char *const *names);
/* For uprobes: see cheap-sites.h. */
void call_plan__lower_cost(struct call_plan *plan);
/*
 * Chooses the sites, and follows as many functions' jumps as there is room for. False if there is
 * none even for the functions' own sites, which it leaves in the plan.
 */
bool call_plan__choose_sites(struct call_plan *plan, size_t most_sites);
size_t call_plan__count_sites_of(const struct call_plan *plan, size_t function);
bool call_plan__has_go(const struct call_plan *plan);
void call_plan__exit(struct call_plan *plan);

/* The first that a site plays for a function, or NULL. */
const struct site_role *site_roles__find(const struct site_roles *roles, size_t function);
/* Defines a temporary uprobe at the sites, and gives its event. */
MUST_CHECK struct error *site_group__install(const site_group *sites, struct tracefs *tracefs,
					     struct perf_event_attr *attr);
