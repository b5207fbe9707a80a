/*
 * The sampler for where perf events are blocked. The tracer runs in a process of its own, so that
 * the traced threads never wait for prof, and are left in good order even if prof is killed. A
 * socket carries single bytes to it, to pause and resume, and records back.
 */
#include "util/sampler/sampler.h"

#include "arch/arch.h"
#include "util/base/clock.h"
#include "util/base/file.h"
#include "util/event/probe.h"
#include "util/sampler/cpu-times.h"
#include "util/sampler/ptrace/cpu-timers.h"
#include "util/sampler/ptrace/seccomp-check.h"
#include "util/sampler/ptrace/tracer.h"
#include "util/task/thread-memory.h"

#include <sched.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#define SEND_EVERY_NS (40 * NSEC_PER_MSEC)
#define LONGEST_WIND_DOWN_NS NSEC_PER_SEC
#define WIND_DOWN_STEP_NS (10 * NSEC_PER_MSEC)
#define SHORTEST_TURN_NS (100 * NSEC_PER_USEC)
#define RECEIVE_SIZE (256 * KIB)

enum {
	/* A sample stops its thread for some 50 µs. An odd rate is out of step with timers. */
	DEFAULT_FREQUENCY = 251,
	HIGHEST_FREQUENCY = 5000,
};

/* The tracer's exit status if some thread could not be sampled. */
enum {
	EXIT_MISSED_THREADS = 3
};

struct ptrace_sampler {
	struct sampler base;
	struct run *run;
	struct extension *cpu_times;
	pid_t tracer;
	int socket;
	clockid_t clock;
	struct strbuf received; /* the start of a record */
};

static void send_some(int socket, struct strbuf *out)
{
	ssize_t sent = send(socket, out->data, out->count, MSG_DONTWAIT | MSG_NOSIGNAL);

	if (sent > 0)
		vector__splice(out, 0, (size_t)sent, 0);
}

static void wait_until(struct pollfd *fds, size_t count, u64 deadline_ns)
{
	u64 now_ns = clock__now_ns(), wait_ns = deadline_ns - MIN(now_ns, deadline_ns);

	ppoll(fds, count,
	      &(struct timespec){ .tv_sec = (time_t)(wait_ns / NSEC_PER_SEC),
				  .tv_nsec = (long)(wait_ns % NSEC_PER_SEC) },
	      NULL);
}

static void take_stops(struct tracer *tracer, const struct pollfd *stops)
{
	struct signalfd_siginfo info;

	if (stops->revents && read(stops->fd, &info, sizeof(info)) > 0)
		tracer__handle_stops(tracer);
}

/* Returns when prof has closed its side of the socket, or has died. */
static void trace(struct tracer *tracer, struct pollfd stops, int socket, struct strbuf *out)
{
	struct pollfd fds[] = { stops, { .fd = socket, .events = POLLIN } };
	u64 period_ns = tracer__tick_ns(tracer), tick_at_ns = clock__now_ns(), send_at_ns = 0;

	for (bool enabled;;) {
		wait_until(fds, COUNT_OF(fds),
			   out->count && !(fds[1].events & POLLOUT) ? MIN(tick_at_ns, send_at_ns)
								    : tick_at_ns);
		take_stops(tracer, &fds[0]);
		if (fds[1].revents & ~POLLOUT) {
			if (read(socket, &enabled, 1) != 1)
				return;
			tracer__set_enabled(tracer, enabled);
		}

		u64 now_ns = clock__now_ns();

		if (out->count && (now_ns >= send_at_ns || (fds[1].revents & POLLOUT))) {
			send_some(socket, out);
			send_at_ns = now_ns + SEND_EVERY_NS;
			fds[1].events = POLLIN | (out->count ? POLLOUT : 0);
		}
		if (now_ns >= tick_at_ns) {
			tick_at_ns += ((now_ns - tick_at_ns) / period_ns + 1) * period_ns;
			tracer__tick(tracer);
		}
	}
}

static void wind_down(struct tracer *tracer, struct pollfd stops)
{
	u64 deadline_ns = clock__now_ns() + LONGEST_WIND_DOWN_NS;

	while (!tracer__wind_down(tracer) && clock__now_ns() < deadline_ns) {
		u64 step_end_ns = clock__now_ns() + WIND_DOWN_STEP_NS;

		while (clock__now_ns() < step_end_ns) {
			wait_until(&stops, 1, step_end_ns);
			take_stops(tracer, &stops);
		}
	}
}

