#pragma once

#include "util/symbol/elf.h"

/* MiniDebugInfo: the small symbol file that some distributions pack into a binary. May be NULL. */
struct elf_file *mini_debug__open(const struct elf_file *file);
