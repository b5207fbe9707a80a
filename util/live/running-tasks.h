/*
 * Describes the target's tasks from /proc: at the start, and again where their records were lost.
 */
#pragma once

#include "util/base/pool.h"
#include "util/machine/machine.h"
#include "util/task/target.h"

struct running_tasks {
	const struct target *target;
	const struct machine *machine;
	const struct event *event; /* whose trailer the records get */
	struct pool *pool;
	bool data_maps;
	int_vector left_out; /* descendants of the target that are not watched, ascending */
};

void running_tasks__describe(const struct running_tasks *tasks, struct strbuf *out);
/* If the round marks lost maps, appends the names and maps that the tasks have now. */
void running_tasks__mend_gaps(const struct running_tasks *tasks, struct strbuf *round);
void running_tasks__exit(struct running_tasks *tasks);
