/* What /proc says about tasks. None of this allocates per task. */
#pragma once

#include "util/base/strbuf.h"
#include "util/data/records.h"

#define PROC_PATH "/proc"

/* Kernel threads have longer names than other tasks. */
enum {
	COMM_SIZE = 64
};

struct task_status {
	char name[COMM_SIZE];
	s32 tgid, ppid;
	char state;
};

/* Returns the folder, or -1. */
int proc__open(void);
/* `proc` is an open folder, here and below. False if the task is gone. */
bool proc__read_status(int proc, s32 id, struct task_status *status);
/* `tasks` is a process's open task folder. */
bool proc__read_comm(int tasks, s32 tid, char name[COMM_SIZE]);
/* Returns the process's task folder, or -1. */
int proc__open_tasks(int proc, s32 pid);
/* Adds the numbered entries of an open folder: the processes, or a process's threads. */
void proc__list_ids(int folder, int_vector *ids);

/* In steps of a clock tick. The reaped are the children that it has waited for, and theirs. */
struct process_times {
	u64 user_ns, system_ns;
	u64 reaped_user_ns, reaped_system_ns;
	size_t nr_threads;
};

bool proc__read_times(int proc, s32 pid, struct process_times *times);

/* Where a thread is blocked. It has no padding. */
struct blocked_call {
	u64 number; /* of the system call; all ones if it is in none */
	u64 arguments[6];
	u64 position[2]; /* the stack pointer and the instruction pointer */
};

/* False if the thread runs, or may not be read. */
bool proc__read_blocked_call(s32 pid, s32 tid, struct blocked_call *call);

/* What a thread is doing. */
struct task_activity {
	char name[COMM_SIZE];
	bool is_runnable;
	s32 cpu;
	u64 cpu_time_ns; /* in steps of a clock tick */
	u64 mapped_bytes;
	u64 stack_top; /* of the first thread of its process; 0 if that may not be known */
};

/* What a thread has had of the CPUs. It changes whenever the thread has been on one. */
struct cpu_usage {
	u64 time_ns; /* lags by up to a scheduler's tick while it runs */
	u64 nr_turns;
};

/* The files that tell those two. They stay open, since opening costs more than reading. */
struct thread_files {
	int proc;
	s32 tid;
	int stat, schedstat; /* 0 until they are needed */
};

bool thread_files__read_activity(struct thread_files *files, struct task_activity *activity);
bool thread_files__read_usage(struct thread_files *files, struct cpu_usage *usage);
/* The next read opens them again. */
void thread_files__close(struct thread_files *files);

/* Reads the next line of a `maps` file, changing the text. It keeps only the map's task. */
bool proc__parse_map(char **text, struct map_record *map);
