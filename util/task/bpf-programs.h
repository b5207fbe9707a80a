#pragma once

#include "util/data/records.h"

/*
 * Appends a KSYMBOL record for each function of the BPF programs that are loaded, as the kernel
 * does for later ones. Only an administrator may list them.
 */
void bpf_programs__describe(const struct record_builder *builder);
