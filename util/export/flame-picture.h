/* A flame graph as a plain picture: no script, with tooltips. */
#pragma once

#include "util/base/strbuf.h"

struct flame_node {
	u32 parent;
	const char *name; /* printable */
	u64 weight;	  /* including its descendants */
};

struct flame_picture {
	const char *title;
	VECTOR(struct flame_node) nodes; /* the root first, and each after its parent */
	/* For a node that is wide enough to show: appends a remark, and returns a 0xRRGGBB. */
	u32 (*describe)(const void *context, u32 node, struct strbuf *remark);
	const void *context;
};

void flame_picture__draw(const struct flame_picture *picture, struct strbuf *out);
void flame_picture__exit(struct flame_picture *picture);

/* Appends printable text so that it stays text in XML and HTML. */
void markup__escape(struct strbuf *out, const char *text);
