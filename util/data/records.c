#include "util/data/records.h"

#include <limits.h>
#include <sys/mman.h>

static const struct {
	const char *name;
	u8 least_body_size;
} types[NR_RECORD_TYPES] = {
	[PERF_RECORD_MMAP] = { .name = "MMAP", .least_body_size = 33 },
	[PERF_RECORD_LOST] = { .name = "LOST", .least_body_size = 16 },
	[PERF_RECORD_COMM] = { .name = "COMM", .least_body_size = 9 },
	[PERF_RECORD_EXIT] = { .name = "EXIT", .least_body_size = 16 },
	[PERF_RECORD_THROTTLE] = { .name = "THROTTLE" },
	[PERF_RECORD_UNTHROTTLE] = { .name = "UNTHROTTLE" },
	[PERF_RECORD_FORK] = { .name = "FORK", .least_body_size = 16 },
	[PERF_RECORD_READ] = { .name = "READ", .least_body_size = 16 },
	[PERF_RECORD_SAMPLE] = { .name = "SAMPLE" },
	[PERF_RECORD_MMAP2] = { .name = "MMAP2", .least_body_size = 65 },
	[PERF_RECORD_AUX] = { .name = "AUX" },
	[PERF_RECORD_ITRACE_START] = { .name = "ITRACE_START" },
	[PERF_RECORD_LOST_SAMPLES] = { .name = "LOST_SAMPLES", .least_body_size = 8 },
	[PERF_RECORD_SWITCH] = { .name = "SWITCH" },
	[PERF_RECORD_SWITCH_CPU_WIDE] = { .name = "SWITCH_CPU_WIDE", .least_body_size = 8 },
	[PERF_RECORD_NAMESPACES] = { .name = "NAMESPACES" },
	[PERF_RECORD_KSYMBOL] = { .name = "KSYMBOL", .least_body_size = 17 },
	[PERF_RECORD_BPF_EVENT] = { .name = "BPF_EVENT" },
	[PERF_RECORD_CGROUP] = { .name = "CGROUP" },
	[PERF_RECORD_TEXT_POKE] = { .name = "TEXT_POKE" },
	[PERF_RECORD_AUX_OUTPUT_HW_ID] = { .name = "AUX_OUTPUT_HW_ID" },
	[RECORD_CALLCHAIN_DEFERRED] = { .name = "CALLCHAIN_DEFERRED", .least_body_size = 16 },
	[RECORD_ATTR] = { .name = "ATTR" },
	{ .name = "EVENT_TYPE" },
	{ .name = "TRACING_DATA" },
	{ .name = "BUILD_ID" },
	{ .name = "FINISHED_ROUND" },
	{ .name = "ID_INDEX" },
	{ .name = "AUXTRACE_INFO" },
	{ .name = "AUXTRACE" },
	{ .name = "AUXTRACE_ERROR" },
	{ .name = "THREAD_MAP" },
	{ .name = "CPU_MAP" },
	{ .name = "STAT_CONFIG" },
	{ .name = "STAT" },
	{ .name = "STAT_ROUND" },
	{ .name = "EVENT_UPDATE" },
	{ .name = "TIME_CONV" },
	{ .name = "FEATURE" },
	{ .name = "COMPRESSED" },
	{ .name = "FINISHED_INIT" },
	{ .name = "COMPRESSED2" },
	{ .name = "BPF_METADATA" },
};

const char *record__type_name(u32 type)
{
	return type < NR_RECORD_TYPES ? types[type].name : NULL;
}

bool record__is_complete(const struct record *record)
{
	return record->size >= sizeof(*record) + types[record->type].least_body_size;
}

struct task_record task_record__decode(const struct record *record)
{
	struct cursor body = record__body(record);
	struct task_record task = { 0 };

	cursor__copy(&body, &task, MIN(sizeof(task), cursor__left(&body)));
	return task;
}

struct comm_record comm_record__decode(const struct record *record)
{
	struct cursor body = record__body(record);
	struct comm_record comm = { 0 };

	comm.pid = cursor__s32(&body);
	comm.tid = cursor__s32(&body);
	comm.name = cursor__str(&body);
	if (record->misc & MISC_COMM_HAS_ARGUMENTS) {
		cursor__bytes(&body, -(strlen(comm.name) + 1) % sizeof(u64));
		comm.arguments = cursor__str(&body);
	}
	return comm;
}

