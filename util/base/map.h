/*
 * A typed hash map. Its entries stay dense and in insertion order (until one is removed), so a
 * map can be read like a vector and an entry's index can serve as an id.
 *
 * Keys are compared as bytes and so must have no padding. All zeroes is an empty map. Adding or
 * removing an entry moves the others.
 */
#pragma once

#include "util/base/vector.h"

/* clang-tidy would spend most of its time on the bodies. */
#ifndef __clang_analyzer__
#define XXH_INLINE_ALL
#endif
#include <xxhash.h>

#define NO_ID UINT32_MAX

struct hash_slot {
	u32 hash;
	u32 position; /* the entry's index + 1, or 0 when the slot is empty */
};

/* Open addressing with linear probing over entries that are stored elsewhere. */
struct hash_index {
	struct hash_slot *slots;
	u32 mask;
};

static inline u32 hash_bytes(const void *bytes, size_t size)
{
	return (u32)XXH3_64bits(bytes, size);
}

static inline struct hash_slot *hash_index__match(const struct hash_index *index, u32 hash,
						  u32 from)
{
	for (; index->slots && index->slots[from & index->mask].position; from++)
		if (index->slots[from & index->mask].hash == hash)
			return &index->slots[from & index->mask];
	return NULL;
}

static inline const struct hash_slot *hash_index__home(const struct hash_index *index, u32 hash)
{
	static const struct hash_slot empty;

	return index->slots ? &index->slots[hash & index->mask] : &empty;
}

#define hash_index__for_each_match(slot, index, hash)                             \
	for (struct hash_slot *slot = hash_index__match(index, hash, hash); slot; \
	     slot = hash_index__match(index, hash, (u32)(slot - (index)->slots) + 1))

/* Indexes a new entry, which makes `count` in all. */
void hash_index__add(struct hash_index *index, u32 hash, size_t count);

#define MAP(key_type, value_type)         \
	struct {                          \
		struct {                  \
			key_type key;     \
			value_type value; \
		} * data;                 \
		size_t count;             \
		size_t capacity;          \
		struct hash_index index;  \
	}

struct untyped_map {
	untyped_vector entries;
	struct hash_index index;
};

static inline __attribute__((always_inline)) void *
map__find_(const struct untyped_map *map, const void *key, size_t key_size, size_t entry_size)
{
	u32 hash = hash_bytes(key, key_size);

	hash_index__for_each_match(slot, &map->index, hash) {
		u8 *entry = (u8 *)map->entries.data + (slot->position - 1) * entry_size;

		if (memcmp(entry, key, key_size) == 0)
			return entry;
	}
	return NULL;
}

void *map__add_(struct untyped_map *map, const void *key, size_t key_size, size_t entry_size);
void map__remove_(struct untyped_map *map, const void *key, size_t key_size, size_t entry_size);
void map__free(void *map);

#define AUTO_MAP __attribute__((cleanup(map__free)))

#define MAP_CALL_(function, m) \
	function((struct untyped_map *)(m), &key_, sizeof(key_), sizeof(*(m)->data))

/* Each of these takes the key as a value or a braced initializer. */

/* The value under a key, or NULL. */
#define map__find(m, ...)                                            \
	({                                                           \
		typeof((m)->data->key) key_ = __VA_ARGS__;           \
		typeof((m)->data) entry_ = MAP_CALL_(map__find_, m); \
		entry_ ? &entry_->value : NULL;                      \
	})

/* The index of a key's entry, or NO_ID. */
#define map__id(m, ...)                                              \
	({                                                           \
		typeof((m)->data->key) key_ = __VA_ARGS__;           \
		typeof((m)->data) entry_ = MAP_CALL_(map__find_, m); \
		entry_ ? (u32)vector__index(m, entry_) : NO_ID;      \
	})

/* The entry of a key, added with a zeroed value if it was missing. */
#define map__entry(m, ...)                                                 \
	({                                                                 \
		typeof((m)->data->key) key_ = __VA_ARGS__;                 \
		typeof((m)->data) entry_ = MAP_CALL_(map__find_, m);       \
		entry_ ? entry_ : (typeof(entry_))MAP_CALL_(map__add_, m); \
	})

#define map__at(m, ...) (&map__entry(m, __VA_ARGS__)->value)

#define map__intern(m, ...)                                            \
	({                                                             \
		typeof((m)->data) found_ = map__entry(m, __VA_ARGS__); \
		(u32) vector__index(m, found_);                        \
	})

/* The last entry takes the removed one's place. */
#define map__remove(m, ...)                                \
	do {                                               \
		typeof((m)->data->key) key_ = __VA_ARGS__; \
		MAP_CALL_(map__remove_, m);                \
	} while (0)

/*
 * A lookup in a large map waits for memory twice: for the slot, then for the entry. Calling these
 * two in turn for many keys, before looking any of them up, lets all those waits overlap. The first
 * returns the hash that the second takes.
 */
static inline u32 hash_index__prefetch(const struct hash_index *index, u32 hash)
{
	prefetch(hash_index__home(index, hash));
	return hash;
}

static inline void map__prefetch_entry_(const struct untyped_map *map, u32 hash, size_t entry_size)
{
	uintptr_t end = (uintptr_t)map->entries.data +
			hash_index__home(&map->index, hash)->position * entry_size;

	prefetch((const void *)(end - entry_size));
	prefetch((const void *)(end - 1));
}

#define map__prefetch_slot(m, key) \
	hash_index__prefetch(&(m)->index, hash_bytes(key, sizeof(*(key))))
#define map__prefetch_entry(m, hash) \
	map__prefetch_entry_((const struct untyped_map *)(m), hash, sizeof(*(m)->data))
