# Where threads wait: sched, and record --off-cpu.
# shellcheck disable=SC2154 # common.bash sets $pid
load common

needs_tracepoints() {
	needs_tracepoint sched/sched_switch
}

# query FILTER VIEW [OPTION...]: jq's answer about all of a view's JSON.
query() {
	local filter=$1
	shift
	prof sched "$@" -f -q --json | jq -cs "$filter"
}

# Each test has a copy with a name of its own, since as root other programs are recorded too.
copy_sleeper() {
	name=nap$BASHPID
	cp "$BIN/sleeper" "$name"
}

# A wait counts if it followed a sleep, and not a preemption or a page fault.
naps() {
	# shellcheck disable=SC2016 # jq's variables
	query '[range(1; length) as $i | select(.[$i - 1].state | . != "R" and . != "D") | .[$i] |
		select(.wait_ns == null or .wait_ns >= 19e6)] | length' timehist -c "$name"
}

# Time on and off the CPU, in milliseconds, under a function of the sleeper.
wall_ms() {
	local function=$1
	shift
	prof script -f --json --focus "^$function\$" | jq -s "map(select(.event | test(\"$1\")).period) | add / 1e6"
}

@test "an ordinary user sees 25 naps, and no made-up delays" {
	needs jq
	needs_paranoia
	copy_sleeper
	run -0 as_user prof sched record -- "./$name" naps
	contains "$output" "wakeup delays will be unknown"
	[[ $output =~ perf.data:\ [0-9]+\ context\ switches\;\ none\ lost ]]
	between "$(grep -oP '[0-9]+(?= context)' <<<"$output")" 25 60
	same "$(naps)" 25
	same "$(prof sched timehist -f -q -s --state | awk -v name="$name" 'index($1, name) { print $6 }')" "?"
	same "$(query 'map(select(.wait_ns >= 19e6 and .delay_ns == null)) | length' timehist)" 25
	run -0 as_user prof sched timehist
	contains "$output" "has no wakeups"
	same "$(awk '$4 >= 19 && $5 == "?"' <<<"$output" | wc -l)" 25
	between "$(query '.[0].run_ns / 1e6' timehist -s)" 0.01 50
	same "$(as_user prof sched timehist -sj | jq .iowait_ns)" null
	lacks "$(as_user prof sched latency)" " 0.000000 s"
	contains "$(as_user prof sched map)" "A0 => $name"
	contains "$(as_user prof sched latency)" "$name:"
}

@test "root sees the naps, their wakeups and their stacks" {
	needs jq
	needs_tracepoints
	copy_sleeper
	# The rings must also hold the stacks of whatever else runs.
	timed prof sched record -q -g -m 64M -- "./$name" naps
	same "$(query 'map(select(.state == "S" and (.stack | contains("<- sleeps <- main")))) | length' timehist -c "$name" --max-stack 30)" 25
	between "$(query 'map(select(.wait_ns >= 19e6 and .delay_ns > 0 and .delay_ns < .wait_ns)) | length' timehist -c "$name")" 20 30
	between "$(prof sched timehist -w | grep -c "awakened: $name")" 20 40
	between "$(prof sched timehist -c "$name" | grep -c 'nanosleep <- \.\.\. <- .*<- sleeps')" 25 100
	lacks "$(prof sched timehist -c "$name" --max-stack 3)" "<- sleeps"
	lacks "$(prof sched timehist -c "$name" --no-call-graph)" "<-"
	between "$(query 'map(select(.type == "wakeup" and .by_tid >= 0)) | length' timehist -w -c "$name")" 20 60
	grep -qE "${name}\[[0-9]+\] +$((120 + $(nice))) " <(prof sched timehist --show-prio -c "$name")
	same "$(query 'map(.tid) | . == (sort | reverse)' latency -p -s pid)" true
	same "$(query 'map(.delays) | . == (sort | reverse)' latency -s switch)" true
	prof sched timehist -I -S >idle
	lacks "$(<idle)" "${name}["
	# The stacks share out the idle rows' time, which under load is none.
	rows_ms=$(query 'map(.run_ns // 0) | (add // 0) / 1e6' timehist -I)
	between "$(awk -v rows="$rows_ms" '/^Idle stats by/ { by_stack = 1 } by_stack { sum += $2 } END { print sum - rows }' idle)" -0.2 0.2
	between "$(query '.[0].sleep_ns / 1e6' timehist -s -c "$name")" 480 "$took_ms"
}