static void decode_file_identity(struct map_record *map, struct cursor *body, u16 misc)
{
	if (misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
		u8 size = (u8)cursor__u32(body);

		map->build_id = build_id__from(cursor__bytes(body, BUILD_ID_MAX_SIZE), size);
		return;
	}
	map->major = cursor__u32(body);
	map->minor = cursor__u32(body);
	map->inode = cursor__u64(body);
	cursor__u64(body); /* the inode's generation */
}

struct map_record map_record__decode(const struct record *record)
{
	struct cursor body = record__body(record);
	struct map_record map = { .in_kernel = record__cpumode(record) == PERF_RECORD_MISC_KERNEL };

	map.pid = cursor__s32(&body);
	map.tid = cursor__s32(&body);
	map.start = cursor__u64(&body);
	map.length = cursor__u64(&body);
	map.file_offset = cursor__u64(&body);
	if (record->type == PERF_RECORD_MMAP2) {
		decode_file_identity(&map, &body, record->misc);
		map.protection = cursor__u32(&body);
		map.flags = cursor__u32(&body);
	}
	/* Some writers leave the protection out. */
	if (!map.protection)
		map.protection =
			PROT_READ | (record->misc & PERF_RECORD_MISC_MMAP_DATA ? 0 : PROT_EXEC);
	map.path = cursor__str(&body);
	return map;
}

struct ksymbol_record ksymbol_record__decode(const struct record *record)
{
	struct cursor body = record__body(record);
	struct ksymbol_record symbol;

	symbol.start = cursor__u64(&body);
	symbol.length = cursor__u32(&body);
	cursor__u16(&body); /* the kind of code */
	symbol.removed = cursor__u16(&body) & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER;
	symbol.name = cursor__str(&body);
	return symbol;
}

struct read_record read_record__decode(const struct record *record)
{
	struct read_record read = { .values = record__body(record) };

	read.pid = cursor__s32(&read.values);
	read.tid = cursor__s32(&read.values);
	return read;
}

bool read_record__copy_details(const struct record *record, const struct event *event,
			       void *details, size_t size)
{
	struct cursor rest = read_record__decode(record).values;

	counter_values__decode(&rest, event->attr.read_format, NULL);
	cursor__copy(&rest, details, size);
	return !rest.overrun;
}

struct cursor sample__details(const struct sample *sample)
{
	const u8 *end = (const u8 *)sample->record + sample->record->size;

	return sample->event->chain_offset && sample->chain
		       ? cursor__over(sample->chain_end, (size_t)(end - sample->chain_end))
		       : cursor__over(NULL, 0);
}

u64 lost_record__count(const struct record *record)
{
	struct cursor body = record__body(record);

	if (record->type == PERF_RECORD_LOST)
		cursor__u64(&body); /* the event's id */
	return cursor__u64(&body);
}

size_t record__begin(struct strbuf *out, u32 type, u16 misc)
{
	struct record header = { .type = type, .misc = misc };

	strbuf__add(out, &header, sizeof(header));
	return out->count - sizeof(header);
}

void record__end(struct strbuf *out, size_t start)
{
	((struct record *)(out->data + start))->size = (u16)(out->count - start);
}

void record__add_string(struct strbuf *out, const char *text, size_t alignment)
{
	size_t length = strnlen(text, PATH_MAX - 1);

	strbuf__add(out, text, length);
	strbuf__fill(out, 0, alignment - length % alignment);
}

static void finish(const struct record_builder *builder, size_t start)
{
	trailer__encode(builder->event, &builder->trailer, builder->out);
	record__end(builder->out, start);
}

static size_t begin_for_task(struct strbuf *out, u32 type, u16 misc, s32 pid, s32 tid)
{
	size_t start = record__begin(out, type, misc);

	strbuf__add_u32(out, (u32)pid);
	strbuf__add_u32(out, (u32)tid);
	return start;
}

void record_builder__add(const struct record_builder *builder, u32 type, u16 misc, const void *body,
			 size_t size)
{
	size_t start = record__begin(builder->out, type, misc);

	strbuf__add(builder->out, body, size);
	finish(builder, start);
}

