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
tracing programs. With *-a* it is attached only once a Python, a node or a deep
stack is seen. It is never attached with *--no-jit* and either no *-g* or
*--call-graph unwind,*_SIZE_.

## As an ordinary user

; include stops

# JAVASCRIPT

prof reads node 18 to 26 on x86-64 as it reads Python, at the same cost to each
kind of user, and adds no flag or variable. *npx*, *npm run*, worker threads, forks,
containers, *-p*, *-a* and *top* need no option. Loading the BPF program takes about
60 ms, so a node behind a wrapper has no frames for about that long. Of stacks with
more than some 30 JavaScript frames only some samples are taken, and count for more.

A function is one row in the object *[javascript]*, with its file and lines,
whatever its process and however it was compiled. The sort key *tier* tells apart
_interpreted_, _baseline_ (Sparkplug), _middle_ (Maglev), _optimized_ (TurboFan) and
_inlined_ code. A script's own code is _(anonymous)_, the file of code that has none
is _[eval]_, and all compiled regular expressions are _[RegExp]_. Lines are those
of the source that node ran: source maps are not read.

With *-g*, one stack holds JavaScript, builtins, native code and the kernel. V8's
bytecode handlers, inline caches and call stubs are folded into the function
that they work for. Other builtins, such as _Builtins_ArrayMap_, and the collector
keep their own rows; *--frames script* gives their time to the JavaScript that
called them, as *node --cpu-prof* mostly does. In a stripped build, such as
Debian's, builtins have no names, and are all folded.

WebAssembly has the names that node's perf map gives it, such as
_JS:fib-3-turbofan_. They are read a moment after the sample, so code that first
ran in a process's last milliseconds may have none.

In node 23 and 24, Maglev keeps no positions: its code has no lines, and what it
inlined counts as the function that it was inlined into. A source of more than
16 KB is read a moment after it first runs. If it has moved or gone by then, and
no file holds the same text, its later functions have no lines.

For any other version or processor, for Electron, and with *--call-graph dwarf* or
*lbr*, start node with *--perf-basic-prof --interpreted-frames-native-stack*; prof
says when that is needed. Where both kinds of name exist, *--frames native* shows
those of the map, and gives *annotate* the machine code of a jitdump.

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

# JAVA

prof reads HotSpot 11 to 25 from outside, and adds no flag, variable or agent. A
JVM is recognized by its maps, so *javac*, wrappers, containers, *-p*, *-a* and
*top* need no option. It takes the right to read the process's memory: under
Yama, an ordinary user has that only for a command that prof launches.
*--no-jit* turns it off. For any other version prof says so, and reads a perf
map if the JVM is told to write one.

A method is one row in the object *[java]*, however it was compiled; the sort key
*tier* tells interpreted, C1 (_baseline_), C2 (_optimized_) and inlined code apart.
The JVM's stubs, such as _vtable chunks_, are there too. Hidden classes have no
address or number in their names, so the lambdas of a class _A_ are all
_A$$Lambda_, and *diff* matches them across runs. A method's file is its
package's folder and the class's source file, as in _java/util/HashMap.java_, so
run *annotate* at the root of the sources.

With *-g*, one stack holds Java, JNI libraries, the JVM and the kernel. It needs
no *-XX:+PreserveFramePointer*. A virtual thread's stack lies on its carrier's,
and _[frames not mounted]_ stands for those of its callers that are still in the
heap.

Callers always have their lines and inlined methods. The JVM knows them for the
running instruction only if it was started with
*-XX:+UnlockDiagnosticVMOptions -XX:+DebugNonSafepoints*. Without that, Self
goes to the compiled method, with no line, and prof names the flag.

Without *-g*, or with *--call-graph fp*, all interpreted methods are
_Interpreter_. With *lbr*, no method is named.

Code is read a few milliseconds after its sample. If the JVM has freed code or
classes meanwhile and prof cannot show that this code stayed, or the JVM has
ended, the stack is broken there and has a bare address; prof then reads sooner
for a while. Stubs have their own names, such as _jbyte_arraycopy_, only if
_libjvm.so_ has its symbol table.

Without one, Java 11 to 19 does not show when it frees code, so prof believes
what it reads for 100 ms. On arm64, only Java 17 is tested, under emulation.

# .NET

.NET cannot be read from outside. When the command is *dotnet*, prof sets
*DOTNET_PerfMapEnabled=1* and *DOTNET_PerfMapStubGranularity=2*, says so, and
removes the runtime's files afterwards. A pipe holds no names, so with *-o -* they
stay. If you set the first variable yourself, or give *--no-jit*, prof sets
nothing and keeps the files.

The runtime writes a map and a jitdump, which names precompiled (ReadyToRun) code
and gives *annotate* the code. Both kinds lie in the object *[JIT]*, and a
method has one name for each tier of compilation. A program that is started by
its own executable, rather than by *dotnet*, needs *--jit*. To attach, start it
with both variables: without the second, .NET 10.0.0 abandons its jitdump.

# SEE ALSO

*prof-record*(1), *prof-report*(1), *prof-archive*(1)
