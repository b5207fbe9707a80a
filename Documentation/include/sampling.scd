*--freq* _HZ_|*max*
	(*-F*) Samples a second: 4000 by default, and 999 with *-g*. The default
	is lower beyond 256 CPUs, and where the memory that you may lock is too little
	for the stack copies. prof then says so, with the *ulimit -l* that would lift it.

*-c*, *--count* _N_
	One sample every _N_ events instead. Tracepoints and breakpoints default to 1.

*-g*
	Record whole stacks, with no need for frame pointers. It is short for
	*--call-graph unwind*.

*--call-graph* _METHOD_
	*unwind*[,_SIZE_] has the kernel copy the top of the stack, up to 64 KB by
	default, unwinds it at once, and stores only return addresses. The others
	are as in perf: *fp*[,_FRAMES_] follows frame pointers, *dwarf*[,_SIZE_]
	stores the copy itself (8 KB), and *lbr* uses the processor's call records.

	*unwind* proves each step, or ends the stack. Code without unwind tables is
	unwound from its instructions, which on x86 needs Zydis. Where the copy ends,
	frame pointers lead on; *[unknown]* stands for callers that they skip. As root
	and without _SIZE_, BPF reads stacks of up to half the buffer, usually 2 MB. A
	thread with more than 128 KB is then sampled less often, with more weight.
	Without BPF, a thread whose stacks are often deeper is stopped for its samples:
	see *prof-runtimes*(1).

	With a copy of the stack, no precise IP is asked for, even by *:p*: the
	processor corrects only the IP, which then does not match the stack.

*-b*, *--branch-any*; *-j*, *--branch-filter* _KINDS_
	Store the latest taken branches with each sample, or only some kinds:
	*any*, *any_call*, *any_ret*, *ind_call*, *cond*, *u*, *k* and so on.

*-m*, *--mmap-pages* _PAGES_|_SIZE_
	The kernel's buffer for each CPU. By default it is chosen with the rate and
	the size of the stack copy, within the memory that you may lock. If *-m*, *-F*
	or *-c* leaves too little room, *-g* copies less of each stack, and says so.
	Maps and tasks have a smaller buffer of their own.

*--interrupt*
	Where perf events are blocked, sample by interrupting threads instead of with
	timers. This reaches every thread and allows higher rates, but may cut a
	system call short. See WITHOUT PERF EVENTS in *prof-record*(1).

*--all-user*, *--all-kernel*
	Give every event the modifier *:u*, or *:k*.

*--jit*
	If the command is *dotnet*, prof turns its symbol map on. This also turns on
	that of any .NET that is started further down. *--no-jit* leaves the command's
	environment alone, and reads no frames of Python, JavaScript or Java.
	See *prof-runtimes*(1).
