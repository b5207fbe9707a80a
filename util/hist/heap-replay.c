#include "util/hist/heap-replay.h"

/* Slots double in length whenever the history would have more. */
enum {
	MOST_SLOTS = 2048
};

void heap_replay__exit(struct heap_replay *replay)
{
	vector__for_each(process, &replay->processes)
		map__free(&process->value.held);
	map__free(&replay->processes);
	map__free(&replay->history);
	vector__free(&replay->accounts);
	vector__free(&replay->times);
}

/* What is held stays as it is from now until then, which may make it the peak. */
static void note_level(struct heap_replay *replay, u64 until_ns)
{
	struct heap_summary *summary = &replay->summary;
	bool is_in_range = !replay->times.count;

	vector__for_each(range, &replay->times)
		is_in_range |= range->start <= until_ns && range->end >= summary->last_ns;
	if (!is_in_range)
		return;
	if (summary->resident.anonymous_bytes > summary->peak_resident.anonymous_bytes)
		summary->peak_resident = summary->resident;
	if (replay->held_bytes > replay->peak_bytes) {
		replay->peak_bytes = replay->held_bytes;
		replay->nr_peaks++;
		summary->peak_ns = MAX(summary->last_ns, summary->first_ns);
	}
}

static struct heap_flow *flow_at(struct heap_replay *replay, u64 site, u64 time_ns)
{
	return map__at(&replay->history,
		       { .site = site, .start_ns = time_ns & ~(replay->summary.slot_ns - 1) });
}

static void lengthen_slots(struct heap_replay *replay)
{
	struct heap_summary *summary = &replay->summary;
	u64 span_ns = summary->last_ns - MIN(summary->first_ns, summary->last_ns);

	if (span_ns / MOST_SLOTS < summary->slot_ns)
		return;

	AUTO_MAP typeof(replay->history) old = replay->history;

	replay->history = (typeof(old)){ 0 };
	while (span_ns / MOST_SLOTS >= summary->slot_ns)
		summary->slot_ns *= 2;
	vector__for_each(cell, &old) {
		struct heap_flow *flow = flow_at(replay, cell->key.site, cell->key.start_ns);

		for (size_t unit = 0; unit < NR_HEAP_UNITS; unit++) {
			flow->growth[unit] += cell->value.growth[unit];
			flow->allocated[unit] += cell->value.allocated[unit];
			flow->temporary[unit] += cell->value.temporary[unit];
		}
	}
}

bool heap_replay__advance(struct heap_replay *replay, u64 time_ns)
{
	struct heap_summary *summary = &replay->summary;
	u64 end_ns = replay->times.count ? vector__last(&replay->times)->end : UINT64_MAX;

	summary->is_cut_short |= time_ns > end_ns;
	time_ns = MIN(MAX(time_ns, summary->last_ns), end_ns);
	if (!replay->has_begun) {
		summary->first_ns =
			MAX(time_ns, replay->times.count ? replay->times.data->start : 0);
		summary->slot_ns = 1;
		replay->has_begun = true;
	}
	note_level(replay, time_ns);
	summary->last_ns = time_ns;
	lengthen_slots(replay);
	return !summary->is_cut_short;
}

/* Its count is rounded up or down by chance, so that sums of counts have no bias. */
static struct heap_amount amount_of(const struct heap_allocation *allocation)
{
	double count = heap_allocation__count(allocation);
	u64 chance = XXH3_64bits(&allocation->id, sizeof(allocation->id)) % allocation->size;

	return (struct heap_amount){
		.samples = 1,
		.of = { [HEAP_BYTES] = allocation->bytes,
			[HEAP_COUNT] = allocation->bytes / allocation->size +
				       (chance < allocation->bytes % allocation->size) },
		.variance = { [HEAP_BYTES] = heap_allocation__variance(allocation),
			      [HEAP_COUNT] = count * (count - 1) },
	};
}

/* Copying every site at each new peak would be slow, so each is copied before it next changes. */
static struct heap_account *account_to_change(struct heap_replay *replay, u32 site)
{
	struct heap_account *account = &replay->accounts.data[site];

