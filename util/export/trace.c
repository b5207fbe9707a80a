/*
 * The trace format of Chrome and Perfetto. Each thread's samples become nested slices, and what the
 * scheduler did becomes a track for each CPU. The heap is a counter in each process.
 */
#include "util/export/export.h"

#include "util/base/json.h"
#include "util/base/time-of-day.h"

/* The made-up process that the CPUs' tracks belong to: above any real one. */
enum {
	CPUS_PID = 1 << 23
};
/* For events that do not follow time: how long a sample is drawn, unless another came since. */
#define USUAL_SAMPLE_NS NSEC_PER_MSEC

static void read_with_schedule(struct export *export, struct analysis *analysis)
{
	const struct filter *filter = analysis->options->hists.paths.filter;
	struct session *session = analysis->session;
	AUTO(error) *no_schedule = sched_decoder__new(session->header, &export->tasks.decoder);
	struct step step;

	export->tasks.machine = session->machine;
	for (struct batch *batch; (batch = session__next(session));) {
		const entry_vector *entries =
			no_schedule ? &(entry_vector){ 0 } : batch__in_order(batch);

		analysis__add(analysis, batch);
		vector__for_each(entry, entries) {
			const struct task *task = schedule__step(&export->tasks, entry, &step)
							  ? step.ended.task
							  : NULL;

			if (task && !task__is_idle(task) && duration__is_known(step.ended.run_ns) &&
			    filter__covers(filter, step.event.time_ns, step.event.cpu) &&
			    filter__wants_task(filter, task->pid, task->tid, task->comm.data))
				vector__push(&export->schedule,
					     { .start_ns = step.event.time_ns - step.ended.run_ns,
					       .end_ns = step.event.time_ns,
					       .cpu = step.event.cpu,
					       .task = task });
		}
	}
	analysis__name(analysis);
}

/* A `tid` of NO_TASK is left out. */
static void add_name(struct json *json, const char *kind, s32 pid, s32 tid, const char *name)
{
	json__begin_object(json, NULL);
	json__literal(json, "ph", "M");
	json__printable(json, "name", kind);
	json__int(json, "pid", pid);
	if (tid != NO_TASK)
		json__int(json, "tid", tid);
	json__begin_object(json, "args");
	json__printable(json, "name", name);
	json__end_object(json);
	json__end_object(json);
}

JSON_INLINE void add_microseconds(struct json *json, const char *key, u64 time_ns)
{
	if (time_ns % NSEC_PER_USEC)
		json__fixed_point(json, key, time_ns, 3);
	else
		json__int(json, key, (s64)(time_ns / NSEC_PER_USEC));
}

/* Makes the members that all slices of a track have in common. */
static void describe_track(struct strbuf *members, s32 pid, s32 tid)
{
	struct json json = { .out = members };

	members->count = 0;
	json__literal(&json, "ph", "X");
	json__int(&json, "pid", pid);
	json__int(&json, "tid", tid);
}

static void add_slice(struct json *json, const struct strbuf *track_members, u64 start_ns,
		      u64 end_ns, const char *name)
{
	json__begin_object(json, NULL);
	json__splice(json, track_members->data, track_members->count);
	add_microseconds(json, "ts", start_ns);
	add_microseconds(json, "dur", end_ns - start_ns);
	json__printable(json, "name", name);
	json__end_object(json);
}

/* A sample on its thread's track. */
struct track_sample {
	u64 start_ns;
	u64 end_ns;  /* when the calls that the next sample does not share end */
	u32 moment;  /* an index into the timeline */
	u32 nr_kept; /* how many outer calls it shares with the previous sample */
};

typedef VECTOR(struct track_sample) track;

/*
 * Readers add a duration to a start in floating point. With fractions, a slice could then end just
 * after its parent or in its sibling, and the nesting would fall apart.
 */
static u64 to_whole_microsecond(u64 time_ns)
{
	return time_ns - time_ns % NSEC_PER_USEC;
}

static struct id_list path_at(const struct export *export, const struct track_sample *step)
{
	return export->traces.data[export->timeline.data[step->moment].trace].path;
}

static u64 length_of(const struct timed_trace *moment, double ns_per_unit)
{
	return ns_per_unit ? timed_trace__length_ns(moment, ns_per_unit) : USUAL_SAMPLE_NS;
}

/* A sample stands for the time before it, and a wait is listed at its start. */
static u64 start_of(const struct timed_trace *moment, double ns_per_unit)
{
	return moment->time_ns - (moment->is_wait ? 0 : length_of(moment, ns_per_unit));
}

