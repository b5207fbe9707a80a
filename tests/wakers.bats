# What each wait of record --off-cpu waited on, who ended it, and floods of short waits.
# shellcheck disable=SC2154 # common.bash sets $pid
load common

# A kernel that lacks this tracepoint stores every wait.
needs_sums() {
	needs_bpf
	grep -qa btf_trace_sched_exit_tp /sys/kernel/btf/vmlinux || skip "needs Linux 6.16"
}

# waits_under FUNCTION: the details of the blocked waits of 30 ms or more under it, one on each line.
waits_under() {
	prof script -f --json -F event,period,trace,ip,sym |
		jq -r --arg name "$1" 'select(.event == "offcpu-blocked" and .period >= 3e7 and any(.stack[]; .sym == $name)) | .trace'
}

# told NAME: what the workload printed after that word.
told() {
	sed -n "s/^$1 //p" told
}

check_objects() {
	"$@" prof record -q --off-cpu "$BIN/waits" each >told
	contains "$(waits_under awaits_mutex)" "futex=$(told mutex) op=0x80 value=2 owner=$(told holder) "
	contains "$(waits_under awaits_semaphore)" "semaphore=$(told semaphores):3 "
	waits_under awaits_shared | grep shared= >shared
	same "$(grep -o 'futex=[^ ]*' shared | sort -u | wc -l)" 2
	same "$(grep -o 'shared=[^ ]*+0x40 ' shared | uniq -c | awk '{ print $1 }')" 2
}

@test "as root a wait has its object, and its waker with a stack" {
	needs jq
	needs_bpf
	check_objects env
	contains "$(waits_under awaits_mutex)" "waker=$(told holder) "
	contains "$(waits_under awaits_semaphore)" "waker=[timer] "
	contains "$(waits_under awaits_kernel_lock)" "flags=0x20 owner=$(told splicer) waker=$(told splicer) "
	prof report -q --off-cpu --idle -g none -t '|' -F overhead_children,waker,sym >rows
	grep -qE ":sender *\|.* awaits_packet" rows
	grep -qE "\[timer\] *\|.* let_wait" rows
	prof export -q --format folded --wakers -o - >stacks
	grep -qE '^holder;.*;holds_mutex;.*;futex_wake.*;try_to_wake_up(_\[k\])? [0-9]{8,}$' stacks
	prof sched timehist -w --max-stack 20 >rows
	grep -qE 'holder\[.* awakened: waits\[.* <- holds_mutex' rows
	grep -qE '\[timer\] .* awakened: holder\[' rows
	for perf in $(perfs); do
		same "$("$perf" script -f -i perf.data -G -F event | wc -l)" "$(prof script -G -F event | wc -l)"
	done
}

@test "a user's wait has its futex, the mutex's owner and its identity across processes" {
	needs jq
	check_objects as_user
	refuses "as root" prof report -f --wakers
	refuses "as root" prof report -f -s waker
}

@test "root without BPF gets the same, and is told what is missing" {
	needs jq
	needs_root
	without_bpf=(setpriv --bounding-set "-bpf,-sys_admin")
	check_objects "${without_bpf[@]}"
	run -0 "${without_bpf[@]}" prof record --off-cpu true
	contains "$output" "wakers will be unknown"
}

@test "a wait that is under way at attach has the stack of a later one" {
	needs_bpf
	start "$BIN/waits" parked >ready
	eventually grep -q ready ready
	eventually is_asleep "$pid"
	# shellcheck disable=SC2016 # for the inner shell
	prof record -q --off-cpu -p "$pid" -- bash -c 'kill -USR1 $0; until [[ $(cat /proc/$0/task/*/stat | grep -c "(late) S") == 1 ]]; do sleep 0.01; done' "$pid"
	prof export -q --format folded --off-cpu --idle -o - | grep ';parks;' | sed 's/ [0-9]*$//' >stacks
	contains "$(grep ^early stacks)" futex_wait
	grep -qxF "late$(sed -n 's/^early//p' stacks)" stacks
}

# share_of PART REST: in percent.
share_of() {
	jq -n "100 * $1 / ($1 + $2)"
}

woken_by() {
	prof report -q -c waits --idle --no-children -g none -t '|' -F period,waker | awk -F'|' -v name=":$1" 'index($2, name) { print $1 + 0 }'
}

# The percentage of a thread's 10 ms in which its waits and the kernel's switches agree within 1 ms.
agreeing_slices() {
	prof script --ns --show-switch-events -G -c waits -F time,period,event | awk '
		function add(sign, from, to, slice) {
			for (slice = int(from / 0.01); slice * 0.01 < to; slice++)
				difference[slice] += sign * ((to < (slice + 1) * 0.01 ? to : (slice + 1) * 0.01) - (from > slice * 0.01 ? from : slice * 0.01))
		}
		/offcpu-/ { add(1, $1 - $2 / 1e9, $1 + 0) }
		/SWITCH OUT/ { out = $1 + 0 }
		/SWITCH IN/ && out { add(-1, out, $1 + 0) }
		END { for (slice in difference) { all++; agreeing += difference[slice] ^ 2 < 0.001 ^ 2 } print 100 * agreeing / all }'
}

# The client gets about 150 picks, so a share's standard deviation is at most 4 points.
@test "in a flood the totals are exact, the shares unbiased, and long waits whole" {
	needs jq
	needs_sums
	run -0 --separate-stderr prof record --off-cpu --switch-events --off-cpu-thresh 5 "$BIN/waits" flood 1.5
	contains "$stderr" "of waiting summed"
	read -r share count <<<"$output"
	contains "$(prof report --off-cpu 2>&1 >/dev/null)" "of waiting summed"
	between "$(agreeing_slices)" 90 100
	between "$(prof script -G -c waits -F event | grep -c offcpu-)" 100 $((count / 3))
	between "$(share_of "$(children asks_slow --off-cpu --idle)" "$(children asks_quick --off-cpu --idle)")" $((share - 25)) $((share + 25))
	between "$(figure count state blocked --off-cpu --idle --focus '^asks_slow$')" $((count / 12)) $((count / 2))
	between "$(share_of "$(woken_by slow)" "$(woken_by quick)")" $((share - 25)) $((share + 25))
	contains "$(waits_under stalls)" "waker=[timer] "
}

@test "--off-cpu-thresh 0 stores every wait, and a bad one is refused" {
	needs_bpf
	run -0 prof record --off-cpu --off-cpu-thresh 0 -m 32M "$BIN/ping-pong" 300
	lacks "$output" summed
	between "$(prof script -G -F event | grep -c offcpu-)" 300 1e6
	refuses "is not a time" prof record --off-cpu --off-cpu-thresh soon true
}

@test "each file of a series has its part of a wait that goes on" {
	start sleep 600
	eventually is_asleep "$pid"
	prof record -q --off-cpu --switch-output=1s -p "$pid" --duration 1.5
	files=(perf.data.*)
	between "${#files[@]}" 2 3
	between "$(figure period comm sleep -i "${files[0]}" --off-cpu --idle --no-children)" 1 1e11
}
