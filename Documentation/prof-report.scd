prof-report(1)

# NAME

prof-report - show where the time went

# SYNOPSIS

*prof report* [_options_]

# DESCRIPTION

Shows one table for each event of a recording by prof or perf. Samples are
weighted by the number of events that they stand for. The default keys are
*comm,dso,sym*. A function without a name is shown as the address that it
starts at, and a stack that is not whole ends in *[stack cut]* or
*[stack broken]*.

A summary on stderr tells how far to trust the profile: the share of whole
stacks and of named samples, and what was lost. Where something is off, it
names the object, the cause and the fix.

If the file is damaged or truncated, what comes before the damage is shown, and
the exit status is 1.

# INPUT

; include input

; include symbols

# TABLE

; include view

; include stacks

# FILTERS

; include filters

# OTHER VIEWS

*--stdio*
	Print text, through a pager on a terminal.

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

# EXAMPLES

```
prof report --no-children -g callee
prof report -s srcline --dsos app
prof report -q -t , -F overhead,sym --focus '^parse'
```

# SEE ALSO

*prof*(1), *prof-record*(1)
