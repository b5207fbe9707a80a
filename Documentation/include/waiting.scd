*--wall*, *--off-cpu*, *--on-cpu*
	For a recording made with *prof record --off-cpu*: count time on and off the
	CPU together, only the time spent waiting, or only the time spent running.

	In tables, a wait is the Self of the innermost function outside the kernel.

*--wakers*
	Show the stacks of those who ended the waits, weighted by the time that each
	had been waited for. The recording must be root's. *-s waker* with *--off-cpu*
	shows instead who woke each waiter.

*--idle*
	Count idle threads' waits with the others. By default they are a table of their
	own, *offcpu-idle*, after the stalls; *--wall* has them under the *state* idle.

	A thread is idle while it waits for work: in *epoll_wait*, *accept* or *sigwait*;
	in the pools of Java, Go, rayon and tokio; or on a condition variable, queue or
	*poll* that its start function waits on itself. This goes by the names in its
	stack. An event loop that awaits a reply is idle too, as it could do other work.
