/* The commands. Each is defined in its own builtin-*.c and listed in perf.c. */
#pragma once

#include "util/cli/options.h"

extern const struct command cmd_record, cmd_report, cmd_stat, cmd_list, cmd_evlist, cmd_annotate,
	cmd_top, cmd_sched, cmd_lock, cmd_trace, cmd_mem, cmd_mem_report, cmd_script, cmd_flame,
	cmd_export, cmd_diff, cmd_archive, cmd_buildid_list, cmd_doctor, cmd_probe, cmd_latency;
