#include "util/sampler/map-watch.h"

#include "util/base/clock.h"
#include "util/base/file.h"
#include "util/task/proc.h"

#include <sys/mman.h>

/* Code can be replaced with no change in size, so the maps are read this often regardless. */
#define STALE_NS (250 * NSEC_PER_MSEC)

enum {
	/* Reading holds up the process's own changes, so each is followed by a far longer rest. */
	REST_FACTOR = 30
};

static void read_maps(struct map_watch *watch, const struct map_reporter *reporter)
{
	const struct trailer *task = &reporter->builder.trailer;
	struct map_record map = { .pid = task->pid, .tid = task->tid };
	SCOPED(strbuf) contents = { 0 };
	AUTO_VECTOR typeof(watch->maps) before = watch->maps;
	u64 started_ns = clock__read_ns(CLOCK_THREAD_CPUTIME_ID);

	file__read(&contents, PROC_PATH "/%d/maps", task->tid);
	watch->reading_took_ns = clock__read_ns(CLOCK_THREAD_CPUTIME_ID) - started_ns;
	watch->read_at_ns = clock__now_ns();
	watch->maps = (typeof(watch->maps)){ 0 };
	for (char *text = strbuf__str(&contents); proc__parse_map(&text, &map);) {
		if (!(map.protection & PROT_EXEC) && !(reporter->data_maps && map.protection))
			continue;

		const struct known_map *old = vector__find_range(&before, map.start);
		const struct known_map *new =
			vector__push(&watch->maps, { map.start, map.start + map.length,
						     map.file_offset, map.inode });

		if (!old || memcmp(old, new, sizeof(*new)) != 0) {
			map_ids__identify(reporter->ids, &map);
			record_builder__add_map(&reporter->builder, &map);
		}
	}
}

void map_watch__keep_up(struct map_watch *watch, u64 mapped_bytes,
			const struct map_reporter *reporter)
{
	u64 age_ns = clock__now_ns() - watch->read_at_ns;

	if (age_ns < REST_FACTOR * watch->reading_took_ns ||
	    (mapped_bytes == watch->mapped_bytes && age_ns < STALE_NS))
		return;
	watch->mapped_bytes = mapped_bytes;
	read_maps(watch, reporter);
}

void map_watch__cover(struct map_watch *watch, u64 address, const struct map_reporter *reporter)
{
	if (!vector__find_range(&watch->maps, address))
		read_maps(watch, reporter);
}

void map_watch__exit(struct map_watch *watch)
{
	vector__free(&watch->maps);
	*watch = (struct map_watch){ 0 };
}
