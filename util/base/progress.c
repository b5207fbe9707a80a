#include "util/base/progress.h"

#include "util/base/clock.h"
#include "util/base/diagnostics.h"

#include <stdio.h>
#include <unistd.h>

#define FIRST_DRAW_NS (300 * NSEC_PER_MSEC)
#define REDRAW_NS (100 * NSEC_PER_MSEC)
#define ERASE_LINE "\r\033[K"

void progress__start(struct progress *progress, const char *title, u64 total, bool enabled)
{
	*progress = (struct progress){ .title = title, .total = total };
	if (enabled && !diagnostics__are_quiet() && total && isatty(STDERR_FILENO))
		progress->next_draw_ns = clock__now_ns() + FIRST_DRAW_NS;
}

void progress__advance(struct progress *progress, u64 amount)
{
	static const char bar[] = "==============================";
	const int width = sizeof(bar) - 1;
	u64 due_ns = progress->next_draw_ns;

	if (!due_ns)
		return;

	u64 done = atomic_fetch_add(&progress->done, amount) + amount, now_ns = clock__now_ns();
	int percent_done = (int)percent(MIN(done, progress->total), progress->total);

	if (now_ns < due_ns ||
	    !atomic_compare_exchange_strong(&progress->next_draw_ns, &due_ns, now_ns + REDRAW_NS))
		return;
	progress->drawn = true;
	fprintf(stderr, ERASE_LINE "%s [%-*.*s] %3d%%", progress->title, width,
		width * percent_done / 100, bar, percent_done);
}

void progress__exit(struct progress *progress)
{
	if (atomic_exchange(&progress->drawn, false))
		fputs(ERASE_LINE, stderr);
}
