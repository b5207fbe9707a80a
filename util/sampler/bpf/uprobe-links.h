/*
 * Attaches a BPF program to many places in a process's code. The kernel takes a tenth of a second
 * to remove a link, so from Linux 6.10 on, one link holds all the places in a file.
 */
#pragma once

#include "util/probe/scope.h"

struct bpf_program;

/* Offsets in one file, each with its cookie. */
struct uprobe_places {
	const struct probe_file *file;
	u64_vector offsets, cookies;
};

void uprobe_places__exit(struct uprobe_places *places);

/* Call it before the program is loaded. */
void uprobe_links__prepare(struct bpf_program *program);
/* Appends descriptors, which the caller closes. */
MUST_CHECK struct error *uprobe_links__add(int_vector *links, const struct bpf_program *program,
					   const struct uprobe_places *places, s32 pid);
