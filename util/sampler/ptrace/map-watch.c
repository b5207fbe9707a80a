#include "util/sampler/ptrace/map-watch.h"

#include "util/base/clock.h"
#include "util/base/file.h"
#include "util/task/proc.h"
#include "util/task/thread-memory.h"

#include <sys/mman.h>

/* Code can be replaced with no change in size, so the maps are read this often regardless. */
#define STALE_NS (250 * NSEC_PER_MSEC)

enum {
	/* Reading holds up the process, so each time is followed by a far longer rest. */
	REST_FACTOR = 100,
	/*
	 * Except the first few times, since a program that starts maps one library after another.
	 */
	READS_WITHOUT_REST = 16,
	FINGERPRINTED_SIZE = 2 * KIB,
};

static u64 fingerprint_of(s32 tid, const struct known_map *map)
{
	u8 bytes[FINGERPRINTED_SIZE];

	if (!map->header)
		return 0;
	return hash_bytes(bytes, thread_memory__read(tid, map->header, bytes, sizeof(bytes)));
}

static bool is_same_mapping(const struct known_map *a, const struct known_map *b)
{
	return a->start == b->start && a->end == b->end && a->file_offset == b->file_offset &&
	       a->inode == b->inode && a->fingerprint == b->fingerprint;
}

/* Left in the recording, a map that is gone would give its names to whatever comes there next. */
static void report_unmapped(struct map_watch *watch, const known_maps *before,
			    const struct record_builder *builder)
{
	watch->has_lost_library = false;
	vector__for_each(old, before) {
		if (vector__find_range(&watch->maps, old->start))
			continue;
		watch->has_lost_library |= old->header != 0;
		record_builder__add_map(builder,
					&(struct map_record){ .pid = builder->trailer.pid,
							      .tid = builder->trailer.tid,
							      .start = old->start,
							      .length = old->end - old->start,
							      .path = "//anon" });
	}
}

static void read_maps(struct map_watch *watch, const struct map_reporter *reporter)
{
	const struct trailer *task = &reporter->builder.trailer;
	struct map_record map = { .pid = task->pid, .tid = task->tid }, file_start = { 0 };
	SCOPED(strbuf) contents = { 0 };
	AUTO_VECTOR known_maps before = watch->maps;
	AUTO_VECTOR VECTOR(struct map_record) added = { 0 };
	u64 started_ns = clock__read_ns(CLOCK_THREAD_CPUTIME_ID);

	file__read(&contents, PROC_PATH "/%d/maps", task->tid);
	watch->maps = (known_maps){ 0 };
	for (char *text = strbuf__str(&contents); proc__parse_map(&text, &map);) {
		if (map.inode && !map.file_offset)
			file_start = map;
		if (!(map.protection & PROT_EXEC) && !(reporter->data_maps && map.protection))
			continue;

		/* Shared code is a JIT's, and changes all the time. */
		bool is_library = map.inode && map.inode == file_start.inode &&
				  (map.protection & PROT_EXEC) && map.flags == MAP_PRIVATE;
		const struct known_map *old = vector__find_range(&before, map.start);
		struct known_map new = { .start = map.start,
					 .end = map.start + map.length,
					 .file_offset = map.file_offset,
					 .inode = map.inode,
					 .header = is_library ? file_start.start : 0 };

		new.fingerprint = fingerprint_of(task->tid, &new);
		vector__push(&watch->maps, new);
		if (!old || !is_same_mapping(old, &new))
			vector__push(&added, map);
	}
	/* A process that has just been killed shows no maps, though it has not unmapped them. */
	if (watch->maps.count)
		report_unmapped(watch, &before, &reporter->builder);
	vector__for_each(new, &added) {
		map_ids__identify(reporter->ids, new);
		record_builder__add_map(&reporter->builder, new);
		if (text__equal(new->path, VDSO_NAME))
			watch->vdso_end = new->start + new->length;
	}
	watch->read_at_ns = clock__now_ns();
	watch->reading_took_ns = clock__read_ns(CLOCK_THREAD_CPUTIME_ID) - started_ns;
	watch->nr_reads++;
}

static bool is_replaced(struct known_map *map, s32 tid)
{
	if (!map || map->is_checked)
		return false;
	map->is_checked = true;
	return fingerprint_of(tid, map) != map->fingerprint;
}

/* Any word on the stack may be a return address. */
static bool is_outdated_for(struct map_watch *watch, const struct sample *sample)
{
	struct known_map *running = vector__find_range(&watch->maps, sample->ip);
	size_t word_size = sample->regs_abi == PERF_SAMPLE_REGS_ABI_32 ? sizeof(u32) : sizeof(u64);

	vector__for_each(map, &watch->maps)
		map->is_checked = false;
	if (!running || is_replaced(running, sample->tid))
		return true;
	for (size_t at = 0; at + sizeof(u64) <= sample->stack_size; at += word_size) {
		u64 word;

		memcpy(&word, (const u8 *)sample->stack + at, sizeof(word));
		if (word_size == sizeof(u32))
			word = (u32)word;
		if (word >= watch->maps.data[0].start &&
		    is_replaced(vector__find_range(&watch->maps, word), sample->tid))
			return true;
	}
	return false;
}

void map_watch__cover(struct map_watch *watch, const struct sample *sample, u64 mapped_bytes,
		      const struct map_reporter *reporter)
{
	u64 age_ns = clock__now_ns() - watch->read_at_ns;
	bool has_rested = watch->nr_reads < READS_WITHOUT_REST || watch->has_lost_library ||
			  age_ns >= REST_FACTOR * watch->reading_took_ns;
	bool is_due = has_rested && (mapped_bytes != watch->mapped_bytes || age_ns >= STALE_NS);

	if (!is_due && !is_outdated_for(watch, sample))
		return;
	watch->mapped_bytes = mapped_bytes;
	read_maps(watch, reporter);
}

u64 map_watch__vdso_end(struct map_watch *watch, const struct map_reporter *reporter)
{
	if (!watch->nr_reads)
		read_maps(watch, reporter);
	return watch->vdso_end;
}

void map_watch__exit(struct map_watch *watch)
{
	vector__free(&watch->maps);
	*watch = (struct map_watch){ 0 };
}
