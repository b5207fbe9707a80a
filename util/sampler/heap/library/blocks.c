#include "util/sampler/heap/library/library.h"

enum {
	FIRST_TABLE_BITS = 9,
	SATURATED = UINT8_MAX,
};

/* Open addressing with linear probing; 0 is empty. */
struct table {
	_Atomic(_Atomic u64 *) slots;
	_Atomic u32 bits;
	_Atomic u32 version; /* odd while blocks move between slots */
	size_t count;
};

/* How many blocks each entry stands for. In a forked child, its parent's are among them. */
_Atomic u8 block_filter[1 << 16];

static struct table *table;

bool blocks__init(void)
{
	return (table = memory__map_for_process(sizeof(*table)));
}

static size_t home_of(u64 block, u32 bits)
{
	return block * 0x9e3779b97f4a7c15 >> (64 - bits);
}

/* The block's slot, or the empty one where it would go. */
static _Atomic u64 *find_slot(_Atomic u64 *slots, u32 bits, u64 block)
{
	size_t at = home_of(block, bits);

	for (u64 found; (found = slots[at]) && found != block;)
		at = (at + 1) % BIT(bits);
	return &slots[at];
}

/* The slots grow before `bits` does, and old ones stay mapped, so this stays within them. */
bool blocks__have(const void *block)
{
	u32 version = table->version, bits = table->bits;

	return bits && block &&
	       (*find_slot(table->slots, bits, (u64)block) || version % 2 ||
		table->version != version);
}

static bool grow(void)
{
	u32 old_bits = table->bits, bits = old_bits ? old_bits + 1 : FIRST_TABLE_BITS;
	_Atomic u64 *old = table->slots, *slots = memory__map(sizeof(*slots) << bits);

	if (!slots)
		return false;
	for (size_t i = 0; old && i < BIT(old_bits); i++)
		if (old[i])
			*find_slot(slots, bits, old[i]) = old[i];
	table->version++;
	table->slots = slots;
	table->bits = bits;
	table->version++;
	if (old)
		madvise((void *)old, sizeof(*old) << old_bits, MADV_DONTNEED);
	return true;
}

static void count_in_filter(const void *block, int change)
{
	_Atomic u8 *count = blocks__filter_of(block);

	if (*count != SATURATED)
		*count += change;
}

bool blocks__add(const void *block)
{
	if (2 * (table->count + 1) > BIT(table->bits) && !grow())
		return false;

	_Atomic u64 *slot = find_slot(table->slots, table->bits, (u64)block);

	if (!*slot) {
		*slot = (u64)block;
		table->count++;
		count_in_filter(block, 1);
	}
	return true;
}

bool blocks__remove(const void *block)
{
	if (!blocks__have(block))
		return false;

	_Atomic u64 *slots = table->slots;
	u32 bits = table->bits;
	size_t mask = BIT(bits) - 1, gap = (size_t)(find_slot(slots, bits, (u64)block) - slots);

	table->version++;
	/* Later blocks move into the gap, unless that would put them before their homes. */
	for (size_t at = (gap + 1) & mask; slots[at]; at = (at + 1) & mask) {
		if (((at - home_of(slots[at], bits)) & mask) < ((at - gap) & mask))
			continue;
		slots[gap] = slots[at];
		gap = at;
	}
	slots[gap] = 0;
	table->version++;
	table->count--;
	count_in_filter(block, -1);
	return true;
}
