#include "util/live/code-watch.h"

#include "util/base/clock.h"
#include "util/runtime/runtime.h"
#include "util/symbol/object-jit.h"

#include <sys/mman.h>

struct user_code_watch {
	struct observer base;
	struct user_code_setup setup;
};

/* Where other processes are watched too, their files are not prof's to remove. */
static bool is_of_workload(const struct run *run, s32 pid)
{
	struct target_options others = *run->target.options;

	others.command = NULL;
	return pid == run->workload.pid || !target__is_given(&others);
}

/* Covers precompiled code with an anonymous map, so that the process's jitdump names it. */
static void map_as_jit_code(const struct user_code_setup *setup, const struct record *record,
			    struct strbuf *out)
{
	const struct event *event =
		event_table__of(setup->events, record) ?: setup->events->data[0];
	struct record_builder builder = { .out = out,
					  .event = event,
					  .trailer = trailer__decode(event, record) };
	struct map_record map = map_record__decode(record);

	if ((map.protection & PROT_EXEC) && runtimes__is_precompiled(map.path) &&
	    jit_object__files(object_set__for_jit(setup->objects, map.pid))->dump.name)
		record_builder__add_map(&builder,
					&(struct map_record){ .pid = map.pid,
							      .tid = map.tid,
							      .start = map.start,
							      .length = map.length,
							      .protection = map.protection,
							      .path = "//anon" });
}

static void close_jit_files(const struct user_code_setup *setup, struct object *object)
{
	if (is_of_workload(setup->run, object->pid) && !setup->keeps_perf_maps)
		launch__remove_last_files(setup->launch, jit_object__files(object));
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
		if (jit_files__note_growth(jit_object__files(object), now_ns) &&
		    is_of_workload(setup->run, object->pid))
			launch__remove_early_files(setup->launch, object->pid);
		if (kill(object->pid, 0) != 0 && errno == ESRCH) {
			jit_object__read(object);
			close_jit_files(setup, object);
		}
	}
}

static void on_arrival(struct observer *observer, const struct strbuf *round, struct strbuf *out)
{
	const struct user_code_setup *setup = &((struct user_code_watch *)observer)->setup;

	records__for_each(record, round, 0) {
		if (record->type == PERF_RECORD_MMAP2) {
			struct map_record map = map_record__decode(record);

			object_set__hold(setup->objects, &map);
		}
	}
	records__for_each(record, round, 0)
		if (record->type == PERF_RECORD_MMAP2)
			map_as_jit_code(setup, record, out);
	follow_jit_files(setup);
}

static void release(struct observer *observer)
{
	const struct user_code_setup *setup = &((struct user_code_watch *)observer)->setup;

	vector__for_each(object, &setup->objects->objects)
		if (has_jit_files(*object))
			close_jit_files(setup, *object);
	free(observer);
}

struct observer *user_code_watch__new(const struct user_code_setup *setup)
{
	static const struct observer_operations operations = { .on_arrival = on_arrival,
							       .release = release };
	struct user_code_watch *watch = NEW(struct user_code_watch);

	*watch = (struct user_code_watch){ .base.operations = &operations, .setup = *setup };
	return &watch->base;
}
