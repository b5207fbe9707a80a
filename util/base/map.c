#include "util/base/map.h"

enum {
	FIRST_SIZE = 16
};

static void place(struct hash_index *index, struct hash_slot slot)
{
	u32 at = slot.hash;

	while (index->slots[at & index->mask].position)
		at++;
	index->slots[at & index->mask] = slot;
}

static void grow(struct hash_index *index)
{
	AUTO_FREE struct hash_slot *old = index->slots;
	size_t old_size = old ? (size_t)index->mask + 1 : 0;
	size_t size = MAX(old_size * 2, FIRST_SIZE);

	if (size > UINT32_MAX)
		xmalloc_failed(SIZE_MAX);
	/* A page from calloc() that is read before it is written would fault twice. */
	index->slots = memory__allocate_large(size * sizeof(struct hash_slot));
	memset(index->slots, 0, size * sizeof(struct hash_slot));
	index->mask = (u32)size - 1;
	for (size_t i = 0; i < old_size; i++)
		if (old[i].position)
			place(index, old[i]);
}

void hash_index__add(struct hash_index *index, u32 hash, size_t count)
{
	if (count * 2 > index->mask)
		grow(index);
	place(index, (struct hash_slot){ .hash = hash, .position = (u32)count });
}

/* Empties a slot and moves later ones back, so that no probe sequence has a hole. */
static void vacate(struct hash_index *index, u32 hole)
{
	u32 mask = index->mask;

	for (u32 at = (hole + 1) & mask; index->slots[at].position; at = (at + 1) & mask) {
		if (((at - index->slots[at].hash) & mask) >= ((at - hole) & mask)) {
			index->slots[hole] = index->slots[at];
			hole = at;
		}
	}
	index->slots[hole].position = 0;
}

static u32 slot_of(const struct hash_index *index, u32 hash, size_t position)
{
	while (index->slots[hash & index->mask].position != position)
		hash++;
	return hash & index->mask;
}

void *map__add_(struct untyped_map *map, const void *key, size_t key_size, size_t entry_size)
{
	void *entry = memset(vector__extend_(&map->entries, 1, entry_size), 0, entry_size);

	hash_index__add(&map->index, hash_bytes(key, key_size), map->entries.count);
	return memcpy(entry, key, key_size);
}

void map__remove_(struct untyped_map *map, const void *key, size_t key_size, size_t entry_size)
{
	u8 *entries = map->entries.data, *entry = map__find_(map, key, key_size, entry_size);

	if (!entry)
		return;

	struct hash_index *index = &map->index;
	size_t position = (size_t)(entry - entries) / entry_size + 1;
	size_t last_position = map->entries.count--;
	const u8 *last = entries + (last_position - 1) * entry_size;

	vacate(index, slot_of(index, hash_bytes(key, key_size), position));
	if (entry != last) {
		u32 moved = slot_of(index, hash_bytes(last, key_size), last_position);

		index->slots[moved].position = (u32)position;
		memcpy(entry, last, entry_size);
	}
}

void map__free(void *map)
{
	struct untyped_map *self = map;

	free(self->entries.data);
	free(self->index.slots);
	*self = (struct untyped_map){ 0 };
}
