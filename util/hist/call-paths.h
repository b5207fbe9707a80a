/*
 * The few call paths that lead to most of a function's own time, each short enough for one line.
 *
 * A path goes outward from the function for as long as most samples agree on the next caller, and
 * until a function recurs. It leaves out inlined calls, direct recursion, start-up code, and the
 * kernel's frames beyond the nearest. If it is still too long, it loses wrappers: functions that
 * only ever call one other.
 */
#pragma once

#include "util/hist/hists.h"

enum {
	MOST_CALLERS = 6
};

struct call_path {
	u64 period; /* of the function's own samples that came this way */
	size_t count;
	struct {
		u32 function;
		bool follows_gap; /* callers between it and the one before are left out */
	} callers[MOST_CALLERS];
	bool is_cut; /* it has more callers that the samples agree on */
};

typedef VECTOR(struct call_path) call_paths;

struct path_finder {
	const struct hist_set *set;
	const struct hists *hists;
	u32_vector only_callee; /* by function */
};

/* The set must have graphs. */
void path_finder__init(struct path_finder *finder, const struct hist_set *set,
		       const struct hists *hists);
void path_finder__exit(struct path_finder *finder);
/* Appends a row's paths, heaviest first. Several threads may call it at once. */
void path_finder__find(const struct path_finder *finder, u32 row, call_paths *paths);

/* Appends "<- caller <- its caller", as far as it fits into `width` columns. */
void call_path__format(const struct call_path *path, const struct names *names, const char *arrow,
		       size_t width, struct strbuf *out);
