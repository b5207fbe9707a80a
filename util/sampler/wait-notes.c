#include "util/sampler/wait-notes.h"

#include <linux/futex.h>
#include <sys/sem.h>
#include <sys/syscall.h>

/* The start of glibc's pthread_mutex_t on 64-bit machines. */
struct glibc_mutex {
	u32 lock, count;
	s32 owner;
	u32 nr_users, kind;
};

enum {
	LOCKED_WITH_WAITERS = 2,
	MUTEX_KIND_BITS = 0x3ff,
};

struct perf_event_attr wait_notes__attr(void)
{
	return made_up_attr(PERF_COUNT_SW_BPF_OUTPUT, PERF_SAMPLE_RAW);
}

struct error *wait_notes__add_event(struct event_table *events, const struct perf_event_attr *attr,
				    struct event **added)
{
	TRY(event_table__add_made_up(events, attr, WAIT_NOTES_EVENT, added));
	(*added)->is_internal = true;
	return NULL;
}

bool event_table__traces_waits(const struct event_table *events)
{
	vector__for_each(event, events)
		if (event__has_wait_notes(*event) &&
		    ((*event)->attr.sample_type & PERF_SAMPLE_CALLCHAIN))
			return true;
	return false;
}

bool wait_notes__find(const struct event_table *events, const struct record *record,
		      struct sample *sample)
{
	const struct event *event =
		record->type == PERF_RECORD_SAMPLE ? event_table__of(events, record) : NULL;

	return event && event__has_wait_notes(event) && sample__decode(sample, event, record) &&
	       sample->raw_size >= sizeof(struct wait_note);
}

struct wait_note wait_note__decode(const struct sample *sample)
{
	struct cursor in = cursor__over(sample->raw, sample->raw_size);
	struct wait_note note;

	cursor__copy(&in, &note, sizeof(note));
	return note;
}

void wait_note__encode(const struct wait_note *note, struct sample sample, struct strbuf *out)
{
	sample.pid = note->pid;
	sample.tid = note->tid;
	sample.raw = (const u8 *)note;
	sample.raw_size = sizeof(*note);
	sample__encode(&sample, PERF_RECORD_MISC_KERNEL, out);
}

static bool is_on_semaphores(const struct wait_site *site)
{
	return site->call == SYS_semop || site->call == SYS_semtimedop;
}

u64 wait_site__memory_address(const struct wait_site *site)
{
	return site->call == SYS_futex	? site->arguments[0]
	       : is_on_semaphores(site) ? site->arguments[1]
					: 0;
}

bool wait_site__may_be_shared(const struct wait_site *site)
{
	return site->call == SYS_futex && !(site->arguments[1] & FUTEX_PRIVATE_FLAG);
}

static bool lends_priority(const struct wait_site *site)
{
	int command = (int)site->arguments[1] & FUTEX_CMD_MASK;

	return command == FUTEX_LOCK_PI || command == FUTEX_LOCK_PI2;
}

bool wait_site__may_be_mutex(const struct wait_site *site)
{
	u32 expected = (u32)site->arguments[2];

	return site->call == SYS_futex &&
	       (lends_priority(site) || expected == LOCKED_WITH_WAITERS ||
		(expected & FUTEX_WAITERS));
}

/* A robust mutex and one that lends its priority keep the owner in the futex itself. */
static s32 find_mutex_owner(const struct wait_site *site)
{
	struct glibc_mutex mutex;

	memcpy(&mutex, site->memory, sizeof(mutex));
	if (lends_priority(site))
		return (s32)(mutex.lock & FUTEX_TID_MASK);

	bool is_held = mutex.lock && (mutex.lock <= LOCKED_WITH_WAITERS ||
				      (s32)(mutex.lock & FUTEX_TID_MASK) == mutex.owner);

	return wait_site__may_be_mutex(site) && is_held && mutex.nr_users &&
			       !(mutex.kind & ~(u32)MUTEX_KIND_BITS)
		       ? MAX(mutex.owner, 0)
		       : 0;
}

/* Of the operations that were read, the first that can block. */
static u32 find_semaphore(const struct wait_site *site)
{
	struct sembuf operations[4];

	_Static_assert(sizeof(operations) == sizeof(site->memory), "all that was read");
	memcpy(operations, site->memory, sizeof(operations));
	for (size_t i = 0; i < MIN(COUNT_OF(operations), site->arguments[2]); i++)
		if (operations[i].sem_op <= 0)
			return operations[i].sem_num;
	return operations[0].sem_num;
}

struct wait_object wait_site__object(const struct wait_site *site, u64 seen_ns)
{
	if (site->lock_address)
		return (struct wait_object){ .kind = WAIT_ON_KERNEL_LOCK,
					     .address = site->lock_address,
					     .operation = (u16)site->lock_flags,
					     .owner_tid = site->lock_owner,
					     .owner_seen_ns = seen_ns };
	if (site->call == SYS_futex)
		return (struct wait_object){ .kind = WAIT_ON_FUTEX,
					     .address = site->arguments[0],
					     .operation = (u16)site->arguments[1],
					     .value = (u32)site->arguments[2],
					     .shared = site->shared,
					     .owner_tid = find_mutex_owner(site),
					     .owner_seen_ns = seen_ns };
	if (is_on_semaphores(site))
		return (struct wait_object){ .kind = WAIT_ON_SEMAPHORE,
					     .address = (u32)site->arguments[0],
					     .value = find_semaphore(site) };
	return (struct wait_object){ .kind = WAIT_ON_UNKNOWN };
}
