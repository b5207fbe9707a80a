/*
 * When it switches between related tasks, the kernel may swap their inherited events instead of
 * scheduling them. That mixes up the counts of threads. It also loses uprobes: an event still names
 * its first task, so when the other one exits, the probe is taken out of the one that lives on.
 *
 * A pin is an event that prevents this. It lasts until the list is closed.
 */
#pragma once

#include "util/event/evlist.h"

/* Between a thread and those that it starts itself. */
void evlist__pin_thread(struct evlist *list, s32 tid);
/* Keeps the list's probes, if it has any, in all that descends from a thread. */
void evlist__pin_probes(struct evlist *list, s32 tid, bool is_command);
