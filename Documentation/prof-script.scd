prof-script(1)

# NAME

prof-script - print the samples one by one, in time order

# SYNOPSIS

*prof script* [_options_]

# DESCRIPTION

Prints each sample in the text format of *perf script*, so that tools written
for that read it unchanged, or as JSON Lines. A recording on standard input is
printed as it arrives, and prof ends quietly when its reader does.

Python's frames are printed as the other views show them, without the
interpreter's, and with the source file as their *dso* unless its path has a
space. *--frames all* prints every frame that was recorded.

There is no built-in Perl or Python: pipe *--json* into a program instead.

# INPUT

; include input

; include symbols

# OUTPUT

*-F*, *--fields* _FIELDS_
	Any of *comm*, *pid*, *tid*, *cpu*, *tod* (the local date and time of day),
	*time*, *period*, *event*, *trace* (a
	tracepoint's payload, or what a wait was on and who ended it), *addr*, *data_src*, *weight*, *ip*, *sym*, *symoff*,
	*dso*, *srcline*, *brstack* and *phys_addr*. They are printed in that order, and left out
	for an event that lacks them. +_FIELD_ and -_FIELD_ change the default,
	which is *comm,tid,cpu,time,period,event,ip,sym,symoff,dso*. A tracepoint
	has *trace* instead of *period*, and addresses only if it has stacks.
	After *hw:*, *sw:*, *trace:* or *raw:*, the list is for that type of event;
	frames are written alike for all.

*--ns*
	Print times to the nanosecond.

*--reltime*; *--deltatime*
	Print times since the first line that is shown; or since the line before.
	*--time* still takes them as recorded.

*--full-source-path*
	Print the whole path in *srcline*.

*-j*, *--json*
	Print an object on each line. See *JSON* below.

*-G*, *--hide-call-graph*
	Print each sample's own frame, on its line, instead of its stack.

*--max-stack* _N_
	Print only the innermost _N_ frames. There is no limit by default, where perf
	stops at 127.

*--inline*
	Print inlined functions as frames. That is the default where there is debug
	info, and *--no-inline* turns it off. A caller's are those at its call. perf
	can show others, or none.

*--show-task-events*, *--show-mmap-events*, *--show-switch-events*, *--show-lost-events*
	Print these among the samples: forks, execs, renames and exits; maps; context
	switches; losses.

*--show-heap-events*
	In a heap profile a sample is an allocation. Its period is the bytes that it
	stands for, and its *trace* has its *id* and true *size*. This adds what became of
	it: *freed*, *freed-at-once* (it was temporary) or *shrunk*, and for its process
	*exited*, *replaced* (by an exec) and how much is *resident*.

*--header*, *--header-only*
	Describe the machine, the command and the events.

*-D*, *--dump-raw-trace*
	Print every record instead, unfiltered and in the file's order.

# FILTERS

; include filters

# JSON

A sample has the *type* "sample", and those of *comm*, *pid*, *tid*, *cpu*,
*epoch_ns* (for *tod*), *time_ns*, *period*, *event*, *trace*, *addr*, *data_src*, *weight*, *phys_addr*, *stack* and
*brstack* that its fields select. The frames of *stack* are innermost first,
with *ip*, *sym* (null if unknown) and *dso*; *inlined* where true; and *file*
and *line* with *-F +srcline*. Addresses are hexadecimal strings, because JSON's
numbers cannot hold them. A stack that is not whole ends in a frame that says so,
which the text format leaves out.

With *trace*, a tracepoint or a probe also has *fields*: an object with a member
for each field of its format. Pointers, and unsigned numbers from 2^53 on, are
hexadecimal strings. A system call's are those of *prof trace --json*.

Any other record has its name as *type*, and perf's line for it as *text*.
An allocation also has *id* and *size*, and a heap event has *change* and its numbers.

# EXAMPLES

```
prof record -g -- ./app
prof script -F tid,time,ip,sym --reltime
prof record -o - -e sched:sched_process_exec -- ./app | prof script
prof script --json | jq -r '.stack[0].sym' | sort | uniq -c
```

# SEE ALSO

*prof*(1), *prof-record*(1), *prof-report*(1), *prof-flame*(1), *prof-export*(1)
