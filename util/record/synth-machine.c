#include "util/record/synth-machine.h"

#include "util/symbol/object-script.h"
#include "util/task/synth.h"

#include <sys/mman.h>

void object__synthesize_map(const struct object *object, struct map_record map,
			    const struct record_builder *builder)
{
	SCOPED(strbuf) path = { 0 };

	if (object->kind == OBJECT_KSYMBOL) {
		record_builder__add_ksymbol(builder,
					    &(struct ksymbol_record){ .start = map.start,
								      .length = (u32)map.length,
								      .name = object->path });
		return;
	}
	map.inode = object->kind == OBJECT_FILE ? object->identity.inode_or_address : 0;
	map.build_id = object->identity.build_id;
	map.flags = MAP_PRIVATE;
	map.path = map.path ?: object->operations->map_path ?: object->path;
	if (object->kind == OBJECT_SCRIPT)
		script_object__describe(object, &map, &path);
	map.in_kernel = map.pid == NO_TASK;
	record_builder__add_map(builder, &map);
}

static struct map_record map_of(const struct span *span, s32 pid)
{
	return (struct map_record){
		.pid = pid,
		.tid = pid,
		.start = span->start,
		.length = span->end - span->start,
		.file_offset = object__has_offsets(span->object) ? span->start - span->bias : 0,
		.protection = span->protection,
	};
}

/* Modules and BPF programs split the kernel's map into spans, so it is written first, and whole. */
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
		object__synthesize_map(span->object, map, builder);
		return;
	}
}

static void add_spans(const struct space *space, s32 pid, const struct record_builder *builder)
{
	space__for_each_span(span, space) {
		const struct object *object = span->object;

		if (pid != NO_TASK || object->kind == OBJECT_MODULE ||
		    object->kind == OBJECT_KSYMBOL)
			object__synthesize_map(object, map_of(span, pid), builder);
	}
}

/* A leader that has exited still holds the maps of its threads. */
static bool is_needed(const struct thread *thread)
{
	return thread->pid > 0 &&
	       (!thread->exited || (thread->pid == thread->tid && thread->space->nr_users > 1));
}

static void add_process(const struct machine *machine, const struct thread *leader,
			const struct record_builder *builder)
{
	struct comm_record comm = { .pid = leader->pid,
				    .tid = leader->pid,
				    .name = interner__str(&machine->comms, leader->comm),
				    .arguments =
					    machine__arguments(machine, leader->space->program) };

	synth__process(builder, leader->pid, MAX(leader->parent, 0), comm.name);
	if (comm.arguments)
		record_builder__add_comm(builder, &comm, 0);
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
			add_process(machine, thread, builder);
		add_spans(thread->space, thread->pid, builder);
	}
	vector__for_each(entry, &machine->threads) {
		const struct thread *thread = &entry->value;

		if (is_needed(thread) && thread->pid != thread->tid && thread->comm != NO_ID)
			record_builder__add_comm(
				builder,
				&(struct comm_record){
					.pid = thread->pid,
					.tid = thread->tid,
					.name = interner__str(&machine->comms, thread->comm) },
				0);
	}
}
