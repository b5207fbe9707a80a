/*
 * The BPF program that takes readings with each sample.
 *
 * Loading it takes some milliseconds, which most runs need not spend. But a thread inherits only a
 * program that was attached before it started. So what gets attached is a stub, which does nothing
 * until the real program is loaded behind it.
 */
#pragma once

#include "util/base/vector.h"
#include "util/sampler/bpf/reader.h"

struct bpf_reader;

/* Each can do all that those before it can, and takes longer to load. */
enum reader_build {
	READER_NONE,
	READER_PLAIN,
	READER_WITH_V8,
};

/*
 * NULL if BPF is refused. `outputs` is from bpf_outputs__open(). `wait_steps` is from
 * wait_extension__steps(), and gets waits their readings too.
 */
struct bpf_reader *bpf_reader__new(const struct reader_settings *settings,
				   const int_vector *outputs, int wait_steps);
void bpf_reader__delete(struct bpf_reader *reader);

bool bpf_reader__attach(const struct bpf_reader *reader, int perf_event);
/* Each loads the program if need be. False if the kernel refuses it. */
bool bpf_reader__load(struct bpf_reader *reader, enum reader_build build);
bool bpf_reader__set_layout(struct bpf_reader *reader, s32 pid, const struct script_layout *layout);
