/* The BPF program that times functions, loaded. It runs at the uprobes that it is attached to. */
#pragma once

#include "util/calls/call-plan.h"
#include "util/calls/function-times.h"
#include "util/sampler/sampler.h"

struct function_program;

/*
 * NULL if the kernel refuses it. It starts paused. What it finds goes into `times`, which must
 * outlive it. One more function than those in `times` may have roles, and its calls are ignored.
 */
struct function_program *function_program__new(struct function_times *times,
					       const struct sampler_setup *setup);
void function_program__delete(struct function_program *program);

/* `event` is a uprobe's descriptor, which may then be closed. The program stays until it is
 * deleted. */
bool function_program__attach(struct function_program *program, int event, const site_group *sites);
/* Besides the target's, it takes the calls of the present thread, for as long as this says. */
void function_program__watch_self(const struct function_program *program, bool watches);
void function_program__set_enabled(const struct function_program *program, bool enabled);
/* Takes in the slow calls that have ended since the last time. */
void function_program__read_spans(struct function_program *program);
/* Takes in all else. Call it once, at the end. */
void function_program__read_sums(struct function_program *program);
