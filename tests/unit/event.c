/* What is read from /proc and /sys, on made-up trees. */
#include "unit.h"

#include "arch/arch.h"
#include "util/base/in-root.h"
#include "util/event/parse.h"
#include "util/stat/counts.h"
#include "util/task/modules.h"
#include "util/task/proc.h"
#include "util/task/synth.h"

static struct task_status status_of(const char *text)
{
	AUTO_FD proc = open(".", O_RDONLY);
	struct task_status status;

	put_file(text, "5/status");
	assert_true(proc__read_status(proc, 5, &status));
	return status;
}

static void status_fields_come_in_any_order(void **state)
{
	struct task_status status = status_of(
		"PPid:\t3\nTracerPid:\t9\nName:\t a\\nPPid:\t8\\\\\nNgid:\t0\nTgid:\t5\n");

	assert_int_equal(status.ppid, 3);
	assert_int_equal(status.tgid, 5);
	assert_string_equal(status.name, " a\nPPid:\t8\\");
	assert_int_equal(status_of("Name:\tx\nTgid:\t5\nPPid:\t5\n").ppid, 0);
}

static void a_long_line_hides_nothing_and_invents_nothing(void **state)
{
	for (int length = 4060; length < 4100; length++) {
		AUTO_FREE char *text =
			format_new("Name:\tx\nGroups:\t%*sPPid:\t666 %*s\nTgid:\t5\nPPid:\t3\n",
				   length, "", 3 * length, "");

		assert_int_equal(status_of(text).ppid, 3);
	}
}

static void a_hundred_thousand_threads_follow_their_leaders(void **state)
{
	enum {
		NR_PROCESSES = 4,
		PER_PROCESS = 25000
	};
	SCOPED(header) header = { 0 };
	SCOPED(strbuf) records = { 0 };
	AUTO(pool) *pool = pool__new();
	AUTO_MAP MAP(s32, u32) last_type = { 0 };
	struct event *event;

	for (int pid = PER_PROCESS; pid <= NR_PROCESSES * PER_PROCESS; pid += PER_PROCESS) {
		AUTO_FREE char *status = format_new("Name:\tleader\nTgid:\t%d\nPPid:\t1\n", pid);

		put_file(status, "%d/status", pid);
		put_file(
			"1000-2000 r-xp 00003000 08:01 0   /a b\\012c\n2000-3000 rw-p 00000000 00:00 0\n",
			"%d/task/%d/maps", pid, pid);
		for (int tid = pid + 1; tid < pid + PER_PROCESS; tid++)
			put_file("worker\n", "%d/task/%d/comm", pid, tid);
		put_file("", "%d/task/7/exited-meanwhile", pid);
	}
	assert_ok(event_table__add(&header.events, &(struct perf_event_attr){ 0 }, &event));
	synth__tasks(&(struct record_builder){ .out = &records, .event = event },
		     &(struct synth_options){ .proc_path = "." }, pool);

	records__for_each(record, &records, 0) {
		struct task_record task = task_record__decode(record);
		u32 *last = map__at(&last_type,
				    record->type == PERF_RECORD_FORK ? task.tid : task.ppid);

		assert_int_equal(*last, record->type == PERF_RECORD_FORK   ? 0
					: record->type == PERF_RECORD_COMM ? PERF_RECORD_FORK
									   : PERF_RECORD_COMM);
		*last = record->type;
		if (record->type == PERF_RECORD_FORK)
			assert_int_equal(task.ppid, task.pid == task.tid ? 1 : task.pid);
		if (record->type == PERF_RECORD_MMAP2)
			assert_string_equal(map_record__decode(record).path, "/a b\nc");
	}
	assert_int_equal(last_type.count, NR_PROCESSES * PER_PROCESS);
}

static void a_module_ends_where_the_next_begins(void **state)
{
	char list[] = "small 12288 0 - Live 0xffffffffc0003000\n"
		      "large 900000 1 small, Live 0xffffffffc0001000 (OE)\n";
	SCOPED(module_watch) watch = { 0 };
	SCOPED(header) header = { 0 };
	SCOPED(strbuf) records = { 0 }, maps = { 0 };
	struct event *event;

	assert_ok(event_table__add(&header.events, &(struct perf_event_attr){ 0 }, &event));
	module_watch__read_list(&watch, list,
				&(struct record_builder){ .out = &records, .event = event });
	records__for_each(record, &records, 0) {
		struct map_record map = map_record__decode(record);

		strbuf__printf(&maps, "%s %" PRIu64 " ", map.path, map.length);
	}
	assert_string_equal(strbuf__str(&maps), "[large] 8192 [small] 12288 ");
}

/* 0 if it did not open. */
static ino_t inode_of(int opened)
{
	AUTO_FD fd = opened;
	struct stat status;

	return fd >= 0 && fstat(fd, &status) == 0 ? status.st_ino : 0;
}

