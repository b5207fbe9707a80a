#include "util/sampler/breakpoints.h"

#include "util/base/file.h"
#include "util/sampler/extension.h"
#include "util/sampler/ptrace/escort.h"
#include "util/task/proc.h"

#include <sys/ioctl.h>
#include <sys/mman.h>

#define MAP_POLL_NS (5 * NSEC_PER_MSEC)

enum {
	MOST_BREAKPOINTS = 64 /* on any processor */
};

size_t breakpoints__count_free(void)
{
	struct perf_event_attr attr = attr__of_code_breakpoint();
	AUTO_VECTOR int_vector fds = { 0 };

	for (int fd;
	     fds.count < MOST_BREAKPOINTS && (fd = perf_event_open(&attr, 0, NO_CPU, -1, 0)) >= 0;)
		vector__push(&fds, fd);
	vector__for_each(fd, &fds)
		fd__close(fd);
	return fds.count;
}

/* 0 unless the map has the event's place. */
static u64 address_in(const struct map_record *map, const struct evsel *evsel)
{
	u64 offset = evsel->place.offset - map->file_offset;

	if (offset >= map->length || (map->inode && map->inode != evsel->place.inode) ||
	    !(map->protection & PROT_EXEC) || !file_place__is_in(&evsel->place, map->path))
		return 0;
	return map->start + offset + evsel->place.distance;
}

static void move(struct breakpoints *breakpoints, struct breakpoint_key key, u64 address)
{
	const struct evsel *evsel = breakpoints->list->data[key.evsel];
	struct perf_event_attr attr = evsel->attr;

	/* All else must be as the kernel has it by now. */
	attr.size = WRITTEN_ATTR_SIZE;
	attr.bp_addr = address;
	attr.enable_on_exec = false;
	vector__for_each(descriptor, &breakpoints->list->descriptors) {
		if (descriptor->evsel != key.evsel || descriptor->pid != key.pid)
			continue;
		attr.disabled = descriptor->leads && !breakpoints->run->is_enabled;
		if (ioctl(descriptor->fd, PERF_EVENT_IOC_MODIFY_ATTRIBUTES, &attr) != 0)
			breakpoints->errnum = errno;
	}
}

/* Returns whether any was moved. */
static bool place_in_map(struct breakpoints *breakpoints, const struct map_record *map)
{
	const struct run *run = breakpoints->run;
	bool has_moved = false;

	vector__for_each(evsel, breakpoints->list) {
		struct breakpoint_key key = { .evsel = (u32)vector__index(breakpoints->list, evsel),
					      .pid = run->target.is_command ? run->workload.pid
									    : map->pid };
		struct placed_breakpoint *placed = map__find(&breakpoints->placed, key);
		u64 address = address_in(map, *evsel);

		if (!address || (placed && placed->address == address))
			continue;
		if (!placed || (placed->address && placed->for_pid != map->pid)) {
			map__entry(&breakpoints->missed, map->pid);
			continue;
		}
		*placed = (struct placed_breakpoint){ .address = address, .for_pid = map->pid };
		move(breakpoints, key, address);
		has_moved = true;
	}
	return has_moved;
}

static void place_in_process(struct breakpoints *breakpoints, s32 pid)
{
	SCOPED(strbuf) maps = { 0 };
	struct map_record map = { .pid = pid };

	file__read(&maps, PROC_PATH "/%d/maps", pid);
	for (char *text = strbuf__str(&maps); proc__parse_map(&text, &map);)
		place_in_map(breakpoints, &map);
}

static bool place_in_command(void *context)
{
	struct breakpoints *breakpoints = context;

	place_in_process(breakpoints, breakpoints->run->workload.pid);
	vector__for_each(placed, &breakpoints->placed)
		if (!placed->value.address)
			return false;
	return true;
}

static void escort(struct workload *workload, void *breakpoints)
{
	workload__escort(workload, place_in_command, breakpoints);
}

void breakpoints__init(struct breakpoints *breakpoints, const struct evlist *list, struct run *run)
{
	*breakpoints = (struct breakpoints){ .list = list, .run = run };
	vector__for_each(descriptor, &list->descriptors)
		if (list->data[descriptor->evsel]->place.inode)
			map__entry(&breakpoints->placed,
				   { .evsel = descriptor->evsel, .pid = descriptor->pid });
	if (!breakpoints->placed.count)
		return;
	if (run->target.is_command) {
		run->workload.escort = escort;
		run->workload.escort_context = breakpoints;
		return;
	}
	vector__for_each(pid, &run->target.pids)
		place_in_process(breakpoints, *pid);
}

void breakpoints__conclude(const struct breakpoints *breakpoints)
{
	size_t nr_missed = breakpoints->missed.count;
	bool is_any_unplaced = false;

	if (breakpoints->errnum)
		notice("the kernel would not set a breakpoint, so its hits are missing: %s",
		       strerror(breakpoints->errnum));
	vector__for_each(placed, &breakpoints->placed)
		is_any_unplaced |= !placed->value.address;
	if (is_any_unplaced)
		notice("a breakpoint was never set, as its file was not seen to be loaded");
	if (breakpoints->was_late)
		notice("a file was loaded after the start, so its breakpoints missed its first milliseconds; root's probes miss nothing");
	if (nr_missed)
		notice("breakpoints missed %zu child process%s that loaded the code anew; root's probes follow those",
		       nr_missed, nr_missed == 1 ? "" : "es");
}

void breakpoints__exit(struct breakpoints *breakpoints)
{
	map__free(&breakpoints->placed);
	map__free(&breakpoints->missed);
}

/* For the perf sampler. */

struct breakpoints_extension {
	struct extension base;
	struct breakpoints breakpoints;
};

static struct breakpoints *breakpoints_of(struct extension *extension)
{
	return &((struct breakpoints_extension *)extension)->breakpoints;
}

static struct error *open_extension(const struct sampler_setup *setup, struct extension **opened)
{
	vector__for_each(evsel, setup->events) {
		if (!(*evsel)->place.inode || *opened)
			continue;
		*opened = &NEW(struct breakpoints_extension)->base;
		**opened = (struct extension){ .type = &breakpoints_type, .poll_ns = MAP_POLL_NS };
	}
	return NULL;
}

static struct error *on_open(struct extension *extension, const struct sampler_setup *setup,
			     struct rings *rings)
{
	breakpoints__init(breakpoints_of(extension), setup->events, setup->run);
	return NULL;
}

static void on_drain(struct extension *extension, struct strbuf *round, size_t start)
{
	struct breakpoints *breakpoints = breakpoints_of(extension);

	records__for_each(record, round, start) {
		if (record->type != PERF_RECORD_MMAP2)
			continue;

		struct map_record map = map_record__decode(record);

		breakpoints->was_late |= place_in_map(breakpoints, &map);
	}
}

static void finish(struct extension *extension, struct strbuf *round)
{
	breakpoints__conclude(breakpoints_of(extension));
}

static void release(struct extension *extension)
{
	breakpoints__exit(breakpoints_of(extension));
	free(extension);
}

const struct extension_type breakpoints_type = {
	.open = open_extension,
	.on_open = on_open,
	.on_drain = on_drain,
	.finish = finish,
	.release = release,
};
