#include "util/ui/export/svg.h"

#include "util/hist/call-tree.h"
#include "util/ui/export/export.h"

enum {
	WIDTH = 1200,
	MARGIN = 10,
	ROW_HEIGHT = 17,
	TITLE_HEIGHT = 36
};

#define CHARACTER_WIDTH 6.7

void markup__escape(struct strbuf *out, const char *text)
{
	for (; *text; text++) {
		if (strchr("<>&\"'", *text))
			strbuf__printf(out, "&#%d;", *text);
		else
			strbuf__putc(out, *text);
	}
}

static void draw_box(const struct flame_box *box, u32 deepest, struct strbuf *out)
{
	double x = MARGIN + box->start * (WIDTH - 2 * MARGIN),
	       width = box->width * (WIDTH - 2 * MARGIN);
	u32 y = TITLE_HEIGHT + (deepest - box->depth) * ROW_HEIGHT;
	size_t columns = width > 4 * CHARACTER_WIDTH ? (size_t)((width - 6) / CHARACTER_WIDTH) : 0,
	       used;
	bool fits = text__width(box->name) <= columns;
	AUTO_FREE char *label = xstrndup(
		box->name, text__fit(box->name, fits || !columns ? columns : columns - 1, &used));

	strbuf__puts(out, "<g><title>");
	markup__escape(out, box->tooltip);
	strbuf__printf(
		out,
		"</title><rect x=\"%.1f\" y=\"%u\" width=\"%.1f\" height=\"%d\" rx=\"2\" fill=\"#%06x\"/>",
		x, y, MAX(width - 0.5, 0.4), ROW_HEIGHT - 1, box->colour);
	if (columns) {
		strbuf__printf(out, "<text x=\"%.1f\" y=\"%u\">", x + 3, y + ROW_HEIGHT - 5);
		markup__escape(out, label);
		strbuf__puts(out, fits ? "</text>" : "…</text>");
	}
	strbuf__puts(out, "</g>\n");
}

void svg__draw(flame_boxes *boxes, const char *title, struct strbuf *out)
{
	u32 deepest = 0;

	vector__for_each(box, boxes)
		deepest = MAX(deepest, box->depth);

	u32 height = TITLE_HEIGHT + (deepest + 1) * ROW_HEIGHT + MARGIN;

	strbuf__printf(
		out,
		"<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%u\" viewBox=\"0 0 %d %u\" font-family=\"monospace\" font-size=\"11\">\n"
		"<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n<text x=\"%d\" y=\"22\" font-size=\"14\">",
		WIDTH, height, WIDTH, height, MARGIN);
	markup__escape(out, title);
	strbuf__puts(out, "</text>\n");
	vector__for_each(box, boxes) {
		draw_box(box, deepest, out);
		free(box->tooltip);
	}
	strbuf__puts(out, "</svg>\n");
	vector__free(boxes);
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

static void write_svg(struct export *export)
{
	const struct hists *hists = export__hists(export, export->table);
	SCOPED(call_tree) tree = { export->set, hists, CALLERS_FIRST };
	AUTO_FREE char *title = format_new("%s (%s, %" PRIu64 " samples)", export->title,
					   hists->info->name, hists->shown.samples);
	AUTO_VECTOR u32_vector nodes = { 0 };
	flame_boxes boxes = { 0 };

	call_tree__plant_all(&tree);

	double whole = (double)MAX(call_tree__node(&tree, CALL_TREE_ROOT)->total.period, 1);

	vector__push(&nodes, CALL_TREE_ROOT);
	vector__push(&boxes, { "all", xstrdup("all"), 0, 1, 0, colour_of(NULL) });
	for (size_t i = 0; i < nodes.count; i++) {
		const struct call_node *parent = call_tree__expand(&tree, nodes.data[i]);
		double start = boxes.data[i].start;

		for (u32 id = parent->first_child; id < parent->first_child + parent->nr_children;
		     id++) {
			const struct call_node *node = call_tree__node(&tree, id);
			const struct function *function =
				names__function_at(export->names, node->site);
			double width = (double)node->total.period / whole;

			if (width < NARROWEST_BOX)
				break;
			vector__push(&nodes, id);
			vector__push(&boxes,
				     { function->name,
				       format_new("%s (%" PRIu64 " samples, %.2f%%)",
						  function->name, node->total.samples, 100 * width),
				       start, width, boxes.data[i].depth + 1,
				       colour_of(function) });
			start += width;
		}
	}
	svg__draw(&boxes, title, &export->out);
}

const struct export_format format_svg = { "svg", "flame.svg", .write = write_svg };
