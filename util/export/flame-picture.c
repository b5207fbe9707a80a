#include "util/export/flame-picture.h"

#include "util/symbol/short-name.h"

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
	SCOPED(strbuf) remark = { 0 }, label = { 0 };
	u32 colour = picture->describe(picture->context, box->node, &remark);
	u32 y = TITLE_HEIGHT + (deepest - box->depth) * ROW_HEIGHT;
	size_t columns = width > 4 * CHARACTER_WIDTH ? (size_t)((width - 6) / CHARACTER_WIDTH) : 0;

	strbuf__puts(out, "<g><title>");
	markup__escape(out, name);
	strbuf__printf(out, " (%s)", strbuf__str(&remark));
	strbuf__printf(
		out,
		"</title><rect x=\"%.1f\" y=\"%u\" width=\"%.1f\" height=\"%d\" rx=\"2\" fill=\"#%06x\"/>",
		x, y, width - 0.5, ROW_HEIGHT - 1, colour);
	if (columns) {
		strbuf__printf(out, "<text x=\"%.1f\" y=\"%u\">", x + 3, y + ROW_HEIGHT - 5);
		name__shorten(name, columns, &label);
		markup__escape(out, strbuf__str(&label));
		strbuf__puts(out, "</text>");
	}
	strbuf__puts(out, "</g>\n");
}

static int compare_boxes(const void *first, const void *second, void *context)
{
	const struct flame_node *nodes = context;
	const struct box *a = first, *b = second;
	int order = COMPARE(a->depth, b->depth);

	order = order ?: strcmp(nodes[a->node].name, nodes[b->node].name);
	return order ?: COMPARE(a->x, b->x) ?: COMPARE(a->node, b->node);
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
			vector__push(boxes, { .node = id, .depth = depths[id], .width = width });
	}
	vector__sort(boxes, compare_boxes, nodes);
	for (struct box *box = boxes->data + 1; box <= vector__last(boxes); box++) {
		box->x = next_x[box->node] = next_x[nodes[box->node].parent];
		next_x[nodes[box->node].parent] += box->width;
	}
	/* Now by position too: the numbering of nodes may depend on how the work was shared out. */
	vector__sort(boxes, compare_boxes, nodes);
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
