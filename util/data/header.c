#include "util/data/header.h"

#include "util/data/records.h"

#include <sys/utsname.h>

enum {
	STRING_ALIGNMENT = 64
};

void header__forget_build_ids(struct header *header)
{
	vector__for_each(entry, &header->build_ids)
		free(entry->path);
	vector__free(&header->build_ids);
}

void header__exit(struct header *header)
{
	event_table__exit(&header->events);
	free(header->hostname);
	free(header->os_release);
	free(header->version);
	free(header->arch);
	free(header->cpu_description);
	free(header->cpuid);
	strlist__exit(&header->command_line);
	header__forget_build_ids(header);
	vector__for_each(pmu, &header->pmus)
		free(pmu->name);
	vector__free(&header->pmus);
	strbuf__exit(&header->tracing_data);
	strbuf__exit(&header->names);
}

/* Reads or writes a feature. `field` is the member of the header that the table names, if any. */
struct codec {
	void (*decode)(struct header *header, struct cursor *in, void *field, size_t size);
	void (*encode)(const struct header *header, struct strbuf *out, const void *field,
		       size_t size);
	size_t field_offset, field_size;
};

static const char *take_string(struct cursor *in)
{
	struct cursor bytes = cursor__split(in, cursor__u32(in));

	return cursor__str(&bytes);
}

static void put_string(struct strbuf *out, const char *text)
{
	size_t length = strlen(text), size = roundup(length + 1, STRING_ALIGNMENT);

	strbuf__add_u32(out, (u32)size);
	strbuf__add(out, text, length);
	strbuf__fill(out, 0, size - length);
}

static void decode_plain(struct header *header, struct cursor *in, void *field, size_t size)
{
	cursor__copy(in, field, size);
}

static void encode_plain(const struct header *header, struct strbuf *out, const void *field,
			 size_t size)
{
	strbuf__add(out, field, size);
}

static void decode_string(struct header *header, struct cursor *in, void *field, size_t size)
{
	free(*(char **)field);
	*(char **)field = text__printable(take_string(in));
}

static void encode_string(const struct header *header, struct strbuf *out, const void *field,
			  size_t size)
{
	const char *text = *(char *const *)field;

	put_string(out, text ? text : "");
}

static void decode_bytes(struct header *header, struct cursor *in, void *field, size_t size)
{
	((struct strbuf *)field)->count = 0;
	strbuf__add(field, in->at, cursor__left(in));
}

static void encode_bytes(const struct header *header, struct strbuf *out, const void *field,
			 size_t size)
{
	const struct strbuf *bytes = field;

	strbuf__add(out, bytes->data, bytes->count);
}

static void decode_list(struct header *header, struct cursor *in, void *field, size_t size)
{
	strlist__exit(field);
	for_each_counted(in)
		vector__push((struct strlist *)field, text__printable(take_string(in)));
}

static void encode_list(const struct header *header, struct strbuf *out, const void *field,
			size_t size)
{
	const struct strlist *list = field;

	strbuf__add_u32(out, (u32)list->count);
	vector__for_each(item, list)
		put_string(out, *item);
}

void header__add_build_id(struct header *header, const char *path, const struct build_id *id,
			  bool in_kernel)
{
	vector__push(&header->build_ids,
		     { .path = xstrdup(path), .id = *id, .in_kernel = in_kernel });
	feature_set__add(&header->features, FEATURE_BUILD_ID);
}

static void decode_build_id(struct header *header, u16 misc, struct cursor body)
{
	cursor__s32(&body); /* the guest's pid */

	const void *bytes = cursor__bytes(&body, BUILD_ID_MAX_SIZE);
	u8 size = (u8)cursor__u32(&body);
	struct build_id id =
		build_id__from(bytes, misc & MISC_BUILD_ID_SIZE ? size : BUILD_ID_MAX_SIZE);
	const char *path = cursor__str(&body);

	if (!body.overrun)
		header__add_build_id(header, path, &id,
				     (misc & PERF_RECORD_MISC_CPUMODE_MASK) ==
					     PERF_RECORD_MISC_KERNEL);
}

static void decode_build_ids(struct header *header, struct cursor *in, void *field, size_t size)
{
	while (cursor__left(in)) {
		struct record entry;

		cursor__copy(in, &entry, sizeof(entry));
		decode_build_id(header, entry.misc, cursor__split(in, entry.size - sizeof(entry)));
	}
}