/* The threads are traced until this process ends, so they must not wait while prof is stopped. */
static void send_rest(struct tracer *tracer, struct pollfd stops, int socket, struct strbuf *out)
{
	struct pollfd fds[] = { stops, { .fd = socket, .events = POLLOUT } };

	while (out->count && poll(fds, COUNT_OF(fds), -1) > 0 && !(fds[1].revents & ~POLLOUT)) {
		take_stops(tracer, &fds[0]);
		send_some(socket, out);
	}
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

/* In a session of its own and deaf to signals, it is out of the terminal's reach. */
static int run_tracer(const struct tracer_options *options, struct target *target, int socket)
{
	SCOPED(strbuf) out = { 0 };
	AUTO(tracer) *tracer = tracer__new(options, &out);
	sigset_t signals;

	setsid();
	ask_for_short_turns();
	sigfillset(&signals);
	sigprocmask(SIG_SETMASK, &signals, NULL);
	sigemptyset(&signals);
	sigaddset(&signals, SIGCHLD);

	struct pollfd stops = { .fd = signalfd(-1, &signals, SFD_NONBLOCK), .events = POLLIN };
	struct attach_result result = tracer__attach(tracer, target);

	if (!file__write_all(socket, &result, sizeof(result)) || result.outcome != ATTACHED)
		return EXIT_FAILURE;
	trace(tracer, stops, socket, &out);
	wind_down(tracer, stops);
	send_rest(tracer, stops, socket, &out);
	return tracer__has_missed_threads(tracer) ? EXIT_MISSED_THREADS : EXIT_SUCCESS;
}

static struct ptrace_sampler *self_of(struct sampler *sampler)
{
	return (struct ptrace_sampler *)sampler;
}

static void set_enabled(struct sampler *sampler, bool enabled)
{
	send(self_of(sampler)->socket, &enabled, 1, MSG_NOSIGNAL);
	cpu_times_type.set_enabled(self_of(sampler)->cpu_times, enabled);
}

/* Moves whole records to the round. False once the tracer has ended. */
static bool receive(struct ptrace_sampler *self, int flags, struct strbuf *round)
{
	struct strbuf *received = &self->received;
	ssize_t got =
		recv(self->socket, vector__spare(received, RECEIVE_SIZE), RECEIVE_SIZE, flags);
	size_t whole = 0;

	if (got <= 0)
		return got < 0 && (errno == EAGAIN || errno == EINTR);
	received->count += (size_t)got;
	while (received->count - whole >= sizeof(struct record)) {
		size_t size = ((const struct record *)(received->data + whole))->size;

		if (size > received->count - whole)
			break;
		whole += size;
	}
	strbuf__add(round, received->data, whole);
	vector__splice(received, 0, whole, 0);
	return true;
}

static bool gather(struct sampler *sampler, u64 deadline_ns, struct strbuf *round)
{
	struct ptrace_sampler *self = self_of(sampler);

	while (run__wait(self->run, MIN(deadline_ns, clock__now_ns() + self->cpu_times->poll_ns))) {
		size_t start = round->count;

		sampler->drained_ns = clock__read_ns(self->clock) - SEND_EVERY_NS;
		if (!receive(self, MSG_DONTWAIT, round)) {
			notice("the process that took the samples was killed, so they end here");
			return false;
		}
		cpu_times_type.on_drain(self->cpu_times, round, start);
		if (clock__now_ns() >= deadline_ns)
			return true;
	}
	return false;
}

static void finish(struct sampler *sampler, struct strbuf *round)
{
	struct ptrace_sampler *self = self_of(sampler);
	size_t start = round->count;

	cpu_times_type.set_enabled(self->cpu_times, false);
	shutdown(self->socket, SHUT_WR);
	while (receive(self, 0, round))
		;
	cpu_times_type.on_drain(self->cpu_times, round, start);
}

static void release(struct sampler *sampler)
{
	struct ptrace_sampler *self = self_of(sampler);
	int status = 0;

	fd__close(&self->socket);
	if (self->tracer > 0)
		waitpid(self->tracer, &status, 0);
	if (status == W_EXITCODE(EXIT_MISSED_THREADS, 0))
		hint("some threads could not be given a timer, or block its signal, so their time is unknown; " INTERRUPT_REMEDY);
	if (self->cpu_times)
		cpu_times_type.release(self->cpu_times);
	strbuf__exit(&self->received);
	free(self);
}

static bool is_available(void)
{
	return arch__host();
}

static u64 choose_frequency(const struct sampler_setup *setup)
{
	const struct evsel *first = setup->events->count ? setup->events->data[0] : NULL;
	u64 frequency = setup->options->frequency, period = setup->options->period;

	if (first && first->has_own_period) {
		frequency = first->attr.freq ? first->attr.sample_freq : 0;
		period = first->attr.freq ? 0 : first->attr.sample_period;
	}
	if (period)
		frequency = MAX(NSEC_PER_SEC / period, 1);
	return MIN(frequency ?: DEFAULT_FREQUENCY, setup->options->interrupts
							   ? HIGHEST_FREQUENCY
							   : cpu_timers__highest_frequency());
}

static struct error *describe(const struct sampler_setup *setup, struct event **event)
{
	const struct stack_options *stacks = &setup->options->stacks;
	struct perf_event_attr attr = made_up_attr(PERF_COUNT_SW_CPU_CLOCK, 0);
	/* With no kernel to follow frame pointers, those stacks are unwound too. */
	u64 size = stacks->method == STACKS_FRAME_POINTERS ? 0 : stacks->size;
	clockid_t clock;

	TRY(sampling__check(setup->options, &clock));
	attr.freq = attr.use_clockid = attr.exclude_kernel = attr.exclude_hv = true;
	attr.mmap = attr.mmap2 = attr.comm = attr.comm_exec = attr.task = true;
	attr.sample_freq = choose_frequency(setup);
	attr.clockid = clock;
	if (stacks->method) {
		attr.sample_type |=
			PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
		attr.sample_regs_user = arch__host()->sample_regs_mask;
		attr.sample_stack_user = (u32)MIN(roundup(size ?: LARGEST_READ_STACK, sizeof(u64)),
						  LARGEST_READ_STACK);
		attr.exclude_callchain_user = true;
	}
	feature_set__add(&setup->header->features, FEATURE_EVENT_DESC);
	return event_table__add_made_up(&setup->header->events, &attr, "cpu-clock", event);
}

static struct error *start_tracer(struct ptrace_sampler *self, const struct tracer_options *options)
{
	struct attach_result result;
	int sockets[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) != 0)
		return error__system(errno, "cannot start the sampler");
	self->socket = sockets[0];
	self->tracer = fork();
	if (self->tracer == 0) {
		close(sockets[0]);
		_exit(run_tracer(options, &self->run->target, sockets[1]));
	}
	close(sockets[1]);
	if (self->tracer < 0 ||
	    recv(self->socket, &result, sizeof(result), MSG_WAITALL) != sizeof(result))
		return error__new("cannot start the sampler's process");
	if (result.outcome == ATTACHED)
		return NULL;
	if (result.outcome == ATTACH_FILTERED)
		return error__remedy(
			error__new(
				"perf events are blocked here, and the seccomp filter of process %d may forbid the timers that would sample it harmlessly",
				result.pid),
			INTERRUPT_REMEDY ".");
	return error__remedy(
		error__system(
			result.errnum,
			"perf events are blocked here, and process %d cannot be sampled with ptrace either",
			result.pid),
		"%s `prof doctor` says what would allow one or the other.",
		geteuid() && file__read_number(YAMA_SCOPE_PATH, 0) == 1 &&
				!self->run->target.is_command
			? "While kernel.yama.ptrace_scope is 1, only a command that prof starts can be."
			: "It may be another user's, or under a debugger already.");
}

