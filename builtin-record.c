#include "builtin.h"

#include "util/cli/recording.h"

#define SETTINGS struct recording_settings

static const struct option_spec options[] = {
	SWITCH('s', "stat", live.sampling.per_thread_counts,
	       "each thread's totals, for `report -T`"),
	SWITCH('n', "no-samples", live.sampling.no_samples, "no samples: with -s, totals alone"),
	SWITCH('d', "data", live.sampling.addresses, "the data address of each sample"),
	SWITCH(0, "phys-data", live.sampling.physical_addresses, "its physical address"),
	SWITCH('W', "weight", live.sampling.weights, "the latency of each memory access"),
	SWITCH(0, "switch-events", live.sampling.context_switches, "context switches too"),
	SWITCH(0, "off-cpu", live.sampling.off_cpu, "time spent waiting too, with its stacks"),
	CUSTOM(0, "off-cpu-thresh", "MS", live.sampling.off_cpu_threshold,
	       option__set_wait_threshold,
	       "in floods, sum only shorter waits (default and most: 10; 0 for none)"),
	SWITCH(0, "heap", live.sampling.heap,
	       "allocations, by a library loaded into the program; with -e or -F, CPU too"),
	SWITCH(0, "args", live.keeps_arguments, "each process's arguments, for `report -s args`"),
	VALUE('k', "clockid", "CLOCK", live.sampling.clock,
	      "the clock for times (default monotonic)"),
	{ 0 },
};

static const struct option_spec perf_options[] = {
	IMPLIED('T', "timestamp timestamp-boundary"),
	IMPLIED('P', "period"),
	IMPLIED('R', "raw-samples"),
	IMPLIED('N', "no-buildid-cache"),
	IMPLIED('B', "no-buildid buildid-all buildid-mmap"),
	IMPLIED(0, "sample-cpu sample-identifier no-bpf-event tail-synthesize aio"),
	LACKED('r', "realtime", "Start prof under chrt, or raise -m to lose less."),
	LACKED(0, "affinity", "Start prof under taskset or numactl."),
	LACKED(0, "threads",
	       "prof already unwinds and writes behind the thread that drains. Raise -m to lose less."),
	LACKED(0, "no-buffering mmap-flush", "prof writes what it has 20 times a second."),
	LACKED(0, "transaction code-page-size data-page-size",
	       "Use perf. `prof mem record` stores addresses, sources and latencies."),
	LACKED(0, "data-mmap sample-mem-info", "-d includes it."),
	LACKED('I', "intr-regs user-regs",
	       "prof stores no registers, except with --call-graph dwarf."),
	LACKED('S', "snapshot aux-sample",
	       "prof records no hardware traces. For a flight recorder, use --overwrite."),
	LACKED(0, "user-callchains kernel-callchains", "Use -g with --all-user or --all-kernel."),
	LACKED(0, "per-thread", "Use -t for single threads, or --no-inherit."),
	LACKED(0, "group", "Write a group as -e '{a,b}'."),
	LACKED(0, "exclude-perf", "Use --filter 'comm != \"prof\"'."),
	LACKED(0, "setup-filter clang-path clang-opt",
	       "prof runs no BPF filters. --filter takes a tracepoint's fields."),
	LACKED(0, "kcore vmlinux",
	       "The kernel's names are stored anyway; `prof archive` adds its code."),
	LACKED(0, "debuginfod", "Set DEBUGINFOD_URLS."),
	LACKED(0, "namespaces", "prof names code in containers without it."),
	LACKED(0, "all-cgroups", "Record one cgroup with -G."),
	LACKED(0, "latency", "Use --off-cpu, then `prof report --wall`."),
	LACKED(0, "running-time", "-s stores those times, and `prof stat -x` shows them."),
	LACKED(0, "strict-freq",
	       "prof says so when it lowers -F, and `prof evlist -F` shows the rate."),
	LACKED(0, "synth num-thread-synthesize proc-map-timeout",
	       "Leave it out: prof always reads the maps of running tasks whole."),
	LACKED(0, "timestamp-filename", "Use -o, or --switch-output for dated files."),
	LACKED(0, "switch-output-event", "Use --switch-output, and send SIGUSR2."),
	LACKED(0, "dry-run", "Record `true` with -o /dev/null."),
	{ 0 },
};

static struct error *set_switch_output(void *field, const char *argument)
{
	return rotation_options__parse(field, argument);
}

static const struct option_spec long_run_options[] = {
	CUSTOM(0, "max-size", "SIZE", recorder.most_bytes, option__set_size,
	       "stop at this size; with --overwrite, keep this much"),
	OPTIONAL(0, "switch-output", "WHEN", recorder.rotation, set_switch_output,
		 "begin a new file at SIGUSR2, or every 30s, 100M and so on"),
	VALUE(0, "switch-max-files", "N", recorder.rotation.most_files,
	      "keep only the latest N files"),
	SWITCH(0, "overwrite", recorder.overwrites,
	       "keep the latest in memory; write it at SIGUSR2 and at the end"),
	{ 0 },
};

static struct error *run(struct invocation *invocation)
{
	SCOPED(recording_settings) settings = { .recorder.compression_level = -1 };

	TRY(invocation__parse(invocation, &settings));
	/* Allocations repeat their stacks, and take a fifth of the room. */
	if (settings.recorder.compression_level < 0)
		settings.recorder.compression_level = settings.live.sampling.heap;
	target__take_command(&settings.live.target, invocation);
	if (!settings.live.sampling.heap)
		target__default_to_system(&settings.live.target);
	return recording__make(&settings, invocation);
}

const struct command cmd_record = {
	.name = "record",
	.summary = "Sample a command, running tasks or the whole system into perf.data",
	.operands = "[--] [command...]",
	.runs_command = true,
	.groups =
		(const struct option_group[]){
			GROUP("Target", target, live.target),
			GROUP("What to record", event, live.events),
			GROUP("What to record", sampling, live.sampling),
			GROUP("What to record", level, live.sampling.levels),
			GROUP("What to record", copying, live.sampling),
			OWN_GROUP("What to record", options),
			GROUP("What to record", heap, live.sampling),
			GROUP("When", run, live.run),
			OWN_GROUP("Output", output_options),
			OWN_GROUP("Long runs", long_run_options),
			OWN_GROUP("perf's", perf_options),
			{ 0 },
		},
	.run = run,
};
