/* From a recording to a file in another format: what `export` and `flame` share. */
#pragma once

#include "util/cli/reading.h"
#include "util/export/export.h"
#include "util/pipeline/locks.h"

struct exporting {
	struct session_options input;
	struct filter filter;
	struct view_options view;
	struct annotated_options look;
	const char *path, *event, *title;
	const char *program; /* if it was run just now: the title, should the recording not tell */
	struct locks *locks; /* if not NULL, their waiters and holders stand in for the samples */
	bool with_source, keeps_arguments;
};

#define EXPORTING_GROUPS(member)                                           \
	INPUT_GROUPS(member.input), GROUP("Stacks", frame, member.view),   \
		GROUP("After record --off-cpu", waiting, member.view),     \
		GROUP("After record --off-cpu", critical, member.view),    \
		GROUP("After record --heap", heap_view, member.view.heap), \
		GROUP("Filters", filter, member.filter)

/* A picture if the output's name ends in .svg, else a page. */
static inline const struct export_format *exporting__flame_format(const struct exporting *settings)
{
	return settings->path && text__ends_with(settings->path, ".svg") ? &format_svg
									 : &format_page;
}

/* Fails if the output could not be written. For callers with costly work before the export. */
MUST_CHECK struct error *exporting__check(const struct exporting *settings,
					  const struct export_format *format);
MUST_CHECK struct error *exporting__run(struct exporting *settings,
					const struct export_format *format);
void exporting__exit(struct exporting *settings);
