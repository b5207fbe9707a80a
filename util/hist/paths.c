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
	VECTOR(u8) matches; /* by site; empty if there are no patterns */
	u32_vector sites;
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

void paths__build(struct paths *paths, const struct path_options *options,
		  const struct profile *profile, const struct names *names,
		  const u32_vector *frame_ids)
{
	struct builder builder = { .options = options, .names = names };

	match_functions(&builder);
	for (u32 stack = 0; stack < profile->stacks.items.count; stack++) {
		struct id_list frames = interner__ids(&profile->stacks, stack);
		struct stack_path result = {
			.path = NO_ID,
			.own_site = names__frame(names, frame_ids->data[frames.data[0]])->own_site,
			.parent = NO_ID
		};

		builder.sites.count = 0;
		for (size_t i = 0; i < frames.count; i++) {
			struct id_list sites = names__sites_of(
				names, names__frame(names, frame_ids->data[frames.data[i]]));

			for (size_t j = 0; j < sites.count; j++)
				vector__push(&builder.sites, sites.data[j]);
		}
		builder.sites.count = MIN(builder.sites.count, LONGEST_PATH);
		if (!builder.matches.count || edit(&builder, &result))
			result.path = interner__add_ids(&paths->sites, &builder.sites);
		vector__push(&paths->of_stack, result);
	}
	vector__free(&builder.matches);
	vector__free(&builder.sites);
}

void paths__exit(struct paths *paths)
{
	interner__exit(&paths->sites);
	vector__free(&paths->of_stack);
}
