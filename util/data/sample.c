#include "util/data/sample.h"

#include "util/data/records.h"

static inline u64 optional_u64(struct cursor *cursor, u64 present)
{
	return present ? cursor__u64(cursor) : 0;
}

static void add_optional_u64(struct strbuf *out, u64 present, u64 value)
{
	if (present)
		strbuf__add_u64(out, value);
}

void counter_values__decode(struct cursor *cursor, u64 read_format, counter_values *values)
{
	bool is_group = read_format & PERF_FORMAT_GROUP;
	u64 first = cursor__u64(cursor), count = is_group ? first : 1;
	struct counter_value value = { .value = first };

	value.enabled_ns = optional_u64(cursor, read_format & PERF_FORMAT_TOTAL_TIME_ENABLED);
	value.running_ns = optional_u64(cursor, read_format & PERF_FORMAT_TOTAL_TIME_RUNNING);
	for (u64 i = 0; i < count && !cursor->overrun; i++) {
		if (is_group)
			value.value = cursor__u64(cursor);
		value.id = optional_u64(cursor, read_format & PERF_FORMAT_ID);
		value.lost = optional_u64(cursor, read_format & PERF_FORMAT_LOST);
		if (values && !cursor->overrun)
			vector__push(values, value);
	}
}

void counter_value__encode(const struct counter_value *value, u64 read_format, struct strbuf *out)
{
	bool is_group = read_format & PERF_FORMAT_GROUP;

	strbuf__add_u64(out, is_group ? 1 : value->value);
	add_optional_u64(out, read_format & PERF_FORMAT_TOTAL_TIME_ENABLED, value->enabled_ns);
	add_optional_u64(out, read_format & PERF_FORMAT_TOTAL_TIME_RUNNING, value->running_ns);
	add_optional_u64(out, is_group, value->value);
	add_optional_u64(out, read_format & PERF_FORMAT_ID, value->id);
	add_optional_u64(out, read_format & PERF_FORMAT_LOST, value->lost);
}

static void decode_payload(struct sample *sample, struct cursor *body)
{
	sample->raw_size = cursor__u32(body);
	sample->raw = cursor__bytes(body, sample->raw_size);
}

static void decode_branches(struct sample *sample, struct cursor *body, u64 branch_type)
{
	sample->nr_branches = cursor__u64(body);
	optional_u64(body, branch_type & PERF_SAMPLE_BRANCH_HW_INDEX);
	sample->branches = cursor__array(body, sample->nr_branches, sizeof(struct branch));
	if (branch_type & BRANCH_SAMPLE_COUNTERS)
		cursor__array(body, sample->nr_branches, sizeof(u64));
}

static void decode_user_state(struct sample *sample, struct cursor *body,
			      const struct perf_event_attr *attr)
{
	sample->user_at = body->at;
	sample->regs_abi = optional_u64(body, attr->sample_type & PERF_SAMPLE_REGS_USER);
	if (sample->regs_abi != PERF_SAMPLE_REGS_ABI_NONE)
		sample->regs = cursor__array(
			body, (u64)__builtin_popcountll(attr->sample_regs_user), sizeof(u64));

	sample->stack_capacity = optional_u64(body, attr->sample_type & PERF_SAMPLE_STACK_USER);
	if (sample->stack_capacity) {
		sample->stack = cursor__bytes(body, sample->stack_capacity);

		u64 valid = cursor__u64(body);

		sample->stack_size = MIN(valid, sample->stack_capacity);
	}
	sample->user_end = body->at;
}

/* What follows the data source is read only on demand. */
static void decode_variable_fields(struct sample *sample, struct cursor *body,
				   const struct perf_event_attr *attr)
{
	if (attr->sample_type & PERF_SAMPLE_READ) {
		sample->values = *body;
		counter_values__decode(body, attr->read_format, NULL);
	}

	sample->chain_at = body->at;
	sample->chain_length = optional_u64(body, attr->sample_type & PERF_SAMPLE_CALLCHAIN);
	sample->chain = cursor__array(body, sample->chain_length, sizeof(u64));
	sample->chain_end = body->at;

	if (attr->sample_type & PERF_SAMPLE_RAW)
		decode_payload(sample, body);
	if (attr->sample_type & PERF_SAMPLE_BRANCH_STACK)
		decode_branches(sample, body, attr->branch_sample_type);
	decode_user_state(sample, body, attr);
	sample->weight = optional_u64(body, attr->sample_type & PERF_SAMPLE_WEIGHT_TYPE);
	sample->data_source = optional_u64(body, attr->sample_type & PERF_SAMPLE_DATA_SRC);
}

