#include "util/sampler/ptrace/repair.h"

#include "util/base/file.h"
#include "util/task/proc.h"
#include "util/task/thread-memory.h"

#include <limits.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <sys/xattr.h>

enum {
	MEMORY_DEVICES = 1,	       /* the major number of /dev/zero and /dev/urandom */
	LARGEST_TRANSFER = 0x7ffff000, /* the kernel moves no more in one call */
	NO_BUFFER = -1,
};

static char *descriptor_path(s32 tid, const struct call *call)
{
	return format_new(PROC_PATH "/%d/fd/%d", tid, (int)call->arguments[0]);
}

static bool reads_memory_device(s32 tid, const struct call *call)
{
	AUTO_FREE char *path = descriptor_path(tid, call);
	struct stat status;

	return stat(path, &status) == 0 && S_ISCHR(status.st_mode) &&
	       major(status.st_rdev) == MEMORY_DEVICES;
}

/* Whether one of /proc's tables lists the socket, and as a stream. */
static bool is_in_socket_table(s32 tid, const char *table, ino_t inode)
{
	SCOPED(strbuf) contents = { 0 };

	file__read(&contents, PROC_PATH "/%d/net/%s", tid, table);
	for (char *text = strbuf__str(&contents), *line; (line = strsep(&text, "\n"));) {
		uintmax_t listed;
		/* NOLINTBEGIN(cert-err34-c) */
		int found =
			text__equal(table, "unix")
				? sscanf(line, "%*s %*s %*s %*s 0001 %*s %ju", &listed)
				: sscanf(line, "%*s %*s %*s %*s %*s %*s %*s %*s %*s %ju", &listed);
		/* NOLINTEND(cert-err34-c) */

		if (found == 1 && listed == inode)
			return true;
	}
	return false;
}

/* Slower than asking for the protocol's name, which gVisor does not give. */
static bool is_listed_as_stream(s32 tid, const char *path)
{
	struct stat status;

	return stat(path, &status) == 0 && (is_in_socket_table(tid, "unix", status.st_ino) ||
					    is_in_socket_table(tid, "tcp", status.st_ino) ||
					    is_in_socket_table(tid, "tcp6", status.st_ino));
}

/* A datagram is short by nature, and must not be joined to the next. */
static bool waits_for_all_of_stream(s32 tid, const struct call *call)
{
	if ((call->arguments[3] & (MSG_WAITALL | MSG_PEEK | MSG_OOB | MSG_ERRQUEUE)) != MSG_WAITALL)
		return false;

	AUTO_FREE char *path = descriptor_path(tid, call);
	char protocol[32] = "";

	if (getxattr(path, "system.sockprotoname", protocol, sizeof(protocol) - 1) < 0)
		return is_listed_as_stream(tid, path);
	return text__after(protocol, "TCP") || text__equal(protocol, "UNIX-STREAM");
}

static void add_rest_of_buffer(struct injection *rest, struct call call, int buffer, int length)
{
	u64 moved = (u64)call.result, wanted = MIN(call.arguments[length], (u64)LARGEST_TRANSFER);

	if (moved >= wanted)
		return;
	if (buffer != NO_BUFFER)
		call.arguments[buffer] += moved;
	call.arguments[length] = wanted - moved;
	injection__add_call(rest, &call);
}

/* Adds a call like `call`, a writev() or a sendmsg(), for other buffers. */
static void add_vector_call(struct injection *rest, struct call call, u64 vector, size_t count)
{
	struct msghdr message = { .msg_iov = (struct iovec *)vector, .msg_iovlen = count };

	if (call.number == SYS_sendmsg) {
		call.arguments[1] = injection__add_data(rest, &message, sizeof(message));
	} else {
		call.arguments[1] = vector;
		call.arguments[2] = count;
	}
	injection__add_call(rest, &call);
}

/* One call for the rest of the buffer that was reached, and one for the buffers after it. */
static void add_rest_of_vector(struct injection *rest, struct call call, u64 vector, size_t count)
{
	struct iovec buffers[IOV_MAX];
	size_t size = count * sizeof(*buffers), moved = (size_t)call.result, reached = 0;

	if (count > IOV_MAX ||
	    thread_memory__read(rest->resumed.tid, vector, buffers, size) != size)
		return;
	while (reached < count && moved >= buffers[reached].iov_len)
		moved -= buffers[reached++].iov_len;
	if (reached == count)
		return;

	struct iovec part = { .iov_base = (u8 *)buffers[reached].iov_base + moved,
			      .iov_len = buffers[reached].iov_len - moved };

	call.result = (s64)part.iov_len;
	add_vector_call(rest, call, injection__add_data(rest, &part, sizeof(part)), 1);
	if (++reached < count)
		add_vector_call(rest, call, vector + reached * sizeof(part), count - reached);
}