static void links_stay_within_a_root_without_openat2(void **state)
{
	static const struct {
		const char *path;
		int flags;
		const char *leads_to;
	} lookups[] = {
		{ .path = "/tmp/map", .leads_to = "root/var/tmp/map" },
		{ .path = "/tmp", .flags = O_DIRECTORY, .leads_to = "root/var/tmp" },
		{ .path = "/tmp", .flags = O_NOFOLLOW, .leads_to = "root/tmp" },
		{ .path = "/tmp/..//./tmp/map", .leads_to = "root/var/tmp/map" },
		{ .path = "/var/up/tmp/map", .leads_to = "root/var/tmp/map" },
		{ .path = "../..", .leads_to = "root" },
		{ .path = "/var/up/outside", .leads_to = "nothing" },
		{ .path = "/loop", .leads_to = "nothing" },
		{ .path = "/tmp/map", .flags = O_DIRECTORY, .leads_to = "nothing" },
	};

	put_file("", "root/var/tmp/map");
	put_file("", "outside");
	assert_false(symlink("/var/tmp", "root/tmp") || symlink("../..", "root/var/up") ||
		     symlink("loop", "root/loop"));

	AUTO_FD root = open("root", O_PATH);

	array__for_each(lookup, lookups)
		assert_int_equal(
			inode_of(file__walk_in_root(root, lookup->path, O_PATH | lookup->flags)),
			inode_of(open(lookup->leads_to, O_PATH | O_NOFOLLOW)));
}

static void make_hybrid_machine(void)
{
	static const char *const files[][2] = {
		{ "cpu_atom/type", "10" },
		{ "cpu_atom/cpus", "4-7" },
		{ "cpu_core/type", "4" },
		{ "cpu_core/cpus", "0-3" },
		{ "cpu_core/format/event", "config:0-7,32-35" },
		{ "cpu_core/format/edge", "config:18" },
		{ "cpu_core/format/ldlat", "config1:0-15" },
		{ "cpu_core/events/mem-loads", "event=0xcd,ldlat=3" },
	};

	array__for_each(file, files)
		put_file((*file)[1], "bus/event_source/devices/%s", (*file)[0]);
	setenv("SYSFS_PATH", ".", true);
}

static void a_plain_event_covers_every_type_of_core(void **state)
{
	SCOPED(evlist) list = { 0 };

	make_hybrid_machine();
	assert_ok(evlist__parse(&list, "cycles:u,cs,{instructions,faults}"));
	assert_int_equal(list.count, 7);
	assert_string_equal(list.data[0]->name, "cpu_atom/cycles/u");
	assert_string_equal(list.data[1]->shared_name, "cycles:u");
	assert_int_equal(list.data[0]->attr.config, 10ULL << 32);
	assert_int_equal(list.data[1]->attr.config, 4ULL << 32);
	assert_int_equal(list.data[0]->pmu->cpus.data[0], 4);
	assert_null(list.data[2]->pmu);
	assert_ptr_equal(list.data[6]->leader, list.data[5]);
	assert_string_equal(list.data[6]->pmu->name, "cpu_core");
}

static void terms_go_into_the_bits_that_sysfs_gives(void **state)
{
	SCOPED(evlist) list = { 0 };

	make_hybrid_machine();
	assert_ok(evlist__parse(
		&list,
		"cpu_core/event=0xa3c,edge/pp,cpu_core/mem-loads,ldlat=30/,cpu_core/r1c4/,cpu_atom/LLC-load-misses/"));
	assert_int_equal(list.data[0]->attr.config, 0xa0004003c);
	assert_int_equal(list.data[0]->attr.precise_ip, 2);
	assert_int_equal(list.data[1]->attr.config, 0xcd);
	assert_int_equal(list.data[1]->attr.config1, 30);
	assert_int_equal(list.data[2]->attr.type, 4);
	assert_int_equal(list.data[2]->attr.config, 0x1c4);
	assert_int_equal(list.data[3]->attr.config, 0xa00010002);
	assert_fails(evlist__parse(&list, "cpu_core/event=0x1000/"));
}

static void vendor_names_are_encoded(void **state)
{
	SCOPED(evlist) list = { 0 };

	if (arch__host() != &arch_x86_64)
		skip();
	setenv("LIBPFM_FORCE_PMU", "skl", true);
	assert_ok(evlist__parse(&list, "br_misp_retired.near_taken:u"));
	assert_int_equal(list.data[0]->attr.config & 0xffff, 0x20c5);
	assert_true(list.data[0]->attr.exclude_kernel);
}

static void a_count_that_took_turns_is_scaled(void **state)
{
	assert_int_equal(count__scaled((struct count){ .value = BIT(60),
						       .enabled_ns = 4000000000,
						       .running_ns = 1000000000 }),
			 BIT(62));
	assert_int_equal(
		count__scaled((struct count){ .value = 7, .enabled_ns = 10, .running_ns = 10 }), 7);
}

RUN_TESTS(TEST_IN_FOLDER(status_fields_come_in_any_order),
	  TEST_IN_FOLDER(a_long_line_hides_nothing_and_invents_nothing),
	  TEST_IN_FOLDER(a_hundred_thousand_threads_follow_their_leaders),
	  TEST(a_module_ends_where_the_next_begins),
	  TEST_IN_FOLDER(links_stay_within_a_root_without_openat2),
	  TEST_IN_FOLDER(a_plain_event_covers_every_type_of_core),
	  TEST_IN_FOLDER(terms_go_into_the_bits_that_sysfs_gives), TEST(vendor_names_are_encoded),
	  TEST(a_count_that_took_turns_is_scaled))
