Without BPF, the sample stops its thread. prof seizes a process with ptrace once
it has been sampled in Python code, and gives each thread a perf event that
raises SIGURG or SIGWINCH, whichever the thread neither catches nor blocks. It
reads the stopped thread, and swallows the signal. Such threads are sampled at
251 Hz, or at the rate of *-F* or *-c* up to 5,000 Hz. While nothing else runs,
the recording's own event slows down to 101 Hz. Where perf events are blocked,
frames are read at the stops that are made anyway.

The tracing is done by a process of its own, so stopping or killing prof neither
holds up nor harms the program. Forks are not followed: each child is seized
only when it too is sampled in Python, and is let go when it calls exec.

With *-g*, a thread of any program is stopped in the same way once 32 of its
stacks, and a quarter of its recent ones, were deeper than the kernel's copy. Up
to 8 MiB are then read. Very deep stacks are read less often, with more weight.
*--call-graph unwind,*_SIZE_ turns that off.

With *--off-cpu*, a blocked thread is read where it lies, and never stopped. That
gives Python frames only with glibc, and up to 1 MiB of stack. The stops of a
running thread count as time in which it is runnable.

The limits:

- A debugger cannot attach to a seized thread, nor can LeakSanitizer. One that is
  attached keeps prof out: samples have only native frames, and prof says why.
- While kernel.yama.ptrace_scope is 1, only the command that prof launched and
  its descendants can be seized. prof has each of those that it needs call
  *prctl*(PR_SET_PTRACER), which lets prof's other descendants trace it too. It
  leaves alone one that has a seccomp filter or is in a PID namespace.
- A traced process gains no privileges at exec. So one that runs a set-user-ID
  program is made to exec it a second time, untraced. If the program's file
  cannot be read, it does without them, and prof says so.
- A signal that a seized thread ignores restarts the timeout of a call such as
  *epoll_wait*(2).
- Only user-mode samples of cycles or a clock get frames, and not with *-d*, *-b*
  or *:S*. *-u*, *-C* and *top* with no target seize nothing.
- A thread that catches or blocks both signals is not stopped.
