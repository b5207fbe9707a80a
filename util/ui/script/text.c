/* The lines of `perf script`. */
#include "util/ui/script/item.h"

#include "util/data/data-source.h"
#include "util/ui/dump.h"

enum {
	ID_WIDTH = 7
};

static void print_both_ids(const struct trailer *task, struct strbuf *out)
{
	strbuf__decimal(out, task->pid, ID_WIDTH, ' ');
	strbuf__putc(out, '/');

	size_t end = out->count + ID_WIDTH;

	strbuf__decimal(out, task->tid, 0, ' ');
	strbuf__fill(out, ' ', 1 + end - MIN(out->count, end));
}

static void print_start(const struct item *item, struct strbuf *out)
{
	u32 ids = item->event->fields & (SCRIPT_PID | SCRIPT_TID);

	if (item->event->fields & SCRIPT_COMM) {
		bool heads_stack = item->event->shows_stack && (item->event->fields & SCRIPT_IP);

		text__append_padded(out, item->comm, heads_stack ? 0 : 16, ALIGN_RIGHT);
		strbuf__putc(out, ' ');
	}
	if (ids == (SCRIPT_PID | SCRIPT_TID)) {
		print_both_ids(&item->task, out);
	} else if (ids) {
		strbuf__decimal(out, ids == SCRIPT_PID ? item->task.pid : item->task.tid, ID_WIDTH,
				' ');
		strbuf__putc(out, ' ');
	}
	if (item->event->fields & SCRIPT_CPU) {
		strbuf__putc(out, '[');
		strbuf__decimal(out, item->task.cpu, 3, '0');
		strbuf__puts(out, "] ");
	}
	if (item->event->fields & SCRIPT_TIME_OF_DAY) {
		wall_time__format(item->wall_ns, item->options->nanoseconds, out);
		strbuf__putc(out, ' ');
	}
	if (item->event->fields & SCRIPT_TIME) {
		if (item->options->nanoseconds)
			strbuf__fixed_point(out, item->task.time_ns, 9, 15);
		else
			strbuf__seconds(out, item->task.time_ns, 12);
		strbuf__puts(out, ": ");
	}
}

static void print_access(const struct item *item, struct strbuf *out)
{
	const struct sample *sample = item->sample;
	bool has_parts = sample->event->attr.sample_type & PERF_SAMPLE_WEIGHT_STRUCT;
	SCOPED(strbuf) source = { 0 };

	if (item->event->fields & SCRIPT_ADDR)
		strbuf__hex(out, sample->address, 16);
	if (item->event->fields & SCRIPT_DATA_SOURCE) {
		data_source__format(sample->data_source, &source);
		*item->widest_source = MAX(*item->widest_source, source.count);
		strbuf__printf(out, "%16" PRIx64 " %-*s", sample->data_source,
			       (int)*item->widest_source, strbuf__str(&source));
	}
	if ((item->event->fields & SCRIPT_WEIGHT) && has_parts)
		strbuf__printf(out, "%16u%16u%16u", (u32)sample->weight,
			       (u16)(sample->weight >> 32), (u16)(sample->weight >> 48));
	else if (item->event->fields & SCRIPT_WEIGHT)
		strbuf__printf(out, "%16" PRIu64, sample->weight);
}

static void print_branches(const struct sample *sample, struct strbuf *out)
{
	for (size_t i = 0; i < sample->nr_branches; i++) {
		const struct branch *branch = &sample->branches[i];

		strbuf__printf(out, " 0x%" PRIx64 "/0x%" PRIx64 "/%c/-/-/%u ", branch->from,
			       branch->to,
			       branch->flags & BRANCH_PREDICTED	     ? 'P'
			       : branch->flags & BRANCH_MISPREDICTED ? 'M'
								     : '-',
			       branch__cycles(branch));
	}
}

static void print_sample(const struct item *item, struct strbuf *out)
{
	const struct shown_event *event = item->event;

	if (event->fields & SCRIPT_PERIOD) {
		strbuf__decimal(out, (s64)item->sample->period, 10, ' ');
		strbuf__putc(out, ' ');
	}
	if (event->fields & SCRIPT_EVENT) {
		strbuf__add(out, event->name.data, event->name.count);
		strbuf__puts(out, ": ");
	}
	if (event->fields & SCRIPT_TRACE)
		strbuf__puts(out, item->payload);
	if (event->fields & ACCESS_FIELDS)
		print_access(item, out);
	if ((event->fields & SCRIPT_IP) && event->shows_stack) {
		strbuf__putc(out, '\n');
		frame_texts__print_stack(item->texts, item->stack, item->previous_stack, out);
	} else if ((event->fields & SCRIPT_IP) && item->stack.count) {
		strbuf__putc(out, ' ');
		frame_texts__print_alone(item->texts, item->stack.data, out);
	}
	if (event->fields & SCRIPT_BRANCHES)
		print_branches(item->sample, out);
	if (event->fields & SCRIPT_PHYSICAL_ADDR)
		strbuf__hex(out, sample__physical_address(item->sample), 16);
}

void item__print_text(const struct item *item, struct strbuf *out)
{
	print_start(item, out);
	if (item->sample)
		print_sample(item, out);
	else
		dump__side_band(item->entry->event, item->entry->record, out);
	strbuf__putc(out, '\n');
}
