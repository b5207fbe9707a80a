/* The source of heap notes for running processes: BPF programs on their allocators' functions. */
#include "arch/arch.h"
#include "util/base/clock.h"
#include "util/base/embed.h"
#include "util/runtime/readings.h"
#include "util/sampler/bpf/heap.h"
#include "util/sampler/bpf/loading.h"
#include "util/sampler/heap/messages.h"
#include "util/sampler/heap/programs.h"
#include "util/sampler/heap/resident.h"
#include "util/sampler/heap/sites.h"
#include "util/sampler/heap/source.h"

#include <bpf/bpf.h>
#include <sys/mman.h>

EMBED(heap_object, "build/generated/heap.bpf.o");

#define POLL_NS (10 * NSEC_PER_MSEC)

/* In the kernel's struct pt_regs. */
static const struct saved_places places_of_x86_64 = {
	.nr_words = 21,
	.arguments = { 14, 13, 12, 11 },
	.result = 10,
	.sp = 19,
	.pc = 16,
	.sampled = { 5, 4, 19, 16, 3, 2, 1, 0 },
};
static const struct saved_places places_of_arm64 = {
	.nr_words = 33,
	.arguments = { 0, 1, 2, 3 },
	.result = 0,
	.sp = 31,
	.pc = 32,
	.sampled = { 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 32 },
};

struct probes {
	struct heap_source base;
	struct event *notes, *readings;
	struct bpf_object *object;
	struct bpf_program *program;
	struct ring_buffer *ring;
	int_vector links;
	volatile struct heap_probe_state *state; /* shared with the program */
	u64 nr_lost;
	VECTOR(struct resident_watch) processes;
	struct strbuf *round;
};

static int map_named(const struct probes *self, const char *name)
{
	return bpf_object__find_map_fd_by_name(self->object, name);
}

static int take_record(void *context, void *bytes, size_t size)
{
	struct probes *self = context;
	struct cursor in = cursor__over(bytes, size);
	struct heap_probe_record record;

	cursor__copy(&in, &record, sizeof(record));
	message_decoder__decode(
		&(struct message_decoder){ .notes = self->notes,
					   .readings = self->readings,
					   .pid = (s32)record.pid,
					   .knows_tids = true,
					   .library = { .start = record.pc, .end = record.pc + 1 },
					   .now_ns = UINT64_MAX },
		in, self->round);
	/* Any error ends this pass over the ring, which a flood would make endless. */
	return self->round->count < 16 * MIB ? 0 : -EAGAIN;
}

static void begin(struct probes *self, struct strbuf *round)
{
	vector__for_each(process, &self->processes)
		heap_note__encode(&(struct heap_note){ .kind = HEAP_NOTE_STARTED },
				  (struct sample){ .event = self->notes,
						   .pid = process->pid,
						   .tid = process->pid,
						   .time_ns = clock__now_ns() },
				  round);
	self->state->is_ready = true;
}

static void drain(struct heap_source *source, u64 followed_ns, struct strbuf *round)
{
	struct probes *self = (struct probes *)source;

	/* By now, prof has asked for the script frames of the processes that run. */
	if (!self->state->is_ready)
		begin(self, round);
	self->round = round;
	ring_buffer__consume(self->ring);
	vector__for_each(process, &self->processes)
		if (resident_watch__is_due(process) && !resident_watch__read(process, 0, round))
			process->due_ns = UINT64_MAX;

	u64 nr_lost = self->state->nr_lost;

	if (nr_lost > self->nr_lost)
		record_builder__add_lost(
			&(struct record_builder){ .out = round,
						  .event = self->notes,
						  .trailer.time_ns = clock__now_ns() },
			nr_lost - self->nr_lost);
	self->nr_lost = nr_lost;
}

static bool read_frames(struct heap_source *source, s32 pid, const struct script_layout *layout)
{
	const struct probes *self = (struct probes *)source;

	if (layout && layout->engine == ENGINE_CPYTHON)
		return bpf_object__set_entry(self->object, "layouts", (u32)pid, layout);
	bpf_map_delete_elem(map_named(self, "layouts"), &pid);
	return false;
}