@test "tasks keep their names in a pid namespace" {
	needs jq
	needs_tracepoints
	copy_sleeper
	unshare -pf --mount-proc prof sched record -q -- "./$name" naps
	same "$(query 'map(select(.state == "S")) | length' timehist -c "$name")" 25
	same "$(query 'map([.parent, .tid < 100])' timehist -s -c "$name")" "[[1,true]]"
}

@test "timehist's rows are the newest perf's, from either's recording" {
	needs_tracepoints
	needs_newest_perf
	pipe=("$NEWEST_PERF" bench sched pipe -l 5000)
	prof sched record -q -o ours -- "${pipe[@]}"
	with_tracefs "$NEWEST_PERF" sched record -q --no-bpf-event -m 16M -o theirs -- "${pipe[@]}"
	for file in ours theirs; do
		for options in "" "-w -M" "-V -n --state" "--show-prio --pre-migrations"; do
			read -ra options <<<"$options"
			prof sched timehist -i "$file" "${options[@]}" | tr -s ' ' >got
			"$NEWEST_PERF" sched timehist -i "$file" "${options[@]}" 2>/dev/null | grep -a 'sched-pipe\[' | tr -s ' ' >expected
			(($(wc -l <expected) >= 1000))
			between "$(awk 'FNR == NR { got[$0]; next } { equal += $0 in got } END { print 100 * equal / FNR }' got expected)" 99 100 ||
				fail "$file ${options[*]}: $(grep -vxFf got expected | head -3) $(grep -vxFf expected got | grep -m3 sched-pipe)"
		done
	done
	# Other programs' names can widen a column, so spacing is compared where they are left out.
	options=(sched timehist -i theirs -t "$(awk -F'[][]' '{ print $4; exit }' expected)")
	diff <(prof "${options[@]}" | head -4) <("$NEWEST_PERF" "${options[@]}" 2>/dev/null | head -4)
}

@test "a per-task recording of tracepoints bills nobody for time that it did not see" {
	needs jq
	needs_tracepoints
	prof record -q -e sched:sched_switch "$BIN/sleeper" naps
	same "$(query '[length >= 25, (map(.run_ns // 0) | max)]' timehist)" "[true,0]"
}

@test "no delay is made up for a task whose departures were not recorded" {
	needs jq
	needs_tracepoints
	copy_sleeper
	prof record -q -a -e sched:sched_waking -e sched:sched_switch --filter "prev_comm != \"$name\"" "./$name" naps
	between "$(query '.[0].delays' latency -c "$name")" 0 10
}

@test "the summary has real parents, also of older tasks, and the tree adds up" {
	needs jq
	needs_tracepoints
	copy_sleeper
	start sh -c "while :; do ./$name naps; done"
	eventually pgrep -P "$pid" "$name"
	prof sched record -q -- sh -c "$BIN/split 0.05; $BIN/split 0.05; echo \$\$ >shell"
	same "$(query 'map(.parent) | unique' timehist -s -c "$name")" "[$pid]"
	children=$(query "map(select(.parent == $(<shell)))" timehist -s)
	same "$(jq -c 'map(.comm)' <<<"$children")" '["split","split"]'
	sum=$(jq 'map(.run_ns) | add / 1e6' <<<"$children")
	between "$(prof sched timehist --tree | awk -v task="sh[$(<shell)]" -v sum="$sum" '$3 == task { print $1 - $2 - sum }')" -0.01 0.01
}

