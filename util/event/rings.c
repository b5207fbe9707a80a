#include "util/event/rings.h"

#include "util/base/clock.h"
#include "util/base/file.h"
#include "util/task/topology.h"

#include <linux/capability.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#define SMALLEST_RING (128 * KIB)
#define LARGEST_RING (32 * MIB)
#define ALL_RINGS (512 * MIB)
#define SMALLEST_TRACKING_RING (16 * KIB)
#define USUAL_TRACKING_RING (256 * KIB)
#define SMALL_RECORD 64
#define LARGEST_MAP_RECORD (PATH_MAX + 256)
/* The reader is woken early, so that it has time to get a CPU on a busy machine. */
#define WAKE_AT(size) ((size) / 4)

static size_t count_cpus(void)
{
	AUTO_VECTOR int_vector cpus = { 0 };

	cpus__read_online(&cpus);
	return MAX(cpus.count, 1);
}

/* Root in a container mostly may not. */
static bool may_lock_any_amount(void)
{
	struct __user_cap_header_struct self = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = { 0 };

	syscall(SYS_capget, &self, sets);
	return (sets[CAP_TO_INDEX(CAP_IPC_LOCK)].effective & CAP_TO_MASK(CAP_IPC_LOCK)) ||
	       file__read_number("/proc/sys/kernel/perf_event_paranoid", 2) < 0;
}

static size_t tracking_size(size_t size_for_samples)
{
	return MAX(size_for_samples / 4, USUAL_TRACKING_RING);
}

static size_t with_control_page(size_t size)
{
	return size + (size_t)getpagesize();
}

size_t rings__largest_useful_size(void)
{
	size_t size = LARGEST_RING;

	for (size_t most = MAX(ALL_RINGS / count_cpus(), SMALLEST_RING); size > most;)
		size /= 2;
	return size;
}

size_t rings__largest_default_size(void)
{
	size_t size = rings__largest_useful_size();
	struct rlimit limit = { 0 };

	if (may_lock_any_amount() || getrlimit(RLIMIT_MEMLOCK, &limit) != 0 ||
	    limit.rlim_cur == RLIM_INFINITY)
		return size;

	u64 per_cpu = (u64)file__read_number("/proc/sys/kernel/perf_event_mlock_kb", 516) * KIB +
		      limit.rlim_cur / count_cpus();

	while (size > (size_t)getpagesize() &&
	       with_control_page(size) + with_control_page(SMALLEST_TRACKING_RING) > per_cpu)
		size /= 2;
	return size;
}

/* What perf_event_mlock_kb grants is left out, as the user's other processes may have it. */
u64 rings__memory_to_lock(size_t size)
{
	return count_cpus() * (with_control_page(size) + with_control_page(tracking_size(size)));
}

static void unmap_all(struct rings *rings)
{
	vector__for_each(ring, rings)
		munmap(ring->control, with_control_page(ring->size));
	vector__for_each(fd, &rings->owners)
		fd__close(fd);
	rings->count = rings->owners.count = 0;
}

