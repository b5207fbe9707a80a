*-D*, *--delay* _MS_
	Start this many milliseconds late. With -1, start paused. SIGUSR1 pauses
	and resumes.

*--duration* _TIME_
	Stop after this long, such as 10 or 500ms. A command that still runs is sent
	SIGTERM.

*--control* *fifo:*_COMMANDS_[,_ACKS_] | *fd:*_N_[,_M_]
	Obey the lines *enable*, *disable*, *snapshot*, *ping* and *stop*, and answer
	each with *ack*.
