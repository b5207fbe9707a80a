prof-sched(1)

# NAME

prof-sched - see where threads wait, and why

# SYNOPSIS

*prof sched record* [_options_] [--] [_command_...]++
*prof sched timehist* [_options_]++
*prof sched latency* [_options_]++
*prof sched map* [_options_]

# DESCRIPTION

*record* stores context switches. *timehist* lists each stay on a CPU,
*latency* shows how long tasks waited for one, and *map* shows what ran where.
They also read the files of *perf sched record*, and any recording that was made
with *--switch-events* or *--off-cpu*. Root's *--off-cpu* has the wakeups too, but
lacks the switches of floods. For waiting time by stack, use *prof report --off-cpu*.
*prof sched script* is *prof script*.

A time is billed to a task only if both its ends were seen for that task. One
that the recording cannot tell is shown as *?*, or as null in JSON: across lost
records, when the kernel did not report the task's arrival or departure, or when
a delay's wakeup was not recorded. A time that began before the recording is *0.000*, as
in perf, and is null in JSON too. A thread id that is used again is a new task.

# RECORD

As root, the scheduler's tracepoints are recorded on all CPUs, whatever the
target: the task that wakes yours, or holds its CPU, can be any. A command or
*-p* then only sets how long to record. Narrow the views with their filters.
In a container, tasks have the ids that they have there; those outside it have
the host's.

Without the privilege for tracepoints, only the target's own switches are
recorded. Run and wait times are as exact, and so is the delay after a
preemption. Wakers, wakeup delays, priorities and the kind of sleep are unknown.
With *-g*, *prof report --off-cpu* shows the stacks of such a recording.

; include target

*-g*, *--call-graph* _METHOD_; *-m*, *--mmap-pages* _PAGES_|_SIZE_
	Store the stack at each switch and wakeup, and set the kernel's buffer for each CPU, as
	in *prof-record*(1).

*--jit*
	Have runtimes write the names of their generated code, as in
	*prof-runtimes*(1).

; include run

; include output

# INPUT AND FILTERS

; include input

*-p*, *--pid* _PIDS_; *-t*, *--tid* _TIDS_; *-c*, *--comms* _NAMES_
	Show only these processes, threads or commands. In *latency*, *-p* is
	*--pids*, as in perf.

*-C*, *--cpu* _CPUS_; *--time* _RANGE_
	Show only the switches on these CPUs, or from _START_,_END_ in seconds, or
	in part of the recording, such as *10%-30%*. A stay that crosses the edge of
	a range counts for its part within.

# TIMEHIST

There is one row each time a task leaves a CPU. Its times are in milliseconds:

|[ *wait time*
:[ From leaving a CPU the time before to getting this one.
|  *sch delay*
:  The part of that wait in which it was ready: since its wakeup, or all of it after a preemption.
|  *run time*
:  From getting the CPU to leaving it.

*-s*, *--summary*; *-S*, *--with-summary*
	Show each task's parent and totals instead of the rows, or after them.

*--tree*
	Make the summary a process tree, with each task's run time and the sum over
	all that it started. JSON has each task's *parent* instead.

*-w*, *--wakeups*; *-M*, *--migrations*
	Add a row for each wakeup or migration, under the task that caused it, and
	with the waker's stack if stacks were recorded. A timer's or device's wakeup is
	under whichever task the interrupt came upon; after *prof record --off-cpu*, it
	is under *[timer]* or the like.

*-V*, *--cpu-visual*
	Mark the row's CPU with *s* for a switch, *i* for idle or *m* for a migration.

*-n*, *--next*
	Name the task that got the CPU.

*--state*
	Show the state that the task left in: *R* ready, *S* asleep, *D*
	uninterruptible, *I* idle, *T* stopped, *X* or *Z* exited. The summary then
	divides the waits by state. Without tracepoints every sleep is *?*, and is
	totalled as *sleep*.

*--show-prio*
	Show the kernel's priority, where 120 is nice 0.

*-P*, *--pre-migrations*
	Show the part of the delay that was spent on another CPU's queue.

*-I*, *--idle-hist*
	Show only idle time, and total it by the stack at which each CPU went idle.

*-g*, *--call-graph*; *--max-stack* _N_
	Show five frames of recorded stacks, unless *--no-call-graph* is given: the
	kernel's innermost, then the program's. *--max-stack* shows the innermost _N_
	instead, and JSON has the innermost five.

*-j*, *--json*
	Print an object on each line, with times in nanoseconds. Its *type* is
	*switch*, *wakeup*, *migration* or *summary*.

; include symbols

# LATENCY

Each row has a task's run time, the number of its delays, and their average,
maximum, median, 99th percentile and total. The percentiles are within 1%. Below
the table are the five worst delays, each with the three tasks that held its CPU
longest, as far as the last 256 stays on that CPU go back.

*-s*, *--sort* _KEYS_
	Any of *total*, *avg*, *max*, *median*, *p99*, *switch*, *runtime* and *pid*,
	largest first. The default is *avg,max,switch,runtime*. A starved task stands
	out by *total*.

*-p*, *--pids*
	Give each thread a row. By default, tasks of one name share one.

*-H*, *--histogram*
	Add a histogram of all the delays.

*--CPU* _CPUS_
	The same as *--cpu*.

*-j*, *--json*
	Print each row as an object on a line.

# MAP

There is one line for each switch and one column for each CPU. A task gets a
two-letter name, which is explained when it appears or is renamed. A star marks the CPU that switched, a dot
an idle one, and a dash a task that is filtered out or was not recorded.

*--compact*
	Give a CPU its column only once it switches, and name it on each line.

*--cpus* _CPUS_; *--task-name* _NAMES_
	The same as *--cpu* and *--comms*.

# EXAMPLES

```
prof sched record -g -- ./server
prof sched latency -s total
prof sched timehist -w --state -c server
prof sched timehist --tree
prof sched map --compact
```

# SEE ALSO

*prof*(1), *prof-record*(1), *prof-report*(1)
