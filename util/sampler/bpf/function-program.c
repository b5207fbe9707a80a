#include "util/sampler/bpf/function-program.h"

#include "util/base/clock.h"
#include "util/base/embed.h"
#include "util/sampler/bpf/functions.h"
#include "util/sampler/bpf/loading.h"

#include "arch/arch.h"

#include <bpf/bpf.h>

EMBED(functions_object, "build/generated/functions.bpf.o");

#define SPANS_SIZE (16 * MIB)

struct function_program {
	struct function_times *times;
	struct bpf_object *object;
	struct ring_buffer *spans;
	int_vector links;
	u32 nr_probes;
	enum thread_watch first_watch;
};

static int map_named(const struct function_program *program, const char *name)
{
	return bpf_object__find_map_fd_by_name(program->object, name);
}

static void set_size(const struct function_program *program, const char *map, size_t size)
{
	bpf_map__set_max_entries(bpf_object__find_map_by_name(program->object, map), (u32)size);
}

static bool load(struct function_program *program, const struct sampler_setup *setup)
{
	size_t nr_functions = program->times->counts.count + 1;
	struct function_settings settings = { .is_arm64 = arch__host() == &arch_arm64,
					      .reports_spans = program->times->slowness.is_given,
					      .watch = watch_settings__choose(setup) };

	program->object = bpf_object__open_mem(
		functions_object, (size_t)(functions_object_end - functions_object), NULL);
	if (!program->object)
		return false;
	set_size(program, "counts", nr_functions);
	set_size(program, "floors", nr_functions - 1);
	set_size(program, "sums", nr_functions * NR_OCTAVES * (size_t)libbpf_num_possible_cpus());
	set_size(program, "spans", settings.reports_spans ? SPANS_SIZE : (size_t)getpagesize());
	return bpf_object__load_to_watch(program->object, &settings, sizeof(settings),
					 &setup->run->target);
}

static int code_named(const struct function_program *program, const char *name)
{
	return bpf_program__fd(bpf_object__find_program_by_name(program->object, name));
}

static bool attach_to_tracepoint(struct function_program *program, const char *name,
				 const char *tracepoint)
{
	return *vector__push(&program->links,
			     bpf_raw_tracepoint_open(tracepoint, code_named(program, name))) >= 0;
}

static void watch_thread(void *context, struct target_thread thread)
{
	const struct function_program *program = context;

	bpf_object__set_entry(program->object, "threads", (u32)thread.tid, &program->first_watch);
}

static bool follow_threads(struct function_program *program, struct run *run)
{
	if (!attach_to_tracepoint(program, "on_exit", "sched_process_exit") ||
	    !attach_to_tracepoint(program, "on_exec", "sched_process_exec") ||
	    !attach_to_tracepoint(program, "on_fork", "sched_process_fork"))
		return false;
	program->first_watch = run->target.is_command ? THREAD_AWAITS_EXEC : THREAD_WATCHED;
	target__watch_threads(&run->target, watch_thread, program);
	return true;
}

static int take_span(void *times, void *bytes, size_t size)
{
	const struct reported_span *report = bytes;

	slow_calls__add(&((struct function_times *)times)->slow.data[report->function],
			&report->span);
	return 0;
}

struct function_program *function_program__new(struct function_times *times,
					       const struct sampler_setup *setup)
{
	struct function_program *program = NEW(struct function_program);
	const struct arch *arch = arch__host();

	program->times = times;
	bpf__prepare_library();
	if ((arch == &arch_x86_64 || arch == &arch_arm64) && load(program, setup) &&
	    follow_threads(program, setup->run))
		program->spans =
			ring_buffer__new(map_named(program, "spans"), take_span, times, NULL);
	if (program->spans)
		function_program__read_spans(program);
	else
		function_program__delete(TAKE(program));
	return program;
}

void function_program__delete(struct function_program *program)
{
	if (!program)
		return;
	vector__for_each(link, &program->links)
		fd__close(link);
	vector__free(&program->links);
	ring_buffer__free(program->spans);
	bpf_object__close(program->object);
	free(program);
}

bool function_program__attach(struct function_program *program, int event, const site_group *sites)
{
	u32 first_key = program->nr_probes++ * SMALLEST_PAGE;
	struct bpf_link_create_opts options = { .sz = sizeof(options),
						.perf_event.bpf_cookie = first_key };

	vector__for_each(site, sites)
		if (!bpf_object__set_entry(program->object, "sites", first_key + site->key,
					   &site->value->roles))
			return false;
	return *vector__push(&program->links, bpf_link_create(code_named(program, "on_site"), event,
							      BPF_PERF_EVENT, &options)) >= 0;
}

void function_program__watch_self(const struct function_program *program, bool watches)
{
	s32 tid = gettid();

	if (watches)
		bpf_object__set_entry(program->object, "threads", (u32)tid,
				      &(enum thread_watch){ THREAD_WATCHED });
	else
		bpf_map_delete_elem(map_named(program, "threads"), &tid);
}

static struct function_control read_control(const struct function_program *program)
{
	struct function_control control = { 0 };

	bpf_map_lookup_elem(map_named(program, ".data.control"), &(u32){ 0 }, &control);
	return control;
}

void function_program__set_enabled(const struct function_program *program, bool enabled)
{
	struct function_control control = read_control(program);

	control.resumed_ns = enabled ? control.resumed_ns ?: clock__now_ns() : 0;
	bpf_object__set_entry(program->object, ".data.control", 0, &control);
}

void function_program__read_spans(struct function_program *program)
{
	const struct function_times *times = program->times;

	ring_buffer__consume(program->spans);
	for (u32 i = 0; times->slowness.is_given && i < times->slow.count; i++)
		bpf_object__set_entry(program->object, "floors", i, &times->slow.data[i].floor_ns);
}

void function_program__read_sums(struct function_program *program)
{
	struct function_times *times = program->times;
	AUTO_VECTOR VECTOR(struct function_counts) by_cpu = { 0 };
	SCOPED(call_table) table = { 0 };

	function_program__read_spans(program);
	times->nr_lost_spans = read_control(program).nr_lost_spans;
	call_table__add_map(&table, map_named(program, "sums"));
	vector__for_each(row, &table.rows)
		if (row->key.callee < times->counts.count)
			call_row__merge(&times->table.rows.data[row->key.callee].value,
					&row->value);
	vector__resize(&by_cpu, (size_t)libbpf_num_possible_cpus());
	for (u32 i = 0; i < times->counts.count; i++) {
		if (bpf_map_lookup_elem(map_named(program, "counts"), &i, by_cpu.data) != 0)
			continue;
		vector__for_each(counts, &by_cpu) {
			times->counts.data[i].entries += counts->entries;
			times->counts.data[i].cut += counts->cut;
		}
	}
}
