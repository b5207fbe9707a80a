/*
 * Probes as events in tracefs. Once defined, one is a tracepoint like any other: it follows threads
 * and children, takes filters, and can stand for many places in the code. It changes a process's
 * code only while it is open on that process.
 *
 * The kernel keeps a definition until it is removed, so temporary ones have a process that does
 * that when prof has ended, however it ended. Should that be killed too, the next prof does it.
 */
#pragma once

#include "util/event/tracefs.h"
#include "util/probe/scope.h"

/* Whether this kernel has that kind of probes, and this user may set them. */
MUST_CHECK struct error *probes__check_kernel(struct tracefs *tracefs, bool is_in_kernel);

/* One event. Each place is a line such as "/bin/ls:0x4a10 size=%di". */
struct probe_definition {
	struct strlist places;
	bool is_in_kernel;
	bool is_kernel_return;
};

void probe_definition__exit(struct probe_definition *definition);
/* `rest` follows the offset at once, and may be empty. */
void probe_definition__add(struct probe_definition *definition, const struct probe_file *file,
			   u64 offset, const char *rest);

/* `name` is "group:event". The event lasts until it is removed. */
MUST_CHECK struct error *probe_definition__install(const struct probe_definition *definition,
						   struct tracefs *tracefs, const char *name);
/*
 * Sets `*name` to a new string, and `*id` to the tracepoint's. The event is removed once `tracefs`
 * has been released and the event's descriptors are closed, or prof has ended.
 */
MUST_CHECK struct error *
probe_definition__install_temporary(const struct probe_definition *definition,
				    struct tracefs *tracefs, char **name, u64 *id);

/* Removes those whose prof and cleaner were both killed. `tracefs` is open. */
void temporary_probes__remove_abandoned(struct tracefs *tracefs);

struct installed_probe {
	char *name;  /* "group:event" */
	char *place; /* with its arguments */
	bool is_in_kernel, is_return;
};

/* All zeroes is empty. An event is in it once for each of its places. */
struct installed_probes {
	struct installed_probe *data;
	size_t count;
	size_t capacity;
};

MUST_CHECK struct error *installed_probes__read(struct installed_probes *probes,
						struct tracefs *tracefs);
void installed_probes__exit(struct installed_probes *probes);
/* Removes its whole event. */
MUST_CHECK struct error *installed_probe__remove(const struct installed_probe *probe,
						 const struct tracefs *tracefs);
bool installed_probe__is_temporary(const struct installed_probe *probe);
