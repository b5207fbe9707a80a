prof-lock(1)

# NAME

prof-lock - see which locks are contended, and what their holders do

# SYNOPSIS

*prof lock contention* [_options_] [--] [_command_...]++
*prof lock record* [_options_] [--] [_command_...]++
*prof lock report* [_options_]

# DESCRIPTION

*contention* records a command or running tasks into memory, and shows the
result. *record* and *report* are its two halves. *report* reads any recording
that was made with *prof record --off-cpu*.

Locks are ranked by the time that threads slept waiting for them, with the
number of waits, the longest and the 99th percentile. Each has two call graphs,
whose totals are the same:

*waiters*
	Where the threads waited.

*holders*
	What the thread that held the lock was doing meanwhile, weighted by the waiting
	that it caused: a millisecond in which three threads wait counts three times.

On a terminal the browser of *prof-report*(1) opens, in which Tab switches
between the two.

A lock is named after its variable, with an offset if it is part of a larger
one. A lock on the heap or in shared memory has its address, and the first
function that was seen waiting for it. Forked processes' copies of a lock share
a row.

[[ *Type*
:[ *Is*
:[ *Holder*
|  mutex
:  A mutex of pthreads, C++ or Rust, or within libc
:  Root; anyone for glibc's
|  rwlock
:  Their read-write locks
:  Root
|  semaphore
:  POSIX's and System V's, also between processes
:  Root
|  kernel-mutex, kernel-rwsem, kernel-lock
:  The kernel's sleeping locks, such as an inode's
:  Root
|  condition
:  A condition variable
:  Root (the waker)
|  futex
:  Any other, as for joining or parking a thread
:  Root (the waker)

The last two are no contention, and are shown only if *-Y* asks for them. The
type goes by how the thread waited and by the names in its stack.

# HOLDERS

A thread is known to hold a lock when it is read as the owner, and when it wakes
a waiter. It is taken to have held the lock since the release before. Of several
readers, the last to leave gets the blame. A holder's waits are exact, and its
time on a CPU is shared out among the samples that fell while it held the lock.
These frames mark the rest:

*[blocked]*, *[waiting for a CPU]*
	The holder itself waited. The second also covers the time from a waiter's
	wakeup until it runs.

*[too short to sample]*
	The holder ran, but no sample fell in that time. Raise *-F*, or record longer.

*[at the release]*
	In a flood of short waits, the stack at which the holder released the lock.

*[unknown thread]*, *[thread not recorded]*
	The recording does not tell who held it, or that thread was not a target.

As root, prof sees every wait and who ended it. For an ordinary user it looks at
threads while they are blocked, and says how much time was in waits too short
for that. It cannot see when they are woken, so on an overloaded machine the last
holder keeps the blame until the next one gets a CPU.

Spinning, in the kernel or in a program, is no wait: *prof report* shows it as
CPU time. A goroutine waits without its thread, so Go's *sync* locks are not seen.

# OUTPUT

These are for *contention* and *report*.

*-k*, *--key* _KEY_
	Rank by *waited*, which is the default, *count*, *longest* or *p99*.

*-E*, *--entries* _N_
	Print the first _N_ locks. The default is 10, with graphs for those that have
	1% of the waiting, and all of them in JSON.

*--callers*
	Make a row for each function that waits, whatever the lock. This suits programs
	with a lock for each object, and PostgreSQL, where each process waits on a
	semaphore of its own.

*--graph* _STYLE_
	The style of the graphs, as for *-g* of *prof report*. Their shares are of the
	one lock's waiting, and the default threshold is 5%.

*--stdio*, *--tui*
	Print text, or browse.

*-j*, *--json*
	Print an object for each lock, with *name*, *type*, *address*, *pid*, *caller*,
	*waited_ns*, *count*, *longest_ns* and *p99_ns*. The address and pid are null
	unless the row is one known lock. *waiters* and *holders* list objects with
	*waited_ns* and a *stack* of names, innermost first.

*--flame* _FILE_; *--waiters*
	Draw the holders' stacks, or the waiters', above their locks' names. A _FILE_
	that ends in _.svg_ is a picture. Otherwise it is a page, which has both.

*-L*, *--lock-filter* _REGEX_; *-Y*, *--type-filter* _TYPES_
	Show only the locks with such a name, or of these types.

*-c*, *--comms* _NAMES_
	Count only the waits of these commands. Holders may still be any thread.

# REPORT

*--pid* _PIDS_; *--tid* _TIDS_
	Count only the waits of these processes or threads.

*--time* _RANGE_
	Count only the waiting within this time, as in *prof-report*(1).

; include input

; include symbols

# RECORDING

These are for *contention* and *record*. With no target, the whole system is
recorded.

; include target

*-F*, *--freq* _HZ_
	Samples of running threads a second, 999 by default.

*--off-cpu-thresh* _MS_
	In floods of waits, sum those that are shorter, as in *prof-record*(1). The
	default here is 0.1, which costs more than its 10 but explains more.

*-g*, *--call-graph* _METHOD_; *-m*, *--mmap-pages* _PAGES_|_SIZE_; *--jit*
	As in *prof-record*(1). Stacks are always recorded.

; include run

These are for *record* alone.

; include output

# EXAMPLES

```
prof lock contention -- ./server
prof lock contention -p 1234 --children-too --duration 10 --callers
prof lock record -- ./server
prof lock report -k longest -L '^table_' --graph folded
prof lock report --flame locks.svg
```

# SEE ALSO

*prof*(1), *prof-record*(1), *prof-report*(1), *prof-sched*(1)
