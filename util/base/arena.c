#include "util/base/arena.h"

#include "util/base/memory.h"

struct arena_chunk {
	struct arena_chunk *previous;
	u8 bytes[];
};

void *arena__alloc(struct arena *arena, size_t size)
{
	size = roundup(size, 8);
	if (!arena->chunk || size > arena->size - arena->used) {
		size_t chunk_size = MAX(
			size, MIN(arena->size * 2 + KIB, HUGE_PAGE - sizeof(struct arena_chunk)));
		struct arena_chunk *chunk = memory__allocate_large(sizeof(*chunk) + chunk_size);

		chunk->previous = arena->chunk;
		*arena = (struct arena){ .chunk = chunk, .size = chunk_size };
	}
	arena->used += size;
	return arena->chunk->bytes + arena->used - size;
}

void *arena__copy(struct arena *arena, const void *bytes, size_t size)
{
	void *copy = arena__alloc(arena, size);

	return size ? memcpy(copy, bytes, size) : copy;
}

char *arena__strndup(struct arena *arena, const char *text, size_t length)
{
	char *copy = arena__alloc(arena, length + 1);

	copy[length] = '\0';
	return length ? memcpy(copy, text, length) : copy;
}

char *arena__strdup(struct arena *arena, const char *text)
{
	return arena__strndup(arena, text, strlen(text));
}

void arena__adopt(struct arena *arena, struct arena *other)
{
	struct arena_chunk **oldest = &other->chunk;

	if (!other->chunk)
		return;
	while (*oldest)
		oldest = &(*oldest)->previous;
	*oldest = arena->chunk;
	*arena = *other;
	*other = (struct arena){ 0 };
}

void arena__exit(struct arena *arena)
{
	while (arena->chunk) {
		AUTO_FREE struct arena_chunk *chunk = arena->chunk;

		arena->chunk = chunk->previous;
	}
	*arena = (struct arena){ 0 };
}