bool sample__decode(struct sample *sample, const struct event *event, const struct record *record)
{
	struct cursor body = record__body(record);
	u64 fields = event->attr.sample_type;

	/* One by one: the instruction that clears a whole struct is slow to start. */
	sample->pid = sample->tid = sample->cpu = NO_TASK;
	sample->chain_length = sample->raw_size = sample->nr_branches = sample->stack_size =
		sample->stack_capacity = 0;
	sample->weight = sample->data_source = 0;
	sample->values.at = NULL;
	sample->regs = NULL;
	sample->chain = NULL;
	sample->raw = sample->user_end = NULL;
	sample->record = record;
	sample->event = event;
	sample->id = optional_u64(&body, fields & PERF_SAMPLE_IDENTIFIER);
	sample->ip = optional_u64(&body, fields & PERF_SAMPLE_IP);
	if (fields & PERF_SAMPLE_TID) {
		sample->pid = cursor__s32(&body);
		sample->tid = cursor__s32(&body);
	}
	sample->time_ns = optional_u64(&body, fields & PERF_SAMPLE_TIME);
	sample->address = optional_u64(&body, fields & PERF_SAMPLE_ADDR);
	if (fields & PERF_SAMPLE_ID)
		sample->id = cursor__u64(&body);
	optional_u64(&body, fields & PERF_SAMPLE_STREAM_ID);
	if (fields & PERF_SAMPLE_CPU)
		sample->cpu = (s32)cursor__u64(&body);
	sample->period =
		fields & PERF_SAMPLE_PERIOD ? cursor__u64(&body) : event->attr.sample_period;

	if (event->raw_offset)
		decode_payload(sample, &body);
	else if (!event->fixed_sample_size)
		decode_variable_fields(sample, &body, &event->attr);
	return !body.overrun;
}

u64 sample__physical_address(const struct sample *sample)
{
	const struct perf_event_attr *attr = &sample->event->attr;

	if (!(attr->sample_type & PERF_SAMPLE_PHYS_ADDR) || !sample->user_end)
		return 0;

	const u8 *end = (const u8 *)sample->record + sample->record->size;
	struct cursor rest = cursor__over(sample->user_end, (size_t)(end - sample->user_end));

	optional_u64(&rest, attr->sample_type & PERF_SAMPLE_WEIGHT_TYPE);
	optional_u64(&rest, attr->sample_type & PERF_SAMPLE_DATA_SRC);
	optional_u64(&rest, attr->sample_type & PERF_SAMPLE_TRANSACTION);
	if (optional_u64(&rest, attr->sample_type & PERF_SAMPLE_REGS_INTR))
		cursor__array(&rest, (u64)__builtin_popcountll(attr->sample_regs_intr),
			      sizeof(u64));
	return cursor__u64(&rest);
}

static void add_span(struct strbuf *out, const u8 *from, const u8 *to)
{
	strbuf__add(out, from, (size_t)(to - from));
}

void sample__rewrite(const struct sample *sample, const u64_vector *chain, enum stack_state state,
		     enum user_state user_state, struct strbuf *out)
{
	const u8 *start = (const u8 *)sample->record, *end = start + sample->record->size;
	const u8 *resume = user_state == KEEP_USER_STATE ? sample->user_at : sample->user_end;
	size_t at = out->count;
	size_t others = (size_t)((sample->chain_at - start) +
				 (sample->user_at - sample->chain_end) + (end - resume)) +
			sizeof(u64);
	size_t length = MIN(chain->count, (MAX_RECORD_SIZE - others) / sizeof(u64));

	if (length < chain->count)
		state = STACK_CUT;
	add_span(out, start, sample->chain_at);
	strbuf__add_u64(out, length);
	strbuf__add(out, chain->data, length * sizeof(u64));
	add_span(out, sample->chain_end, sample->user_at);
	add_span(out, resume, end);

	struct record *record = (struct record *)(out->data + at);

	record->size = (u16)(out->count - at);
	record->misc = (u16)((record->misc & ~STACK_STATE_MASK) | state << STACK_STATE_SHIFT);
}

struct script_trailer sample__script_trailer(const struct sample *sample)
{
	struct cursor body = record__body(sample->record);
	struct script_trailer trailer = { 0 };

	if (sample__has_script_trailer(sample) && cursor__left(&body) >= sizeof(trailer)) {
		cursor__bytes(&body, cursor__left(&body) - sizeof(trailer));
		trailer.interpreter = cursor__u64(&body);
		trailer.frame = cursor__u64(&body);
	}
	return trailer;
}

void sample__add_script_trailer(const struct sample *sample, struct script_trailer trailer,
				struct strbuf *out)
{
	size_t at = out->count;

	strbuf__add(out, sample->record, sample->record->size);
	if (sample->record->size + sizeof(trailer) > MAX_RECORD_SIZE)
		return;
	strbuf__add_u64(out, trailer.interpreter);
	strbuf__add_u64(out, trailer.frame);
	record__end(out, at);
	((struct record *)(out->data + at))->misc |= STACK_SCRIPT_TRAILER << STACK_STATE_SHIFT;
}

