#include "util/sampler/ptrace/tracer-process.h"

#include "util/base/clock.h"
#include "util/data/records.h"
#include "util/task/proc.h"

#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#define LONGEST_WIND_DOWN_NS NSEC_PER_SEC
#define WIND_DOWN_STEP_NS (10 * NSEC_PER_MSEC)
#define SHORTEST_TURN_NS (100 * NSEC_PER_USEC)
#define RECEIVE_SIZE (256 * KIB)
#define MOST_UNREAD (64 * MIB)

struct service {
	struct tracer_link *link;
	const struct tracer_operations *operations;
	void *tracer;
};

void tracer_link__flush(struct tracer_link *link)
{
	struct strbuf *out = &link->out;
	ssize_t sent = send(link->socket, strbuf__str(out) + link->nr_sent,
			    out->count - link->nr_sent, MSG_DONTWAIT | MSG_NOSIGNAL);

	link->nr_sent += (size_t)MAX(sent, 0);
	/* Threads wait while a long backlog is moved, so that must be rare. */
	if (link->nr_sent && link->nr_sent >= out->count / 2) {
		vector__splice(out, 0, link->nr_sent, 0);
		link->nr_sent = 0;
	}
}

bool tracer_link__is_full(const struct tracer_link *link)
{
	return link->out.count - link->nr_sent > MOST_UNREAD;
}

static void wait_until(struct pollfd *fds, size_t count, u64 deadline_ns)
{
	u64 now_ns = clock__now_ns(), wait_ns = deadline_ns - MIN(now_ns, deadline_ns);

	ppoll(fds, count,
	      &(struct timespec){ .tv_sec = (time_t)(wait_ns / NSEC_PER_SEC),
				  .tv_nsec = (long)(wait_ns % NSEC_PER_SEC) },
	      NULL);
}

static void take_stops(const struct service *service, const struct pollfd *stops)
{
	struct signalfd_siginfo info;

	if (stops->revents && read(stops->fd, &info, sizeof(info)) > 0)
		stops__handle(service->operations->handle_stop, service->tracer);
}

/* Returns when prof has closed its side of the socket, or has died. */
static void trace(const struct service *service, u64 period_ns)
{
	struct tracer_link *link = service->link;
	const struct strbuf *out = &link->out;
	struct pollfd fds[] = { link->stops, { .fd = link->socket, .events = POLLIN } };
	u64 tick_at_ns = clock__now_ns(), send_at_ns = 0;

	for (struct tracer_request request;;) {
		wait_until(fds, COUNT_OF(fds),
			   out->count && !(fds[1].events & POLLOUT) ? MIN(tick_at_ns, send_at_ns)
								    : tick_at_ns);
		take_stops(service, &fds[0]);
		if (fds[1].revents & ~POLLOUT) {
			if (recv(link->socket, &request, sizeof(request), MSG_WAITALL) !=
			    sizeof(request))
				return;
			service->operations->obey(service->tracer, &request);
		}

		u64 now_ns = clock__now_ns();

		if (now_ns >= send_at_ns ? out->count : fds[1].revents & POLLOUT) {
			tracer_link__flush(link);
			send_at_ns = now_ns + TRACER_DELAY_NS;
			fds[1].events = POLLIN | (out->count ? POLLOUT : 0);
		}
		if (!out->count)
			fds[1].events = POLLIN;
		if (now_ns >= tick_at_ns) {
			tick_at_ns += ((now_ns - tick_at_ns) / period_ns + 1) * period_ns;
			service->operations->tick(service->tracer);
		}
	}
}

static void wind_down(const struct service *service)
{
	struct pollfd *stops = &service->link->stops;
	u64 deadline_ns = clock__now_ns() + LONGEST_WIND_DOWN_NS;

	while (!service->operations->wind_down(service->tracer) && clock__now_ns() < deadline_ns) {
		u64 step_end_ns = clock__now_ns() + WIND_DOWN_STEP_NS;

		while (clock__now_ns() < step_end_ns) {
			wait_until(stops, 1, step_end_ns);
			take_stops(service, stops);
		}
	}
}

/* The threads are traced until this process ends, so they must not wait while prof is stopped. */
static void send_rest(const struct service *service)
{
	struct tracer_link *link = service->link;
	struct pollfd fds[] = { link->stops, { .fd = link->socket, .events = POLLOUT } };

	while (link->out.count && poll(fds, COUNT_OF(fds), -1) > 0 &&
	       !(fds[1].revents & ~POLLOUT)) {
		take_stops(service, &fds[0]);
		tracer_link__flush(link);
	}
}

void tracer_link__serve(struct tracer_link *link, const struct tracer_operations *operations,
			void *tracer, u64 tick_ns)
{
	const struct service service = { .link = link, .operations = operations, .tracer = tracer };

	trace(&service, tick_ns);
	wind_down(&service);
	send_rest(&service);
}

/*
 * Since Linux 6.12, a task with short turns preempts others as soon as it wakes. Otherwise a thread
 * on the tracer's CPU would be sampled where the scheduler next looks, such as in system calls.
 */
