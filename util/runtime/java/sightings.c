#include "util/runtime/java/sightings.h"

/* In case something is freed that is not counted. */
#define REREAD_NS NSEC_PER_SEC
/* Samples come nearly in order, so none will ask for what ended this much earlier. */
#define FORGET_NS (2 * NSEC_PER_SEC)
#define UNUSED_NS (10 * NSEC_PER_SEC)
#define LEAST_TO_DROP (16 * MIB)
/* No real process comes near it. */
#define MOST_HELD (1024 * MIB)

void sightings__start(struct sightings *sightings)
{
	sightings->has_count = sightings->source->read_count(sightings->context, &sightings->count);
}

static void recount(struct sightings *sightings)
{
	u64 before_ns = sightings->source->now_ns(sightings->context), count;

	sightings->is_count_current = sightings->source->read_count(sightings->context, &count);
	if (!sightings->is_count_current)
		return;
	if (count != sightings->count)
		sightings->count_from_ns = sightings->source->now_ns(sightings->context);
	sightings->has_count = true;
	sightings->count = count;
	sightings->count_until_ns = before_ns;
}

static void note_survival(const struct sightings *sightings, struct sighting *sighting)
{
	if (sightings->has_count && sighting->used_ns &&
	    sighting->used_ns >= sightings->count_from_ns)
		sighting->alive_ns = MAX(sighting->alive_ns, sightings->count_until_ns);
}

static void retire(struct sightings *sightings, size_t index)
{
	struct sighting *sighting = vector__push(&sightings->past, sightings->present.data[index]);

	note_survival(sightings, sighting);
	sighting->until_ns =
		sighting->alive_ns + (sightings->is_count_current ? 0 : SIGHTING_GRACE_NS);
	vector__splice(&sightings->present, index, 1, 0);
}

static void *find_in_past(struct sightings *sightings, u64 address, u64 when)
{
	vector__for_each(sighting, &sightings->past)
		if (address >= sighting->start && address < sighting->end &&
		    when >= sighting->from_ns && when <= sighting->until_ns)
			return sighting->item;
	return NULL;
}

/* Keeps those that have been used, or else believed, since a time. */
static void keep_recent(struct sightings *sightings, sighting_vector *all, u64 since_ns)
{
	size_t nr_kept = 0;

	vector__for_each(sighting, all) {
		if (MAX(sighting->used_ns, sighting->until_ns) >= since_ns) {
			all->data[nr_kept++] = *sighting;
		} else {
			sightings->size -= sighting->size;
			sightings->source->release(sighting->item);
		}
	}
	all->count = nr_kept;
}

/* What is dropped is read again if it comes back. */
static void make_room(struct sightings *sightings, u64 when)
{
	keep_recent(sightings, &sightings->past, when - MIN(when, FORGET_NS));
	if (sightings->size < MIN(2 * sightings->kept_size + LEAST_TO_DROP, MOST_HELD))
		return;
	keep_recent(sightings, &sightings->present, when - MIN(when, UNUSED_NS));
	sightings->kept_size = sightings->size;
}

static struct sighting *add(struct sightings *sightings, struct sighting found)
{
	size_t rank = vector__rank(&sightings->present, start, found.end - 1);

	found.from_ns = found.read_ns - MIN(found.read_ns, SIGHTING_GRACE_NS);
	while (rank && sightings->present.data[rank - 1].end > found.start) {
		retire(sightings, --rank);
		vector__last(&sightings->past)->until_ns = vector__last(&sightings->past)->alive_ns;
		found.from_ns = found.read_ns;
	}
	if (sightings->is_count_current)
		found.from_ns = sightings->count_from_ns;

	struct sighting *added = vector__splice(&sightings->present, rank, 0, 1);

	*added = found;
	sightings->size += found.size;
	return added;
}

static bool may_have_returned(const struct sightings *sightings, const struct sighting *sighting)
{
	u64 fastest_ns = sightings->source->fastest_return_ns;

	return fastest_ns && sighting->count != sightings->count &&
	       sighting->alive_ns + fastest_ns < sightings->count_until_ns;
}

/* The count is read last, so that it covers the time of reading too. */
static bool read_now(struct sightings *sightings, u64 address, u64 identity, struct sighting *found)
{
	u64 now_ns = sightings->source->now_ns(sightings->context);

	*found = (struct sighting){ .read_ns = now_ns, .alive_ns = now_ns };

	bool is_there = sightings->source->read(sightings->context, address, identity, found);

	recount(sightings);
	found->count = sightings->count;
	return is_there;
}

static struct sighting *read_again(struct sightings *sightings, u64 address)
{
	struct sighting *known = vector__find_range(&sightings->present, address), found;
	bool is_there = read_now(sightings, address, known ? known->identity : 0, &found);

	if (is_there && known && found.identity == known->identity) {
		if (!may_have_returned(sightings, known)) {
			known->read_ns = known->alive_ns = found.read_ns;
			known->count = found.count;
			return known;
		}
		is_there = read_now(sightings, address, 0, &found);
	}
	if (!is_there && known)
		retire(sightings, vector__index(&sightings->present, known));
	return is_there ? add(sightings, found) : NULL;
}

void *sightings__find(struct sightings *sightings, u64 address, u64 when)
{
	struct sighting *sighting = vector__find_range(&sightings->present, address);

	if (when > sightings->count_until_ns)
		recount(sightings);
	if (sighting)
		note_survival(sightings, sighting);
	if (!sighting || when > MIN(sighting->alive_ns, sighting->read_ns + REREAD_NS)) {
		make_room(sightings, when);
		sighting = sightings->size < MOST_HELD ? read_again(sightings, address) : NULL;
	}
	if (!sighting || when < sighting->from_ns)
		return find_in_past(sightings, address, when);
	sighting->used_ns = MAX(sighting->used_ns, when);
	return sighting->item;
}

void *sightings__read(struct sightings *sightings, u64 address)
{
	const struct sighting *sighting =
		sightings->size < MOST_HELD ? read_again(sightings, address) : NULL;

	return sighting ? sighting->item : NULL;
}

void sightings__exit(struct sightings *sightings)
{
	keep_recent(sightings, &sightings->present, UINT64_MAX);
	keep_recent(sightings, &sightings->past, UINT64_MAX);
	vector__free(&sightings->present);
	vector__free(&sightings->past);
}
