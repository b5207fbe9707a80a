/* Lets go of code that is neither mapped nor hit, which in a long live run would pile up. */
#pragma once

#include "util/machine/machine.h"
#include "util/unwind/cfi.h"

/*
 * `is_used` says, by id, which objects have samples; those that are mapped are added to it. Returns
 * whether any object went. Its id will be given out again, so unwinders must then forget their
 * rules.
 */
bool sweep__objects(const struct machine *machine, struct cfi_store *cfi, bool *is_used);
