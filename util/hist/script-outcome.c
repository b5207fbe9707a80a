#include "util/hist/script-outcome.h"

#include "util/runtime/runtime.h"

static struct script_outcome outcome_at(u64 address)
{
	u32 language = script_address__language(address), cause = script_address__line(address);
	const struct runtime *runtime =
		script_address__is(address) ? runtimes__of_language(language) : NULL;

	if (!runtime || !(runtime->folds_interpreter || runtime->folds_host_frames))
		return (struct script_outcome){ 0 };
	if (!script_address__is_failure(address))
		cause = SCRIPT_NO_FAILURE;
	else if (cause == SCRIPT_NO_FAILURE || cause >= NR_SCRIPT_FAILURES)
		cause = SCRIPT_NOT_YET_KNOWN;
	return (struct script_outcome){ .language_plus_1 = (u8)(language + 1),
					.failure = (u8)cause };
}

struct script_outcome script_outcome__find_(const struct sample *sample)
{
	struct script_outcome outcome = outcome_at(sample__script_trailer(sample).frame);

	for (size_t i = sample->chain_length; i-- && !outcome.language_plus_1;)
		outcome = outcome_at(sample->chain[i]);
	return outcome;
}
