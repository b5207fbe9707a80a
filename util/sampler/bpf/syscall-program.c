#include "util/sampler/bpf/syscall-program.h"

#include "arch/arch.h"
#include "util/base/clock.h"
#include "util/base/embed.h"
#include "util/sampler/bpf/loading.h"
#include "util/sampler/bpf/waits.h"
#include "util/syscall/signature.h"

#include <bpf/bpf.h>
#include <sched.h>

EMBED(syscalls_object, "build/generated/syscalls.bpf.o");

enum {
	MOST_TRIES = 100
};

static const struct {
	const char *program, *tracepoint;
} attachments[] = {
	{ .program = "on_thread_exit", .tracepoint = "sched_process_exit" },
	{ .program = "on_fork", .tracepoint = "sched_process_fork" },
	{ .program = "on_exec", .tracepoint = "sched_process_exec" },
	{ .program = "on_exit", .tracepoint = "sys_exit" },
	{ .program = "on_entry", .tracepoint = "sys_enter" },
};

struct syscall_program {
	struct bpf_object *object;
	int_vector links;
	int threads;
	bool finds_sleepers;
	struct syscall_control control;
};

static struct bpf_program *program_named(const struct syscall_program *program, const char *name)
{
	return bpf_object__find_program_by_name(program->object, name);
}

static struct bpf_map *map_named(const struct syscall_program *program, const char *name)
{
	return bpf_object__find_map_by_name(program->object, name);
}

static enum copy_order order_for(const struct parameter *parameter)
{
	switch (parameter->form) {
	case FORM_DESCRIPTOR:
	case FORM_DIRECTORY:
		return COPY_DESCRIPTOR;
	case FORM_PATH:
	case FORM_STRING:
		return COPY_STRING;
	case FORM_STRINGS:
		return COPY_STRINGS;
	case FORM_TIME:
		return parameter->size == 16 ? COPY_16_BYTES : COPY_8_BYTES;
	case FORM_SOCKET_ADDRESS:
		return COPY_AS_NEXT_SAYS;
	case FORM_FLAGS_FIRST:
		return COPY_8_BYTES;
	case FORM_FILLED_TEXT:
		return COPY_AS_RESULT_SAYS;
	case FORM_FILLED_PAIR:
		return COPY_8_FILLED_BYTES;
	default:
		return COPY_NOTHING;
	}
}

static void plan_copies(struct syscall_plan *plan, const struct signature *signature)
{
	for (size_t i = 0; i < signature->nr_parameters; i++) {
		enum copy_order order = order_for(&signature->parameters[i]);

		plan->copies[signature->parameters[i].slot] = order;
		plan->has_inputs |= order && order < COPY_AS_RESULT_SAYS;
		plan->has_outputs |= order >= COPY_AS_RESULT_SAYS;
	}
	if (signature->result == FORM_DESCRIPTOR) {
		plan->copies[RESULT_SLOT] = COPY_DESCRIPTOR;
		plan->has_outputs = true;
	}
}

static struct syscall_plan make_plan(const struct syscall_selection *selection, u32 id, bool copies)
{
	enum syscall_role role = syscall__role(id);
	struct syscall_plan plan = { .is_wanted = syscall_selection__has(selection, id),
				     .forks = role == ROLE_FORKS,
				     .execs = role == ROLE_EXECS,
				     .exits = role == ROLE_EXITS };

	if (plan.is_wanted && copies)
		plan_copies(&plan, syscall__signature(id));
	return plan;
}

static bool set_plans(const struct syscall_program *program,
		      const struct syscall_selection *selection, bool copies)
{
	AUTO_FREE struct syscall_plan *plans = NEW_ARRAY(struct syscall_plan, NR_PLANS);
	AUTO_FREE u32 *indexes = NEW_ARRAY(u32, NR_PLANS);
	u32 count = 0;
	bool is_arm64 = arch__host() == &arch_arm64;

	for (u32 index = 0; index < NR_PLANS; index++) {
		enum syscall_abi abi = index / NR_SYSCALL_NUMBERS;

		if (index != UNKNOWN_PLAN && (abi == ABI_ARM64) != is_arm64)
			continue;
		plans[count] = make_plan(selection,
					 index == UNKNOWN_PLAN
						 ? syscall__id(ABI_OTHER, UINT32_MAX)
						 : syscall__id(abi, index % NR_SYSCALL_NUMBERS),
					 copies);
		indexes[count++] = index;
	}
	return bpf_map_update_batch(bpf_map__fd(map_named(program, "plans")), indexes, plans,
				    &count, NULL) == 0;
}

static bool load(struct syscall_program *program, const struct syscall_settings *settings,
		 const struct target *target, int steps)
{
	program->finds_sleepers = !target->is_command && !settings->watch.watches_all;
	bpf_program__set_autoload(program_named(program, "find_sleepers"), program->finds_sleepers);
	bpf_program__set_autoload(program_named(program, "after_readings"),
				  settings->writes_stacks);
	bpf_object__size_by_cpus(program->object, "outputs");
	bpf_map__reuse_fd(map_named(program, "steps"), steps);
	if (!settings->writes)
		bpf_map__set_value_size(map_named(program, "threads"),
					sizeof(struct traced_thread));
	if (!settings->sums)
		bpf_map__set_max_entries(map_named(program, "sums"), 1);
	if (!bpf_object__load_to_watch(program->object, settings, sizeof(*settings), target))
		return false;
	program->threads = bpf_map__fd(map_named(program, "threads"));
	return !settings->writes_stacks ||
	       bpf_programs__set(steps, STEP_WRITE_NOTE, program_named(program, "after_readings"));
}

