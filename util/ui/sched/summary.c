/* timehist's summary: each task's run times, the process tree, and the CPUs' idle time. */
#include "util/ui/sched/views.h"

#include "util/base/json.h"
#include "util/ui/tasks.h"

enum {
	NAME_WIDTH = 30
};

typedef VECTOR(const struct task_totals *) totals_list;

static int compare_tasks(const void *first, const void *second, void *context)
{
	const struct task *a = (*(const struct task_totals *const *)first)->task,
			  *b = (*(const struct task_totals *const *)second)->task;

	return COMPARE(a->tid, b->tid) ?: COMPARE(a->index, b->index);
}

static void add_ms(struct strbuf *out, u64 ns, size_t width)
{
	strbuf__putc(out, ' ');
	sched__format_ms(out, ns, width);
}

static u64 io_wait_ns(const struct sched_walk *walk, const struct task_totals *own)
{
	return walk->lacks_sleep_kinds ? UNKNOWN_DURATION : own->io_wait_ns;
}

static void print_task(const struct sched_walk *walk, const struct task_totals *own,
		       struct strbuf *out)
{
	bool by_state = walk->options->state;

	text__append_padded(out, own->task->label.data, NAME_WIDTH, ALIGN_RIGHT);
	strbuf__printf(out, "  %6d  %9" PRIu64 " ", own->task->parent, own->nr_switches);
	add_ms(out, own->run_ns, 11);
	add_ms(out, by_state ? own->sleep_ns : own->shortest_run_ns, 10);
	add_ms(out, by_state ? io_wait_ns(walk, own) : (u64)own->runs.mean, 11);
	add_ms(out, by_state ? own->preempted_ns : own->longest_run_ns, 11);
	if (by_state)
		add_ms(out, own->delay_ns, 11);
	else
		strbuf__printf(out, "  %6.2f   %5" PRIu64, series__error_percent(&own->runs),
			       own->nr_migrations);
	strbuf__putc(out, '\n');
}

static void print_table(const struct sched_walk *walk, const totals_list *tasks, struct strbuf *out)
{
	if (walk->options->state)
		strbuf__printf(
			out,
			"\nWait-time summary\n%*s  parent   sched-in     run-time      sleep      iowait     preempt       delay\n"
			"%*s            (count)       (msec)     (msec)      (msec)      (msec)      (msec)\n",
			NAME_WIDTH, "comm", NAME_WIDTH, "");
	else
		strbuf__printf(
			out,
			"\nRuntime summary\n%*s  parent   sched-in     run-time    min-run     avg-run     max-run  stddev  migrations\n"
			"%*s            (count)       (msec)     (msec)      (msec)      (msec)       %%\n",
			NAME_WIDTH, "comm", NAME_WIDTH, "");
	strbuf__fill(out, '-', 117);
	strbuf__putc(out, '\n');
	vector__for_each(own, tasks)
		print_task(walk, *own, out);
}

static void print_tree(const totals_list *tasks, struct strbuf *out)
{
	AUTO_VECTOR task_links links = { 0 };
	AUTO_VECTOR task_order order = { 0 };
	AUTO_VECTOR u64_vector sums = { 0 }, below = { 0 };

	vector__for_each(own, tasks)
		vector__push(&links, { .id = (*own)->task->tid, .parent = (*own)->task->parent });
	tasks__arrange(&links, &order);
	/* In reverse order, a task follows its descendants. below[d] sums those at depth d. */
	vector__resize(&sums, order.count);
	for (size_t i = order.count; i--;) {
		size_t depth = order.data[i].depth;

		vector__resize(&below, MAX(below.count, depth + 2));
		sums.data[i] = tasks->data[order.data[i].index]->run_ns + below.data[depth + 1];
		below.data[depth + 1] = 0;
		below.data[depth] += sums.data[i];
	}
	strbuf__puts(out, "\nRuntime by process tree\n  tree (msec)   own (msec)  task\n");
	for (size_t i = 0; i < order.count; i++) {
		const struct task_totals *own = tasks->data[order.data[i].index];

		add_ms(out, sums.data[i], 12);
		add_ms(out, own->run_ns, 12);
		strbuf__printf(out, "  %*s%s\n", 2 * (int)order.data[i].depth, "",
			       own->task->label.data);
	}
}