static void encode_user_state(const struct sample *sample, struct strbuf *out)
{
	size_t capacity = roundup(sample->stack_size, sizeof(u64)) +
			  (sample->stack_size < sample->stack_capacity ? sizeof(u64) : 0);

	strbuf__add_u64(out, sample->regs_abi);
	if (sample->regs_abi != PERF_SAMPLE_REGS_ABI_NONE)
		strbuf__add(out, sample->regs,
			    (size_t)__builtin_popcountll(sample->event->attr.sample_regs_user) *
				    sizeof(u64));
	strbuf__add_u64(out, capacity);
	strbuf__add(out, sample->stack, sample->stack_size);
	strbuf__fill(out, 0, capacity - sample->stack_size);
	add_optional_u64(out, capacity, sample->stack_size);
}

void sample__encode(const struct sample *sample, u16 misc, struct strbuf *out)
{
	const u64 fixed[] = { sample->id ?: sample->event->ids.data[0], sample->ip,
			      (u32)sample->pid | (u64)sample->tid << 32, sample->time_ns,
			      (u32)sample->cpu };
	u64 fields = sample->event->attr.sample_type;
	size_t start = record__begin(out, PERF_RECORD_SAMPLE, misc);

	strbuf__add(out, fixed, sizeof(fixed));
	add_optional_u64(out, fields & PERF_SAMPLE_PERIOD, sample->period);
	if (fields & PERF_SAMPLE_CALLCHAIN) {
		strbuf__add_u64(out, sample->chain_length);
		strbuf__add(out, sample->chain, sample->chain_length * sizeof(u64));
	}
	if (fields & PERF_SAMPLE_RAW) {
		size_t size = roundup(sample->raw_size + sizeof(u32), sizeof(u64)) - sizeof(u32);

		strbuf__add_u32(out, (u32)size);
		strbuf__add(out, sample->raw, sample->raw_size);
		strbuf__fill(out, 0, size - sample->raw_size);
	}
	if (fields & PERF_SAMPLE_STACK_USER)
		encode_user_state(sample, out);
	record__end(out, start);
}

void sample_record__set_period(struct record *record, const struct event *event, u64 period)
{
	const u64 earlier = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID |
			    PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR | PERF_SAMPLE_ID |
			    PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU;

	((unaligned_u64 *)(record + 1))[__builtin_popcountll(event->attr.sample_type & earlier)] =
		period;
}

void sample__compact(const struct sample *sample, struct strbuf *out)
{
	const u8 *start = (const u8 *)sample->record, *end = start + sample->record->size;
	/* One unused word is kept, so that a reader can tell that the copy was not truncated. */
	size_t at = out->count, kept = roundup(sample->stack_size + 1, sizeof(u64));

	if (kept >= sample->stack_capacity) {
		add_span(out, start, end);
		return;
	}
	add_span(out, start, sample->stack - sizeof(u64));
	strbuf__add_u64(out, kept);
	strbuf__add(out, sample->stack, kept);
	add_span(out, sample->stack + sample->stack_capacity, end);
	record__end(out, at);
}

struct trailer trailer__decode(const struct event *event, const struct record *record)
{
	struct trailer trailer = { .pid = NO_TASK, .tid = NO_TASK, .cpu = NO_CPU };
	struct cursor body = record__body(record);
	u64 fields = event->attr.sample_type;

	if (!event->trailer_size || cursor__left(&body) < event->trailer_size)
		return trailer;
	cursor__bytes(&body, cursor__left(&body) - event->trailer_size);
	if (fields & PERF_SAMPLE_TID) {
		trailer.pid = cursor__s32(&body);
		trailer.tid = cursor__s32(&body);
	}
	trailer.time_ns = optional_u64(&body, fields & PERF_SAMPLE_TIME);
	trailer.id = optional_u64(&body, fields & PERF_SAMPLE_ID);
	optional_u64(&body, fields & PERF_SAMPLE_STREAM_ID);
	if (fields & PERF_SAMPLE_CPU)
		trailer.cpu = (s32)cursor__u64(&body);
	if (fields & PERF_SAMPLE_IDENTIFIER)
		trailer.id = cursor__u64(&body);
	return trailer;
}

void trailer__encode(const struct event *event, const struct trailer *trailer, struct strbuf *out)
{
	u64 fields = event->trailer_size ? event->attr.sample_type : 0;

	add_optional_u64(out, fields & PERF_SAMPLE_TID,
			 (u32)trailer->pid | (u64)trailer->tid << 32);
	add_optional_u64(out, fields & PERF_SAMPLE_TIME, trailer->time_ns);
	add_optional_u64(out, fields & PERF_SAMPLE_ID, trailer->id);
	add_optional_u64(out, fields & PERF_SAMPLE_STREAM_ID, trailer->id);
	add_optional_u64(out, fields & PERF_SAMPLE_CPU, (u32)trailer->cpu);
	add_optional_u64(out, fields & PERF_SAMPLE_IDENTIFIER, trailer->id);
}
