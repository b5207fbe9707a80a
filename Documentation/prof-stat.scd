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

# TARGET

; include target

# COUNTING

; include events

*-d*, *--detailed*
	Add events of the data caches; twice for the instruction cache and the
	TLBs; three times for prefetches.

*-n*, *--null*
	Count nothing, and only time the command.

*-r*, *--repeat* _N_
	Run the command _N_ times. Show the mean, and its standard error in percent.

*-I*, *--interval-print* _MS_; *--interval-count* _N_
	Print the counts of each interval; stop after _N_ of them.

*--timeout* _MS_
	Stop after this long.

*-A*, *--no-aggr*
	Show each CPU apart.

*--per-thread*
	Show each running thread apart. Threads that start later are not counted;
	for those, use *prof record -s -n*.

*-x*, *--field-separator* _TEXT_
	Print CSV in perf's columns: [time,] [CPU or thread,] value, unit,
	event, [spread,] running time, share running, derived figure, its unit.

*-j*, *--json-output*
	Print one JSON object on each line, with perf's keys. Values are numbers, or
	null where there is none.

*-o*, *--output* _FILE_; *--append*
	Print to a file; add to it.

# WHEN

; include run

# SEE ALSO

*prof*(1), *prof-list*(1)
