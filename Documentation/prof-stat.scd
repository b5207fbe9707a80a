prof-stat(1)

# NAME

prof-stat - count events for a command, running tasks or the whole system

# SYNOPSIS

*prof stat* [_options_] [--] [_command_...]

# DESCRIPTION

Counts events and prints their totals on stderr, with derived figures such as
CPUs utilized, instructions per cycle and miss rates. A counter that had to take
turns with others is scaled up, and marked with the share of time that it ran.
An event that the machine lacks is shown as not supported. The exit status is
the command's.

By default it counts CPU time, context switches, migrations, page faults,
cycles, instructions, branches and branch misses. On Intel's cores since Ice
Lake and Tremont it adds what *--topdown* shows, for which they have counters
to spare.

An uncore event, such as *power/energy-pkg/*, is always counted for the whole
system, and added up over the boxes of its unit. If there are no other events,
*-a* is implied.

# TARGET

With no command and none of these, the whole system is counted.

; include target

# COUNTING

; include events

*-d*, *--detailed*
	Add events of the data caches; twice for the instruction cache and the
	TLBs; three times for prefetches.

*--topdown*; *--td-level* _N_
	Show which share of the processor's issue slots did useful work
	(*tma_retiring*), was thrown away (*tma_bad_speculation*), or stayed empty
	for want of instructions (*tma_frontend_bound*) or of data and execution
	units (*tma_backend_bound*). Level 2 splits each in two; _N_ = 1 leaves it
	out. prof uses the events that the kernel names in sysfs:

[[ Processor
:[ Levels
|  Intel Sapphire Rapids, Alder Lake's large cores, and later
:  1 and 2
|  Intel Ice Lake, Tremont, and later small cores
:  1
|  Intel Sandy Bridge to Skylake
:  1; with two threads on a core, only with *-a*
|  Armv8.4 and later, such as Graviton 3
:  1
|  AMD, Apple
:  none

*-M*, *--metrics* _NAMES_
	Count the events that these metrics need. *prof list metric* shows each
	one's formula. *TopdownL1* and *TopdownL2* name whole levels. A metric is
	shown whenever its events are counted, with or without *-M*.

*-n*, *--null*
	Count nothing, and only time the command.

*--all-user*, *--all-kernel*
	Give every event the modifier *:u*, or *:k*.

*-A*, *--no-aggr*
	Show each CPU apart. It needs *-a* or *-C*, as the next four do.

*--per-core*, *--per-die*, *--per-socket*, *--per-node*
	Show each of these apart, named like S0-D0-C1 or N0, with the number of its
	CPUs or uncore boxes that counted the event.

*--per-thread*
	Show each running thread apart. Threads that start later are not counted;
	for those, use *prof record -s -n*.

# WHEN

; include run

*--timeout* _MS_
	The same as *--duration*, in milliseconds.

*-I*, *--interval-print* _MS_; *--interval-count* _N_
	Print the counts of each interval; stop after _N_ of them.

*-r*, *--repeat* _N_
	Run the command _N_ times, or with 0 until Ctrl-C. Show the mean, and its
	standard error in percent.

*--pre* _COMMAND_; *--post* _COMMAND_
	Run a shell command before or after each run, without counting it. If it
	fails, prof shows the runs so far and exits with 1.

*-S*, *--sync*
	Write out the page cache before each run.

# OUTPUT

*-x*, *--field-separator* _TEXT_
	Print CSV in perf's columns: [time,] [place,] [CPUs,] value, unit,
	event, [spread,] running time, share running, derived figure, its unit. The
	place is a CPU, thread, core and so on; a sum over CPUs says how many. A second
	figure of one event has a line of its own, with the event's fields empty.

*-j*, *--json-output*
	Print one JSON object on each line, with perf's keys. Values are numbers, or
	null where there is none. A second figure of one event has an object of its
	own, with no *event*.

*--summary*
	Print the totals after the intervals of *-I*. In CSV their time is *summary*.

*--table*
	List how long each run of *-r* took.

*--hide-zero-events*
	Leave out counts of 0.

*--no-big-num*
	Do not group digits. By default they are grouped if the locale does that.

*-o*, *--output* _FILE_; *--append*; *--log-fd* _N_
	Print to a file; add to it; print to an open descriptor. A _FILE_ that is a
	recording is refused.

# EXAMPLES

```
prof stat -- ./app
prof stat -r 3 --pre 'rm -f cache' -- ./app
prof stat -x, -e duration_time,page-faults -- ./app
prof stat -a --per-core -e context-switches -I 100 -- ./app
```

# SEE ALSO

*prof*(1), *prof-list*(1)
