*--comms* _NAMES_, *--dsos* _NAMES_, *--symbols* _NAMES_
	Keep only these commands, shared objects or functions. A list is separated
	by commas, or is *file://*_PATH_ with one name on each line. The short
	forms are *-c*, *-d* and *-S*, where the command has no other use for them.
	A function answers to any of its aliases: *free* is also *\_\_libc_free*.
	A name or pattern that matches nothing gets a notice with suggestions.

*--pid* _PIDS_, *--tid* _TIDS_, *--cpu* _CPUS_
	Keep only these processes, threads or CPUs, such as 0,2-4.

*--time* _RANGE_
	Keep only the samples from _START_,_END_ in seconds, either of which may be
	left out; or from part of the recording, such as *10%-30%*, or *10%/2* for
	its second tenth. Several ranges are separated by spaces. _END_ may be a
	length, as in *12.5,+50ms*. A wait counts for the part that lies inside.

	_START_ and _END_ may be times of day, as logs print them: *15:04:05.123*,
	*2027-01-02 15:04:05,123* or *2027-01-02T15:04:05Z*. They are local time
	unless *Z*, *UTC* or an offset such as *+01:00* follows.

*--focus* _REGEX_
	Keep only the samples that have a matching function in their stack. A
	pattern is matched against the name that is shown. It also matches an alias
	that it spells out in full, as *^cfree$* and *malloc|cfree* do.

*--hide* _REGEX_
	Take matching functions out of stacks. Their own time goes to their callers.

*--frames* *script*|*native*|*all*|*default*
	Which frames to show where Python and native code share a stack. By default
	the interpreter's own functions and the start-up code are left out, and a
	Python function's Self includes the interpreter's work on its behalf.
	Extensions, other libraries and the kernel stay. *script* shows only
	interpreted and JIT-compiled functions, and gives them all the Self; samples
	with none go to *[no script frame]*. *native* leaves out the interpreted
	functions, and *all* nothing. This also holds for recordings without stacks.
	Functions that share a name are shown with their file, as in
	*run (web/app.py)*, and filters take either form.

*--percentage* *absolute*|*relative*
	Whether 100% is all the samples within *--time* and *--cpu* (the default),
	or only those that pass the other filters too.
