#include "util/ui/trace/summary.h"

#include "util/syscall/signature.h"

enum {
	NAME_WIDTH = 22,
	COUNT_WIDTH = 12,
	TIME_WIDTH = 10
};

struct task_id {
	s32 pid, tid; /* NO_TASK for what is summed over */
};

struct row_key {
	struct task_id task;
	u32 name; /* so that a process's calls of one name share a row, whatever their ABI */
};

struct totals {
	u64 calls, errors, time_ns;
};

struct source {
	const struct call_row *calls;
	bool are_unfinished;
};

/* Histograms are large and there may be many rows, so each is merged only when it is printed. */
struct listed_row {
	VECTOR(struct source) sources;
	u64 time_ns;
};

struct row {
	struct row_key key;
	struct call_row ended, unfinished;
};

struct table {
	const struct machine *machine;
	struct interner names;
	MAP(struct row_key, struct listed_row) rows;
	MAP(struct task_id, struct totals) tasks;
};

typedef typeof(*((struct table *)NULL)->rows.data) keyed_row;

void syscall_summary__add(struct syscall_summary *summary, const struct task_syscall *call)
{
	const struct syscall_record *record = &call->call.record;
	struct call_key key = syscall_tracing__row_of(
		summary->tracing, (struct call_key){ .pid = call->pid,
						     .tid = call->tid,
						     .callee = syscall_record__id(record),
						     .errnum = syscall_record__errno(record) });
	struct call_time time = { .ns = record->duration_ns, .new_ns = record->duration_ns };

	if (record->flags & SYSCALL_ONLY_BEGINS)
		return;
	if (record->flags & SYSCALL_LACKS_ENTRY)
		call_table__add_untimed(&summary->ended, key, 1);
	else
		call_table__add(record->flags & SYSCALL_UNFINISHED ? &summary->unfinished
								   : &summary->ended,
				key, &time);
}

void syscall_summary__exit(struct syscall_summary *summary)
{
	call_table__exit(&summary->ended);
	call_table__exit(&summary->unfinished);
}

static void row__exit(struct row *row)
{
	call_row__exit(&row->ended);
	call_row__exit(&row->unfinished);
}

static void table__exit(struct table *table)
{
	vector__for_each(row, &table->rows)
		vector__free(&row->value.sources);
	map__free(&table->rows);
	map__free(&table->tasks);
	interner__exit(&table->names);
}

static void add_rows(struct table *table, const struct call_table *calls, bool are_unfinished)
{
	SCOPED(strbuf) name = { 0 };

	vector__for_each(source, &calls->rows) {
		struct task_id task = { .pid = source->key.pid, .tid = source->key.tid };

		name.count = 0;
		syscall__append_name(source->key.callee, &name);

		struct listed_row *row =
			map__at(&table->rows,
				{ .task = task,
				  .name = interner__add_str(&table->names, strbuf__str(&name)) });
		struct totals *totals = map__at(&table->tasks, task);

		vector__push(&row->sources,
			     { .calls = &source->value, .are_unfinished = are_unfinished });
		row->time_ns += source->value.total_ns;
		totals->time_ns += source->value.total_ns;
		totals->errors += source->value.errors;
		totals->calls += are_unfinished ? 0 : source->value.calls;
	}
}

static struct row merge(const keyed_row *listed)
{
	struct row row = { .key = listed->key };

	vector__for_each(source, &listed->value.sources)
		call_row__merge(source->are_unfinished ? &row.unfinished : &row.ended,
				source->calls);
	return row;
}

/* Idle threads spend the most time in calls, so tasks go by how many they make. */
static int compare_rows(const void *first, const void *second, void *context)
{
	const keyed_row *a = *(const keyed_row *const *)first,
			*b = *(const keyed_row *const *)second;
	const struct table *table = context;

	return COMPARE(map__find(&table->tasks, b->key.task)->calls,
		       map__find(&table->tasks, a->key.task)->calls)
		       ?: COMPARE(a->key.task.pid, b->key.task.pid)
		       ?: COMPARE(a->key.task.tid, b->key.task.tid)
		       ?: COMPARE(b->value.time_ns, a->value.time_ns)
		       ?: strcmp(interner__str(&table->names, a->key.name),
				 interner__str(&table->names, b->key.name));
}

static const char *name_of_task(const struct table *table, struct task_id task,
				struct comm_buffer *buffer)
{
	s32 tid = task.tid == NO_TASK ? task.pid : task.tid;
	struct task_view view = machine__view(table->machine, task.pid, tid, UINT64_MAX);

	return task.pid == NO_TASK
		       ? NULL
		       : machine__comm(table->machine, task_view__comm(&view, tid), buffer);
}

struct error_count {
	u64 rank, count;
	u32 errnum;
};

typedef VECTOR(struct error_count) error_counts;

/* The most frequent first. */
static void list_errors(const struct call_row *row, error_counts *errors)
{
	vector__for_each(error, &row->by_errno)
		vector__push(errors,
			     { .rank = error->key, .count = error->value, .errnum = error->key });
	vector__sort_by(errors, rank);
	vector__for_each(error, errors)
		error->rank = ~error->count;
	vector__sort_by(errors, rank);
}

