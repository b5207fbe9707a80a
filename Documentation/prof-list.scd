prof-list(1)

# NAME

prof-list - list the events that you can open on this machine

# SYNOPSIS

*prof list* [_options_] [*hw*|*sw*|*cache*|*pmu*|*vendor*|*tracepoint*|*metric*|_pattern_]...

*prof list* [_options_] *sdt* _FILE_...

# DESCRIPTION

Tries the events out, and lists those that open. A pattern is part of a name, or
has shell wildcards. Tracepoints are listed for root; if tracefs is not mounted,
prof reads it through a mount that is attached nowhere and ends with prof.
*metric* lists what *prof stat* can derive here, with the formulas.

*sdt* lists the USDT probes of programs and libraries, which are named as in
*prof-probe*(1). Before a path, the word may be left out.

# OPTIONS

*-p*, *--pid* _PID_
	List the USDT probes of all that this process has loaded.

*--raw-dump*
	Print the names alone.

*--no-desc*
	Leave out the descriptions of vendor events, and the formulas of metrics.

*-j*, *--json*
	Print an array of objects with perf's keys: *EventName*, *EventType*, and
	where there is one, *EventAlias* and *BriefDescription*. A metric has
	*MetricName*, *MetricGroup* and *MetricExpr*.

# EVENT SYNTAX

Every command takes these after *-e*, separated by commas.

*cycles*, *page-faults*, *L1-dcache-load-misses*
	The kernel's hardware, software and cache events, by any of perf's names. On
	a processor with several types of core, a hardware event is opened for each
	type, and is shown as one.

*r1c4*
	A raw code, in hexadecimal.

*cpu/event=0x3c,umask=1/*, *msr/tsc/*
	A PMU with terms or an event that it describes in sysfs.

*uncore_imc/cas_count_read/*, *imc/.../*, *uncore_imc\_\*/.../*, *cas_count_read*
	The same on every box of a unit (*uncore_imc_0* and so on), on every PMU that
	a wildcard matches, or on every PMU that has the event. *cpu* stands for
	every type of core.

*br_misp_retired.near_taken*
	A vendor's name, through libpfm4.

*sched:sched_switch*, *sched:\**
	Tracepoints.

*uprobe:malloc*, *uprobe:parse%return*, *uprobe:main.c:80*, *usdt:python:gc\_\_start*, *kprobe:vfs_read*
	Probes, for root. *prof-probe*(1) has their syntax.

*mem:*_ADDRESS_[/_LENGTH_][:*rwx*], *mem:*[_FILE_:]_NAME_[/_LENGTH_][:*rwx*]
	A hardware breakpoint, which needs no root. _NAME_ is a function or a global
	variable of the command or of *-p*: *mem:malloc:x* counts calls, and
	*mem:errors:w* writes. x86 has four.

*duration_time*, *user_time*, *system_time*
	For *prof stat*: the time elapsed, and the command's CPU time, in
	nanoseconds. The last two are not counted in intervals or for other targets.

*{cycles,instructions}*
	A group, which is counted together; one for each type of core or box that its
	events are on. Intel's *topdown-* events get *slots* as their leader.

Any event takes terms between slashes: *period=*_N_, *freq=*_HZ_,
*name=*_TEXT_, and *config=*, *config1=* and *config2=*. *call-graph=no* takes
no stacks for it. *call-graph=fp* takes them by frame pointers, and
*max-stack=*_N_ does that for _N_ frames.

Modifiers follow a colon or the closing slash, as in *cycles:up* and
*minor-faults/period=1/u*:

[[ *u*, *k*, *h*
:[ user space, kernel, hypervisor
|  *p*, *P*
:  more precise, up to three times; as precise as possible. Where the machine
   has less, prof takes that, and says so
|  *S*
:  in a group, only the first event samples, and reads the others
|  *W*
:  split the group if the processor cannot count it at once
|  *D*, *e*
:  pinned; exclusive
|  *G*, *H*, *I*
:  in guests; in the host; not when idle

# EXAMPLES

```
prof list sw
prof list 'sched:*'
prof stat -e '{task-clock,page-faults}:u' -- ./app
prof record -e 'page-faults/period=1,max-stack=4/' -- ./app
```

# SEE ALSO

*prof*(1), *prof-probe*(1), *prof-record*(1), *prof-stat*(1)
