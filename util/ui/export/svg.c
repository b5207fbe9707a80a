#include "util/ui/export/svg.h"

#include "util/ui/export/export.h"

enum {
	WIDTH = 1200,
	MARGIN = 10,
	ROW_HEIGHT = 17,
	TITLE_HEIGHT = 36
};

#define CHARACTER_WIDTH 6.7
#define NARROWEST_BOX 1.0 /* pixels */

void markup__escape(struct strbuf *out, const char *text)
{
	for (; *text; text++) {
		if (strchr("<>&\"'", *text))
			strbuf__printf(out, "&#%d;", *text);
		else
			strbuf__putc(out, *text);
	}
}

struct box {
	u32 node, depth;
	double x, width;
};

static void draw_box(const struct flame_picture *picture, const struct box *box, u32 deepest,
		     struct strbuf *out)
{
	const char *name = picture->nodes.data[box->node].name;
	double x = MARGIN + box->x, width = box->width;
	SCOPED(strbuf) remark = { 0 };
	u32 colour = picture->describe(picture->context, box->node, &remark);
	u32 y = TITLE_HEIGHT + (deepest - box->depth) * ROW_HEIGHT;
	size_t columns = width > 4 * CHARACTER_WIDTH ? (size_t)((width - 6) / CHARACTER_WIDTH) : 0,
	       used;
	bool fits = text__width(name) <= columns;
	AUTO_FREE char *label =
		xstrndup(name, text__fit(name, fits || !columns ? columns : columns - 1, &used));

	strbuf__puts(out, "<g><title>");
	markup__escape(out, name);
	strbuf__printf(out, " (%s)", strbuf__str(&remark));
	strbuf__printf(
		out,
		"</title><rect x=\"%.1f\" y=\"%u\" width=\"%.1f\" height=\"%d\" rx=\"2\" fill=\"#%06x\"/>",
		x, y, width - 0.5, ROW_HEIGHT - 1, colour);
	if (columns) {
		strbuf__printf(out, "<text x=\"%.1f\" y=\"%u\">", x + 3, y + ROW_HEIGHT - 5);
		markup__escape(out, label);
		strbuf__puts(out, fits ? "</text>" : "…</text>");
	}
	strbuf__puts(out, "</g>\n");
}

static int compare_boxes(const void *first, const void *second, void *context)
{
	const struct flame_node *nodes = context;
	const struct box *a = first, *b = second;

	return COMPARE(a->depth, b->depth) ?: strcmp(nodes[a->node].name, nodes[b->node].name) ?: COMPARE(a->node, b->node);
}

typedef VECTOR(struct box) box_vector;

/* Row by row, and by name within a parent, so that two pictures of one program look alike. */
static void lay_out(const struct flame_picture *picture, box_vector *boxes)
{
	struct flame_node *nodes = picture->nodes.data;
	AUTO_FREE u32 *depths = NEW_ARRAY(u32, picture->nodes.count);
	AUTO_FREE double *next_x = NEW_ARRAY(double, picture->nodes.count); /* for a child */

	vector__push(boxes, { .width = WIDTH - 2 * MARGIN });
	for (u32 id = 1; id < picture->nodes.count; id++) {
		double width = boxes->data->width * (double)nodes[id].weight /
			       (double)MAX(nodes->weight, 1);

		depths[id] = depths[nodes[id].parent] + 1;
		if (width >= NARROWEST_BOX)
			vector__push(boxes, { id, depths[id], .width = width });
	}
	vector__sort(boxes, compare_boxes, nodes);
	for (struct box *box = boxes->data + 1; box <= vector__last(boxes); box++) {
		box->x = next_x[box->node] = next_x[nodes[box->node].parent];
		next_x[nodes[box->node].parent] += box->width;
	}
}

void flame_picture__draw(const struct flame_picture *picture, struct strbuf *out)
{
	AUTO_VECTOR box_vector boxes = { 0 };

	lay_out(picture, &boxes);

	u32 deepest = vector__last(&boxes)->depth;
	u32 height = TITLE_HEIGHT + (deepest + 1) * ROW_HEIGHT + MARGIN;

	strbuf__printf(
		out,
		"<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%u\" viewBox=\"0 0 %d %u\" font-family=\"monospace\" font-size=\"11\">\n"
		"<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n<text x=\"%d\" y=\"22\" font-size=\"14\">",
		WIDTH, height, WIDTH, height, MARGIN);
	markup__escape(out, picture->title);
	strbuf__puts(out, "</text>\n");
	vector__for_each(box, &boxes)
		draw_box(picture, box, deepest, out);
	strbuf__puts(out, "</svg>\n");
}

void flame_picture__exit(struct flame_picture *picture)
{
	vector__free(&picture->nodes);
}

static u32 colour_of(const struct function *function)
{
	static const u32 warm[] = { 0xf9c74f, 0xf8b057, 0xf6a15c, 0xfad06a, 0xf4935f };

	if (!function || function->is_mark)
		return 0xcfd4da;
	if (object__is_kernel(function->object))
		return 0x9cc9e8;
	if (function->object->kind == OBJECT_JIT)
		return 0xa8d99a;
	return warm[hash_bytes(function->name, strlen(function->name)) % COUNT_OF(warm)];
}

/* Node 0 of the picture is "all", so its others are those of the tree, plus one. */
struct profile_picture {
	const struct names *names;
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

static u32 describe_stack(const void *context, u32 node, struct strbuf *remark)
{
	const struct profile_picture *profile = context;
	const struct weight *weights = profile->weights.data;

	strbuf__printf(remark, "%" PRIu64 " sample%s, %.2f%%", weights[node].samples,
		       text__plural(weights[node].samples),
		       100 * (double)weights[node].period / (double)MAX(weights->period, 1));
	return colour_of(function_at(profile, node));
}

static void weigh_stacks(struct profile_picture *profile, const struct export *export)
{
	vector__resize(&profile->weights, 1);
	vector__for_each(trace, &export->traces) {
		if (trace->table != export->table)
			continue;

		u32 node = stack_tree__add(&profile->tree, export, trace->path) + 1;

		vector__resize(&profile->weights, profile->tree.nodes.count + 1);
		weight__add(&profile->weights.data[node], trace->weight);
	}
	for (u32 node = (u32)profile->tree.nodes.count; node; node--)
		weight__add(&profile->weights.data[parent_of(profile, node)],
			    profile->weights.data[node]);
}

static void write_svg(struct export *export)
{
	SCOPED(profile_picture) profile = { export->names };

	weigh_stacks(&profile, export);

	AUTO_FREE char *title = format_new("%s (%s, %" PRIu64 " samples)", export->title,
					   export__hists(export, export->table)->info->name,
					   profile.weights.data->samples);
	SCOPED(flame_picture) picture = { title, .describe = describe_stack, .context = &profile };

	vector__push(&picture.nodes, { NO_ID, "all", profile.weights.data->period });
	for (u32 node = 1; node < profile.weights.count; node++)
		vector__push(&picture.nodes,
			     { parent_of(&profile, node), function_at(&profile, node)->name,
			       profile.weights.data[node].period });
	flame_picture__draw(&picture, &export->out);
}

const struct export_format format_svg = { "svg", "flame.svg", .write = write_svg };
