#include "util/live/code-watch.h"

#include "util/base/clock.h"
#include "util/live/moved-text.h"
#include "util/runtime/runtime.h"
#include "util/symbol/mapped.h"
#include "util/symbol/object-jit.h"
#include "util/task/proc.h"

#include <sys/mman.h>

struct user_code_watch {
	struct observer base;
	struct user_code_setup setup;
	struct moved_text moved_text;
};

/* Where other processes are watched too, their files are not prof's to remove. */
static bool is_of_workload(const struct run *run, s32 pid)
{
	struct target_options others = *run->target.options;

	others.command = NULL;
	return pid == run->workload.pid || !target__is_given(&others);
}

/* Covers precompiled code with an anonymous map, so that the process's jitdump names it. */
static void map_as_jit_code(struct object_set *objects, const struct map_record *map,
			    const struct record_builder *builder)
{
	if (runtimes__is_precompiled(map->path) &&
	    jit_object__files(object_set__for_jit(objects, map->pid))->dump.name)
		record_builder__add_map(builder,
					&(struct map_record){ .pid = map->pid,
							      .tid = map->tid,
							      .start = map->start,
							      .length = map->length,
							      .protection = map->protection,
							      .path = "//anon" });
}

/* Holding the file has shown whether it is ELF. */
static void map_as_zip_member(struct object_set *objects, struct map_record map,
			      const struct record_builder *builder)
{
	const struct object *file = object_set__for_map(objects, &map);

	if (file->kind != OBJECT_FILE || file->binary || map.build_id.size)
		return;

	AUTO_FREE char *root = format_new(PROC_PATH "/%d/root", map.tid);
	AUTO_FREE char *path = mapped__look_into_zip(&map, root) ?: mapped__look_into_zip(&map, "");

	if (!path)
		return;
	object_set__hold(objects, &map);
	if (object_set__for_map(objects, &map)->binary)
		record_builder__add_map(builder, &map);
}

/* Where a map does not say whose code it holds, another of the same time is laid over it. */
static void cover_map(struct user_code_watch *watch, const struct record *record,
		      struct strbuf *out)
{
	const struct user_code_setup *setup = &watch->setup;
	const struct event *event =
		event_table__of(setup->events, record) ?: setup->events->data[0];
	struct record_builder builder = { .out = out,
					  .event = event,
					  .trailer = trailer__decode(event, record) };
	struct map_record map = map_record__decode(record);

	if (map.in_kernel || !(map.protection & PROT_EXEC))
		return;
	map_as_jit_code(setup->objects, &map, &builder);
	map_as_zip_member(setup->objects, map, &builder);
	moved_text__check(&watch->moved_text, &map, &builder);
}

static void close_jit_files(const struct user_code_setup *setup, struct object *object)
{
	if (is_of_workload(setup->run, object->pid) && !setup->keeps_perf_maps)
		launch__remove_files(setup->launch, jit_object__files(object));
	jit_object__close_files(object);
}

static bool has_jit_files(const struct object *object)
{
	return jit_object__files(object) && jit_object__files(object)->map.name;
}

static void follow_jit_files(const struct user_code_setup *setup)
{
	u64 now_ns = clock__read_ns(setup->events->data[0]->attr.clockid);

	vector__for_each(slot, &setup->objects->objects) {
		struct object *object = *slot;

		if (!has_jit_files(object))
			continue;
		jit_files__note_growth(jit_object__files(object), now_ns);
		if (kill(object->pid, 0) != 0 && errno == ESRCH) {
			jit_object__read(object);
			close_jit_files(setup, object);
		}
	}
}

static void on_arrival(struct observer *observer, const struct strbuf *round, struct strbuf *out)
{
	struct user_code_watch *watch = (struct user_code_watch *)observer;

	records__for_each(record, round, 0) {
		if (record->type == PERF_RECORD_MMAP2) {
			struct map_record map = map_record__decode(record);

			object_set__hold(watch->setup.objects, &map);
			if (!map_path__is_anonymous(map.path))
				moved_text__forget(&watch->moved_text, map.pid);
		} else if (record->type == PERF_RECORD_EXIT) {
			moved_text__forget(&watch->moved_text, task_record__decode(record).tid);
		}
	}
	records__for_each(record, round, 0)
		if (record->type == PERF_RECORD_MMAP2)
			cover_map(watch, record, out);
	follow_jit_files(&watch->setup);
}

static void release(struct observer *observer)
{
	struct user_code_watch *watch = (struct user_code_watch *)observer;
	const struct user_code_setup *setup = &watch->setup;

	vector__for_each(object, &setup->objects->objects)
		if (has_jit_files(*object))
			close_jit_files(setup, *object);
	moved_text__exit(&watch->moved_text);
	free(watch);
}

struct observer *user_code_watch__new(const struct user_code_setup *setup)
{
	static const struct observer_operations operations = { .on_arrival = on_arrival,
							       .release = release };
	struct user_code_watch *watch = NEW(struct user_code_watch);

	*watch = (struct user_code_watch){ .base.operations = &operations,
					   .setup = *setup,
					   .moved_text.objects = setup->objects };
	return &watch->base;
}
