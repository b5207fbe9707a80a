/* What `prof latency` prints. */
#pragma once

#include "util/pipeline/latency.h"

/* A row for each function, and then a histogram for each. */
void latency__print(const struct latency *latency, FILE *out);
void latency__print_json(const struct latency *latency, FILE *out);
/* For stderr: what the figures leave out, and what is in the profile. */
void latency__print_notices(const struct latency *latency);
/* Likewise, for a form that has no column for it. */
void latency__print_costs(const struct latency *latency);