	if (account->peak_number != replay->nr_peaks) {
		account->at_peak = account->held;
		account->peak_number = replay->nr_peaks;
	}
	return account;
}

/* Where what happens now is noted. What came before the times is in their first slot. */
static struct heap_flow *present_flow(struct heap_replay *replay, u32 site,
				      struct heap_flow *stand_in)
{
	return replay->keeps_history
		       ? flow_at(replay, site,
				 MAX(replay->summary.last_ns, replay->summary.first_ns))
		       : stand_in;
}

static void count(const struct heap_replay *replay, const struct heap_amount *amount,
		  struct heap_amount *sum, u64 flow[NR_HEAP_UNITS])
{
	if (!time_ranges__cover(&replay->times, replay->summary.last_ns))
		return;
	heap_amount__add(sum, amount);
	for (size_t unit = 0; unit < NR_HEAP_UNITS; unit++)
		flow[unit] += amount->of[unit];
}

static void hold(struct heap_replay *replay, const struct held_allocation *held, bool is_new)
{
	struct heap_account *account = account_to_change(replay, held->site);
	struct heap_flow *flow = present_flow(replay, held->site, &(struct heap_flow){ 0 });
	struct heap_amount amount = amount_of(&held->allocation);

	heap_amount__add(&account->held, &amount);
	replay->held_bytes += amount.of[HEAP_BYTES];
	for (size_t unit = 0; unit < NR_HEAP_UNITS; unit++)
		flow->growth[unit] += amount.of[unit];
	if (is_new)
		count(replay, &amount, &account->allocated, flow->allocated);
}

static void release(struct heap_replay *replay, const struct held_allocation *held,
		    enum heap_change_kind cause)
{
	struct heap_account *account = account_to_change(replay, held->site);
	struct heap_flow *flow = present_flow(replay, held->site, &(struct heap_flow){ 0 });
	struct heap_amount amount = amount_of(&held->allocation);

	heap_amount__subtract(&account->held, &amount);
	replay->held_bytes -= amount.of[HEAP_BYTES];
	for (size_t unit = 0; unit < NR_HEAP_UNITS; unit++)
		flow->growth[unit] -= amount.of[unit];
	if (cause == HEAP_FREED_AT_ONCE)
		count(replay, &amount, &account->temporary, flow->temporary);
	else if (cause == HEAP_EXITED)
		heap_amount__add(&account->leaked, &amount);
}

void heap_replay__allocate(struct heap_replay *replay, s32 pid, u32 site,
			   const struct heap_allocation *allocation)
{
	struct heap_process *process = map__at(&replay->processes, pid);
	struct held_allocation *held = map__at(&process->held, allocation->id);

	vector__resize(&replay->accounts, MAX(replay->accounts.count, (size_t)site + 1));
	if (held->allocation.size)
		return;
	*held = (struct held_allocation){ .site = site, .allocation = *allocation };
	hold(replay, held, !(allocation->flags & HEAP_IS_CARRIED));
}

/* What is left of a mapping had the same chance of being sampled as all of it. */
static void shrink(struct heap_allocation *allocation, u64 bytes)
{
	u64 size = (u64)((unsigned __int128)allocation->size * bytes / allocation->bytes);

	allocation->size = MAX(size, 1);
	allocation->bytes = bytes;
}

static void free_allocation(struct heap_replay *replay, struct heap_process *process,
			    const struct heap_change *change)
{
	struct held_allocation *held = map__find(&process->held, change->id);

	if (!held)
		return;
	release(replay, held, change->kind);
	if (change->kind == HEAP_SHRUNK && change->bytes < held->allocation.bytes) {
		shrink(&held->allocation, held->allocation.bytes - change->bytes);
		hold(replay, held, false);
	} else {
		map__remove(&process->held, change->id);
	}
}

static void set_resident(struct heap_replay *replay, struct heap_process *process,
			 struct resident_memory resident)
{
	struct resident_memory *sum = &replay->summary.resident;

	sum->anonymous_bytes += resident.anonymous_bytes - process->resident.anonymous_bytes;
	sum->file_bytes += resident.file_bytes - process->resident.file_bytes;
	process->resident = resident;
}

