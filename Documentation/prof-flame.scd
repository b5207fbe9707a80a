prof-flame(1)

# NAME

prof-flame - make a flame graph page from a recording, or from a command

# SYNOPSIS

*prof flame* [_options_]

*prof flame* [_options_] -- _command_...

# DESCRIPTION

Writes one HTML file that needs no server and no network. It holds a flame
graph, a timeline of all threads, a table of functions with their callers and
callees, and the trust summary. It follows the browser's light or dark theme.

Given a command, prof records it with whole stacks, as *prof record -g* would.
That recording is kept in memory, so no _perf.data_ is made or replaced. With
*--wall* or *--off-cpu*, time off the CPU is recorded too, and with *--heap*, the heap
in place of the CPU.

The page names functions, objects, threads and the recorded program. It holds
source and machine code only with *--source*. It gets the recording's file mode,
which is normally 0600: use *chmod*(1) before serving it.

# OUTPUT

*-o*, *--output* _FILE_
	The page, _flame.html_ by default, or - for standard output. If the name ends
	in _.svg_, it is a plain picture of one event instead, with tooltips and no
	script, for a README or a ticket. A _FILE_ that is a recording, or that cannot
	be written, is refused before the command runs.

*--title* _TEXT_
	The heading. The default is the name of the recorded program, or else that of
	the recording.

; include arguments

*--source*
	Put source in the page: each line that a stack passes through, with the four
	before and after it. The 30 hottest functions also get their instructions.

*-e*, *--event* _NAME_
	The event to show first; the page has them all. With a command, the event to
	record.

*-F*, *--freq* _HZ_
	With a command: samples a second, 999 by default.

# USING THE PAGE

The whole view is in the URL, so reload, Back and a shared link restore it.

|[ *Where*
:[ *Mouse*
:[ *Keys*
|  Graph
:  Click to zoom; *Zoom out*, *Reset zoom*
:  Arrows move, Enter zooms in, Backspace zooms out, Escape resets
|  Timeline
:  Drag a range, or click a thread's name
:  + and - resize the range, left and right move it, Escape clears it
|  Tables
:  Click a heading to sort, or a row to select
:  Up and down move, Enter selects, left and right sort
|  Search
:  The arrows beside the box
:  / starts, Enter and Shift+Enter go to the next and the previous match

## Figures

Children and Self are those of *prof report --children*. The event, the thread
and the range of time filter everything below the timeline, and the page shows
the options that do the same in *report*. As there, 100% is all the samples in
the range, unless *Percentage* is *relative*. A range has steps of a thousandth
of the recording.

A recording made with *--off-cpu* also has the events *wall-clock* and
*off-cpu*, which are what *report --wall* and *report --off-cpu* show. The page
opens on wall-clock time, or on CPU time if most of that is idle threads'.

The callers and callees of a recursive function are those at any of its levels,
so they can add up to more than its Children.

## Timeline

Each thread has one track, under the last of its names. With waits, it is
coloured by state: *running*, *runnable*, *blocked* or *idle*. Untick a state to
leave it out of the graph and the tables. Without waits, the height is the
share of a CPU that the thread used.

## The heap

A heap profile has a chart of what is held over time, with a band for each of the five
functions that held the most, and a red line at the peak. Each view is an event, in
bytes and as a count. For *heap-live* and *heap-peak*, click the chart to see what was
held at that moment; the tracks then show when each thread allocates. With no other
event the page opens on *heap-live*, or on *heap-peak* if less than a tenth of that is left.

## Graph

A box is as wide as the cost of its function and all that it calls. Kernel
functions are pale blue, generated code is green, inlined functions are pale
yellow, and matches of the search are purple. *Inverted* starts from the
innermost functions and leads to their callers.

A name that does not fit loses its template arguments first, and then its
scopes. The pointer shows it whole, and the search finds it in either form.
Matches are visited from the widest to the narrowest.

## Source

With *--source*, the selected function's lines are shown with their Children and
Self, scrolled to the hottest. This holds for inlined and script functions too,
and follows the selection. Instructions are as *prof-annotate*(1) shows them,
for the whole recording.

# INPUT

; include input

; include symbols

# STACKS

; include stacks

; include waiting

; include critical-path

# HEAP

; include heap-views

; include heap-interval

# FILTERS

; include filters

# CODE

These apply with *--source*. *--percent-type* is for instructions only.

; include code

# EXAMPLES

A page from a command, one that includes its waits, and a picture of one part of
a recording:

```
prof flame -- ./app
prof flame --wall -o waits.html -- ./server
prof flame -i perf.data --focus '^heavy$' -o heavy.svg
```

# SEE ALSO

*prof*(1), *prof-record*(1), *prof-report*(1), *prof-export*(1), *prof-diff*(1)