void record_builder__add_comm(const struct record_builder *builder, const struct comm_record *comm,
			      u16 misc)
{
	size_t start = begin_for_task(builder->out, PERF_RECORD_COMM,
				      misc | (comm->arguments ? MISC_COMM_HAS_ARGUMENTS : 0),
				      comm->pid, comm->tid);

	record__add_string(builder->out, comm->name, sizeof(u64));
	if (comm->arguments) {
		size_t length = strnlen(comm->arguments, LONGEST_ARGUMENTS);

		strbuf__add(builder->out, comm->arguments, length);
		strbuf__fill(builder->out, 0, sizeof(u64) - length % sizeof(u64));
	}
	finish(builder, start);
}

static void encode_file_identity(const struct map_record *map, struct strbuf *out)
{
	if (map->build_id.size) {
		strbuf__add_u32(out, map->build_id.size);
		strbuf__add(out, map->build_id.bytes, BUILD_ID_MAX_SIZE);
		return;
	}
	strbuf__add_u32(out, map->major);
	strbuf__add_u32(out, map->minor);
	strbuf__add_u64(out, map->inode);
	strbuf__add_u64(out, 0);
}

void record_builder__add_map(const struct record_builder *builder, const struct map_record *map)
{
	struct strbuf *out = builder->out;
	u16 misc = (map->in_kernel ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER) |
		   (map->build_id.size ? PERF_RECORD_MISC_MMAP_BUILD_ID : 0) |
		   (map->protection & PROT_EXEC ? 0 : PERF_RECORD_MISC_MMAP_DATA);
	size_t start = begin_for_task(out, PERF_RECORD_MMAP2, misc, map->pid, map->tid);

	strbuf__add_u64(out, map->start);
	strbuf__add_u64(out, map->length);
	strbuf__add_u64(out, map->file_offset);
	encode_file_identity(map, out);
	strbuf__add_u32(out, map->protection);
	strbuf__add_u32(out, map->flags);
	record__add_string(out, map->path, sizeof(u64));
	finish(builder, start);
}

void record_builder__add_ksymbol(const struct record_builder *builder,
				 const struct ksymbol_record *symbol)
{
	size_t start = record__begin(builder->out, PERF_RECORD_KSYMBOL, 0);

	strbuf__add_u64(builder->out, symbol->start);
	strbuf__add_u32(builder->out, symbol->length);
	strbuf__add_u32(builder->out, PERF_RECORD_KSYMBOL_TYPE_BPF);
	record__add_string(builder->out, symbol->name, sizeof(u64));
	finish(builder, start);
}

static void add_loss(const struct record_builder *builder, u64 count, u16 misc)
{
	const u64 body[] = { builder->event->ids.count ? builder->event->ids.data[0] : 0, count };

	record_builder__add(builder, PERF_RECORD_LOST, misc, body, sizeof(body));
}

void record_builder__add_lost(const struct record_builder *builder, u64 count)
{
	add_loss(builder, count, 0);
}

void record_builder__add_lost_maps(const struct record_builder *builder)
{
	add_loss(builder, 0, MISC_LOST_MAPS);
}

void record_builder__add_read(const struct record_builder *builder, s32 pid, s32 tid,
			      const struct counter_value *value, u16 misc)
{
	size_t start = begin_for_task(builder->out, PERF_RECORD_READ, misc, pid, tid);

	counter_value__encode(value, builder->event->attr.read_format, builder->out);
	finish(builder, start);
}

void record_builder__add_read_details(const struct record_builder *builder, u16 misc,
				      const void *details, size_t size)
{
	const struct event *event = builder->event;
	struct trailer trailer = builder->trailer;
	size_t start =
		begin_for_task(builder->out, PERF_RECORD_READ, misc, trailer.pid, trailer.tid);

	trailer.id = event->ids.data[0];
	counter_value__encode(&(struct counter_value){ .id = trailer.id }, event->attr.read_format,
			      builder->out);
	strbuf__add(builder->out, details, size);
	trailer__encode(event, &trailer, builder->out);
	record__end(builder->out, start);
}
