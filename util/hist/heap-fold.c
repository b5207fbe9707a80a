#include "util/hist/heap-fold.h"

#include "util/hist/heap-replay.h"
#include "util/hist/sort.h"

struct heap_fold {
	const struct heap_tables *tables;
	const struct event *event;
	const struct filter *filter;
	const struct machine *machine;
	struct filter site_filter; /* it lets every sample through */
	struct fold *sites;	   /* the ids of its tallies are the replay's sites */
	struct heap_replay replay;
	entry_vector entries;
	struct batch rest; /* it borrows its side-band */
};

/* `--time T` is from T on, but with `--heap live` it can only mean at T. */
static void choose_times(time_ranges *times, const time_ranges *given,
			 const struct heap_tables *tables)
{
	if (given->count == 1 && given->data->is_one_time && tables->chosen.view == HEAP_LIVE)
		vector__push(times, { .end = given->data->start });
	else
		vector__append(times, given->data, given->count);
}

struct heap_fold *heap_fold__new(const struct heap_tables *tables, const struct event *event,
				 const struct fold_options *options, const struct arch *arch,
				 const struct machine *machine, struct cfi_store *cfi,
				 struct pool *pool)
{
	struct heap_fold *fold = NEW(struct heap_fold);

	*fold = (struct heap_fold){
		.tables = tables,
		.event = event,
		.filter = options->filter,
		.machine = machine,
		.replay = { .keeps_history = options->timeline,
			    .summary.interval = event__heap_interval(event) },
	};
	fold->site_filter.frames = options->filter->frames;

	struct fold_options of_sites = *options;

	of_sites.filter = &fold->site_filter;
	of_sites.timeline = of_sites.branches = false;
	fold->sites = fold__new(&of_sites, arch, machine, cfi, pool);
	choose_times(&fold->replay.times, &options->filter->times, tables);
	return fold;
}

void heap_fold__delete(struct heap_fold *fold)
{
	if (!fold)
		return;
	fold__delete(fold->sites);
	heap_replay__exit(&fold->replay);
	vector__free(&fold->entries);
	vector__free(&fold->rest.samples);
	free(fold);
}

/* --pid and --comms say whose heap it is, so the peak is theirs. */
static bool wants_heap_of(const struct heap_fold *fold, s32 pid, s32 tid, u64 when)
{
	const struct filter *filter = fold->filter;
	struct comm_buffer buffer;

	if (filter->pids.count && !number__in_list(&filter->pids, pid))
		return false;
	if (!filter->comms.count)
		return true;

	struct task_view task = machine__view(fold->machine, pid, tid, when);

	return strlist__contains(
		&filter->comms, machine__comm(fold->machine, task_view__comm(&task, tid), &buffer));
}

static void play_allocation(struct heap_fold *fold, const struct entry *entry)
{
	struct heap_allocation allocation;
	struct sample sample;

	entry__decode(entry, &sample);
	if (heap_allocation__decode(&allocation, &sample) &&
	    filter__covers_cpu(fold->filter, sample.cpu) &&
	    wants_heap_of(fold, sample.pid, sample.tid, entry->when))
		heap_replay__allocate(&fold->replay, sample.pid, fold__add_one(fold->sites, entry),
				      &allocation);
}

static void play_change(struct heap_fold *fold, const struct entry *entry)
{
	s32 pid = trailer__decode(entry->event, entry->record).pid;
	struct heap_change change;

	if (heap_change__decode(&change, entry->event, entry->record) &&
	    (change.kind != HEAP_RESIDENT || wants_heap_of(fold, pid, pid, entry->when)))
		heap_replay__change(&fold->replay, pid, &change);
}

const struct batch *heap_fold__add(struct heap_fold *fold, const struct batch *batch)
{
	u64 latest_ns = 0;

	fold->entries.count = fold->rest.samples.count = 0;
	fold->rest.side_band = fold->tables->chosen.view ? (entry_vector){ 0 } : batch->side_band;
	vector__for_each(entry, &batch->samples) {
		latest_ns = MAX(latest_ns, entry->when);
		if (entry->counted == fold->event)
			vector__push(&fold->entries, *entry);
		else if (!fold->tables->chosen.view)
			vector__push(&fold->rest.samples, *entry);
	}
	if (!fold->tables->count)
		return &fold->rest;
	vector__for_each(entry, &batch->side_band)
		if (record__is_heap_change(entry->record))
			vector__push(&fold->entries, *entry);
	/* It is stable, so a free stays behind an allocation of the same time. */
	vector__sort_by(&fold->entries, when);
	vector__for_each(entry, &fold->entries) {
		if (!heap_replay__advance(&fold->replay, entry->when))
			break;
		(entry->record->type == PERF_RECORD_SAMPLE ? play_allocation : play_change)(fold,
											    entry);
	}
	if (fold->replay.has_begun)
		heap_replay__advance(&fold->replay, latest_ns);
	return &fold->rest;
}

