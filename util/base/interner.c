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

u32 interner__add(struct interner *interner, const void *bytes, size_t size)
{
	u32 hash = hash_bytes(bytes, size), id = find(interner, bytes, size, hash);

	if (id != NO_ID)
		return id;
	vector__push(&interner->items,
		     { .bytes = arena__strndup(&interner->arena, bytes, size), .size = size });
	hash_index__add(&interner->index, hash, interner->items.count);
	return (u32)interner->items.count - 1;
}

void interner__exit(struct interner *interner)
{
	vector__free(&interner->items);
	free(interner->index.slots);
	arena__exit(&interner->arena);
	*interner = (struct interner){ 0 };
}
