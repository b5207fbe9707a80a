/* Which programs a heap profile can see into. */
#pragma once

#include "util/base/error.h"
#include "util/symbol/elf.h"

/* Fails, with the reason, for a command that a preloaded library cannot follow. */
MUST_CHECK struct error *heap_program__check(const char *command);
/* The part of that which holds for probes too. */
MUST_CHECK struct error *heap_program__check_code(const struct elf_file *file);
