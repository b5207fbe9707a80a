#include "util/task/modules.h"

#include "util/base/clock.h"
#include "util/base/file.h"
#include "util/task/proc.h"

#include <sys/mman.h>

/* A line of /proc/modules. */
enum {
	NAME,
	SIZE,
	USERS,
	DEPENDENCIES,
	STATE,
	ADDRESS,
	NR_FIELDS
};

struct module {
	u64 start, size;
	struct strlist fields;
};

static void add_map(const struct record_builder *builder, const struct module *module)
{
	SCOPED(strbuf) notes = { 0 };
	AUTO_FREE char *name = format_new("[%s]", module->fields.data[NAME]);

	file__read(&notes, "/sys/module/%s/notes/.note.gnu.build-id", module->fields.data[NAME]);

	struct map_record map = {
		.pid = NO_TASK,
		.start = module->start,
		.length = module->size,
		.build_id = build_id__from_notes(notes.data, notes.count),
		.protection = PROT_READ | PROT_EXEC,
		.path = name,
		.in_kernel = true,
	};

	if (map.start)
		record_builder__add_map(builder, &map);
}

static void add_if_new(struct module_watch *watch, const struct interner *before,
		       const struct module *module, const struct record_builder *builder)
{
	AUTO_FREE char *key =
		format_new("%s %s", module->fields.data[NAME], module->fields.data[ADDRESS]);

	interner__add_str(&watch->loaded, key);
	if (interner__find(before, key, strlen(key)) == NO_ID)
		add_map(builder, module);
}

/*
 * The address is that of a module's code. From Linux 6.4 the size takes in its data too, which lies
 * elsewhere, so a map ends at the next module at the latest.
 */
void module_watch__read_list(struct module_watch *watch, char *text,
			     const struct record_builder *builder)
{
	SCOPED(interner) before = watch->loaded;
	AUTO_VECTOR VECTOR(struct module) modules = { 0 };

	watch->loaded = (struct interner){ 0 };
	while (text) {
		struct strlist fields = { 0 };

		strlist__split(&fields, strsep(&text, "\n"), " ");
		if (fields.count < NR_FIELDS)
			strlist__exit(&fields);
		else
			vector__push(&modules, { .start = strtoull(fields.data[ADDRESS], NULL, 16),
						 .size = strtoull(fields.data[SIZE], NULL, 10),
						 .fields = fields });
	}
	vector__sort_by(&modules, start);
	vector__for_each(module, &modules) {
		if (module != vector__last(&modules))
			module->size = MIN(module->size, module[1].start - module->start);
		add_if_new(watch, &before, module, builder);
		strlist__exit(&module->fields);
	}
}

/* Loading a module makes a uevent, and their count is far cheaper to read than the list. */
void module_watch__keep_up(struct module_watch *watch, const struct event *event,
			   struct strbuf *out)
{
	struct record_builder builder = { .out = out,
					  .event = event,
					  .trailer = { .time_ns = watch->looked_at_ns } };
	s64 before = watch->nr_uevents;
	SCOPED(strbuf) list = { 0 };

	watch->looked_at_ns = clock__read_ns(event->attr.clockid);
	watch->nr_uevents = file__read_number("/sys/kernel/uevent_seqnum", -1);
	if (builder.trailer.time_ns && watch->nr_uevents == before)
		return;
	file__read(&list, PROC_PATH "/modules");
	module_watch__read_list(watch, strbuf__str(&list), &builder);
}

void module_watch__exit(struct module_watch *watch)
{
	interner__exit(&watch->loaded);
}
