#include "util/hist/memory-keys.h"

#include "util/data/data-source.h"
#include "util/machine/data-place.h"
#include "util/symbol/resolve.h"

static u64 extract_source(const struct sample_view *view)
{
	return view->sample->data_source;
}

/* Samples whose sources differ only in other parts share a row. */
#define DEFINE_PART(part)                                                                   \
	static u64 resolve_##part(struct key_source *source, const struct extracted *field) \
	{                                                                                   \
		data_source__format_##part(field->value, &source->scratch);                 \
		return key_source__take_scratch(source);                                    \
	}

DEFINE_PART(operation)
DEFINE_PART(level)
DEFINE_PART(snoop)
DEFINE_PART(tlb)
DEFINE_PART(lock)
DEFINE_PART(block)

static u64 extract_latency(const struct sample_view *view)
{
	return sample__latency(view->sample);
}

static u64 extract_instruction_latency(const struct sample_view *view)
{
	return sample__instruction_latency(view->sample);
}

static void format_latency(const struct key_source *source, u64 value, struct strbuf *out)
{
	strbuf__printf(out, "%" PRIu64, value);
}

static u64 rank_longest_first(const struct key_source *source, u64 value, bool as_tie_break)
{
	return ~value;
}

static u64 extract_data_object(const struct sample_view *view)
{
	u64 address = view->sample->address;
	bool in_kernel = address__is_in_kernel(address);
	const struct span *span = task_view__find(view->task, address, in_kernel);

	return span ? span->object->id : UNKNOWN_USER_OBJECT;
}

static const char *name_of_object(const struct key_source *source, u64 id)
{
	return object_set__get(source->machine->objects, (u32)id)->name;
}

static u64 resolve_data_object(struct key_source *source, const struct extracted *field)
{
	return interner__add_str(source->strings, name_of_object(source, field->value));
}

/* It has no padding. */
struct data_address {
	struct data_place place;
	u64 address;
	u32 map_object, in_kernel_mode;
};

static u64 extract_data_address(const struct sample_view *view)
{
	struct data_address data = {
		.place = data_place__at(view->task, view->sample->address),
		.address = view->sample->address,
		.map_object = (u32)extract_data_object(view),
		.in_kernel_mode = record__cpumode(view->sample->record) == PERF_RECORD_MISC_KERNEL,
	};

	return tuple__add_bytes(view->tuple, &data, sizeof(data));
}

static struct data_address data_address_of(const struct extracted *field)
{
	struct cursor bytes = tuple__bytes(field->tuple, field->value);
	struct data_address data;

	cursor__copy(&bytes, &data, sizeof(data));
	return data;
}

static bool add_variable(struct key_source *source, const struct data_place *place,
			 struct variable *variable)
{
	struct object *object = object_set__get(source->machine->objects, place->object);
	SCOPED(arena) names = { 0 };

	if (!object__find_variable(object, place, variable))
		return false;
	strbuf__puts(&source->scratch,
		     object__name_of(object, variable->symbol, LANGUAGE_UNKNOWN, &names));
	return true;
}

/* As in perf, the mark tells the mode of the access, not whose memory it is. */
static u64 resolve_data_symbol(struct key_source *source, const struct extracted *field)
{
	struct data_address data = data_address_of(field);
	struct variable variable;

	strbuf__puts(&source->scratch, data.in_kernel_mode ? "[k] " : "[.] ");
	if (add_variable(source, &data.place, &variable))
		strbuf__printf(&source->scratch, "+0x%" PRIx64, variable.offset);
	else
		strbuf__printf(&source->scratch, "0x%016" PRIx64, data.address);
	return key_source__take_scratch(source);
}

static u64 resolve_variable(struct key_source *source, const struct extracted *field)
{
	struct data_address data = data_address_of(field);
	const char *map = name_of_object(source, data.map_object);
	struct variable variable;

	if (!add_variable(source, &data.place, &variable))
		strbuf__printf(&source->scratch, *map == '[' ? "%s" : "[%s]", map);
	return key_source__take_scratch(source);
}

static u64 extract_physical_address(const struct sample_view *view)
{
	return sample__physical_address(view->sample);
}

static void format_address(const struct key_source *source, u64 value, struct strbuf *out)
{
	strbuf__printf(out, "0x%016" PRIx64, value);
}

#define SOURCE_KEY(part)                                                                         \
	.extract = extract_source, .resolve = resolve_##part, .format = sort_key__format_string, \
	.needs_sample_type = PERF_SAMPLE_DATA_SRC
#define ADDRESS_KEY .format = sort_key__format_string, .needs_sample_type = PERF_SAMPLE_ADDR
#define LATENCY_KEY .format = format_latency, .rank = rank_longest_first

const struct sort_key memory_keys[] = {
	{ .name = "mem", .title = "Memory access", SOURCE_KEY(level) },
	{ .name = "op", .title = "Operation", SOURCE_KEY(operation) },
	{ .name = "snoop", .title = "Snoop", SOURCE_KEY(snoop) },
	{ .name = "tlb", .title = "TLB access", SOURCE_KEY(tlb) },
	{ .name = "locked", .title = "Locked", SOURCE_KEY(lock) },
	{ .name = "blocked", .title = "Blocked", SOURCE_KEY(block) },
	{ .name = "symbol_daddr",
	  .title = "Data Symbol",
	  .extract = extract_data_address,
	  .resolve = resolve_data_symbol,
	  ADDRESS_KEY },
	{ .name = "variable",
	  .title = "Variable",
	  .extract = extract_data_address,
	  .resolve = resolve_variable,
	  ADDRESS_KEY },
	{ .name = "dso_daddr",
	  .title = "Data Object",
	  .extract = extract_data_object,
	  .resolve = resolve_data_object,
	  ADDRESS_KEY },
	{ .name = "phys_daddr",
	  .title = "Data Physical Address",
	  .extract = extract_physical_address,
	  .format = format_address,
	  .needs_sample_type = PERF_SAMPLE_PHYS_ADDR },
	{ .name = "local_weight",
	  .title = "Local Weight",
	  .extract = extract_latency,
	  .needs_sample_type = PERF_SAMPLE_WEIGHT_TYPE,
	  LATENCY_KEY },
	{ .name = "weight",
	  .title = "Weight",
	  .measure = MEASURE_SUM,
	  .extract = extract_latency,
	  .needs_sample_type = PERF_SAMPLE_WEIGHT_TYPE },
	{ .name = "local_ins_lat",
	  .title = "Local INSTR Latency",
	  .extract = extract_instruction_latency,
	  .needs_sample_type = PERF_SAMPLE_WEIGHT_STRUCT,
	  LATENCY_KEY },
	{ 0 },
};
