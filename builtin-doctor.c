#include "builtin.h"

#include "util/base/file.h"
#include "util/event/parse.h"
#include "util/event/trial.h"
#include "util/sampler/ptrace/seccomp-check.h"
#include "util/sampler/ptrace/stop.h"
#include "util/symbol/kallsyms.h"

#include <sys/wait.h>

static struct error *try_event(const char *name, bool cpu_wide)
{
	SCOPED(evlist) list = { 0 };

	TRY(evlist__parse(&list, name));

	int errnum = evsel__try_out(list.data[0], cpu_wide);

	if (list.data[0]->attr.type == PERF_TYPE_HARDWARE && trial__is_unsupported(errnum))
		return error__remedy(
			error__new("this machine shows none, as most virtual ones do"),
			"prof samples cpu-clock instead. To have them, give the VM a PMU.");
	return errnum ? evsel__explain(list.data[0], errnum, cpu_wide) : NULL;
}

static struct error *try_own_programs(void)
{
	return try_event("cpu-clock:u", false);
}

static struct error *try_kernel(void)
{
	return try_event("cpu-clock:k", false);
}

static struct error *try_whole_system(void)
{
	return try_event("cpu-clock:u", true);
}

static struct error *try_hardware(void)
{
	return try_event("cycles:u", false);
}

static struct error *try_tracepoints(void)
{
	return try_event("sched:sched_switch", true);
}

static struct error *try_kernel_names(void)
{
	if (kallsyms__find(KALLSYMS_PATH, "_stext"))
		return NULL;
	return error__remedy(
		error__new(KALLSYMS_PATH " is missing, or hides its addresses"),
		geteuid()
			? "Run it with sudo, or set kernel.kptr_restrict=0 and kernel.perf_event_paranoid=1."
			: "Set kernel.kptr_restrict below 2, and in a container add --cap-add SYSLOG.");
}

static struct error *try_tracing(void)
{
	pid_t child = fork();

	if (child == 0) {
		pause();
		_exit(EXIT_SUCCESS);
	}
	if (child < 0)
		return error__system(errno, "cannot start a process");

	int errnum = thread__seize(child, false) ? 0 : errno;

	kill(child, SIGKILL);
	waitpid(child, NULL, 0);
	if (!errnum)
		return NULL;
	return error__remedy(
		error__system(errnum, "cannot trace a child"),
		file__read_number(YAMA_SCOPE_PATH, 0) > 1
			? "Set kernel.yama.ptrace_scope=1; from 3, that takes a reboot."
			: "Allow ptrace: in a container, with --cap-add SYS_PTRACE.");
}

static struct error *try_fallback(void)
{
	TRY(try_tracing());
	if (seccomp__allows_timers_in(getpid()))
		return NULL;
	return error__remedy(error__new("a seccomp filter may forbid CPU timers"),
			     "Allow timer_create, timer_settime and timer_delete. " INTERRUPT_REMEDY
			     ".");
}

static struct error *try_attaching(void)
{
	TRY(try_fallback());
	if (geteuid() == 0 || file__read_number(YAMA_SCOPE_PATH, 0) == 0)
		return NULL;
	return error__remedy(error__new("Yama lets you trace only what you start"),
			     "Run it with sudo, or set kernel.yama.ptrace_scope=0.");
}

static const struct ability {
	const char *name;
	struct error *(*try)(void);
} abilities[] = {
	{ "sample your own programs with perf events", try_own_programs },
	{ "sample a command without perf events", try_fallback },
	{ "attach (-p) without perf events", try_attaching },
	{ "sample the kernel", try_kernel },
	{ "name kernel functions", try_kernel_names },
	{ "watch the whole system (-a)", try_whole_system },
	{ "use hardware counters", try_hardware },
	{ "record tracepoints", try_tracepoints },
};

static struct error *run(struct invocation *invocation)
{
	TRY(invocation__parse(invocation, NULL));
	printf("User %u, kernel.perf_event_paranoid %d. Can you...\n", geteuid(),
	       trial__paranoia());
	array__for_each(ability, abilities) {
		AUTO(error) *error = ability->try();

		printf("%-4s %s\n", error ? "no" : "yes", ability->name);
		if (error)
			printf("       %s\n", error->message);
		if (error && error->remedy)
			printf("       %s\n", error->remedy);
	}
	return NULL;
}

const struct command cmd_doctor = {
	.name = "doctor",
	.summary = "Tell what this machine lets you profile, and what unlocks the rest",
	.run = run,
};
