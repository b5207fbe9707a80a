# shellcheck disable=SC2016 # the commands' own shells expand these
load common

# for_each_account TEST: runs a function as root, with uprobes, and as a user, with breakpoints.
# It finds the words that make prof that account's in $as.
for_each_account() {
	needs_breakpoints
	as=("${AS_USER[@]}")
	"$@"
	((EUID == 0)) || return 0
	rm -f ./*.data*
	as=()
	"$@"
}

needs_breakpoints() {
	needs_x86
	needs_paranoia
}

# latency ARGUMENT...: the figures go to the file `json`, and all else to `said`.
latency() {
	"${as[@]}" prof latency --json "$@" >json 2>said || fail "$(<said)"
}

# holds EXPRESSION: of the figures, for jq.
holds() {
	jq -e "$1" json >/dev/null || fail "not $1: $(<json)"
}

calls() {
	jq -r 'map(.calls) | join(" ")' json
}

counts_exactly() {
	latency leaf framed -- "$BIN/timed" threads 500
	same "$(calls)" "2000 2000"
	same "$(jq -c '.[1] | [keys_unsorted, .function]' json)" '[["function","calls","total_ns","p50_ns","p99_ns","max_ns"],"framed"]'
	holds 'all(0 < .p50_ns and .p50_ns <= .p99_ns and .p99_ns <= .max_ns and .max_ns < .total_ns)'
	contains "$(<said)" "the probe cost is"
	lacks "$(<said)" "no return"
	latency leaf -- "$BIN/timed" fork 300
	same "$(calls)" 600
}

@test "every call is counted, in threads and forks" {
	for_each_account counts_exactly
}

attaches() {
	rm -f input ready
	mkfifo -m 666 input ended
	start "${as[@]}" sh -c 'exec "$0" threads 100 wait <>input 4<>ended' "$BIN/timed" >ready
	eventually test -s ready
	# The command starts once prof is watching.
	latency -p "$pid" leaf -- sh -c 'exec <ended; echo >input; cat'
	same "$(calls)" 400
	rm ended
}

@test "a running process can be watched" {
	for_each_account attaches
}

pairs_recursion() {
	latency descend nap -- "$BIN/timed" recursion 4
	same "$(calls)" "20 4"
	holds '.[1].total_ns >= 8e6 and .[0].p50_ns >= 2e6'
	holds '.[0].total_ns >= .[1].total_ns and .[0].total_ns <= 4 * .[0].max_ns'
}

@test "each level of a recursion has its time, and the total counts it once" {
	for_each_account pairs_recursion
}

survives_longjmp() {
	latency bail -- "$BIN/timed" longjmp 3
	same "$(calls)" 30
	contains "$(<said)" "15 of the calls of bail had no return"
	# The workload prints how long its whole calls took.
	holds ".[0].max_ns <= $(grep -x '[0-9]*' said | sort -n | tail -1)"
}

@test "calls that longjmp leaves have no time, and lend none to later ones" {
	for_each_account survives_longjmp
}

survives_exceptions() {
	latency store::fetch -- ./timed
	same "$(calls)" 100
	contains "$(<said)" "caught 25"
	contains "$(<said)" "25 of the calls of store::fetch had no return"
}

@test "exceptions pass through a timed function" {
	needs g++
	g++ -O2 -o timed "$ROOT/tests/workloads/timed.cc"
	for_each_account survives_exceptions
}

pairs_goroutines() {
	latency main.descend main.fail -- ./timed
	same "$(calls)" "2400 80"
	contains "$(<said)" "done"
	same "$(grep -o '[0-9]* of the calls of [a-z.]*' said)" "40 of the calls of main.fail"
	holds '.[0].p50_ns >= 2e6 and .[0].total_ns <= 8 * .[0].max_ns'
}

@test "goroutines may move, grow their stacks and panic" {
	needs go
	go build -o timed "$ROOT/tests/workloads/timed.go"
	for_each_account pairs_goroutines
}

follows_jumps() {
	latency jump_to_nap jump_anywhere -- "$BIN/timed" jumps 3
	same "$(calls)" "3 3"
	holds '.[0].total_ns >= 6e6'
	same "$(grep -o '[0-9]* of the calls of .* jump to' said)" "3 of the calls of jump_anywhere ended in a jump to"
	latency jump_to_library -- "$BIN/timed" jumps 3
	holds '.[0].calls == 3 and .[0].total_ns >= 6e6'
}

@test "a tail call is timed to its end, or else prof says so" {
	for_each_account follows_jumps
}

counts_odd_functions() {
	latency count_down -- "$BIN/timed" jumps 3
	same "$(calls)" 3
	lacks "$(<said)" inlined
	latency half_inlined -- "$BIN/timed" jumps 3
	same "$(calls)" 3
	contains "$(<said)" "half_inlined has inlined copies"
}

@test "a loop to the entry is no call, and inlined copies are told of" {
	for_each_account counts_odd_functions
}

meets_children() {
	latency "$BIN/timed:leaf" -- sh -c '"$0" plain 10; "$0" plain 20; true' "$BIN/timed"
	if (($("${as[@]}" id -u) == 0)); then
		same "$(calls)" 30
	else
		contains "$(<said)" "breakpoints missed"
	fi
}

@test "root follows children that start the program anew, and a user hears that they are missed" {
	for_each_account meets_children
}

meets_library() {
	latency libm:cbrt -- env "$BIN/timed" dlopen 50
	same "$(calls)" 50
	lacks "$(<said)" missed
}

@test "probes are in place from a library's first call" {
	for_each_account meets_library
}

@test "root needs no BPF" {
	needs_root
	with_tracefs setpriv --bounding-set=-bpf,-sys_admin,-net_admin prof latency --json descend leaf -- "$BIN/timed" recursion 2 >json
	same "$(calls)" "10 0"
	holds '.[0].p50_ns >= 2e6 and .[1].p50_ns == null'
}

profiles_slow_calls() {
	latency handle_request --slower-than p99 -- "$BIN/timed" slow-wait 100
	contains "$(<said)" "profile of 1 slow call to perf.data"
	# All is of that one call, and a sample stands for a millisecond.
	between "$(prof export -f --format folded | awk '{ ns += $NF } END { printf "%.0f", ns }')" 25e6 "$(jq '.[0].max_ns + 3e6' json)"
	latency handle_request --slower-than 25ms -o cpu.data -- "$BIN/timed" slow-cpu 100
	contains "$(prof diff -f perf.data cpu.data)" rebuild_cache
	prof flame -f -q -i cpu.data -o slow.svg
	contains "$(<slow.svg)" rebuild_cache
	rm slow.svg
}

@test "the profile has the slow calls alone, on and off the CPU" {
	for_each_account profiles_slow_calls
}

@test "the table has a histogram, and the command's status is passed on" {
	needs_breakpoints
	run as_user prof latency nap -- "$BIN/timed" recursion 3
	[[ ${lines[0]} =~ Calls\ +Total\ +p50\ +p99\ +Longest\ +Probe\ cost\ +Function ]]
	[[ ${lines[1]} =~ ^\ +3\ .*\ nap$ ]]
	same "$(awk '$3 == "-" { sum += $6 } END { print sum }' <<<"$output")" 3
	run -2 as_user prof latency nap -- "$BIN/timed" no-such-mode
}

survives_kill() {
	rm -f input said
	mkfifo -m 666 input
	start "${as[@]}" sh -c 'exec prof latency serve -- "$0" mix 3 wait <>input' "$BIN/timed" >said
	eventually test -s said
	kill -KILL "$pid"
	echo >input
	eventually awk 'END { exit NR != 4 }' said
}

@test "the command outlives a killed prof" {
	for_each_account survives_kill
}

@test "bad requests are refused before the command runs" {
	needs_breakpoints
	refuses "name the functions" prof latency -- touch ran
	refuses "Put a command after --" prof latency leaf "$BIN/timed"
	refuses "Did you mean 'descend'" prof latency decsend -- "$BIN/timed" plain
	refuses "no percentile" prof latency leaf --slower-than p100 -- touch ran
	refuses "--slower-than" prof latency leaf -o file -- touch ran
	refuses "leaf needs 2, framed needs 2, nap needs 2" as_user prof latency leaf framed nap -- "$BIN/timed" plain
	refuses "cannot" as_user prof latency malloc --slower-than 1ms -o missing/file -- touch ran
	[[ ! -e ran ]]
}
