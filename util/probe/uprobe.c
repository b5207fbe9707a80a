#include "util/probe/uprobe.h"

#include "util/event/pmu.h"
#include "util/event/syscall.h"

#include <sched.h>

struct error *uprobe__open(const struct probe_file *file, u64 offset, s32 pid, int *fd)
{
	SCOPED(pmu_list) pmus = { 0 };
	const struct pmu *pmu = pmu_list__find(&pmus, "uprobe");

	if (!pmu)
		return error__system(ENOENT, "this kernel has no uprobes (CONFIG_UPROBE_EVENTS)");

	struct perf_event_attr attr = { .type = pmu->type,
					.uprobe_path = (uintptr_t)file->open_path,
					.probe_offset = offset,
					.disabled = true };

	*fd = perf_event_open(&attr, pid, pid < 0 ? sched_getcpu() : -1, -1, 0);
	if (*fd >= 0)
		return NULL;

	int errnum = errno;
	AUTO_FREE char *path = text__printable(file->path);
	struct error *error =
		error__system(errnum, "cannot probe %s at offset %#" PRIx64, path, offset);

	return errnum == EACCES || errnum == EPERM
		       ? error__remedy(error, "Probes need root: run the command with sudo.")
		       : error;
}