static void add_json(const struct table *table, const struct row *row, struct json *json)
{
	AUTO_VECTOR error_counts errors = { 0 };
	SCOPED(strbuf) name = { 0 };
	struct comm_buffer buffer;

	json__begin_object(json, NULL);
	json__id(json, "pid", row->key.task.pid);
	json__id(json, "tid", row->key.task.tid);
	json__text(json, "comm", name_of_task(table, row->key.task, &buffer));
	json__literal(json, "syscall", interner__str(&table->names, row->key.name));
	call_row__add_json(&row->ended, json);
	json__int(json, "errors", (s64)row->ended.errors);
	json__begin_object(json, "errnos");
	list_errors(&row->ended, &errors);
	vector__for_each(error, &errors) {
		name.count = 0;
		errno__append_name(error->errnum, &name);
		json__int(json, strbuf__str(&name), (s64)error->count);
	}
	json__end_object(json);
	json__int(json, "unfinished", (s64)row->unfinished.calls);
	json__int(json, "unfinished_ns", (s64)row->unfinished.total_ns);
	json__end_object(json);
}

static void add_count(u64 count, struct strbuf *out)
{
	SCOPED(strbuf) text = { 0 };

	text__append_grouped(&text, count);
	strbuf__printf(out, " %*s", COUNT_WIDTH, strbuf__str(&text));
}

static void add_times(const struct call_row *row, struct strbuf *out)
{
	const u64 times[] = { row->total_ns, histogram__quantile(&row->durations, 0.5),
			      histogram__quantile(&row->durations, 0.99), row->durations.largest };

	array__for_each(ns, times) {
		SCOPED(strbuf) text = { 0 };

		if (row->durations.count)
			text__append_duration(&text, *ns);
		strbuf__putc(out, ' ');
		text__append_padded(out, text.count ? strbuf__str(&text) : "-", TIME_WIDTH,
				    ALIGN_RIGHT);
	}
}

static void add_remarks(const struct row *row, struct strbuf *out)
{
	AUTO_VECTOR error_counts errors = { 0 };
	const char *separator = "  ";

	list_errors(&row->ended, &errors);
	vector__for_each(error, &errors) {
		strbuf__puts(out, separator);
		text__append_grouped(out, error->count);
		strbuf__putc(out, ' ');
		errno__append_name(error->errnum, out);
		separator = ", ";
	}
	if (!row->unfinished.calls)
		return;
	strbuf__printf(out, "%s%" PRIu64 " unfinished after ", separator, row->unfinished.calls);
	text__append_duration(out, row->unfinished.total_ns);
}

static void add_heading(const struct table *table, struct task_id task, struct strbuf *out)
{
	const struct totals *sum = map__find(&table->tasks, task);
	struct comm_buffer buffer;

	strbuf__printf(out, "\n%s", name_of_task(table, task, &buffer) ?: "All threads");
	if (task.tid != NO_TASK && task.tid != task.pid)
		strbuf__printf(out, " (thread %d of %d)", task.tid, task.pid);
	else if (task.pid != NO_TASK)
		strbuf__printf(out, " (%d)", task.pid);
	strbuf__puts(out, ": ");
	text__append_grouped(out, sum->calls);
	strbuf__printf(out, " call%s, ", text__plural(sum->calls));
	text__append_grouped(out, sum->errors);
	strbuf__puts(out, " failed, ");
	text__append_duration(out, sum->time_ns);
	strbuf__printf(out, "\n  %-*s %*s %*s %*s %*s %*s %*s\n", NAME_WIDTH, "Syscall",
		       COUNT_WIDTH, "Calls", COUNT_WIDTH, "Errors", TIME_WIDTH, "Total", TIME_WIDTH,
		       "p50", TIME_WIDTH, "p99", TIME_WIDTH, "Longest");
}

static void add_text(const struct table *table, const struct row *row, const keyed_row *previous,
		     struct strbuf *out)
{
	if (!previous || memcmp(&previous->key.task, &row->key.task, sizeof(row->key.task)) != 0)
		add_heading(table, row->key.task, out);
	strbuf__printf(out, "  %-*s", NAME_WIDTH, interner__str(&table->names, row->key.name));
	add_count(row->ended.calls, out);
	add_count(row->ended.errors, out);
	add_times(&row->ended, out);
	add_remarks(row, out);
	strbuf__putc(out, '\n');
}

void syscall_summary__print(const struct syscall_summary *summary, bool as_json,
			    const struct machine *machine, FILE *out)
{
	SCOPED(table) table = { .machine = machine };
	AUTO_VECTOR VECTOR(const keyed_row *) order = { 0 };
	SCOPED(strbuf) text = { 0 };
	struct json json = { .out = &text, .is_spaced = true, .line_depth = 1 };

	add_rows(&table, &summary->tracing->summed, false);
	add_rows(&table, &summary->ended, false);
	add_rows(&table, &summary->unfinished, true);
	vector__for_each(row, &table.rows)
		vector__push(&order, row);
	vector__sort(&order, compare_rows, &table);
	if (as_json)
		json__begin_array(&json, NULL);
	vector__for_each(listed, &order) {
		SCOPED(row) row = merge(*listed);

		if (as_json)
			add_json(&table, &row, &json);
		else
			add_text(&table, &row, listed > order.data ? listed[-1] : NULL, &text);
	}
	if (as_json)
		json__end_array(&json);
	strbuf__puts(&text, as_json ? "\n" : order.count ? "" : "No system calls were seen.\n");
	strbuf__flush(&text, out);
}
