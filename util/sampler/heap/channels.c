/* The source of heap notes for a command: the channels that the library fills in its processes. */
#include "util/base/clock.h"
#include "util/runtime/readings.h"
#include "util/sampler/heap/listener.h"
#include "util/sampler/heap/messages.h"
#include "util/sampler/heap/resident.h"
#include "util/sampler/heap/source.h"
#include "util/sampler/heap/tracking.h"

#define USUAL_POLL_NS (10 * NSEC_PER_MSEC)
#define HURRIED_POLL_NS NSEC_PER_MSEC
/* A thread may wait this long for a CPU or for room, between its clock and its message. */
#define WRITING_NS (2 * NSEC_PER_SEC)

struct process {
	struct heap_channel *channel;
	/* The channel's own figures may be overwritten at any time. */
	u64 tail, nr_lost;
	u32 layout_version;
	u64 layout_serial;

	u64 met_ns;	/* which may be rounds after the time in its greeting */
	u64 used_bytes; /* of the ring */
	bool waits_for_layout, is_damaged;
	struct message_decoder decoder;
	struct resident_watch resident;
	struct process_tracking tracking;
};

struct channels {
	struct heap_source base;
	struct heap_listener listener;
	struct event *notes, *readings;
	bool tracks_maps, tracks_tasks, has_drained, has_met_any;
	s32 command_pid;
	u64 drained_ns;
	MAP(s32, struct process) processes;
	struct map_ids ids;
	struct strbuf messages, records;

	pthread_mutex_t lock; /* of the layouts */
	MAP(s32, struct script_layout) layouts;
};

static u64 now_ns(const struct channels *self)
{
	return clock__read_ns(self->notes->attr.clockid);
}

/* Copies what is new, so that it cannot change while it is decoded. False if the head is wrong. */
static bool take_messages(struct process *process, struct strbuf *messages)
{
	struct heap_channel *channel = process->channel;
	u64 size = channel->head - process->tail;
	u64 at = (process->tail - channel->origin) % HEAP_RING_SIZE;
	u64 first = MIN(size, HEAP_RING_SIZE - at);

	messages->count = 0;
	if (size > HEAP_RING_SIZE)
		return false;
	strbuf__add(messages, channel->ring + at, first);
	strbuf__add(messages, channel->ring, size - first);
	process->tail += size;
	process->used_bytes = MAX(process->used_bytes, size ? at + first : 0);
	return true;
}

static void add_loss(const struct channels *self, const struct process *process, u64 count,
		     struct strbuf *round)
{
	s32 pid = process->decoder.pid;

	record_builder__add_lost(
		&(struct record_builder){
			.out = round,
			.event = self->notes,
			.trailer = { .time_ns = now_ns(self), .pid = pid, .tid = pid } },
		count);
}

static void read_channel(struct channels *self, struct process *process, struct strbuf *round)
{
	struct message_decoder *decoder = &process->decoder;
	struct strbuf *records = self->tracks_maps ? &self->records : round;

	if (process->is_damaged)
		return;
	self->records.count = 0;
	process->is_damaged = !take_messages(process, &self->messages);
	decoder->since_ns = self->drained_ns - MIN(self->drained_ns, WRITING_NS);
	decoder->now_ns = now_ns(self);
	process->is_damaged |= !message_decoder__decode(
		decoder, cursor__over(self->messages.data, self->messages.count), records);
	if (self->records.count &&
	    resident_watch__read(&process->resident, process->used_bytes, round))
		process_tracking__cover(&process->tracking, &self->records,
					process->resident.latest.library_bytes, round);
	strbuf__add(round, self->records.data, self->records.count);
	process->channel->tail = process->tail;
	process->channel->visited_ns = process->is_damaged ? 0 : clock__now_ns();

	u64 nr_lost = MIN(process->channel->nr_lost, UINT32_MAX);

	if (nr_lost > process->nr_lost || process->is_damaged)
		add_loss(self, process, MAX(nr_lost, process->nr_lost + 1) - process->nr_lost,
			 round);
	process->nr_lost = MAX(nr_lost, process->nr_lost);
	if (process->is_damaged)
		notice("process %d has overwritten its heap samples, so its profile ends here",
		       decoder->pid);
	if (self->messages.count > HEAP_RING_SIZE / 8)
		self->base.poll_ns = HURRIED_POLL_NS;
}

static void close_process(struct process *process)
{
	process->channel->visited_ns = 0;
	heap_channel__unmap(process->channel);
	process_tracking__exit(&process->tracking);
}

