# prof script prints what perf script prints, or JSON Lines.
# shellcheck disable=SC2154 # common.bash sets $job, and bats $stderr
load common
load forge

record_briefly() {
	prof record -q -e cpu-clock:u "$@" "$BIN/split" 0.1
}

@test "the chosen and the default fields are the newest perf's" {
	needs_newest_perf
	build_split -fno-omit-frame-pointer -o split
	prof record -q -o flat -e cpu-clock:u,page-faults:u ./split 0.1
	"$NEWEST_PERF" record -q --no-bpf-event -o stacks -g -e cpu-clock:u ./split 0.1
	for options in "-F tid,time,period,event,ip" "-F comm,pid,tid,time --ns" "-F tid,ip,dso -G" "-F time,ip --max-stack 2" "-F time --reltime" "-F time --deltatime --ns" "-F sw:tid,period -F trace:comm"; do
		read -ra options <<<"$options"
		for file in flat stacks; do
			prof script --no-inline -i "$file" "${options[@]}" >got
			(($(wc -l <got) >= 300))
			diff got <("$NEWEST_PERF" script --no-inline -i "$file" "${options[@]}")
		done
	done
	for fields in +pid -period,-symoff -dso; do
		prof script -i flat -S burn,main -F "$fields" >got
		grep -q burn got
		diff got <("$NEWEST_PERF" script -i flat -S burn,main -F "$fields")
	done
}

