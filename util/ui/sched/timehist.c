#include "util/ui/sched/views.h"

#include "util/base/json.h"

#include <ctype.h>

enum {
	NAME_WIDTH = 30,
	TIME_WIDTH = 9,
	USUAL_FRAMES = 5
};

struct idle_place {
	s32 cpu;
	u32 stack;
};

struct idle_cause {
	u64 ns, count;
};

struct timehist {
	struct sched_walk *walk;
	const struct sched_options *options;
	struct strbuf *out;
	size_t nr_cpus;
	size_t name_width; /* as in perf, the first name that overflows widens the column by one */

	/* For -I: the stack at which each CPU last went idle, and the time by such stacks. */
	struct interner stacks;
	MAP(s32, u32) idle_since;
	MAP(struct idle_place, struct idle_cause) idle_causes;
	struct strbuf stack;
};

static void timehist__exit(struct timehist *self)
{
	interner__exit(&self->stacks);
	map__free(&self->idle_since);
	map__free(&self->idle_causes);
	strbuf__exit(&self->stack);
}

static void print_heading(const struct timehist *self)
{
	const struct sched_options *options = self->options;
	struct strbuf *out = self->out;
	int visual = options->cpu_visual ? (int)self->nr_cpus + 3 : 0;

	strbuf__printf(out, "%15s %6s ", "time", "cpu");
	for (int i = 0; i < visual; i++)
		strbuf__putc(out, i && i < visual - 1 ? "0123456789abcdef"[(i - 1) % 16] : ' ');
	strbuf__printf(out, " %-*s%s  wait time  sch delay   run time%s%s\n", NAME_WIDTH,
		       "task name", options->priority ? "  prio    " : "",
		       options->pre_migration ? "  pre-mig time" : "",
		       options->state ? "  state" : "");
	strbuf__printf(out, "%*s %-*s%*s     (msec)     (msec)     (msec)%s\n", 23 + visual, "",
		       NAME_WIDTH, "[tid/pid]", options->priority ? 10 : 0, "",
		       options->pre_migration ? "     (msec)" : "");
	strbuf__puts(out, "--------------- ------  ");
	strbuf__fill(out, '-', visual ? (size_t)visual - 2 : 0);
	strbuf__puts(out, visual ? "  " : "");
	strbuf__fill(out, '-', NAME_WIDTH);
	strbuf__printf(out, "%s  ---------  ---------  ---------%s%s\n",
		       options->priority ? "  --------" : "",
		       options->pre_migration ? "  ---------" : "",
		       options->state ? "  -----" : "");
}

static void start_row(struct timehist *self, const struct step *step, char mark,
		      const struct task *task)
{
	struct strbuf *out = self->out;

	strbuf__seconds(out, step->event.time_ns, 15);
	strbuf__puts(out, " [");
	strbuf__decimal(out, step->event.cpu, 4, '0');
	strbuf__puts(out, "]  ");
	for (size_t cpu = 0; self->options->cpu_visual && cpu < self->nr_cpus + 3; cpu++)
		strbuf__putc(out, (s32)cpu == step->event.cpu ? mark : ' ');
	if (task->label_width > NAME_WIDTH)
		self->name_width = NAME_WIDTH + 1;
	/* perf's name for the idle task when an interrupt in it caused a wakeup or migration. */
	if (task__is_idle(task) && !step->ended.task) {
		text__append_padded(
			out,
			(step->event.kind == SCHED_WAKEUP ? step->event.interrupt : NULL)
				?: "swapper",
			self->name_width + 1, ALIGN_LEFT);
		return;
	}
	strbuf__add(out, task->label.data, task->label.count);
	strbuf__fill(out, ' ', 1 + self->name_width - MIN(task->label_width, self->name_width));
}

static const struct function *function_of(const struct timehist *self,
					  const struct named_address *at)
{
	const struct names *names = &self->walk->sequence.names;

	return names__function_at(names, names__frame(names, at->frame)->own_site);
}

/* The frames that lie between a wakeup's tracepoint and what the waker was doing. */
static bool is_waking(const char *name)
{
	static const char *const starts[] = {
		"perf_trace_sched_", "do_perf_trace_sched_",  "try_to_wake_up",		 "wake_up_",
		"__wake_up",	     "default_wake_function", "autoremove_wake_function"
	};

	array__for_each(start, starts)
		if (text__after(name, *start))
			return true;
	return false;
}

/* A tracepoint has a frame of its own while a second tracer is attached to it. */
static bool is_scheduler(const char *name)
{
	return text__equal(name, "schedule") || text__equal(name, "__schedule") ||
	       text__equal(name, "preempt_schedule") || text__after(name, "__traceiter_");
}

/*
 * The kernel's entry frames would fill the row, so the short form of a stack skips to the user
 * frames.
 */
