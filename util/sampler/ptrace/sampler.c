/* The sampler for where perf events are blocked: a tracer (tracer.h) takes their place. */
#include "util/sampler/sampler.h"

#include "arch/arch.h"
#include "util/base/clock.h"
#include "util/base/file.h"
#include "util/event/trial.h"
#include "util/sampler/cpu-times.h"
#include "util/sampler/ptrace/cpu-timers.h"
#include "util/sampler/ptrace/seccomp-check.h"
#include "util/sampler/ptrace/stop-sample.h"
#include "util/sampler/ptrace/tracer.h"
#include "util/task/thread-memory.h"

#include <sys/socket.h>

/* The tracer's exit status if some thread could not be sampled. */
enum {
	EXIT_MISSED_THREADS = 3
};

struct ptrace_sampler {
	struct sampler base;
	struct run *run;
	struct extension *cpu_times;
	struct thread_reader reader;
	struct tracer_options options;
	struct tracer_process tracer;
};

static int run_tracer(struct tracer_link *link, void *context)
{
	const struct ptrace_sampler *self = context;
	AUTO(tracer) *tracer = tracer__new(&self->options, link);
	struct attach_result result = tracer__attach(tracer, &self->run->target);

	if (!file__write_all(link->socket, &result, sizeof(result)) || result.outcome != ATTACHED)
		return EXIT_FAILURE;
	tracer__serve(tracer);
	return tracer__has_missed_threads(tracer) ? EXIT_MISSED_THREADS : EXIT_SUCCESS;
}

static struct ptrace_sampler *self_of(struct sampler *sampler)
{
	return (struct ptrace_sampler *)sampler;
}

static void set_enabled(struct sampler *sampler, bool enabled)
{
	tracer_process__set_enabled(&self_of(sampler)->tracer, enabled);
	cpu_times_type.set_enabled(self_of(sampler)->cpu_times, enabled);
}

static bool read_frames(struct sampler *sampler, s32 pid, const struct script_layout *layout)
{
	tracer_process__read_frames(&self_of(sampler)->tracer, pid, layout);
	return true;
}

static bool gather(struct sampler *sampler, u64 deadline_ns, struct strbuf *round)
{
	struct ptrace_sampler *self = self_of(sampler);

	while (run__wait(self->run, MIN(deadline_ns, clock__now_ns() + self->cpu_times->poll_ns))) {
		size_t start = round->count;

		sampler->drained_ns =
			clock__read_ns(self->options.event->attr.clockid) - TRACER_DELAY_NS;
		if (!tracer_process__receive(&self->tracer, round)) {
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
	tracer_process__finish(&self->tracer, round);
	cpu_times_type.on_drain(self->cpu_times, round, start);
}

static void release(struct sampler *sampler)
{
	struct ptrace_sampler *self = self_of(sampler);

	if (tracer_process__exit(&self->tracer) == EXIT_MISSED_THREADS)
		hint("some threads could not be given a timer, or block its signal, so their time is unknown; " INTERRUPT_REMEDY);
	if (self->cpu_times)
		cpu_times_type.release(self->cpu_times);
	thread_reader__exit(&self->reader);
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
	return MIN(frequency ?: DEFAULT_STOP_FREQUENCY, setup->options->interrupts
								? HIGHEST_STOP_FREQUENCY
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

static struct error *start_tracer(struct ptrace_sampler *self)
{
	struct attach_result result;

	if (!tracer_process__init(&self->tracer, self->reader.readings) ||
	    !tracer_process__start(&self->tracer, run_tracer, self))
		return error__system(errno, "cannot start the sampler");
	if (recv(self->tracer.socket, &result, sizeof(result), MSG_WAITALL) != sizeof(result))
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
					 .tracer = { .socket = -1, .far_end = -1 } };
	*opened = &self->base;
	TRY(describe(setup, &event));
	TRY(cpu_times_type.open(setup, &self->cpu_times));
	TRY(cpu_times_type.on_open(self->cpu_times, setup, NULL));
	TRY(thread_reader__init(&self->reader, setup->options, &setup->header->events));
	self->options = (struct tracer_options){
		.event = event,
		.reader = &self->reader,
		.readings = event_table__find_cpu_times(&setup->header->events),
		.period_ns = NSEC_PER_SEC / event->attr.sample_freq,
		.data_maps = sampling__needs_data_maps(setup->options),
		.starts_at_exec = run__starts_at_exec(setup->run),
		.interrupts = setup->options->interrupts,
	};
	TRY(start_tracer(self));
	run__watch(setup->run, self->tracer.socket);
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
	.read_frames = read_frames,
};
