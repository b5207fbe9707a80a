/* The path from a session's samples to hists: fold, name, sort. Every profile view uses it. */
#pragma once

#include "util/hist/heap-fold.h"
#include "util/hist/hists.h"
#include "util/hist/quality.h"
#include "util/pipeline/session.h"
#include "util/stat/counts.h"

struct analysis_options {
	struct hist_options hists;
	sort_keys measures;  /* that will be asked of the hists */
	u64 max_frames;	     /* 0 is no limit */
	u64 slice_ns;	     /* of the key `time` */
	bool inlines;	     /* as frames of stacks */
	bool weighs_latency; /* see `struct fold_options` */
	enum time_view time_view;
	struct heap_tables heap; /* only with EACH_EVENT */
	bool keeps_core_types_apart, counts_idle_as_waiting;
	bool shows_progress;

	/* What a view needs beyond what follows from the above. */
	bool stacks, timeline;
	bool threads; /* are kept apart, with their names and processes */
	enum place_detail details;
};

struct analysis {
	const struct analysis_options *options;
	struct session *session;
	struct tally_layout layout;
	struct fold *fold;
	struct heap_fold *heap; /* NULL if the recording has none */
	bool has_stacks;	/* they were both recorded and asked for */
	struct counts thread_counts;
	struct profile profile;
	struct coverage coverage,
		new_coverage; /* of the profile, and of what is still in the fold */
	struct names names;
	u32_vector frame_ids; /* for each of the profile's frames, its id among the names */
	struct paths paths;
	unsigned short random_state[3];
	enum time_view time_view; /* at first, that of the options */
	struct table_plan plan;
	struct hist_set *hists; /* NULL until analysis__sort() */
};

/* The options and the session must outlive it. */
struct analysis *analysis__new(struct session *session, const struct analysis_options *options);
void analysis__delete(struct analysis *analysis);
DEFINE_AUTO(analysis)

void analysis__add(struct analysis *analysis, const struct batch *batch);
/* Brings the profile and its names up to date with what was added. */
void analysis__name(struct analysis *analysis);
/* Builds the hists afresh from the named profile. */
void analysis__sort(struct analysis *analysis);
/* Sorts the same profile into the tables of another view. */
void analysis__set_time_view(struct analysis *analysis, enum time_view view);
/* Adds all of the session's batches, and names the result. */
void analysis__read_all(struct analysis *analysis);

/*
 * For a live source: lets the old samples fade, keeping each with the given chance, then takes in
 * the new ones and sorts them. What only faded samples used is freed, so ids of names change.
 */
void analysis__refresh(struct analysis *analysis, double chance);

/* Hists of the same profile by other options. The caller deletes them. */
struct hist_set *analysis__hists_by(const struct analysis *analysis,
				    const struct hist_options *options);
/* NULL if no table is of the heap. */
const struct heap_summary *analysis__heap_summary(const struct analysis *analysis);
void analysis__measure_quality(const struct analysis *analysis, struct quality *quality);