/* Returns the id of a site's tally in one of the tables. */
static u32 add_tally(const struct heap_fold *fold, struct profile *made, u64 site, size_t table,
		     const struct heap_amount *amount)
{
	struct tally_key key = fold__own_profile(fold->sites)->tallies.data[site].key;
	struct heap_table shown = fold->tables->data[table];
	struct sample sample = { .event = fold->event, .period = amount->of[shown.unit] };
	struct sample_view view = { .sample = &sample, .heap = amount, .heap_unit = shown.unit };
	size_t nr_tallies = made->tallies.count;

	key.heap_table = (u8)(table + 1);

	u32 tally = map__intern(&made->tallies, key);

	if (tally == nr_tallies) {
		made->tallies.data[tally].value =
			(struct weight){ .period = sample.period, .samples = amount->samples };
		vector__for_each(weight, &made->layout->weights)
			vector__push(&made->extra_weights, (*weight)->extract(&view));
	}
	return tally;
}

static void add_moment(struct profile *made, u32 tally, u64 time_ns, u64 period)
{
	if (period)
		vector__push(&made->timeline,
			     { .time_ns = time_ns, .period = period, .tally = tally });
}

static void add_figures(const struct heap_fold *fold, struct profile *made, size_t table)
{
	const struct heap_replay *replay = &fold->replay;
	struct heap_table shown = fold->tables->data[table];

	for (u32 site = 0; site < replay->accounts.count; site++) {
		struct heap_amount amount = heap_replay__amount(replay, site, shown.view);

		if (!amount.samples)
			continue;

		u32 tally = add_tally(fold, made, site, table, &amount);

		if (replay->keeps_history && (shown.view == HEAP_LIVE || shown.view == HEAP_PEAK))
			add_moment(made, tally,
				   shown.view == HEAP_PEAK ? replay->summary.peak_ns
							   : replay->summary.last_ns,
				   amount.of[shown.unit]);
	}
}

static void add_history(const struct heap_fold *fold, struct profile *made, size_t table)
{
	/* A tally without samples would be dropped. */
	static const struct heap_amount of_growth = { .samples = 1 };
	struct heap_table shown = fold->tables->data[table];

	if (shown.view == HEAP_LIVE || shown.view == HEAP_PEAK)
		return;
	vector__for_each(cell, &fold->replay.history) {
		const u64 *flow = shown.view == HEAP_GROWTH	 ? cell->value.growth
				  : shown.view == HEAP_ALLOCATED ? cell->value.allocated
								 : cell->value.temporary;

		if (flow[shown.unit])
			add_moment(made, add_tally(fold, made, cell->key.site, table, &of_growth),
				   cell->key.start_ns, flow[shown.unit]);
	}
}

static void drop_old_tallies(struct profile *profile)
{
	bool has_any = false;

	vector__for_each(tally, &profile->tallies) {
		has_any |= tally->key.heap_table;
		if (tally->key.heap_table)
			tally->value.samples = 0;
	}
	if (has_any)
		profile__compact(profile);
}

void heap_fold__collect(struct heap_fold *fold, struct profile *profile)
{
	const struct profile *sites = fold__own_profile(fold->sites);
	struct profile made = { .layout = sites->layout,
				.frames = sites->frames,
				.stacks = sites->stacks,
				.tuples = sites->tuples };

	heap_replay__sum_up(&fold->replay);
	for (size_t table = 0; table < fold->tables->count; table++) {
		add_figures(fold, &made, table);
		add_history(fold, &made, table);
	}
	drop_old_tallies(profile);
	profile__add(profile, &made);
	map__free(&made.tallies);
	vector__free(&made.extra_weights);
	vector__free(&made.timeline);
}

const struct heap_summary *heap_fold__summary(const struct heap_fold *fold)
{
	return &fold->replay.summary;
}

void heap_fold__decay(struct heap_fold *fold, double chance, unsigned short random_state[3])
{
	struct profile *sites = fold__own_profile(fold->sites), old;

	heap_replay__decay(&fold->replay, chance, random_state);
	for (u32 site = 0; site < sites->tallies.count; site++)
		sites->tallies.data[site].value.samples = heap_replay__uses(&fold->replay, site);
	heap_replay__drop_unused(&fold->replay);
	profile__init(&old, sites->layout);
	fold__collect(fold->sites, &old);
	profile__absorb(sites, &old);
}

void heap_fold__mark_objects(const struct heap_fold *fold, bool *is_used)
{
	vector__for_each(frame, &fold__own_profile(fold->sites)->frames)
		is_used[frame->key.object] = true;
}

void heap_fold__forget_rules(struct heap_fold *fold)
{
	fold__forget_rules(fold->sites);
}
