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
	else if (cause == SCRIPT_NO_FAILURE || cause >= SCRIPT_NO_LINE)
		cause = SCRIPT_NOT_YET_KNOWN;
	return (struct script_outcome){ .language_plus_1 = (u8)(language + 1),
					.failure = (u8)cause };
}

static u64 innermost_script_frame(const struct sample *sample)
{
	for (size_t i = 0; i < sample->chain_length; i++)
		if (script_address__is(sample->chain[i]))
			return sample->chain[i];
	return sample__script_trailer(sample).frame;
}

static bool lacks_line(const struct sample *sample, u32 language)
{
	u64 frame = all_runtimes[language]->to_know_lines ? innermost_script_frame(sample) : 0;
	enum script_tier tier = script_address__tier(frame);

	return tier >= TIER_BASELINE && tier <= TIER_OPTIMIZED && !script_address__line(frame);
}

struct script_outcome script_outcome__find_(const struct sample *sample)
{
	struct script_outcome outcome = outcome_at(sample__script_trailer(sample).frame);

	for (size_t i = sample->chain_length; i-- && !outcome.language_plus_1;)
		outcome = outcome_at(sample->chain[i]);
	if (outcome.language_plus_1 && !outcome.failure &&
	    lacks_line(sample, outcome.language_plus_1 - 1U))
		outcome.failure = SCRIPT_NO_LINE;
	return outcome;
}
