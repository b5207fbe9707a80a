# Profiles are checked against the CPU time that the kernel counted, and what they miss is a row.
load common

KERNEL_ROW='[kernel, not visible]'

# total_ms [OPTION...]: the time in a report.
total_ms() {
	prof report -f -q -g none --no-children -t '|' -F period,comm "$@" |
		awk -F'|' '{ sum += $1 } END { printf "%.0f\n", sum / 1e6 }'
}

# near VALUE TRUTH: within 5%.
near() {
	between "$1" $(($2 * 95 / 100)) $(($2 * 105 / 100))
}

# The names of the rows for unsampled time.
unsampled_rows() {
	prof report -f -q -g none --no-children -F sym "$@" |
		sed -n 's/.*\(\[[a-z ,]*\(visible\|sampl\)[a-z ]*\]\).*/\1/p'
}

# The line that begins with the number of samples.
trust_line() {
	sed -n 's/.*: \([0-9,]* samples\?;.*lost\).*/\1/p'
}

# with_steal COMMAND...: runs it, and sets $stolen_ms to at least what a hypervisor took meanwhile.
with_steal() {
	local before
	before=$(awk '$1 == "cpu" { print $9 }' /proc/stat)
	"$@" || return
	stolen_ms=$((($(awk '$1 == "cpu" { print $9 }' /proc/stat) - before + 1) * 10))
}

@test "an ordinary user's kernel time is a row, in tables, graphs, exports and diffs" {
	needs_paranoia
	as_user prof record -g -e cpu-clock "$BIN/system-time" 2>said
	contains "$(<said)" "of CPU time is in the kernel"
	near "$(total_ms)" 800
	between "$(self "$KERNEL_ROW")" 70 80
	between "$(figure overhead dso "$KERNEL_ROW")" 70 80
	between "$(quality 'time covered')" 20 30
	contains "$(prof export -f --format folded)" "system-time;$KERNEL_ROW "
	prof flame -f -o flame.html
	contains "$(grep -oP '"objects":\[("[^"]*",?)*\]' flame.html)" "$KERNEL_ROW"
	prof flame -f -o flame.svg
	contains "$(<flame.svg)" "$KERNEL_ROW"
	contains "$(prof diff -f perf.data perf.data)" "$KERNEL_ROW"
	same "$(prof report -f 2>&1 >/dev/null | trust_line)" "$(trust_line <said)"
}

@test "script and perf see real samples only" {
	needs_paranoia
	needs perf
	as_user prof record -q -e cpu-clock "$BIN/system-time" 0.3
	same "$(unsampled_rows)" "$KERNEL_ROW"
	local count reader
	count=$(nr_samples)
	between "$count" 100 400
	same "$(prof script -f | wc -l)" "$count"
	for reader in $(perfs); do
		same "$("$reader" script -f 2>errors | wc -l)" "$count"
		lacks "$("$reader" report -f --stdio 2>&1)" "Warning"
		same "$(<errors)" ""
	done
}

@test "an event that asks for user space alone gets no kernel row" {
	prof record -q -e cpu-clock:u "$BIN/system-time" 0.5
	same "$(unsampled_rows)" ""
	between "$(total_ms)" 80 130
	between "$(quality 'time covered')" 97 100
}

@test "a long-running program gets no row" {
	# Each preemption is kernel time too, which an ordinary user cannot sample.
	((EUID)) || renice -n -20 $BASHPID >/dev/null
	for who in command as_user; do
		$who prof record -q -g -o $who.data "$BIN/split" 1
		same "$(unsampled_rows -i $who.data)" ""
		between "$(quality 'time covered' -i $who.data)" 96 100
	done
}

@test "--wall adds up to the elapsed time, for root and for an ordinary user" {
	for who in command as_user; do
		with_steal $who prof record -q --off-cpu -o $who.data "$BIN/system-time" >elapsed
		between "$(total_ms --wall -i $who.data)" $(($(<elapsed) * 97 / 100 - stolen_ms)) $(($(<elapsed) * 105 / 100))
	done
}

