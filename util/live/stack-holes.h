/*
 * The kernel's copy of a stack ends at the first page that has never been touched, as in a large
 * buffer of which only the start is used. Reading such a page from outside maps the shared zero
 * page there, which the program cannot tell and which lets later copies pass.
 */
#pragma once

#include "util/data/sample.h"
#include "util/unwind/registers.h"

/* For a sample whose walk was cut. It does nothing unless a full copy would have got further. */
void stack_holes__fill(const struct sample *sample, const struct stack_copy *stack);
