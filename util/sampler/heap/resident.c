#include "util/sampler/heap/resident.h"

#include "util/base/clock.h"
#include "util/base/file.h"
#include "util/sampler/heap/notes.h"
#include "util/task/proc.h"

/* The pauses grow from the first to the second, so that a short life has figures too. */
#define PAUSE_STEP_NS NSEC_PER_MSEC
#define LONGEST_PAUSE_NS (50 * NSEC_PER_MSEC)

enum {
	NOTED_CHANGE = 200 /* one part in so many */
};

/* A task's name has its newlines escaped, so it cannot pass for a line. */
static u64 number_after(const char *status, const char *label)
{
	const char *line = strstr(status, label);

	return line ? strtoull(line + strlen(label), NULL, 10) : 0;
}

/* A first thread that has exited has no memory, though the others go on. */
static bool read_status(s32 pid, struct strbuf *status)
{
	if (!file__read(status, PROC_PATH "/%d/status", pid))
		return false;
	if (number_after(strbuf__str(status), "\nVmSize:"))
		return true;

	SCOPED(strlist) tids = { 0 };

	file__list(&tids, PROC_PATH "/%d/task", pid);
	vector__for_each(tid, &tids)
		if (file__read(status, PROC_PATH "/%d/task/%s/status", pid, *tid) &&
		    number_after(strbuf__str(status), "\nVmSize:"))
			return true;
	return false;
}

static bool has_moved(u64 now, u64 before)
{
	return MAX(now, before) - MIN(now, before) > before / NOTED_CHANGE;
}

bool resident_watch__read(struct resident_watch *watch, u64 own_bytes, struct strbuf *out)
{
	SCOPED(strbuf) status = { 0 };
	struct process_memory *memory = &watch->latest;
	u64 time_ns = clock__read_ns(watch->notes->attr.clockid);

	watch->nr_reads++;
	watch->due_ns = clock__now_ns() + MIN(watch->nr_reads * PAUSE_STEP_NS, LONGEST_PAUSE_NS);
	if (!read_status(watch->pid, &status))
		return false;

	const char *text = strbuf__str(&status);
	u64 file_bytes =
		(number_after(text, "\nRssFile:") + number_after(text, "\nRssShmem:")) * KIB;

	memory->anonymous_bytes =
		(number_after(text, "\nVmRSS:") + number_after(text, "\nVmSwap:")) * KIB;
	memory->anonymous_bytes -= MIN(file_bytes, memory->anonymous_bytes);
	memory->file_bytes = file_bytes - MIN(own_bytes, file_bytes);
	memory->library_bytes = number_after(text, "\nVmLib:") * KIB;
	if (!has_moved(memory->anonymous_bytes, watch->noted.anonymous_bytes) &&
	    !has_moved(memory->file_bytes, watch->noted.file_bytes))
		return true;
	watch->noted = *memory;
	heap_note__encode(&(struct heap_note){ .kind = HEAP_NOTE_RESIDENT,
					       .size = memory->anonymous_bytes,
					       .address = memory->file_bytes },
			  (struct sample){ .event = watch->notes,
					   .pid = watch->pid,
					   .tid = watch->pid,
					   .time_ns = time_ns },
			  out);
	return true;
}

bool resident_watch__is_due(const struct resident_watch *watch)
{
	return clock__now_ns() >= watch->due_ns;
}
