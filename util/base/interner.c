#include "util/base/interner.h"

static u32 find(const struct interner *interner, const void *bytes, size_t size, u32 hash)
{
	hash_index__for_each_match(slot, &interner->index, hash) {
		const struct interned *item = &interner->items.data[slot->position - 1];

		if (item->size == size && memcmp(item->bytes, bytes, size) == 0)
			return slot->position - 1;
	}
	return NO_ID;
}

u32 interner__find(const struct interner *interner, const void *bytes, size_t size)
{
	return find(interner, bytes, size, hash_bytes(bytes, size));
}

static u32 add(struct interner *interner, const void *bytes, size_t size, u32 hash)
{
	u32 id = find(interner, bytes, size, hash);

	if (id != NO_ID)
		return id;
	vector__push(&interner->items,
		     { .bytes = arena__strndup(&interner->arena, bytes, size), .size = size });
	hash_index__add(&interner->index, hash, interner->items.count);
	return (u32)interner->items.count - 1;
}

u32 interner__add(struct interner *interner, const void *bytes, size_t size)
{
	return add(interner, bytes, size, hash_bytes(bytes, size));
}

u32 id_group__end_list(struct id_group *group, size_t start)
{
	u32 count = (u32)(group->ids.count - start);

	vector__push(&group->lists,
		     { .start = (u32)start,
		       .count = count,
		       .hash = hash_bytes(group->ids.data + start, count * sizeof(u32)) });
	return (u32)group->lists.count - 1;
}

/* A lookup waits for memory three times: for the slot, the item, and its bytes. */
void interner__add_group(struct interner *interner, struct id_group *group)
{
	vector__for_each(list, &group->lists)
		hash_index__prefetch(&interner->index, list->hash);
	vector__for_each(list, &group->lists) {
		const struct hash_slot *slot =
			hash_index__match(&interner->index, list->hash, list->hash);

		list->id = slot ? slot->position - 1 : NO_ID;
		if (slot)
			prefetch(&interner->items.data[list->id]);
	}
	vector__for_each(list, &group->lists) {
		if (list->id == NO_ID)
			continue;

		const struct interned *item = &interner->items.data[list->id];

		for (size_t at = 0; at < item->size + CACHE_LINE; at += CACHE_LINE)
			prefetch((const u8 *)item->bytes + MIN(at, item->size));
	}
	vector__for_each(list, &group->lists)
		list->id = add(interner, group->ids.data + list->start, list->count * sizeof(u32),
			       list->hash);
}

void id_group__exit(struct id_group *group)
{
	vector__free(&group->ids);
	vector__free(&group->lists);
}

void interner__exit(struct interner *interner)
{
	vector__free(&interner->items);
	free(interner->index.slots);
	arena__exit(&interner->arena);
	*interner = (struct interner){ 0 };
}
