#include "util/sampler/thread-reader.h"

#include "util/runtime/readings.h"
#include "util/task/proc.h"
#include "util/task/thread-memory.h"

#include <sys/syscall.h>

struct error *thread_reader__init(struct thread_reader *reader,
				  const struct sampling_options *options,
				  struct event_table *events)
{
	struct event *readings;

	TRY(readings__add_event(events, &readings));
	*reader =
		(struct thread_reader){ .readings = readings,
					.most_frames = sampling__most_script_frames(options),
					.reads_deep_stacks = sampling__reads_deep_stacks(options) };
	return NULL;
}

void thread_reader__exit(struct thread_reader *reader)
{
	map__free(&reader->layouts);
	script_reader__delete(reader->scripts);
	strbuf__exit(&reader->stack);
}

void thread_reader__set_layout(struct thread_reader *reader, s32 pid,
			       const struct script_layout *layout)
{
	if (!layout) {
		map__remove(&reader->layouts, pid);
		return;
	}
	*map__at(&reader->layouts, pid) = *layout;
	reader->scripts = reader->scripts ?: script_reader__new(reader->readings);
}

static void read_deep_stack(const struct thread_reader *reader, const struct thread_place *place,
			    const struct sample *sample, struct strbuf *out)
{
	struct {
		struct reading header;
		u8 bytes[LARGEST_READING];
	} piece;

	for (u64 offset = 0; offset < place->depth; offset += sizeof(piece.bytes)) {
		size_t size = thread_memory__read(sample->tid, place->registers.sp + offset,
						  piece.bytes, sizeof(piece.bytes));

		piece.header = (struct reading){ .kind = READING_STACK,
						 .size = (u32)size,
						 .value = place->registers.sp + offset };
		reading__encode(&piece.header, reader->readings, sample, out);
		if (size < sizeof(piece.bytes))
			break;
	}
}

size_t thread_reader__read(struct thread_reader *reader, const struct thread_place *place,
			   struct sample *sample, struct strbuf *out)
{
	const struct perf_event_attr *attr = &sample->event->attr;
	const struct script_layout *layout = map__find(&reader->layouts, sample->pid);

	if (attr->sample_type & PERF_SAMPLE_STACK_USER) {
		thread_memory__add_stack(sample, place->registers.sp, &reader->stack);
		sample->stack_capacity = MIN(sample->stack_capacity, attr->sample_stack_user);
		sample->stack_size = MIN(sample->stack_size, sample->stack_capacity);
		if (reader->reads_deep_stacks && sample->stack_size == sample->stack_capacity &&
		    place->depth > sample->stack_size)
			read_deep_stack(reader, place, sample, out);
	}
	if (layout && place->registers.thread_pointer) {
		script_reader__read(reader->scripts, layout, sample, &place->registers,
				    reader->most_frames, out);
		return script_reader__size_read(reader->scripts);
	}
	if (layout)
		reading__encode(
			&(struct reading){ .kind = READING_REFUSED, .value = SCRIPT_NOT_STOPPED },
			reader->readings, sample, out);
	return 0;
}

void thread_reader__forget(struct thread_reader *reader)
{
	if (reader->scripts)
		script_reader__forget(reader->scripts);
}

bool thread_reader__may_be_in_script(struct thread_reader *reader, const struct sample *sample)
{
	const struct script_layout *layout = map__find(&reader->layouts, sample->pid);
	u64 thread_pointer = layout ? thread__find_pointer(sample->tid) : 0;
	SCOPED(strbuf) dropped = { 0 };
	u8 byte;

	if (!thread_pointer || !thread_memory__read(sample->tid, thread_pointer, &byte, 1))
		return layout;

	bool is_in_script = script_reader__read(
		reader->scripts, layout, sample,
		&(struct script_registers){ .thread_pointer = thread_pointer }, 1, &dropped);

	thread_reader__forget(reader);
	return is_in_script;
}

/* The head of glibc's list of robust futexes lies a little way into its struct pthread. */
u64 thread__find_pointer(s32 tid)
{
	void *list;
	size_t size;

	return syscall(SYS_get_robust_list, tid, &list, &size) == 0 ? (u64)list : 0;
}

u64 process__stack_top(s32 pid)
{
	AUTO_FD proc = proc__open();
	struct thread_files files = { .proc = proc, .tid = pid };
	struct task_activity activity = { 0 };

	thread_files__read_activity(&files, &activity);
	thread_files__close(&files);
	return activity.stack_top;
}
