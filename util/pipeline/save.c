#include "util/pipeline/save.h"

#include "util/base/clock.h"
#include "util/data/writer.h"
#include "util/record/addresses.h"
#include "util/record/synth-machine.h"
#include "util/task/synth.h"

#include <sys/mman.h>

/* Each file gets this much room in one address space that all the processes share. */
enum {
	FILE_ROOM_BITS = 33
};

struct saver {
	const struct analysis *analysis;
	struct header header;
	struct record_builder builder;
	struct sampled_addresses addresses;
	MAP(
		struct {
			s32 pid;
			u32 object;
			u64 page;
		},
		bool) mapped;
	u64_vector chain;
};

static void saver__exit(struct saver *saver)
{
	header__exit(&saver->header);
	sampled_addresses__exit(&saver->addresses);
	map__free(&saver->mapped);
	vector__free(&saver->chain);
}

static struct error *describe_events(struct saver *saver)
{
	vector__for_each(original, &saver->analysis->session->header->events) {
		struct perf_event_attr attr =
			made_up_attr((*original)->attr.config,
				     saver->analysis->has_stacks ? PERF_SAMPLE_CALLCHAIN : 0);
		struct event *event;

		attr.type = (*original)->attr.type;
		if (!(*original)->is_internal)
			TRY(event_table__add_made_up(&saver->header.events, &attr,
						     (*original)->name, &event));
	}
	feature_set__add(&saver->header.features, FEATURE_EVENT_DESC);
	return NULL;
}

/* Writes a map record that covers the frame, once, and returns the frame's address in that map. */
static u64 map_frame(struct saver *saver, s32 pid, const struct frame *frame)
{
	const struct object *object =
		object_set__get(saver->analysis->session->objects, frame->object);
	u64 page = object__is_generated(object) ? frame->offset & ~(u64)(MIB - 1) : 0;
	u64 base = object__has_offsets(object) ? BIT(46) + ((u64)object->id << FILE_ROOM_BITS) : 0;
	struct map_record map = {
		.pid = object__is_kernel(object) ? NO_TASK : pid,
		.tid = pid,
		.start = base ?: page ?: object->start,
		.length = base ? BIT(FILE_ROOM_BITS) : page ? MIB : object->end - object->start,
		.protection = PROT_READ | PROT_EXEC,
	};
	bool *is_mapped =
		map__at(&saver->mapped, { .pid = map.pid, .object = object->id, .page = page });

	if (!*is_mapped && object->kind != OBJECT_UNKNOWN)
		object__synthesize_map(object, map, &saver->builder);
	*is_mapped = true;
	return base + frame->offset;
}

static void add_unsampled(const struct saver *saver, const struct tally_key *key,
			  const struct task_fields *task, struct weight weight)
{
	u64 time_ns = saver->builder.trailer.time_ns;
	struct record_builder builder = {
		.out = saver->builder.out,
		.event = saver->header.events.data[key->event],
		.trailer = { .time_ns = time_ns,
			     .pid = task->pid,
			     .tid = task->tid,
			     .cpu = task->cpu },
	};

	record_builder__add_coverage(
		&builder, (struct coverage_record){ .since_ns = time_ns,
						    .period = weight.period / weight.samples,
						    .nr_samples = (u32)weight.samples,
						    .kind = tally_key__time_kind(key) });
}

static void add_tally(struct saver *saver, const struct tally_key *key, struct weight weight)
{
	const struct analysis *analysis = saver->analysis;
	struct id_list frames = interner__ids(&analysis->profile.stacks, key->stack);
	struct task_fields task =
		task_fields__of(&analysis->layout, profile__tuple(&analysis->profile, key));
	struct comm_buffer buffer;
	u64_vector *chain = &saver->chain;

	saver->builder.trailer.time_ns++;
	record_builder__add_comm(
		&saver->builder,
		&(struct comm_record){
			.pid = task.pid,
			.tid = task.tid,
			.name = machine__comm(analysis->session->machine, task.comm, &buffer) },
		0);
	if (tally_key__time_kind(key) != TIME_SAMPLED) {
		add_unsampled(saver, key, &task, weight);
		return;
	}
	chain->count = 0;
	for (size_t i = 0; i < frames.count; i++) {
		const struct frame *frame = profile__frame(&analysis->profile, frames.data[i]);

		if (frame__is_mark(frame))
			continue;
		/* A marker before each address says that it is exact. */
		vector__push(chain, object__is_kernel(object_set__get(analysis->session->objects,
								      frame->object))
					    ? PERF_CONTEXT_KERNEL
					    : PERF_CONTEXT_USER);
		vector__push(chain, map_frame(saver, task.pid, frame));
		sampled_addresses__add(&saver->addresses, *frame);
	}

	if (!chain->count) /* it has nothing but a mark */
		vector__append(chain, ((u64[]){ PERF_CONTEXT_USER, 0 }), 2);

	struct sample sample = {
		.event = saver->header.events.data[key->event],
		.ip = chain->data[1],
		.time_ns = saver->builder.trailer.time_ns,
		.period = weight.period / weight.samples,
		.pid = task.pid,
		.tid = task.tid,
		.cpu = task.cpu,
		.chain = chain->data,
		.chain_length = MIN(chain->count, LONGEST_MADE_UP_CHAIN),
	};
	u16 mode = chain->data[0] == PERF_CONTEXT_KERNEL ? PERF_RECORD_MISC_KERNEL
							 : PERF_RECORD_MISC_USER;

	for (u64 i = 0; i < weight.samples; i++)
		sample__encode(&sample, mode | (u16)(key->stack_state << STACK_STATE_SHIFT),
			       saver->builder.out);
}

struct error *analysis__save(const struct analysis *analysis, const char *path, char **saved_path)
{
	SCOPED(saver) saver = { .analysis = analysis };
	SCOPED(output) output = { 0 };

	if (analysis->heap)
		return error__new(
			"A heap profile cannot be saved from here: use `prof record --heap`.");
	TRY(describe_events(&saver));
	synth__environment(&saver.header, (char *[]){ "prof", "top", NULL });
	TRY(output__create(&output, &(struct output_options){ .path = path,
							      .kind = OUTPUT_NEW_RECORDING,
							      .mode = 0600 }));

	AUTO(writer) *writer = writer__new(&output, &saver.header, 0);

	saver.builder = (struct record_builder){
		.out = writer__records(writer),
		.event = saver.header.events.data[0],
		.trailer.time_ns = clock__now_ns(),
	};
	TRY(writer__begin(writer));
	vector__for_each(tally, &analysis->profile.tallies) {
		add_tally(&saver, &tally->key, tally->value);
		TRY(writer__flush_if_full(writer));
	}
	sampled_addresses__store_names(
		&saver.addresses,
		&(struct naming_options){ .objects = analysis->session->objects,
					  .pool = analysis->session->pool },
		&saver.header, NULL);
	TRY(writer__finish(writer));
	TRY(output__put_in_place(&output));
	*saved_path = xstrdup(output.path);
	return NULL;
}
