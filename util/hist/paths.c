#include "util/hist/paths.h"

enum match {
	MATCHES_FOCUS = 1,
	MATCHES_HIDE = 2,
	MATCHES_PARENT = 4,
	MATCHES_IGNORE_CALLEES = 8,
};

struct builder {
	const struct path_options *options;
	const struct names *names;
	VECTOR(u8) matches;		       /* by site; empty if there are no patterns */
	VECTOR(struct id_list) sites_of_frame; /* by the profile's id */
	u32_vector sites;
	struct id_group group;
};

/* Each pattern is tried once per function, not once per frame of every stack. */
static void match_functions(struct builder *builder)
{
	const struct path_options *options = builder->options;
	const struct pattern *patterns[] = { &options->filter->focus, &options->filter->hide,
					     &options->parent, &options->ignore_callees };
	AUTO_VECTOR VECTOR(u8) of_function = { 0 };

	for (size_t i = 0; i < COUNT_OF(patterns); i++) {
		if (!patterns[i]->is_set)
			continue;
		vector__resize(&of_function, builder->names->functions.count);
		for (u32 id = 0; id < of_function.count; id++)
			of_function.data[id] |=
				(u8)(pattern__matches_function(patterns[i],
							       names__function(builder->names, id))
				     << i);
	}
	if (of_function.count)
		vector__for_each(site, &builder->names->sites)
			vector__push(&builder->matches, of_function.data[site->key.function]);
}

/* Applies the patterns to the builder's sites. Returns false if the stack is left out. */
static bool edit(struct builder *builder, struct stack_path *result)
{
	u32_vector *sites = &builder->sites;
	bool is_in_focus = !builder->options->filter->focus.is_set, leaf_moved = false;
	size_t kept = 0;

	vector__for_each(site, sites) {
		u8 match = builder->matches.data[*site];

		is_in_focus |= match & MATCHES_FOCUS;
		if ((match & MATCHES_PARENT) && result->parent == NO_ID)
			result->parent = names__site(builder->names, *site)->function;
		if (match & MATCHES_IGNORE_CALLEES) {
			kept = 0;
			result->own_site = *site;
			leaf_moved = false;
		}
		if (!(match & MATCHES_HIDE)) {
			sites->data[kept++] = *site;
			continue;
		}

		const struct function *hidden = names__function_at(builder->names, *site);

		/* What was inlined into a function is part of it. */
		while (!hidden->is_inlined && kept &&
		       names__function_at(builder->names, sites->data[kept - 1])->is_inlined)
			kept--;
		leaf_moved |= hidden == names__function_at(builder->names, result->own_site);
	}
	sites->count = kept;
	if (kept && leaf_moved)
		result->own_site = sites->data[0];
	return kept && is_in_focus;
}

/* The path is left as an index in the builder's group. */
static struct stack_path make_path(struct builder *builder, struct id_list frames,
				   const u32_vector *frame_ids)
{
	const struct names *names = builder->names;
	struct id_group *group = &builder->group;
	struct stack_path result = {
		.path = NO_ID,
		.own_site = names__frame(names, frame_ids->data[frames.data[0]])->own_site,
		.parent = NO_ID
	};

	builder->sites.count = 0;
	for (size_t i = 0; i < frames.count; i++) {
		struct id_list sites = builder->sites_of_frame.data[frames.data[i]];
		u32 *added = vector__extend(&builder->sites, sites.count);

		for (size_t j = 0; j < sites.count; j++)
			added[j] = sites.data[j];
	}
	builder->sites.count = MIN(builder->sites.count, LONGEST_PATH);
	if (!builder->matches.count || edit(builder, &result)) {
		vector__append(&group->ids, builder->sites.data, builder->sites.count);
		result.path = id_group__end_list(group, group->ids.count - builder->sites.count);
	}
	return result;
}

void paths__build(struct paths *paths, const struct path_options *options,
		  const struct profile *profile, const struct names *names,
		  const u32_vector *frame_ids)
{
	struct builder builder = { .options = options, .names = names };
	size_t nr_stacks = profile->stacks.items.count;
	struct stack_path *results = vector__extend(&paths->of_stack, nr_stacks);

	match_functions(&builder);
	vector__for_each(id, frame_ids)
		vector__push(&builder.sites_of_frame,
			     names__sites_of(names, names__frame(names, *id)));
	for (u32 first = 0; first < nr_stacks; first += FULL_GROUP) {
		size_t end = MIN(first + FULL_GROUP, nr_stacks);

		for (u32 stack = first; stack < end; stack++)
			results[stack] = make_path(&builder, interner__ids(&profile->stacks, stack),
						   frame_ids);
		interner__add_group(&paths->sites, &builder.group);
		for (u32 stack = first; stack < end; stack++)
			if (results[stack].path != NO_ID)
				results[stack].path =
					builder.group.lists.data[results[stack].path].id;
		id_group__clear(&builder.group);
	}
	vector__free(&builder.matches);
	vector__free(&builder.sites_of_frame);
	vector__free(&builder.sites);
	id_group__exit(&builder.group);
}

void paths__exit(struct paths *paths)
{
	interner__exit(&paths->sites);
	vector__free(&paths->of_stack);
}
