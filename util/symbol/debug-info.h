/* Source lines and inlined calls from DWARF. One thread at a time may use a debug_info. */
#pragma once

#include "util/base/arena.h"
#include "util/symbol/place.h"
#include "util/symbol/search.h"

struct debug_info;

bool debug_info__is_in(const struct elf_file *file);

/* NULL if the file has no usable DWARF. The file must outlive the result. */
struct debug_info *debug_info__open(const struct elf_file *file, const struct search *search);
void debug_info__delete(struct debug_info *info);

/* Fills in the details of places whose addresses are set and ascending. Inlined calls go into
 * `calls`. */
void debug_info__describe(struct debug_info *info, place_vector *places, enum place_detail details,
			  struct arena *calls);
