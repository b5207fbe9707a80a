#include "util/data/wait.h"

#include "util/data/records.h"

/* The groups of fields that a sample has, which come in this order. */
enum wait_fields {
	HAS_EXTENT = 1 << 0,
	HAS_WAKER = 1 << 1,
	HAS_OBJECT = 1 << 2,
	HAS_SHARED_PLACE = 1 << 3,
	HAS_OWNER = 1 << 4,
};

static enum waker_kind read_waker_kind(struct cursor *in)
{
	u32 kind = cursor__u32(in);

	return kind < NR_WAKER_KINDS ? kind : WAKER_UNKNOWN;
}

static void read_object(struct cursor *in, u32 fields, struct wait_object *object)
{
	if (fields & HAS_OBJECT) {
		u16 kind = cursor__u16(in);

		object->kind = kind < NR_WAIT_OBJECT_KINDS ? kind : WAIT_ON_UNKNOWN;
		object->operation = cursor__u16(in);
		object->value = cursor__u32(in);
		object->address = cursor__u64(in);
	}
	if (fields & HAS_SHARED_PLACE)
		cursor__copy(in, &object->shared, sizeof(object->shared));
	if (fields & HAS_OWNER) {
		object->owner_tid = cursor__s32(in);
		object->owner_seen_ns = cursor__u64(in);
	}
}

struct wait wait__decode(const struct sample *sample)
{
	u64 start_ns = sample->time_ns - MIN(sample->period, sample->time_ns);
	const struct wait plain = {
		.start_ns = start_ns, .end_ns = sample->time_ns, .since_ns = start_ns, .nr_ended = 1
	};
	struct wait wait = plain;
	struct cursor in = sample__details(sample);
	u32 fields = cursor__u32(&in);

	if (fields & HAS_EXTENT) {
		u64 since_ns = cursor__u64(&in);

		wait.since_ns = MIN(since_ns, start_ns);
		wait.nr_ended = cursor__u32(&in);
		wait.picked_ns = cursor__u32(&in);
	}
	if (fields & HAS_WAKER) {
		wait.waker.kind = read_waker_kind(&in);
		wait.waker.pid = cursor__s32(&in);
		wait.waker.tid = cursor__s32(&in);
		wait.waker.time_ns = cursor__u64(&in);
	}
	read_object(&in, fields, &wait.object);
	return in.overrun ? plain : wait;
}

static u32 fields_of(const struct wait *wait)
{
	bool is_whole =
		wait->since_ns == wait->start_ns && wait->nr_ended == 1 && !wait__is_sum(wait);

	return (is_whole ? 0 : HAS_EXTENT) | (wait->waker.kind ? HAS_WAKER : 0) |
	       (wait->object.kind ? HAS_OBJECT : 0) |
	       (wait->object.shared.device ? HAS_SHARED_PLACE : 0) |
	       (wait->object.owner_tid ? HAS_OWNER : 0);
}

static void add_object(struct strbuf *out, u32 fields, const struct wait_object *object)
{
	if (fields & HAS_OBJECT) {
		const u16 kind_and_operation[] = { object->kind, object->operation };

		strbuf__add(out, kind_and_operation, sizeof(kind_and_operation));
		strbuf__add_u32(out, object->value);
		strbuf__add_u64(out, object->address);
	}
	if (fields & HAS_SHARED_PLACE)
		strbuf__add(out, &object->shared, sizeof(object->shared));
	if (fields & HAS_OWNER) {
		strbuf__add_u32(out, (u32)object->owner_tid);
		strbuf__add_u64(out, object->owner_seen_ns);
	}
}

static void end_details(struct strbuf *out, size_t start)
{
	strbuf__fill(out, 0, -(out->count - start) % sizeof(u64));
	record__end(out, start);
}

void wait__encode(const struct wait *wait, struct sample sample, u16 misc, struct strbuf *out)
{
	size_t start = out->count;
	u32 fields = fields_of(wait);

	sample.time_ns = wait->end_ns;
	sample.period = wait->end_ns - wait->start_ns;
	sample__encode(&sample, misc, out);
	if (!fields)
		return;
	strbuf__add_u32(out, fields);
	if (fields & HAS_EXTENT) {
		strbuf__add_u64(out, wait->since_ns);
		strbuf__add_u32(out, wait->nr_ended);
		strbuf__add_u32(out, (u32)wait->picked_ns);
	}
	if (fields & HAS_WAKER) {
		strbuf__add_u32(out, wait->waker.kind);
		strbuf__add_u32(out, (u32)wait->waker.pid);
		strbuf__add_u32(out, (u32)wait->waker.tid);
		strbuf__add_u64(out, wait->waker.time_ns);
	}
	add_object(out, fields, &wait->object);
	end_details(out, start);
}

struct wait_object_id wait_object__id(const struct wait_object *object, s32 waiter_pid)
{
	struct wait_object_id id = { .kind = object->kind, .place.offset = object->address };

	if (object->shared.device)
		id.place = object->shared;
	else if (object->kind == WAIT_ON_FUTEX)
		id.pid = waiter_pid;
	else if (object->kind == WAIT_ON_SEMAPHORE)
		id.place =
			(struct shared_place){ .inode = object->address, .offset = object->value };
	return id;
}

const char *waker_kind__name(enum waker_kind kind)
{
	static const char *const names[NR_WAKER_KINDS] = {
		[WAKER_UNKNOWN] = "[unknown]",		 [WAKER_TIMER] = "[timer]",
		[WAKER_NETWORK] = "[network interrupt]", [WAKER_DISK] = "[disk interrupt]",
		[WAKER_INTERRUPT] = "[interrupt]",
	};

	return names[kind];
}

bool event_table__has_wakers(const struct event_table *events)
{
	vector__for_each(event, events)
		if (event__has_wakeups(*event))
			return true;
	return false;
}

struct error *event_table__check_wakers(const struct event_table *events)
{
	return event_table__has_wakers(events)
		       ? NULL
		       : error__remedy(
				 error__new("the recording does not say who ended the waits"),
				 "Record with --off-cpu as root, on a kernel that allows BPF.");
}

struct wakeup wakeup__decode(const struct sample *sample)
{
	struct cursor in = sample__details(sample);
	struct wakeup wakeup = { .kind = read_waker_kind(&in) };

	wakeup.woken_pid = cursor__s32(&in);
	wakeup.woken_tid = cursor__s32(&in);
	return wakeup;
}

void wakeup__encode(const struct wakeup *wakeup, const struct sample *sample, u16 misc,
		    struct strbuf *out)
{
	size_t start = out->count;

	sample__encode(sample, misc, out);
	strbuf__add_u32(out, wakeup->kind);
	strbuf__add_u32(out, (u32)wakeup->woken_pid);
	strbuf__add_u32(out, (u32)wakeup->woken_tid);
	end_details(out, start);
}
