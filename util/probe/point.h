/* What a probe is on, as the user wrote it for -e or for `prof probe`. */
#pragma once

#include "util/base/text.h"

enum point_kind {
	POINT_FUNCTION,
	POINT_LINE,
	POINT_USDT,
	POINT_KERNEL_FUNCTION,
};

/* All zeroes can be released. */
struct probe_point {
	enum point_kind kind;
	char *file;	/* the program or library; NULL for any of the target's */
	char *name;	/* of the function, the source file or the USDT probe */
	char *provider; /* of a USDT probe; NULL for any */
	u32 line;
	u64 offset; /* from the function's start */
	bool has_offset, is_return;
	struct strlist arguments; /* to fetch, such as "size=%di:u64" */
	char *group, *event;	  /* for a probe that lasts; NULL if it was given none */
};

/* Such as "uprobe:libc:malloc%return". */
MUST_CHECK struct error *probe_point__parse_event(struct probe_point *point, const char *text);
/* In the syntax of `perf probe --add`. `file` is NULL for the kernel. */
MUST_CHECK struct error *probe_point__parse_definition(struct probe_point *point, const char *text,
						       const char *file);
void probe_point__exit(struct probe_point *point);
