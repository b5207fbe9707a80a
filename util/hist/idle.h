/*
 * Tells a thread that waits for work from one whose work is held up, by its stack. It is idle in an
 * event loop's wait, in a known pool's, or in a wait for a condition that its start function makes
 * itself. Any other wait is a stall.
 */
#pragma once

#include "util/hist/names.h"

/* All zeroes but for `names` is ready. */
struct idle_test {
	const struct names *names;
	VECTOR(u8) roles; /* by function, as far as they have been looked up */
};

/* `stack` is one of a profile's, and `frame_ids` what names__resolve_profile() gave. */
bool idle_test__is_idle(struct idle_test *test, struct id_list stack, const u32_vector *frame_ids);
void idle_test__exit(struct idle_test *test);
