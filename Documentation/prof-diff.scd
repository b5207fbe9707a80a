prof-diff(1)

# NAME

prof-diff - compare recordings, and tell changes from noise

# SYNOPSIS

*prof diff* [_options_] [_OLD_ _NEW_]

*prof diff* [_options_] _OLD_... *vs* _NEW_...

# DESCRIPTION

Compares the cost of each function in two sets of recordings, by default
_perf.data.old_ and _perf.data_. Functions are matched by name, so the program
may be rebuilt or renamed in between. Those that one side lacks are marked
*(new)* or *(vanished)*. Suffixes such as _.isra.0_ and _.cold_ are dropped, as
are the tier and line in a name from node's perf map. An object's unnamed code is
one row.

A script function is shown with its file, and matched within it, wherever its
lines have moved. A file is the one on the other side whose path ends most like
its own, or else one that shares most of its functions. Namesakes within a file,
such as lambdas, go by their order.

A row has the function's share of each side, its own cost (self) and, with
stacks, its cost with all that it calls (total). Costs are absolute, as means
over the recordings, so each run must do the same amount of work. perf compares
shares, which move for every function when one of them changes.

Each change comes with a margin, after *+-*. Changes that exceed it come first,
and those within the noise are set apart.

# NOISE

A margin is the wider of two: what the samples allow, by their number and their
periods, and Welch's interval from the spread between the recordings of a side.
Where periods vary, a few heavy samples give a wide margin. The margins are set
for a 1% chance that anything at all is called a change when nothing changed.
That 1% is dealt out over the functions by their samples, so a thousand cold
functions do not hide a change in a hot one.

With one recording a side, only the sampling noise is known, and prof says so.
Runs usually differ by more than that. Record five a side, old and new in turn.

On a shared machine, whole runs are faster or slower, which would hide even a
large change in one function. prof then takes the machine's speed in each run
from the functions that changed most typically, scales the functions' costs to
the mean speed, and says so in the heading. This assumes that most of the hot
functions did not change. A change that they all share shows only in the
*[total]* row, which is never scaled. Nothing is scaled unless:

- each side has at least two recordings;
- at least three functions have 100 samples in every recording;
- the speed varies by more than sampling explains;
- and it does not differ significantly between the sides.

# OPTIONS

*-c*, *--compute* *delta*|*ratio*
	Show each change as new minus old (the default), or as new over old.

*-s*, *--sort* _KEYS_
	Compare something other than functions: any keys of *prof report*, such as
	*dso* or *comm,sym*. A row's name is its keys, joined by " / ".

*-e*, *--event* _NAME_
	The event to compare. The default is the first that has samples in the first
	recording.

*--percent-limit* _PERCENT_
	Leave out smaller functions, unless they changed. The default is 0.1.

*--unscaled*
	Never correct for the machine's speed. Use it when a change, such as a
	compiler flag, touches most functions.

*--fail-above* _PERCENT_
	Exit with 3 if the whole, or a function's self or total cost, grew
	significantly and by more than _PERCENT_ of its old cost. Growth of less than
	0.5% of the whole never fails. A new function can, so a renamed one does too.

*-j*, *--json*
	Print one object with *event*, *unit*, *old_recordings*, *new_recordings*,
	*run_to_run_noise_measured*, *speed_spread_percent* (null unless costs were
	scaled), *total* and *functions*. A function has *name*, *status*,
	*significant*, *self* and *children*. A cost has *old*, *new*, *old_percent*,
	*new_percent*, *delta*, *ratio*, *interval* and *significant*.

*--flame* _FILE_
	Also draw a flame graph of the new side as SVG: red where a stack grew, and
	blue where it shrank. The colours show the size of a change, not its
	significance. The file gets the strictest of the recordings' modes. A _FILE_
	that is itself a recording is refused.

*-f*, *--force*
	Read recordings that belong to another ordinary user.

*-q*, *--quiet*
	Print no headings or notes.

; include symbols

# STACKS

Here inlined functions get rows only with *--inline*.

; include stacks

; include waiting

# HEAP

Recordings of nothing but the heap are compared by their *peak*, unless *--heap* says
otherwise. *--heap live --fail-above 5* fails on a new leak. Memory is never scaled.

Small allocations are known to within about 1/sqrt(samples), so at the default interval
100 MiB must grow by a third to be significant, and with *--heap-interval 16K* by 6%.
prof says so when the margin is wider than *--fail-above*.

; include heap-views

# FILTERS

As in the other commands, *-C* is *--cpu*. In perf diff it is *--comms*.

; include filters

# EXIT STATUS

3 for a regression under *--fail-above*. Errors have other statuses.

# EXAMPLES

Fail a build that is significantly slower, and see which object changed:

```
for run in 1 2 3 4 5; do
    prof record -q -g -o old$run.data -- ./app
    prof record -q -g -o new$run.data -- ./app-changed
done
prof diff --fail-above 5 --flame change.svg old?.data vs new?.data
prof diff -s dso old?.data vs new?.data
```

# SEE ALSO

*prof*(1), *prof-record*(1), *prof-report*(1), *prof-flame*(1)