static void add_rest_of_message(struct injection *rest, const struct call *call)
{
	struct msghdr message;

	if (thread_memory__read(rest->resumed.tid, call->arguments[1], &message, sizeof(message)) ==
	    sizeof(message))
		add_rest_of_vector(rest, *call, (u64)message.msg_iov, message.msg_iovlen);
}

/* Adds nothing if the call moved all that it would have. Most reads may end early anyway. */
static void add_rest(struct injection *rest, const struct call *call)
{
	s32 tid = rest->resumed.tid;
	s64 number = call->number;

	if (number == SYS_write || number == SYS_sendto ||
	    (number == SYS_read && reads_memory_device(tid, call)) ||
	    (number == SYS_recvfrom && waits_for_all_of_stream(tid, call)))
		add_rest_of_buffer(rest, *call, 1, 2);
	else if (number == SYS_getrandom)
		add_rest_of_buffer(rest, *call, 0, 1);
	else if (number == SYS_sendfile)
		add_rest_of_buffer(rest, *call, NO_BUFFER, 3);
	else if (number == SYS_writev)
		add_rest_of_vector(rest, *call, call->arguments[1], call->arguments[2]);
	else if (number == SYS_sendmsg)
		add_rest_of_message(rest, call);
}

static bool is_transfer(s64 number)
{
	return number == SYS_write || number == SYS_sendto || number == SYS_read ||
	       number == SYS_recvfrom || number == SYS_getrandom || number == SYS_sendfile ||
	       number == SYS_writev || number == SYS_sendmsg;
}

/* Whether the thread, had it not been traced, would still be in its call. */
static bool was_woken_in_vain(s32 tid, int signal, struct thread_status *status)
{
	return thread_status__read(status, tid) &&
	       (!signal || thread_status__ignores(status, signal)) &&
	       !(status->pending & status->caught & ~status->blocked);
}

void repair__restart_call(struct repair *repair, struct tracee *tracee, int signal)
{
	struct thread_status status;
	struct call call;

	if (signal && tracee__would_lose_call(tracee) &&
	    !was_woken_in_vain(tracee->tid, signal, &status))
		repair->is_unsafe = true;
	/* A descriptor is gone even if close() fails, so that call must never be repeated. */
	if (repair->is_unsafe || tracee__result(tracee) != -EINTR ||
	    !tracee__read_call(tracee, &call) || call.number == SYS_close)
		return;
	if (!was_woken_in_vain(tracee->tid, signal, &status) &&
	    (status.shows_signals || !tracee__repeat_yields_to_handlers()))
		return;
	tracee__repeat_call(tracee, &call);
	tracee__write(tracee);
}

void repair__finish_transfer(struct repair *repair, const struct tracee *tracee, int signal,
			     u64 vdso_end)
{
	const struct stub *stub = tracee__stub(tracee);
	struct thread_status status;
	struct injection rest;
	struct call call;

	if (!stub || !stub->restores_all || !tracee__read_call(tracee, &call) || call.result <= 0 ||
	    !is_transfer(call.number) || !was_woken_in_vain(tracee->tid, signal, &status) ||
	    !injection__prepare(&rest, tracee, &status, vdso_end))
		return;
	add_rest(&rest, &call);
	if (!rest.nr_calls || !injection__start(&rest))
		return;
	repair->rest = repair->rest ?: NEW(struct injection);
	*repair->rest = rest;
}

bool repair__suspend(struct repair *repair, struct tracee *tracee)
{
	struct call call;
	s64 total;

	if (!repair->rest || !injection__is_calling(repair->rest, tracee) ||
	    !tracee__read_call(tracee, &call) || !is_transfer(call.number) ||
	    !injection__read_total(repair->rest, &total))
		return false;
	call.result = total + MAX(call.result, 0);
	*tracee = repair->rest->resumed;
	tracee__set_result(tracee, &call);
	return tracee__write(tracee);
}

void repair__exit(struct repair *repair)
{
	free(TAKE(repair->rest));
}

enum interrupt_risk interrupt_risk__of(s32 tid)
{
	AUTO_FREE char *line = file__read_line(PROC_PATH "/%d/syscall", tid);
	long number;
	u64 sp;

	/* "running" or "NUMBER ARGUMENT... SP PC". A 32-bit thread's numbers are not the host's. */
	/* NOLINTNEXTLINE(cert-err34-c) */
	int found = sscanf(line ?: "", "%ld %*s %*s %*s %*s %*s %*s %" SCNx64, &number, &sp);

	if (found != 2 || sp <= UINT32_MAX)
		return RISK_UNKNOWN;
	if (number == SYS_futex || number == SYS_clock_nanosleep || number == SYS_ppoll ||
	    number == SYS_pselect6 || number == SYS_wait4 || number == SYS_read ||
	    number == SYS_restart_syscall)
		return RISK_NONE;
	return is_transfer(number) || number == SYS_recvmsg || number == SYS_splice ? RISK_TRANSFER
										    : RISK_RESTART;
}
