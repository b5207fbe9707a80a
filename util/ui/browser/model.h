/*
 * What the views show: a profile, and how far the user has narrowed it down.
 *
 * A live profile is replaced at each refresh, ids and all. So a view remembers rows and nodes by
 * their identity: a hash of their names.
 */
#pragma once

#include "util/hist/annotated.h"
#include "util/ui/overview.h"

struct model {
	const struct layout *layout;
	struct analysis *analysis;
	bool has_colour;

	/* The user's choices. `event` and `only_thread` take effect in model__update(). */
	size_t event;	   /* among the events and groups that have samples */
	s32 only_thread;   /* or NO_TASK */
	char *only_object; /* a name, or NULL */
	char *search;	   /* never NULL */
	bool ranks_by_self;

	const struct hist_set *set; /* of the whole analysis, or of one thread */
	const struct filter *filter;
	hists_group events; /* all that have a table */
	hists_group shown;  /* the one, or the group, that is selected */
	size_t nr_choices;  /* for `event` */

	struct filter thread_filter;
	struct hist_options thread_options;
	struct hist_set *thread_set;

	struct annotated_options *look;
	struct annotator annotator;
	struct sources sources;
};

void model__init(struct model *model, const struct layout *layout, struct analysis *analysis,
		 struct annotated_options *look);
void model__exit(struct model *model);
/* Follows a change of the analysis, the event or the thread. Views must then be rebuilt. */
void model__update(struct model *model);

/* The thread that has the most of a row's cost, in the first of the events that are shown. */
s32 model__heaviest_thread(const struct model *model, u32 row);

typedef u64 identity;

identity function__identity(const struct function *function);
/* The function's id, or NO_ID if it has left the model. */
u32 model__find_function(const struct model *model, identity function);
bool model__matches(const struct model *model, const char *text);
