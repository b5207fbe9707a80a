/* Threads and maps over time, fed through the scan as made-up records. */
#include "unit.h"

#include "util/record/synth-machine.h"

struct world {
	struct header header;
	struct symbol_options symbols;
	struct object_set *objects;
	struct machine *machine;
	struct scan *scan;
	struct strbuf records;
};

static void world__init(struct world *world)
{
	struct perf_event_attr attr = { .sample_type = PERF_SAMPLE_TIME, .sample_id_all = true };
	struct event *event;

	*world = (struct world){ 0 };
	assert_ok(event_table__add(&world->header.events, &attr, &event));
	world->objects = object_set__new(&world->symbols, &world->header, false);
	world->machine = machine__new(world->objects);
	world->scan = scan__new(&world->header);
}

static void world__exit(struct world *world)
{
	scan__delete(world->scan);
	machine__delete(world->machine);
	object_set__delete(world->objects);
	header__exit(&world->header);
	strbuf__exit(&world->records);
}

#define AT(world, time)            \
	(&(struct record_builder){ \
		&(world)->records, (world)->header.events.data[0], { .time_ns = (time) } })

static void task(struct world *world, u64 time, u32 type, struct task_record record)
{
	record_builder__add(AT(world, time), type, 0, &record, sizeof(record));
}

static void name(struct world *world, u64 time, s32 pid, const char *comm, u16 misc)
{
	record_builder__add_comm(AT(world, time),
				 &(struct comm_record){ .pid = pid, .tid = pid, .name = comm },
				 misc);
}

static void map(struct world *world, u64 time, s32 pid, u64 start, u64 length, const char *path)
{
	record_builder__add_map(
		AT(world, time),
		&(struct map_record){
			.pid = pid, .tid = pid, .start = start, .length = length, .path = path });
}

static struct batch *end_round(struct world *world)
{
	assert_ok(scan__add_all(world->scan, &world->records));
	scan__end_round(world->scan);

	struct batch *batch = scan__release(world->scan);

	machine__apply(world->machine, batch);
	return batch;
}

static void settle(struct world *world)
{
	end_round(world);
	end_round(world);
}

static const char *object_at(struct world *world, u64 time, s32 pid, s32 tid, u64 address)
{
	struct task_view view = machine__view(world->machine, pid, tid, time);
	const struct span *span = task_view__find(&view, address, false);

	return span ? span->object->path : "";
}

static const char *comm_at(struct world *world, u64 time, s32 tid)
{
	static struct comm_buffer buffer;
	struct task_view view = machine__view(world->machine, tid, tid, time);

	return machine__comm(world->machine, task_view__comm(&view, tid), &buffer);
}

/* Enough of them that they fill many runs, and cover each other across runs and checkpoints. */
static void many_maps_agree_with_a_replay(void **state)
{
	enum {
		SIZE = 8192,
		NR_MAPS = 20000,
		LOOK_EVERY = 1000
	};
	SCOPED(world) world;
	static u64 starts[NR_MAPS / LOOK_EVERY + 1][SIZE];
	static u64 now[SIZE];

	world__init(&world);
	for (u64 time = 1; time <= NR_MAPS; time++) {
		u64 start = 1 + random_below(SIZE - 1);
		u64 length = 1 + random_below(time % 2000 ? 2 : 3000);

		map(&world, time, 1, start, length, "/file");
		for (u64 address = start; address < MIN(start + length, SIZE); address++)
			now[address] = start;
		if (time % LOOK_EVERY == 0)
			memcpy(starts[time / LOOK_EVERY], now, sizeof(now));
	}
	settle(&world);
	for (u64 look = 0; look < COUNT_OF(starts); look++) {
		struct task_view view = machine__view(world.machine, 1, 1, look * LOOK_EVERY);

		for (u64 address = 0; address < SIZE; address++) {
			const struct span *span = task_view__find(&view, address, false);

			assert_int_equal(span ? span->bias : 0, starts[look][address]);
		}
	}
}

