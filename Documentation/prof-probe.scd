prof-probe(1)

# NAME

prof-probe - events on functions, source lines and USDT probes

# SYNOPSIS

*prof* *record*|*stat*|*top*|*trace* *-e* _PROBE_ ...

*prof probe* [*-x* _FILE_] [*--add*] '[[_GROUP_:]_EVENT_=]_POINT_ [_ARGUMENT_...]'

*prof probe* *--del* _EVENT_ | *-l* [_EVENT_] | [*-x* _FILE_] *-F* [_PATTERN_]

# DESCRIPTION

A probe is an event that fires when some code runs. Setting one takes root.
Give it to *-e*, and it lasts for that run, slows only what is watched, and
follows threads and children. *prof probe* adds one that lasts until it is
removed, under perf's name for it, and which perf can use too.

# PROBES FOR -e

*uprobe:*[_FILE_:]_FUNCTION_[+_OFFSET_]
	A function's entry, or an instruction in it. _FUNCTION_ may be an address.

*uprobe:*[_FILE_:]_FUNCTION_*%return*, *uretprobe:*[_FILE_:]_FUNCTION_
	Its end. See RETURNS.

*uprobe:*[_FILE_:]_SOURCE_:_LINE_
	A line, in every copy of its code, inlined ones too. It needs debug info.

*usdt:*[[_FILE_:]_PROVIDER_:]_NAME_, *sdt\_*_PROVIDER_:_NAME_
	A probe that the program declares; *prof list sdt* _FILE_ shows them. Its
	semaphore is raised, and its arguments are the fields *arg1*, *arg2* and so on.

*kprobe:*_FUNCTION_[+_OFFSET_|*%return*], *kretprobe:*_FUNCTION_
	A function of the kernel or of a module, if the kernel has kprobes.

Arguments may follow, and then terms such as */period=100/*. A name with
wildcards makes one event for each name that it matches, up to 128.

# NAMES

Without _FILE_, a name is looked for in the command and then in the libraries
that it starts with, or in all that the processes of *-p*, *-u* or *-G* have
mapped, inside their containers. A script stands for its interpreter. Give
_FILE_ for a library that is loaded later, for a program that the command goes
on to start, and with *-a*. It is a path, a program in *PATH*, or a library's
short name such as *libc* or *ssl*. Stripped files have their dynamic symbols,
and Go's have all.

Scopes, template arguments, traits and parameters may be left out:
*Parser::next* finds *app::Parser<char>::next(int)*, and *Server.Serve* finds
*net/http.(\*Server).Serve*. A whole name goes before such a part. The event
covers all that the name stands for: overloads, unless parameters choose one, as
in *next(int)*; the compiler's clones; and on x86-64, the versions that a
function such as *strlen* chooses from. Inlined copies are not covered, and
prof says if there are any, unless the debug info is large.

# RETURNS

The kernel's return probes rewrite the return address, which crashes Go, aborts
exceptions and cuts stacks. prof probes the function's own return instructions
instead, also those in its _.cold_ part. A call that ends by jumping to another
function fires at that jump, with the field *tail_jump* set and a *$retval* of 0.
A call that an exception or *longjmp* ends does not fire. Assembly that
several functions share, as *memcpy* and *mempcpy* do, fires for all of them.
Kernel functions use the kernel's return probes.

# ARGUMENTS

Each [_NAME_=]_SOURCE_[:_TYPE_] adds a field, which *prof script* shows and
*--filter* tests. _SOURCE_ is *$arg1* to *$arg9* for whole numbers and pointers at an entry
or a USDT probe, *$retval*, a register such as *%di*, or memory such as
*+8($arg1)*. _TYPE_ is *s32*, *u64*, *x64*, *string* or another of the kernel's.
Variables are not looked up by name.

# OPTIONS

*-x*, *--exec* _FILE_
	The program or library. Without it, the kernel.

*--target-ns* _PID_
	Find _FILE_ in this process's container.

*-a*, *--add* _PROBE_
	Add a probe; operands are one too. _POINT_ is _FUNCTION_,
	_FUNCTION_+_OFFSET_, _FUNCTION_*%return*, _SOURCE_:_LINE_ or
	*sdt\_*_PROVIDER_:_NAME_. The event is called *probe_libc:malloc*,
	*probe_libc:malloc\_\_return*, or for the kernel *probe:vfs_read*. If one
	of several cannot be added, none is.

*-d*, *--del* _EVENT_
	Remove the events that match [_GROUP_:]_EVENT_, which may have wildcards.

*-l*, *--list* [_EVENT_]
	List the probes that have been added, by prof or by others.

*-F*, *--funcs* [_PATTERN_], *--filter* _PATTERN_
	List the functions. A pattern has wildcards, with *!*, *&* and *|*. The
	default leaves out names that start with an underscore.

*-f*, *--force*
	Number an event whose name is taken.

*-n*, *--dry-run*
	Only say what would be added or removed.

*-q*, *--quiet*
	Do not say what was done.

# WHAT IS LEFT BEHIND

Nothing of a probe for *-e*. The kernel restores the code when prof ends, also
under *kill -9*, and a process called *probe-cleaner* then removes the event's
definition from tracefs. If that is killed too, as with its whole container, the
definition stays, without effect, until the next run with a probe or the next
*prof probe --del*.

# LIMITS

A hit takes from under one to some ten microseconds, depending on the
instruction, and the kernel takes some 60 ms to close each event. With *-g*,
Python and JavaScript show only their native frames. A function that starts
with a loop fires at each turn, which prof says.

When a child ends, the kernel can take its parent's probes away with it. From
Linux 6.12 prof prevents that. Before, it sets a command's probes in every
process that maps the file, which slows those too, and with *-p* a child that
starts threads or children of its own may lose hits.

A return event misses conditional jumps to other functions on arm64, and if
*prof probe* adds it. In some files that lld or mold has linked, the kernel
raises USDT semaphores only in processes that are running already. prof says
both. An event with several places needs Linux 5.4.

# EXAMPLES

```
prof stat -e 'uprobe:malloc,uprobe:Parser::*' -- ./app
prof record -g -e 'uprobe:malloc size=$arg1:u64' --filter 'size > 1000000' -p 4242
prof record -e 'uprobe:getenv name=+0($arg1):string' -- ./app && prof script
prof stat -a -e usdt:python3:python:gc__start -I 1000
prof probe -x libc --add 'malloc%return $retval' && perf stat -e probe_libc:malloc__return ls
prof probe --del 'probe_libc:*'
```

# SEE ALSO

*prof*(1), *prof-latency*(1), *prof-list*(1), *prof-record*(1), *prof-stat*(1)
