#include "util/live/moved-text.h"

#include "util/base/file.h"
#include "util/symbol/mapped.h"
#include "util/task/proc.h"
#include "util/task/thread-memory.h"

#include <sys/mman.h>

/* Up to this many blocks are compared, spread evenly. */
enum {
	BLOCK_SIZE = 4 * KIB,
	MOST_BLOCKS = 64
};

/* Libraries for huge pages also use memfds, and unlinked files on hugetlbfs. */
static bool may_be_copy(const struct map_record *map)
{
	return map_path__is_anonymous(map->path) ||
	       (!map->build_id.size && text__ends_with(map->path, DELETED_SUFFIX));
}

static u64 end_of(const struct map_record *map)
{
	return map->start + map->length;
}

/* The nearest maps of files on both sides of a copy, as they are now. A path is NULL for none. */
struct surroundings {
	struct strbuf text;
	struct map_record below, above;
	s32 task; /* one of the process that lives */
};

static void surroundings__exit(struct surroundings *around)
{
	strbuf__exit(&around->text);
}

static bool read_maps(struct surroundings *around, s32 task)
{
	around->task = task;
	return file__read(&around->text, PROC_PATH "/%d/maps", task) && around->text.count;
}

/* False if the process has gone, or has put something else there. */
static bool surroundings__read(struct surroundings *around, const struct map_record *copy)
{
	if (!read_maps(around, copy->pid) && !read_maps(around, copy->tid))
		return false;

	struct map_record map = { .pid = copy->pid, .tid = around->task };

	for (char *text = strbuf__str(&around->text); proc__parse_map(&text, &map);) {
		if (!map.inode || map_path__is_anonymous(map.path) ||
		    text__equal(map.path, copy->path))
			continue;
		if (end_of(&map) > copy->start) {
			around->above = map;
			return map.start >= end_of(copy);
		}
		around->below = map;
	}
	return true;
}

static bool has_same_bytes(s32 task, const struct elf_file *file, struct address_range code,
			   u64 bias)
{
	u64 step = roundup(howmany(code.end - code.start, MOST_BLOCKS), BLOCK_SIZE);
	u8 running[BLOCK_SIZE];

	for (u64 at = code.start; at < code.end; at += step) {
		size_t size = MIN(code.end - at, BLOCK_SIZE);
		struct cursor stored = elf_file__bytes_at(file, at - bias, size);

		if (cursor__left(&stored) != size ||
		    thread_memory__read(task, at, running, size) != size ||
		    memcmp(running, stored.at, size) != 0)
			return false;
	}
	return true;
}

/* A copy, and a file beside it. */
struct check {
	struct object_set *objects;
	const struct record_builder *builder;
	const struct map_record *copy, *neighbour;
	const struct elf_file *file;
	struct address_range between_files;
	bool has_text; /* the file's code belongs somewhere in that range */
	bool is_found;
};

static void add_map(struct check *check, struct address_range code, u64 file_offset)
{
	struct map_record map = *check->neighbour;

	map.protection = check->copy->protection;
	map.build_id = check->file->build_id;
	map.inode = map.build_id.size ? 0 : map.inode; /* a record holds one of the two */
	object_set__hold(check->objects, &map);
	map.start = code.start;
	map.length = code.end - code.start;
	map.file_offset = file_offset;
	record_builder__add_map(check->builder, &map);
	check->is_found = true;
}

static struct address_range overlap(struct address_range a, struct address_range b)
{
	return (struct address_range){ .start = MAX(a.start, b.start), .end = MIN(a.end, b.end) };
}

static bool is_empty(struct address_range range)
{
	return range.start >= range.end;
}

/* `bias` is what the loader would have added to the file's addresses. */
static void try_bias(struct check *check, u64 bias)
{
	struct address_range copy = { .start = check->copy->start, .end = end_of(check->copy) };

	vector__for_each(segment, &check->file->segments) {
		struct address_range text = { .start = bias + segment->address };

		text.end = text.start + (segment->end - segment->start);
		if (!segment->executable || is_empty(overlap(text, check->between_files)))
			continue;
		check->has_text = true;

		struct address_range code = overlap(text, copy);

		if (!is_empty(code) &&
		    has_same_bytes(check->neighbour->tid, check->file, code, bias))
			add_map(check, code, segment->start + (code.start - text.start));
	}
}

/* Segments may share a page of the file, so its offset can leave several places open. */
static void try_neighbour(struct check *check, const struct map_record *neighbour)
{
	AUTO(elf_file) *file = neighbour->path ? mapped__open(neighbour) : NULL;
	u64 page_size = (u64)getpagesize();

	if (!file)
		return;
	check->neighbour = neighbour;
	check->file = file;
	vector__for_each(segment, &file->segments)
		if (!check->is_found && neighbour->file_offset + page_size > segment->start &&
		    neighbour->file_offset < segment->end)
			try_bias(check, neighbour->start - neighbour->file_offset + segment->start -
						segment->address);
}

static bool is_known_as_plain(struct moved_text *moved, const struct map_record *map)
{
	range_vector *ranges = map__find(&moved->plain, map->pid);

	for (size_t i = 0; ranges && i < ranges->count; i++)
		if (map->start >= ranges->data[i].start && end_of(map) <= ranges->data[i].end)
			return true;
	return false;
}

void moved_text__check(struct moved_text *moved, const struct map_record *map,
		       const struct record_builder *builder)
{
	SCOPED(surroundings) around = { 0 };

	if (!may_be_copy(map) || is_known_as_plain(moved, map) || !surroundings__read(&around, map))
		return;

	struct check check = {
		.objects = moved->objects,
		.builder = builder,
		.copy = map,
		.between_files = { .start = end_of(&around.below),
				   .end = around.above.path ? around.above.start : UINT64_MAX },
	};

	try_neighbour(&check, &around.below);
	if (!check.is_found)
		try_neighbour(&check, &around.above);
	if (!check.has_text) {
		range_vector *ranges = map__at(&moved->plain, map->pid);

		vector__push(ranges, check.between_files);
	}
}

void moved_text__forget(struct moved_text *moved, s32 pid)
{
	range_vector *ranges = map__find(&moved->plain, pid);

	if (ranges) {
		vector__free(ranges);
		map__remove(&moved->plain, pid);
	}
}

void moved_text__exit(struct moved_text *moved)
{
	vector__for_each(entry, &moved->plain)
		vector__free(&entry->value);
	map__free(&moved->plain);
}
