#include "util/record/addresses.h"

#include "util/data/wait.h"
#include "util/symbol/object-jit.h"
#include "util/symbol/resolve.h"

static struct stack_outline add_stack(struct sampled_addresses *addresses, struct walker *walker,
				      const struct task_view *task, const struct sample *sample)
{
	u32_vector *stack = &addresses->stack;
	enum stack_state state = walker__walk(walker, task, sample, SIZE_MAX);
	size_t nr_new = walker__keep_shared(walker, stack);

	for (size_t i = 0; i < nr_new; i++)
		stack->data[i] = sampled_addresses__add(addresses, walker->frames.data[i].frame);
	return stack_outline__of(sample->event->index, state,
				 (struct id_list){ .data = stack->data, .count = stack->count });
}

/* Notes the variable at a data address, if there is one. */
static void sampled_addresses__add_data(struct sampled_addresses *addresses,
					const struct task_view *task, u64 address)
{
	struct data_place place = data_place__at(task, address);
	struct variable variable;

	if (!object__find_variable(object_set__get(task->machine->objects, place.object), &place,
				   &variable))
		return;
	place.offset -= variable.offset;
	map__entry(&addresses->variables, place);
}

struct stack_outline sampled_addresses__add_sample(struct sampled_addresses *addresses,
						   struct walker *walker,
						   const struct task_view *task,
						   const struct sample *sample)
{
	struct stack_outline outline = { .event = sample->event->index, .state = STACK_NONE };
	u64 data = event__is_blocked(sample->event) ? wait__decode(sample).object.address
						    : sample->address;

	if (data)
		sampled_addresses__add_data(addresses, task, data);
	for (size_t i = 0; i < sample->nr_branches; i++) {
		sampled_addresses__add(addresses, frame__of_branch(task, sample->branches[i].from));
		sampled_addresses__add(addresses, frame__of_branch(task, sample->branches[i].to));
	}
	if (sample_types__have_stacks(sample->event->attr.sample_type))
		outline = add_stack(addresses, walker, task, sample);
	else
		outline.leaf = sampled_addresses__add(addresses, frame__of_sample(task, sample));
	if (frame_choice__matters(addresses->choice, task))
		outline.leaf = sampled_addresses__add(
			addresses,
			shown_frames__own_of_walked(walker, task, sample, addresses->choice).frame);
	outline.script = script_outcome__of(sample, task->machine->objects);
	return outline;
}

static void list_build_ids(const struct object_set *objects, struct header *header)
{
	header__forget_build_ids(header);
	vector__for_each(slot, &objects->objects) {
		const struct object *object = *slot;

		if (object->build_id.size)
			header__add_build_id(header, object->path, &object->build_id,
					     object__is_kernel(object));
	}
}

static void store_variables(const struct sampled_addresses *addresses, struct object *object,
			    struct strbuf *names)
{
	AUTO_VECTOR data_places places = { 0 };

	vector__for_each(variable, &addresses->variables)
		if (variable->key.object == object->id)
			vector__push(&places, variable->key);
	if (places.count)
		object__store_variables(object, &places, names);
}

static void store_object(const struct sampled_addresses *addresses,
			 const struct naming_options *options, const struct resolve_job *job,
			 struct strbuf *names)
{
	struct object *object = job->object;
	SCOPED(strbuf) key = { 0 };

	object__key(object, &key);

	size_t start = stored__begin_object(names, &key);

	object->operations->store_names(object, &job->places, names);
	store_variables(addresses, object, names);
	if (options->add_extra && job->places.count)
		options->add_extra(options->context, object, &job->places, names);
	stored__end(names, start);
}

void sampled_addresses__store_names(const struct sampled_addresses *addresses,
				    const struct naming_options *options, struct header *header,
				    outlined_frames *found)
{
	SCOPED(resolve_jobs) jobs = { 0 };
	struct strbuf names = { 0 };

	if (options->objects->is_live)
		object_set__read_jit_code(options->objects);
	vector__for_each(entry, &addresses->frames) {
		struct object *object = object_set__get(options->objects, entry->key.object);

		resolve_jobs__add(
			&jobs, object,
			(struct place){
				.offset = entry->key.offset,
				.load = object__load_at(object, entry->key.offset, UINT64_MAX),
				.tag = (u32)vector__index(&addresses->frames, entry) });
	}
	vector__for_each(variable, &addresses->variables)
		map__at(&jobs.by_object, variable->key.object)->object =
			object_set__get(options->objects, variable->key.object);
	resolve_jobs__run(&jobs, options->pool, false);

	if (found)
		vector__resize(found, addresses->frames.count);
	vector__for_each(entry, &jobs.by_object) {
		const struct resolve_job *job = &entry->value;

		if (job->object->operations->store_names)
			store_object(addresses, options, job, &names);
		vector__for_each(place, &job->places)
			if (found)
				found->data[place->tag] = (struct outlined_frame){
					.object = job->object,
					.name = place->name,
					.is_mark = frame__is_mark(
						&addresses->frames.data[place->tag].key),
				};
	}
	strbuf__exit(&header->names);
	header->names = names;
	feature_set__add(&header->features, FEATURE_PROF_NAMES);
	list_build_ids(options->objects, header);
}

void sampled_addresses__exit(struct sampled_addresses *addresses)
{
	map__free(&addresses->frames);
	map__free(&addresses->variables);
	vector__free(&addresses->stack);
}
