/* Whether a sample that was in a script has its frames, and if not, why. */
#pragma once

#include "util/data/sample.h"
#include "util/symbol/object-script.h"

/* All zeroes for a sample in no script, or in a language of which only some frames are read. */
struct script_outcome {
	u8 language_plus_1;
	u8 failure; /* an enum script_failure */
};

struct script_outcome script_outcome__find_(const struct sample *sample);

/* A recording in which no frames could be read describes no script, but has the failures. */
static inline struct script_outcome script_outcome__of(const struct sample *sample,
						       const struct object_set *objects)
{
	bool may_have = objects->has_scripts || sample__has_script_trailer(sample) ||
			(sample->chain_length &&
			 script_address__is_failure(sample->chain[sample->chain_length - 1]));

	return unlikely(may_have) ? script_outcome__find_(sample) : (struct script_outcome){ 0 };
}
