prof-record(1)

# NAME

prof-record - sample a command, running tasks or the whole system

# SYNOPSIS

*prof record* [_options_] [--] [_command_...]

# DESCRIPTION

Samples events into a perf.data file, which perf 6.1 and later read too. The
file also holds the names of the sampled functions, so it reads the same after
a rebuild or on another machine.

The default event is *cycles*. A machine that cannot count cycles gets
*cpu-clock*; other events that it lacks are left out, with a notice. A user who
may not watch the kernel gets user space alone, and the event is named with *:u*.

Signals go on to the command, and Ctrl-C leaves a whole file. The closing line
gives the size, the samples, the share of CPU time that they cover, the shares
with whole stacks and names, and any loss. Shares are weighted by period.
With *--switch-events* or *--off-cpu* it also counts the run's context switches.

Attaching takes two or three descriptors for each thread and CPU. Past the hard limit on
descriptors, a user who may watch whole CPUs gets that instead, with all other
processes' data left out.

# UNSAMPLED TIME

Samples of cycles or a clock are checked against the CPU time that the scheduler
counted for a command, *-p*, *-t* or *-u*. Time that was paused, or that a
hypervisor stole, is not counted. What the samples miss appears under its
command in every table, graph and export, as one of these:

*[kernel, not visible]*
	You may not sample the kernel. An event that you give *:u* has no such row.

*[too short to sample]*
	Threads or processes ended before their next sample.

*[exiting, not visible]*
	The kernel freed a process's memory after it had removed the events.

*[privileged, not visible]*
	A set-user-ID or otherwise privileged program, and its children.

*[samples lost]*, *[sampling throttled]*, *[not sampled]*
	Samples were lost, held back by the kernel, or missed for another reason.

A row counts the samples that its time would have had. It is left out if it has
less than 2% of the time or five samples. *prof script* and perf show only real
samples.

The totals are the kernel's. Their division among tasks that live for less than
10 ms, or threads for less than 100 ms, is estimated from their lifetimes. Of a
process that no watched parent waits for, the last 10 ms are not counted.

While many tasks are short, prof changes how it samples. If it may watch whole
CPUs it does so, and keeps the target's samples alone. Otherwise, unless *-F* or
*-c* is given, it samples at 10 kHz, with 16 KiB of stack.

A thread's own event is stopped and started at each of its context switches,
which is slow in a virtual machine. So whole CPUs are also watched, if they may
be, while the target switches over 2,000 times a second for each CPU.

# THE HEAP

*--heap* is the one mode that loads code into the program, and prof says so. It
needs no root and no perf events. *prof report --heap* shows the result.

It sees *malloc* and its family, C++'s *new*, Rust's default allocator, and
writable anonymous memory from *mmap* and *mremap*. The allocator may be glibc's,
or jemalloc or tcmalloc as a shared library. Threads, forks and execs are
followed; a forked child starts with an empty heap, as what it inherits stays its
parent's. Stacks begin at the caller of the allocator, and have the frames of
Python, JavaScript and Java. What an interpreter serves from its own pools shows
only as the pools grow: *PYTHONMALLOC=malloc* shows each Python object.

A static, set-user-ID, Go or 32-bit command is refused. If the command starts
such a program, or clears its environment, prof names what it could not see.

The library goes to the program through *LD_PRELOAD*, ahead of what that already
names. Its file is kept in _prof-UID_ under the first of these that is safe and
allows programs: _/var/cache_ for root, *XDG_CACHE_HOME*, _~/.cache_, *TMPDIR*,
_/var/tmp_, _/tmp_ and _/dev/shm_. Remove it whenever no profiled program runs.

Samples pass through 4 MiB of shared memory in each process, so a program that is
killed leaves all of them. If that fills, the program waits for prof. It does not
wait for one that has been stopped or dead for a second, and samples are then lost.

With *-p*, root attaches through probes instead, from Linux 5.17 on. That works for
static and set-user-ID programs too, and loads nothing into them. But each call of
the allocator traps, which costs 1 to 20 µs, so a program that allocates much runs
many times slower. It sees only what is allocated from then on, has no JavaScript
frames, and follows no new children: *--children-too* takes those that run. Before
Linux 6.10, removing the probes takes some seconds.

While recording is paused, allocations are left out, but frees still count. So
*-D* shows what leaks after a program has warmed up. Each file of
*--switch-output* or *--overwrite* also has what is still held from before.

# TARGET

With no command and none of these, the whole system is recorded.

; include target

# WHAT TO RECORD

; include events

; include sampling

*-s*, *--stat*
	Store each thread's totals of the events, for *prof report -T*.

*-n*, *--no-samples*
	Take no samples: with *-s*, store the totals alone.

*-d*, *--data*
	Store the data address of each sample, and the maps of data. Only page faults,
	breakpoints and the processor's events of memory accesses have one, and prof
	says so of any other. See *prof-mem*(1).

