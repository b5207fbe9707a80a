*-e*, *--event* _EVENTS_
	The events, separated by commas. It may be repeated. *prof-list*(1) has the syntax.

*--filter* _FILTER_
	A filter in the kernel's syntax, such as 'prev_pid != 0', for the
	tracepoints of the preceding *-e*.
