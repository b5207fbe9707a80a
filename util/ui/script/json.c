/* A record as a JSON object, on a line of its own. */
#include "util/ui/script/item.h"

#include "util/base/json.h"
#include "util/data/data-source.h"
#include "util/ui/dump.h"
#include "util/ui/heap-records.h"

static void add_access(struct json *json, const struct sample *sample, u32 fields)
{
	SCOPED(strbuf) source = { 0 };

	if (fields & SCRIPT_ADDR)
		json__address(json, "addr", sample->address);
	if (fields & SCRIPT_DATA_SOURCE) {
		data_source__format(sample->data_source, &source);
		json__printable(json, "data_src", strbuf__str(&source) + strlen("|"));
	}
	if (fields & SCRIPT_WEIGHT)
		json__int(json, "weight", (s64)sample__latency(sample));
	if (fields & SCRIPT_PHYSICAL_ADDR)
		json__address(json, "phys_addr", sample__physical_address(sample));
}

static void add_branches(struct json *json, const struct sample *sample)
{
	json__begin_array(json, "brstack");
	for (size_t i = 0; i < sample->nr_branches; i++) {
		const struct branch *branch = &sample->branches[i];

		json__begin_object(json, NULL);
		json__address(json, "from", branch->from);
		json__address(json, "to", branch->to);
		json__bool(json, "mispredicted", branch->flags & BRANCH_MISPREDICTED);
		json__int(json, "cycles", branch__cycles(branch));
		json__end_object(json);
	}
	json__end_array(json);
}

static void add_sample(struct json *json, const struct item *item)
{
	const struct shown_event *event = item->event;

	if (event->fields & SCRIPT_PERIOD)
		json__int(json, "period", (s64)item->sample->period);
	if (event->fields & SCRIPT_EVENT)
		json__splice(json, event->name.data, event->name.count);
	if (event->fields & SCRIPT_TRACE) {
		json__printable(json, "trace", item->payload);
		payload_texts__add_fields(item->payloads, item->texts->sequence->session->header,
					  item->sample, json);
	}
	if (event->fields & SCRIPT_TRACE)
		heap_records__add_json_of_sample(item->sample, json);
	if (event->fields & ACCESS_FIELDS)
		add_access(json, item->sample, event->fields);
	if (event->fields & SCRIPT_BRANCHES)
		add_branches(json, item->sample);
	if (event->fields & FRAME_FIELDS) {
		json__begin_array(json, "stack");
		frame_texts__add_json_stack(item->texts, item->stack, json);
		json__end_array(json);
	}
}

static void add_side_band(struct json *json, const struct entry *entry)
{
	SCOPED(strbuf) text = { 0 };

	dump__side_band(entry->event, entry->record, &text);
	json__text(json, "text", strbuf__str(&text));
	heap_records__add_json_of_change(entry->event, entry->record, json);
}

void item__print_json(const struct item *item, struct strbuf *out)
{
	struct json json = json__begin_line(out);
	u32 fields = item->event->fields;

	if (item->sample)
		json__literal(&json, "type", "sample");
	else
		json__literal(&json, "type", record__type_name(item->entry->record->type));
	if (fields & SCRIPT_COMM)
		json__text(&json, "comm", item->comm);
	if (fields & SCRIPT_PID)
		json__int(&json, "pid", item->task.pid);
	if (fields & SCRIPT_TID)
		json__int(&json, "tid", item->task.tid);
	if (fields & SCRIPT_CPU)
		json__int(&json, "cpu", item->task.cpu);
	if (fields & SCRIPT_TIME)
		json__int(&json, "time_ns", (s64)item->task.time_ns);
	if (fields & SCRIPT_TIME_OF_DAY)
		json__int(&json, "epoch_ns", (s64)item->wall_ns);
	if (item->sample)
		add_sample(&json, item);
	else
		add_side_band(&json, item->entry);
	json__end_line(&json);
}
