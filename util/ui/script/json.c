/* An object on each line. There can be millions, so Jansson gets only text that needs it. */
#include "util/ui/script/item.h"

#include "util/base/json.h"
#include "util/ui/data-source.h"
#include "util/ui/dump.h"

static void add_number(const struct item *item, u32 field, const char *key, s64 value,
		       struct strbuf *out)
{
	if (!(item->event->fields & field))
		return;
	strbuf__puts(out, key);
	strbuf__decimal(out, value, 0, ' ');
}

static void add_text(const char *key, const char *text, struct strbuf *out)
{
	strbuf__puts(out, key);
	json__append_printable(out, text);
}

static void add_access(const struct item *item, struct strbuf *out)
{
	const struct sample *sample = item->sample;
	bool has_parts = sample->event->attr.sample_type & PERF_SAMPLE_WEIGHT_STRUCT;
	SCOPED(strbuf) source = { 0 };

	if (item->event->fields & SCRIPT_ADDR)
		strbuf__printf(out, ", \"addr\": \"0x%" PRIx64 "\"", sample->address);
	if (item->event->fields & SCRIPT_DATA_SOURCE) {
		data_source__format(sample->data_source, &source);
		add_text(", \"data_src\": ", strbuf__str(&source) + strlen("|"), out);
	}
	add_number(item, SCRIPT_WEIGHT,
		   ", \"weight\": ", has_parts ? (u32)sample->weight : (s64)sample->weight, out);
}

static void add_branches(const struct sample *sample, struct strbuf *out)
{
	strbuf__puts(out, ", \"brstack\": [");
	for (size_t i = 0; i < sample->nr_branches; i++) {
		const struct branch *branch = &sample->branches[i];

		strbuf__printf(out,
			       "%s{\"from\": \"0x%" PRIx64 "\", \"to\": \"0x%" PRIx64
			       "\", \"mispredicted\": %s, \"cycles\": %u}",
			       i ? "," : "", branch->from, branch->to,
			       branch->flags & BRANCH_MISPREDICTED ? "true" : "false",
			       branch__cycles(branch));
	}
	strbuf__putc(out, ']');
}

static void add_stack(const struct item *item, struct strbuf *out)
{
	strbuf__puts(out, ", \"stack\": [");
	frame_texts__print_stack(item->texts, item->stack, item->previous_stack, out);
	/* With its last comma gone, the next stack cannot be copied from this one. */
	item->previous_stack->stack.count = 0;
	out->count -= *vector__last(out) == ',';
	strbuf__putc(out, ']');
}

static void add_sample(const struct item *item, struct strbuf *out)
{
	const struct shown_event *event = item->event;

	add_number(item, SCRIPT_PERIOD, ", \"period\": ", (s64)item->sample->period, out);
	if (event->fields & SCRIPT_EVENT) {
		strbuf__puts(out, ", \"event\": ");
		strbuf__add(out, event->name.data, event->name.count);
	}
	if (event->fields & SCRIPT_TRACE)
		add_text(", \"trace\": ", item->payload, out);
	if (event->fields & ACCESS_FIELDS)
		add_access(item, out);
	if (event->fields & SCRIPT_BRANCHES)
		add_branches(item->sample, out);
	if (event->fields & FRAME_FIELDS)
		add_stack(item, out);
}

static void add_side_band(const struct entry *entry, struct strbuf *out)
{
	SCOPED(strbuf) text = { 0 };

	dump__side_band(entry->event, entry->record, &text);
	add_text(", \"text\": ", strbuf__str(&text), out);
}

void item__print_json(const struct item *item, struct strbuf *out)
{
	add_text("{\"type\": ",
		 item->sample ? "sample" : record__type_name(item->entry->record->type), out);
	if (item->event->fields & SCRIPT_COMM)
		add_text(", \"comm\": ", item->comm, out);
	add_number(item, SCRIPT_PID, ", \"pid\": ", item->task.pid, out);
	add_number(item, SCRIPT_TID, ", \"tid\": ", item->task.tid, out);
	add_number(item, SCRIPT_CPU, ", \"cpu\": ", item->task.cpu, out);
	add_number(item, SCRIPT_TIME, ", \"time_ns\": ", (s64)item->task.time_ns, out);
	if (item->sample)
		add_sample(item, out);
	else
		add_side_band(item->entry, out);
	strbuf__puts(out, "}\n");
}
