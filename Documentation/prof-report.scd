prof-report(1)

# NAME

prof-report - show where the time went

# SYNOPSIS

*prof report* [_options_]

# DESCRIPTION

Shows one table for each event of a recording by prof or perf. Samples are
weighted by the number of events that they stand for. The default keys are
*comm,dso,sym*. A function without a name is shown as the address that it
starts at, which a call graph follows with its object. A stack that is not whole
ends in *[stack cut]* or *[stack broken]*.

Of a function's aliases, the one that people write is shown: exported rather
than local or obsolete, then with the fewest leading underscores, then strong
rather than weak, then the shortest. Go programs get lines and inlined calls from
their own tables, even when stripped.

With no options for the layout, the hottest functions by Self come first, each with
the call paths that lead to most of its time, from its caller outward. A path ends
where its samples part ways. It leaves out inlined calls, direct recursion and
start-up code, and _..._ stands for wrappers, kernel frames or the rest of it. Text
has at most 100 rows, and a last line for the others.

The options *--children*, *--no-children*, *-g*, *-s*, *-F*, *-n*, *-t*, *-H*, *-S*, *--inline*,
*--percent-limit* and perf's others for the table give perf's layout, with all
rows. Each row then has a call graph. With Children it has two
kinds of branch: one starts at the row's function and shows what it calls, and
the others start at the outermost callers and lead to its own samples.

On a terminal the profile opens in the browser, which is described below.
Otherwise it is printed, as it also is with *--stdio*, *-q*, *-t*, *-w*, *-T*,
*--header* or *--quality*.

A summary on stderr tells how far to trust the profile: the share of whole
stacks and of named samples, and what was lost. Where something is off, it
names the object, the cause and the fix. For Python it gives the share of its
samples whose frames were read. For Ruby, PHP, Perl and Lua it says that only
the interpreter's C functions are shown.

If the file is damaged or truncated, what comes before the damage is shown, and
the exit status is 1.

# INPUT

; include input

; include symbols

# TABLE

; include view

*-g*, *--call-graph*[=_STYLE_]
	Any of these, separated by commas: *graph* (the default), *fractal* (shares
	relative to the parent), *flat*, *folded* or *none*; a threshold in percent
	(0.5), then the most chains for flat and folded; *caller* (the default with
	Children) or *callee*; *function* or *srcline*; *percent*, *period* or *count*.

*-G*, *--inverted*
	The same as *-g caller*.

; include stacks

; include waiting

; include critical-path

# HEAP

With no view, a heap profile has a table for each of the four, after those of other
events. Each says its total, with the 95% interval that sampling leaves. The summary
adds how much of the anonymous resident memory the heap explains: for *live* at that
moment, and otherwise, or once a process has exited, peak against peak. In the browser,
*Tab* goes through the views, and Bytes and Allocations include a function's callees.

; include heap-views

# FILTERS

; include filters

# OTHER VIEWS

*--stdio*
	Print text, through a pager on a terminal.

*--tui*
	Open the browser, and fail if there is no terminal.

*--longest*[=_N_]
	List the _N_ longest waits (the default is 10) of *prof record --off-cpu*, each
	with its thread, its start, also as a time of day, and its stack.

*--mem-mode*
	Weigh memory accesses by their latency, with the columns of *prof-mem*(1).

*--quality*
	Show the trust figures in full, object by object.

*-T*, *--threads*
	Add each thread's totals from *prof record -s*. Where a thread that was
	started during the recording is still running at its end, the kernel has
	only the sum of it and the thread that it descends from; that row says so.

*--pretty* *normal*|*raw*
	With *raw*, *-T* prints one line for each thread and event.

*--tasks*, *--mmaps*
	Show the process tree, or the tree with each process's last maps.

*--header*, *--header-only*
	Describe the machine, the command and the events.

*--stats*
	Count the records of each type.

*-D*, *--dump-raw-trace*
	Print every record, in the order of the file.

# BROWSER

*report*, *top* and *annotate* share one browser. Its first line names the view,
the event and any narrowing; its second has the trust figures; its last has the
view's main keys. A name that does not fit loses its template arguments first,
and then its scopes. The browser uses no colour if NO_COLOR is set, and only
ASCII outside a UTF-8 locale.

## Views

*1* Functions
	The table. Each row opens into its call tree, or with *-H* into the rows
	under it. *s* orders the rows by Self or by Children. With no options for the
	layout it starts by Self, and each row ends with its heaviest call path.

*2* Top-down
	One tree of the whole profile, from the outermost callers down. Branches of
	20% or more start open. Here an inlined function has a Self of its own.

*3* Flame graph
	The same tree as boxes, each as wide as its share, with callees below.

*4* Threads
	One row for each thread. *Enter* shows that thread's functions.

*b* Callers and callees
	Of the selected function. Inlined callers start open, up to the real function.
	*Enter* moves on to one of them.

*a* Annotation
	Of the selected function; see *prof-annotate*(1). An inlined function is shown
	within the one that has its hottest copy.

*N*, *Q*, *?*
	The selected function's full name, symbol and path; the trust figures in
	full; and the keys, which *h* shows too.

## Keys

Moving
	*Up* and *Down*, *k* and *j*, or the mouse wheel; *PgUp*, *PgDn* and *Space* by
	pages; *Home* and *End*, or *g* and *G*, to either end.

Leaving
	*Esc* or *Left* leaves a search, a view or a narrowing. *q* closes the view, or
	quits from the last one. *Ctrl-C* quits and *Ctrl-Z* suspends.

Narrowing down
	*/* searches as you type: it filters a table and marks matches elsewhere. In
	the open part of a tree, *n* goes to the next one. *d* keeps only the
	selection's object and *t* only its heaviest thread; again, they bring back
	all. *Tab* and *Shift-Tab* go through the events. After *prof record --off-cpu*,
	*o* goes through time off the CPU, wall time and time on the CPU.

Call trees
	*Enter* or *+* opens or closes, and *Right* opens. *e* and *c* open and close a
	whole branch, *E* and *C* everything.

Flame graph
	The arrows select a caller, a callee or a neighbour. *Enter* zooms in and *Esc*
	out. *i* inverts, so that the sampled functions are at the top.

Annotation
	*Tab* and *Shift-Tab* go through the lines by heat, *H* to the hottest and *n*
	to the next match. *Enter* follows a jump or a call, and *Esc* returns. *s*
	hides the source, *S* shows the source by line, *r* the instructions' bytes
	and *t* numbers of samples. *<* and *>* scroll sideways.

In top
	*f* freezes the screen while sampling goes on, *z* starts each refresh from
	nothing, and *w* saves the profile for *prof report*, unless it is of the heap.

## Options for annotation

; include code

# EXAMPLES

Rank functions by their own time, each with its callers:

```
prof report --no-children -g callee
```

Go from processes to objects to functions, or follow the run second by second:

```
prof report -H -g none -s pid,dso,sym
prof report -H -g none -s time,overhead,sym --time-quantum 1s
```

Find the hot source lines under one function, as comma-separated values:

```
prof report -q -g none -t , -F overhead,srcline --focus '^heavy$'
```

# SEE ALSO

*prof*(1), *prof-record*(1), *prof-annotate*(1), *prof-top*(1)