/* Makes room before the first sample for the time that it stands for. */
static void move_start(struct export *export, double ns_per_unit)
{
	u64 lead_ns = 0;

	vector__for_each(moment, &export->timeline)
		if (export->traces.data[moment->trace].table == export->table && !moment->is_wait &&
		    length_of(moment, ns_per_unit) > moment->time_ns)
			lead_ns = MAX(lead_ns, length_of(moment, ns_per_unit) - moment->time_ns);
	export->start_ns -= lead_ns;
	vector__for_each(moment, &export->timeline)
		moment->time_ns += lead_ns;
}

static void add_sample(const struct export *export, track *steps, const struct timed_trace *moment,
		       double ns_per_unit)
{
	u64 length_ns = length_of(moment, ns_per_unit), start_ns = start_of(moment, ns_per_unit);
	/* A length that comes from a count is a guess, as the processor's speed varies. */
	u64 slack_ns = ns_per_unit && ns_per_unit != 1 ? 2 * length_ns
						       : MIN(length_ns, USUAL_SAMPLE_NS) / 2;
	struct track_sample step = { .start_ns = start_ns,
				     .end_ns = start_ns + length_ns,
				     .moment = (u32)vector__index(&export->timeline, moment) };
	struct track_sample *previous = steps->count ? vector__last(steps) : NULL;

	if (previous && start_ns <= previous->end_ns + slack_ns) {
		struct id_list before = path_at(export, previous), now = path_at(export, &step);

		if (moment->is_wait || previous->end_ns > moment->time_ns)
			previous->end_ns = MAX(start_ns, previous->start_ns);
		step.start_ns = previous->end_ns;
		while (step.nr_kept < MIN(before.count, now.count) &&
		       export__function_at(export, before, step.nr_kept) ==
			       export__function_at(export, now, step.nr_kept))
			step.nr_kept++;
	}
	vector__push(steps, step);
}

/* Callers come first: readers nest the slices that start together in the order of the file. */
static void add_calls(struct export *export, struct json *json, const track *steps,
		      const struct strbuf *members)
{
	AUTO_VECTOR u64_vector ends_ns = { 0 }; /* by depth */

	vector__for_each(step, steps) {
		struct id_list path = path_at(export, step);
		u64 start_ns = to_whole_microsecond(step->start_ns);
		const struct track_sample *last = step;

		vector__resize(&ends_ns, path.count);
		for (size_t depth = path.count; depth-- > step->nr_kept;) {
			while (last < vector__last(steps) && last[1].nr_kept > depth)
				last++;
			ends_ns.data[depth] = to_whole_microsecond(last->end_ns);
		}
		for (size_t depth = step->nr_kept;
		     depth < path.count && start_ns < ends_ns.data[depth]; depth++)
			add_slice(json, members, start_ns, ends_ns.data[depth],
				  names__function(export->names,
						  export__function_at(export, path, depth))
					  ->name);
		export__flush_if_full(export);
	}
}

/* A thread that was renamed is listed once for each name, but readers give it one track. */
static size_t track_of(const struct export *export, size_t thread)
{
	const struct exported_thread *threads = export->threads.data;

	while (thread && threads[thread - 1].pid == threads[thread].pid &&
	       threads[thread - 1].tid == threads[thread].tid)
		thread--;
	return thread;
}

static void add_threads(struct export *export, struct json *json, double ns_per_unit)
{
	AUTO_FREE track *tracks = NEW_ARRAY(track, export->threads.count);
	SCOPED(strbuf) members = { 0 };

	vector__for_each(moment, &export->timeline)
		if (export->traces.data[moment->trace].table == export->table)
			add_sample(export,
				   &tracks[track_of(export,
						    export->traces.data[moment->trace].thread)],
				   moment, ns_per_unit);
	for (size_t i = 0; i < export->threads.count; i++) {
		const struct exported_thread *thread = &export->threads.data[i];

		describe_track(&members, thread->pid, thread->tid);
		add_calls(export, json, &tracks[i], &members);
		vector__free(&tracks[i]);
		add_name(json, "process_name", thread->pid, thread->tid, thread->process_comm);
		add_name(json, "thread_name", thread->pid, thread->tid, thread->comm);
	}
}