@test "a tid that is used again is another task" {
	needs jq
	needs_root
	copy_sleeper
	# A thread that prof starts at that moment takes the tid, and then another pair is tried.
	unshare -pf --mount-proc prof record -q -e dummy --switch-events -- sh -c "
		until sleep 0.01 & wait; tid=\$!
			echo \$((tid - 1)) >/proc/sys/kernel/ns_last_pid
			./$name naps & wait; [ \$! = \$tid ]
		do :; done; echo \$tid >tid"
	same "$(query 'map(.comm)' timehist -s -t "$(<tid)")" "[\"sleep\",\"$name\"]"
}

@test "latency's figures are those of timehist's rows, and it names what held the CPU" {
	needs jq
	needs_paranoia
	cp "$BIN/split" first
	cp "$BIN/split" second
	cpu=$(awk '/^Cpus_allowed_list/ { print $2 + 0 }' /proc/self/status)
	as_user prof sched record -q -- taskset -c "$cpu" sh -c './first 0.15 & ./second 0.15; wait'
	tid=$(query '.[0].tid' timehist -c first)
	delays=$(query 'map(.delay_ns | values) | sort' timehist -t "$tid")
	row=$(query '.[0]' latency -t "$tid")
	same "$(jq -c '[.delays, .max_delay_ns, .avg_delay_ns]' <<<"$row")" "$(jq -c '[length, max, (add / length | floor)]' <<<"$delays")"
	between "$(jq "${delays}[($delays | length / 2 | ceil) - 1] / .median_delay_ns" <<<"$row")" 0.99 1.01
	between "$(jq "${delays}[($delays | length * 0.99 | ceil) - 1] / .p99_delay_ns" <<<"$row")" 0.99 1.01
	same "$(query 'any([.comm, .held_by[].comm] | contains(["first", "second"]))' latency)" true
	contains "$(prof sched latency -f)" "what held the CPU"
	same "$(query 'map(.run_ns) | . == (sort | reverse)' latency -s runtime)" true
	same "$(jq .total_delay_ns <<<"$row")" "$(jq add <<<"$delays")"
	same "$(query 'map(.total_delay_ns // 0) | . == (sort | reverse)' latency -s total)" true
	same "$(prof sched latency -f -t "$tid" -H | awk '$2 == "-" && $1 >= 1024 { sum += $4 } END { print sum + 0 }')" \
		"$(jq 'map(select(. >= 1024000)) | length' <<<"$delays")"
	refuses "there is no sort key 'size'" prof sched latency -f -s size
}

