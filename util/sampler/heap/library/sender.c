#include "util/sampler/heap/library/library.h"

#include "util/base/clock.h"

#include <fcntl.h>
#include <linux/futex.h>
#include <sys/resource.h>

/* A prof that has not been by for this long is stopped or dead, and is not waited for. */
#define PATIENCE_NS NSEC_PER_SEC
#define PAUSE_NS (200 * NSEC_PER_USEC)
/* Samples leave this much for frees, as a free that is lost looks like a leak. */
#define RESERVE (HEAP_RING_SIZE / 4)

enum {
	UNLOCKED,
	LOCKED,
	LOCKED_WITH_WAITERS
};

struct sender {
	_Atomic u32 lock; /* a futex: before glibc 2.34, not every program has mutexes */
	struct heap_channel *_Atomic channel;
	atomic_bool has_failed, is_lock_abandoned;
	_Atomic u64 nr_moves; /* of the lock's owners */
	u64 latest_ns;
	u64 since_ns; /* tells it from a parent */
};

struct heap_settings settings;
bool has_started;

/* A forked child connects only once it has something to say, which most never have. */
static struct sender *sender;
static THREAD_LOCAL volatile bool is_in_turn;

bool sender__init(void)
{
	return (sender = memory__map_for_process(sizeof(*sender)));
}

bool sender__is_connected(void)
{
	return settings.interval && sender->channel;
}

/* Not through the C library, where another preloaded one may fake the time. */
static u64 ask_kernel_for_time(clockid_t clock)
{
	struct timespec now = { 0 };

	syscall(SYS_clock_gettime, clock, &now);
	return timespec__ns(now);
}

u64 sender__now_ns(void)
{
	return has_started ? clock__read_ns(settings.clock) : ask_kernel_for_time(settings.clock);
}

/* The seals let prof map it without fear that it shrinks. Returns a descriptor, or -1. */
static long make_shared_memory(void)
{
	struct rlimit limit;

	/* Going past it would raise a signal. */
	if (getrlimit(RLIMIT_FSIZE, &limit) != 0 || limit.rlim_cur < sizeof(struct heap_channel))
		return -1;

	long fd = syscall(SYS_memfd_create, HEAP_CHANNEL_NAME, MFD_CLOEXEC | MFD_ALLOW_SEALING);

	if (fd < 0 || (syscall(SYS_ftruncate, fd, sizeof(struct heap_channel)) == 0 &&
		       syscall(SYS_fcntl, fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_SEAL) == 0))
		return fd;
	syscall(SYS_close, fd);
	return -1;
}

/* Once prof has gone, anyone can take its socket's name, and would get copies of the stack. */
static bool is_trusted(long connection)
{
	struct ucred peer;

	return syscall(SYS_getsockopt, connection, SOL_SOCKET, SO_PEERCRED, &peer,
		       &(socklen_t){ sizeof(peer) }) == 0 &&
	       (peer.uid == settings.uid || peer.uid == syscall(SYS_geteuid));
}

static bool hand_over(int memory)
{
	struct heap_greeting greeting = {
		.key = settings.key,
		.time_ns = sender__now_ns(),
		.pid = syscall(SYS_getpid),
		.library = { .start = (u64)&__ehdr_start, .end = (u64)_DYNAMIC },
		.waits_for_layout = settings.waits_for_layout,
	};
	union {
		struct cmsghdr header;
		u8 bytes[CMSG_SPACE(sizeof(int))];
	} control = { .header = { .cmsg_len = CMSG_LEN(sizeof(int)),
				  .cmsg_level = SOL_SOCKET,
				  .cmsg_type = SCM_RIGHTS } };
	struct msghdr message = {
		.msg_iov = &(struct iovec){ .iov_base = &greeting, .iov_len = sizeof(greeting) },
		.msg_iovlen = 1,
		.msg_control = &control,
		.msg_controllen = sizeof(control),
	};
	struct sockaddr_un address;
	socklen_t size = heap_settings__address(&settings, &address);
	long fd = syscall(SYS_socket, AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);

	if (fd < 0)
		return false;
	memcpy(CMSG_DATA(&control.header), &memory, sizeof(memory));

	bool is_sent = syscall(SYS_connect, fd, &address, size) == 0 && is_trusted(fd) &&
		       syscall(SYS_sendmsg, fd, &message, MSG_NOSIGNAL) > 0;

	syscall(SYS_close, fd);
	return is_sent;
}

static struct heap_channel *open_channel(void)
{
	long fd = make_shared_memory();

	if (fd < 0)
		return NULL;

	struct heap_channel *channel = (struct heap_channel *)syscall(
		SYS_mmap, NULL, sizeof(*channel), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0L);
	bool is_open = false;

	if (channel != MAP_FAILED) {
		channel->visited_ns = sender->since_ns = ask_kernel_for_time(CLOCK_MONOTONIC);
		madvise(channel, sizeof(*channel), MADV_DONTFORK);
		is_open = hand_over((int)fd);
		if (!is_open)
			syscall(SYS_munmap, channel, sizeof(*channel));
	}
	syscall(SYS_close, fd);
	return is_open ? channel : NULL;
}

