/* A flame graph as a plain picture: no script, with tooltips. */
#pragma once

#include "util/base/strbuf.h"

struct flame_box {
	const char *name;    /* printable */
	char *tooltip;	     /* owned; printable */
	double start, width; /* as parts of the whole */
	u32 depth;
	u32 colour; /* 0xRRGGBB */
};

typedef VECTOR(struct flame_box) flame_boxes;

/* Boxes narrower than this part of the whole would not show. */
#define NARROWEST_BOX (1.0 / 2400)

/* Appends the picture, and frees the boxes. */
void svg__draw(flame_boxes *boxes, const char *title, struct strbuf *out);
/* Appends printable text so that it stays text in XML and HTML. */
void markup__escape(struct strbuf *out, const char *text);