static void overlapping_maps_agree_with_a_replay(void **state)
{
	enum {
		SIZE = 64,
		NR_MAPS = 200
	};
	SCOPED(world) world;
	u64 starts[NR_MAPS + 1][SIZE] = {
		0
	}; /* at each time, where the map at each address began */

	world__init(&world);
	for (u64 time = 1; time <= NR_MAPS; time++) {
		u64 start = 1 + random_below(SIZE - 1),
		    length = random_below((u32)(SIZE - start) + 1) / (1 + random_below(4));

		map(&world, time, 1, start, length, "/file");
		for (u64 address = 0; address < SIZE; address++)
			starts[time][address] =
				address - start < length ? start : starts[time - 1][address];
	}
	settle(&world);
	for (u64 time = 0; time <= NR_MAPS; time++) {
		for (u64 address = 0; address < SIZE; address++) {
			struct task_view view = machine__view(world.machine, 1, 1, time);
			const struct span *span = task_view__find(&view, address, false);

			assert_int_equal(span ? span->bias : 0, starts[time][address]);
		}
	}
}

static void fork_copies_and_exec_starts_afresh(void **state)
{
	SCOPED(world) world;

	world__init(&world);
	name(&world, 1, 1, "shell", 0);
	map(&world, 2, 1, 100, 10, "/shell");
	task(&world, 3, PERF_RECORD_FORK,
	     (struct task_record){ .pid = 2, .ppid = 1, .tid = 2, .ptid = 1 });
	task(&world, 3, PERF_RECORD_FORK,
	     (struct task_record){ .pid = 1, .ppid = 1, .tid = 3, .ptid = 1 });
	map(&world, 4, 1, 200, 10, "/later");
	name(&world, 6, 2, "child", PERF_RECORD_MISC_COMM_EXEC);
	map(&world, 7, 2, 300, 10, "/child");
	settle(&world);

	assert_string_equal(comm_at(&world, 5, 2), "shell");
	assert_string_equal(object_at(&world, 5, 2, 2, 100), "/shell");
	assert_string_equal(object_at(&world, 5, 2, 2, 200), "");
	assert_string_equal(object_at(&world, 5, 1, 3, 200), "/later");
	assert_string_equal(comm_at(&world, 8, 2), "child");
	assert_string_equal(object_at(&world, 8, 2, 2, 100), "");
	assert_string_equal(object_at(&world, 8, 1, 1, 300), "");
	assert_string_equal(object_at(&world, 8, 1, NO_TASK, 109), "/shell");
	assert_string_equal(object_at(&world, 8, 1, 1, 110), "");
	assert_string_equal(comm_at(&world, 8, 99), ":99");
}

static void a_reused_pid_is_a_new_process(void **state)
{
	SCOPED(world) world;

	world__init(&world);
	name(&world, 1, 1, "parent", 0);
	name(&world, 1, 7, "old", 0);
	map(&world, 2, 7, 100, 10, "/old");
	task(&world, 3, PERF_RECORD_EXIT,
	     (struct task_record){ .pid = 7, .ppid = 1, .tid = 7, .ptid = 1 });
	task(&world, 9, PERF_RECORD_FORK,
	     (struct task_record){ .pid = 7, .ppid = 1, .tid = 7, .ptid = 1 });
	settle(&world);

	assert_string_equal(object_at(&world, 4, 7, 7, 100), "/old");
	assert_string_equal(comm_at(&world, 4, 7), "old");
	assert_string_equal(object_at(&world, 9, 7, 7, 100), "");
	assert_string_equal(comm_at(&world, 9, 7), "parent");
}

static void a_sample_waits_for_the_next_rounds_map(void **state)
{
	SCOPED(world) world;

	world__init(&world);
	record_builder__add(AT(&world, 20), PERF_RECORD_SAMPLE, 0, NULL, 0);
	assert_int_equal(end_round(&world)->samples.count, 0);
	map(&world, 10, 1, 100, 10, "/early");
	map(&world, 30, 1, 100, 10, "/late");
	assert_int_equal(end_round(&world)->samples.count, 1);
	assert_string_equal(object_at(&world, 20, 1, 1, 100), "/early");
}