static void release(struct heap_source *source)
{
	struct probes *self = (struct probes *)source;
	SCOPED(strbuf) count = { 0 };

	vector__for_each(link, &self->links)
		fd__close(link);
	if (self->state && self->state->is_ready) {
		text__append_grouped(&count, self->state->nr_traps);
		hint("the probes trapped %s times", strbuf__str(&count));
	}
	if (self->state)
		munmap((void *)self->state, sizeof(*self->state));
	vector__free(&self->links);
	vector__free(&self->processes);
	ring_buffer__free(self->ring);
	bpf_object__close(self->object);
	free(self);
}

static bool load(struct probes *self, u64 interval)
{
	struct heap_probe_settings settings = {
		.interval = interval,
		.watch.namespace_inode = bpf__pid_namespace().st_ino,
		.places = arch__host() == &arch_arm64 ? places_of_arm64 : places_of_x86_64,
	};

	settings.places.nr_sampled = NR_HEAP_REGISTERS;
	bpf__prepare_library();
	self->object =
		bpf_object__open_mem(heap_object, (size_t)(heap_object_end - heap_object), NULL);
	if (!self->object)
		return false;
	self->program = bpf_object__find_program_by_name(self->object, "on_probe");
	uprobe_links__prepare(self->program);
	bpf_map__set_max_entries(bpf_object__find_map_by_name(self->object, "workspaces"),
				 NR_SPARE_WORKSPACES + (u32)libbpf_num_possible_cpus());
	if (!bpf_object__load_with(self->object, &settings, sizeof(settings)))
		return false;

	void *state = mmap(NULL, sizeof(*self->state), PROT_READ | PROT_WRITE, MAP_SHARED,
			   map_named(self, ".data.state"), 0);

	self->state = state == MAP_FAILED ? NULL : state;
	self->ring = ring_buffer__new(map_named(self, "ring"), take_record, self, NULL);
	return self->state && self->ring;
}

static struct error *attach(struct probes *self, s32 pid)
{
	AUTO(probe_scope) *scope =
		probe_scope__new(NULL, &(int_vector){ .data = &pid, .count = 1 });
	AUTO_VECTOR probe_files files = { 0 };
	size_t nr_links = self->links.count;

	TRY(probe_scope__files(scope, NULL, &files));
	vector__for_each(file, &files) {
		const struct elf_file *code = binary__code((*file)->binary);
		SCOPED(uprobe_places) places = { 0 };

		if ((*file)->is_program && code)
			TRY(heap_program__check_code(code));
		heap_sites__find(&places, *file);
		if (places.offsets.count)
			TRY(uprobe_links__add(&self->links, self->program, &places, pid));
	}
	if (self->links.count == nr_links)
		return error__remedy(error__new("none of its files has a symbol for malloc"),
				     "A static program must not be stripped.");
	vector__push(&self->processes, { .notes = self->notes, .pid = pid });
	return NULL;
}

static struct error *open_probes(const struct sampler_setup *setup, const struct sampler *other,
				 struct heap_source **opened)
{
	struct probes *self = NEW(struct probes);
	struct event_table *events = &setup->header->events;

	self->base = (struct heap_source){ .type = &heap_probes_type, .poll_ns = POLL_NS };
	*opened = &self->base;
	if (!other || !load(self, sampling__heap_interval(setup->options)))
		return error__remedy(
			error__system(other ? errno : EPERM, "--heap with -p needs probes and BPF"),
			"Those need root and Linux 5.17. For a command that prof starts, --heap needs neither.");
	if (events->data[0]->attr.clockid != CLOCK_MONOTONIC)
		return error__usage("--heap with -p needs the monotonic clock");
	TRY(heap_notes__add_event(events, CLOCK_MONOTONIC, HEAP_REGISTERS_MASK, &self->notes));
	TRY(readings__add_event(events, &self->readings));
	self->readings->attr.exclude_kernel = true;
	vector__for_each(pid, &setup->run->target.pids)
		TRY(error__prefix(attach(self, *pid), "--heap cannot see into process %d", *pid));
	notice("--heap with -p traps each call of the allocator, which costs 1 to 20 microseconds each: thousands of times more than in a command that prof starts. It sees only what is allocated from now on");
	return NULL;
}

const struct heap_source_type heap_probes_type = {
	.open = open_probes,
	.drain = drain,
	.read_frames = read_frames,
	.release = release,
};
