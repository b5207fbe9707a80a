/*
 * Any sequence of allocations and frees, with any times and sizes. The replay's lazy peak and its
 * history must agree with plain sums.
 */
#include "fuzz.h"

#include "util/hist/heap-replay.h"

enum {
	NR_SITES = 4,
	NR_IDS = 16,
	NR_PIDS = 3
};

/* The plain way: all sites are copied at each new peak. */
struct model {
	u64 peak_bytes;
	u64 at_peak[NR_SITES];
};

/* Of any magnitude, from two bytes. */
static u64 take_number(struct cursor *in)
{
	u64 digits = cursor__u8(in);

	return digits << cursor__u8(in) % 64;
}

static void play_one(struct heap_replay *replay, struct cursor *in)
{
	u8 kind = cursor__u8(in) % (NR_HEAP_CHANGE_KINDS + 4), which = cursor__u8(in);
	u64 id = 1 + which % NR_IDS, bytes = take_number(in);
	s32 pid = which / NR_IDS % NR_PIDS;

	if (kind < NR_HEAP_CHANGE_KINDS)
		heap_replay__change(
			replay, pid,
			&(struct heap_change){ .kind = kind, .id = id, .bytes = bytes });
	else if (bytes)
		heap_replay__allocate(
			replay, pid, cursor__u8(in) % NR_SITES,
			&(struct heap_allocation){ .id = id,
						   .size = (bytes >> cursor__u8(in) % 64) ?: 1,
						   .bytes = bytes,
						   .flags = kind % 4 });
}

static void follow(struct model *model, const struct heap_replay *replay)
{
	u64 held[NR_SITES] = { 0 }, all = 0;

	vector__for_each(process, &replay->processes) {
		vector__for_each(entry, &process->value.held) {
			held[entry->value.site] += entry->value.allocation.bytes;
			all += entry->value.allocation.bytes;
		}
	}
	REQUIRE(all == replay->held_bytes);
	if (all > model->peak_bytes) {
		model->peak_bytes = all;
		memcpy(model->at_peak, held, sizeof(held));
	}
}

static void check_site(const struct model *model, const struct heap_replay *replay, u32 site)
{
	const struct heap_account *account = &replay->accounts.data[site];

	for (size_t unit = 0; unit < NR_HEAP_UNITS; unit++) {
		u64 growth = 0, allocated = 0, temporary = 0;

		vector__for_each(cell, &replay->history) {
			if (cell->key.site != site)
				continue;
			growth += cell->value.growth[unit];
			allocated += cell->value.allocated[unit];
			temporary += cell->value.temporary[unit];
		}
		REQUIRE(growth == account->held.of[unit]);
		REQUIRE(allocated == account->allocated.of[unit]);
		REQUIRE(temporary == account->temporary.of[unit]);
		REQUIRE(heap_amount__error_percent(&account->held, unit) >= 0);
	}
	REQUIRE(heap_replay__amount(replay, site, HEAP_PEAK).of[HEAP_BYTES] ==
		model->at_peak[site]);
}

int LLVMFuzzerTestOneInput(const u8 *bytes, size_t size)
{
	SCOPED(heap_replay) replay = { .keeps_history = true };
	struct cursor in = cursor__over(bytes, size);
	unsigned short random_state[3] = { 0 };
	struct model model = { 0 };

	if (cursor__u8(&in) % 2)
		vector__push(&replay.times, { .end = take_number(&in) });
	for (u64 time_ns = 0;
	     cursor__left(&in) && heap_replay__advance(&replay, time_ns += take_number(&in));) {
		play_one(&replay, &in);
		follow(&model, &replay);
	}
	heap_replay__sum_up(&replay);
	for (u32 site = 0; site < replay.accounts.count; site++)
		check_site(&model, &replay, site);

	u64 nr_at_peak = replay.summary.of_view[HEAP_PEAK].samples;

	heap_replay__decay(&replay, 0.5, random_state);
	heap_replay__drop_unused(&replay);
	follow(&model, &replay);
	heap_replay__sum_up(&replay);
	REQUIRE(replay.summary.of_view[HEAP_PEAK].samples == nr_at_peak);
	return 0;
}
