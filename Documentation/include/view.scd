*-s*, *--sort* _KEYS_
	What makes a row. A leading + adds to the default. Rows are ordered by cost,
	unless *overhead* stands later among the keys, and ties by name.

	*comm*, *pid*, *tid*, *cpu*: the task, and where it ran.

	*args*: the process's arguments, after *prof record --args*.

	*dso*, *sym*, *symbol_size*, *srcline*, *srcfile*: the code.

	*name*: a function's name as it holds across builds and objects, without
	suffixes such as _.isra.0_ and _.cold_ or the line in a name from node's perf map. An
	object's unnamed code is one row.

	*tier*: how a JavaScript function or a Java method ran: _interpreted_,
	_baseline_, _middle_, _optimized_, _inlined_ or _stub_. See *prof-runtimes*(1).

	*time*: the slice of time. *-s time,overhead,sym* lists the slices in order.

	*trace*: a tracepoint's payload, as *prof script* prints it.

	*syscall*, *errno*, *path*: for *prof trace record*, the call, its error, and
	the file that it names or has open.

	*parent*: see *--parent*.

	*state*: *running*, *runnable*, *blocked* or *idle*, after *prof record --off-cpu*.

	*waker*: the thread that ended a wait, or *[timer]*, *[network interrupt]*,
	*[disk interrupt]* or *[interrupt]*. It needs root's *prof record --off-cpu*.

	*dso_from*, *dso_to*, *symbol_from*, *symbol_to*, *srcline_from*,
	*srcline_to*, *mispredict*, *cycles*: for branches.

	*symbol_daddr*, *variable*, *dso_daddr*, *phys_daddr*: a data address as a
	variable and an offset, the variable alone or else the kind of memory, the map
	that it lies in, and the physical address. See *prof-mem*(1).

	*mem*, *op*, *snoop*, *tlb*, *locked*, *blocked*: what served a memory access,
	and how. *local_weight* and *local_ins_lat* are its latency and that of its
	instruction. *weight* is a row's summed latency; as a key, it also makes a row
	for each latency.

*-F*, *--fields* _KEYS_
	The columns: those keys, and *overhead*, *overhead_children*, *overhead_sys*,
	*overhead_us*, *sample* and *period*. Rows are then ordered by *--sort* first,
	and by the columns next.

	For waits: *waited*, *count*, *longest* and *p99*, with times in milliseconds
	and *p99* to within 2%. With a Children column, they cover a function's callees
	too. *-s longest,sym* orders by the longest wait.

	For the heap: *bytes* and *allocations*, which likewise cover callees. With *-t*,
	bytes have no unit.

*-H*, *--hierarchy*
	Nest the rows: one for each value of the first key, under it one for each value
	of the second, and so on. There is a Children column only with *--children*.
	With *-t*, an upper row leaves its later keys empty.

*--time-quantum* _TIME_, *--ns*
	The length of a slice of the key *time*, such as *1s* (the default is *100ms*);
	and show the slices' starts to the nanosecond.

*--show-cpu-utilization*
	Add the columns *overhead_sys* and *overhead_us*: the parts of a row's own
	share that were in the kernel and outside it.

*-U*, *--hide-unresolved*
	Leave out the rows of code that has no name.

*--full-source-path*
	Show *srcline* and *srcfile* with their folders.

*-w*, *--column-widths* _WIDTHS_
	Pad or cut the columns of text output to these widths, such as *0,12,20*. 0
	fits a column to its contents.

*-n*, *--show-nr-samples*; *--show-total-period*
	Add a column with the number of samples, or with the events they stand for.

*--percent-limit* _PERCENT_
	Leave out smaller rows.

*--group*
	Show all events side by side; *--no-group* shows each apart. By default,
	events that were recorded as a group are side by side, and one event on
	several types of core is one table.

*-b*, *--branch-stack*
	Count the recorded branches instead of the samples, which is the default if
	there are any; *--no-branch-stack* counts the samples.

*-t*, *--field-separator* _TEXT_
	Put _TEXT_ between columns, with no padding. Within names it becomes a dot.

*--stdio-color*[=*always*|*never*|*auto*]
	Colour is used on a terminal, unless NO_COLOR is set.

*--children*
	Add a Children column, which is the default with stacks: the share of
	samples that have the row anywhere in their stack. It counts a recursive
	function once, so it never exceeds 100%. *--no-children* leaves it out.

*--parent* _REGEX_
	Add a column with the innermost matching function of each stack.

*-x*, *--exclude-other*
	Leave out the samples that have no such function.
