/* The argument of -e, and of `prof probe --add`. */
#include "fuzz.h"

#include "util/event/parse.h"
#include "util/probe/fields.h"
#include "util/probe/name-pattern.h"
#include "util/probe/point.h"

static void use_point(const struct probe_point *point, const char *symbol)
{
	SCOPED(name_pattern) pattern = { 0 };
	SCOPED(strbuf) fields = { 0 };

	if (!point->name)
		return;
	name_pattern__init(&pattern, point->name);
	name_pattern__match(&pattern, symbol);
	error__delete(fields__add_arguments(&fields, &point->arguments, NULL, NULL));
}

int LLVMFuzzerTestOneInput(const u8 *bytes, size_t size)
{
	AUTO_FREE char *text = as_text(bytes, size);
	SCOPED(evlist) list = { 0 };

	/* make-seeds makes a small tracefs, and `run` says where. */
	list.tracefs.events = xstrdup(getenv("FUZZ_TRACEFS") ?: "/dev/null");

	AUTO(error) *error = evlist__parse(&list, text);

	REQUIRE(error || list.count);
	vector__for_each(evsel, &list) {
		SCOPED(probe_point) point = { 0 };

		touch((*evsel)->name);
		if ((*evsel)->is_probe && (*evsel)->probe_point)
			error__delete(probe_point__parse_event(&point, (*evsel)->probe_point));
		use_point(&point, text);
	}

	SCOPED(probe_point) lasting = { 0 };

	error__delete(probe_point__parse_definition(&lasting, text, "file"));
	use_point(&lasting, text);
	return 0;
}
