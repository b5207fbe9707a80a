#include "util/record/rotation.h"

#include "util/base/clock.h"
#include "util/base/number.h"

#define STAMP_NS (NSEC_PER_SEC / 100)

/* As in perf, case tells minutes from megabytes, so a number without its unit means nothing. */
struct error *rotation_options__parse(struct rotation_options *options, const char *text)
{
	const char *unit = text && *text ? &text[strlen(text) - 1] : "?";
	u64 *limit = strchr("BKMG", *unit) ? &options->every_bytes : &options->every_ns;

	options->is_wanted = true;
	if (!text || text__equal(text, "signal"))
		return NULL;
	if (!strchr("BKMGsmh", *unit))
		return error__usage(
			"'%s' is not signal, a time such as 30s, 5m or 1h, or a size such as 100M",
			text);
	TRY(limit == &options->every_ns ? number__parse_time(text, limit)
					: number__parse_size(text, limit));
	return *limit ? NULL : error__usage("it must be more than 0");
}

static char *next_suffix(struct rotation *rotation)
{
	u64 stamp = MAX(clock__read_ns(CLOCK_REALTIME) / STAMP_NS, rotation->latest_stamp + 1);
	time_t seconds = (time_t)(stamp / 100);
	struct tm local;
	char date[32];

	rotation->latest_stamp = stamp;
	strftime(date, sizeof(date), "%Y%m%d%H%M%S", localtime_r(&seconds, &local));
	return format_new(".%s%02u", date, (unsigned int)(stamp % 100));
}

struct error *rotation__add(struct rotation *rotation, struct output *file, u64 most_files)
{
	AUTO_FREE char *suffix = next_suffix(rotation);
	struct error *error;

	/* Another recorder may have finished a file in the same hundredth of a second. */
	while ((error = output__rename(file, suffix)) && error->errnum == EEXIST) {
		error__delete(error);
		free(suffix);
		suffix = next_suffix(rotation);
	}
	if (error || !most_files)
		return error;
	strlist__add(&rotation->suffixes, suffix);
	if (rotation->suffixes.count > most_files) {
		AUTO_FREE char *oldest = rotation->suffixes.data[0];

		output__remove_renamed(file, oldest);
		vector__splice(&rotation->suffixes, 0, 1, 0);
	}
	return NULL;
}

void rotation__exit(struct rotation *rotation)
{
	strlist__exit(&rotation->suffixes);
}
