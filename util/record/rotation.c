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

char *rotation__next_path(struct rotation *rotation, const char *path)
{
	u64 stamp = MAX(clock__read_ns(CLOCK_REALTIME) / STAMP_NS, rotation->latest_stamp + 1);
	time_t seconds = (time_t)(stamp / 100);
	struct tm local;
	char date[32];

	rotation->latest_stamp = stamp;
	strftime(date, sizeof(date), "%Y%m%d%H%M%S", localtime_r(&seconds, &local));
	return format_new("%s.%s%02u", path, date, (unsigned int)(stamp % 100));
}

void rotation__add(struct rotation *rotation, const char *path, u64 most_files)
{
	if (!most_files)
		return;
	strlist__add(&rotation->paths, path);
	if (rotation->paths.count > most_files) {
		AUTO_FREE char *oldest = rotation->paths.data[0];

		unlink(oldest);
		vector__splice(&rotation->paths, 0, 1, 0);
	}
}

void rotation__exit(struct rotation *rotation)
{
	strlist__exit(&rotation->paths);
}
