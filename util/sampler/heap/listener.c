#include "util/sampler/heap/listener.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

/* Anyone can connect, and say nothing. */
enum {
	MOST_PENDING = 256
};

struct error *heap_listener__init(struct heap_listener *listener,
				  const struct heap_settings *settings)
{
	struct sockaddr_un address;
	socklen_t size = heap_settings__address(settings, &address);

	*listener = (struct heap_listener){
		.socket = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0),
		.key = settings->key,
	};
	if (listener->socket < 0 ||
	    bind(listener->socket, (struct sockaddr *)&address, size) != 0 ||
	    listen(listener->socket, SOMAXCONN) != 0)
		return error__system(errno, "cannot make a socket for --heap");
	return NULL;
}

/* NULL unless the memory can never shrink, which would crash its reader. */
static struct heap_channel *map_channel(int memory, u64 *inode)
{
	int seals = fcntl(memory, F_GET_SEALS);
	struct stat status;

	if (seals < 0 || !(seals & F_SEAL_SHRINK) || fstat(memory, &status) != 0 ||
	    status.st_size != sizeof(struct heap_channel))
		return NULL;

	void *channel = mmap(NULL, sizeof(struct heap_channel), PROT_READ | PROT_WRITE, MAP_SHARED,
			     memory, 0);

	*inode = status.st_ino;
	return channel == MAP_FAILED ? NULL : channel;
}

void heap_channel__unmap(struct heap_channel *channel)
{
	munmap(channel, sizeof(*channel));
}

/* False if nothing has come yet. Otherwise there is a channel if all was in order. */
static bool receive(int connection, u64 key, struct new_channel *found)
{
	union {
		struct cmsghdr header;
		u8 bytes[CMSG_SPACE(sizeof(int))];
	} control = { 0 };
	/* There is room for one descriptor, and the kernel closes any others. */
	struct msghdr message = {
		.msg_iov = &(struct iovec){ .iov_base = &found->greeting,
					    .iov_len = sizeof(found->greeting) },
		.msg_iovlen = 1,
		.msg_control = &control,
		.msg_controllen = CMSG_LEN(sizeof(int)),
	};
	ssize_t got = recvmsg(connection, &message, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);
	AUTO_FD memory = -1;
	struct ucred peer;

	if (got < 0 && errno == EAGAIN)
		return false;
	if (control.header.cmsg_type == SCM_RIGHTS &&
	    control.header.cmsg_len == CMSG_LEN(sizeof(int)))
		memcpy(&memory, CMSG_DATA(&control.header), sizeof(memory));
	if (got == sizeof(found->greeting) && found->greeting.key == key &&
	    getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){ sizeof(peer) }) ==
		    0) {
		/* gVisor tells the caller's own. */
		found->pid = peer.pid == getpid() ? (s32)found->greeting.pid : peer.pid;
		found->channel = found->pid > 0 ? map_channel(memory, &found->inode) : NULL;
	}
	return true;
}

static void drop_pending(struct heap_listener *listener, size_t index)
{
	close(listener->pending.data[index]);
	vector__splice(&listener->pending, index, 1, 0);
}

static bool accept_one(struct heap_listener *listener)
{
	int connection = accept4(listener->socket, NULL, NULL, SOCK_CLOEXEC);

	if (connection >= 0)
		vector__push(&listener->pending, connection);
	return connection >= 0;
}

bool heap_listener__next(struct heap_listener *listener, struct new_channel *found)
{
	found->channel = NULL;
	for (size_t i = 0; i < listener->pending.count || accept_one(listener);) {
		if (receive(listener->pending.data[i], listener->key, found))
			drop_pending(listener, i);
		else if (i == MOST_PENDING)
			drop_pending(listener, 0);
		else
			i++;
		if (found->channel)
			return true;
	}
	return false;
}

void heap_listener__exit(struct heap_listener *listener)
{
	vector__for_each(connection, &listener->pending)
		close(*connection);
	vector__free(&listener->pending);
	fd__close(&listener->socket);
}
