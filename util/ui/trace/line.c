#include "util/ui/trace/line.h"

#include "util/syscall/signature.h"
#include "util/syscall/text.h"

enum {
	TIME_WIDTH = 10,
	DURATION_WIDTH = 6,
	RESULT_COLUMN = 80
};

static const struct entry *entry_of(const struct trace_line *line, const struct line_style *style)
{
	return line->entry == NO_ID ? NULL : &style->sequence->entries.data[line->entry];
}

static const char *comm_of(const struct trace_line *line, const struct line_style *style,
			   struct comm_buffer *buffer)
{
	const struct machine *machine = style->sequence->session->machine;
	const struct entry *entry = entry_of(line, style);
	struct task_view task = machine__view(machine, line->of.pid, line->of.tid,
					      entry ? entry->when : UINT64_MAX);

	return machine__comm(machine, task_view__comm(&task, line->of.tid), buffer);
}

/* A call that has not returned is on none. */
static s32 cpu_of(const struct trace_line *line)
{
	return line->of.call.record.flags & SYSCALL_UNFINISHED ? NO_CPU : line->of.cpu;
}

static bool has_replaced_program(const struct syscall_record *call)
{
	return syscall_record__has_result(call) && !call->result &&
	       syscall__signature(syscall_record__id(call))->role == ROLE_EXECS;
}

/* Without the frame that stands for the call itself. */
static struct named_stack stack_of(const struct trace_line *line, const struct line_style *style)
{
	const struct entry *entry = entry_of(line, style);

	if (!entry || !sample_types__have_stacks(entry->event->attr.sample_type) ||
	    (line->kind == LINE_OF_CALL && has_replaced_program(&line->of.call.record)))
		return (struct named_stack){ 0 };

	struct named_stack stack = sequence__stack(style->sequence, line->entry);
	size_t nr_skipped = stack.count && event__has_syscalls(entry->event);

	return (struct named_stack){ .data = nr_skipped ? stack.data + 1 : stack.data,
				     .count = MIN(stack.count - nr_skipped,
						  style->most_frames ?: SIZE_MAX) };
}

static void append_start(const struct trace_line *line, const struct line_style *style,
			 struct strbuf *out)
{
	const struct syscall_record *call = &line->of.call.record;
	struct comm_buffer buffer;

	if (line->time_ns >= style->origin_ns)
		strbuf__fixed_point(out, (line->time_ns - style->origin_ns) / NSEC_PER_USEC, 3,
				    TIME_WIDTH);
	else
		strbuf__printf(out, "%*.3f", TIME_WIDTH,
			       -(double)(style->origin_ns - line->time_ns) / NSEC_PER_MSEC);
	if (line->kind != LINE_OF_CALL ||
	    (call->flags & (SYSCALL_ONLY_BEGINS | SYSCALL_LACKS_ENTRY))) {
		strbuf__puts(out, " (         ): ");
	} else {
		strbuf__puts(out, call->flags & (SYSCALL_BEGAN_EARLIER | SYSCALL_UNFINISHED)
					  ? " (>"
					  : " (");
		strbuf__fixed_point(out, (call->duration_ns + NSEC_PER_USEC / 2) / NSEC_PER_USEC, 3,
				    DURATION_WIDTH - (out->data[out->count - 1] == '>'));
		strbuf__puts(out, " ms): ");
	}
	if (line->kind == LINE_OF_LOSS)
		return;
	if (style->shows_cpus && cpu_of(line) != NO_CPU)
		strbuf__printf(out, "[%03d] ", line->of.cpu);
	strbuf__puts(out, comm_of(line, style, &buffer));
	strbuf__putc(out, '/');
	strbuf__decimal(out, line->of.tid, 0, ' ');
	strbuf__putc(out, ' ');
}

static void append_event(const struct entry *entry, const struct line_style *style,
			 struct line_scratch *scratch, struct strbuf *out)
{
	struct sample sample;

	entry__decode(entry, &sample);

	const char *payload =
		payload_texts__get(&scratch->payloads, style->sequence->session->header, &sample);

	text__append_printable(out, sample.event->name);
	/* A probe's format brings its own brackets. */
	if (*payload)
		strbuf__printf(out, *payload == '(' ? "%s" : "(%s)", payload);
	else if (sample.address)
		strbuf__printf(out, "(addr: %#" PRIx64 ")", sample.address);
}

static void append_text(const struct trace_line *line, const struct line_style *style,
			struct line_scratch *scratch, struct strbuf *out)
{
	const struct entry *entry = entry_of(line, style);
	size_t result_at = out->count + RESULT_COLUMN;

	append_start(line, style, out);
	if (line->kind == LINE_OF_LOSS) {
		strbuf__printf(out, "[%" PRIu64 " lost]\n", lost_record__count(entry->record));
		return;
	}
	if (line->kind == LINE_OF_CALL) {
		syscall__append_call(&line->of.call, out);
		strbuf__fill(out, ' ', result_at - MIN(result_at, out->count));
		strbuf__puts(out, " = ");
		syscall__append_result(&line->of.call, out);
	} else {
		append_event(entry, style, scratch, out);
	}
	strbuf__putc(out, '\n');
	stack_texts__append(style->stacks, stack_of(line, style), out);
}

static void add_task(const struct trace_line *line, const struct line_style *style,
		     struct json *json)
{
	struct comm_buffer buffer;

	json__printable(json, "comm", comm_of(line, style, &buffer));
	json__int(json, "pid", line->of.pid);
	json__int(json, "tid", line->of.tid);
	json__id(json, "cpu", cpu_of(line));
}

static void append_json(const struct trace_line *line, const struct line_style *style,
			struct line_scratch *scratch, struct strbuf *out)
{
	static const char *const types[] = {
		[LINE_OF_CALL] = "syscall", [LINE_OF_EVENT] = "event", [LINE_OF_LOSS] = "lost"
	};
	const struct entry *entry = entry_of(line, style);
	struct json json = json__begin_line(out);
	struct named_stack stack = { 0 };
	struct sample sample;

	json__literal(&json, "type", types[line->kind]);
	json__int(&json, "time_ns", (s64)line->time_ns);
	if (line->kind == LINE_OF_LOSS) {
		json__int(&json, "count", (s64)lost_record__count(entry->record));
	} else {
		add_task(line, style, &json);
		stack = stack_of(line, style);
	}
	if (line->kind == LINE_OF_CALL) {
		syscall__add_json(&line->of.call, &json, &scratch->text);
	} else if (line->kind == LINE_OF_EVENT) {
		entry__decode(entry, &sample);
		json__text(&json, "event", sample.event->name);
		if (sample.address)
			json__address(&json, "addr", sample.address);
		payload_texts__add_fields(&scratch->payloads, style->sequence->session->header,
					  &sample, &json);
	}
	if (stack.count) {
		json__begin_array(&json, "stack");
		frame_texts__add_json_stack(style->json_frames, stack, &json);
		json__end_array(&json);
	}
	json__end_line(&json);
}

void trace_line__append(const struct trace_line *line, const struct line_style *style,
			struct line_scratch *scratch, struct strbuf *out)
{
	(style->is_json ? append_json : append_text)(line, style, scratch, out);
}

void line_scratch__exit(struct line_scratch *scratch)
{
	payload_texts__exit(&scratch->payloads);
	strbuf__exit(&scratch->text);
}
