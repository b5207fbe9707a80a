*-p*, *--pid* _PIDS_
	Running processes, with the threads and children that they go on to start.
	prof stops when they have all exited. A command given as well only sets
	how long to watch.

*--children-too*
	With *-p*, also the processes that descend from those already, such as a
	server's workers. Without it, *record* and *top* say how many they leave out.

*-t*, *--tid* _TIDS_
	Running threads.

*-u*, *--uid* _USER_
	The running processes of a user.

*-a*, *--all-cpus*
	The whole system. This needs root, or kernel.perf_event_paranoid 0. As in
	perf, *-p*, *-t* and *-u* take its place.

*-C*, *--cpu* _CPUS_
	Everything on these CPUs; with *-p*, *-t* or *-u*, those tasks on these CPUs.

*-G*, *--cgroup* _NAME_
	The tasks of one cgroup, on all CPUs.

*-i*, *--no-inherit*
	Do not follow new threads and children.