static void add_process(struct channels *self, const struct new_channel *new, struct strbuf *round)
{
	struct process *process = map__at(&self->processes, new->pid);
	bool is_exec = process->channel || new->pid == self->command_pid;

	self->has_met_any = true;
	if (process->channel) {
		read_channel(self, process, round);
		close_process(process);
	}
	*process = (struct process){
		.channel = new->channel,
		.met_ns = now_ns(self),
		.waits_for_layout = new->greeting.waits_for_layout,
		.decoder = { .notes = self->notes,
			     .readings = self->readings,
			     .pid = new->pid,
			     .knows_tids = new->greeting.pid == new->pid,
			     .library = new->greeting.library,
			     .since_ns = self->drained_ns - MIN(self->drained_ns, WRITING_NS),
			     .now_ns = now_ns(self) },
		.resident = { .notes = self->notes, .pid = new->pid },
		.tracking = { .notes = self->notes,
			      .ids = &self->ids,
			      .pid = new->pid,
			      .channel_inode = new->inode,
			      .tells_of_tasks = self->tracks_tasks },
	};
	if (self->tracks_maps)
		process_tracking__begin(
			&process->tracking,
			message_decoder__time(&process->decoder, new->greeting.time_ns), is_exec,
			round);
	new->channel->is_known = !process->waits_for_layout;
}

/* Until its start has been followed, a layout may be that of the program before an exec. */
static void offer_layout(struct channels *self, struct process *process, u64 followed_ns)
{
	struct heap_channel *channel = process->channel;

	if (followed_ns < process->met_ns) {
		self->base.ends_round |= process->waits_for_layout;
		return;
	}

	LOCK(&self->lock);
	const struct script_layout *layout = map__find(&self->layouts, process->decoder.pid);

	if (layout && layout->serial != process->layout_serial) {
		process->layout_serial = layout->serial;
		channel->layout_version = ++process->layout_version;
		atomic_thread_fence(memory_order_release);
		channel->layout = *layout;
		channel->layout_version = ++process->layout_version;
	}
	channel->is_known = true;
}

static void visit(struct channels *self, struct process *process, u64 followed_ns,
		  struct strbuf *round)
{
	bool is_alive = !resident_watch__is_due(&process->resident) ||
			resident_watch__read(&process->resident, process->used_bytes, round);

	offer_layout(self, process, followed_ns);
	read_channel(self, process, round);
	if (is_alive)
		return;
	process_tracking__end(&process->tracking, now_ns(self), round);
	close_process(process);
	map__remove(&self->processes, process->decoder.pid);
}

static void drain(struct heap_source *source, u64 followed_ns, struct strbuf *round)
{
	struct channels *self = (struct channels *)source;
	u64 start_ns = now_ns(self);
	struct new_channel new;

	source->poll_ns = USUAL_POLL_NS;
	source->ends_round = false;
	while (heap_listener__next(&self->listener, &new))
		add_process(self, &new, round);
	for (size_t i = self->processes.count; i--;)
		visit(self, &self->processes.data[i].value, followed_ns, round);
	if (source->ends_round || self->listener.pending.count || self->tracks_maps)
		source->poll_ns = HURRIED_POLL_NS;
	self->drained_ns = start_ns;
	self->has_drained = true;
}

static bool read_frames(struct heap_source *source, s32 pid, const struct script_layout *layout)
{
	struct channels *self = (struct channels *)source;
	LOCK(&self->lock);

	if (layout)
		*map__at(&self->layouts, pid) = *layout;
	else
		map__remove(&self->layouts, pid);
	return true;
}

static void release(struct heap_source *source)
{
	struct channels *self = (struct channels *)source;

	/* Where tasks are tracked by others, each program that stays silent is named. */
	if (self->tracks_tasks && self->has_drained && !self->has_met_any)
		notice("the library for --heap did not start in the command, so the profile is empty");
	heap_listener__exit(&self->listener);
	vector__for_each(entry, &self->processes)
		close_process(&entry->value);
	map__free(&self->processes);
	map__free(&self->layouts);
	map_ids__exit(&self->ids);
	strbuf__exit(&self->messages);
	strbuf__exit(&self->records);
	free(self);
}

static struct error *open_channels(const struct sampler_setup *setup, const struct sampler *other,
				   struct heap_source **opened)
{
	struct channels *self = NEW(struct channels);
	struct event_table *events = &setup->header->events;

	*self = (struct channels){ .base = { .type = &heap_channels_type,
					     .poll_ns = HURRIED_POLL_NS },
				   .tracks_maps = setup->heap->waits_for_maps,
				   .tracks_tasks = !other,
				   .command_pid = setup->run->workload.pid };
	*opened = &self->base;
	TRY(heap_listener__init(&self->listener, setup->heap));
	TRY(heap_notes__add_event(events, setup->heap->clock, HEAP_REGISTERS_MASK, &self->notes));
	TRY(readings__add_event(events, &self->readings));
	self->readings->attr.exclude_kernel = true;
	self->drained_ns = now_ns(self);
	run__watch(setup->run, self->listener.socket);
	return NULL;
}

const struct heap_source_type heap_channels_type = {
	.open = open_channels,
	.drain = drain,
	.read_frames = read_frames,
	.release = release,
};
