/* The BPF programs that follow waits, loaded and attached. */
#pragma once

#include "util/base/vector.h"
#include "util/sampler/bpf/waits.h"
#include "util/task/target.h"

struct wait_program;

typedef VECTOR(struct blocked_thread) blocked_thread_list;

/* NULL if the kernel refuses it. It starts disabled, and watches no thread. */
struct wait_program *wait_program__new(const struct wait_settings *settings,
				       const struct target *target);
void wait_program__delete(struct wait_program *program);

void wait_program__connect(const struct wait_program *program, enum note_form form,
			   const int_vector *outputs);
/* The array that holds the programs of `enum note_step`. */
int wait_program__steps(const struct wait_program *program);
struct traced_functions wait_program__traced_functions(const struct wait_program *program);

thread_watcher wait_program__watch;
void wait_program__enable_at_exec(const struct wait_program *program, s32 tid);
/* Each watched thread counts as waiting from now on, until it is seen to run. */
void wait_program__enable(const struct wait_program *program);
void wait_program__disable(const struct wait_program *program);

/* False if it has exited. Only a thread that is at rest gives a copy that is all of one instant. */
bool wait_program__read_thread(const struct wait_program *program, s32 tid,
			       struct watched_thread *thread);
void wait_program__list_blocked(const struct wait_program *program, blocked_thread_list *blocked);