static size_t skip_to_program(const struct timehist *self, struct named_stack stack, size_t from)
{
	for (size_t i = from; i < stack.count; i++)
		if (!object__is_kernel(function_of(self, &stack.data[i])->object))
			return function_of(self, &stack.data[i])->is_mark ? from : i;
	return from;
}

static void format_stack(struct timehist *self, bool has_left)
{
	const struct sched_options *options = self->options;
	struct named_stack stack = sched_walk__stack(self->walk);
	u64 shown = 0;

	self->stack.count = 0;
	for (size_t i = 0;
	     stack.count > 1 && i < stack.count && shown < (options->max_frames ?: USUAL_FRAMES);) {
		const char *name = function_of(self, &stack.data[i++])->name;

		if (is_scheduler(name) || (!shown && !has_left && is_waking(name)))
			continue;
		strbuf__join(&self->stack, " <- ", name);
		if (shown++ || options->max_frames || options->json)
			continue;

		size_t next = skip_to_program(self, stack, i);

		strbuf__puts(&self->stack, next > i ? " <- ..." : "");
		i = next;
	}
}

static inline void add_time(struct strbuf *out, u64 ns)
{
	strbuf__putc(out, ' ');
	sched__format_ms(out, ns, TIME_WIDTH);
	strbuf__putc(out, ' ');
}

static void add_next(const struct timehist *self, const struct step *step)
{
	SCOPED(strbuf) text = { 0 };

	strbuf__puts(&text, "next: ");
	if (step->event.kind == SCHED_SWITCH) {
		AUTO_FREE char *comm = sched_task_ref__name(&step->event.next, &step->event);

		text__append_printable(&text, comm);
		strbuf__printf(&text, "[%d]",
			       step->arrived ? step->arrived->tid : step->event.next.tid);
	} else {
		strbuf__putc(&text, '?');
	}
	strbuf__putc(self->out, ' ');
	text__append_padded(self->out, strbuf__str(&text), self->name_width, ALIGN_LEFT);
}

static void print_slice(struct timehist *self, const struct step *step)
{
	const struct sched_options *options = self->options;
	const struct slice *slice = &step->ended;
	bool is_idle = task__is_idle(slice->task);
	struct strbuf *out = self->out;

	start_row(self, step, is_idle ? 'i' : 's', slice->task);
	if (options->priority && step->event.task.priority == NO_PRIORITY)
		strbuf__printf(out, " %-8s ", "?");
	else if (options->priority)
		strbuf__printf(out, " %-8d ", step->event.task.priority);
	add_time(out, slice->wait_ns);
	add_time(out, slice->delay_ns);
	add_time(out, slice->run_ns);
	if (options->pre_migration)
		add_time(out, slice->pre_migration_ns);
	if (options->state)
		strbuf__printf(out, " %5c ", is_idle ? 'I' : step->event.state);
	if (options->next)
		add_next(self, step);
	else if (options->wakeups)
		strbuf__fill(out, ' ', self->name_width + 2);
	if (self->stack.count && !is_idle)
		strbuf__printf(out, "   %s", strbuf__str(&self->stack));
	strbuf__putc(out, '\n');
}

static void print_cause(struct timehist *self, const struct step *step)
{
	const struct sched_event *event = &step->event;

	start_row(self, step, event->kind == SCHED_MIGRATION ? 'm' : ' ', step->running);
	strbuf__fill(self->out, ' ', 3 * (TIME_WIDTH + 2) + 1);
	strbuf__puts(self->out, event->kind == SCHED_MIGRATION ? "migrated: " : "awakened: ");
	strbuf__puts(self->out, step->subject->label.data);
	if (event->kind == SCHED_MIGRATION)
		strbuf__printf(self->out, " cpu %d => %d", event->from_cpu, event->to_cpu);
	if (self->stack.count)
		strbuf__printf(self->out, "   %s", strbuf__str(&self->stack));
	strbuf__putc(self->out, '\n');
}

JSON_INLINE void add_json_duration(struct json *json, const char *key, u64 duration_ns)
{
	json__int_or_null(json, key, (s64)duration_ns, duration__is_known(duration_ns));
}

JSON_INLINE void add_json_task(struct json *json, const char *type, const struct step *step,
			       const struct task *task)
{
	json__literal(json, "type", type);
	json__int(json, "time_ns", (s64)step->event.time_ns);
	json__int_or_null(json, "cpu", step->event.cpu, step->event.cpu != NO_CPU);
	json__text(json, "comm", task->comm.data);
	json__int(json, "tid", task->tid);
	json__int_or_null(json, "pid", task->pid, task->pid != NO_TASK);
}