static void add_cpus(struct export *export, struct json *json)
{
	AUTO_MAP MAP(s32, struct strbuf) members_by_cpu = { 0 };

	add_name(json, "process_name", CPUS_PID, NO_TASK, "CPUs");
	vector__for_each(cpu, &export->tasks.cpus) {
		AUTO_FREE char *name = format_new("CPU %d", cpu->key);

		add_name(json, "thread_name", CPUS_PID, CPUS_PID + 1 + cpu->key, name);
	}
	vector__for_each(slice, &export->schedule) {
		struct strbuf *members = map__at(&members_by_cpu, slice->cpu);

		if (!members->count)
			describe_track(members, CPUS_PID, CPUS_PID + 1 + slice->cpu);
		add_slice(json, members, slice->start_ns - export->start_ns,
			  slice->end_ns - export->start_ns, slice->task->label.data);
		export__flush_if_full(export);
	}
	vector__for_each(members, &members_by_cpu)
		strbuf__exit(&members->value);
}

static void add_heap_counter(const struct export *export, struct json *json, s32 pid, u64 time_ns,
			     u64 held)
{
	json__begin_object(json, NULL);
	json__literal(json, "ph", "C");
	json__literal(json, "name", "heap");
	json__int(json, "pid", pid);
	add_microseconds(json, "ts", time_ns);
	json__begin_object(json, "args");
	json__int(json,
		  export->analysis->options->heap.chosen.unit == HEAP_BYTES ? "bytes"
									    : "allocations",
		  (s64)held);
	json__end_object(json);
	json__end_object(json);
}

static void add_heap_counters(struct export *export, struct json *json)
{
	AUTO_MAP MAP(s32, u64) held = { 0 };
	AUTO_MAP MAP(s32, bool) changed = { 0 };

	vector__for_each(moment, &export->timeline) {
		const struct ordered_trace *trace = &export->traces.data[moment->trace];
		const struct exported_thread *thread = &export->threads.data[trace->thread];

		if (export__hists(export, trace->table)->info->heap.view == HEAP_GROWTH) {
			if (!map__find(&held, thread->pid))
				add_name(json, "process_name", thread->pid, NO_TASK,
					 thread->process_comm);
			*map__at(&held, thread->pid) += moment->period;
			map__entry(&changed, thread->pid);
		}
		if (moment < vector__last(&export->timeline) &&
		    moment[1].time_ns == moment->time_ns)
			continue;
		vector__for_each(process, &changed)
			add_heap_counter(export, json, process->key, moment->time_ns,
					 *map__at(&held, process->key));
		map__free(&changed);
		export__flush_if_full(export);
	}
}

/* Times count from 0, so the date goes into the trace's metadata. */
static void add_date(const struct export *export, struct json *json)
{
	u64 wall_ns = export__wall_ns(export, export->start_ns);
	SCOPED(strbuf) date = { 0 };

	if (!wall_ns)
		return;
	wall_time__format(wall_ns, false, &date);
	json__begin_object(json, "otherData");
	json__printable(json, "start", strbuf__str(&date));
	json__end_object(json);
}

/* The scheduler's tracepoints are on the CPUs' tracks already. */
static bool shows_threads(const struct export *export)
{
	return export->traces.count && !export__hists(export, export->table)->info->heap.view &&
	       !(export->schedule.count &&
		 export__hists(export, export->table)->info->event->attr.type ==
			 PERF_TYPE_TRACEPOINT);
}

static void write_trace(struct export *export)
{
	struct json json = { .out = &export->out, .line_depth = 2 };
	double ns_per_unit = shows_threads(export) ? export__ns_per_unit(export) : 0;

	if (shows_threads(export))
		move_start(export, ns_per_unit);
	json__begin_object(&json, NULL);
	json__literal(&json, "displayTimeUnit", "ns");
	json__begin_array(&json, "traceEvents");
	add_cpus(export, &json);
	if (shows_threads(export))
		add_threads(export, &json, ns_per_unit);
	if (export->heap)
		add_heap_counters(export, &json);
	json__end_array(&json);
	add_date(export, &json);
	json__end_line(&json);
}

static void add_heap_growth(struct heap_tables *tables)
{
	heap_tables__add(tables,
			 (struct heap_table){ .view = HEAP_GROWTH, .unit = tables->chosen.unit });
}

const struct export_format format_trace = { .name = "trace",
					    .usual_path = "profile.trace.json",
					    .needs_timeline = true,
					    .choose_heap_tables = add_heap_growth,
					    .read = read_with_schedule,
					    .write = write_trace };
