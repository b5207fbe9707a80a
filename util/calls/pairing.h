/* The calls that are open, for entries and exits that come in time order. See open-call.h. */
#pragma once

#include "util/base/map.h"
#include "util/calls/open-call.h"

struct paired_call {
	struct open_call call;
	u64 note; /* whatever was given at the entry */
};

/* All zeroes has no calls. */
struct pairing {
	MAP(struct call_place, struct paired_call) open;
	MAP(struct call_place, u64) counted_ns; /* by thread or goroutine, and function */
};

struct call_event {
	struct call_place place;
	u64 time_ns;
	u32 nests_in; /* for a function, the thread; 0 for calls that cannot nest */
};

/* Returns the call that was still open at that place, which never returned, or else all zeroes. */
struct paired_call pairing__enter(struct pairing *pairing, const struct call_event *entry,
				  u64 note);
/* False if its entry was not seen. `note` may be NULL. */
bool pairing__leave(struct pairing *pairing, const struct call_event *exit, struct call_time *time,
		    u64 *note);
/* For when events were lost: an exit might be paired with an earlier call's entry. */
void pairing__forget(struct pairing *pairing);
void pairing__exit(struct pairing *pairing);