@test "root samples short threads and processes without bias" {
	needs_root
	for kind in threads processes; do
		# Whether a sample falls into a short task is chance: 4% of 500 samples, 2% of these.
		prof record -q -g -e cpu-clock "$BIN/short-tasks" $kind 400 1.5 >used
		near "$(total_ms)" "$(<used)"
		# Each short task overshoots by half a round of its loop.
		between "$(awk "BEGIN { print $(children short_task) / $(children long_task) }")" 0.9 1.15
	done
}

@test "sampling whole CPUs for short tasks stores nothing of other processes" {
	needs_root
	start "$BIN/split" 60
	prof record -q -g -e cpu-clock "$BIN/short-tasks" processes 300 0.2
	between "$(figure sample comm child)" 150 1000
	same "$(prof script -F comm -G | tr -d ' ' | sort -u | xargs)" "child short-tasks"
	lacks "$(prof script -D)" " $pid/$pid"
	run -1 grep -c "$BIN/split" perf.data
}

# nr_switched_on PID: how often prof enables a descriptor while it records that process and its child.
nr_switched_on() {
	ASAN_OPTIONS=detect_leaks=0 strace -f --seccomp-bpf -o calls -e ioctl \
		prof record -q -g -e cpu-clock -p "$1" --children-too -- "$BIN/await-cpu" "$1" 0.3
	grep -c PERF_EVENT_IOC_ENABLE calls
}

@test "root samples a program that switches all the time on whole CPUs, and only that program" {
	needs_root
	needs strace
	(($(nproc) <= 4)) || skip "needs few CPUs"
	start "$BIN/split" 60
	calm=$(nr_switched_on "$pid")
	start "$BIN/ping-pong" 1000000000
	eventually pgrep -P "$pid"
	between "$(nr_switched_on "$pid")" $((calm * 3)) 1000
	same "$(prof script -F comm -G | tr -d ' ' | sort -u)" ping-pong
}

@test "an ordinary user's short tasks are sampled faster, and the rest of their time is a row" {
	for kind in threads processes; do
		as_user prof record -q -g -e cpu-clock "$BIN/short-tasks" $kind 700 >used
		near "$(total_ms)" "$(<used)"
		between "$(awk "BEGIN { print $(self short_task) / $(self long_task) }")" 0.75 1.1
	done
}

@test "at a chosen rate, the time of short tasks appears under their command" {
	needs_paranoia
	# A row of under five samples is left out. In a second at this rate, that could be 4%.
	as_user prof record -q -F 99 -e cpu-clock "$BIN/short-tasks" processes 1000 1.5 >used
	near "$(total_ms)" "$(<used)"
	between "$(total_ms --comms child)" 1440 $(($(<used) - 1440))
	contains "$(unsampled_rows --comms child)" "[too short to sample]"
}

@test "a short process that sleeps is not charged for its busy siblings" {
	as_user prof record -q -F 99 -e cpu-clock bash -c "for _ in {1..15}; do sleep 0.04; $BIN/system-time 0.03; done"
	between "$(figure overhead comm system-time)" 80 100
}

# Which of the two it is depends on how the tasks fall between the scheduler's ticks.
@test "under ptrace short tasks' time is in their samples or in a row, and not with the long task" {
	for kind in threads processes; do
		as_user "$BIN/no-perf-events" prof record -q "$BIN/short-tasks" $kind 1000 >used
		near "$(total_ms)" "$(<used)"
		between "$(total_ms -S long_task)" 350 525
		between "$(total_ms -S 'short_task,[too short to sample]')" 350 "$(<used)"
	done
}

@test "time before an attach and during a pause is not counted" {
	needs_paranoia
	start "${AS_USER[@]}" "$BIN/system-time" 100
	eventually eval "((\$(cpu_ms $pid) > 300))"
	mkfifo -m 666 control ack
	start_job "${AS_USER[@]}" prof record -q -e cpu-clock -D -1 --control fifo:control,ack -p "$pid"
	exec 5<>control 6<>ack
	local used=0 before command
	for command in disable enable disable enable disable; do
		kill -STOP "$pid"
		eventually grep -q '^State:.T' "/proc/$pid/status"
		echo $command >&5
		read -r -u 6
		before=$(cpu_ms "$pid")
		kill -CONT "$pid"
		eventually eval "((\$(cpu_ms $pid) > before + 300))"
		kill -STOP "$pid"
		[[ $command == disable ]] || used=$((used + $(cpu_ms "$pid") - before))
	done
	echo stop >&5
	wait "$job"
	between "$(total_ms)" $((used - 50)) $((used + 50))
}

