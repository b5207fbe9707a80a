#pragma once

#include "util/symbol/elf.h"

/* This process's own vdso, which is that of every process of its bitness on this kernel. */
struct elf_file *vdso__open(void);
/* That of 32-bit processes, or NULL if this kernel does not give it out. */
struct elf_file *vdso__open_compat(void);
