#pragma once

#include "util/symbol/elf.h"

/* This process's own vdso, which is that of every process of its bitness on this kernel. */
struct elf_file *vdso__open(void);
