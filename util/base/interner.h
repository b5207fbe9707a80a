/*
 * Gives each distinct run of bytes (a name, a stack, a row's key) a small id, counting from 0.
 * Stored bytes never move, are aligned to 8 and are followed by a NUL. All zeroes is empty.
 */
#pragma once

#include "util/base/arena.h"
#include "util/base/map.h"

struct interned {
	const void *bytes;
	size_t size;
};

struct interner {
	VECTOR(struct interned) items;
	struct hash_index index;
	struct arena arena;
};

u32 interner__add(struct interner *interner, const void *bytes, size_t size);
/* NO_ID if the bytes were never added. */
u32 interner__find(const struct interner *interner, const void *bytes, size_t size);
void interner__exit(struct interner *interner);

static inline u32 interner__add_str(struct interner *interner, const char *text)
{
	return interner__add(interner, text, strlen(text));
}

static inline const char *interner__str(const struct interner *interner, u32 id)
{
	return interner->items.data[id].bytes;
}

/* A borrowed array of ids, such as a stack's frames. */
struct id_list {
	const u32 *data;
	size_t count;
};

static inline u32 interner__add_ids(struct interner *interner, const u32_vector *ids)
{
	return interner__add(interner, ids->data ? (const void *)ids->data : "",
			     ids->count * sizeof(u32));
}

static inline struct id_list interner__ids(const struct interner *interner, u32 id)
{
	const struct interned *item = &interner->items.data[id];

	return (struct id_list){ .data = item->bytes, .count = item->size / sizeof(u32) };
}

struct grouped_list {
	u32 start, count, hash;
	u32 id; /* once it is interned */
};

/* Lists of ids that are interned together, so that their cache misses overlap. */
struct id_group {
	u32_vector ids; /* of all the lists, end to end */
	VECTOR(struct grouped_list) lists;
};

enum {
	FULL_GROUP = 32
};

/* Makes a list of the ids that were appended from `start` on, and returns its index. */
u32 id_group__end_list(struct id_group *group, size_t start);
/* Gives each list its id. */
void interner__add_group(struct interner *interner, struct id_group *group);

static inline void id_group__clear(struct id_group *group)
{
	group->ids.count = group->lists.count = 0;
}

void id_group__exit(struct id_group *group);
