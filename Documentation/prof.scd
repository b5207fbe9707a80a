prof(1)

# NAME

prof - a profiler for Linux that speaks perf's language

# SYNOPSIS

*prof* [*--no-pager*] _COMMAND_ [_options_]

*prof help* [_COMMAND_]

*prof --version*

# DESCRIPTION

prof samples programs and shows where their time went. It takes perf's commands
and options, reads perf's recordings, and writes recordings that perf 6.1 and
later read. A command or option of perf's that it lacks is refused, with what to
use instead. One that asks for what prof does anyway is accepted, and listed at
the end of *-h*.

*prof* _COMMAND_ *-h* lists a command's options, and *prof help* _COMMAND_ shows
its page.

# COMMANDS

*prof-record*(1)
	Sample a command, running tasks or the whole system into _perf.data_.

*prof-report*(1)
	Show where the time went.

*prof-top*(1)
	Watch a live profile.

*prof-annotate*(1)
	Show where within functions the samples fell.

*prof-stat*(1)
	Count events.

*prof-sched*(1)
	See where threads wait, and why.

*prof-trace*(1)
	Show system calls with their arguments and times, or sum them up.

*prof-latency*(1)
	Count and time the calls of functions, and see what the slow ones do.

*prof-lock*(1)
	See which locks are contended, and what their holders do.

*prof-mem*(1)
	See which data is accessed, and how long that takes.

*prof-probe*(1)
	Make events of functions, source lines and USDT probes.

*prof-script*(1)
	Print the samples one by one, in time order.

*prof-flame*(1)
	Make a flame graph page.

*prof-export*(1)
	Convert a recording for another tool.

*prof-diff*(1)
	Compare recordings, and tell changes from noise.

*prof-archive*(1)
	Copy a recording with the lines and code that it needs elsewhere.

*prof-buildid-list*(1)
	List a recording's objects, and what was found for each.

*prof-list*(1)
	List the events that you can open on this machine.

*prof-evlist*(1)
	List the events of a recording.

*prof-doctor*(1)
	Tell what this machine lets you profile.

*prof-runtimes*(1) tells how Python, JavaScript, Java and .NET code is named.

# OUTPUT FILES

Every command checks its output before it runs a command or reads a recording.

Only *record*, *sched record* and *archive* replace a recording, and they keep it
as _FILE.old_. They leave alone one that a concurrent run writes, and take the
name _FILE-2_, _FILE-3_ and so on. Other commands refuse an output that is a
recording, or that they may not read to find out.

Root follows no symbolic link of another user, anywhere in an output's path, and
writes to no FIFO or device that another user made. Those of the user who ran
sudo are trusted. Other users refuse them in sticky folders such as _/tmp_.

FIFOs, devices and _/dev/fd/N_ are written directly, as is the file of *stat -o*.
Other outputs take the place of the name, even if it is a link to a file.

# ENVIRONMENT

*PROF_WORKERS*
	The number of threads that read a recording or finish live samples, at most 32. The default is one
	for each CPU that prof may run on. The output does not depend on it.

*PERF_PAGER*, *PAGER*
	The pager for text on a terminal, *less* by default. An empty value turns
	it off, as *--no-pager* does.

*LIBBPF_LOG_LEVEL*
	If it is set, libbpf tells why the kernel refuses a BPF program.

*NO_COLOR*
	If it is not empty, no colour is used.

*DEBUGINFOD_URLS*, *DEBUGINFOD_TIMEOUT*
	Servers to ask for debug info, and how long to wait for them. Without the
	first, prof does not use the network.

*SUDO_UID*, *SUDO_GID*
	Under sudo, the files that prof writes go to this user.

*TMPDIR*
	Where a flight recorder's snapshot goes if it cannot be written to its folder.

*SYSFS_PATH*
	Where to look for PMUs and CPUs in place of _/sys_.

# FILES

_perf.data_, _perf.data.old_
	The default recording, and the one before it.

_/usr/lib/debug_, _~/.debug_
	Searched for debug info. The second is perf's cache; prof never writes to it.

_/tmp/perf-PID.map_
	The names of a process's JIT code.

# EXIT STATUS

0 on success, 129 for wrong usage, and 1 for other errors. *record* and *stat*
pass on the status of the command that they ran. *diff --fail-above* exits with
3 on a regression.

# EXAMPLES

```
prof record -g -- ./app
prof report
```

# SEE ALSO

*perf*(1), *perf_event_open*(2)
