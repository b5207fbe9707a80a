#include "util/task/synth.h"

#include "util/base/file.h"
#include "util/base/number.h"
#include "util/symbol/kallsyms.h"
#include "util/task/map-ids.h"
#include "util/task/proc.h"

#include <sys/mman.h>
#include <sys/sysinfo.h>
#include <sys/utsname.h>

enum {
	THREADS_PER_TASK = 256
};

struct process {
	s32 pid;
	int_vector tids; /* without the leader */
	struct strbuf records;
};

struct thread_run {
	const struct process *process;
	size_t first;
	struct strbuf records;
};

struct synthesis {
	const struct record_builder *builder;
	const struct synth_options *options;
	int proc;
	VECTOR(struct process) processes;
	VECTOR(struct thread_run) runs;
	struct map_ids ids;
};

/* FORK_EXEC tells a reader not to copy the parent's maps: the process's own will follow. */
static void add_task(const struct record_builder *builder, struct task_record task,
		     const char *name)
{
	record_builder__add(builder, PERF_RECORD_FORK, PERF_RECORD_MISC_FORK_EXEC, &task,
			    sizeof(task));
	record_builder__add_comm(
		builder, &(struct comm_record){ .pid = task.pid, .tid = task.tid, .name = name },
		0);
}

void synth__process(const struct record_builder *builder, s32 pid, s32 ppid, const char *name)
{
	add_task(builder,
		 (struct task_record){ .pid = pid, .ppid = ppid, .tid = pid, .ptid = ppid }, name);
}

static void add_maps(struct synthesis *synthesis, const struct record_builder *builder,
		     const struct process *process, bool is_zombie)
{
	/* A leader that has exited has no maps, but its live threads do. */
	s32 tid = is_zombie && process->tids.count ? process->tids.data[0] : process->pid;
	struct map_record map = { .pid = process->pid, .tid = tid };
	SCOPED(strbuf) contents = { 0 };

	file__read(&contents, "%s/%d/task/%d/maps", synthesis->options->proc_path, process->pid,
		   tid);
	for (char *text = strbuf__str(&contents); proc__parse_map(&text, &map);) {
		bool is_code = map.protection & PROT_EXEC;

		if (!is_code && !(synthesis->options->data_maps && map.protection))
			continue;
		map_ids__identify(&synthesis->ids, &map);
		record_builder__add_map(builder, &map);
	}
}

static void list_threads(const struct synthesis *synthesis, struct process *process)
{
	const int_vector *wanted = synthesis->options->tids;
	AUTO_FD tasks = proc__open_tasks(synthesis->proc, process->pid);
	size_t kept = 0;

	proc__list_ids(tasks, &process->tids);
	vector__for_each(tid, &process->tids)
		if (*tid != process->pid && (!wanted || number__in_list(wanted, *tid)))
			process->tids.data[kept++] = *tid;
	process->tids.count = kept;
}

static struct record_builder builder_into(const struct synthesis *synthesis, struct strbuf *out)
{
	struct record_builder builder = *synthesis->builder;

	builder.out = out;
	return builder;
}

static void scan_process(void *context, size_t index, size_t worker)
{
	struct synthesis *synthesis = context;
	struct process *process = &synthesis->processes.data[index];
	struct record_builder builder = builder_into(synthesis, &process->records);
	struct task_status status;

	if (!proc__read_status(synthesis->proc, process->pid, &status) ||
	    status.tgid != process->pid)
		return;
	synth__process(&builder, process->pid, status.ppid, status.name);
	list_threads(synthesis, process);
	add_maps(synthesis, &builder, process, status.state == 'Z');
}

/* A thread's process and parent are known by now, and `comm` is far cheaper than `status`. */
static void scan_threads(void *context, size_t index, size_t worker)
{
	const struct synthesis *synthesis = context;
	struct thread_run *run = &synthesis->runs.data[index];
	const struct process *process = run->process;
	struct record_builder builder = builder_into(synthesis, &run->records);
	AUTO_FD tasks = proc__open_tasks(synthesis->proc, process->pid);
	char name[COMM_SIZE];

	for (size_t i = run->first; i < MIN(run->first + THREADS_PER_TASK, process->tids.count);
	     i++)
		if (proc__read_comm(tasks, process->tids.data[i], name))
			add_task(&builder,
				 (struct task_record){ .pid = process->pid,
						       .ppid = process->pid,
						       .tid = process->tids.data[i],
						       .ptid = process->pid },
				 name);
}