static void ask_for_short_turns(void)
{
	/* The start of the kernel's struct sched_attr, which the C library may lack. */
	struct {
		u32 size, policy;
		u64 flags;
		s32 nice;
		u32 priority;
		u64 turn_ns, deadline_ns, period_ns;
	} attr;

	if (syscall(SYS_sched_getattr, 0, &attr, sizeof(attr), 0) != 0 ||
	    attr.policy != SCHED_OTHER)
		return;
	attr.turn_ns = SHORTEST_TURN_NS;
	syscall(SYS_sched_setattr, 0, &attr, 0);
}

/* prof's events, pipes and files must end when prof closes them. */
static void close_all_but(int kept)
{
	AUTO_VECTOR int_vector fds = { 0 };
	int folder = open(PROC_PATH "/self/fd", O_RDONLY | O_DIRECTORY);

	proc__list_ids(folder, &fds);
	vector__for_each(fd, &fds)
		if (*fd > STDERR_FILENO && *fd != kept)
			close(*fd);
}

/* In a session of its own and deaf to signals, the tracer is out of the terminal's reach. */
static struct tracer_link set_apart(int socket)
{
	sigset_t signals;

	sigfillset(&signals);
	sigprocmask(SIG_SETMASK, &signals, NULL);
	setsid();
	close_all_but(socket);
	ask_for_short_turns();
	sigemptyset(&signals);
	sigaddset(&signals, SIGCHLD);
	return (struct tracer_link){
		.socket = socket,
		.stops = { .fd = signalfd(-1, &signals, SFD_NONBLOCK), .events = POLLIN },
	};
}

bool tracer_process__init(struct tracer_process *process, const struct event *readings)
{
	int sockets[2] = { -1, -1 };
	bool is_open = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) == 0;

	*process = (struct tracer_process){ .socket = sockets[0],
					    .far_end = sockets[1],
					    .readings = readings };
	return is_open;
}

bool tracer_process__start(struct tracer_process *process,
			   int (*run)(struct tracer_link *link, void *context), void *context)
{
	process->pid = fork();
	if (process->pid == 0) {
		struct tracer_link link = set_apart(process->far_end);

		_exit(run(&link, context));
	}
	fd__close(&process->far_end);
	return process->pid > 0;
}

void tracer_process__request(const struct tracer_process *process,
			     const struct tracer_request *request)
{
	if (process->pid > 0)
		send(process->socket, request, sizeof(*request), MSG_NOSIGNAL);
}

void tracer_process__set_enabled(const struct tracer_process *process, bool enabled)
{
	tracer_process__request(
		process,
		&(struct tracer_request){ .kind = enabled ? REQUEST_RESUME : REQUEST_PAUSE });
}

void tracer_process__read_frames(const struct tracer_process *process, s32 pid,
				 const struct script_layout *layout)
{
	struct tracer_request request = { .kind = layout ? REQUEST_FRAMES : REQUEST_NO_FRAMES,
					  .pid = pid };

	if (layout)
		request.layout = *layout;
	tracer_process__request(process, &request);
}

static void pass_on_whole(struct tracer_process *process, struct strbuf *round)
{
	struct strbuf *received = &process->received;
	size_t whole = 0;
	bool awaits_sample = false;

	for (size_t at = 0; received->count - at >= sizeof(struct record);) {
		const struct record *record = (const struct record *)(received->data + at);

		at += record->size;
		if (at > received->count)
			break;
		if (record->type == PERF_RECORD_SAMPLE)
			awaits_sample = load_u64(record->body) == process->readings->ids.data[0];
		whole = awaits_sample ? whole : at;
	}
	strbuf__add(round, received->data, whole);
	vector__splice(received, 0, whole, 0);
}

/* Returns what recv() does. */
static ssize_t receive(struct tracer_process *process, int flags, struct strbuf *round)
{
	struct strbuf *received = &process->received;
	ssize_t got = TEMP_FAILURE_RETRY(
		recv(process->socket, vector__spare(received, RECEIVE_SIZE), RECEIVE_SIZE, flags));

	if (got > 0) {
		received->count += (size_t)got;
		pass_on_whole(process, round);
	}
	return got;
}

bool tracer_process__receive(struct tracer_process *process, struct strbuf *round)
{
	ssize_t got = receive(process, MSG_DONTWAIT, round);

	return got > 0 || (got < 0 && errno == EAGAIN);
}

void tracer_process__finish(struct tracer_process *process, struct strbuf *round)
{
	shutdown(process->socket, SHUT_WR);
	while (process->pid > 0 && receive(process, 0, round) > 0)
		;
}

int tracer_process__exit(struct tracer_process *process)
{
	int status = 0;

	fd__close(&process->socket);
	fd__close(&process->far_end);
	if (process->pid > 0)
		TEMP_FAILURE_RETRY(waitpid(process->pid, &status, 0));
	strbuf__exit(&process->received);
	return WIFEXITED(status) ? WEXITSTATUS(status) : EXIT_FAILURE;
}
