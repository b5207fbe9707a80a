prof-latency(1)

# NAME

prof-latency - count and time the calls of functions, and see what the slow ones do

# SYNOPSIS

*prof latency* [_options_] [_file_:]_function_... -- _command_...++
*prof latency* [_options_] [_file_:]_function_... *-p* _pid_

# DESCRIPTION

Counts every call of the functions, and times it from entry to return, waits
included. It prints the calls, their total time, the median, the 99th
percentile, the longest, and a histogram. Percentiles are within 1%. The command's
exit status is passed on.

Functions are named as in *prof-probe*(1), and are looked for in the program and
its libraries. Give a _file_ for a library that is loaded later, or for a
program that the command starts. A name that stands for several functions, such
as overloads, has one row for them all.

*Recursion*
	Each call has its own time. The total counts no time twice.

*Exceptions, panics and longjmp*
	A call that is left in this way, or still runs at the end, is counted but has no
	time. prof says how many there were.

*Threads and goroutines*
	A call may return on another thread than it began on.

*Tail calls*
	A function that ends by jumping to another is timed until that one returns. If
	the jump goes through a pointer, the time ends there, and prof says so.

*Inlining*
	Calls that the compiler has inlined cannot be seen. prof says when debug info
	shows such copies.

prof probes a function's own returns. It never changes a return address, as the
kernel's return probes do, so stacks, exceptions and Go's runtime work as ever.
Nothing is left behind, also if prof is killed.

# ROOT AND OTHER USERS

Root gets uprobes, whose hits are added up in the kernel, for any number of
functions and in all children. Before Linux 5.15, or without BPF, each hit goes
through prof instead.

Other users get the processor's breakpoints, of which x86 has four. A function
takes one for its entry and one for each return or tail jump, so x86 has room for
two simple functions, or for one with three returns. prof says what does not fit.
Breakpoints follow threads and forks, but not a child that starts the program
anew. prof traces a command until it has mapped the functions' files, so as to miss
no call. If it loads one only after it has slept or is well under way, the first
milliseconds are missed, and prof says so.

# THE PROBES' COST

*Probe cost* is what the probes add to a call, as measured on this machine before
the run: from under 2 to about 10 microseconds in a virtual machine. Up to about
half of it is in the times, as is the whole cost of any probed calls within a call.
prof subtracts nothing. For functions that take only a few microseconds, trust the
counts, and use *prof record* for the time.

On x86 a uprobe is cheap on a push or a jump, and several times as dear elsewhere.
prof moves its probes to those where only a few trivial instructions lie between.
A return that follows a call, a loop or an access to the heap stays dear, and
costs more than a return probe would.

# THE SLOW CALLS

With *--slower-than*, prof also writes a profile of what threads did during the
slow calls alone, on and off the CPU, with whole stacks. It is like one from
*prof record --off-cpu*, but *report*, *flame*, *export* and *diff* take it with *--wall*
by default. To see how the slow calls differ from the rest, compare it with the
profile of *--slower-than 0*.

prof says how much of the slow calls' time the profile has. A goroutine that is
parked has no thread, so that time is missing.

The whole run is recorded in memory until the end, which takes about 3 MB for a
minute of a busy thread. Of each function, at least the slowest 500,000 calls are
kept.

# OPTIONS

*-j*, *--json*
	Print an array with an object for each function: *function*, *calls*,
	*total_ns*, *p50_ns*, *p99_ns* and *max_ns*. The last three are null if no call
	has a time. The command's own output goes to standard error.

*-q*, *--quiet*
	Print no advice.

*--slower-than* _TIME_ | *p*_N_
	Profile the calls that take at least this long, such as *10ms*, or those above
	a percentile of each function's calls, such as *p99* or *p99.9*.

*-o*, *--output* _FILE_
	Where that profile goes. The default is _perf.data_.

*-F*, *--freq* _HZ_
	Its samples of running threads a second, 999 by default. Raise it if the slow
	calls add up to less than a tenth of a second.

*-g*, *--call-graph* _METHOD_; *-m*, *--mmap-pages* _PAGES_|_SIZE_; *--jit*
	As in *prof-record*(1). The profile always has stacks.

; include target

; include run

# EXAMPLES

```
prof latency handle_request -- ./server
prof latency -p 1234 --duration 10 'Store::fetch' libc:fsync
prof latency --json main.serve -- ./service | jq '.[].p99_ns'
prof latency handle_request --slower-than p99 -p 1234
prof flame
```

# SEE ALSO

*prof*(1), *prof-probe*(1), *prof-record*(1), *prof-report*(1), *prof-trace*(1)
