/*
 * A source of batches together with the machine that they describe. Files, pipes and live events
 * all come through here.
 */
#pragma once

#include "util/data/reader.h"
#include "util/hist/filter.h"
#include "util/live/live.h"
#include "util/machine/machine.h"
#include "util/unwind/cfi.h"

struct session_options {
	struct reader_options reader;
	struct symbol_options symbols;
	bool keeps_dead_threads;
	bool names_each_batch; /* then batches are larger, as naming has a cost per batch */
};

struct session {
	struct reader *reader; /* one of these two is NULL */
	struct live *live;
	struct header *header;
	const struct arch *arch; /* NULL if prof has no table for it */
	struct pool *pool;
	struct object_set *objects;
	struct machine *machine;
	struct cfi_store *cfi;
	struct batch *first;
	size_t checked_tracing_size;
	bool has_met_kernel;
};

/* On return the header is complete, even for a pipe. The options must outlive the session. */
MUST_CHECK struct error *session__open(const struct session_options *options,
				       struct session **opened);
/* The events are open but not started. */
MUST_CHECK struct error *session__open_live(struct live_options *options,
					    const struct symbol_options *symbols,
					    struct session **opened);
void session__delete(struct session *session);
DEFINE_AUTO(session)

/* The next batch, which the machine has had applied; NULL after the last. */
struct batch *session__next(struct session *session);
/* Says that the batch's samples will be named, so that slow reading for that can start now. */
void session__expect_names(struct session *session, const struct batch *batch);
const struct scan_counts *session__counts(const struct session *session);

/* Makes a filter fit this recording, or says why it cannot be applied to it. */
MUST_CHECK struct error *session__prepare_filter(struct session *session,
						 const struct session_options *options,
						 struct filter *filter);
