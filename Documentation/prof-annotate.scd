prof-annotate(1)

# NAME

prof-annotate - show where within functions the samples fell

# SYNOPSIS

*prof annotate* [_options_] [_function_]

# DESCRIPTION

Lists a function's instructions between the source lines that they came from.
Each instruction starts with one percentage for each event, whether or not the
events were recorded as a group, and each column that has samples adds up to
100. A sample counts at its own instruction alone, never in its callers.

_function_ may be mangled or demangled, or the address that *report* shows for
code with no name. Functions of the same name are listed apart, and *-d* picks
one object. For a function that was inlined, those that have samples in its
copies are listed. With no _function_, all that have samples are listed, hottest
first.

On a terminal the listing opens in the browser of *prof-report*(1); with no
_function_, the browser starts at the table of functions.

prof decodes x86 and arm64 by itself, on any host. It names the targets of calls
and the data that instructions refer to, and gives jump targets labels such as
*.L1*. Most events are taken a little late, so the cost of a slow instruction
often shows on the one after it.

# WHERE THE CODE COMES FROM

Executables and libraries
	The file with the recorded build id. A binary that has changed since the
	recording is never shown: point *--symfs* at the old build. Stripped code
	is listed by the functions of its unwind tables.

The kernel
	_/proc/kcore_, which takes root, or *--vmlinux*.

JIT code
	The runtime's jitdump, such as *node --perf-prof* writes. For node, add
	*--frames native*.

Python and JavaScript
	A function's source lines, from the file on disk. A recording or an archive
	holds its path and the cost of each line, but not the text. With
	*--frames script*, a line's cost includes the native code that it calls.

Functions whose code cannot be read are left out, with the reason on stderr. If
that leaves none, the exit status is 1. Source that is missing, or newer than
what ran, is mentioned once, and the instructions still show.

# LISTING

*-s*, *--symbol* _NAME_
	The same as _function_.

*--stdio*
	Print text, through a pager on a terminal.

*--tui*
	Open the browser, and fail if there is no terminal.

*--stdio-color*[=*always*|*never*|*auto*]
	Hot lines are coloured on a terminal, unless NO_COLOR is set.

*--by-line*
	Show the source instead, each line with the cost of all its instructions.
	Inlined code counts towards the line that calls it.

*-l*, *--print-line*
	Print text, and list the hottest source lines before each function.

*-P*, *--full-paths*
	Show source files with their folders.

*-n*, *--show-nr-samples*; *--show-total-period*
	Show numbers of samples, or of the events that they stand for, instead of
	percentages.

*--percent-limit* _PERCENT_
	Keep the lines that reach _PERCENT_ and the three on either side, and fold
	the rest.

; include code

# INPUT

; include input

; include symbols

# HEAP

An allocation falls on the instruction that calls the allocator. With no view, each
of the four has a column.

; include heap-views

# FILTERS

; include filters

# EXAMPLES

One function's instructions, and the hot source lines of all functions:

```
prof annotate burn
prof annotate --by-line --percent-limit 1 --stdio
```

Time and page faults side by side:

```
prof record -e cpu-clock,page-faults -- ./app
prof annotate burn
```

# SEE ALSO

*prof*(1), *prof-record*(1), *prof-report*(1)
