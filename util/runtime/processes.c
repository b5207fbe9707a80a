#include "util/runtime/processes.h"

#include "util/base/pool.h"

#include <sys/mman.h>

/* Its library is NULL in the place of a program that runs no runtime. */
static struct runtime_process *latest(struct runtime_processes *processes, s32 pid)
{
	const runtime_process_list *list = map__find(&processes->by_pid, pid);

	return list ? *vector__last(list) : NULL;
}

static void add(struct runtime_processes *processes, const struct runtime_process *process)
{
	runtime_process_list *list = map__at(&processes->by_pid, process->pid);

	vector__push(list, xmemdup(process, sizeof(*process), sizeof(*process)));
}

static bool attach_to_library(struct runtime_process *process)
{
	LOCK(&process->library->lock);

	return process->runtime->attach(process, binary__code(object__binary(process->library)));
}

static void attach(struct runtime_processes *processes, struct runtime_process process)
{
	if (!attach_to_library(&process))
		return;
	process.layout.serial = ++processes->nr_attached;

	AUTO_FREE char *name = format_new("[%s]", process.runtime->name);

	process.functions = object_set__for_language(processes->objects, process.language, name);
	if (process.has_layout)
		process.failure =
			processes->read_frames(processes->context, process.pid, &process.layout);
	add(processes, &process);
}

/* False unless the map holds code of a 64-bit ELF file. */
static bool locate(struct runtime_process *process, const struct map_record *map)
{
	LOCK(&process->library->lock);
	const struct elf_file *file =
		process->library->binary ? binary__code(process->library->binary) : NULL;

	if (!file || file->header.e_ident[EI_CLASS] != ELFCLASS64)
		return false;
	vector__for_each(segment, &file->segments) {
		u64 start = MAX(segment->start, map->file_offset);

		if (segment->executable &&
		    start < MIN(segment->end, map->file_offset + map->length)) {
			process->in_library = map->start + (start - map->file_offset);
			process->bias =
				process->in_library - (segment->address + start - segment->start);
			return true;
		}
	}
	return false;
}

static void follow_map(struct runtime_processes *processes, const struct map_record *map,
		       u64 time_ns)
{
	for (u32 number = 0;
	     (map->protection & PROT_EXEC) && !map->in_kernel && all_runtimes[number]; number++) {
		const struct runtime *runtime = all_runtimes[number];

		if (!runtime->recognizes || !runtime->recognizes(map) ||
		    (processes->takes_no_readings && !runtime->find_managed_code))
			continue;

		const struct runtime_process *known = latest(processes, map->pid);
		struct runtime_process process = { .runtime = runtime,
						   .language = number,
						   .pid = map->pid,
						   .since_ns = time_ns,
						   .library = object_set__for_map(
							   processes->objects, map) };

		if (locate(&process, map) &&
		    !(known && known->library == process.library && known->bias == process.bias))
			attach(processes, process);
	}
}

/* After an exec, or when the pid goes to a new process. */
static void follow_replacement(struct runtime_processes *processes, s32 pid, u64 time_ns)
{
	const struct runtime_process *process = latest(processes, pid);

	if (!process || !process->library || process->since_ns > time_ns)
		return;
	if (process->has_layout)
		processes->read_frames(processes->context, pid, NULL);
	add(processes, &(struct runtime_process){ .pid = pid, .since_ns = time_ns });
}

static void follow_fork(struct runtime_processes *processes, const struct task_record *fork)
{
	const struct runtime_process *parent = latest(processes, fork->ppid);

	follow_replacement(processes, fork->pid, fork->time_ns);
	if (parent && parent->library)
		attach(processes, (struct runtime_process){ .runtime = parent->runtime,
							    .language = parent->language,
							    .pid = fork->pid,
							    .since_ns = fork->time_ns,
							    .library = parent->library,
							    .in_library = parent->in_library,
							    .bias = parent->bias });
}

static bool changes_program(const struct record *record)
{
	if (record->type == PERF_RECORD_FORK)
		return task_record__decode(record).pid == task_record__decode(record).tid &&
		       !(record->misc & PERF_RECORD_MISC_FORK_EXEC);
	return record->type == PERF_RECORD_MMAP2 ||
	       (record->type == PERF_RECORD_COMM && (record->misc & PERF_RECORD_MISC_COMM_EXEC));
}

void runtime_processes__follow(struct runtime_processes *processes,
			       const struct event_table *events, const struct strbuf *round)
{
	AUTO_VECTOR entry_vector changes = { 0 };

	records__for_each(record, round, 0)
		if (changes_program(record))
			vector__push(&changes,
				     { .when = trailer__decode(events->data[0], record).time_ns,
				       .record = record });
	vector__sort_by(&changes, when);
	vector__for_each(change, &changes) {
		if (change->record->type == PERF_RECORD_MMAP2) {
			struct map_record map = map_record__decode(change->record);

			follow_map(processes, &map, change->when);
		} else if (change->record->type == PERF_RECORD_FORK) {
			struct task_record fork = task_record__decode(change->record);

			follow_fork(processes, &fork);
		} else {
			follow_replacement(processes, comm_record__decode(change->record).pid,
					   change->when);
		}
	}
}

static bool is_running(const struct runtime_process *process, const struct task_view *task)
{
	const struct span *span = task_view__find(task, process->in_library, false);

	return span && span->object == process->library && process->since_ns <= task->when;
}

struct runtime_process *runtime_processes__find(struct runtime_processes *processes, s32 pid,
						const struct task_view *task)
{
	const runtime_process_list *list = map__find(&processes->by_pid, pid);

	for (size_t i = list ? list->count : 0; i--;) {
		struct runtime_process *process = list->data[i];

		if (!is_running(process, task))
			continue;
		if (process->runtime->find_managed_code && !processes->has_late_reads)
			processes->has_late_reads = true;
		return process;
	}
	return NULL;
}

static void detach(struct runtime_process *process)
{
	if (process->library)
		process->runtime->detach(process);
	free(process);
}

static void limit_functions(struct runtime_processes *processes, struct runtime_process *process)
{
	if (!process || !process->has_layout || !process->runtime->retire_functions(process))
		return;
	process->layout.serial = ++processes->nr_attached;
	processes->read_frames(processes->context, process->pid, &process->layout);
}

/* The machine may not yet have heard of a process that is as new as its latest record. */
static void sweep(struct runtime_processes *processes, s32 pid, const struct machine *machine)
{
	runtime_process_list *list = map__find(&processes->by_pid, pid);
	struct task_view task = machine__view(machine, pid, pid, UINT64_MAX);
	size_t nr_kept = 0;

	vector__for_each(slot, list) {
		struct runtime_process *process = *slot;

		if (process->since_ns >= machine->now || is_running(process, &task)) {
			list->data[nr_kept++] = process;
			continue;
		}
		if (process->has_layout && slot == vector__last(list))
			processes->read_frames(processes->context, pid, NULL);
		detach(process);
	}
	list->count = nr_kept;
	if (!nr_kept) {
		vector__free(list);
		map__remove(&processes->by_pid, pid);
	}
	limit_functions(processes, latest(processes, pid));
}

void runtime_processes__sweep(struct runtime_processes *processes, const struct machine *machine)
{
	for (size_t i = processes->by_pid.count; i--;)
		sweep(processes, processes->by_pid.data[i].key, machine);
}

void runtime_processes__exit(struct runtime_processes *processes)
{
	vector__for_each(entry, &processes->by_pid) {
		vector__for_each(process, &entry->value)
			detach(*process);
		vector__free(&entry->value);
	}
	map__free(&processes->by_pid);
}