static void dead_threads_are_forgotten(void **state)
{
	SCOPED(world) world;

	world__init(&world);
	for (s32 pid = 2; pid < 1000; pid++) {
		task(&world, (u64)pid * NSEC_PER_SEC, PERF_RECORD_FORK,
		     (struct task_record){ .pid = pid, .ppid = 1, .tid = pid, .ptid = 1 });
		task(&world, (u64)pid * NSEC_PER_SEC + 1, PERF_RECORD_EXIT,
		     (struct task_record){ .pid = pid, .ppid = 1, .tid = pid, .ptid = 1 });
		end_round(&world);
	}
	assert_in_range(world.machine->threads.count, 2, 12);
}

static void a_process_keeps_its_maps_long_after_its_leader(void **state)
{
	SCOPED(world) world;

	world__init(&world);
	map(&world, 1, 1, 100, 10, "/file");
	task(&world, 2, PERF_RECORD_FORK,
	     (struct task_record){ .pid = 1, .ppid = 1, .tid = 2, .ptid = 1 });
	task(&world, 3, PERF_RECORD_EXIT,
	     (struct task_record){ .pid = 1, .ppid = 0, .tid = 1, .ptid = 0 });
	for (u64 second = 10; second < 50; second += 10) {
		name(&world, second * NSEC_PER_SEC, 9, "other", 0);
		settle(&world);
	}
	task(&world, 60 * NSEC_PER_SEC, PERF_RECORD_FORK,
	     (struct task_record){ .pid = 1, .ppid = 1, .tid = 3, .ptid = 2 });
	settle(&world);
	assert_string_equal(object_at(&world, 61 * NSEC_PER_SEC, 1, 3, 100), "/file");
}

static void each_of_many_names_holds_at_its_time(void **state)
{
	SCOPED(world) world;

	world__init(&world);
	for (u64 time = 1; time <= 1000; time++)
		name(&world, 2 * time, 1, time % 3 ? "other" : "third", 0);
	settle(&world);
	for (u64 time = 2; time <= 2001; time++)
		assert_string_equal(comm_at(&world, time, 1), time / 2 % 3 ? "other" : "third");
}

static const char *kernel_code_at(struct world *world, u64 address)
{
	struct task_view view = machine__view(world->machine, 0, 0, UINT64_MAX);
	const struct span *span = task_view__find(&view, address, true);

	return span ? span->object->path : "";
}

static void modules_and_bpf_programs_are_synthesized(void **state)
{
	SCOPED(world) first, second;

	world__init(&first);
	world__init(&second);
	record_builder__add_map(AT(&first, 1), &(struct map_record){ .pid = NO_TASK,
								     .tid = 0,
								     .start = 100,
								     .length = 10,
								     .path = "[module]",
								     .in_kernel = true });
	record_builder__add_ksymbol(AT(&first, 2), &(struct ksymbol_record){ .start = 200,
									     .length = 10,
									     .removed = false,
									     .name = "bpf_prog" });
	settle(&first);
	machine__synthesize(first.machine, AT(&second, 1));
	settle(&second);
	assert_string_equal(kernel_code_at(&second, 109), "[module]");
	assert_string_equal(kernel_code_at(&second, 209), "bpf_prog");
	assert_string_equal(kernel_code_at(&second, 210), "");
}

RUN_TESTS(TEST(a_process_keeps_its_maps_long_after_its_leader),
	  TEST(each_of_many_names_holds_at_its_time),
	  TEST(modules_and_bpf_programs_are_synthesized),
	  TEST(overlapping_maps_agree_with_a_replay), TEST(many_maps_agree_with_a_replay),
	  TEST(fork_copies_and_exec_starts_afresh), TEST(a_reused_pid_is_a_new_process),
	  TEST(a_sample_waits_for_the_next_rounds_map), TEST(dead_threads_are_forgotten))
