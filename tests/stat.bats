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
	timed prof stat -x, -I 100 -o out -e task-clock "$BIN/split" 0.35
	between "$(wc -l <out)" 2 $((took_ms / 100 + 1))
	between "$(awk -F, '{ sum += $2 } END { print sum }' out)" 345 420
}

@test "--per-thread and --timeout" {
	start_threads 2
	eventually is_asleep "$pid"
	prof stat -x, -o out --per-thread --timeout 200 -e task-clock -p "$pid"
	same "$(wc -l <out)" 4
	same "$(grep -c '^threads-[0-9]*,0.00,' out)" 3
	refuses "record -s" prof stat --per-thread true
	needs jq
	prof stat -j -o out --per-thread -I 10 --interval-count 1 -e task-clock -p "$pid"
	same "$(jq -s "map(select(.interval >= 0.01 and .thread == \"threads-$pid\")) | length" out)" 1
}

@test "-a and -A" {
	needs_root
	timed prof stat -x, -o out -a -A -e cpu-clock sleep 0.1
	same "$(cut -d, -f1 out | sort -u | wc -l)" "$(getconf _NPROCESSORS_ONLN)"
	between "$(head -1 out | cut -d, -f2)" 99 "$took_ms"
	start "$BIN/split" 60
	timed prof stat -o out -a --per-thread -e task-clock "$BIN/await-cpu" "$pid" 0.1
	between "$(awk -v name="-$pid$" '$1 ~ name { print $2 }' out)" 90 "$took_ms"
}

# place_cpu CPU SOCKET CORE NODE: in a made-up sysfs.
place_cpu() {
	local folder=sys/devices/system/cpu/cpu$1
	mkdir -p "$folder/topology" "$folder/node$4"
	echo "$2" >"$folder/topology/physical_package_id"
	echo "$3" >"$folder/topology/core_id"
	echo -1 >"$folder/topology/die_id"
	echo 0-1 >sys/devices/system/cpu/online
}

@test "cores, dies, sockets and nodes add up their own CPUs" {
	needs_tracepoint syscalls/sys_enter_write
	needs jq
	taskset -c 0 true && taskset -c 1 true || skip "needs CPUs 0 and 1"
	place_cpu 0 10 0 3
	place_cpu 1 2 5 3
	export SYSFS_PATH=$PWD/sys
	writes() {
		prof stat -a -x, "$@" -e syscalls:sys_enter_write --filter 'count == 4099' \
			taskset -c 1 dd if=/dev/zero of=/dev/null bs=4099 count=11 status=none 2>&1 | cut -d, -f1-3 | xargs
	}
	same "$(writes --per-core)" "S2-D0-C5,1,11 S10-D0-C0,1,0"
	same "$(writes --per-die -C 1)" "S2-D0,1,11"
	same "$(writes --per-node)" "N3,2,11"
	place_cpu 1 10 1 3
	same "$(writes --per-socket)" "S10,2,11"
	same "$(prof stat -a --per-socket -j -e cs true 2>&1 | jq -c '[.socket, .counters]')" '["S10",2]'
	same "$(prof stat -a --per-core -I 10 --interval-count 1 -e cs,faults 2>&1 | awk '{ print $1 == "#" ? $3 : $2 }' | xargs)" \
		"core S10-D0-C0 S10-D0-C0 S10-D0-C1 S10-D0-C1"
	refuses "add -a or -C" prof stat --per-core true
	refuses "only one of" prof stat -a -A --per-core true
}

@test "--pre and --post run around each run, uncounted" {
	between "$(count page-faults -r 2 --pre "$BIN/faults; echo pre >>log" --post 'echo post >>log' sh -c 'echo run >>log')" 20 2000
	same "$(xargs <log)" "pre run post pre run post"
	refuses "--pre: 'exit 4' failed with status 4" prof stat --pre 'exit 4' touch ran
	[[ ! -e ran ]]
	# shellcheck disable=SC2016 # for the inner shell
	refuses "(3 runs)" prof stat -n -r 0 --table --post 'echo >>runs; [ $(wc -l <runs) -lt 3 ]' true
	same "$(grep -c '[0-9] ([-+]0\.' <<<"$output")" 3
}

@test "--summary is the sum of the intervals" {
	prof stat -x, -I 10 --summary --log-fd 5 -e page-faults "$BIN/faults" 5>out
	same "$(awk -F, '{ sum += $1 == "summary" ? -$2 : $2 } END { print sum, $1, ($2 > 15000) }' out)" "0 summary 1"
	refuses "descriptor 99" prof stat --log-fd 99 true
}

@test "times are events too, and events can be restricted or hidden" {
	timed count duration_time sleep 0.05 >out
	between "$(<out)" 5e7 "${took_ms}e6"
	between "$(count user_time,system_time "$BIN/split" 0.05 | awk '{ sum += $1 } END { print sum }')" 4.5e7 2e8
	same "$(count user_time -a -p $$ true | tail -1)" "<not counted>"
	same "$(prof stat -x, --all-user --hide-zero-events -e faults,dummy true 2>&1 | cut -d, -f3)" faults:u
	refuses "cannot be sampled" prof record -e duration_time true
}

@test "options that contradict each other are refused" {
	refuses "need -I" prof stat --summary true
	refuses "needs -r" prof stat --table true
	refuses "needs a command" prof stat -r 2 -p $$
	refuses "does not go with -j" prof stat -x, -j true
	refuses "only one" prof stat --all-user --all-kernel true
	refuses "only one" prof stat -o out --log-fd 1 true
}

@test "an event can have stacks of its own" {
	needs jq
	build_split -fno-omit-frame-pointer -o split
	prof record -q -e cpu-clock/max-stack=2/u,task-clock/call-graph=fp/u,faults:u ./split 0.05
	depths=$(prof script --json --no-inline | jq -cs 'group_by(.event) | map(map(.stack | length) | max)')
	same "$(jq -c '[.[0], .[1], .[2] > 2]' <<<"$depths")" "[2,1,true]"
	refuses "Give --call-graph dwarf" prof record -e cs/call-graph=dwarf/ true
}

@test "tracepoints, with wildcards and filters" {
	needs_tracepoint syscalls/sys_enter_write
	same "$(count syscalls:sys_enter_write --filter 'count == 7' dd if=/dev/zero of=/dev/null bs=7 count=11 status=none)" 11
	same "$(count 'sched:sched_process_f*' true | wc -l)" 2
	refuses "rejects the filter" prof stat -e sched:sched_switch --filter 'nonsense ==' true
	refuses "Did you mean 'sched:sched_switch'" prof stat -e sched:sched_swtch true
}

@test "breakpoints" {
	gcc -O2 -fno-ipa-cp -D_GNU_SOURCE -no-pie "$ROOT/tests/workloads/fixed-work.c" -o app
	same "$(count "mem:0x$(nm app | awk '$3 == "steady_1" { print $1 }'):x" ./app 37)" 37
}

@test "terms, names, aliases and modifiers" {
	prof record -q -e 'minor-faults/period=1,name=my-faults/u' -e 'CPU-CLOCK/freq=99/, faults:u' "$BIN/faults" >/dev/null
	same "$(prof evlist -F | sed 's|/u:|/:|' | xargs)" "my-faults: sample_period=1 CPU-CLOCK/freq=99/: sample_freq=99 faults:u: sample_freq=4000"
}

@test "a group with :S reads its members at the leader's samples" {
	prof record -q -e '{cpu-clock,page-faults}:Su' "$BIN/two-kinds" 0.2
	same "$(prof evlist -g)" "{cpu-clock,page-faults}"
	# Each round has 200 faults, and takes at least 3 ms.
	between "$(prof report -q --no-group -F period,comm -t '|' | awk -F'|' 'NF { last = $1 } END { print last }')" 200 14000
}

@test "an error points at the character, and suggests" {
	refuses $'cs,cycels\n     ^' prof stat -e cs,cycels true
	contains "$output" "Did you mean 'cycles'"
	refuses $'cs:ux\n      ^' prof stat -e cs:ux true
	refuses "Did you mean 'period'" prof stat -e cs/perod=1/ true
	refuses "closing '}'" prof stat -e '{cs,faults' true
	refuses "name is missing" prof stat -e cs, true
	refuses "a term is missing" prof stat -e 'cs/,/' true
	refuses "must be above 0" prof stat -e cs/period=0/ true
	refuses "not a whole number" prof stat -e cs/period=x/ true
	refuses "closing quote" prof stat -e "cs/name='a/" true
	refuses "closing '/'" prof stat -e cs/period=1 true
	refuses "a comma is missing" prof stat -e 'cs faults' true
	refuses $'cycles:x\n         ^' prof stat -e cycles:x true
	refuses "after one colon" prof stat -e cycles:u:k true
	refuses "is fp or no" prof record -e cs/call-graph=dwarf/ true
	refuses "needs an address" prof stat -e mem: true
	refuses "no event or PMU 'cpus'" prof stat -e cpus/event=1/ true
}

@test "--control takes descriptors, and says what it does not understand" {
	echo $'faster\nstop' >commands
	run -0 prof stat -e cs --control fd:5,6 sleep 60 5<commands 6>acks
	contains "$output" "there is no command 'faster'"
	same "$(tr -d '\0' <acks)" ack
}

@test "a vendor's names are known" {
	needs_x86
	ldconfig -p | grep -q libpfm.so.4 || skip "needs libpfm4"
	LIBPFM_FORCE_PMU=skl refuses "Did you mean 'inst_retired.any_p'" prof stat -e inst_retired.any_q true
}

@test "list shows what opens" {
	events=$(as_user prof list --raw-dump)
	contains "$events" task-clock
	for event in $events; do
		lacks "$(as_user prof stat -e "$event" true 2>&1)" "not supported"
	done
	same "$(prof list --raw-dump '*-clock' | xargs)" "cpu-clock task-clock"
	refuses "no event" prof list zzzz
	contains "$(prof list metric)" "[task-clock / #elapsed]"
	needs jq
	same "$(prof list -j page-faults | jq -c '.[0] | [.EventName, .EventAlias]')" '["page-faults","faults"]'
}

@test "a tracepoint that is listed but cannot be read is refused, not left out" {
	needs_root
	unshare -m true || skip "needs a mount namespace"
	[[ -d /sys/kernel/tracing ]] || skip "needs a place for tracefs"
	install -D -m 600 /dev/stdin tracing/events/made/believe/id <<<1
	for event in made:believe '{made:*}'; do
		refuses "cannot read the id of the tracepoint made:believe" \
			unshare -m sh -c 'mount --bind tracing /sys/kernel/tracing && "$@"' - "${AS_USER[@]}" prof stat -e "$event" true
	done
}

@test "a place for the output, a cgroup or a control channel that is not there is named" {
	refuses "cannot create missing/out" prof stat -o missing/out true
	refuses "cannot write to /dev/full" prof stat -o /dev/full true
	refuses "cannot write to descriptor 99" prof stat --log-fd 99 true
	refuses "cannot open 4294967296" prof stat --control fd:4294967296 true
	refuses "cgroup" prof stat -G no-such-group true
}
