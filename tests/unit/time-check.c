/* Made-up readings of the scheduler's clocks, against made-up samples. */
#include "unit.h"

#include "util/data/coverage.h"
#include "util/live/time-check.h"
#include "util/sampler/cpu-times.h"

#define MS NSEC_PER_MSEC

enum {
	PID = 100,
	CYCLES_PER_NS = 3
};

struct world {
	struct event_table events;
	struct event *sampled, *readings;
	struct observer *check;
	struct strbuf out;
	u64 now_ns, user_ns, system_ns, cycles;
};

static void tell(struct world *world, const struct event *event, u64 item, s32 tid, u64 value)
{
	struct sample sample = { .event = event,
				 .ip = item,
				 .pid = PID,
				 .tid = tid,
				 .time_ns = world->now_ns,
				 .period = value };

	world->check->operations->on_count(world->check, &sample, &world->out);
}

static void take_pass(struct world *world, enum cpu_times_item end)
{
	tell(world, world->readings, CPU_TIMES_PROCESS, PID, world->user_ns + world->system_ns);
	tell(world, world->readings, CPU_TIMES_THREAD, PID, world->user_ns + world->system_ns);
	tell(world, world->readings, CPU_TIMES_USER, PID, world->user_ns);
	tell(world, world->readings, CPU_TIMES_SYSTEM, PID, world->system_ns);
	tell(world, world->readings, CPU_TIMES_CYCLES, 0, world->cycles);
	tell(world, world->readings, end, NO_TASK, 0);
}

/* The process has run for a while already. */
static void world__init(struct world *world, u32 type, u64 config, bool exclude_kernel)
{
	struct perf_event_attr attr = made_up_attr(config, 0);

	*world = (struct world){ .now_ns = NSEC_PER_SEC, .user_ns = 700 * MS };
	attr.type = type;
	attr.freq = true;
	attr.sample_freq = 1000;
	attr.exclude_kernel = exclude_kernel;
	assert_ok(event_table__add_made_up(&world->events, &attr, "sampled", &world->sampled));
	attr = made_up_attr(PERF_COUNT_SW_DUMMY, 0);
	assert_ok(event_table__add_made_up(&world->events, &attr, "readings", &world->readings));
	world->check = time_check__new(&(struct time_check_setup){ .readings = world->readings,
								   .events = &world->events,
								   .event = world->sampled,
								   .wants_kernel = true });
	take_pass(world, CPU_TIMES_START);
}

static void world__exit(struct world *world)
{
	world->check->operations->release(world->check);
	event_table__exit(&world->events);
	strbuf__exit(&world->out);
}

/* Of 100 ms. */
struct stretch {
	u64 user_ms, system_ms;
	u64 cycles;
	u64 nr_samples, period;
	u32 record_type; /* of one that the kernel writes meanwhile, or 0 */
};

static void run_for(struct world *world, struct stretch stretch)
{
	SCOPED(strbuf) record = { 0 };

	world->now_ns += 100 * MS;
	world->user_ns += stretch.user_ms * MS;
	world->system_ns += stretch.system_ms * MS;
	world->cycles += stretch.cycles;
	for (u64 i = 0; i < stretch.nr_samples; i++)
		tell(world, world->sampled, 0, PID, stretch.period);
	if (stretch.record_type) {
		record_builder__add(
			&(struct record_builder){ .out = &record, .event = world->sampled },
			stretch.record_type, 0, (u64[3]){ 0 }, sizeof(u64[3]));
		world->check->operations->on_record(
			world->check,
			&(struct entry){ .record = (struct record *)record.data,
					 .event = world->sampled },
			&world->out);
	}
	take_pass(world, CPU_TIMES_PASS);
}

/* In millions of the event's unit. */
static u64 missing(const struct world *world, enum time_kind kind)
{
	u64 sum = 0;

	records__for_each(record, &world->out, 0) {
		struct coverage_record coverage;

		assert_true(coverage_record__decode(&coverage, world->sampled, record));
		sum += coverage.kind == kind ? coverage.nr_samples * coverage.period : 0;
	}
	return (sum + MS / 2) / MS;
}

static void kernel_time_is_given_in_cycles(void **state)
{
	SCOPED(world) world;

	world__init(&world, PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES, true);
	for (int i = 0; i < 10; i++)
		run_for(&world, (struct stretch){ .user_ms = 40,
						  .system_ms = 60,
						  .cycles = 40 * MS * CYCLES_PER_NS,
						  .nr_samples = 100,
						  .period = 40 * MS * CYCLES_PER_NS / 100 });
	assert_in_range(missing(&world, TIME_IN_KERNEL), 599 * CYCLES_PER_NS, 600 * CYCLES_PER_NS);
}

static void a_changing_clock_speed_is_no_gap(void **state)
{
	SCOPED(world) world;

	world__init(&world, PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES, false);
	for (u64 cycles_per_ns = 5; cycles_per_ns; cycles_per_ns--)
		run_for(&world, (struct stretch){ .user_ms = 100,
						  .cycles = 100 * MS * cycles_per_ns,
						  .nr_samples = 100,
						  .period = MS * cycles_per_ns });
	assert_int_equal(missing(&world, TIME_UNREACHED), 0);
}

/* A thread that keeps its CPU has fewer samples then, but its clock slows as much. */
static void stolen_time_is_no_gap(void **state)
{
	SCOPED(world) world;

	world__init(&world, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK, true);
	for (int i = 0; i < 10; i++)
		run_for(&world, (struct stretch){ .user_ms = 60, .nr_samples = 62, .period = MS });
	assert_int_equal(missing(&world, TIME_IN_KERNEL), 0);
}

static void throttled_and_lost_time_is_not_the_kernels(void **state)
{
	SCOPED(world) world;
	struct stretch stretch = { .user_ms = 90, .system_ms = 10, .nr_samples = 50, .period = MS };

	world__init(&world, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK, true);
	stretch.record_type = PERF_RECORD_THROTTLE;
	run_for(&world, stretch);
	stretch.record_type = PERF_RECORD_LOST;
	run_for(&world, stretch);
	assert_in_range(missing(&world, TIME_IN_KERNEL), 19, 20);
	assert_int_equal(missing(&world, TIME_THROTTLED), 40);
	assert_int_equal(missing(&world, TIME_LOST), 40);
}

RUN_TESTS(TEST(kernel_time_is_given_in_cycles), TEST(a_changing_clock_speed_is_no_gap),
	  TEST(stolen_time_is_no_gap), TEST(throttled_and_lost_time_is_not_the_kernels))