static void end_process(struct heap_replay *replay, s32 pid, enum heap_change_kind cause)
{
	struct heap_process *process = map__at(&replay->processes, pid);

	vector__for_each(held, &process->held)
		release(replay, &held->value, cause);
	replay->summary.has_exits |= cause == HEAP_EXITED;
	set_resident(replay, process, (struct resident_memory){ 0 });
	map__free(&process->held);
	map__remove(&replay->processes, pid);
}

void heap_replay__change(struct heap_replay *replay, s32 pid, const struct heap_change *change)
{
	struct heap_process *process = map__find(&replay->processes, pid);

	if (change->kind == HEAP_RESIDENT)
		set_resident(replay, map__at(&replay->processes, pid),
			     (struct resident_memory){ .anonymous_bytes = change->anonymous_bytes,
						       .file_bytes = change->file_bytes });
	else if (change->kind == HEAP_EXITED || change->kind == HEAP_REPLACED)
		end_process(replay, pid, change->kind);
	else if (process)
		free_allocation(replay, process, change);
}

struct heap_amount heap_replay__amount(const struct heap_replay *replay, u32 site,
				       enum heap_view view)
{
	const struct heap_account *account = &replay->accounts.data[site];
	struct heap_amount live = account->held;

	switch (view) {
	case HEAP_LIVE:
		if (!replay->summary.is_cut_short)
			heap_amount__add(&live, &account->leaked);
		return live;
	case HEAP_PEAK:
		return account->peak_number == replay->nr_peaks ? account->at_peak : account->held;
	case HEAP_ALLOCATED:
		return account->allocated;
	case HEAP_TEMPORARY:
		return account->temporary;
	default:
		return (struct heap_amount){ 0 };
	}
}

void heap_replay__sum_up(struct heap_replay *replay)
{
	note_level(replay, UINT64_MAX);
	for (enum heap_view view = HEAP_LIVE; view < NR_HEAP_VIEWS; view++) {
		struct heap_amount *sum = &replay->summary.of_view[view];

		*sum = (struct heap_amount){ 0 };
		for (u32 site = 0; site < replay->accounts.count; site++) {
			struct heap_amount amount = heap_replay__amount(replay, site, view);

			heap_amount__add(sum, &amount);
		}
	}
}

/* As a profile's samples fade: see profile__decay(). */
static void decay(struct heap_amount *amount, double chance, unsigned short random_state[3])
{
	u64 kept = (u64)((double)amount->samples * chance + erand48(random_state));

	if (kept >= amount->samples)
		return;
	for (size_t unit = 0; unit < NR_HEAP_UNITS; unit++) {
		amount->of[unit] = amount->of[unit] / amount->samples * kept;
		amount->variance[unit] *= (double)kept / (double)amount->samples;
	}
	amount->samples = kept;
}

void heap_replay__decay(struct heap_replay *replay, double chance, unsigned short random_state[3])
{
	vector__for_each(account, &replay->accounts) {
		decay(&account->allocated, chance, random_state);
		decay(&account->temporary, chance, random_state);
		decay(&account->leaked, chance, random_state);
	}
}

bool heap_replay__uses(const struct heap_replay *replay, u32 site)
{
	for (enum heap_view view = HEAP_LIVE; view < NR_HEAP_VIEWS; view++)
		if (heap_replay__amount(replay, site, view).samples)
			return true;
	return false;
}

void heap_replay__drop_unused(struct heap_replay *replay)
{
	AUTO_VECTOR u32_vector new_sites = { 0 };
	u32 nr_kept = 0;

	for (u32 site = 0; site < replay->accounts.count; site++) {
		vector__push(&new_sites, nr_kept);
		if (heap_replay__uses(replay, site))
			replay->accounts.data[nr_kept++] = replay->accounts.data[site];
	}
	replay->accounts.count = nr_kept;
	vector__for_each(process, &replay->processes)
		vector__for_each(held, &process->value.held)
			held->value.site = new_sites.data[held->value.site];
}
