prof-trace(1)

# NAME

prof-trace - show system calls with their arguments and times, or sum them up

# SYNOPSIS

*prof trace* [_options_] [--] [_command_...]++
*prof trace record* [_options_] [--] [_command_...]++
*prof trace* [_options_] *-i* _FILE_

# DESCRIPTION

*trace* prints a line for each system call when it returns: its start in
milliseconds, its duration, the thread, the arguments and the result. It never
stops the program. It needs root, or CAP_BPF and CAP_PERFMON.

```
0.485 ( 0.004 ms): cat/812 openat(dfd: AT_FDCWD, filename: "a", flags: O_RDONLY) = 3</tmp/a>
0.524 ( 0.002 ms): cat/812 read(fd: 3</tmp/a>, buf: 0x7f4c1e2ff000, count: 131072) = 6
0.561 ( 0.003 ms): cat/812 openat(dfd: AT_FDCWD, filename: "b", flags: O_RDONLY) = -1 ENOENT (No such file or directory)
```

Names and parameters are the kernel's, for x86-64, 32-bit x86 and arm64. Paths,
a new program's arguments, socket addresses and timeouts are copied during the
call, up to 1 KB each. A descriptor has what it was open to at that instant: a
path from the process's own root, a pipe, or a connection's two ends. The data
that is read or written is never copied.

A duration after *>* is only a part. Either the call began before the tracing
did, and what it refers to is read at its end; or it had not returned when the
tracing ended or its thread was killed, and its result is *?*. To see where a
process hangs, attach and press Ctrl-C.

*trace record* stores the calls as a profile whose weight is their time.
*trace -i* prints them, *prof report -s syscall*, *errno* or *path* ranks them, and with
*-g* *prof flame* draws them under their callers. *trace -i* also reads what
*perf trace record* makes. A recording holds paths and programs' arguments, which
may be secret.

# THE SUMMARY

For each thread, the one with the most calls first, it has each call's count,
errors by errno, total time, median, 99th percentile and longest. Counts, totals
and the longest are exact, and percentiles are within 1%. The kernel adds them
up, so nothing is lost however fast the calls come, even if lines are.

As in strace, *exit* and *exit_group* are not counted, and neither are calls
that did not return. Their number and time are shown beside the row.

# WHAT TO TRACE

These are for *record* too. With no target, the whole system is traced.

; include target

*-e*, *--event* _CALLS_; *--expr* _CALLS_
	Only these calls: names and patterns, such as 'open\*,close', or *file* for
	all that take a path. A *!* leaves out the call after it, or at the start all
	of the list. Any other item is an event, such as a tracepoint or a probe (see
	*prof-list*(1)), which gets its own lines between the calls. If there are
	only events, no calls are shown.

*--filter* _FILTER_
	A filter for the tracepoints just named.

*-F*, *--pf* *maj*|*min*|*all*
	Page faults, as events with their addresses.

*--syscalls*
	All calls, even if only events are named.

*--duration* _MS_
	Only calls that take longer. It applies to the summary too.

*--failure*
	Only calls that fail, likewise.

*-g*, *--call-graph* _METHOD_; *-m*, *--mmap-pages* _PAGES_|_SIZE_; *--jit*
	As in *prof-record*(1). *-g* adds each call's whole stack, with the frames of
	Python, JavaScript and Java. An exec has it on a line before its own, as it
	is gone afterwards.

*--no-bpf*
	Use the tracepoints of raw_syscalls, as perf does, and as prof does by itself
	before Linux 5.17 or without BTF. Paths are then addresses and descriptors
	numbers, the summary lacks what is lost, and *record* stores all calls, for
	*trace -i* alone.

*-D*, *--delay* _MS_; *--control* _SPEC_
	Start late, and pause and resume, as in *prof-record*(1).

# OUTPUT

*-s*, *--summary*
	Print only the summary.

*-S*, *--with-summary*
	Print the lines, and then the summary.

*--summary-mode* *thread*|*process*|*total*
	What gets a table of its own. The default is each thread.

*-j*, *--json*
	Print an object on each line. Its *type* is *syscall*, *event* or *lost*. A
	call has *time_ns*, *comm*, *pid*, *tid*, *cpu*, *syscall*, *args*, *result*,
	*duration_ns*, and where they apply *errno*, *result_path*, *began_earlier*,
	*unfinished* and *stack*. In *args*, a descriptor *fd* also has *fd_path*. An
	event has *event* and *fields*.

	The summary is an array of objects with *pid*, *tid*, *comm*, *syscall*,
	*calls*, *errors*, *errnos*, *total_ns*, *p50_ns*, *p99_ns*, *max_ns*,
	*unfinished* and *unfinished_ns*.

*-o*, *--output* _FILE_
	Write there, or with - to standard output. The default is standard error,
	and with *-i* standard output. For *record* it names the recording.

*-T*, *--time*
	Show the monotonic clock's time, not that since the start.

*--show-cpu*
	Show the CPU that each call ended on.

*--max-events* _N_
	Stop after _N_ lines.

*--max-stack* _N_
	Print at most _N_ frames of each stack. It implies *-g*.

*--filter-pids* _PIDS_
	Leave these processes out, such as the terminal that shows the lines.

*-i*, *--input* _FILE_; *-f*, *--force*
	Read a recording, as in *prof-report*(1). *-e*, *--duration*, *--failure*,
	*-p*, *-t* and *-C* choose among its calls. Outside *record*, *--no-inherit*
	has no letter.

*-z*, *--compression-level*[=_N_]
	For *record*: compress with zstd.

*-q*, *--quiet*
	Print no advice.

; include symbols

# LIMITS

Lines that come faster than they can be written are lost, and a line says how
many. With *-g* that can happen in any burst of thousands of calls. Java's frames
are read a moment after the call, so those that end with the JVM lack them.

While prof runs, every system call on the machine passes through its BPF
programs. Calls that the vDSO answers and the operations of io_uring are no
system calls. Those of x32 and 32-bit Arm programs, and any that are newer than
prof, go by their numbers.

# EXAMPLES

```
prof trace -s -- make
prof trace -e file --failure -- ./app
prof trace -g --duration 10 -p 1234
prof trace -e 'fsync,uprobe:./db:commit' -- ./db
prof trace record -g -e '!futex,epoll_wait' -p 1234 -- sleep 10
prof report -s syscall,path --no-children -g none
prof flame
```

# SEE ALSO

*prof*(1), *prof-record*(1), *prof-report*(1), *prof-list*(1), *strace*(1)
