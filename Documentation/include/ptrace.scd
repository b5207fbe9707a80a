Where *perf_event_open*(2) is blocked altogether, as by Docker's default seccomp
profile or kernel.perf_event_paranoid 3, prof says so and samples a command,
*-p* or *-t* with *ptrace*(2) instead. *prof top* does the same. Threads and
children are followed, and *-g* gives the same stacks.

The event is *cpu-clock*, at 251 Hz by default and 5000 Hz at most. Each sample
briefly stops a running thread and is weighted by its CPU time; blocked threads
are not woken. Time in the kernel goes to the function that entered it, that of
*execve* to the new program's entry point, and that of exiting is left out.
*--call-graph fp* unwinds as *-g* does. Other events, *-a*, *-C*, *-G*, *-u*,
*-b*, *-d*, *-s*, *--switch-events* and *--off-cpu* need perf events. Where the
kernel counts CPU time in steps of 10 ms, as gVisor does, a thread gets at most
100 samples a second. Under Yama's ptrace_scope 1, *-p* needs root.

A system call that a stop breaks into is restarted, and a *write*,
a *send*, a *getrandom* or a *read* of a device such as _/dev/zero_ is carried on
to its full length. If prof is killed, the threads run on. These traces remain:

- Debuggers and LeakSanitizer cannot attach, and set-user-ID programs gain no
  privileges.
- A signal that the program ignores starts the timeout of a call such as
  *epoll_wait* anew.
- Other large transfers, such as *writev*, may return a short count. So may a
  *write* in a 32-bit program, or one that is under way when the recording ends.
- On arm64, calls such as *epoll_wait* may fail with EINTR, and transfers may
  return a short count: on kernels updated since mid-2026, which lose a call's
  first argument, or once a signal handler has interrupted one of the thread's
  calls.
