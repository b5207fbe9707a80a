/* The samples of probes and breakpoints, with the few registers that pairing their calls takes. */
#pragma once

#include "util/calls/site-roles.h"
#include "util/data/sample.h"

/* Makes an event ask for what these roles need too. */
void attr__ask_for_hits(struct perf_event_attr *attr, const struct site_roles *roles);
struct site_hit site_hit__decode(const struct sample *sample);
u64 sample__hash_registers(const struct sample *sample);
/* The register in which Go keeps the goroutine. False if the sample does not have it. */
bool sample__read_goroutine(const struct sample *sample, u64 *goroutine);