static bool attach(struct syscall_program *program)
{
	array__for_each(attachment, attachments) {
		int fd = bpf_program__fd(program_named(program, attachment->program));

		if (*vector__push(&program->links,
				  bpf_raw_tracepoint_open(attachment->tracepoint, fd)) < 0)
			return false;
	}
	return true;
}

struct error *syscall_program__new(const struct syscall_settings *settings,
				   const struct syscall_selection *selection,
				   const struct target *target, int steps,
				   struct syscall_program **made)
{
	AUTO(syscall_program) *program = NEW(struct syscall_program);

	bpf__prepare_library();
	program->object = bpf_object__open_mem(
		syscalls_object, (size_t)(syscalls_object_end - syscalls_object), NULL);
	if (!program->object || !load(program, settings, target, steps) ||
	    !set_plans(program, selection, settings->writes) || !attach(program))
		return error__remedy(
			error__system(errno,
				      "the kernel refuses prof's BPF programs for system calls"),
			"--no-bpf traces without them, but cannot show paths. LIBBPF_LOG_LEVEL=warn shows the kernel's reason.");
	*made = TAKE(program);
	return NULL;
}

void syscall_program__delete(struct syscall_program *program)
{
	if (!program)
		return;
	vector__for_each(link, &program->links)
		fd__close(link);
	vector__free(&program->links);
	bpf_object__close(program->object);
	free(program);
}

void syscall_program__connect(const struct syscall_program *program, const int_vector *outputs)
{
	bpf_outputs__connect(outputs, program->object, "outputs");
}

void syscall_program__watch(void *program, struct target_thread thread)
{
	const struct copying_thread blank = { .thread.pid = thread.pid };

	/* The kernel refills its store of entries in the background. */
	for (int i = 0;
	     i < MOST_TRIES && bpf_map_update_elem(((struct syscall_program *)program)->threads,
						   &thread.tid, &blank, BPF_NOEXIST) == -ENOMEM;
	     i++)
		sched_yield();
}

static void store_control(const struct syscall_program *program)
{
	bpf_object__set_entry(program->object, ".data.control", 0, &program->control);
}

void syscall_program__enable_at_exec(struct syscall_program *program, s32 tid)
{
	program->control =
		(struct syscall_control){ .enabled_ns = clock__now_ns(), .starting_tid = tid };
	store_control(program);
}

void syscall_program__set_enabled(struct syscall_program *program, bool enabled)
{
	program->control =
		(struct syscall_control){ .enabled_ns = enabled ? clock__now_ns()
								: program->control.enabled_ns,
					  .is_enabled = enabled };
	store_control(program);
}

static void find_sleepers(const struct syscall_program *program)
{
	AUTO_FD link = bpf_link_create(bpf_program__fd(program_named(program, "find_sleepers")), 0,
				       BPF_TRACE_ITER, NULL);
	AUTO_FD listing = bpf_iter_create(link);
	char nothing;

	while (read(listing, &nothing, sizeof(nothing)) < 0 && errno == EAGAIN)
		;
}

void syscall_program__visit_open_calls(const struct syscall_program *program,
				       open_call_visitor *visit, void *context)
{
	AUTO_VECTOR int_vector tids = { 0 };
	struct copying_thread own;

	if (program->finds_sleepers)
		find_sleepers(program);
	bpf_map__list_ids(program->threads, &tids);
	vector__for_each(tid, &tids)
		if (bpf_map_lookup_elem(program->threads, tid, &own) == 0 &&
		    own.thread.enabled_ns == program->control.enabled_ns &&
		    open_call__is_open(&own.thread.call))
			visit(context, *tid, &own);
}

void syscall_program__take_sums(const struct syscall_program *program, bool only_of_ended,
				struct syscall_tracing *tracing)
{
	int map = bpf_map__fd(map_named(program, "sums"));
	AUTO_VECTOR VECTOR(struct call_sums_key) keys = { 0 };
	AUTO_VECTOR int_vector living = { 0 };
	struct call_sums sums;

	for (struct call_sums_key key;
	     bpf_map_get_next_key(map, keys.count ? vector__last(&keys) : NULL, &key) == 0;)
		vector__push(&keys, key);
	if (only_of_ended)
		bpf_map__list_ids(program->threads, &living);
	number__sort_list(&living);
	vector__for_each(key, &keys) {
		if (number__in_list(&living, key->calls.tid) ||
		    bpf_map_lookup_and_delete_elem(map, key, &sums) != 0 ||
		    number__in_list(&tracing->hidden_pids, key->calls.pid))
			continue;
		key->calls = syscall_tracing__row_of(tracing, key->calls);
		call_table__add_sums(&tracing->summed, key, &sums);
	}
}

/* The kernel skips a program that a preempted thread is running on the same CPU. */
static u64 count_skipped_runs(const struct bpf_program *program)
{
	struct bpf_prog_info info = { 0 };
	u32 size = sizeof(info);

	bpf_obj_get_info_by_fd(bpf_program__fd(program), &info, &size);
	return info.recursion_misses;
}

struct syscall_losses syscall_program__losses(const struct syscall_program *program)
{
	struct syscall_losses losses = { 0 };
	u32 only = 0;

	bpf_map_lookup_elem(bpf_map__fd(map_named(program, ".data.losses")), &only, &losses);
	losses.uncounted += count_skipped_runs(program_named(program, "on_exit"));
	return losses;
}