static void encode_build_ids(const struct header *header, struct strbuf *out, const void *field,
			     size_t size)
{
	vector__for_each(entry, &header->build_ids) {
		u16 cpumode = entry->in_kernel ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER;
		size_t start = record__begin(out, 0, cpumode | MISC_BUILD_ID_SIZE);

		strbuf__add_u32(out, (u32)NO_TASK);
		strbuf__add(out, entry->id.bytes, BUILD_ID_MAX_SIZE);
		strbuf__add_u32(out, entry->id.size);
		record__add_string(out, entry->path, STRING_ALIGNMENT);
		record__end(out, start);
	}
}

static void decode_event_names(struct header *header, struct cursor *in, void *field, size_t size)
{
	const struct event_table *events = &header->events;
	u32 count = cursor__u32(in), attr_size = cursor__u32(in);

	for (u32 i = 0; i < count && !in->overrun; i++) {
		cursor__bytes(in, attr_size);

		u32 nr_ids = cursor__u32(in);
		const char *name = take_string(in);
		const void *ids = cursor__array(in, nr_ids, sizeof(u64));
		struct event *event =
			ids && nr_ids ? event_table__by_id(events, load_u64(ids)) : NULL;

		if (event || i < events->count)
			event__rename(event ? event : events->data[i], name);
	}
}

void header__encode_event_names(const struct header *header, size_t most_ids, struct strbuf *out)
{
	strbuf__add_u32(out, (u32)header->events.count);
	strbuf__add_u32(out, WRITTEN_ATTR_SIZE);
	vector__for_each(slot, &header->events) {
		const struct event *event = *slot;
		u32 nr_ids = (u32)MIN(event->ids.count, most_ids);

		strbuf__add(out, &event->attr, WRITTEN_ATTR_SIZE);
		strbuf__add_u32(out, nr_ids);
		put_string(out, event->name);
		strbuf__add(out, event->ids.data, nr_ids * sizeof(u64));
	}
}

/* AutoFDO takes the ids from here, and refuses a record that has any other. */
static void encode_event_names(const struct header *header, struct strbuf *out, const void *field,
			       size_t size)
{
	header__encode_event_names(header, SIZE_MAX, out);
}

void header__add_pmu(struct header *header, u32 type, const char *name)
{
	vector__for_each(pmu, &header->pmus)
		if (pmu->type == type)
			return;
	vector__push(&header->pmus, { .type = type, .name = xstrdup(name) });
	feature_set__add(&header->features, FEATURE_PMU_MAPPINGS);
}

static void decode_pmus(struct header *header, struct cursor *in, void *field, size_t size)
{
	for_each_counted(in) {
		u32 type = cursor__u32(in);

		vector__push(&header->pmus,
			     { .type = type, .name = text__printable(take_string(in)) });
	}
}

static void encode_pmus(const struct header *header, struct strbuf *out, const void *field,
			size_t size)
{
	strbuf__add_u32(out, (u32)header->pmus.count);
	vector__for_each(pmu, &header->pmus) {
		strbuf__add_u32(out, pmu->type);
		put_string(out, pmu->name);
	}
}

#define UNNAMED_GROUP "{anon_group}"

static void decode_groups(struct header *header, struct cursor *in, void *field, size_t size)
{
	struct event **events = header->events.data;
	size_t ungrouped = 0;

	for_each_counted(in) {
		const char *name = take_string(in);
		u32 leader = cursor__u32(in), nr_members = cursor__u32(in);

		if (leader < ungrouped || !nr_members ||
		    (u64)leader + nr_members > header->events.count) {
			cursor__fail(in);
			return;
		}
		events[leader]->nr_members = nr_members;
		free(events[leader]->group_name);
		events[leader]->group_name =
			text__equal(name, UNNAMED_GROUP) ? NULL : text__printable(name);
		for (ungrouped = leader; ungrouped < leader + nr_members; ungrouped++)
			events[ungrouped]->leader = leader;
	}
}

static void encode_groups(const struct header *header, struct strbuf *out, const void *field,
			  size_t size)
{
	u32 count = 0;

	vector__for_each(event, &header->events)
		count += (*event)->nr_members > 1;
	strbuf__add_u32(out, count);
	vector__for_each(event, &header->events) {
		if ((*event)->nr_members <= 1)
			continue;
		put_string(out, (*event)->group_name ? (*event)->group_name : UNNAMED_GROUP);
		strbuf__add_u32(out, (*event)->index);
		strbuf__add_u32(out, (*event)->nr_members);
	}
}

#define CODEC(kind)                                              \
	{                                                        \
		.decode = decode_##kind, .encode = encode_##kind \
	}
#define FIELD(kind, member)                                        \
	{                                                          \
		.decode = decode_##kind, .encode = encode_##kind,  \
		.field_offset = offsetof(struct header, member),   \
		.field_size = sizeof(((struct header *)0)->member) \
	}