static void print_overall(const struct sched_walk *walk, const totals_list *tasks,
			  const totals_list *idle, struct strbuf *out)
{
	u64 span_ns = walk->totals.last_ns - walk->totals.first_ns;
	u64 nr_switches = 0, run_ns = 0;
	size_t nr_cpus = 0;

	vector__for_each(cpu, &walk->schedule.cpus)
		nr_cpus += cpu->value.has_switched;
	strbuf__puts(out, idle->count ? "\nIdle stats:\n" : "");
	vector__for_each(own, idle) {
		strbuf__printf(out, "    CPU %2d idle for", (*own)->task->last_cpu);
		add_ms(out, (*own)->run_ns, 10);
		strbuf__printf(out, "  msec  (%6.2f%%)\n", percent((*own)->run_ns, span_ns));
		nr_switches += (*own)->nr_switches;
	}
	vector__for_each(own, tasks) {
		nr_switches += (*own)->nr_switches;
		run_ns += (*own)->run_ns;
	}
	strbuf__printf(
		out,
		"\n    Total number of unique tasks: %zu\nTotal number of context switches: %" PRIu64
		"\n           Total run time (msec):",
		tasks->count, nr_switches);
	add_ms(out, run_ns, 0);
	strbuf__puts(out, "\n    Total scheduling time (msec):");
	add_ms(out, span_ns, 0);
	strbuf__printf(out, "  (x %zu)\n", nr_cpus);
}

static void print_json(const struct sched_walk *walk, const struct task_totals *own,
		       struct strbuf *out)
{
	const struct task *task = own->task;
	struct json json = json__begin_line(out);

	json__text(&json, "type", "summary");
	json__text(&json, "comm", task->comm.data);
	json__int(&json, "tid", task->tid);
	json__id(&json, "pid", task->pid);
	json__id(&json, "parent", task->parent);
	json__int(&json, "switches", (s64)own->nr_switches);
	json__int(&json, "run_ns", (s64)own->run_ns);
	json__int(&json, "min_run_ns", (s64)own->shortest_run_ns);
	json__int(&json, "max_run_ns", (s64)own->longest_run_ns);
	json__int(&json, "sleep_ns", (s64)own->sleep_ns);
	json__int_or_null(&json, "iowait_ns", (s64)own->io_wait_ns, !walk->lacks_sleep_kinds);
	json__int(&json, "preempted_ns", (s64)own->preempted_ns);
	json__int(&json, "delay_ns", (s64)own->delay_ns);
	json__int(&json, "migrations", (s64)own->nr_migrations);
	json__end_line(&json);
}

static int compare_idle(const void *first, const void *second, void *context)
{
	return COMPARE((*(const struct task_totals *const *)first)->task->last_cpu,
		       (*(const struct task_totals *const *)second)->task->last_cpu);
}

void sched__summarize(struct sched_walk *walk)
{
	AUTO_VECTOR totals_list tasks = { 0 }, idle = { 0 };

	vector__for_each(own, &walk->totals.by_task)
		if (own->nr_switches)
			vector__push(task__is_idle(own->task) ? &idle : &tasks, own);
	vector__sort(&tasks, compare_tasks, NULL);
	vector__sort(&idle, compare_idle, NULL);
	if (walk->options->json) {
		vector__for_each(own, &tasks)
			print_json(walk, *own, &walk->out);
		return;
	}
	if (walk->options->tree)
		print_tree(&tasks, &walk->out);
	else if (!walk->options->idle_only)
		print_table(walk, &tasks, &walk->out);
	print_overall(walk, &tasks, &idle, &walk->out);
}
