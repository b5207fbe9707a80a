/* A plain account of what a profile could not see, and what to do about it. */
#pragma once

#include "util/hist/quality.h"

/* Such as "4,012 samples; 99% of CPU time covered; 100% whole stacks; 100% named; none lost". */
void trust__summarize(const struct quality *quality, struct strbuf *out);
/* The same, to fit a terminal of 80 columns. */
void trust__summarize_briefly(const struct quality *quality, struct strbuf *out);
/* A sentence for each thing that is off, the worst first: the objects, the cause and the fix. */
void trust__advise(const struct quality *quality, struct strlist *advice);
/* The summary and the most pressing advice, as notices. */
void trust__print_notices(const struct quality *quality, bool with_summary);
/* Everything, object by object. */
void trust__print_table(const struct quality *quality, FILE *out);
/* Whether some of the advice is about scripts whose functions are not shown. */
bool trust__misses_scripts(const struct quality *quality);
