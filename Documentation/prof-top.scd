prof-top(1)

# NAME

prof-top - watch a live profile

# SYNOPSIS

*prof top* [_options_] [[--] _command_...]

# DESCRIPTION

Samples the whole system, running tasks or a command, and shows the profile as
it changes. With *-g* it has whole stacks, and shows the call paths to the hottest
functions; *--children* gives perf's layout. The
default keys are *dso,sym*. A user who may not watch the whole system gets their
own processes and what those start, and is told so.

On a terminal the profile is in the browser, whose views and keys are in
*prof-report*(1). The header has the event, the rate of samples, the losses and
the trust figures. When the target exits, the header says so and the last
profile stays. *f* freezes the screen, and *w* saves the profile in the current
folder as _prof-top-DATE-TIME.data_, which *prof report* opens.

Under the browser, a _command_ reads and writes _/dev/null_ in place of the
terminal. It is sent SIGTERM when you quit.

Each refresh keeps seven eighths of the weight of what came before it. Stacks
that have faded away are forgotten, as are dead threads and unmapped objects, so
memory does not grow with time. The header counts the samples that are left.

# DISPLAY

*-d*, *--delay* _TIME_
	The time between refreshes: 2 seconds by default, and at least 0.05.

*-z*, *--zero*
	Start each refresh from nothing.

*-K*, *--hide_kernel_symbols*; *-U*, *--hide_user_symbols*
	Leave out the kernel's functions, or all others.

*--stdio*
	Print each refresh as text, which is the default without a terminal. It
	stops when the target exits.

*-E*, *--entries* _N_
	Print _N_ rows each time, 25 by default.

*--iterations* _N_
	Print text, and stop after _N_ refreshes.

# TARGET

; include target

# WHAT TO SAMPLE

; include events

; include sampling

# TABLE

These are *report*'s options. Here *-F*, *-b*, *-t* and *-U* have the meanings above,
and inlined functions are shown only with *--inline*.

; include view

*--call-graph* _STYLE_, *--inverted*
	Record stacks, and show them in a style of *prof report -g*. A method may come
	first, as in *fp,callee*. *--inverted* puts callers first.

; include stacks

*--wall*, *--off-cpu*, *--on-cpu*
	Show time on and off the CPU together, only the time spent waiting, or only
	the time spent running. The first two follow context switches as *prof record*
	*--off-cpu* does, and imply *-g*. A wait shows while it goes on.

*--wakers*
	Show the stacks of those who end waits. It needs root.

*--idle*
	Count the waits of idle threads with the others. See *prof-report*(1).

# HEAP

With *--heap*, top samples allocations as *prof record --heap* does. What is held, and
the peak so far, do not fade. The leaks of a process that has exited do.

; include heap-views

; include heap-interval

# FILTERS

Here *--pid*, *--tid* and *--cpu* choose the target, and *--time* takes no
percentages.

; include filters

# NAMES AND CODE

; include symbols

; include code

# EXAMPLES

Watch the whole system, a running program with its stacks, or a command's page
faults:

```
prof top
./app & prof top -g -p $!
prof top -e page-faults -s comm -d 10 -- ./app >faults.log
```

# SEE ALSO

*prof*(1), *prof-record*(1), *prof-report*(1), *prof-annotate*(1)