*-W*, *--weight*; *--phys-data*
	Store the latency of each memory access; and, as root, its physical address.

*--args*
	Keep each process's arguments, up to 16 KB, for *prof report -s args*. They are
	read within some 50 ms of its exec, so one that ends sooner may lack them. They
	may hold secrets: *prof archive* drops them, unless given *--keep-arguments*.

*--switch-events*
	Store the tasks' context switches. This needs no privilege.

*--off-cpu*
	Record time spent waiting too, with its stacks; it implies *-g*. Each wait
	becomes one sample, weighted by its length, of *offcpu-blocked* or, if the
	thread was preempted, *offcpu-runnable*. The default event is then
	*cpu-clock*, so that all three are in nanoseconds. For a user who may not
	watch the kernel, prof reads blocked threads' stacks every 2 ms: a shorter
	wait keeps its time but may lack its stack.

	A wait also says what it waited on: a futex, with the owner if it is one of
	glibc's mutexes, or a System V semaphore. As root, on Linux 5.17 or later, it
	says who ended it and when: a thread, a timer or an interrupt. The event
	*wakeups* has their stacks; of a thread outside the target, only the kernel's
	part. From Linux 5.19, kernel locks are known too. This needs BPF and the
	monotonic clock, and prof says when it has to do without.

*--off-cpu-thresh* _MS_
	As root on Linux 6.16 or later, floods of short waits are summed. A flood is
	more than 2,000 waits a second on a CPU, and it concerns the threads there
	that have more than 200. Waits of _MS_ or more are still stored one by one.
	The default and the most is 10; *0*, the default with *--switch-events*,
	stores all. A suffix such as *us* gives another unit.

	Each thread's time and count of waits stay exact for every 10 ms. The stacks,
	locks and wakers come from about 250 waits a second on each CPU, picked at
	random in proportion to their lengths, so their shares are unbiased and
	their counts are estimates. The
	summary line says how much of the waiting was summed.

*--heap*
	Sample the program's allocations instead, with their stacks: see *THE HEAP*.
	With *-e*, *-F*, *-c* or *--off-cpu*, the recording holds those samples too.
	It implies *-g*, and *-z* unless that is given as *-z0*.

; include heap-interval

*-k*, *--clockid* _CLOCK_
	The clock for times: *monotonic* (the default), *monotonic_raw*, *realtime*,
	*boottime* or *tai*.

# WHEN

; include run

# OUTPUT

; include output

# LONG RUNS

*--max-size* _SIZE_
	Stop once this much has been written, such as 500M, counting all files. The
	names of functions come on top. A command that still runs is sent SIGTERM.

*--switch-output*[=_WHEN_]
	Complete the file, rename it to _FILE_._YYYYMMDDhhmmsscc_ and begin another:
	at SIGUSR2 or the control command *snapshot*, and also every _WHEN_, which is
	a time (30s, 5m, 1h) or a size (100M, 1G). Each file has its own tasks, maps
	and names, and no sample falls between two. A file outgrows the size until at
	most half of it is the tasks and maps that it begins with.

*--switch-max-files* _N_
	Keep only the latest _N_ of the dated files that this run wrote.

*--overwrite*
	Be a flight recorder: keep only the latest records, in memory: about
	*--max-size* of them, 16M by default. They go to a dated file at each SIGUSR2,
	*snapshot* or time of *--switch-output*, and once more at the end, which
	without *--switch-output* is to _FILE_. Writing them does not clear them, so
	files may overlap. They are lost if prof is killed.

# WHEN THINGS GO WRONG

prof writes what it has 20 times a second. If it is killed, *prof report* reads
the file, says that it was cut short, and takes names from the binaries on the
machine. It reads perf's unfinished files in the same way.

A full disk, a limit on file size or a closed pipe ends the recording with an
error, and the command is sent SIGTERM. What was written can be read, and the
previous recording is still there as _FILE.old_.

A flight recorder whose snapshot fails says so and goes on, with all that it
holds. It writes that snapshot to _prof-snapshot-PID.data_ in *TMPDIR* or _/tmp_
instead; of several failures in a row, only the first. If the snapshot at the
end fails, it goes there too, and prof exits with 1. If that fails as well, the
part that fitted is kept as a dated file.

# WITHOUT PERF EVENTS

; include ptrace

# EXIT STATUS

That of the command, or 128 plus the signal that ended it; 127 or 126 if it
could not be run; 129 for wrong usage; 1 for other errors.

# EXAMPLES

```
prof record -g -- ./app
prof record -e cycles,page-faults -- ./app
prof record --off-cpu -- ./server
prof record --heap -F 999 -- ./server
./app & prof record -g -p $! --duration 10
prof record -g -a --switch-output=1m --switch-max-files 60 -- ./app
```

# SEE ALSO

*prof*(1), *prof-report*(1), *prof-list*(1)