static struct error *open_sampler(const struct sampler_setup *setup, struct sampler **opened)
{
	struct ptrace_sampler *self = NEW(struct ptrace_sampler);
	struct event *event;

	*self = (struct ptrace_sampler){ .base.type = &ptrace_sampler_type,
					 .run = setup->run,
					 .socket = -1 };
	*opened = &self->base;
	TRY(describe(setup, &event));
	self->clock = event->attr.clockid;
	TRY(cpu_times_type.open(setup, &self->cpu_times));
	TRY(cpu_times_type.on_open(self->cpu_times, setup, NULL));

	const struct tracer_options options = {
		.event = event,
		.readings = event_table__find_cpu_times(&setup->header->events),
		.period_ns = NSEC_PER_SEC / event->attr.sample_freq,
		.data_maps = sampling__needs_data_maps(setup->options),
		.starts_at_exec = run__starts_at_exec(setup->run),
		.interrupts = setup->options->interrupts,
	};

	TRY(start_tracer(self, &options));
	run__watch(setup->run, self->socket);
	hint("perf events are blocked here, so CPU time is sampled with ptrace at %" PRIu64
	     " Hz, without the kernel's stacks%s; see `prof doctor`",
	     (u64)event->attr.sample_freq,
	     setup->run->target.is_command
		     ? ""
		     : "; attaching interrupts one thread, as a debugger does");
	return NULL;
}

const struct sampler_type ptrace_sampler_type = {
	.capabilities = TELLS_UNREACHED_TIME,
	.is_available = is_available,
	.open = open_sampler,
	.set_enabled = set_enabled,
	.gather = gather,
	.finish = finish,
	.release = release,
};
