#include "util/task/proc.h"

#include "util/base/file.h"

#include <ctype.h>
#include <dirent.h>
#include <fcntl.h>
#include <sys/mman.h>

int proc__open(void)
{
	return open(PROC_PATH, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

static int open_entry(int folder, s32 id, const char *name, int flags)
{
	char path[48];

	snprintf(path, sizeof(path), "%d/%s", id, name);
	return openat(folder, path, O_RDONLY | O_CLOEXEC | flags);
}

/* The kernel writes a newline in a name as \n, and a backslash doubled. */
static void unescape_name(const char *escaped, char name[COMM_SIZE])
{
	size_t length = 0;

	for (; *escaped && length < COMM_SIZE - 1; escaped++) {
		bool is_escape = escaped[0] == '\\' && (escaped[1] == 'n' || escaped[1] == '\\');

		escaped += is_escape;
		name[length++] = is_escape && *escaped == 'n' ? '\n' : *escaped;
	}
	name[length] = '\0';
}

enum {
	HAS_NAME = 1,
	HAS_TGID = 2,
	HAS_PPID = 4,
	HAS_ALL = 7
};

static unsigned int parse_status_line(const char *line, struct task_status *status)
{
	const char *value;

	if ((value = text__after(line, "Name:"))) {
		unescape_name(value + (*value == '\t'), status->name);
		return HAS_NAME;
	}
	if ((value = text__after(line, "Tgid:"))) {
		status->tgid = (s32)strtol(value, NULL, 10);
		return HAS_TGID;
	}
	if ((value = text__after(line, "PPid:"))) {
		status->ppid = (s32)strtol(value, NULL, 10);
		return HAS_PPID;
	}
	if ((value = text__after(line, "State:")))
		status->state = value[strspn(value, " \t")];
	return 0;
}

/* One read nearly always does. More follow only if a long line came before a wanted one. */
bool proc__read_status(int proc, s32 id, struct task_status *status)
{
	AUTO_FD fd = open_entry(proc, id, "status", 0);
	char buffer[4 * KIB];
	size_t kept = 0;
	unsigned int found = 0;
	bool in_long_line = false;

	*status = (struct task_status){ 0 };
	for (ssize_t got; fd >= 0 && found != HAS_ALL &&
			  (got = read(fd, buffer + kept, sizeof(buffer) - kept)) > 0;) {
		char *line = buffer, *end = buffer + kept + got;

		for (char *newline;
		     found != HAS_ALL && (newline = memchr(line, '\n', (size_t)(end - line)));
		     line = newline + 1) {
			*newline = '\0';
			found |= in_long_line ? 0 : parse_status_line(line, status);
			in_long_line = false;
		}
		kept = (size_t)(end - line) % sizeof(buffer);
		in_long_line |= !kept && line == buffer;
		memmove(buffer, line, kept);
	}
	if (status->ppid == status->tgid)
		status->ppid = 0;
	return found == HAS_ALL;
}

bool proc__read_comm(int tasks, s32 tid, char name[COMM_SIZE])
{
	AUTO_FD fd = open_entry(tasks, tid, "comm", 0);
	ssize_t got = fd < 0 ? -1 : read(fd, name, COMM_SIZE);

	if (got <= 0)
		return false;
	name[got - 1] = '\0';
	return true;
}

int proc__open_tasks(int proc, s32 pid)
{
	return open_entry(proc, pid, "task", O_DIRECTORY);
}

void proc__list_ids(int folder, int_vector *ids)
{
	_Alignas(struct dirent64) char buffer[32 * KIB];

	lseek(folder, 0, SEEK_SET);
	for (ssize_t got; (got = getdents64(folder, buffer, sizeof(buffer))) > 0;) {
		for (ssize_t at = 0; at < got;) {
			const struct dirent64 *entry = (const struct dirent64 *)(buffer + at);

			if (isdigit((u8)entry->d_name[0]))
				vector__push(ids, (int)strtol(entry->d_name, NULL, 10));
			at += entry->d_reclen;
		}
	}
}

static u64 take_number(char **line, int base)
{
	u64 value = strtoull(*line, line, base);

	*line += **line != '\0';
	return value;
}

/* The file says "running", or has no arguments for a thread that is in no call. */
bool proc__read_blocked_call(s32 pid, s32 tid, struct blocked_call *call)
{
	AUTO_FREE char *line = file__read_line(PROC_PATH "/%d/task/%d/syscall", pid, tid);
	char *rest = line;

	if (!line || isalpha((u8)*line))
		return false;
	*call = (struct blocked_call){ .number = take_number(&rest, 10) };
	for (size_t i = 0; (s64)call->number >= 0 && i < COUNT_OF(call->arguments); i++)
		call->arguments[i] = take_number(&rest, 16);
	array__for_each(word, call->position)
		*word = take_number(&rest, 16);
	return call->position[0];
}

/* A file whose descriptor would be this high is not kept, so that descriptors never run out. */
enum {
	MOST_KEPT_FILES = 200
};

static void close_kept(int *fd)
{
	if (*fd > 0)
		close(*fd);
	*fd = 0;
}

/* Only below a task folder are these files about one thread, and not about its whole process. */
static void read_thread_file(const struct thread_files *files, const char *name, int *fd,
			     char *text, size_t size)
{
	if (*fd <= 0) {
		char path[32];

		snprintf(path, sizeof(path), "task/%d/%s", files->tid, name);
		*fd = open_entry(files->proc, files->tid, path, 0);
	}

	ssize_t got = pread(*fd, text, size - 1, 0);

	text[MAX(got, 0)] = '\0';
	if (*fd >= MOST_KEPT_FILES)
		close_kept(fd);
}

void thread_files__close(struct thread_files *files)
{
	close_kept(&files->stat);
	close_kept(&files->schedstat);
}

/* A `stat` file has "id (name) state" and then numbers, which proc(5) counts from 4. */
enum stat_field {
	FIRST_NUMBER = 4,
	USER_TICKS = 14,
	SYSTEM_TICKS = 15,
	REAPED_USER_TICKS = 16,
	REAPED_SYSTEM_TICKS = 17,
	NR_THREADS = 20,
	MAPPED_BYTES = 23,
	STACK_TOP = 28,
	LAST_CPU = 39,
	NR_STAT_FIELDS
};

/* Returns where the name ends, or NULL. */
static const char *parse_stat(char *text, u64 fields[NR_STAT_FIELDS])
{
	char *name_end = strrchr(text, ')');

	if (!name_end || strlen(name_end) < strlen(") R "))
		return NULL;

	char *rest = name_end + strlen(") R ");

	for (size_t i = FIRST_NUMBER; i < NR_STAT_FIELDS; i++)
		fields[i] = take_number(&rest, 10);
	return name_end;
}

static u64 ticks_to_ns(u64 ticks)
{
	return ticks * (NSEC_PER_SEC / (u64)sysconf(_SC_CLK_TCK));
}

bool proc__read_times(int proc, s32 pid, struct process_times *times)
{
	AUTO_FD fd = open_entry(proc, pid, "stat", 0);
	char text[KIB] = "";
	u64 fields[NR_STAT_FIELDS];

	if (read(fd, text, sizeof(text) - 1) <= 0 || !parse_stat(text, fields))
		return false;
	*times = (struct process_times){
		.user_ns = ticks_to_ns(fields[USER_TICKS]),
		.system_ns = ticks_to_ns(fields[SYSTEM_TICKS]),
		.reaped_user_ns = ticks_to_ns(fields[REAPED_USER_TICKS]),
		.reaped_system_ns = ticks_to_ns(fields[REAPED_SYSTEM_TICKS]),
		.nr_threads = fields[NR_THREADS],
	};
	return true;
}

bool thread_files__read_activity(struct thread_files *files, struct task_activity *activity)
{
	char text[KIB];
	u64 fields[NR_STAT_FIELDS];

	read_thread_file(files, "stat", &files->stat, text, sizeof(text));

	const char *name = strchr(text, '('), *name_end = parse_stat(text, fields);

	if (!name || !name_end)
		return false;
	snprintf(activity->name, COMM_SIZE, "%.*s", (int)(name_end - name - 1), name + 1);
	activity->is_runnable = text__after(name_end, ") R");
	activity->cpu = (s32)fields[LAST_CPU];
	activity->cpu_time_ns = ticks_to_ns(fields[USER_TICKS] + fields[SYSTEM_TICKS]);
	activity->mapped_bytes = fields[MAPPED_BYTES];
	activity->stack_top = fields[STACK_TOP];
	return true;
}

/* "time-running time-waiting turns". Some kernels and sandboxes lack it, or give zeroes. */
bool thread_files__read_usage(struct thread_files *files, struct cpu_usage *usage)
{
	char text[80], *rest = text;
	struct task_activity activity;

	read_thread_file(files, "schedstat", &files->schedstat, text, sizeof(text));
	usage->time_ns = take_number(&rest, 10);
	take_number(&rest, 10);
	usage->nr_turns = take_number(&rest, 10);
	if (usage->nr_turns)
		return true;
	if (!thread_files__read_activity(files, &activity))
		return false;
	usage->time_ns = activity.cpu_time_ns;
	return true;
}

/* "start-end rwxp offset major:minor inode   path" */
bool proc__parse_map(char **text, struct map_record *map)
{
	char *line = strsep(text, "\n");

	if (!line || !*line)
		return false;
	map->build_id = (struct build_id){ 0 };
	map->start = take_number(&line, 16);
	map->length = take_number(&line, 16) - map->start;
	if (strnlen(line, 5) < 5)
		return false;
	map->protection = (line[0] == 'r' ? PROT_READ : 0) | (line[1] == 'w' ? PROT_WRITE : 0) |
			  (line[2] == 'x' ? PROT_EXEC : 0);
	map->flags = line[3] == 's' ? MAP_SHARED : MAP_PRIVATE;
	line += 5;
	map->file_offset = take_number(&line, 16);
	map->major = (u32)take_number(&line, 16);
	map->minor = (u32)take_number(&line, 16);
	map->inode = take_number(&line, 10);
	line += strspn(line, " ");
	for (char *escape = line; (escape = strstr(escape, "\\012")); *escape = '\n')
		memmove(escape + 1, escape + 4, strlen(escape + 4) + 1);
	map->path = *line ? line : "//anon";
	return true;
}
