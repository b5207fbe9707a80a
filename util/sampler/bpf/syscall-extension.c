/* Brings system calls from BPF, as the samples of the event that syscall_tracing__add_to() adds. */
#include "util/sampler/extension.h"

#include "util/base/clock.h"
#include "util/data/syscall.h"
#include "util/sampler/bpf/loading.h"
#include "util/sampler/bpf/syscall-program.h"
#include "util/sampler/bpf/waits.h"

#include <bpf/bpf.h>

enum {
	IP_FIELD = 1, /* of a sample, after its identifier */
	/* A build starts more processes than the kernel's sums have room for. */
	EXITS_PER_SWEEP = 256,
};

struct syscall_extension {
	struct extension base;
	struct syscall_tracing *tracing;
	struct syscall_program *program;
	const struct event_table *events;
	struct event *event;
	const struct rings *rings;
	int_vector outputs;
	bool is_enabled;
	u64 disabled_ns;
	u32 nr_exits; /* since the sums were last swept */
	struct strbuf pending, path;
};

bool syscall_tracing__is_possible(void)
{
	bpf__prepare_library();
	return access("/sys/kernel/btf/vmlinux", R_OK) == 0 &&
	       libbpf_probe_bpf_helper(BPF_PROG_TYPE_RAW_TRACEPOINT, BPF_FUNC_loop, NULL) == 1 &&
	       libbpf_probe_bpf_prog_type(BPF_PROG_TYPE_RAW_TRACEPOINT, NULL) == 1;
}

static struct syscall_extension *self_of(struct extension *extension)
{
	return (struct syscall_extension *)extension;
}

static struct error *load(struct syscall_extension *self, const struct sampler_setup *setup)
{
	const struct syscall_tracing *tracing = self->tracing;
	struct syscall_settings settings = {
		.watch = watch_settings__choose(setup),
		.filter = tracing->filter,
		.own_pid = getpid(),
		.sums = tracing->sums,
		.writes = tracing->writes,
		.writes_stacks = tracing->writes && setup->options->stacks.method,
	};

	return syscall_program__new(&settings, &tracing->selection, &setup->run->target,
				    self->base.steps, &self->program);
}

static struct error *on_open(struct extension *extension, const struct sampler_setup *setup,
			     struct rings *rings)
{
	struct syscall_extension *self = self_of(extension);
	struct event_table *events = &setup->header->events;

	vector__for_each(event, events)
		if (event__has_syscalls(*event))
			self->event = *event;
	self->events = events;
	self->rings = rings;
	TRY(load(self, setup));
	bpf_outputs__open(&self->outputs, events, self->event, rings);
	if (!self->event->ids.count)
		return error__system(errno, "cannot open the event for system calls");
	syscall_program__connect(self->program, &self->outputs);
	target__watch_threads(&setup->run->target, syscall_program__watch, self->program);
	self->is_enabled = run__starts_at_exec(setup->run);
	if (self->is_enabled)
		syscall_program__enable_at_exec(self->program, setup->run->workload.pid);
	return NULL;
}

/* Makes "c\0b\0a\0" into "/a/b/c", in place. */
static void put_path_in_order(struct cursor names, struct strbuf *scratch)
{
	size_t size = cursor__left(&names);
	char *start = (char *)names.at, *end = start + size;

	scratch->count = 0;
	strbuf__add(scratch, start, size);
	for (names = cursor__over(scratch->data, size); cursor__left(&names);) {
		const u8 *name = names.at;
		size_t length = strlen(cursor__str(&names));

		end -= length + 1;
		*end = '/';
		memcpy(end + 1, name, length);
	}
}

static void put_paths_in_order(struct cursor copies, struct strbuf *scratch)
{
	for (struct copied copy; copies__next(&copies, &copy);)
		if (copy.header.kind == COPIED_PATH || copy.header.kind == COPIED_UNLINKED_PATH)
			put_path_in_order(copy.bytes, scratch);
}

static void add_unfinished(void *context, s32 tid, struct copying_thread *own)
{
	struct syscall_extension *self = context;
	struct syscall_record *record = &own->thread.record;
	struct call_time time = { 0 };

	open_call__leave(&own->thread.call, self->disabled_ns, NULL, &time);
	record->start_ns = time.start_ns;
	record->duration_ns = time.ns;
	record->flags |= SYSCALL_UNFINISHED;
	record->copies_size = MIN(record->copies_size, COPIES_CAPACITY);
	if (!syscall_filter__keeps(self->tracing->filter, record))
		return;
	put_paths_in_order(cursor__over(own->copies, record->copies_size), &self->path);
	sample__encode(&(struct sample){ .event = self->event,
					 .pid = own->thread.pid,
					 .tid = tid,
					 .ip = syscall_record__id(record),
					 .time_ns = self->disabled_ns,
					 .period = time.ns,
					 .raw = (const u8 *)record,
					 .raw_size = sizeof(*record) + record->copies_size },
		       PERF_RECORD_MISC_KERNEL | STACK_MISSED << STACK_STATE_SHIFT, &self->pending);
}

