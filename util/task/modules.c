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

static void add_map(const struct record_builder *builder, char *const *fields)
{
	SCOPED(strbuf) notes = { 0 };
	AUTO_FREE char *name = format_new("[%s]", fields[NAME]);

	file__read(&notes, "/sys/module/%s/notes/.note.gnu.build-id", fields[NAME]);

	struct map_record map = {
		.pid = NO_TASK,
		.start = strtoull(fields[ADDRESS], NULL, 16),
		.length = strtoull(fields[SIZE], NULL, 10),
		.build_id = build_id__from_notes(notes.data, notes.count),
		.protection = PROT_READ | PROT_EXEC,
		.path = name,
		.in_kernel = true,
	};

	if (map.start)
		record_builder__add_map(builder, &map);
}

static void add_new_modules(struct module_watch *watch, const struct record_builder *builder)
{
	SCOPED(interner) before = watch->loaded;
	SCOPED(strbuf) list = { 0 };

	watch->loaded = (struct interner){ 0 };
	file__read(&list, PROC_PATH "/modules");
	for (char *text = strbuf__str(&list); text;) {
		SCOPED(strlist) fields = { 0 };

		strlist__split(&fields, strsep(&text, "\n"), " ");
		if (fields.count < NR_FIELDS)
			continue;

		AUTO_FREE char *key = format_new("%s %s", fields.data[NAME], fields.data[ADDRESS]);

		interner__add_str(&watch->loaded, key);
		if (interner__find(&before, key, strlen(key)) == NO_ID)
			add_map(builder, fields.data);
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

	watch->looked_at_ns = clock__read_ns(event->attr.clockid);
	watch->nr_uevents = file__read_number("/sys/kernel/uevent_seqnum", -1);
	if (!builder.trailer.time_ns || watch->nr_uevents != before)
		add_new_modules(watch, &builder);
}

void module_watch__exit(struct module_watch *watch)
{
	interner__exit(&watch->loaded);
}
