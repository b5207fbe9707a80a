#include "util/data/coverage.h"

#include "util/data/wait.h"

#define NOTABLE_NS (10 * NSEC_PER_MSEC)

bool coverage_record__decode(struct coverage_record *decoded, const struct event *event,
			     const struct record *record)
{
	if (!record__is_coverage(record) ||
	    !read_record__copy_details(record, event, decoded, sizeof(*decoded)) ||
	    decoded->nr_samples > MOST_MISSING_SAMPLES)
		return false;
	if (decoded->kind >= NR_TIME_KINDS)
		decoded->kind = TIME_UNREACHED;
	return decoded->kind != TIME_SAMPLED || !decoded->nr_samples;
}

void record_builder__add_coverage(const struct record_builder *builder,
				  struct coverage_record coverage)
{
	do {
		struct coverage_record part = coverage;

		if (part.nr_samples > MOST_MISSING_SAMPLES) {
			part.cpu_time_ns =
				part.cpu_time_ns / part.nr_samples * MOST_MISSING_SAMPLES;
			part.nr_samples = MOST_MISSING_SAMPLES;
		}
		record_builder__add_read_details(builder, MISC_READ_IS_COVERAGE, &part,
						 sizeof(part));
		coverage.cpu_time_ns -= part.cpu_time_ns;
		coverage.nr_samples -= part.nr_samples;
	} while (coverage.nr_samples);
}

const char *time_kind__row(enum time_kind kind)
{
	static const char *const rows[NR_TIME_KINDS] = {
		[TIME_IN_KERNEL] = "[kernel, not visible]",
		[TIME_TOO_SHORT] = "[too short to sample]",
		[TIME_EXITING] = "[exiting, not visible]",
		[TIME_LOST] = "[samples lost]",
		[TIME_THROTTLED] = "[sampling throttled]",
		[TIME_PRIVILEGED] = "[privileged, not visible]",
		[TIME_UNREACHED] = "[not sampled]",
	};

	return rows[kind];
}

void coverage__add_record(struct coverage *coverage, const struct event *event,
			  const struct record *record)
{
	struct coverage_record decoded;

	if (!coverage_record__decode(&decoded, event, record))
		return;
	coverage->time_ns[decoded.kind] += decoded.cpu_time_ns;
	coverage->is_known |= decoded.kind == TIME_SAMPLED;
	coverage->has_privileged_program |= decoded.kind == TIME_PRIVILEGED;
}

void coverage__add_wait(struct coverage *coverage, const struct sample *sample)
{
	if (!event__is_off_cpu(sample->event))
		return;

	struct wait wait = wait__decode(sample);

	coverage->waited_ns += sample->period;
	coverage->summed_ns += wait__is_sum(&wait) ? sample->period : 0;
}

void coverage__add(struct coverage *sum, const struct coverage *more)
{
	for (size_t kind = 0; kind < NR_TIME_KINDS; kind++)
		sum->time_ns[kind] += more->time_ns[kind];
	sum->waited_ns += more->waited_ns;
	sum->summed_ns += more->summed_ns;
	sum->is_known |= more->is_known;
	sum->has_privileged_program |= more->has_privileged_program;
}

void coverage__scale(struct coverage *coverage, double share)
{
	array__for_each(time_ns, coverage->time_ns)
		*time_ns = (u64)((double)*time_ns * share);
	coverage->waited_ns = (u64)((double)coverage->waited_ns * share);
	coverage->summed_ns = (u64)((double)coverage->summed_ns * share);
}

u64 coverage__total_ns(const struct coverage *coverage)
{
	u64 total_ns = 0;

	array__for_each(time_ns, coverage->time_ns)
		total_ns += *time_ns;
	return total_ns;
}

bool coverage__is_notable(const struct coverage *coverage, enum time_kind kind)
{
	if (kind == TIME_PRIVILEGED && coverage->has_privileged_program &&
	    coverage->time_ns[TIME_SAMPLED] < NOTABLE_NS)
		return true;
	return kind != TIME_SAMPLED && coverage->time_ns[kind] >= NOTABLE_NS &&
	       percent(coverage->time_ns[kind], coverage__total_ns(coverage)) >=
		       NOTABLE_UNSAMPLED_PERCENT;
}
