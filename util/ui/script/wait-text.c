#include "util/ui/script/wait-text.h"

#include "util/data/wait.h"

static void add_object(const struct wait_object *object, struct strbuf *out)
{
	const struct shared_place *shared = &object->shared;

	if (object->kind == WAIT_ON_FUTEX)
		strbuf__printf(out, "futex=%#" PRIx64 " op=%#x value=%u ", object->address,
			       object->operation, object->value);
	else if (object->kind == WAIT_ON_SEMAPHORE)
		strbuf__printf(out, "semaphore=%" PRIu64 ":%u ", object->address, object->value);
	else if (object->kind == WAIT_ON_KERNEL_LOCK)
		strbuf__printf(out, "kernel_lock=%#" PRIx64 " flags=%#x ", object->address,
			       object->operation);
	if (shared->device)
		strbuf__printf(out, "shared=%" PRIu64 ":%" PRIu64 "+%#" PRIx64 " ", shared->device,
			       shared->inode, shared->offset);
	if (object->owner_tid)
		strbuf__printf(out, "owner=%d ", object->owner_tid);
}

static void add_waker(enum waker_kind kind, s32 tid, struct strbuf *out)
{
	if (kind == WAKER_THREAD)
		strbuf__printf(out, "waker=%d ", tid);
	else if (kind != WAKER_UNKNOWN)
		strbuf__printf(out, "waker=%s ", waker_kind__name(kind));
}

static void add_wait(const struct wait *wait, struct strbuf *out)
{
	if (wait__is_sum(wait))
		strbuf__printf(out, "sum_of=%u ", wait->nr_ended);
	add_object(&wait->object, out);
	add_waker(wait->waker.kind, wait->waker.tid, out);
	if (wait->waker.time_ns)
		strbuf__printf(out, "delay_ns=%" PRIu64 " ",
			       wait->end_ns - MIN(wait->waker.time_ns, wait->end_ns));
}

void wait_text__append(const struct sample *sample, struct strbuf *out)
{
	if (event__is_off_cpu(sample->event)) {
		struct wait wait = wait__decode(sample);

		add_wait(&wait, out);
	} else if (event__has_wakeups(sample->event)) {
		struct wakeup wakeup = wakeup__decode(sample);

		add_waker(wakeup.kind, sample->tid, out);
		strbuf__printf(out, "woken=%d ", wakeup.woken_tid);
	}
}
