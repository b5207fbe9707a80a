#include "util/hist/profile.h"

struct translation {
	u32_vector frames, stacks, tuples; /* the new id + 1, or 0 until it is needed */
	u32_vector tallies;
};

static void translate_frames(struct profile *to, const struct profile *from, u32 stack,
			     struct translation *ids, u32_vector *out)
{
	struct id_list frames = interner__ids(&from->stacks, stack);
	u32 *translated = vector__extend(out, frames.count);

	for (size_t i = 0; i < frames.count; i++) {
		u32 *frame = &ids->frames.data[frames.data[i]];

		if (!*frame)
			*frame =
				map__intern(&to->frames, *profile__frame(from, frames.data[i])) + 1;
		translated[i] = *frame - 1;
	}
}

/* Only those that have samples. */
static void translate_stacks(struct profile *to, const struct profile *from,
			     struct translation *ids)
{
	SCOPED(id_group) group = { 0 };
	u32 grouped[FULL_GROUP];

	vector__for_each(tally, &from->tallies)
		ids->stacks.data[tally->key.stack] |= tally->value.samples != 0;
	for (u32 stack = 0; stack < ids->stacks.count; id_group__clear(&group)) {
		for (; stack < ids->stacks.count && group.lists.count < FULL_GROUP; stack++) {
			size_t start = group.ids.count;

			if (!ids->stacks.data[stack])
				continue;
			translate_frames(to, from, stack, ids, &group.ids);
			grouped[id_group__end_list(&group, start)] = stack;
		}
		interner__add_group(&to->stacks, &group);
		for (size_t i = 0; i < group.lists.count; i++)
			ids->stacks.data[grouped[i]] = group.lists.data[i].id + 1;
	}
}

static u32 translate_tuple(struct profile *to, const struct profile *from, u32 tuple,
			   struct translation *ids)
{
	const struct interned *stored = &from->tuples.items.data[tuple];

	if (!ids->tuples.data[tuple])
		ids->tuples.data[tuple] =
			interner__add(&to->tuples, stored->bytes, stored->size) + 1;
	return ids->tuples.data[tuple] - 1;
}

void profile__add(struct profile *profile, const struct profile *other)
{
	struct translation ids = { 0 };

	vector__resize(&ids.frames, other->frames.count);
	vector__resize(&ids.stacks, other->stacks.items.count);
	vector__resize(&ids.tuples, other->tuples.items.count);
	vector__resize(&ids.tallies, other->tallies.count);
	translate_stacks(profile, other, &ids);
	vector__for_each(tally, &other->tallies) {
		if (!tally->value.samples)
			continue;
		tally->key.stack = ids.stacks.data[tally->key.stack] - 1;
		tally->key.fields = translate_tuple(profile, other, tally->key.fields, &ids);
	}
	vector__for_each(tally, &other->tallies) {
		size_t old_id = vector__index(&other->tallies, tally);

		if (old_id + FULL_GROUP < other->tallies.count)
			map__prefetch_slot(&profile->tallies, &tally[FULL_GROUP].key);
		if (!tally->value.samples)
			continue;

		u32 id = map__intern(&profile->tallies, tally->key);

		weight__add(&profile->tallies.data[id].value, tally->value);
		weight_matrix__add(&profile->extra_weights, profile->layout, id,
				   &other->extra_weights, old_id);
		ids.tallies.data[old_id] = id;
	}
	vector__for_each(moment, &other->timeline)
		vector__push(&profile->timeline, { .time_ns = moment->time_ns,
						   .period = moment->period,
						   .tally = ids.tallies.data[moment->tally],
						   .is_sum = moment->is_sum });

	vector__free(&ids.frames);
	vector__free(&ids.stacks);
	vector__free(&ids.tuples);
	vector__free(&ids.tallies);
}

void profile__absorb(struct profile *profile, struct profile *other)
{
	profile__add(profile, other);
	profile__exit(other);
}

void profile__compact(struct profile *profile)
{
	struct profile old = *profile;

	profile__init(profile, old.layout);
	profile__absorb(profile, &old);
}

/* Rounding at random keeps shares true, and lets rare stacks go in the end. */
void profile__decay(struct profile *profile, double chance, unsigned short random_state[3])
{
	vector__for_each(tally, &profile->tallies) {
		struct weight *weight = &tally->value;
		u64 kept = (u64)((double)weight->samples * chance + erand48(random_state));

		weight_matrix__scale(&profile->extra_weights, profile->layout,
				     vector__index(&profile->tallies, tally),
				     (double)kept / (double)weight->samples);
		*weight = (struct weight){ .period = (u64)((double)weight->period /
							   (double)weight->samples * (double)kept),
					   .samples = kept };
	}
	profile__compact(profile);
}

void profile__exit(struct profile *profile)
{
	map__free(&profile->frames);
	interner__exit(&profile->stacks);
	interner__exit(&profile->tuples);
	vector__free(&profile->extra_weights);
	map__free(&profile->tallies);
	vector__free(&profile->timeline);
}