@test "rotated files and pipes have the rows, under the right commands" {
	needs_paranoia
	as_user prof record -q -F 99 -e cpu-clock --switch-output=150ms "$BIN/short-tasks" processes 1000 0.3 >used
	local file sum=0
	for file in perf.data.*; do
		sum=$((sum + $(prof script -f -D -i "$file" | awk '/RECORD_READ/ { for (i = 2; i <= NF; i++) if ($i == "ns") ns += $(i - 1) } END { printf "%.0f\n", ns / 1e6 }')))
		lacks "-$(prof report -f -q -F comm -i "$file")" ":"
	done
	near $sum "$(<used)"
	as_user prof record -q -e cpu-clock -o - "$BIN/system-time" 0.5 >piped
	near "$(total_ms -i - <piped)" 400
}

@test "top shows the row" {
	needs_paranoia
	run -0 as_user prof top --stdio -e cpu-clock -- "$BIN/system-time" 0.5
	contains "$output" "$KERNEL_ROW"
	contains "$output" "of CPU time covered"
}

@test "the time of lost samples is a row of its own" {
	as_user prof record -q -e cpu-clock -m 1 bash -c "kill -STOP \$PPID; $(declare -f cpu_ms)
		until ((\$(cpu_ms \$\$) > 500)); do for ((i = 0; i < 50000; i++)); do :; done; done
		kill -CONT \$PPID; for ((i = 0; i < 50000; i++)); do :; done"
	between "$(self '[samples lost]')" 50 95
}

@test "idle threads keep their waits and stacks across lost records" {
	for who in command as_user; do
		start_threads 200 churn
		start_job ${who/as_user/${AS_USER[*]}} prof record -q --off-cpu -m 64 -o $who.data -p "$pid" --duration 60
		eventually eval "((\$(nr_samples -i $who.data) > 20))" 2>/dev/null
		kill -STOP "$job"
		local before
		before=$(cpu_ms "$pid")
		eventually eval "((\$(cpu_ms $pid) > before + 500))"
		kill -CONT "$job"
		eventually eval "((\$(nr_lost -i $who.data) > 0))" 2>/dev/null
		kill -TERM "$job"
		wait "$job"
		kill "$pid"
		between "$(children idle --wall -i $who.data)" 97 100
	done
}

@test "a set-user-ID command is explained, and its time is a row" {
	needs_root
	install -o 65534 -m 4755 "$BIN/system-time" privileged
	[[ $(findmnt -no OPTIONS -T .) != *nosuid* ]] || skip "needs a folder that honours set-user-ID"
	run -0 prof record -e cpu-clock ./privileged 0.5
	contains "$output" "set-user-ID"
	near "$(total_ms)" 400
	same "$(unsampled_rows)" "[privileged, not visible]"
	run -0 prof record -e cpu-clock ./privileged 0
	contains "$output" "set-user-ID"
}

@test "-p tells of existing children, and --children-too takes them" {
	start sh -c "sh -c '$BIN/split 60; :'; :"
	eventually eval "pgrep -x -P \"\$(pgrep -P $pid)\" split" 2>/dev/null
	run -0 prof record -e cpu-clock -p "$pid" --duration 0.1
	contains "$output" "leaves out 2 child processes"
	same "$(nr_samples)" 0
	run -0 prof record -e cpu-clock -p "$pid" --children-too --duration 0.3
	lacks "$output" "leaves out"
	between "$(figure overhead comm split)" 99 100
	refuses "needs -p" prof record --children-too true
}

@test "the trust line weighs samples by their periods" {
	needs_paranoia
	# Very many waits too short to have stacks, and one long one that has.
	as_user prof record -q --off-cpu sh -c "$BIN/ping-pong 2000; $BIN/sleeper naps; sleep 2"
	between "$(prof report -f --quality | awk '/waits not seen/ { print $4 }')" 1000 1e6
	between "$(quality 'whole stacks')" 80 100
}

@test "an older recording makes no claim about coverage" {
	lacks "$(prof report -f -i "$ROOT/tests/recordings/v1.data" 2>&1)" "CPU time"
}
