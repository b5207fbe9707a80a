load common

# count EVENT OPTION...: its value in CSV.
count() {
	prof stat -x '|' -e "$@" 2>&1 >/dev/null | cut -d'|' -f1
}

@test "the default table is useful to an ordinary user, with or without a PMU" {
	run -0 as_user prof stat "$BIN/split" 0.2
	between "$(awk '/task-clock/ { print $1 }' <<<"$output")" 195 300
	contains "$output" "CPUs utilized"
	contains "$output" "seconds time elapsed"
	run -3 prof stat sh -c 'exit 3'
	run -127 prof stat ./missing
	contains "$(prof stat -d true 2>&1)" L1-dcache-loads
}

@test "counts are true, and agree with perf's" {
	needs perf
	ours=$(count page-faults "$BIN/faults")
	between "$ours" 15000 15200
	between "$(perf stat -x, -e page-faults "$BIN/faults" 2>&1 >/dev/null | cut -d, -f1)" $((ours - 15)) $((ours + 15))
	between "$(count page-faults --no-inherit "$BIN/faults")" 20 200
}

@test "JSON has numbers and nulls" {
	needs jq
	prof stat -j -o out -e page-faults,ref-cycles "$BIN/faults"
	jq -se '.[0]."counter-value" > 15000 and (.[1]."counter-value" | type == "null" or type == "number")' out
}

@test "-r gives the mean and its spread" {
	run -0 prof stat -r 3 -e page-faults sh -c "echo >>runs; $BIN/faults >/dev/null"
	same "$(wc -l <runs)" 3
	grep -E '^ +15[0-9]{3} +page-faults.*\( \+- +0\.[0-9]+% \)$' <<<"$output"
}

@test "intervals add up to the whole" {
	prof stat -x, -I 100 -o out -e task-clock "$BIN/split" 0.35
	between "$(wc -l <out)" 2 1000
	between "$(awk -F, '{ sum += $2 } END { print sum }' out)" 345 420
}

@test "--per-thread and --timeout" {
	start_threads 2
	prof stat -x, -o out --per-thread --timeout 200 -e task-clock -p "$pid"
	same "$(wc -l <out)" 4
	same "$(grep -c '^threads-[0-9]*,0.00,' out)" 3
	refuses "record -s" prof stat --per-thread true
}

@test "-a and -A" {
	needs_root
	prof stat -x, -o out -a -A -e cpu-clock sleep 0.1
	same "$(cut -d, -f1 out | sort -u | wc -l)" "$(getconf _NPROCESSORS_ONLN)"
	between "$(head -1 out | cut -d, -f2)" 99 400
}

@test "tracepoints, with wildcards and filters" {
	needs_root
	same "$(count syscalls:sys_enter_write --filter 'count == 7' dd if=/dev/zero of=/dev/null bs=7 count=11 status=none)" 11
	same "$(count 'sched:sched_process_f*' true | wc -l)" 2
	refuses "rejects the filter" prof stat -e sched:sched_switch --filter 'nonsense ==' true
	refuses "Did you mean 'sched:sched_switch'" prof stat -e sched:sched_swtch true
}

@test "breakpoints" {
	build_split -no-pie -o split
	between "$(count "mem:0x$(nm split | awk '$3 == "light" { print $1 }'):x" ./split 0.05)" 1 1000
}

@test "terms, names, aliases and modifiers" {
	prof record -q -e 'minor-faults/period=1,name=my-faults/u' -e 'CPU-CLOCK/freq=99/, faults:u' "$BIN/faults" >/dev/null
	same "$(prof evlist -F | sed 's|/u:|/:|' | xargs)" "my-faults: sample_period=1 CPU-CLOCK/freq=99/: sample_freq=99 faults:u: sample_freq=4000"
}

@test "a group with :S reads its members at the leader's samples" {
	prof record -q -e '{cpu-clock,page-faults}:Su' "$BIN/two-kinds" 0.2
	same "$(prof evlist -g)" "{cpu-clock,page-faults}"
	between "$(prof report -q --no-group -F period,comm -t '|' | awk -F'|' 'NF { last = $1 } END { print last }')" 200 100000
}

@test "an error points at the character, and suggests" {
	refuses $'cs,cycels\n     ^' prof stat -e cs,cycels true
	contains "$output" "Did you mean 'cycles'"
	refuses $'cs:ux\n      ^' prof stat -e cs:ux true
	refuses "Did you mean 'period'" prof stat -e cs/perod=1/ true
	refuses "closing '}'" prof stat -e '{cs,faults' true
	refuses "name is missing" prof stat -e cs, true
}

@test "list shows what opens" {
	for event in $(as_user prof list --raw-dump); do
		lacks "$(as_user prof stat -e "$event" true 2>&1)" "not supported"
	done
	same "$(prof list --raw-dump '*-clock' | xargs)" "cpu-clock task-clock"
	refuses "no event" prof list zzzz
}
