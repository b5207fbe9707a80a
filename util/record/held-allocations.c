#include "util/record/held-allocations.h"

static void free_all(allocations_by_id *allocations)
{
	vector__for_each(entry, allocations)
		free(entry->value.record);
	map__free(allocations);
}

static void follow_change(struct held_allocations *held, s32 pid, const struct heap_change *change)
{
	allocations_by_id *allocations = map__find(&held->by_pid, pid);

	if (!allocations || change->kind == HEAP_RESIDENT)
		return;
	if (change->kind == HEAP_EXITED || change->kind == HEAP_REPLACED) {
		free_all(allocations);
		map__remove(&held->by_pid, pid);
		return;
	}

	struct held_allocation *allocation = map__find(allocations, change->id);

	if (allocation && change->kind == HEAP_SHRUNK) {
		allocation->bytes -= change->bytes;
	} else if (allocation) {
		free(allocation->record);
		map__remove(allocations, change->id);
	}
}

void held_allocations__add(struct held_allocations *held, const struct entry *entry)
{
	const struct record *record = entry->record;
	struct heap_allocation allocation;
	struct heap_change change;
	struct sample sample;

	held->latest_ns = MAX(held->latest_ns, entry->when);
	if (heap_change__decode(&change, entry->event, record))
		follow_change(held, trailer__decode(entry->event, record).pid, &change);
	if (record->type != PERF_RECORD_SAMPLE || !sample__decode(&sample, entry->event, record) ||
	    !heap_allocation__decode(&allocation, &sample))
		return;

	allocations_by_id *allocations = map__at(&held->by_pid, sample.pid);

	held->event = entry->event;
	*map__at(allocations, allocation.id) =
		(struct held_allocation){ .record = xmemdup(record, record->size, record->size),
					  .bytes = allocation.bytes };
}

/* Its thread may be gone, so it goes to the first one. */
static void carry(const struct event *event, const struct held_allocation *held, u64 time_ns,
		  struct strbuf *out)
{
	struct heap_allocation allocation;
	struct sample sample;

	sample__decode(&sample, event, held->record);
	heap_allocation__decode(&allocation, &sample);
	allocation.size =
		MAX((u64)((unsigned __int128)allocation.size * held->bytes / allocation.bytes), 1);
	allocation.bytes = held->bytes;
	allocation.flags |= HEAP_IS_CARRIED;
	sample.tid = sample.pid;
	sample.time_ns = time_ns;
	heap_allocation__encode(&allocation, sample, held->record->misc, out);
}

void held_allocations__carry(const struct held_allocations *held, struct strbuf *out)
{
	vector__for_each(process, &held->by_pid)
		vector__for_each(entry, &process->value)
			carry(held->event, &entry->value, held->latest_ns, out);
}

void held_allocations__exit(struct held_allocations *held)
{
	vector__for_each(process, &held->by_pid)
		free_all(&process->value);
	map__free(&held->by_pid);
}
