*-o*, *--output* _FILE_
	The recording, _perf.data_ by default; - or a FIFO gets the pipe format.
	Only its owner may read it, and under sudo that is the user who ran sudo.
	Once the command has started, an earlier _FILE_ becomes _FILE.old_. If
	another run is writing _FILE_, or has since this one started, this recording
	goes to _FILE-2_, _FILE-3_ and so on, and prof says so even with *-q*.

*-z*, *--compression-level*[=_N_]
	Compress with zstd, at level 1 by default.

*-q*, *--quiet*
	Print nothing but errors.

*-v*, *--verbose*
	Show the events' attributes, and the files tried for names.