static void set_enabled(struct extension *extension, bool enabled)
{
	struct syscall_extension *self = self_of(extension);

	if (enabled == self->is_enabled)
		return;
	self->is_enabled = enabled;
	syscall_program__set_enabled(self->program, enabled);
	if (enabled)
		return;
	self->disabled_ns = clock__now_ns();
	syscall_program__visit_open_calls(self->program, add_unfinished, self);
}

static void on_drain(struct extension *extension, struct strbuf *round, size_t start)
{
	struct syscall_extension *self = self_of(extension);
	struct sample sample;
	struct syscall call;

	records__for_each(record, round, start) {
		self->nr_exits += record->type == PERF_RECORD_EXIT;
		if (record->type != PERF_RECORD_SAMPLE ||
		    event_table__of(self->events, record) != self->event ||
		    !sample__decode(&sample, self->event, record) ||
		    !syscall__decode(&call, &sample))
			continue;
		sample_record__set_period((struct record *)record, self->event,
					  call.record.duration_ns);
		/* The kernel's IP lies in the BPF program, which other readers would blame. */
		((unaligned_u64 *)record->body)[IP_FIELD] = syscall_record__id(&call.record);
		put_paths_in_order(call.copies, &self->path);
	}
	strbuf__add(round, self->pending.data, self->pending.count);
	self->pending.count = 0;
	if (self->tracing->sums && self->nr_exits >= EXITS_PER_SWEEP) {
		syscall_program__take_sums(self->program, true, self->tracing);
		self->nr_exits = 0;
	}
}

static void finish(struct extension *extension, struct strbuf *round)
{
	struct syscall_extension *self = self_of(extension);
	struct syscall_losses losses = syscall_program__losses(self->program);

	syscall_program__take_sums(self->program, false, self->tracing);
	self->tracing->nr_uncounted = losses.uncounted;
	/* The kernel reports a loss only with the next record that fits. */
	if (losses.unwritten > self->rings->nr_lost)
		record_builder__add_lost(
			&(struct record_builder){ .out = round,
						  .event = self->event,
						  .trailer.time_ns = clock__now_ns() },
			losses.unwritten - self->rings->nr_lost);
}

static void release(struct extension *extension)
{
	struct syscall_extension *self = self_of(extension);

	syscall_program__delete(self->program);
	fd__close(&self->base.steps);
	bpf_outputs__exit(&self->outputs);
	strbuf__exit(&self->pending);
	strbuf__exit(&self->path);
	free(self);
}

static const struct extension_type syscall_extension_type = {
	.on_open = on_open,
	.set_enabled = set_enabled,
	.on_drain = on_drain,
	.finish = finish,
};

void syscall_tracing__add_to(struct syscall_tracing *tracing, struct evlist *events,
			     extension_list *extensions)
{
	struct evsel *evsel =
		evlist__add(events, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_BPF_OUTPUT, SYSCALLS_EVENT);
	struct syscall_extension *self = NEW(struct syscall_extension);

	evsel->has_own_period = evsel->has_own_levels = evsel->is_counted_elsewhere = true;
	evsel->attr.sample_period = 1;
	evsel->attr.sample_type = PERF_SAMPLE_RAW;
	/* The kernel's frames would be the tracepoint's alone. */
	evsel->attr.exclude_callchain_kernel = true;
	*self = (struct syscall_extension){
		.base = { .type = &syscall_extension_type,
			  .steps = bpf_map_create(BPF_MAP_TYPE_PROG_ARRAY, NULL, sizeof(u32),
						  sizeof(u32), NR_NOTE_STEPS, NULL) },
		.tracing = tracing
	};
	tracing->extension = *vector__push(extensions, &self->base);
}

void syscall_tracing__exit(struct syscall_tracing *tracing)
{
	if (tracing->extension)
		release(tracing->extension);
	syscall_selection__exit(&tracing->selection);
	vector__free(&tracing->hidden_pids);
	call_table__exit(&tracing->summed);
}
