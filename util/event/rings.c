#include "util/event/rings.h"

#include "util/base/file.h"
#include "util/task/topology.h"

#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>

#define SMALLEST_RING (128 * KIB)
#define LARGEST_RING (32 * MIB)
#define ALL_RINGS (512 * MIB)
/* The reader is woken early, so that it has time to get a CPU on a busy machine. */
#define WAKE_AT(size) ((size) / 4)

size_t rings__largest_default_size(void)
{
	size_t nr_cpus = (size_t)sysconf(_SC_NPROCESSORS_ONLN), page = (size_t)getpagesize(),
	       size = LARGEST_RING;
	size_t free_per_cpu =
		(size_t)file__read_number("/proc/sys/kernel/perf_event_mlock_kb", 516) * KIB;
	struct rlimit limit = { 0 };

	getrlimit(RLIMIT_MEMLOCK, &limit);
	while (size > page &&
	       (size * nr_cpus > ALL_RINGS ||
		(geteuid() != 0 && size + page > free_per_cpu + limit.rlim_cur / nr_cpus)))
		size /= 2;
	return size;
}

static void unmap_all(struct rings *rings)
{
	vector__for_each(ring, rings) {
		if (ring->control != MAP_FAILED)
			munmap(ring->control, (size_t)getpagesize() + rings->size);
		fd__close(&ring->fd);
	}
	rings->count = 0;
}

/*
 * Each ring belongs to an idle event on prof itself. One that belonged to a watched thread would
 * report a hang-up, for ever, once that thread had exited.
 */
static int map_all(struct rings *rings, const struct perf_event_attr *model, const int_vector *cpus)
{
	struct perf_event_attr owner = {
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.disabled = true,
		.exclude_kernel = true,
		.watermark = true,
		.wakeup_watermark = (u32)WAKE_AT(rings->size),
		.use_clockid = model->use_clockid,
		.clockid = model->clockid,
	};

	vector__for_each(cpu, cpus) {
		struct ring *ring = vector__push(
			rings, { perf_event_open(&owner, 0, *cpu, -1, 0), *cpu, MAP_FAILED });

		if (ring->fd >= 0)
			ring->control = mmap(NULL, (size_t)getpagesize() + rings->size,
					     PROT_READ | PROT_WRITE, MAP_SHARED, ring->fd, 0);
		if (ring->control == MAP_FAILED)
			return errno;
	}
	return 0;
}

struct error *rings__map(struct rings *rings, const struct perf_event_attr *model, size_t size,
			 bool may_shrink)
{
	AUTO_VECTOR int_vector cpus = { 0 };

	cpus__read_online(&cpus);
	for (rings->size = size;; rings->size /= 2) {
		int errnum = map_all(rings, model, &cpus);

		if (!errnum)
			return NULL;
		unmap_all(rings);
		if (!may_shrink || rings->size <= SMALLEST_RING ||
		    (errnum != EPERM && errnum != ENOMEM))
			return error__remedy(
				error__system(
					errnum,
					"cannot lock %zu KiB per CPU for the kernel's buffers",
					rings->size / KIB),
				"Ask for less with -m, or raise `ulimit -l` or kernel.perf_event_mlock_kb.");
	}
}

struct error *rings__attach(const struct rings *rings, const struct evlist *list, size_t first)
{
	const struct ring *ring = rings->data;

	for (size_t i = first; i < list->descriptors.count; i++) {
		const struct descriptor *descriptor = &list->descriptors.data[i];

		for (size_t tried = 0; ring->cpu != descriptor->cpu && tried < rings->count;
		     tried++)
			ring = ring == vector__last(rings) ? rings->data : ring + 1;
		if (ioctl(descriptor->fd, PERF_EVENT_IOC_SET_OUTPUT, ring->fd) != 0 &&
		    errno != ENODEV)
			return error__system(errno, "cannot send the records of %s to a buffer",
					     list->data[descriptor->evsel]->name);
	}
	return NULL;
}

static void copy_out(const u8 *data, size_t size, u64 from, size_t length, struct strbuf *out)
{
	size_t at = from % size, before_end = MIN(length, size - at);

	strbuf__add(out, data + at, before_end);
	strbuf__add(out, data, length - before_end);
}

/* Records are multiples of 8 bytes, so a header never wraps around the end, though a body may. */
static void copy_compacted(struct rings *rings, const u8 *data, u64 from, u64 to,
			   const struct event_table *events, struct strbuf *out)
{
	while (from < to) {
		const struct record *record = (const struct record *)(data + from % rings->size);
		struct sample sample;

		if (from % rings->size + record->size > rings->size) {
			rings->unwrapped.count = 0;
			copy_out(data, rings->size, from, record->size, &rings->unwrapped);
			record = (const struct record *)rings->unwrapped.data;
		}

		const struct event *event =
			record->type == PERF_RECORD_SAMPLE ? event_table__of(events, record) : NULL;

		if (event && sample__decode(&sample, event, record))
			sample__compact(&sample, out);
		else
			strbuf__add(out, record, record->size);
		from += record->size;
	}
}

void rings__drain(struct rings *rings, const struct event_table *events, struct strbuf *out)
{
	bool has_stacks = event_table__sample_types(events) & PERF_SAMPLE_STACK_USER;

	vector__for_each(ring, rings) {
		const u8 *data = (const u8 *)ring->control + getpagesize();
		/* Pairs with the kernel's write barrier before it moves the head. */
		u64 head = __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
		u64 tail = ring->control->data_tail;

		if (has_stacks)
			copy_compacted(rings, data, tail, head, events, out);
		else
			copy_out(data, rings->size, tail, head - tail, out);
		/* Pairs with the kernel's read of the tail: the copy comes before the reuse. */
		__atomic_store_n(&ring->control->data_tail, head, __ATOMIC_RELEASE);
	}
}

void rings__exit(struct rings *rings)
{
	unmap_all(rings);
	vector__free(rings);
	strbuf__exit(&rings->unwrapped);
}
