prof-mem(1)

# NAME

prof-mem - see which data is accessed, and how long that takes

# SYNOPSIS

*prof mem record* [_options_] [--] [_command_...]++
*prof mem report* [_options_]

# DESCRIPTION

*record* samples loads and stores with their data address, their latency in
cycles, and the cache or memory that served them. *report* is
*prof report --mem-mode*: a row's share is that of the summed latency, and an access that has
none counts 1.

[[ *Machine*
:[ *Events*
|  Intel
:  *mem-loads* and *mem-stores*, on each type of core
|  AMD, as root
:  *ibs_op*: instructions of every kind, so *-t* and *--ldlat* do not apply
|  Any other, and most virtual machines
:  Every page fault, which has an address but no latency or source

The default columns are perf's. For page faults they are
*sym,dso,variable,dso_daddr*. The keys are listed under *--sort* below.

Static variables of programs, libraries and the kernel are named, and their
names are stored in the recording. The heap, stacks, thread-local variables and
kernel modules' data keep their addresses.

With *-g* the events stay precise, as they would otherwise have no addresses.
The copy of the stack is then from a few instructions later, so more stacks
break off than usual. *--call-graph fp* does not have that problem.

prof's tests run the hardware events only on stand-ins for those processors, and
compare *report* with perf on one recording from an Intel machine.

# RECORD

*-t*, *--type* _TYPES_
	*load*, *store*, or both, which is the default. *report* takes it too, and
	shows a table for each anyway.

*--ldlat* _CYCLES_
	Only loads that take at least so long. The default is 30.

*-e*, *--event* _EVENTS_
	Other events, such as *page-faults*; or perf's *ldlat-loads* and *ldlat-stores*.

*-p*, *--phys-data*
	Store physical addresses, which takes root. For *report*: add their column.

*-U*, *-K*
	The same as *--all-user* and *--all-kernel*.

As in perf, *-p* and *-t* do not name tasks here: use *--pid* and *--tid*.

; include target

; include sampling

; include run

; include output

# REPORT

*--stdio*, *--tui*
	Print text, or browse. The default on a terminal is to browse.

*-x* _TEXT_
	The same as *--field-separator*. Other options are as in *prof-report*(1).

*-g*, *--call-graph* _STYLE_; *-G*, *--inverted*
	How to show stacks, as in *prof-report*(1).

; include view

; include input

; include symbols

; include stacks

; include filters

# EXAMPLES

```
prof mem record -- ./app
prof mem report -s mem
prof mem report -s variable,sym
```

# SEE ALSO

*prof*(1), *prof-record*(1), *prof-report*(1), *prof-script*(1)