@test "marks stand under their CPU, and the map follows a task that moves and is renamed" {
	needs jq
	needs_tracepoints
	taskset -c 0 true && taskset -c 1 true || skip "needs CPUs 0 and 1"
	copy_sleeper
	prof sched record -q -- taskset -c 0 sh -c "echo \$\$ >pid; sleep 0.01; exec taskset -c 1 ./$name naps"
	pid=$(<pid)
	prof sched timehist -V -M -t "$pid" >rows
	contains "$(<rows)" "cpu 0 => 1"
	same "$(awk 'NR == 1 { zero = index($0, " 01") + 1; name = index($0, "task") }
		NR > 3 && (substr($0, zero + substr($2, 2), 1) !~ /[sm]/ || substr($0, name - 1, 2) !~ /^ [^ ]/)' rows)" ""
	same "$(query "map(select(.type == \"migration\" and .tid == $pid)) | last | [.from_cpu, .to_cpu]" timehist -M)" "[0,1]"
	same "$(query 'map(select(.tid == 0) | .comm | select(test("^(swapper(/[0-9]+)?|:0)$") | not))' timehist)" "[]"
	between "$(query "map(select(.type == \"wakeup\" and .tid == $pid)) | length" timehist -w)" 20 100
	same "$(prof sched timehist -s -t "$pid" | awk '/^ *nap/ { print $3, ($NF >= 1) }')" "$(query length timehist -t "$pid") 1"
	prof sched map -t "$pid" >lines
	contains "$(grep -F '  *A0' lines | grep '^  \*')" "A0 => sh:"
	contains "$(grep '^  .... *\*A0' lines)" "A0 => $name:"
	same "$(awk '{ print index($0, " secs") }' lines | sort -u | wc -l)" 1
	same "$(prof sched map --compact --cpus 1 --task-name "$name" | grep -vc '^  \*.* (CPU 1)$')" 0
}

@test "ranges of time divide run time between them exactly" {
	needs jq
	needs_paranoia
	as_user prof sched record -q -- "$BIN/sleeper" halves
	middle=$(prof sched timehist -f -q | awk 'END { printf "%.6f", $1 - 0.1 }')
	run_ns() { query 'map(.run_ns) | add' timehist -s "$@"; }
	same "$(($(run_ns --time ",$middle") + $(run_ns --time "$middle,")))" "$(run_ns)"
	between "$(run_ns --time "$middle,")" 1 100001000
}

@test "times across lost records are unknown" {
	needs jq perf
	needs_paranoia
	# shellcheck disable=SC2016 # the inner shell stops the recorder
	as_user prof sched record -q -m 1 -- sh -c 'kill -STOP $PPID; perf bench sched pipe -l 2000
		size=$(cat perf.data* | wc -c); kill -CONT $PPID
		until [ "$(cat perf.data* | wc -c)" -gt $((size + 2048)) ]; do sleep 0.01; done
		perf bench sched pipe -l 10'
	run -0 prof sched timehist -f
	contains "$output" "records were lost"
	same "$(query 'map(select(.comm == "sh" and .wait_ns == null)) | length > 1' timehist)" true
}

@test "latency refuses what it cannot do" {
	as_user prof sched record -q true
	refuses "does not go with --json" as_user prof sched latency -H -j
	refuses "sort key" as_user prof sched latency -s slowest
}

@test "a recording without switches is refused" {
	prof record -q true
	for view in timehist latency map; do
		refuses "prof sched record" prof sched "$view"
	done
}

# Load adds only runnable time, so the other two kinds are what is known by construction.
check_halves() {
	needs jq
	timed "$@" prof record -q --off-cpu -g "$BIN/sleeper" halves
	between "$(wall_ms spins clock)" 240 400
	between "$(wall_ms sleeps blocked)" 299 $((took_ms - 300))
	between "$(jq -n "$(wall_ms sleeps .) / $(wall_ms main .) * 100 - $(children sleeps --wall)")" -2 2
	between "$(jq -n "$(children sleeps --wall) + $(children spins --wall)")" 80 100.1
	between "$(children sleeps --off-cpu)" "$(children sleeps --wall)" 100
}

@test "wall-clock time is under the function that sleeps and the one that spins, as root" {
	needs_root
	check_halves env
}

@test "wall-clock time is under the function that sleeps and the one that spins, as a user" {
	check_halves as_user
}

@test "off-CPU time tells runnable from blocked" {
	needs jq
	cpu=$(awk '/^Cpus_allowed_list/ { print $2 + 0 }' /proc/self/status)
	timed as_user prof record -q --off-cpu -g taskset -c "$cpu" sh -c "$BIN/split 0.15 & $BIN/split 0.15; wait"
	between "$(wall_ms main runnable)" 200 $((2 * took_ms - 300))
}

@test "reading a blocked thread's stack does not interrupt it" {
	needs jq
	timed as_user prof record -q --off-cpu -g "$BIN/sleeper" epoll
	# Each wait keeps its time, but one so short may be over before its stack is read.
	between "$(($(figure period state blocked --off-cpu) + $(figure period state idle --off-cpu)))" 4e8 "${took_ms}e6"
	between "$(wall_ms polls blocked)" 1 "$took_ms"
}
