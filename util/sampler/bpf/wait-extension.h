/* Follows waits in BPF, for those who may use it, in place of the kernel's switch records. */
#pragma once

#include "util/sampler/extension.h"

/* The array of programs through which notes get their readings; -1 if `extension` is NULL. */
int wait_extension__steps(const struct extension *extension);
