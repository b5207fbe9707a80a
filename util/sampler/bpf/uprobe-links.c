#include "util/sampler/bpf/uprobe-links.h"

#include "util/probe/uprobe.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <sys/syscall.h>
#include <sys/utsname.h>

/* Older headers lack these two. */
enum {
	ATTACH_UPROBE_MULTI = 48
};

struct uprobe_multi_request {
	u32 program, target, attach_type, flags;
	u64 path, offsets, counter_offsets, cookies;
	u32 count, own_flags, pid, unused;
};

void uprobe_places__exit(struct uprobe_places *places)
{
	vector__free(&places->offsets);
	vector__free(&places->cookies);
}

/* Such links came with Linux 6.6, but at first saw only one thread of the process. */
void uprobe_links__prepare(struct bpf_program *program)
{
	struct utsname system;

	if (uname(&system) == 0 && strverscmp(system.release, "6.10") >= 0)
		bpf_program__set_expected_attach_type(program, (int)ATTACH_UPROBE_MULTI);
}

static struct error *keep_link(int_vector *links, int link)
{
	if (link < 0)
		return error__system(errno, "cannot attach to a probe");
	vector__push(links, link);
	return NULL;
}

struct error *uprobe_links__add(int_vector *links, const struct bpf_program *program,
				const struct uprobe_places *places, s32 pid)
{
	struct uprobe_multi_request request = { .program = (u32)bpf_program__fd(program),
						.attach_type = ATTACH_UPROBE_MULTI,
						.path = (uintptr_t)places->file->open_path,
						.offsets = (uintptr_t)places->offsets.data,
						.cookies = (uintptr_t)places->cookies.data,
						.count = (u32)places->offsets.count,
						.pid = (u32)pid };

	if ((int)bpf_program__expected_attach_type(program) == ATTACH_UPROBE_MULTI)
		return keep_link(links,
				 (int)syscall(SYS_bpf, BPF_LINK_CREATE, &request, sizeof(request)));
	for (size_t i = 0; i < places->offsets.count; i++) {
		struct bpf_link_create_opts options = { .sz = sizeof(options),
							.perf_event.bpf_cookie =
								places->cookies.data[i] };
		AUTO_FD event = -1;

		TRY(uprobe__open(places->file, places->offsets.data[i], pid, &event));
		TRY(keep_link(links, bpf_link_create(bpf_program__fd(program), event,
						     BPF_PERF_EVENT, &options)));
	}
	return NULL;
}
