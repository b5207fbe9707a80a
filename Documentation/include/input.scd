*-i*, *--input* _FILE_
	The recording: a file, a folder from *perf record --threads*, or - for
	standard input. It may be gzipped, compressed or in the pipe format. The
	default is a recording that arrives on standard input, or else _perf.data_.

*-f*, *--force*
	Read the file even if it belongs to another ordinary user. A recording
	names files for prof to open, so a stranger's is not read by accident.

*-q*, *--quiet*
	Print no headings, progress bar or trust summary.
