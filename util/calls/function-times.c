#include "util/calls/function-times.h"

enum {
	GO_STACK_ALIGNMENT = 2 * KIB,
	IS_LOOPING = 1, /* as an open call's note */
};

void function_times__init(struct function_times *times, size_t nr_functions,
			  struct slowness slowness)
{
	*times = (struct function_times){ .slowness = slowness };
	vector__resize(&times->counts, nr_functions);
	for (u32 i = 0; i < nr_functions; i++) {
		call_table__add_untimed(&times->table, (struct call_key){ .callee = i }, 0);
		vector__push(&times->slow, { .floor_ns = slowness.ns });
	}
}

/*
 * A sample does not show where a goroutine's stack ends, and the stack may move during a call. Its
 * ends are aligned, though, so a move leaves the stack pointer's low bits alone. The open calls
 * that agree in those are numbered from the outermost.
 */
static u64 find_go_position(struct function_times *times, const struct site_role *role,
			    struct site_hit hit)
{
	u64 stack = site_role__entry_stack(role, &hit);

	hit.go_position = stack % GO_STACK_ALIGNMENT;

	u64_vector *frames = map__at(&times->go_frames, site_role__place(role, &hit));
	size_t count = frames->count;

	while (count && frames->data[count - 1] != stack)
		count--;
	if (!count && role->kind == ROLE_ENTRY)
		vector__push(frames, stack);
	count = count ?: frames->count;
	frames->count = count - (count && (role->kind == ROLE_RETURN || role->kind == ROLE_CUT));
	return hit.go_position + count * GO_STACK_ALIGNMENT;
}

static void enter(struct function_times *times, const struct call_event *entry)
{
	struct paired_call *open = map__find(&times->pairing.open, entry->place);

	if (open && open->note == IS_LOOPING) {
		open->note = 0;
		return;
	}
	pairing__enter(&times->pairing, entry, 0);
	times->counts.data[entry->place.function].entries++;
}

static void loop(struct function_times *times, const struct call_event *jump)
{
	struct paired_call *open = map__find(&times->pairing.open, jump->place);

	if (open)
		open->note = IS_LOOPING;
}

static void leave(struct function_times *times, const struct site_role *role,
		  const struct call_event *exit, u64 resumed_ns)
{
	struct call_time time;

	if (!pairing__leave(&times->pairing, exit, &time, NULL) ||
	    call_time__spans_pause(&time, resumed_ns))
		return;
	call_table__add(&times->table, (struct call_key){ .callee = role->function }, &time);
	times->counts.data[role->function].cut += role->kind == ROLE_CUT;
	if (times->slowness.is_given)
		slow_calls__add(&times->slow.data[role->function],
				&(struct call_span){ .start_ns = time.start_ns,
						     .end_ns = exit->time_ns,
						     .goroutine = exit->place.goroutine,
						     .pid = (s32)exit->place.task,
						     .tid = (s32)exit->nests_in });
}

void function_times__add_hit(struct function_times *times, const struct site_roles *roles,
			     struct site_hit hit, u64 resumed_ns)
{
	for (const struct site_role *role = roles->items; role < roles->items + roles->count;
	     role++) {
		if (!site_role__applies(role, &hit))
			continue;
		if (role->is_go && hit.goroutine)
			hit.go_position = find_go_position(times, role, hit);

		struct call_event event = { .place = site_role__place(role, &hit),
					    .time_ns = hit.time_ns,
					    .nests_in = hit.tid };

		if (role->kind == ROLE_ENTRY)
			enter(times, &event);
		else if (role->kind == ROLE_LOOP)
			loop(times, &event);
		else
			leave(times, role, &event, resumed_ns);
	}
}

void function_times__add_loss(struct function_times *times, u64 nr_hits)
{
	times->nr_lost_hits += nr_hits;
	pairing__forget(&times->pairing);
}

void function_times__finish(struct function_times *times)
{
	for (u32 i = 0; i < times->counts.count; i++) {
		u64 nr_timed = function_times__row(times, i)->calls;
		u64 nr_entries = times->counts.data[i].entries;

		call_table__add_untimed(&times->table, (struct call_key){ .callee = i },
					nr_entries - MIN(nr_timed, nr_entries));
		slow_calls__select(&times->slow.data[i], &times->slowness, nr_timed);
	}
}

void function_times__exit(struct function_times *times)
{
	call_table__exit(&times->table);
	vector__free(&times->counts);
	vector__for_each(slow, &times->slow)
		vector__free(&slow->spans);
	vector__free(&times->slow);
	pairing__exit(&times->pairing);
	vector__for_each(frames, &times->go_frames)
		vector__free(&frames->value);
	map__free(&times->go_frames);
}
