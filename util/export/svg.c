/* A profile as a flame graph picture. */
#include "util/export/export.h"

#include "util/export/flame-picture.h"
#include "util/hist/stack-tree.h"

static u32 colour_of(const struct function *function)
{
	static const u32 warm[] = { 0xf9c74f, 0xf8b057, 0xf6a15c, 0xfad06a, 0xf4935f };

	if (!function || function->is_mark)
		return 0xcfd4da;
	if (object__is_kernel(function->object))
		return 0x9cc9e8;
	if (object__is_generated(function->object))
		return 0xa8d99a;
	return warm[hash_bytes(function->name, strlen(function->name)) % COUNT_OF(warm)];
}

/* Node 0 of the picture is "all", so its others are those of the tree, plus one. */
struct profile_picture {
	const struct names *names;
	const struct hists *hists;
	struct stack_tree tree;
	VECTOR(struct weight) weights; /* by the picture's nodes */
};

static void profile_picture__exit(struct profile_picture *profile)
{
	stack_tree__exit(&profile->tree);
	vector__free(&profile->weights);
}

static const struct function *function_at(const struct profile_picture *profile, u32 node)
{
	return node ? names__function(profile->names,
				      profile->tree.nodes.data[node - 1].key.function)
		    : NULL;
}

static u32 parent_of(const struct profile_picture *profile, u32 node)
{
	return profile->tree.nodes.data[node - 1].key.parent + 1;
}

static void add_amount(const struct hists *hists, struct weight weight, struct strbuf *out)
{
	if (hists__count_bytes(hists))
		text__append_size(out, weight.period);
	else if (hists->info->heap.view)
		strbuf__printf(out, "%" PRIu64 " allocation%s", weight.period,
			       text__plural(weight.period));
	else
		strbuf__printf(out, "%" PRIu64 " sample%s", weight.samples,
			       text__plural(weight.samples));
}

static u32 describe_stack(const void *context, u32 node, struct strbuf *remark)
{
	const struct profile_picture *profile = context;
	const struct weight *weights = profile->weights.data;

	add_amount(profile->hists, weights[node], remark);
	strbuf__printf(remark, ", %.2f%%",
		       100 * (double)weights[node].period / (double)MAX(weights->period, 1));
	return colour_of(function_at(profile, node));
}

static void weigh_stacks(struct profile_picture *profile, const struct export *export)
{
	vector__resize(&profile->weights, 1);
	vector__for_each(trace, &export->traces) {
		if (trace->table != export->table)
			continue;

		u32 node =
			stack_tree__add(&profile->tree, trace->path, &export->function_of_site) + 1;

		vector__resize(&profile->weights, profile->tree.nodes.count + 1);
		weight__add(&profile->weights.data[node], trace->weight);
	}
	for (u32 node = (u32)profile->tree.nodes.count; node; node--)
		weight__add(&profile->weights.data[parent_of(profile, node)],
			    profile->weights.data[node]);
}

static void write_svg(struct export *export)
{
	SCOPED(profile_picture)
	profile = { .names = export->names, .hists = export__hists(export, export->table) };
	SCOPED(strbuf) all = { 0 };

	weigh_stacks(&profile, export);
	add_amount(profile.hists, *profile.weights.data, &all);

	AUTO_FREE char *title = format_new("%s (%s, %s)", export->title, profile.hists->info->name,
					   strbuf__str(&all));
	SCOPED(flame_picture)
	picture = { .title = title, .describe = describe_stack, .context = &profile };

	vector__push(&picture.nodes,
		     { .parent = NO_ID, .name = "all", .weight = profile.weights.data->period });
	for (u32 node = 1; node < profile.weights.count; node++)
		vector__push(&picture.nodes, { .parent = parent_of(&profile, node),
					       .name = function_at(&profile, node)->name,
					       .weight = profile.weights.data[node].period });
	flame_picture__draw(&picture, &export->out);
}

const struct export_format format_svg = { .name = "svg",
					  .usual_path = "flame.svg",
					  .write = write_svg };
