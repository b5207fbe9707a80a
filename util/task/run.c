#include "util/task/run.h"

#include "util/base/clock.h"

#define CHECK_TARGET_NS (50 * NSEC_PER_MSEC)
#define NEVER UINT64_MAX

enum {
	SIGNAL_FD,
	CONTROL_FD,
	NR_OWN_FDS
};

struct error *run__init(struct run *run, const struct run_options *options,
			const struct target_options *target)
{
	*run = (struct run){ .options = options };
	getrlimit(RLIMIT_NOFILE, &run->file_limit);
	setrlimit(RLIMIT_NOFILE, &(struct rlimit){ .rlim_cur = run->file_limit.rlim_max,
						   .rlim_max = run->file_limit.rlim_max });
	TRY(target__init(&run->target, target));
	if (options->control)
		TRY(error__prefix(control__open(&run->control, options->control), "--control"));
	signals__init(&run->signals);
	run__watch(run, run->signals.fd);
	run__watch(run, -1);
	return NULL;
}

struct error *run__prepare(struct run *run, struct workload_options options)
{
	options.file_limit = &run->file_limit;
	TRY(workload__fork(&run->workload, &options, &run->signals));
	target__set_command(&run->target, run->workload.pid);
	return NULL;
}

bool run__starts_at_exec(const struct run *run)
{
	return run->target.is_command && !run->options->delay_ms;
}

void run__watch(struct run *run, int fd)
{
	vector__push(&run->fds, { .fd = fd, .events = POLLIN });
}

static void set_enabled(struct run *run, bool enabled)
{
	run->enable_at_ns = NEVER;
	run->is_enabled = enabled;
	run->set_enabled(run->context, enabled);
}

void run__enable(struct run *run)
{
	run->should_stop = false;
	run->enable_at_ns = NEVER;
	run->is_enabled = !run->options->delay_ms;
	if (!run__starts_at_exec(run))
		set_enabled(run, run->is_enabled);
}

struct error *run__release(struct run *run)
{
	const struct run_options *options = run->options;
	u64 delay_ns = options->delay_ms > 0 ? (u64)options->delay_ms * NSEC_PER_MSEC : 0;

	run->started_ns = clock__now_ns();
	run->enable_at_ns = delay_ns ? run->started_ns + delay_ns : NEVER;
	run->stop_at_ns =
		options->duration_ns ? run->started_ns + delay_ns + options->duration_ns : NEVER;
	run->check_target_at_ns =
		run->target.is_command || !run->target.pids.count ? NEVER : run->started_ns;
	return workload__release(&run->workload);
}

static void obey_signal(struct run *run)
{
	enum signal_effect effect = workload__take_signal(&run->workload, &run->signals);

	run->should_stop |= effect == SIGNAL_STOP;
	run->wants_snapshot |= effect == SIGNAL_SWITCH;
	if (effect == SIGNAL_TOGGLE) {
		set_enabled(run, !run->is_enabled);
		notice("%s", run->is_enabled ? "resumed" : "paused until the next SIGUSR1");
	}
}

static void obey_control(struct run *run)
{
	control__receive(&run->control);
	for (enum control_command command; (command = control__next(&run->control));) {
		run->should_stop |= command == CONTROL_STOP;
		run->wants_snapshot |= command == CONTROL_SNAPSHOT;
		if (command == CONTROL_ENABLE || command == CONTROL_DISABLE)
			set_enabled(run, command == CONTROL_ENABLE);
		control__acknowledge(&run->control);
	}
}

static void obey_clock(struct run *run)
{
	u64 now_ns = clock__now_ns();

	if (now_ns >= run->enable_at_ns)
		set_enabled(run, true);
	run->should_stop |= now_ns >= run->stop_at_ns;
	if (now_ns >= run->check_target_at_ns) {
		run->check_target_at_ns = now_ns + CHECK_TARGET_NS;
		run->should_stop |= target__has_ended(&run->target);
	}
}

bool run__wait(struct run *run, u64 deadline_ns)
{
	u64 wake_ns = MIN(MIN(deadline_ns, run->enable_at_ns),
			  MIN(run->stop_at_ns, run->check_target_at_ns));
	u64 now_ns = clock__now_ns(), wait_ns = wake_ns > now_ns ? wake_ns - now_ns : 0;
	struct timespec timeout = { .tv_sec = (time_t)(wait_ns / NSEC_PER_SEC),
				    .tv_nsec = (long)(wait_ns % NSEC_PER_SEC) };

	run->fds.data[CONTROL_FD].fd = run->control.is_open ? run->control.commands : -1;
	if (ppoll(run->fds.data, run->fds.count, wake_ns == NEVER ? NULL : &timeout, NULL) > 0) {
		if (run->fds.data[SIGNAL_FD].revents)
			obey_signal(run);
		if (run->fds.data[CONTROL_FD].revents)
			obey_control(run);
		/* A ring whose thread has exited reports a hang-up for ever. */
		for (size_t i = NR_OWN_FDS; i < run->fds.count; i++)
			if (run->fds.data[i].revents & POLLHUP)
				run->fds.data[i].fd = -1;
	}
	obey_clock(run);
	return !run->should_stop;
}

struct error *run__shell(struct run *run, const char *command)
{
	char *const argv[] = { "/bin/sh", "-c", (char *)command, NULL };
	struct workload shell;

	TRY(workload__fork(
		&shell, &(struct workload_options){ .argv = argv, .file_limit = &run->file_limit },
		&run->signals));

	struct error *error = workload__release(&shell);

	while (!error && workload__take_signal(&shell, &run->signals) != SIGNAL_STOP)
		poll(&run->fds.data[SIGNAL_FD], 1, -1);
	workload__finish(&shell, &run->signals);

	int status = workload__exit_status(&shell);

	if (error || (!status && !shell.was_signalled))
		return error;
	return shell.was_signalled ? error__new("'%s' was interrupted", command)
				   : error__new("'%s' failed with status %d", command, status);
}

void run__exit(struct run *run)
{
	workload__finish(&run->workload, &run->signals);
	signals__exit(&run->signals);
	control__exit(&run->control);
	target__exit(&run->target);
	vector__free(&run->fds);
}