int rings__add(struct rings *rings, int fd, int cpu, size_t size)
{
	void *control =
		mmap(NULL, with_control_page(size), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	if (control == MAP_FAILED)
		return errno;
	vector__push(rings, { .fd = fd, .cpu = cpu, .size = size, .control = control });
	return 0;
}

/* The ring belongs to an idle event on prof itself, so it can be polled whichever tasks exit. */
static int add_shared(struct rings *rings, const struct perf_event_attr *model, int cpu,
		      size_t size)
{
	struct perf_event_attr owner = {
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.disabled = true,
		.exclude_kernel = true,
		.watermark = true,
		.wakeup_watermark = (u32)WAKE_AT(size),
		.use_clockid = model->use_clockid,
		.clockid = model->clockid,
	};
	int fd = perf_event_open(&owner, 0, cpu, -1, 0);

	return fd < 0 ? errno : rings__add(rings, *vector__push(&rings->owners, fd), cpu, size);
}

/* Halves `*size` while memory is short, down to `smallest`. Returns 0 or why it cannot. */
static int add_largest(struct rings *rings, const struct perf_event_attr *model, size_t *size,
		       size_t smallest)
{
	AUTO_VECTOR int_vector cpus = { 0 };

	cpus__read_online(&cpus);
	for (;; *size /= 2) {
		int errnum = 0;

		for (size_t i = 0; !errnum && i < cpus.count; i++)
			errnum = add_shared(rings, model, cpus.data[i], *size);
		if (errnum)
			unmap_all(rings);
		if (*size <= smallest || (errnum != EPERM && errnum != ENOMEM))
			return errnum;
	}
}

struct error *rings__add_per_cpu(struct rings *rings, const struct perf_event_attr *model,
				 size_t size, bool may_shrink)
{
	int errnum = add_largest(rings, model, &size, may_shrink ? SMALLEST_RING : size);

	if (!errnum)
		return NULL;
	return error__remedy(
		error__system(errnum, "cannot lock %zu KiB per CPU for the kernel's buffers",
			      size / KIB),
		"Ask for less with -m, or raise `ulimit -l` or kernel.perf_event_mlock_kb.");
}

void rings__add_for_tracking(struct rings *rings, const struct perf_event_attr *model,
			     const struct rings *of_samples)
{
	size_t size = tracking_size(of_samples->data[0].size);

	rings->holds_tasks_and_maps = true;
	add_largest(rings, model, &size, MAX(SMALLEST_TRACKING_RING, (size_t)getpagesize()));
}

struct error *rings__attach(const struct rings *rings, const struct rings *tracking,
			    const struct evlist *list)
{
	size_t at = 0; /* both have the CPUs in one order, which the descriptors go round */

	vector__for_each(descriptor, &list->descriptors) {
		const struct evsel *evsel = list->data[descriptor->evsel];
		const struct rings *chosen = evsel->attr.task && tracking->count ? tracking : rings;

		for (size_t tried = 0;
		     rings->data[at].cpu != descriptor->cpu && tried < rings->count; tried++)
			at = (at + 1) % rings->count;
		if (ioctl(descriptor->fd, PERF_EVENT_IOC_SET_OUTPUT, chosen->data[at].fd) != 0 &&
		    errno != ENODEV)
			return error__system(errno, "cannot send the records of %s to a buffer",
					     evsel->name);
	}
	return NULL;
}

/*
 * The record at a position, or NULL if its size cannot be right. Records are multiples of 8 bytes,
 * so a header never wraps around the end, though a body may.
 */
static const struct record *record_at(struct rings *rings, const struct ring *ring, u64 position,
				      u64 head)
{
	const u8 *data = (const u8 *)ring->control + ring->control->data_offset;
	size_t at = position & (ring->size - 1), before_end = ring->size - at;
	const struct record *record = (const struct record *)(data + at);

	if (at % sizeof(u64) || record->size < sizeof(*record) || record->size % sizeof(u64) ||
	    record->size > head - position)
		return NULL;
	if (record->size <= before_end)
		return record;
	rings->unwrapped.count = 0;
	strbuf__add(&rings->unwrapped, record, before_end);
	strbuf__add(&rings->unwrapped, data, record->size - before_end);
	return (const struct record *)rings->unwrapped.data;
}

/* Samples of the leading event that have yet to meet the one that they belong to. */
struct leading_samples {
	bool are_waiting;
	u64 position; /* of the first, in the ring */
	size_t start; /* and in the output */
};

static void copy_or_shed(struct shedding *shedding, const struct sample *sample, struct strbuf *out)
{
	const struct perf_event_attr *attr = &sample->event->attr;
	size_t start = out->count;

	if (!shedding->level || !attr->freq || (attr->sample_type & PERF_SAMPLE_READ)) {
		sample__compact(sample, out);
	} else if ((u64)nrand48(shedding->random_state) % BIT(shedding->level)) {
		shedding->nr_shed++;
	} else {
		sample__compact(sample, out);
		sample_record__set_period((struct record *)(out->data + start), sample->event,
					  sample->period << shedding->level);
	}
}

/* A sample that has readings is never shed, as those may stand for earlier samples too. */
static void copy_sample(struct rings *rings, const struct sample *sample,
			struct leading_samples *leading, struct strbuf *out)
{
	bool leads = sample->event == rings->leading_event,
	     follows = leading->are_waiting && !leads;

	if (follows)
		records__for_each(record, out, leading->start)
			memcpy((u8 *)record + rings->leading_event->time_offset, &sample->time_ns,
			       sizeof(u64));
	leading->are_waiting = leads;
	if (!leads && sample->time_ns >= rings->paused_from_ns &&
	    sample->time_ns < rings->paused_until_ns)
		return;
	if (leads || follows)
		sample__compact(sample, out);
	else
		copy_or_shed(&rings->shedding, sample, out);
}

/* False if the record is damaged. */
static bool copy_record(struct rings *rings, const struct record *record,
			const struct event_table *events, struct leading_samples *leading,
			struct strbuf *out)
{
	if (record->type == PERF_RECORD_SAMPLE) {
		const struct event *event = event_table__of(events, record);
		struct sample sample;

		if (!event || !sample__decode(&sample, event, record))
			return false;
		copy_sample(rings, &sample, leading, out);
		return true;
	}
	leading->are_waiting = false;
	if (!record->type || record->type >= RECORD_FIRST_USER_TYPE || !record__is_complete(record))
		return false;
	if (record->type == PERF_RECORD_LOST)
		rings->nr_lost += lost_record__count(record);
	strbuf__add(out, record, record->size);
	return true;
}

static void report_loss(const struct event_table *events, int cpu, u64 count, struct strbuf *out)
{
	const struct event *event = events->data[0];
	struct record_builder builder = {
		.out = out,
		.event = event,
		.trailer = { .time_ns = clock__read_ns(event->attr.clockid), .cpu = cpu },
	};

	record_builder__add_lost(&builder, count);
}

/*
 * The kernel tells of a loss only with the next record that fits, which may never come. So a ring
 * that had no room for a long record is taken to have lost some since the last that it took.
 */
static void mark_gap(const struct event_table *events, size_t start, struct strbuf *out)
{
	struct record_builder builder = { .out = out, .event = events->data[0] };
	const struct record *last = NULL;

	records__for_each(record, out, start)
		last = record;
	if (!last)
		return;
	builder.trailer = trailer__decode(builder.event, last);
	record_builder__add_lost_maps(&builder);
}

static void drain(struct rings *rings, struct ring *ring, const struct event_table *events,
		  struct strbuf *out)
{
	/* Pairs with the kernel's write barrier before it moves the head. */
	u64 head = __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
	u64 tail = ring->control->data_tail, position = tail, nr_records = 0;
	struct leading_samples leading = { 0 };
	size_t start = out->count;

	rings->was_full |=
		head - tail + events->data[0]->attr.sample_stack_user > ring->size / 8 * 7;
	for (const struct record *record; position != head && head - tail <= ring->size;
	     position += record->size, nr_records++) {
		if (!leading.are_waiting)
			leading = (struct leading_samples){ .position = position,
							    .start = out->count };
		record = record_at(rings, ring, position, head);
		if (!record || !copy_record(rings, record, events, &leading, out))
			break;
	}
	/* Where the next sound record starts cannot be known, so the count is an estimate. */
	if (position != head) {
		u64 usual_size = nr_records
					 ? (position - tail) / nr_records
					 : SMALL_RECORD + events->data[0]->attr.sample_stack_user;

		report_loss(events, ring->cpu,
			    MAX(MIN(head - position, ring->size) / usual_size, 1), out);
	}
	/* Their sample is just being written. If nothing has come by the next time, it was lost. */
	bool leaves_leading = position == head && leading.are_waiting && head != ring->last_head;

	ring->last_head = head;
	if (leaves_leading) {
		out->count = leading.start;
		head = leading.position;
	}
	/* Pairs with the kernel's read of the tail: the copy comes before the reuse. */
	__atomic_store_n(&ring->control->data_tail, head, __ATOMIC_RELEASE);
	/* It may also have filled up during the copy. */
	if (rings->holds_tasks_and_maps &&
	    __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE) - tail +
			    LARGEST_MAP_RECORD >
		    ring->size)
		mark_gap(events, start, out);
}

void rings__drain(struct rings *rings, const struct event_table *events, struct strbuf *out)
{
	rings->was_full = false;
	vector__for_each(ring, rings)
		drain(rings, ring, events, out);
}

void rings__report_last_loss(u64 nr_reported, const struct evlist *list,
			     const struct event_table *events, struct strbuf *out)
{
	u64 lost = 0;

	vector__for_each(descriptor, &list->descriptors) {
		struct counter_value value = { 0 };

		descriptor__read(descriptor, list->data[descriptor->evsel], &value);
		lost += value.lost;
	}
	if (lost > nr_reported)
		report_loss(events, 0, lost - nr_reported, out);
}

void rings__exit(struct rings *rings)
{
	unmap_all(rings);
	vector__free(&rings->owners);
	vector__free(rings);
	strbuf__exit(&rings->unwrapped);
}
