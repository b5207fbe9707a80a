/* From a recording to a file in another format: what `export` and `flame` share. */
#pragma once

#include "util/cli/reading.h"
#include "util/export/export.h"

struct exporting {
	struct session_options input;
	struct filter filter;
	struct view_options view;
	struct annotated_options look;
	const char *path, *event, *title;
	bool with_source, keeps_arguments;
};

#define EXPORTING_GROUPS(member)                                         \
	INPUT_GROUPS(member.input), GROUP("Stacks", frame, member.view), \
		GROUP("After record --off-cpu", waiting, member.view),   \
		GROUP("Filters", filter, member.filter)

MUST_CHECK struct error *exporting__run(struct exporting *settings,
					const struct export_format *format);
void exporting__exit(struct exporting *settings);

/* Fails if writing to `path` would destroy the recording. */
MUST_CHECK struct error *exporting__check_path(const char *path, const char *recording);
