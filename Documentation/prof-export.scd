prof-export(1)

# NAME

prof-export - convert a recording for another tool

# SYNOPSIS

*prof export* *--format* _FORMAT_ [_options_]

# DESCRIPTION

Writes a recording by prof or perf in another tool's format. Stacks are already
unwound and named, so the reader needs none of the binaries. Weights are the
number of events that the samples stand for: nanoseconds, for a clock. The file
gets the recording's mode. Python functions carry their file and line in the
pprof, firefox, speedscope and callgrind formats.

# OUTPUT

*--format* _FORMAT_
	One of those below.

*-o*, *--output* _FILE_
	The file, or - for standard output. Each format has its own default.

*-e*, *--event* _NAME_
	The event, for a format that holds only one; for pprof, the one that is shown
	first. The default is the first that has samples.

; include arguments

# FORMATS

*pprof* (_profile.pb.gz_)
	For *go tool pprof*, *go build -pgo*, Pyroscope and Parca. It has all events,
	objects with their build ids, source lines and inlined calls, and the labels
	*thread*, *pid* and *tid*. Addresses are those of functions, not of
	instructions, so pprof's *list* works and its *disasm* does not. The *samples*
	type counts the samples of all events together. Its time and duration run from
	the first sample to the last, within *--time*.

*firefox* (_profile.firefox.json_)
	For the Firefox Profiler, in version 49 of its processed format: one event,
	with each sample's time, thread and CPU time. For an event that does not
	follow time, such as page faults, a sample of the mean period weighs 1.

*speedscope* (_profile.speedscope.json_)
	One profile for each thread and event. Equal stacks are merged, so its Time
	Order view is not in the order of time.

*folded* (standard output)
	One event, with one line for each stack: the thread's name and the functions
	from the outermost in, joined by semicolons, then a space and the weight. A
	semicolon within a name becomes a colon.

*callgrind* (_callgrind.out_)
	For KCachegrind and *callgrind_annotate*: all events, by source line.
	Sampling cannot count calls, so each is given as one. A recursive function's
	inclusive cost is counted once.

*trace* (_profile.trace.json_)
	For Perfetto and Chrome's trace viewer. One event's samples become nested
	slices on each thread's track, which makes this the largest format: cut it
	down with *--time* or *--max-stack*. A recording from *prof sched record*
	gives a track for each CPU, showing which thread ran when. Times count from 0, and
	*otherData* has the date.

For *firefox* and *trace*, cycles and other hardware events at a frequency are
turned into time, at the median rate at which threads counted them between two
samples. That overstates the time of threads that wait between most samples.
The other formats keep the counts.

# INPUT

; include input

; include symbols

# STACKS

; include stacks

; include waiting

; include critical-path

# HEAP

*pprof* gets *alloc_objects*, *alloc_space*, *inuse_objects* and *inuse_space*, after
the types of any other events. With *--heap peak* the last two are of the peak, and with
*--heap temporary* the first two are of temporary allocations. *trace* has the heap
over time, as a counter in each process. A format that holds one event takes another
event's samples if there are any, and otherwise *live*, or *peak* if less than a tenth
of that is left.

; include heap-views

# FILTERS

; include filters

# PYROSCOPE AND PARCA

prof profiles one machine and sends nothing anywhere. To collect profiles from
many, record at intervals and upload each as pprof:

```
prof record -a -g --duration 10
prof export --format pprof
```

Pyroscope takes the file through its own client:

```
profilecli upload --url=http://pyroscope:4040 \\
    --extra-labels=service_name=app profile.pb.gz
```

Parca takes it through its WriteRaw call, here over HTTP:

```
base64 -w0 profile.pb.gz |
jq -R '{normalized: true, series: [{
    labels: {labels: [{name: "__name__", value: "app"}]},
    samples: [{raw_profile: .}]}]}' |
curl --json @- http://parca:7070/profiles/writeraw
```

The profile is dated by the recording, not by the upload. The commands follow
those projects' published interfaces; prof's tests do not run either server.

# EXAMPLES

```
prof export --format pprof -o app.pb.gz
prof export --format folded | grep heavy
prof sched record -- ./server && prof export --format trace
```

# SEE ALSO

*prof*(1), *prof-flame*(1), *prof-script*(1), *prof-sched*(1)