static void print_json_slice(struct timehist *self, const struct step *step)
{
	const struct slice *slice = &step->ended;
	const char state[] = { step->event.state, '\0' };
	struct json json = json__begin_line(self->out);

	add_json_task(&json, "switch", step, slice->task);
	add_json_duration(&json, "wait_ns", slice->wait_ns);
	add_json_duration(&json, "delay_ns", slice->delay_ns);
	add_json_duration(&json, "run_ns", slice->run_ns);
	json__int_or_null(&json, "prio", step->event.task.priority,
			  step->event.task.priority != NO_PRIORITY);
	json__int_or_null(&json, "next_tid", step->arrived ? step->arrived->tid : 0, step->arrived);
	json__text(&json, "state", isalpha((u8)*state) ? state : NULL);
	if (self->stack.count)
		json__text(&json, "stack", strbuf__str(&self->stack));
	json__end_line(&json);
}

static void print_json_cause(struct timehist *self, const struct step *step)
{
	bool is_migration = step->event.kind == SCHED_MIGRATION;
	struct json json = json__begin_line(self->out);

	add_json_task(&json, is_migration ? "migration" : "wakeup", step, step->subject);
	json__int(&json, "by_tid", step->running->tid);
	if (!is_migration && step->event.interrupt)
		json__text(&json, "by_interrupt", step->event.interrupt);
	if (self->stack.count)
		json__text(&json, "stack", strbuf__str(&self->stack));
	if (is_migration) {
		json__int(&json, "from_cpu", step->event.from_cpu);
		json__int(&json, "to_cpu", step->event.to_cpu);
	}
	json__end_line(&json);
}

static void follow_idleness(struct timehist *self, const struct step *step)
{
	const u32 *stack = map__find(&self->idle_since, step->event.cpu);

	if (task__is_idle(step->ended.task) && stack && duration__is_known(step->ended.run_ns)) {
		struct idle_cause *cause =
			map__at(&self->idle_causes, { .cpu = step->event.cpu, .stack = *stack });

		cause->ns += step->ended.run_ns;
		cause->count++;
	}
	if (step->arrived && task__is_idle(step->arrived) && self->stack.count)
		*map__at(&self->idle_since, step->event.cpu) =
			interner__add_str(&self->stacks, strbuf__str(&self->stack));
}

static void print_idle_causes(struct timehist *self)
{
	vector__sort_by(&self->idle_causes, value.ns);
	strbuf__printf(
		self->out,
		"\nIdle stats by callchain:\n  CPU  Idle time (msec)     Count  Callchains\n");
	for (size_t i = self->idle_causes.count; i--;) {
		const typeof(*self->idle_causes.data) *entry = &self->idle_causes.data[i];

		strbuf__printf(self->out, "  %3d  ", entry->key.cpu);
		sched__format_ms(self->out, entry->value.ns, 16);
		strbuf__printf(self->out, "  %8" PRIu64 "  %s\n", entry->value.count,
			       interner__str(&self->stacks, entry->key.stack));
	}
}

static void print_step(struct timehist *self, const struct step *step)
{
	const struct sched_options *options = self->options;
	const struct task *left = step->ended.task;

	if (left) {
		if (self->walk->sequence.options.frames != NO_FRAMES)
			format_stack(self, true);
		if (options->idle_only)
			follow_idleness(self, step);
		if (!options->summary_only && sched_walk__wants(self->walk, left) &&
		    (!options->idle_only || task__is_idle(left)))
			(options->json ? print_json_slice : print_slice)(self, step);
	} else if (step->subject && !options->summary_only &&
		   (step->event.kind == SCHED_WAKEUP ? options->wakeups : options->migrations) &&
		   (sched_walk__wants(self->walk, step->subject) ||
		    sched_walk__wants(self->walk, step->running))) {
		if (self->walk->sequence.options.frames != NO_FRAMES)
			format_stack(self, false);
		if (options->json)
			print_json_cause(self, step);
		else
			print_cause(self, step);
	}
}

struct error *sched__timehist(struct sched_walk *walk)
{
	const struct sched_options *options = walk->options;
	size_t nr_cpus =
		MIN(MAX(walk->sequence.session->header->cpus.available, 1), MOST_SCHED_CPUS);
	SCOPED(timehist)
	self = { .walk = walk,
		 .options = options,
		 .out = &walk->out,
		 .nr_cpus = nr_cpus,
		 .name_width = NAME_WIDTH };
	bool has_summary = options->summary_only || options->with_summary;
	struct step step;

	if (!options->summary_only && !options->json && !options->no_headings)
		print_heading(&self);
	while (sched_walk__next(walk, &step)) {
		if (has_summary)
			sched_totals__cover(&walk->totals, &step);
		if (has_summary && sched_walk__wants(walk, step.ended.task))
			sched_totals__count_slice(&walk->totals, &step.ended);
		print_step(&self, &step);
	}
	if (has_summary)
		sched__summarize(walk);
	if (self.idle_causes.count && !options->json)
		print_idle_causes(&self);
	return NULL;
}
