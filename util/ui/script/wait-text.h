/* The details of a wait or a wakeup, worded as a tracepoint's payload would be. */
#pragma once

#include "util/data/sample.h"

/* Appends nothing for any other sample. */
void wait_text__append(const struct sample *sample, struct strbuf *out);