static const struct codec codecs[NR_FEATURE_BITS] = {
	[FEATURE_TRACING_DATA] = FIELD(bytes, tracing_data),
	[FEATURE_BUILD_ID] = CODEC(build_ids),
	[FEATURE_HOSTNAME] = FIELD(string, hostname),
	[FEATURE_OS_RELEASE] = FIELD(string, os_release),
	[FEATURE_VERSION] = FIELD(string, version),
	[FEATURE_ARCH] = FIELD(string, arch),
	[FEATURE_NR_CPUS] = FIELD(plain, cpus),
	[FEATURE_CPU_DESC] = FIELD(string, cpu_description),
	[FEATURE_CPUID] = FIELD(string, cpuid),
	[FEATURE_TOTAL_MEM] = FIELD(plain, total_memory_kb),
	[FEATURE_CMDLINE] = FIELD(list, command_line),
	[FEATURE_EVENT_DESC] = CODEC(event_names),
	[FEATURE_BRANCH_STACK] = CODEC(plain),
	[FEATURE_PMU_MAPPINGS] = CODEC(pmus),
	[FEATURE_GROUP_DESC] = CODEC(groups),
	[FEATURE_SAMPLE_TIME] = FIELD(plain, sample_time),
	[FEATURE_CLOCKID] = FIELD(plain, clock_resolution_ns),
	[FEATURE_COMPRESSED] = FIELD(plain, compression),
	[FEATURE_CLOCK_DATA] = FIELD(plain, clock),
	[FEATURE_PROF_NAMES] = FIELD(bytes, names),
	[FEATURE_PROF_SLOW_CALLS] = CODEC(plain),
};

bool header__decode_feature(struct header *header, unsigned int feature, struct cursor payload)
{
	const struct codec *codec = &codecs[feature];

	/* A writer that could not find something out leaves its feature empty. */
	if (codec->decode && cursor__left(&payload))
		codec->decode(header, &payload, (u8 *)header + codec->field_offset,
			      codec->field_size);
	feature_set__add(&header->features, feature);
	return !payload.overrun;
}

bool header__encode_feature(const struct header *header, unsigned int feature, struct strbuf *out)
{
	const struct codec *codec = &codecs[feature];

	if (codec->encode)
		codec->encode(header, out, (const u8 *)header + codec->field_offset,
			      codec->field_size);
	return codec->encode;
}

static struct error *absorb_attr(struct header *header, struct cursor body)
{
	u32 size = cursor__left(&body) >= sizeof(u64) ? load_u32(body.at + sizeof(u32)) : 0;
	struct perf_event_attr attr = attr__decode(&body, MAX(size, PERF_ATTR_SIZE_VER0));
	struct event *event;

	if (body.overrun)
		return error__new("an event's attributes are cut short");
	TRY(event_table__add(&header->events, &attr, &event));
	while (cursor__left(&body) >= sizeof(u64))
		event_table__add_id(&header->events, event, cursor__u64(&body));
	return NULL;
}

static void absorb_update(struct header *header, struct cursor body)
{
	u64 kind = cursor__u64(&body);
	struct event *event = event_table__by_id(&header->events, cursor__u64(&body));

	if (event && kind == EVENT_UPDATE_NAME)
		event__rename(event, cursor__str(&body));
}

struct error *header__absorb(struct header *header, const struct record *record)
{
	struct cursor body = record__body(record);
	u64 feature;

	switch (record->type) {
	case RECORD_ATTR:
		return absorb_attr(header, body);
	case RECORD_FEATURE:
		/* The list ends with an empty feature whose number depends on perf's version. */
		feature = cursor__u64(&body);
		if (feature < NR_FEATURE_BITS && cursor__left(&body) &&
		    !header__decode_feature(header, (unsigned int)feature, body))
			return error__new("feature %" PRIu64 " is cut short", feature);
		break;
	case RECORD_BUILD_ID:
		decode_build_id(header, record->misc, body);
		break;
	case RECORD_EVENT_UPDATE:
		absorb_update(header, body);
		break;
	case RECORD_AUXTRACE_INFO:
		feature_set__add(&header->features, FEATURE_AUXTRACE);
		break;
	default:
		break;
	}
	return NULL;
}

bool header__is_from_this_kernel(const struct header *header)
{
	struct utsname system;

	return uname(&system) == 0 &&
	       (!header->os_release || text__equal(header->os_release, system.release)) &&
	       (!header->arch || text__equal(header->arch, system.machine));
}

struct error *header__check_clock(const struct header *header)
{
	if (header->clock.wall_ns)
		return NULL;
	return error__remedy(error__new("the recording does not say what time of day it was"),
			     "With perf, record with -k monotonic.");
}
