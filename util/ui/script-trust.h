/* What the trust line says about scripts' frames. */
#pragma once

#include "util/hist/quality.h"

/* Something that holds for a part of some samples. */
struct script_remark {
	struct weight part, whole;
	char *text;
};

/* All zeroes is empty. */
struct script_remarks {
	struct script_remark *data;
	size_t count;
	size_t capacity;
};

/* For each language, the samples in its scripts that have its frames: "Python frames". */
void script_remarks__add_shares(struct script_remarks *remarks, const struct quality *quality);
/* The samples that lack them, with cause and remedy. Each text follows "12% of ". */
void script_remarks__add_advice(struct script_remarks *remarks, const struct quality *quality);
void script_remarks__exit(struct script_remarks *remarks);