# The files that are left out have stacks to unwind, which perf drops if it lacks the binary; or a
# trace, which it decodes. An empty --kallsyms keeps it from using this machine's symbols.
@test "the corpus gives the newest perf's text" {
	needs_corpus
	needs_newest_perf
	compared=0
	while IFS=$'\t' read -r file _ _ _ _ _ _ features count; do
		[[ $count =~ ^[1-9] && $features != *AUXTRACE* && $file != perfparser/* && $file != hotspot/* ]] || continue
		[[ $file != *.throttled-3.4 ]] || continue # the newest perf puts all of it on CPU 0
		options=(script -f --kallsyms /dev/null --max-stack 127 -i "$CORPUS/$file")
		"$NEWEST_PERF" "${options[@]}" >expected 2>/dev/null && [[ -s expected ]] || continue
		prof "${options[@]}" >got
		same "$file $(wc -l <got)" "$file $(wc -l <expected)"
		# perf forgets the names of threads as they exit, and names any vdso from this machine's.
		# Of the C library's aliases, it prefers those with underscores.
		awk '/libc\.so/ { sub(/ _+/, " ") } FNR == NR { got[FNR] = $0; next } $0 != got[FNR] && $1 !~ /^:/ && !/\[vdso\]/' got expected | head -4 >differences
		same "$file $(<differences)" "$file "
		((++compared))
	done <"$CORPUS/INDEX.tsv"
	((compared >= 35))
}

@test "tracepoints' payloads and side-band records are the newest perf's" {
	needs_tracepoint sched/sched_switch
	needs_newest_perf
	# Any task may be the next to run, and only prof escapes control characters in its name.
	record_plain_names() {
		prof record -q -e sched:sched_switch,sched:sched_process_exec --switch-events "$BIN/sleeper" naps
		[[ $(prof script) != *\\x* ]]
	}
	eventually record_plain_names
	contains "$(prof script)" "sched:sched_process_exec: filename=$BIN/sleeper"
	timed() { grep -v ' 0.000000: '; } # the rest describes what was there before, and is no task's
	for option in --ns --show-{task,mmap,switch}-events; do
		diff <(prof script "$option" | timed) <("$NEWEST_PERF" script "$option" | timed)
	done
}

@test "inlined functions are frames, whichever fields are shown" {
	cat >inlined.c <<-'END'
		static inline __attribute__((always_inline)) void inner(void) { for (volatile int i = 0; i < 5e7; i++); }
		int main(void) { inner(); }
	END
	gcc -O2 -g inlined.c -o inlined
	prof record -q -g ./inlined
	contains "$(prof script -F ip,sym)" " inner (inlined)"
	same "$(prof script -F ip | grep -c '(inlined)')" "$(prof script | grep -c '(inlined)')"
	lacks "$(prof script --no-inline)" "(inlined)"
}

@test "JSON has every sample, in time order, with its stack" {
	needs jq
	record_briefly -g
	prof script --json -F +srcline >lines
	same "$(jq -s length lines)" "$(nr_samples)"
	same "$(jq -s 'map(.time_ns) | . == sort' lines)" true
	between "$(jq -s 'map(select(any(.stack[]; .sym == "main" and (.file | endswith("split.c"))))) | length' lines)" $(($(nr_samples) * 9 / 10)) "$(nr_samples)"
	same "$(prof script --json -F tid,period | jq -c keys | sort -u)" '["period","tid","type"]'
	contains "$(prof script --json --show-task-events | jq -r .type)" EXIT
}

@test "JSON has memory accesses and branches" {
	needs jq
	needs_corpus
	same "$(prof script -f --json -i "$CORPUS/perf_data_converter/perf.data.weight_struct" | jq -cs '.[0] | [.addr, .weight, .data_src[:23]]')" \
		'["0x55ffba5cda08",225,"OP LOAD|LVL LFB/MAB hit"]'
	options=(script -f -F brstack -i "$CORPUS/perf_data_converter/perf.data.branch-4.14")
	diff <(prof "${options[@]}" --json | jq -r '.brstack[] | .from + "/" + .to') <(prof "${options[@]}" | grep -o '0x[0-9a-f]*/0x[0-9a-f]*')
}

@test "filters keep the samples that report counts" {
	record_briefly -g
	for filter in "--comms split" "--dsos split" "--focus ^main" "--time 20%-60%" "--comms other"; do
		read -ra filter <<<"$filter"
		same "$(prof script -F tid "${filter[@]}" | wc -l)" "$(figure sample comm split --no-children "${filter[@]}")"
	done
	contains "$(prof script)" " main+"
	lacks "$(prof script --hide '^main$')" " main+"
}

@test "relative times count from the lines that are shown" {
	needs jq
	record_briefly -F 20000
	times() { prof script --json -F time --time 50%-100% "$@" | jq -cs 'map(.time_ns)'; }
	same "$(times --reltime)" "$(times | jq -c '.[0] as $first | map(. - $first)')"
	same "$(times --deltatime | jq add)" "$(times --reltime | jq last)"
}

@test "-D prints every record, and --full-source-path whole paths" {
	prof record -q -z -s -e '{cpu-clock,faults}:Su' "$BIN/split" 0.05
	prof script -D --header >dump
	contains "$(<dump)" "# group: {cpu-clock,faults}"
	same "$(grep -A2 -m1 'event: cpu-clock' dump | grep -c ', value ')" 2
	record_briefly
	same "$(prof script -D | grep -c PERF_RECORD_SAMPLE)" "$(nr_samples)"
	contains "$(prof script -F +srcline --full-source-path)" "tests/workloads/"
	lacks "$(prof script -F ip,srcline)" "tests/workloads/"
}

@test "a program's name stays text" {
	needs jq
	name=$'a"\e[1m\\b'
	cp "$BIN/split" "$name"
	prof record -q "./$name" 0.05
	lacks "$(prof script --show-task-events --show-mmap-events)" $'\e'
	contains "$(prof script --json --show-mmap-events | jq -r .comm)" 'a"'
}

@test "a pipe is printed while it is still being recorded" {
	mkfifo pipe
	start_job sh -c "exec prof record -q -o - sh -c '$BIN/split 0.2; until [ -e seen ]; do sleep 0.05; done' >pipe"
	start sh -c 'exec prof script -i - <pipe >text'
	eventually grep -q split text
	touch seen
	wait "$job"
}

@test "a closed pipe ends it quietly" {
	record_briefly -g -F 10000
	run -0 --separate-stderr sh -c 'prof script | head -1'
	same "$stderr" ""
	contains "$output" split
}

@test "fields that make no sense are refused" {
	record_briefly
	refuses "Did you mean 'period'?" prof script -F perod
	refuses "Add the field ip" prof script -F sym
	refuses "prof report -b" prof script -F brstacksym
	refuses "no type of event 'soft'" prof script -F soft:tid
	refuses "only one of" prof script --reltime --deltatime
	refuses "Pipe --json" prof script -s handler.py
}

@test "the same return addresses are looked up again once another file is mapped there" {
	chain=(4 -512 0x1000 0x1010 0x1020)
	{
		forge_start 0x20 && forge_map /first
		AT=2 forge_sample "${chain[@]}" && AT=3 forge_sample "${chain[@]}"
		AT=4 forge_map /second
		AT=5 forge_sample "${chain[@]}" && AT=6 forge_sample "${chain[@]}"
	} >perf.data
	same "$(prof script -F ip,dso | grep -o '/[a-z]*' | uniq -c | xargs)" "6 /first 6 /second"
}
