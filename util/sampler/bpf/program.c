#include "util/sampler/bpf/program.h"

#include "util/base/embed.h"
#include "util/sampler/bpf/loading.h"
#include "util/sampler/bpf/waits.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>

EMBED(reader_object, "build/generated/reader.bpf.o");
EMBED(reader_v8_object, "build/generated/reader-v8.bpf.o");

struct bpf_reader {
	struct reader_settings settings;
	const int_vector *outputs;
	int stub, slot, wait_steps;
	enum reader_build loaded;
	bool is_refused[READER_WITH_V8 + 1];
	struct bpf_object *object; /* NULL unless it is loaded */
};

/* Goes on in the program in `slot` if there is one, and otherwise keeps the sample. */
static int load_stub(int slot)
{
	const struct bpf_insn code[] = {
		/* NOLINTNEXTLINE(misc-redundant-expression): two of these are 0 */
		{ .code = BPF_LD | BPF_DW | BPF_IMM,
		  .dst_reg = BPF_REG_2,
		  .src_reg = BPF_PSEUDO_MAP_FD,
		  .imm = slot },
		{ .imm = 0 },
		{ .code = BPF_ALU64 | BPF_MOV, .dst_reg = BPF_REG_3, .imm = 0 },
		{ .code = BPF_JMP | BPF_CALL, .imm = BPF_FUNC_tail_call },
		{ .code = BPF_ALU64 | BPF_MOV, .dst_reg = BPF_REG_0, .imm = 1 },
		{ .code = BPF_JMP | BPF_EXIT },
	};

	return bpf_prog_load(BPF_PROG_TYPE_PERF_EVENT, NULL, "Dual MIT/GPL", code, COUNT_OF(code),
			     NULL);
}

struct bpf_reader *bpf_reader__new(const struct reader_settings *settings,
				   const int_vector *outputs, int wait_steps)
{
	bpf__prepare_library();

	AUTO_FD slot =
		bpf_map_create(BPF_MAP_TYPE_PROG_ARRAY, NULL, sizeof(u32), sizeof(u32), 1, NULL);
	int stub = slot < 0 ? -1 : load_stub(slot);

	if (stub < 0)
		return NULL;

	struct bpf_reader *reader = NEW(struct bpf_reader);

	*reader = (struct bpf_reader){ .settings = *settings,
				       .outputs = outputs,
				       .stub = stub,
				       .slot = TAKE_FD(slot),
				       .wait_steps = wait_steps };
	return reader;
}

void bpf_reader__delete(struct bpf_reader *reader)
{
	if (!reader)
		return;
	close(reader->stub);
	close(reader->slot);
	bpf_object__close(reader->object);
	free(reader);
}

bool bpf_reader__attach(const struct bpf_reader *reader, int perf_event)
{
	return ioctl(perf_event, PERF_EVENT_IOC_SET_BPF, reader->stub) == 0;
}

static bool load(const struct bpf_reader *reader, struct bpf_object *object)
{
	struct bpf_program *read_wait = bpf_object__find_program_by_name(object, "read_wait");
	bool reads_waits = reader->wait_steps >= 0;
	u32 nr_cpus = (u32)reader->outputs->count;

	bpf_map__set_max_entries(bpf_object__find_map_by_name(object, "outputs"), nr_cpus);
	bpf_map__set_max_entries(bpf_object__find_map_by_name(object, "walks"),
				 nr_cpus * NR_WALK_OWNERS);
	bpf_program__set_autoload(read_wait, reads_waits);
	if (reads_waits)
		bpf_map__reuse_fd(bpf_object__find_map_by_name(object, "steps"),
				  reader->wait_steps);
	if (!bpf_object__load_with(object, &reader->settings, sizeof(reader->settings)))
		return false;
	bpf_outputs__connect(reader->outputs, object, "outputs");
	return bpf_programs__set(reader->slot, 0,
				 bpf_object__find_program_by_name(object, "read_sample")) &&
	       (!reads_waits ||
		bpf_programs__set(reader->wait_steps, STEP_TAKE_READINGS, read_wait));
}

/* The program that it replaces goes on with the same maps until then. */
static void share_maps(struct bpf_object *object, const struct bpf_object *replaced)
{
	static const char *const names[] = { "layouts", "inherited", "threads", "notes" };

	array__for_each(name, names)
		bpf_map__reuse_fd(bpf_object__find_map_by_name(object, *name),
				  bpf_object__find_map_fd_by_name(replaced, *name));
}

bool bpf_reader__load(struct bpf_reader *reader, enum reader_build build)
{
	if (reader->loaded >= build || reader->is_refused[build])
		return reader->loaded >= build;

	const void *start = build == READER_WITH_V8 ? reader_v8_object : reader_object;
	const void *end = build == READER_WITH_V8 ? reader_v8_object_end : reader_object_end;
	struct bpf_object *object = bpf_object__open_mem(
		start, (size_t)((const char *)end - (const char *)start), NULL);

	if (object && reader->object)
		share_maps(object, reader->object);
	reader->is_refused[build] = !object || !load(reader, object);
	if (reader->is_refused[build]) {
		bpf_object__close(object);
		return false;
	}
	bpf_object__close(reader->object);
	reader->object = object;
	reader->loaded = build;
	return true;
}

bool bpf_reader__set_layout(struct bpf_reader *reader, s32 pid, const struct script_layout *layout)
{
	if (!bpf_reader__load(reader, layout && layout->engine == ENGINE_V8 ? READER_WITH_V8
									    : READER_PLAIN))
		return false;

	int layouts = bpf_object__find_map_fd_by_name(reader->object, "layouts");

	return (layout ? bpf_map_update_elem(layouts, &pid, layout, BPF_ANY)
		       : bpf_map_delete_elem(layouts, &pid)) == 0;
}
