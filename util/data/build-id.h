/* The hash by which a linker tells one build of a binary from another. */
#pragma once

#include "util/base/types.h"

enum {
	BUILD_ID_MAX_SIZE = 20
};

/* Size 0 means unknown. Unused bytes are zero. */
struct build_id {
	u8 bytes[BUILD_ID_MAX_SIZE];
	u8 size;
};

struct build_id_text {
	char hex[2 * BUILD_ID_MAX_SIZE + 1];
};

/* Longer ids are cut, as the kernel and perf cut them. */
struct build_id build_id__from(const void *bytes, size_t size);
/* Finds the id in a run of ELF notes. */
struct build_id build_id__from_notes(const void *notes, size_t size);
struct build_id_text build_id__text(const struct build_id *id);

/* Sizes are left out: older recordings pad short ids with zeroes and do not say so. */
static inline bool build_id__equal(const struct build_id *a, const struct build_id *b)
{
	return memcmp(a->bytes, b->bytes, sizeof(a->bytes)) == 0;
}
