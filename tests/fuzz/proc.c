/* A task's files in /proc: each input is read as its maps, status, comm, stat and schedstat. */
#include "fuzz.h"

#include "util/task/proc.h"

static void read_task(int proc)
{
	struct thread_files files = { .proc = proc, .tid = 1 };
	struct task_activity activity;
	struct task_status status;
	char name[COMM_SIZE];

	if (proc__read_status(proc, 1, &status))
		touch(status.name);
	if (proc__read_comm(proc, 1, name))
		touch(name);
	if (thread_files__read_activity(&files, &activity))
		touch(activity.name);
	thread_files__read_usage(&files, &(struct cpu_usage){ 0 });
	thread_files__close(&files);
}

int LLVMFuzzerTestOneInput(const u8 *bytes, size_t size)
{
	/* In the folder that make-seeds makes, each of a task's files is a link to the input. */
	AUTO_FD proc = open(getenv("FUZZ_PROC") ?: "/dev/null", O_RDONLY | O_DIRECTORY);
	AUTO_FREE char *maps = as_text(bytes, size);
	struct map_record map = { 0 };

	as_file(bytes, size);
	read_task(proc);
	for (char *text = maps; proc__parse_map(&text, &map);)
		touch(map.path);
	return 0;
}
