/*
 * Folds the heap's samples, which unlike others must be taken in time order. Each view of the heap
 * gets tallies of its own in the profile, and so a table.
 */
#pragma once

#include "util/hist/fold.h"
#include "util/hist/heap-view.h"

struct heap_fold;

/* `event` is the heap's. All else is as for fold__new(), and the tables must outlive it too. */
struct heap_fold *heap_fold__new(const struct heap_tables *tables, const struct event *event,
				 const struct fold_options *options, const struct arch *arch,
				 const struct machine *machine, struct cfi_store *cfi,
				 struct pool *pool);
void heap_fold__delete(struct heap_fold *fold);

/* Takes the heap's records, and returns the rest of the batch, which is valid as long as that. */
const struct batch *heap_fold__add(struct heap_fold *fold, const struct batch *batch);
/* Replaces the profile's tallies of the heap by the present ones. */
void heap_fold__collect(struct heap_fold *fold, struct profile *profile);
/* As of the last heap_fold__collect(). */
const struct heap_summary *heap_fold__summary(const struct heap_fold *fold);

/* For a live source: lets what is no longer held fade, and forgets the stacks that are gone. */
void heap_fold__decay(struct heap_fold *fold, double chance, unsigned short random_state[3]);
/* Sets `is_used[id]` for each object in the stacks that it keeps. */
void heap_fold__mark_objects(const struct heap_fold *fold, bool *is_used);
void heap_fold__forget_rules(struct heap_fold *fold);
