#include "util/sampler/bpf/wait-program.h"

#include "util/base/clock.h"
#include "util/base/embed.h"
#include "util/sampler/bpf/loading.h"

#include <bpf/bpf.h>

EMBED(waits_object, "build/generated/waits.bpf.o");

#define SCHEDULER_EXIT "sched_exit_tp"

/* Each exit comes before its entry, so that no CPU seems to stay in an interrupt. */
static const struct attachment {
	const char *program, *tracepoint;
	bool is_optional; /* not every kernel or architecture has it */
} attachments[] = {
	{ .program = "on_interrupt_exit", .tracepoint = "irq_handler_exit" },
	{ .program = "on_interrupt_entry", .tracepoint = "irq_handler_entry" },
	{ .program = "on_interrupt_exit", .tracepoint = "irq_work_exit", .is_optional = true },
	{ .program = "on_interrupt_entry", .tracepoint = "irq_work_entry", .is_optional = true },
	{ .program = "on_timer_exit", .tracepoint = "hrtimer_expire_exit" },
	{ .program = "on_timer_entry", .tracepoint = "hrtimer_expire_entry" },
	{ .program = "on_softirq_exit", .tracepoint = "softirq_exit" },
	{ .program = "on_softirq_entry", .tracepoint = "softirq_entry" },
	{ .program = "on_softirq_raise", .tracepoint = "softirq_raise" },
	{ .program = "on_contention_end", .tracepoint = "contention_end", .is_optional = true },
	{ .program = "on_contention_begin", .tracepoint = "contention_begin", .is_optional = true },
	{ .program = "on_exit", .tracepoint = "sched_process_exit" },
	{ .program = "on_fork", .tracepoint = "sched_process_fork" },
	{ .program = "on_exec", .tracepoint = "sched_process_exec" },
	{ .program = "on_waking", .tracepoint = "sched_waking" },
	{ .program = "on_scheduler_exit", .tracepoint = SCHEDULER_EXIT, .is_optional = true },
	{ .program = "on_switch", .tracepoint = "sched_switch" },
};

static const char *const output_maps[NR_NOTE_FORMS] = { [WITHOUT_STACK] = "without_stack",
							[WITH_KERNEL_STACK] = "with_kernel_stack",
							[WITH_STACK] = "with_stack" };

struct wait_program {
	struct bpf_object *object;
	int_vector links;
	int threads, iterator;
	bool has_scheduler_exit;
};

static const struct bpf_program *program_named(const struct wait_program *program, const char *name)
{
	return bpf_object__find_program_by_name(program->object, name);
}

static int map_named(const struct wait_program *program, const char *name)
{
	return bpf_object__find_map_fd_by_name(program->object, name);
}

static bool load(struct wait_program *program, const struct wait_settings *settings,
		 const struct target *target)
{
	struct bpf_object *object = program->object;

	array__for_each(name, output_maps)
		bpf_object__size_by_cpus(object, *name);
	if (!bpf_object__load_to_watch(object, settings, sizeof(*settings), target))
		return false;
	program->threads = map_named(program, "threads");
	return bpf_programs__set(wait_program__steps(program), STEP_WRITE_NOTE,
				 program_named(program, "after_readings"));
}

static bool attach(struct wait_program *program)
{
	array__for_each(attachment, attachments) {
		int link = bpf_raw_tracepoint_open(
			attachment->tracepoint,
			bpf_program__fd(program_named(program, attachment->program)));

		if (link < 0 && !(attachment->is_optional && errno == ENOENT))
			return false;
		if (link < 0)
			continue;
		vector__push(&program->links, link);
		program->has_scheduler_exit |= strcmp(attachment->tracepoint, SCHEDULER_EXIT) == 0;
	}
	program->iterator = bpf_link_create(bpf_program__fd(program_named(program, "list_blocked")),
					    0, BPF_TRACE_ITER, NULL);
	return *vector__push(&program->links, program->iterator) >= 0;
}

struct wait_program *wait_program__new(const struct wait_settings *settings,
				       const struct target *target)
{
	struct wait_program *program = NEW(struct wait_program);

	bpf__prepare_library();
	program->object =
		bpf_object__open_mem(waits_object, (size_t)(waits_object_end - waits_object), NULL);
	if (!program->object || !load(program, settings, target) || !attach(program))
		wait_program__delete(TAKE(program));
	return program;
}

void wait_program__delete(struct wait_program *program)
{
	if (!program)
		return;
	vector__for_each(link, &program->links)
		fd__close(link);
	vector__free(&program->links);
	bpf_object__close(program->object);
	free(program);
}

void wait_program__connect(const struct wait_program *program, enum note_form form,
			   const int_vector *outputs)
{
	bpf_outputs__connect(outputs, program->object, output_maps[form]);
}

int wait_program__steps(const struct wait_program *program)
{
	return map_named(program, "steps");
}

struct traced_functions wait_program__traced_functions(const struct wait_program *program)
{
	struct traced_functions functions = { 0 };
	struct bpf_test_run_opts run = { .sz = sizeof(run),
					 .ctx_in = &functions,
					 .ctx_size_in = sizeof(functions) };

	bpf_prog_test_run_opts(bpf_program__fd(program_named(program, "find_functions")), &run);
	return functions;
}

void wait_program__watch(void *program, struct target_thread thread)
{
	bpf_map_update_elem(((struct wait_program *)program)->threads, &thread.tid,
			    &(struct watched_thread){ .pid = thread.pid }, BPF_NOEXIST);
}

static void set_control(const struct wait_program *program, struct wait_control control)
{
	control.has_late_stacks = program->has_scheduler_exit;
	bpf_object__set_entry(program->object, ".data.control", 0, &control);
}

void wait_program__enable_at_exec(const struct wait_program *program, s32 tid)
{
	set_control(program, (struct wait_control){ .starting_tid = (u32)tid });
}

void wait_program__enable(const struct wait_program *program)
{
	AUTO_VECTOR int_vector tids = { 0 };
	struct watched_thread thread;
	u64 now_ns = clock__now_ns();

	bpf_map__list_ids(program->threads, &tids);
	vector__for_each(tid, &tids)
		if (bpf_map_lookup_elem(program->threads, tid, &thread) == 0)
			bpf_map_update_elem(
				program->threads, tid,
				&(struct watched_thread){ .pid = thread.pid,
							  .was_found_waiting = true,
							  .out_since_ns = now_ns,
							  .lock_address = thread.lock_address,
							  .lock_flags = thread.lock_flags },
				BPF_EXIST);
	set_control(program, (struct wait_control){ .is_enabled = true });
}

void wait_program__disable(const struct wait_program *program)
{
	set_control(program, (struct wait_control){ 0 });
}

bool wait_program__read_thread(const struct wait_program *program, s32 tid,
			       struct watched_thread *thread)
{
	return bpf_map_lookup_elem(program->threads, &tid, thread) == 0;
}

void wait_program__list_blocked(const struct wait_program *program, blocked_thread_list *blocked)
{
	AUTO_FD listing = bpf_iter_create(program->iterator);
	SCOPED(strbuf) bytes = { 0 };
	char piece[16 * KIB];

	for (ssize_t size; (size = read(listing, piece, sizeof(piece))) > 0;)
		strbuf__add(&bytes, piece, (size_t)size);
	vector__append(blocked, bytes.data, bytes.count / sizeof(struct blocked_thread));
}
