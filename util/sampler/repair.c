#include "util/sampler/repair.h"

#include "util/base/file.h"
#include "util/task/proc.h"

#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>

enum {
	MEMORY_DEVICES = 1 /* the major number of /dev/zero and /dev/urandom */
};

static bool is_memory_device(s32 tid, int fd)
{
	AUTO_FREE char *path = format_new(PROC_PATH "/%d/fd/%d", tid, fd);
	struct stat status;

	return stat(path, &status) == 0 && S_ISCHR(status.st_mode) &&
	       major(status.st_rdev) == MEMORY_DEVICES;
}

/* Which argument is a transfer's buffer. Its length follows. */
static size_t buffer_argument(const struct call *call)
{
	return call->number != SYS_getrandom;
}

/* Whether the call moved less than it would have if left alone. Most reads may end early anyway. */
static bool fell_short(s32 tid, const struct call *call)
{
	if (call->result <= 0 || (u64)call->result >= call->arguments[buffer_argument(call) + 1])
		return false;
	return call->number == SYS_write || call->number == SYS_sendto ||
	       call->number == SYS_getrandom ||
	       (call->number == SYS_read && is_memory_device(tid, (int)call->arguments[0]));
}

/* A descriptor is gone even if close() fails, so that call must never be repeated. */
static bool was_aborted(const struct call *call)
{
	return call->result == -EINTR && call->number != SYS_close;
}

static bool has_handler(s32 tid, int signal)
{
	SCOPED(strbuf) status = { 0 };

	if (!signal)
		return false;
	file__read(&status, PROC_PATH "/%d/status", tid);

	const char *caught = strstr(strbuf__str(&status), "\nSigCgt:");

	return !caught || (strtoull(caught + strlen("\nSigCgt:"), NULL, 16) & BIT(signal - 1));
}

static bool is_transfer(const struct repair *repair)
{
	return repair->broken.result > 0;
}

/* On arm64, a transfer that is cut short twice shows the first argument of its second call. */
static bool is_half_of_repaired(const struct repair *repair, const struct call *call)
{
	const struct call *whole = &repair->broken;

	return call->number == SYS_getrandom && call->result == whole->result &&
	       call->arguments[0] - whole->arguments[0] - 1 < (u64)whole->result;
}

void repair__begin(struct repair *repair, s32 tid, int signal)
{
	struct call rest;

	repair->is_unsafe |= signal && tracee__would_lose_call(tid) && has_handler(tid, signal);
	if (repair->is_unsafe || !tracee__read_call(tid, &rest) ||
	    !(was_aborted(&rest) || fell_short(tid, &rest)) || has_handler(tid, signal) ||
	    is_half_of_repaired(repair, &rest))
		return;
	repair->stage = REPAIR_PENDING;
	repair->broken = rest;
	if (is_transfer(repair)) {
		rest.arguments[buffer_argument(&rest)] += (u64)rest.result;
		rest.arguments[buffer_argument(&rest) + 1] -= (u64)rest.result;
	}
	tracee__repeat_call(tid, &rest);
}

void repair__follow(struct repair *repair, s32 tid, bool is_call_stop)
{
	if (!repair->stage)
		return;
	if (is_call_stop && repair->stage == REPAIR_PENDING) {
		repair->stage = is_transfer(repair) ? REPAIR_TRANSFERRING : REPAIR_NONE;
		return;
	}

	s64 moved = is_call_stop ? tracee__read_result(tid) : 0;

	repair->broken.result += MAX(moved, 0);
	tracee__end_call(tid, &repair->broken, is_call_stop);
	repair->stage = REPAIR_NONE;
}

void repair__abandon(struct repair *repair, s32 tid)
{
	if (repair->stage != REPAIR_PENDING)
		return;
	if (is_transfer(repair))
		tracee__end_call(tid, &repair->broken, false);
	repair->stage = REPAIR_NONE;
}
