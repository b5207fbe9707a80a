prof-flame(1)

# NAME

prof-flame - make a flame graph page from a recording, or from a command

# SYNOPSIS

*prof flame* [_options_]

*prof flame* [_options_] -- _command_...

# DESCRIPTION

Writes one HTML file that needs no server and no network. It holds a flame
graph, a timeline of the busiest threads, a table of functions with their
callers and callees, and the trust summary. It follows the browser's light or
dark theme.

Given a command, prof records it with whole stacks, as *prof record -g* would.
That recording is kept in memory, so no _perf.data_ is made or replaced. With
*--wall* or *--off-cpu*, time off the CPU is recorded too.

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
	Put the 30 hottest functions in the page, as *prof-annotate*(1) shows them.
	Their figures cover the whole recording, whatever is selected in the page.

*-e*, *--event* _NAME_
	The event to show first; the page has them all. With a command, the event to
	record.

*-F*, *--freq* _HZ_
	With a command: samples a second, 999 by default.

# USING THE PAGE

A box is as wide as the cost of its function and all that it calls. Kernel
functions are blue, generated code is green, inlined functions are pale, and
matches of the search are purple. *Inverted* starts from the innermost functions
and leads to their callers. A name that does not fit loses its template
arguments first, and then its scopes; the pointer shows it whole.

The event, the thread and the range of time filter both the graph and the
tables. A recording made with *--off-cpu* opens on wall-clock time, and offers
its parts as events. The table shows the first 300 functions in its order; the
search reaches the others.

|[ *Where*
:[ *Mouse*
:[ *Keys*
|  Graph
:  Click to zoom
:  Arrows move, Enter zooms in, Escape zooms out
|  Timeline
:  Drag a range, or click a thread's name
:  + and - resize the range, arrows move it, Escape clears it
|  Tables
:  Click a heading to sort, or a row to select
:  Tab, then Enter
|  Search
:  Click the box
:  /

# INPUT

; include input

; include symbols

# STACKS

; include stacks

; include waiting

; include critical-path

# FILTERS

; include filters

# CODE

These apply with *--source*.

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
