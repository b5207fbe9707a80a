#include "util/ui/watch.h"

#include "util/base/clock.h"
#include "util/ui/table.h"
#include "util/ui/trust.h"

#define FIRST_REFRESH_NS (250 * NSEC_PER_MSEC)
/* As in perf, each refresh keeps this much of what came before it. */
#define KEPT_PER_REFRESH 0.875

static void take_batch(struct watch *watch)
{
	const struct batch *batch = session__next(watch->session);

	if (batch) {
		analysis__add(watch->analysis, batch);
		return;
	}
	watch->has_ended = true;
	watch->feed.is_over = live__was_signalled(watch->session->live);
	live__release_signals(watch->session->live);
}

static bool is_due(const struct watch *watch)
{
	return !watch->shows_end && (watch->has_ended || clock__now_ns() >= watch->next_refresh_ns);
}

static void refresh(struct watch *watch)
{
	u64 now_ns = clock__now_ns(),
	    samples = session__counts(watch->session)->by_type[PERF_RECORD_SAMPLE];
	double kept = watch->feed.zeroes ? 0 : KEPT_PER_REFRESH;

	analysis__refresh(watch->analysis, watch->has_ended ? 1 : kept);
	watch->samples_per_second = (samples - watch->samples_at_refresh) * NSEC_PER_SEC /
				    MAX(now_ns - watch->refreshed_ns, 1);
	watch->samples_at_refresh = samples;
	watch->refreshed_ns = now_ns;
	watch->next_refresh_ns =
		now_ns + (samples || watch->is_text ? watch->interval_ns : FIRST_REFRESH_NS);
	watch->shows_end = watch->has_ended;
}

static bool poll_feed(struct feed *feed, bool may_refresh)
{
	struct watch *watch = (struct watch *)feed;

	while (!watch->has_ended && live__is_ready(watch->session->live) &&
	       !(may_refresh && is_due(watch)))
		take_batch(watch);
	if (!may_refresh || !is_due(watch))
		return false;
	refresh(watch);
	return true;
}

static void describe_feed(struct feed *feed, struct strbuf *out)
{
	const struct watch *watch = (const struct watch *)feed;
	const char *then = watch->is_text ? ", " : " · ";

	strbuf__puts(out, then);
	if (watch->shows_end) {
		strbuf__puts(out,
			     watch->is_text ? "the target has exited" : "THE TARGET HAS EXITED");
		return;
	}
	text__append_grouped(out, watch->samples_per_second);
	strbuf__puts(out, " samples/s");
	if (watch->has_own_processes_only)
		strbuf__printf(out, "%syour own processes only", then);
}

struct error *watch__start(struct watch *watch, struct session *session,
			   const struct layout *layout)
{
	u64 first_ns =
		watch->is_text ? watch->interval_ns : MIN(FIRST_REFRESH_NS, watch->interval_ns);

	watch->feed.poll = poll_feed;
	watch->feed.describe = describe_feed;
	watch->session = session;
	watch->layout = layout;
	watch->analysis = analysis__new(session, &layout->analysis);
	TRY(live__start(session->live));
	analysis__refresh(watch->analysis, 1);
	watch->refreshed_ns = clock__now_ns();
	watch->next_refresh_ns = watch->refreshed_ns + first_ns;
	return NULL;
}

static void print_refresh(struct watch *watch)
{
	SCOPED(quality) quality = { 0 };
	SCOPED(strbuf) heading = { 0 };

	analysis__measure_quality(watch->analysis, &quality);
	trust__summarize(&quality, &heading);
	describe_feed(&watch->feed, &heading);
	printf("# prof top: %s\n#\n", strbuf__str(&heading));
	table__print_all(watch->layout, watch->analysis, watch->most_rows, stdout);
	fflush(stdout);
}

void watch__print(struct watch *watch)
{
	for (u64 count = 0;
	     !watch->shows_end && count < (watch->most_refreshes ?: UINT64_MAX) && !ferror(stdout);
	     count++) {
		while (!is_due(watch))
			take_batch(watch);
		if (watch->feed.is_over)
			return;
		refresh(watch);
		print_refresh(watch);
	}
	/* A closed pipe, as with `head`, is not an error. */
	if (ferror(stdout) && errno == EPIPE)
		clearerr(stdout);
}

void watch__exit(struct watch *watch)
{
	analysis__delete(watch->analysis);
}
