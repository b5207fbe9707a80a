prof-archive(1)

# NAME

prof-archive - copy a recording with the lines and code that it needs elsewhere

# SYNOPSIS

*prof archive* [_options_] [_recording_]

# DESCRIPTION

A recording by prof already holds the names of its functions. An archive also
holds source lines, inlined calls and the machine code of each sampled
function, so that *annotate* and *-s srcline* work on another machine. It holds
no source text.

It takes perf's recordings too, and must run where their binaries still are.
Stacks that were copied with *--call-graph dwarf* become plain callchains. An
archive is a recording: prof and perf read it with *-i*. It gets the file mode
of the original.

# OPTIONS

; include input

; include symbols

*-o*, *--output* _FILE_
	The archive, _RECORDING.archive_ by default. An earlier _FILE_ becomes
	_FILE.old_.

; include arguments

# WHAT IS SHARED

A recording holds the whole command line of its recorder. An archive, a page, a
picture or an export holds only the program's name, without its folder. prof
looks through wrappers such as *env*, *sudo* and *taskset*. It adds the script's
name for Python, Node, Java, shells and other common interpreters, unless an
option that it does not know comes first. Copies of the stack, where arguments
and the environment lie, are dropped.

What the profile consists of stays: the names of events, threads, functions and
mapped files, even those that a program made from its arguments. An archive also
keeps the host's name, and any registers and tracepoint fields that were asked
for, such as those of *--user-regs*.

# WHERE NAMES COME FROM

*prof record* gets hold of each file as it is mapped, through _/proc_, so
deleted and replaced binaries, memfds and other mount namespaces are covered.
At its end it stores the names of the sampled addresses. There is no cache.

Code that a program has copied to anonymous or huge pages at the same address
keeps its file's names, if the rest of the file is still mapped around it and
prof can read the process to see that the bytes agree. A library that is mapped
from a zip file is the object _app.zip!/lib/libx.so_. In perf's recordings, the
zip's name must end in _.apk_, _.zip_, _.jar_ or _.par_. Zip64 is not read.

Anything else is looked for when the recording is read: in the binary, its
_.gopclntab_ (Go 1.18 and later) or MiniDebugInfo, _/usr/lib/debug/.build-id_,
the debug link, dwz and _.dwo_ files, a _.dwp_ package beside the binary, and
perf's _~/.debug_. A file with another build id is never used.

If *DEBUGINFOD_URLS* is set, its servers are asked last, only about objects
that have samples, and never while recording. After a failure, or 10 seconds of
silence, prof goes on without them. *DEBUGINFOD_TIMEOUT* replaces that limit.

# KERNEL CODE

Modules and BPF programs are named, whether they were loaded before the
recording or during it. Listing the BPF programs that were there before takes
root. *annotate* and *archive* read kernel code from _/proc/kcore_, so they must
run as root and in the same boot, or else find a _vmlinux_, which has no modules.
Modules and BPF programs have no source lines.

# SEE ALSO

*prof-buildid-list*(1), *prof-record*(1), *prof-runtimes*(1)
