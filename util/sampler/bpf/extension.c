/* Takes readings in BPF, for those who may use it. */
#include "util/sampler/extension.h"

#include "util/event/trial.h"
#include "util/runtime/runtime.h"
#include "util/sampler/bpf/loading.h"
#include "util/sampler/bpf/program.h"
#include "util/task/proc.h"

enum {
	/* The sample's other fields may take this much from the copy of the stack. */
	OTHER_FIELDS_SIZE = 3 * KIB
};

struct bpf_extension {
	struct extension base;
	const struct evlist *events;
	int_vector outputs;	   /* by CPU */
	struct bpf_reader *reader; /* NULL if BPF is refused */
	bool has_tried_to_attach, is_attached;
};

/* A tracepoint takes another type of program. */
static bool takes_readings(const struct evsel *evsel)
{
	return evsel->attr.sample_period && !evsel->is_tracker && !evsel->tracepoint &&
	       !attr__is_dummy(&evsel->attr);
}

static struct error *open_extension(const struct sampler_setup *setup, struct extension **opened)
{
	bool has_use = setup->options->off_cpu;

	vector__for_each(evsel, setup->events)
		has_use |= takes_readings(*evsel);
	if (!has_use || !sampling__takes_readings(setup->options) || !trial__may_watch_cpus())
		return NULL;

	struct bpf_extension *self = NEW(struct bpf_extension);

	*self = (struct bpf_extension){ .base.type = &bpf_extension_type, .events = setup->events };
	*opened = &self->base;
	return NULL;
}

static struct reader_settings choose_settings(const struct sampler_setup *setup,
					      const struct rings *rings)
{
	struct reader_settings settings = { .most_frames =
						    sampling__most_script_frames(setup->options),
					    .largest_stack = (u32)(rings->data[0].size / 2) };
	size_t nr_paced = 0;
	struct stat namespace = bpf__pid_namespace();

	settings.namespace_device = namespace.st_dev;
	settings.namespace_inode = namespace.st_ino;
	vector__for_each(evsel, setup->events) {
		const struct perf_event_attr *attr = &(*evsel)->attr;

		if (!takes_readings(*evsel))
			continue;
		if (sampling__reads_deep_stacks(setup->options) &&
		    attr->sample_stack_user > OTHER_FIELDS_SIZE)
			settings.copied_size = attr->sample_stack_user - OTHER_FIELDS_SIZE;
		if (attr->freq || attr->sample_period > 1)
			settings.may_skip = !nr_paced++ && attr->freq &&
					    !(attr->sample_type & PERF_SAMPLE_READ);
	}
	return settings;
}

static bool attach(struct bpf_extension *self)
{
	if (self->has_tried_to_attach || !self->reader)
		return self->is_attached;
	self->has_tried_to_attach = true;
	vector__for_each(descriptor, &self->events->descriptors)
		if (takes_readings(self->events->data[descriptor->evsel]))
			self->is_attached |= bpf_reader__attach(self->reader, descriptor->fd);
	return self->is_attached;
}

/* Any other node is found a moment later, and its first samples lack their frames. */
static bool seems_to_be_node(const struct target *target)
{
	vector__for_each(pid, &target->pids) {
		AUTO_FREE char *link = format_new(PROC_PATH "/%d/exe", *pid);
		AUTO_FREE char *program = lrealpath(link);

		if (runtime__owns_file(&runtime_node, lbasename(program)))
			return true;
	}
	return target->is_command &&
	       runtime__owns_file(&runtime_node, lbasename(target->options->command[0]));
}

/* -1 if there are none. A run has waits or system calls, and never both. */
static int find_steps(const struct extension *extension)
{
	vector__for_each(other, extension->all)
		if ((*other)->steps)
			return (*other)->steps;
	return -1;
}

/*
 * While a program is attached, the kernel drops the samples that fall into other tracing programs.
 * So where the whole system is watched, it is attached only once there is a use for it.
 */
static struct error *on_open(struct extension *extension, const struct sampler_setup *setup,
			     struct rings *rings)
{
	struct bpf_extension *self = (struct bpf_extension *)extension;
	const struct target *target = &setup->run->target;
	struct reader_settings settings = choose_settings(setup, rings);
	int wait_steps = find_steps(extension);
	struct event *event;

	self->reader = bpf_reader__new(&settings, &self->outputs, wait_steps);
	if (!self->reader)
		return NULL;
	TRY(readings__add_event(&setup->header->events, &event));
	bpf_outputs__open(&self->outputs, &setup->header->events, event, rings);
	rings->leading_event = event;
	self->is_attached = wait_steps >= 0;
	if (!(target->is_command || target->pids.count) || !attach(self))
		return NULL;
	if (sampling__reads_scripts(setup->options) && seems_to_be_node(target))
		bpf_reader__load(self->reader, READER_WITH_V8);
	else if (settings.copied_size)
		bpf_reader__load(self->reader, READER_PLAIN);
	return NULL;
}

static bool read_frames(struct extension *extension, s32 pid, const struct script_layout *layout)
{
	struct bpf_extension *self = (struct bpf_extension *)extension;

	return self->reader && bpf_reader__set_layout(self->reader, pid, layout) && attach(self);
}

static bool read_deep_stack(struct extension *extension, s32 pid, s32 tid)
{
	struct bpf_extension *self = (struct bpf_extension *)extension;

	return self->reader && bpf_reader__load(self->reader, READER_PLAIN) && attach(self);
}

static void release(struct extension *extension)
{
	struct bpf_extension *self = (struct bpf_extension *)extension;

	bpf_reader__delete(self->reader);
	bpf_outputs__exit(&self->outputs);
	free(self);
}

const struct extension_type bpf_extension_type = {
	.open = open_extension,
	.on_open = on_open,
	.read_frames = read_frames,
	.read_deep_stack = read_deep_stack,
	.release = release,
};
