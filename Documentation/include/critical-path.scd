*--critical-path* _THREAD_
	Show one thread's elapsed time, with each wait replaced by what the thread
	that ended it was doing meanwhile, and so on through any number of threads and
	processes. _THREAD_ is a tid, or a command's name for the first thread of that
	name. The recording must be root's, made with *--off-cpu*.

	The parts add up to the elapsed time, or to that within *--time*, and each keeps
	its own thread and stack. The time before a thread began is its parent's. What
	remains as waiting was for a timer, a device or a thread that was not recorded,
	or was one of a flood of short waits that were summed. Time in a run queue ends in
	the frame *[waiting for a CPU]*.
