prof-runtimes(1)

# NAME

prof-runtimes - how prof names Python, JavaScript, Java and .NET code

# PYTHON

prof reads the interpreter's frames from outside, at the instant of each sample.
It adds no flag, variable or file to the program. A process is recognized by its
maps, so wrappers, workers, containers, programs that embed Python, *-p*, *-a* and
*top* need no option. *--no-jit* turns it off.

It knows 64-bit CPython 3.8 to 3.15: static or shared, stripped or not, and
free-threaded. Of any other version it shows the C functions, and says so.

A Python function has a name, a file and lines like any other, in the object
*[python]*. From 3.11 the name is the qualified one. With *-g*, one stack holds
Python, native libraries and the kernel in their true order. The interpreter's
own functions are folded into the Python function that they work for, also
without *-g*; *--frames* in *prof-report*(1) shows them. With *--off-cpu*, a thread
that waits for the GIL is in *[waiting for the GIL]*.

The closing line gives the share of samples whose script frames were read, and
the next lines say why the rest were not. The first milliseconds of a process
pass before prof has seen it.

A stripped program that links Python statically and exports none of it is not
recognized. A greenlet's stack starts at its own function.

Stacks have up to 7,000 Python frames. Recordings made with *--call-graph dwarf*
or *lbr*, and samples of tracepoints, have none. A process that runs with *-X perf*
shows each function once.

## As root

A BPF program reads the frames just before the kernel writes each sample. That
takes Linux 5.17 with BTF; where it is refused, prof does as for an ordinary
user. Loading it takes about 30 ms, once.

While the program is attached, the kernel drops samples that fall into other BPF
tracing programs. With *-a* it is attached only once a Python or a deep stack is
seen. It is never attached with *--no-jit* and either no *-g* or
*--call-graph unwind,*_SIZE_.

## As an ordinary user

; include stops

# RUBY, PHP, PERL AND LUA

Only the interpreter's C functions are shown, and prof says so.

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
|  dotnet
:  DOTNET_PerfMapEnabled=1 DOTNET_PerfMapStubGranularity=2

If you set a runtime's map flags yourself, prof adds none and keeps the files.
With *--no-jit* it sets nothing. With *--jit* it also reaches runtimes further
down, through *NODE_OPTIONS*, *JAVA_TOOL_OPTIONS* and the variables above.
The JVM then prints a line about that variable. V8 then writes an
_isolate-\*.log_, which prof removes, unless that node ran in another folder and
ended before prof could look. A program can see what was set, as in node's
*process.execArgv*.

A map slows node down while it compiles. _benchmarks.md_ has the figures.

# JAVA

The JVM writes its map as it exits, so compiled code that it dropped earlier has
no name.

With *-g*, prof reads the names of interpreted methods from the running JVM,
which takes the right to trace it. They lie in the object *[java]*, and call
*Interpreter*, which has the time spent on their bytecodes. A frame that prof
cannot verify keeps the name *Interpreter*. So do all frames with other methods of
*--call-graph*.

# .NET

The runtime writes a jitdump as well, which names precompiled (ReadyToRun) code
and gives *annotate* the code. Both kinds lie in the object *[JIT]*, and a
method has one name for each tier of compilation. A program that is started by
its own executable, rather than by *dotnet*, needs *--jit*. To attach, start it
with both variables: without the second, .NET 10.0.0 abandons its jitdump.

# SEE ALSO

*prof-record*(1), *prof-report*(1), *prof-archive*(1)