static void move_records(struct strbuf *out, struct strbuf *records)
{
	strbuf__add(out, records->data, records->count);
	strbuf__exit(records);
}

void synth__tasks(const struct record_builder *builder, const struct synth_options *options,
		  struct pool *pool)
{
	AUTO_FD proc = open(options->proc_path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	struct synthesis synthesis = { .builder = builder, .options = options, .proc = proc };
	AUTO_VECTOR int_vector all = { 0 };

	if (!options->pids)
		proc__list_ids(proc, &all);
	number__sort_list(&all);
	vector__for_each(pid, options->pids ?: &all)
		vector__push(&synthesis.processes, { .pid = *pid });
	pool__run(pool, synthesis.processes.count, scan_process, &synthesis);

	vector__for_each(process, &synthesis.processes)
		for (size_t first = 0; first < process->tids.count; first += THREADS_PER_TASK)
			vector__push(&synthesis.runs, { .process = process, .first = first });
	pool__run(pool, synthesis.runs.count, scan_threads, &synthesis);

	vector__for_each(process, &synthesis.processes) {
		move_records(builder->out, &process->records);
		vector__free(&process->tids);
	}
	vector__for_each(run, &synthesis.runs)
		move_records(builder->out, &run->records);
	vector__free(&synthesis.processes);
	vector__free(&synthesis.runs);
	map_ids__exit(&synthesis.ids);
}

/*
 * Finding where the kernel's code ends would take reading all its symbols. Its map goes to the top
 * of memory instead, and the modules' maps cover their parts of it.
 */
void synth__kernel(const struct record_builder *builder)
{
	u64 start = kallsyms__find(KALLSYMS_PATH, "_text");
	const char *anchor = start ? "_text" : "_stext";

	start = start ?: kallsyms__find(KALLSYMS_PATH, anchor);

	AUTO_FREE char *name = format_new(KERNEL_NAME "%s", anchor);
	struct map_record map = {
		.pid = NO_TASK,
		.start = start,
		.length = start ? ~start : 0,
		.file_offset = start,
		.build_id = kallsyms__running_build_id(),
		.protection = PROT_READ | PROT_EXEC,
		.path = name,
		.in_kernel = true,
	};

	record_builder__add_map(builder, &map);
}

/* Only the first entry is read: the kernel measures each CPU that it describes. */
static char *cpu_description(void)
{
	AUTO_FILE *info = fopen(PROC_PATH "/cpuinfo", "re");
	char line[256];

	while (info && fgets(line, sizeof(line), info) && line[0] != '\n')
		if (text__after(line, "model name") && strstr(line, ": "))
			return xstrndup(strstr(line, ": ") + 2,
					strcspn(strstr(line, ": ") + 2, "\n"));
	return NULL;
}

void synth__environment(struct header *header, char *const *argv)
{
	static const enum feature described[] = {
		FEATURE_HOSTNAME, FEATURE_OS_RELEASE, FEATURE_VERSION,	 FEATURE_ARCH,
		FEATURE_NR_CPUS,  FEATURE_CPU_DESC,   FEATURE_TOTAL_MEM, FEATURE_CMDLINE,
	};
	struct utsname system = { 0 };
	struct sysinfo memory = { 0 };

	uname(&system);
	sysinfo(&memory);
	header->hostname = xstrdup(system.nodename);
	header->os_release = xstrdup(system.release);
	header->version = xstrdup("prof " PROF_VERSION);
	header->arch = xstrdup(system.machine);
	header->cpu_description = cpu_description();
	header->cpus.available = (u32)get_nprocs_conf();
	header->cpus.online = (u32)get_nprocs();
	header->total_memory_kb = (u64)memory.totalram * memory.mem_unit / KIB;
	for (; *argv; argv++)
		strlist__add(&header->command_line, *argv);
	array__for_each(feature, described)
		feature_set__add(&header->features, *feature);
}
