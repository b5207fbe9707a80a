/* The BPF programs that follow system calls, loaded and attached. */
#pragma once

#include "util/sampler/bpf/syscalls.h"
#include "util/sampler/syscall-tracing.h"

struct syscall_program;

/* It starts disabled, and watches no thread unless it watches all. `steps` is an array for the
 * programs of `enum note_step`. */
MUST_CHECK struct error *syscall_program__new(const struct syscall_settings *settings,
					      const struct syscall_selection *selection,
					      const struct target *target, int steps,
					      struct syscall_program **made);
void syscall_program__delete(struct syscall_program *program);
DEFINE_AUTO(syscall_program)

void syscall_program__connect(const struct syscall_program *program, const int_vector *outputs);
thread_watcher syscall_program__watch;

void syscall_program__enable_at_exec(struct syscall_program *program, s32 tid);
void syscall_program__set_enabled(struct syscall_program *program, bool enabled);

typedef void open_call_visitor(void *context, s32 tid, struct copying_thread *thread);

/* Once it is disabled: visits each thread that was in a call then. */
void syscall_program__visit_open_calls(const struct syscall_program *program,
				       open_call_visitor *visit, void *context);
/* Moves the sums into `tracing`. While it is enabled, only those of ended threads stand still. */
void syscall_program__take_sums(const struct syscall_program *program, bool only_of_ended,
				struct syscall_tracing *tracing);
struct syscall_losses syscall_program__losses(const struct syscall_program *program);
