#include "util/task/memory-cache.h"

#include "util/task/thread-memory.h"

enum {
	NR_WAYS = 4
};

/* The slot that holds the line, or else a free one, or else the one to take over. */
static size_t find_slot(const struct memory_cache *cache, u64 number)
{
	size_t chosen = number % NR_MEMORY_LINES;

	for (size_t way = NR_WAYS; way--;) {
		size_t slot = (number + way * NR_MEMORY_LINES / NR_WAYS) % NR_MEMORY_LINES;

		if (cache->line_numbers[slot] == number)
			return slot;
		chosen = cache->line_numbers[slot] ? chosen : slot;
	}
	return chosen;
}

/* NULL if it cannot be read. */
static const u8 *get_line(struct memory_cache *cache, u64 number)
{
	size_t slot = find_slot(cache, number);

	if (!number)
		return NULL;
	if (cache->line_numbers[slot] != number) {
		cache->line_numbers[slot] = 0;
		cache->is_used[slot] = false;
		if (thread_memory__read(cache->tid, number * MEMORY_LINE_SIZE, cache->lines[slot],
					MEMORY_LINE_SIZE) != MEMORY_LINE_SIZE)
			return NULL;
		cache->line_numbers[slot] = number;
	}
	cache->nr_lines_used += !cache->is_used[slot];
	cache->is_used[slot] = true;
	return cache->lines[slot];
}

static bool read_memory(struct memory_cache *cache, u64 address, u8 *buffer, u32 size)
{
	if (size > MEMORY_LINE_SIZE)
		return thread_memory__read(cache->tid, address, buffer, size) == size;
	for (u64 at = address, part; at - address < size; at += part) {
		const u8 *line = get_line(cache, at / MEMORY_LINE_SIZE);

		if (!line)
			return false;
		part = MIN(size - (at - address), MEMORY_LINE_SIZE - at % MEMORY_LINE_SIZE);
		memcpy(buffer + (at - address), line + at % MEMORY_LINE_SIZE, part);
	}
	return true;
}

bool memory_cache__read(struct memory_cache *cache, u64 address, void *buffer, u32 size)
{
	if (read_memory(cache, address, buffer, size))
		return true;
	memset(buffer, 0, size);
	return false;
}

void memory_cache__refresh(struct memory_cache *cache, s32 tid)
{
	struct iovec *here = cache->here, *there = cache->there;
	u64 **numbers = cache->fetched;
	size_t count = 0, nr_runs = 0;

	cache->tid = tid;
	for (size_t slot = 0; slot < NR_MEMORY_LINES; slot++) {
		u64 *number = &cache->line_numbers[slot];

		if (!cache->is_used[slot] || !*number) {
			*number = 0;
			continue;
		}
		/* The kernel looks up the pages of each run anew. */
		if (!count || numbers[count - 1] + 1 != number || number[-1] + 1 != *number) {
			here[nr_runs] = (struct iovec){ .iov_base = cache->lines[slot] };
			there[nr_runs++] =
				(struct iovec){ .iov_base = (void *)(*number * MEMORY_LINE_SIZE) };
		}
		there[nr_runs - 1].iov_len = here[nr_runs - 1].iov_len += MEMORY_LINE_SIZE;
		numbers[count++] = number;
	}
	memset(cache->is_used, 0, sizeof(cache->is_used));
	cache->nr_lines_used = 0;

	ssize_t got = process_vm_readv(cache->tid, here, nr_runs, there, nr_runs, 0);

	for (size_t i = got > 0 ? (size_t)got / MEMORY_LINE_SIZE : 0; i < count; i++)
		*numbers[i] = 0;
}
