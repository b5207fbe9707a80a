#include "util/runtime/processes.h"

#include <sys/mman.h>

static void attach(struct runtime_processes *processes, struct runtime_process model)
{
	struct runtime_process *process = xmemdup(&model, sizeof(model), sizeof(model));
	runtime_process_list *list = map__at(&processes->by_pid, model.pid);

	vector__push(list, process);
	process->runtime->attach(process);
}

/* After an exec, or once the pid has gone to another process, the library is no longer there. */
static bool is_running(const struct runtime_process *process, const struct task_view *task)
{
	const struct span *span = task_view__find(task, process->in_library, false);

	return span && span->object == process->library;
}

/* Detaches from those that `task` does not run; from all if it is NULL. */
static void detach(struct runtime_processes *processes, s32 pid, const struct task_view *task)
{
	runtime_process_list *list = map__find(&processes->by_pid, pid);
	size_t nr_kept = 0;

	if (!list)
		return;
	vector__for_each(process, list) {
		if (task && is_running(*process, task)) {
			list->data[nr_kept++] = *process;
		} else {
			(*process)->runtime->detach(*process);
			free(*process);
		}
	}
	list->count = nr_kept;
	if (!nr_kept) {
		vector__free(list);
		map__remove(&processes->by_pid, pid);
	}
}

static void follow_map(struct runtime_processes *processes, struct object_set *objects,
		       const struct map_record *map)
{
	for (u32 number = 0; (map->protection & PROT_EXEC) && all_runtimes[number]; number++) {
		const struct runtime *runtime = all_runtimes[number];

		if (!runtime->recognizes || !runtime->recognizes(map))
			continue;

		AUTO_FREE char *name = format_new("[%s]", runtime->name);

		/* The map's first and last page may reach into other parts of the file. */
		attach(processes,
		       (struct runtime_process){
			       .runtime = runtime,
			       .pid = map->pid,
			       .library = object_set__for_map(objects, map),
			       .in_library = map->start + map->length / 2,
			       .functions = object_set__for_language(objects, number, name),
		       });
	}
}

static void follow_fork(struct runtime_processes *processes, const struct task_record *fork)
{
	const runtime_process_list *found = map__find(&processes->by_pid, fork->ppid);
	runtime_process_list inherited = found ? *found : (runtime_process_list){ 0 };

	vector__for_each(parents, &inherited) {
		struct runtime_process model = **parents;

		model.pid = fork->pid;
		model.state = NULL;
		attach(processes, model);
	}
}

void runtime_processes__follow(struct runtime_processes *processes, const struct machine *machine,
			       const struct batch *batch)
{
	vector__for_each(entry, &batch->side_band) {
		const struct record *record = entry->record;
		struct task_record task = task_record__decode(record);

		if (record->type == PERF_RECORD_MMAP2) {
			struct map_record map = map_record__decode(record);

			follow_map(processes, machine->objects, &map);
		} else if (record->type == PERF_RECORD_FORK && task.pid == task.tid &&
			   !(record->misc & PERF_RECORD_MISC_FORK_EXEC)) {
			follow_fork(processes, &task);
		}
	}
}

void runtime_processes__merge_frames(struct runtime_processes *processes, s32 pid,
				     const struct task_view *task, struct unwinding *walk)
{
	const runtime_process_list *list = map__find(&processes->by_pid, pid);

	for (size_t i = list ? list->count : 0; i--;) {
		if (is_running(list->data[i], task)) {
			list->data[i]->runtime->merge_frames(list->data[i], task, walk);
			return;
		}
	}
}

void runtime_processes__sweep(struct runtime_processes *processes, const struct machine *machine)
{
	for (size_t i = processes->by_pid.count; i--;) {
		s32 pid = processes->by_pid.data[i].key;
		struct task_view task = machine__view(machine, pid, pid, UINT64_MAX);

		detach(processes, pid, &task);
	}
}

void runtime_processes__exit(struct runtime_processes *processes)
{
	while (processes->by_pid.count)
		detach(processes, processes->by_pid.data[0].key, NULL);
	map__free(&processes->by_pid);
}
