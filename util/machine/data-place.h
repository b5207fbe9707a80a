/* Finds the object whose variables a data address may lie among. It needs no maps but those of
 * code. */
#pragma once

#include "util/machine/machine.h"
#include "util/symbol/variables.h"

static inline bool address__is_in_kernel(u64 address)
{
	return (s64)address < 0;
}

/* Any number of threads may ask. Only object__find_variable() tells whether a variable is there. */
struct data_place data_place__at(const struct task_view *task, u64 address);
