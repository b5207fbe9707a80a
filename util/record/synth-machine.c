#include "util/record/synth-machine.h"

#include "util/task/synth.h"

#include <sys/mman.h>

static struct map_record map_of(const struct span *span, s32 pid)
{
	const struct object *object = span->object;

	return (struct map_record){
		.pid = pid,
		.tid = pid,
		.start = span->start,
		.length = span->end - span->start,
		.file_offset = object__has_offsets(object) ? span->start - span->bias : 0,
		.inode = object->kind == OBJECT_FILE ? object->identity.inode_or_address : 0,
		.build_id = object->identity.build_id,
		.protection = span->protection,
		.flags = MAP_PRIVATE,
		.path = object->kind == OBJECT_JIT ? "//anon" : object->path,
		.in_kernel = pid == NO_TASK,
	};
}

/* The other code cuts the kernel's own map into pieces, so that one goes first, and whole. */
static void add_kernel_image(const struct machine *machine, const struct record_builder *builder)
{
	const struct kernel_symbols *symbols = &machine->objects->kernel;

	space__for_each_span(span, machine->kernel) {
		if (span->object->kind != OBJECT_KERNEL)
			continue;

		AUTO_FREE char *name = format_new(KERNEL_NAME "%s", symbols->anchor ?: "");
		struct map_record map = map_of(span, NO_TASK);

		map.start = span->object->start;
		map.length = span->object->end - map.start;
		map.file_offset = symbols->anchor_address;
		map.path = name;
		record_builder__add_map(builder, &map);
		return;
	}
}

static void add_spans(const struct space *space, s32 pid, const struct record_builder *builder)
{
	space__for_each_span(span, space) {
		const struct object *object = span->object;
		struct map_record map = map_of(span, pid);

		if (object->kind == OBJECT_KSYMBOL)
			record_builder__add_ksymbol(
				builder, &(struct ksymbol_record){ map.start, (u32)map.length,
								   false, object->path });
		else if (!map.in_kernel || object->kind == OBJECT_MODULE)
			record_builder__add_map(builder, &map);
	}
}

/* A leader that has exited still holds the maps of its threads. */
static bool is_needed(const struct thread *thread)
{
	return thread->pid > 0 &&
	       (!thread->exited || (thread->pid == thread->tid && thread->space->nr_users > 1));
}

void machine__synthesize(const struct machine *machine, const struct record_builder *builder)
{
	add_kernel_image(machine, builder);
	add_spans(machine->kernel, NO_TASK, builder);
	vector__for_each(entry, &machine->threads) {
		const struct thread *thread = &entry->value;

		if (!is_needed(thread) || thread->pid != thread->tid)
			continue;
		if (thread->comm != NO_ID)
			synth__process(builder, thread->pid, MAX(thread->parent, 0),
				       interner__str(&machine->comms, thread->comm));
		add_spans(thread->space, thread->pid, builder);
	}
	vector__for_each(entry, &machine->threads) {
		const struct thread *thread = &entry->value;

		if (is_needed(thread) && thread->pid != thread->tid && thread->comm != NO_ID)
			record_builder__add_comm(
				builder,
				&(struct comm_record){
					thread->pid, thread->tid,
					interner__str(&machine->comms, thread->comm) },
				0);
	}
}
