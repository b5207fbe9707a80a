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

# JIT CODE

prof reads _/tmp/perf-PID.map_ and jitdump files, also inside containers. A
file counts only if it is no link and the process's user owns it. What a map
held before its process began is ignored. In perf's recordings that can be told
only for code that appeared during the recording, and not in a copy. Reused
addresses are told apart by time: exactly with a jitdump, and to within 50 ms
with a map that grew while prof was recording. With a jitdump, such as
*node --perf-prof* writes, the recording also holds the code and lines for
*annotate*.

When the recorded command is one of these runtimes, prof turns its map on, says
so, and removes the map afterwards. A pipe holds no names, so with *-o -* the
map stays.

[[ *Runtime*
:[ *What is set*
|  node
:  --perf-basic-prof --interpreted-frames-native-stack, and no log file
|  java 17+
:  -XX:+DumpPerfMapAtExit -XX:+PreserveFramePointer
|  python 3.12+
:  A hook in PYTHONPATH
|  dotnet
:  DOTNET_PerfMapEnabled=1 DOTNET_PerfMapStubGranularity=2

If you set a runtime's map flags yourself, prof adds none and keeps the files.
With *--no-jit* it sets nothing. With *--jit* it also reaches runtimes further
down, through *NODE_OPTIONS*, *JAVA_TOOL_OPTIONS* and the variables above.
The JVM then prints a line about that variable. V8 then writes an
_isolate-\*.log_, which prof removes, unless that node ran in another folder and
ended before prof could look. A program can see what was set, as in node's
*process.execArgv*.

A map slows node down while it compiles, and the hook slows Python's calls.
_benchmarks.md_ has the figures.

## Python

*python -X perf* makes each call use the C stack, so that deep recursion fails.
prof's hook names functions in the same way, but steps aside once calls have
taken 256 KiB or a sixteenth of the thread's stack, which is about 600 calls.
Deeper ones show as *unnamed_python_calls*, and until they return, other threads'
calls are not named either. Python code recurses exactly as deep as without
prof. In 3.12 and 3.13, recursion through C code may get a little deeper.

The hook takes itself out of *sys.path* and, without *--jit*, out of the
environment, and then runs any *sitecustomize* module that it hid. It does not
load under *-E*, *-I* or *-S*, in subinterpreters, or in a free-threaded build.
Nor does it in a container that hides prof's temporary folder, or that has a
_/proc_ of its own while prof may write to neither _/run_ nor *XDG_RUNTIME_DIR*.
Use *-X perf* there.

## Java

The JVM writes its map as it exits, so compiled code that it dropped earlier has
no name.

With *record -g*, prof reads the names of interpreted methods from the running
JVM, which takes the right to trace it. They lie in the object *[interpreted]*,
and call *Interpreter*, which has the time spent on their bytecodes. A frame
that prof cannot verify keeps the name *Interpreter*. So do all frames in a
pipe, in *top*, and with other methods of *--call-graph*.

## .NET

The runtime writes a jitdump as well, which names precompiled (ReadyToRun) code
and gives *annotate* the code. Both kinds lie in the object *[JIT]*, and a
method has one name for each tier of compilation. A program that is started by
its own executable, rather than by *dotnet*, needs *--jit*. To attach, start it
with both variables: without the second, .NET 10.0.0 abandons its jitdump.

# KERNEL CODE

Modules and BPF programs are named, whether they were loaded before the
recording or during it. Listing the BPF programs that were there before takes
root. *annotate* and *archive* read kernel code from _/proc/kcore_, so they must
run as root and in the same boot, or else find a _vmlinux_, which has no modules.
Modules and BPF programs have no source lines.

# SEE ALSO

*prof-buildid-list*(1), *prof-record*(1)
