#include "util/hist/retally.h"

void retally__init(struct retally *retally, struct profile *profile)
{
	struct profile old = *profile;

	*profile = (struct profile){ .layout = old.layout,
				     .frames = old.frames,
				     .stacks = old.stacks,
				     .tuples = old.tuples };
	*retally = (struct retally){ .profile = profile,
				     .old = { .layout = old.layout,
					      .tallies = old.tallies,
					      .extra_weights = old.extra_weights,
					      .timeline = old.timeline } };
}

void retally__exit(struct retally *retally)
{
	profile__exit(&retally->old);
	vector__free(&retally->values);
	vector__free(&retally->stack);
}

static u32 intern_values(struct retally *retally)
{
	return interner__add(&retally->profile->tuples, retally->values.data,
			     retally->values.count * sizeof(u64));
}

struct tally_key retally__make_key(struct retally *retally, const struct sample_view *view,
				   struct frame frame)
{
	struct profile *profile = retally->profile;
	const sort_keys *fields = &profile->layout->fields;
	struct sample_view with_tuple = *view;
	u32 frame_id = map__intern(&profile->frames, frame);

	with_tuple.tuple = &retally->values;
	vector__resize(&retally->values, fields->count);
	for (size_t i = 0; i < fields->count; i++) {
		u64 value = fields->data[i]->extract(&with_tuple); /* which may move the tuple */

		retally->values.data[i] = value;
	}
	return (struct tally_key){
		.event = view->sample->event->index,
		.stack = interner__add(&profile->stacks, &frame_id, sizeof(frame_id)),
		.fields = intern_values(retally),
		.stack_state = STACK_NONE,
	};
}

void retally__set_field(struct retally *retally, struct tally_key *key,
			const struct sort_key *field, u64 value)
{
	const struct profile *profile = retally->profile;
	ssize_t position = sort_keys__find(&profile->layout->fields, field);

	if (position < 0)
		return;
	retally->values.count = 0;
	vector__append(&retally->values, profile__tuple(profile, key),
		       profile->tuples.items.data[key->fields].size / sizeof(u64));
	retally->values.data[position] = value;
	key->fields = intern_values(retally);
}

void retally__edit_stack(struct retally *retally, struct tally_key *key, struct stack_edit edit)
{
	struct profile *profile = retally->profile;
	struct id_list frames = interner__ids(&profile->stacks, key->stack);
	size_t nr_dropped = MIN(edit.nr_dropped, frames.count);

	retally->stack.count = 0;
	if (edit.inner)
		vector__push(&retally->stack, map__intern(&profile->frames, *edit.inner));
	vector__append(&retally->stack, frames.data + nr_dropped, frames.count - nr_dropped);
	if (edit.outer)
		vector__push(&retally->stack, map__intern(&profile->frames, *edit.outer));
	key->stack = interner__add_ids(&profile->stacks, &retally->stack);
}

u32 retally__add(struct retally *retally, struct tally_key key, struct weight weight)
{
	struct profile *profile = retally->profile;
	u32 tally = map__intern(&profile->tallies, key);

	weight__add(&profile->tallies.data[tally].value, weight);
	vector__resize(&profile->extra_weights,
		       profile->tallies.count * profile->layout->weights.count);
	return tally;
}

u32 retally__add_old(struct retally *retally, struct tally_key key, struct weight weight, u32 old)
{
	struct profile *profile = retally->profile;
	u32 tally = retally__add(retally, key, weight);

	weight_matrix__add(&profile->extra_weights, profile->layout, tally,
			   &retally->old.extra_weights, old);
	return tally;
}

u32 retally__add_sample(struct retally *retally, struct tally_key key,
			const struct sample_view *view)
{
	struct profile *profile = retally->profile;
	const struct tally_layout *layout = profile->layout;

	if (layout->bucket)
		retally__set_field(retally, &key, layout->bucket, layout->bucket->extract(view));

	u32 tally = retally__add(retally, key,
				 (struct weight){ .period = view->sample->period, .samples = 1 });

	retally->values.count = 0;
	vector__for_each(weight, &layout->weights)
		vector__push(&retally->values, (*weight)->extract(view));
	weight_matrix__add(&profile->extra_weights, layout, tally, &retally->values, 0);
	return tally;
}
