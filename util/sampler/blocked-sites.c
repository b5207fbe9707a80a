#include "util/sampler/blocked-sites.h"

#include "util/base/clock.h"
#include "util/base/file.h"
#include "util/task/thread-memory.h"

#include <sys/mman.h>

/* Reading a process's maps takes long, so what they say of a page is believed for this long. */
#define PAGE_LIFE_NS NSEC_PER_SEC

enum {
	/* A mutex is read again after this part of the time that its waiter has waited. */
	READS_PER_WAIT = 16,
	KERNEL_MINOR_BITS = 20,
};

struct error *blocked_sites__init(struct blocked_sites *sites, struct event_table *events)
{
	struct perf_event_attr attr = wait_notes__attr();
	struct event *event;

	TRY(wait_notes__add_event(events, &attr, &event));
	*sites = (struct blocked_sites){ .event = event, .clock = events->data[0]->attr.clockid };
	return NULL;
}

void blocked_sites__exit(struct blocked_sites *sites)
{
	map__free(&sites->mutexes);
	map__free(&sites->pages);
}

static struct shared_place read_place(s32 tid, u64 address)
{
	SCOPED(strbuf) maps = { 0 };
	struct map_record map;

	if (!file__read(&maps, PROC_PATH "/%d/maps", tid))
		return (struct shared_place){ 0 };
	for (char *text = (char *)strbuf__str(&maps); proc__parse_map(&text, &map);)
		if (address - map.start < map.length && (map.flags & MAP_SHARED))
			return (struct shared_place){
				.device = (u64)map.major << KERNEL_MINOR_BITS | map.minor,
				.inode = map.inode,
				.offset = map.file_offset + address - map.start
			};
	return (struct shared_place){ 0 };
}

static struct shared_place find_place(struct blocked_sites *sites, const struct wait_note *note)
{
	u64 address = note->site.arguments[0], in_page = address % (u64)getpagesize();
	struct futex_page page = { .pid = (u64)note->pid, .address = address - in_page };

	if (note->time_ns >= sites->forget_pages_ns) {
		map__free(&sites->pages);
		sites->forget_pages_ns = note->time_ns + PAGE_LIFE_NS;
	}
	if (!map__find(&sites->pages, page))
		*map__at(&sites->pages, page) = read_place(note->tid, page.address);

	struct shared_place place = *map__at(&sites->pages, page);

	place.offset += place.device ? in_page : 0;
	return place;
}

static s32 read_owner(struct wait_note *note)
{
	struct wait_site *site = &note->site;

	memset(site->memory, 0, sizeof(site->memory));
	thread_memory__read(note->tid, wait_site__memory_address(site), site->memory,
			    sizeof(site->memory));
	return wait_site__object(site, note->time_ns).owner_tid;
}

static void add_note(const struct blocked_sites *sites, const struct wait_note *note,
		     struct strbuf *out)
{
	wait_note__encode(note, (struct sample){ .event = sites->event, .time_ns = note->time_ns },
			  out);
}

void blocked_sites__read(struct blocked_sites *sites, s32 pid, s32 tid,
			 const struct blocked_call *call, u64 time_ns, struct strbuf *out)
{
	struct wait_note note = { .kind = NOTE_SITE,
				  .pid = pid,
				  .tid = tid,
				  .time_ns = time_ns,
				  .site.call = call->number };

	memcpy(note.site.arguments, call->arguments, sizeof(note.site.arguments));
	if (!wait_site__memory_address(&note.site))
		return;
	read_owner(&note);
	if (wait_site__may_be_shared(&note.site))
		note.site.shared = find_place(sites, &note);
	add_note(sites, &note, out);
	if (wait_site__may_be_mutex(&note.site))
		*map__at(&sites->mutexes, tid) =
			(struct watched_mutex){ .note = note, .since_ns = time_ns };
}

void blocked_sites__forget(struct blocked_sites *sites, s32 tid)
{
	map__remove(&sites->mutexes, tid);
}

void blocked_sites__follow_owners(struct blocked_sites *sites, struct strbuf *out)
{
	u64 now_ns = clock__read_ns(sites->clock);

	vector__for_each(entry, &sites->mutexes) {
		struct watched_mutex *mutex = &entry->value;
		struct wait_note note = mutex->note;

		if (now_ns < mutex->next_read_ns)
			continue;
		mutex->next_read_ns = now_ns + (now_ns - mutex->since_ns) / READS_PER_WAIT;

		s32 owner = read_owner(&note);

		if (!owner || owner == wait_site__object(&mutex->note.site, 0).owner_tid)
			continue;
		note.time_ns = clock__read_ns(sites->clock);
		mutex->note = note;
		add_note(sites, &note, out);
	}
}
