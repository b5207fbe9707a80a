Where *perf_event_open*(2) is blocked altogether, as by Docker's default seccomp
profile or kernel.perf_event_paranoid 3, prof says so and samples a command,
*-p* or *-t* with *ptrace*(2) instead. *prof top* does the same. Threads and
children are followed, and *-g* gives the same stacks.

Each thread gets a timer on its CPU time. The timer's signal, SIGURG or else
SIGWINCH, stops the thread on its way back to user mode, so a sample never
breaks into a system call. prof reads the thread and discards the signal. The
process makes the timers itself, and deletes them at the end, with some 100
bytes of code that prof writes to the unused end of its vDSO. If prof is stopped
or killed, the threads run on.

The event is *cpu-clock*, at 251 Hz by default and at most at the kernel's tick
rate: often 250 Hz, and 100 Hz in gVisor. Time in the kernel goes to the
function that entered it. *--call-graph fp* unwinds as *-g* does. Other events,
*-a*, *-C*, *-G*, *-u*, *-b*, *-d*, *-s*, *--switch-events* and *--off-cpu* need
perf events. Under Yama's ptrace_scope 1, *-p* needs root.

Time that no timer can sample is shown as *[not sampled]*. It is that of:

- threads that block both signals;
- programs with a shadow stack, with no room in their vDSO, or that have added a
  seccomp filter of their own, and
- the kernel, in gVisor and before Linux 5.10 (5.16 on arm64).

prof refuses to start under a seccomp filter, unless the target shares it with
prof, as in a container, and it allows timers. Telling that takes Linux 5.9.
*--interrupt* samples in all these cases, at up to 5000 Hz, by interrupting the
threads that are running.

An interrupt can break into a system call. So can a signal that the program
ignores, as a traced thread gets those too, and so can attaching, which
interrupts one thread of each process. Such a call is restarted, and its timeout
starts anew. In x86-64 programs, *write*, *writev*, *send*, *sendmsg*,
*sendfile*, *getrandom*, *recv* with MSG_WAITALL and a *read* of a device such as
_/dev/zero_ are carried on to their full length. These traces remain:

- Debuggers and LeakSanitizer cannot attach, and set-user-ID programs gain no
  privileges.
- A thread that waits for all signals, with *sigwait* or *signalfd*, may get the
  timer's.
- If prof's tracing process is killed too, the timers stay. Their signal is
  ignored unless the program handles it.
- Other transfers that are broken into return a short count. So does any if the
  tracing process is killed at that very moment, or for an ignored signal in
  gVisor.
- On arm64, a call such as *epoll_wait* that is broken into may fail with EINTR:
  on kernels updated since mid-2026, which lose a call's first argument, or once
  a signal handler has interrupted one of the thread's calls.
