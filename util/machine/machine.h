/*
 * The recorded machine's threads and maps, each with the time from which it held.
 *
 * Apply a batch's side-band, and any number of threads can then look up that batch's samples at
 * their own times, in any order. Applying the next batch forgets what only the last one needed,
 * so memory follows what is alive and not how long the recording is.
 */
#pragma once

#include "util/data/scan.h"
#include "util/machine/space.h"

/* A thread as it was for a while. A rename, an exec or a reuse of its tid starts a new one. */
struct thread {
	s32 pid, tid;
	s32 parent; /* the pid of the process that started it, or NO_TASK */
	u32 comm;   /* an id in the machine's comms, or NO_ID until it is named */
	u64 since;
	u64 exited; /* 0 while it lives */
	struct space *space;
};

typedef VECTOR(struct thread) thread_stages; /* oldest first */

struct death {
	u64 when;
	s32 tid;
};

struct machine {
	struct object_set *objects;
	struct interner comms; /* printable */
	MAP(s32, struct thread) threads;
	struct space *kernel;
	u32 nr_programs;
	MAP(u32, char *) arguments; /* by program, if they were recorded; not printable */
	bool keeps_dead_threads;

	u64 nr_batches;
	u64 now;
	struct past past; /* lookups before its horizon get the state at that time */
	MAP(s32, thread_stages) earlier_stages;
	VECTOR(struct space *) retired;
	VECTOR(struct death) deaths; /* oldest first */
	MAP(s32, u32) first_comms;   /* of threads that were met unnamed */
};

/* The objects must outlive the machine. */
struct machine *machine__new(struct object_set *objects);
void machine__delete(struct machine *machine);
DEFINE_AUTO(machine)

void machine__apply(struct machine *machine, const struct batch *batch);

/* Sets `is_used[id]` for each object that is mapped anywhere. */
void machine__mark_objects(const struct machine *machine, bool *is_used);

/* The span that was found last, which the next address mostly lies in too. Good for one batch. */
struct span_hint {
	const struct space *space;
	const struct span *span;
};

/* One task's thread and address space at one moment. */
struct task_view {
	const struct machine *machine;
	const struct thread *thread; /* NULL if the recording never mentioned it */
	const struct space *space;   /* NULL likewise */
	u64 when;
	struct span_hint *hint; /* the caller may set one */
};

struct task_view machine__view(const struct machine *machine, s32 pid, s32 tid, u64 when);

/* Whether the batch renames or replaces a thread after `when`. */
bool machine__has_later_stage(const struct machine *machine, s32 tid, u64 when);

static inline const struct span *task_view__find(const struct task_view *view, u64 address,
						 bool in_kernel)
{
	const struct space *space = in_kernel ? view->machine->kernel : view->space;
	struct span_hint *hint = view->hint;

	if (!hint || !space)
		return space__find(space, address, view->when);
	if (hint->space != space || !hint->span || address < hint->span->start ||
	    address >= hint->span->end)
		*hint = (struct span_hint){ .space = space,
					    .span = space__find_now(space, address) };
	return space__go_back(space, hint->span, address, view->when);
}

/*
 * A task's name as a number, which is cheap to count by. For a task that has none yet, it holds
 * the tid, since a name may still turn up.
 */
typedef u32 comm_ref;

#define UNNAMED_COMM (UINT32_C(1) << 31)

static inline comm_ref task_view__comm(const struct task_view *view, s32 tid)
{
	return view->thread && view->thread->comm != NO_ID ? view->thread->comm
							   : UNNAMED_COMM | (u32)tid;
}

/* NULL if they are not known. They may turn up after the program's first samples. */
const char *machine__arguments(const struct machine *machine, u32 program);

struct comm_buffer {
	char text[16];
};

/* The name, or ":tid" written into the buffer. */
const char *machine__comm_then(const struct machine *machine, comm_ref comm,
			       struct comm_buffer *buffer);
/* The same, but a task that had no name yet gets the first one that it went on to have. */
const char *machine__comm(const struct machine *machine, comm_ref comm, struct comm_buffer *buffer);