/* False if there is no use in waiting. */
static bool pause_for_prof(const struct heap_channel *channel)
{
	u64 visited_ns = channel->visited_ns;

	if (ask_kernel_for_time(CLOCK_MONOTONIC) - visited_ns > PATIENCE_NS)
		return false;
	sender->nr_moves++;
	syscall(SYS_clock_nanosleep, CLOCK_MONOTONIC, 0, &(struct timespec){ .tv_nsec = PAUSE_NS },
		NULL);
	return true;
}

static bool wait_for_room(const struct heap_channel *channel, size_t size)
{
	while (channel->head - channel->tail + size > HEAP_RING_SIZE)
		if (!pause_for_prof(channel))
			return false;
	return true;
}

void turn__wait_until_read(struct turn *turn)
{
	wait_for_room(turn->channel, HEAP_RING_SIZE);
}

static s32 own_tid(void)
{
	static THREAD_LOCAL u64 known_since_ns;
	static THREAD_LOCAL s32 tid;

	if (known_since_ns != sender->since_ns)
		tid = (s32)syscall(SYS_gettid);
	known_since_ns = sender->since_ns;
	return tid;
}

/*
 * A signal handler may hold the lock's owner still, as a garbage collector's does, or jump away. To
 * block signals would double the cost of a sample, so an owner that does not move is given up on.
 */
static bool take_lock(void)
{
	const struct timespec patience = { .tv_sec = PATIENCE_NS / NSEC_PER_SEC };
	bool is_taken = atomic_compare_exchange_strong(&sender->lock, &(u32){ UNLOCKED }, LOCKED);

	while (!is_taken && atomic_exchange(&sender->lock, LOCKED_WITH_WAITERS) != UNLOCKED) {
		u64 nr_moves = sender->nr_moves;

		if (sender->is_lock_abandoned)
			return false;
		if (syscall(SYS_futex, &sender->lock, FUTEX_WAIT_PRIVATE, LOCKED_WITH_WAITERS,
			    &patience) != 0 &&
		    errno == ETIMEDOUT && nr_moves == sender->nr_moves)
			sender->is_lock_abandoned = true;
	}
	sender->nr_moves++;
	atomic_store_explicit(&sender->is_lock_abandoned, false, memory_order_relaxed);
	return true;
}

bool turn__begin(struct turn *turn)
{
	bool is_in_handler = is_in_turn;

	if (!settings.interval || sender->has_failed)
		return false;
	turn->errnum = errno;
	is_in_turn = true;
	if (is_in_handler || !take_lock()) {
		if (sender->channel)
			sender->channel->nr_lost++;
		is_in_turn = is_in_handler;
		errno = turn->errnum;
		return false;
	}

	bool is_first = !sender->channel && !sender->has_failed;

	if (is_first)
		sender->channel = open_channel();
	turn->channel = sender->channel;
	if (!turn->channel) {
		sender->has_failed = true;
		turn__end(turn);
		return false;
	}
	while (is_first && (settings.waits_for_maps || settings.waits_for_layout) &&
	       !turn->channel->is_known && pause_for_prof(turn->channel))
		;

	u64 now_ns = sender__now_ns();

	/* Its time tells which sample a reading belongs to. */
	sender->latest_ns = MAX(now_ns, sender->latest_ns + 1);
	turn->message = (struct heap_message){ .tid = own_tid(),
					       .cpu = has_started ? sched_getcpu() : 0,
					       .time_ns = sender->latest_ns };
	return true;
}

void turn__end(struct turn *turn)
{
	if (atomic_exchange(&sender->lock, UNLOCKED) == LOCKED_WITH_WAITERS)
		syscall(SYS_futex, &sender->lock, FUTEX_WAKE_PRIVATE, 1);
	is_in_turn = false;
	errno = turn->errnum;
}

/* Returns the new head. */
static u64 copy_in(struct heap_channel *channel, u64 head, const void *bytes, size_t size)
{
	size_t at = (head - channel->origin) % HEAP_RING_SIZE,
	       first = MIN(size, HEAP_RING_SIZE - at);

	memcpy(channel->ring + at, bytes, first);
	memcpy(channel->ring, (const u8 *)bytes + first, size - first);
	return head + size;
}

bool turn__send(struct turn *turn, enum heap_message_kind kind, const struct iovec *parts,
		size_t nr_parts)
{
	struct heap_channel *channel = turn->channel;
	struct heap_message message = turn->message;

	message.kind = kind;
	for (size_t i = 0; i < nr_parts; i++)
		message.size += parts[i].iov_len;

	bool is_bare_note = kind == HEAP_MESSAGE_NOTE && message.size == sizeof(struct heap_note);

	if (!wait_for_room(channel,
			   sizeof(message) + message.size + (is_bare_note ? 0 : RESERVE))) {
		channel->nr_lost += kind == HEAP_MESSAGE_NOTE;
		return false;
	}

	if (channel->head == channel->tail)
		atomic_store_explicit(&channel->origin, channel->head, memory_order_relaxed);

	u64 head = copy_in(channel, channel->head, &message, sizeof(message));

	for (size_t i = 0; i < nr_parts; i++)
		head = copy_in(channel, head, parts[i].iov_base, parts[i].iov_len);
	atomic_store_explicit(&channel->head, head, memory_order_release);
	return true;
}
