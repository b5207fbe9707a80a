#include "util/sampler/heap/tracking.h"

#include "util/base/file.h"
#include "util/sampler/heap/channel.h"
#include "util/sampler/heap/notes.h"
#include "util/task/proc.h"
#include "util/task/synth.h"

static struct map_reporter reporter_at(const struct process_tracking *tracking, u64 time_ns,
				       struct strbuf *out)
{
	return (struct map_reporter){ .builder = { .out = out,
						   .event = tracking->notes,
						   .trailer = { .time_ns = time_ns,
								.pid = tracking->pid,
								.tid = tracking->pid } },
				      .ids = tracking->ids };
}

static struct task_status status_of(s32 tid)
{
	AUTO_FD proc = proc__open();
	struct task_status status;

	proc__read_status(proc, tid, &status);
	return status;
}

void process_tracking__begin(struct process_tracking *tracking, u64 time_ns, bool is_exec,
			     struct strbuf *out)
{
	struct map_reporter reporter = reporter_at(tracking, time_ns, out);
	s32 pid = tracking->pid;

	if (tracking->tells_of_tasks) {
		struct task_status status = status_of(pid);

		*map__at(&tracking->threads, pid) = true;
		if (is_exec)
			record_builder__add_comm(&reporter.builder,
						 &(struct comm_record){ .pid = pid,
									.tid = pid,
									.name = status.name },
						 PERF_RECORD_MISC_COMM_EXEC);
		else
			synth__process(&reporter.builder, pid, status.ppid, status.name);
	}
	map_watch__vdso_end(&tracking->maps, &reporter);
}

static void name_thread(struct process_tracking *tracking, s32 tid,
			const struct record_builder *builder)
{
	struct task_status status = status_of(tid);

	if (status.tgid != tracking->pid)
		status = status_of(tracking->pid);
	*map__at(&tracking->threads, tid) = true;
	record_builder__add_comm(
		builder,
		&(struct comm_record){ .pid = tracking->pid, .tid = tid, .name = status.name }, 0);
}

static bool has_channel(const struct process_tracking *tracking)
{
	SCOPED(strbuf) contents = { 0 };
	struct map_record map = { 0 };

	file__read(&contents, PROC_PATH "/%d/maps", tracking->pid);
	for (char *text = strbuf__str(&contents); proc__parse_map(&text, &map);)
		if (map.inode == tracking->channel_inode && strstr(map.path, HEAP_CHANNEL_NAME))
			return true;
	return false;
}

static void cover_maps(struct process_tracking *tracking, const struct sample *sample,
		       const struct map_reporter *reporter)
{
	struct strbuf *out = reporter->builder.out;
	size_t start = out->count;

	if (tracking->is_replaced)
		return;
	map_watch__cover(&tracking->maps, sample, tracking->library_bytes, reporter);
	tracking->is_replaced = out->count > start && !has_channel(tracking);
	if (tracking->is_replaced)
		out->count = start;
}

void process_tracking__cover(struct process_tracking *tracking, const struct strbuf *records,
			     u64 library_bytes, struct strbuf *out)
{
	/* The samples' own addresses are all in prof's library, and give no new one away. */
	if (library_bytes != tracking->library_bytes)
		map_watch__exit(&tracking->maps);
	tracking->library_bytes = library_bytes;
	records__for_each(record, records, 0) {
		struct sample sample;

		if (load_u64(record->body) != tracking->notes->ids.data[0] ||
		    !sample__decode(&sample, tracking->notes, record) || !sample.stack_size)
			continue;

		struct map_reporter reporter = reporter_at(tracking, sample.time_ns, out);

		if (tracking->tells_of_tasks && !map__find(&tracking->threads, sample.tid))
			name_thread(tracking, sample.tid, &reporter.builder);
		sample.tid = tracking->pid; /* the thread may be gone */
		cover_maps(tracking, &sample, &reporter);
	}
}

void process_tracking__end(struct process_tracking *tracking, u64 time_ns, struct strbuf *out)
{
	struct map_reporter reporter = reporter_at(tracking, time_ns, out);

	vector__for_each(thread, &tracking->threads) {
		struct task_record task = { .pid = tracking->pid,
					    .tid = thread->key,
					    .time_ns = time_ns };

		record_builder__add(&reporter.builder, PERF_RECORD_EXIT, 0, &task, sizeof(task));
	}
}

void process_tracking__exit(struct process_tracking *tracking)
{
	map_watch__exit(&tracking->maps);
	map__free(&tracking->threads);
}
