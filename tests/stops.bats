# Script frames and deep stacks without BPF: at a stop that the sample raises, or while blocked.
load common
load tracing

PYTHON=/usr/bin/python3

setup_file() {
	install -m 644 "$ROOT"/tests/workloads/{stopped,frames}.py "$BIN"
}

record() {
	as_user prof record -q "$@"
}

# start_python FILE MODE: sets $pid.
start_python() {
	start "${AS_USER[@]}" "$PYTHON" "$BIN/$1" "$2" >ready
	eventually test -s ready
}

start_recording() {
	start_job "${AS_USER[@]}" prof record -q -g -p "$pid"
	eventually is_traced "$pid"
}

# Sets $before to their number.
gets_no_samples() {
	before=$(nr_samples) && runs_on "$pid" && runs_on "$pid" && (($(nr_samples) == before))
}

# ms_under PATTERN [OPTION...]: the time of the stacks that match, outermost frame first.
ms_under() {
	prof script -f -F period,ip,sym "${@:2}" 2>/dev/null | awk -v RS= -F'\n' -v pattern="$1" '{
		stack = ""
		for (i = NF; i > 1; i--) { split($i, word, " "); stack = stack ";" word[2] }
		if (stack ";" ~ pattern) sum += $1
	} END { print sum / 1e6 }'
}

@test "an ordinary user's Python has its frames, its time is counted once, and the cost is told" {
	run -0 as_user prof record -g -e cpu-clock -- "$PYTHON" "$BIN/stopped.py" split
	contains "$output" "at 251 Hz; a debugger cannot attach"
	between "$(ms_under ';split;.*heavy;')" 660 800
	between "$(ms_under ';split;.*light;')" 200 290
	between "$(ms_under .)" 950 1130
	record -- "$PYTHON" "$BIN/stopped.py" split
	between "$(self burn --frames script)" 88 100
}

@test "so has root's where BPF is refused, and the kernel's time is kept" {
	needs_root
	needs_paranoia
	run -0 setpriv --bounding-set -bpf,-sys_admin prof record -g -e cpu-clock -- "$PYTHON" "$BIN/stopped.py" split
	contains "$output" "a debugger cannot attach"
	between "$(ms_under ';split;.*burn;')" 850 1050
	between "$(ms_under .)" 1000 1200
}

@test "-F, -c and --call-graph fp hold for stops too" {
	record -F 1000 -- "$PYTHON" "$BIN/stopped.py" split
	between "$(figure sample sym burn --frames script)" 850 1080
	record -e cpu-clock -c 10000000 --call-graph fp -- "$PYTHON" "$BIN/stopped.py" split
	between "$(figure sample sym burn --frames script)" 88 108
}

@test "threads that are shorter than a period get their share" {
	record -g -e cpu-clock -- "$PYTHON" "$BIN/stopped.py" short_threads
	between "$(ms_under ';light;')" 500 680
	between "$(ms_under ';brief;')" 450 750
}

@test "forked and spawned workers are read, and so are 5,000 frames" {
	record -g -e cpu-clock -- sh -c "$PYTHON $BIN/frames.py workers"
	between "$(ms_under ';in_worker;')" 450 640
	record -g -e cpu-clock -- "$PYTHON" "$BIN/frames.py" deep
	between "$(ms_under ';deep;.*dive;.*burn;')" 450 750
	same "$(ms_under ';dive;')" "$(ms_under ';deep;.*dive;')"
}

@test "attaching reads all the threads, or just those that are named, and lets go" {
	start_python stopped.py crowd
	record -g -e cpu-clock -p "$pid" -- "$BIN/await-cpu" "$pid" 1
	between "$(children burn)" 85 100
	thread=$(find "/proc/$pid/task" -mindepth 1 -maxdepth 1 ! -name "$pid" -printf '%f\n' | tail -1)
	is_free "$thread"
	start_job "${AS_USER[@]}" prof record -q -g -t "$thread"
	eventually is_traced "$thread"
	same "$(cat "/proc/$pid"/task/*/status | grep -c '^TracerPid:.[1-9]')" 1
}

@test "a native program beside a stopped Python keeps its time" {
	record -g -e cpu-clock -- "$PYTHON" "$BIN/stopped.py" run_child "$BIN/split" 0.5
	between "$(ms_under ';main;(heavy|light);')" 400 540
	between "$(figure sample comm split)" 350 600
}

@test "the program's own signals and system calls are unchanged" {
	record -g -e cpu-clock -- "$PYTHON" "$BIN/stopped.py" own_signals
	between "$(ms_under .)" 850 1250
	record -g -- "$PYTHON" "$BIN/stopped.py" calls
}

@test "children are not traced, nor is the program that a Python execs" {
	for mode in run_child replace_self; do
		contains "$(record -- "$PYTHON" "$BIN/stopped.py" $mode sh -c 'cat /proc/$$/status')" $'TracerPid:\t0\n'
	done
}

@test "a set-user-ID program has its privileges, and where one lacks them prof says so" {
	needs_root
	install -m 4755 /usr/bin/id .
	[[ $(as_user ./id -u) == 0 ]] || skip "needs set-user-ID programs"
	same "$(record -- "$PYTHON" "$BIN/stopped.py" run_child ./id -u)" 0
	same "$(record -- "$PYTHON" "$BIN/stopped.py" replace_self ./id -u)" 0
	chmod a-r id
	run -0 record -- "$PYTHON" "$BIN/stopped.py" replace_self ./id -u
	contains "$output" "got no privileges"
}

@test "stopping or killing prof, or its tracer, leaves the program running" {
	start_python frames.py forever
	start_recording
	kill -STOP "$job"
	runs_on "$pid"
	kill -KILL "$job"
	eventually is_free "$pid"
	runs_on "$pid"

	start_recording
	kill -STOP "$pid"
	eventually state_is "$pid" tT
	kill -CONT "$pid"
	runs_on "$pid"
	kill -KILL "$(tracer_of "$pid")"
	eventually is_free "$pid"
	eventually has_samples 400
}

@test "a pause holds for stops too" {
	start_python frames.py forever
	mkfifo -m 666 commands answers
	start_job "${AS_USER[@]}" prof record -q -g -e cpu-clock -p "$pid" --control fifo:commands,answers
	eventually is_traced "$pid"
	runs_on "$pid"
	echo disable >commands && read -r _ <answers
	eventually gets_no_samples
	echo enable >commands && read -r _ <answers
	eventually has_samples $((before + 100))
	between "$(children forever)" 75 100
}

@test "top with no target and -u seize nothing" {
	start_python frames.py forever
	run -0 as_user prof record -u "$(as_user id -u)" -- sh -c "$BIN/await-cpu $pid 0.3; grep TracerPid /proc/$pid/status"
	contains "$output" $'TracerPid:\t0'
	contains "$output" "give -p or a command"
	lacks "$(as_user prof top -d 0.3 --iterations 2 2>&1)" debugger
	contains "$(as_user prof top -p "$pid" -d 0.3 --iterations 2 2>&1)" burn
}

@test "where ptrace is refused, samples keep their native frames and the cause is told" {
	start_python frames.py forever
	start_job "${AS_USER[@]}" prof record -q -o other.data -p "$pid"
	eventually is_traced "$pid"
	run -0 as_user prof record -g -e cpu-clock -p "$pid" -- "$BIN/await-cpu" "$pid" 0.5
	contains "$output" "a debugger or Yama forbids ptrace"
	between "$(children _PyEval_EvalFrameDefault --frames native)" 80 100
}

@test "without perf events, Python has its frames too" {
	as_user "$BIN/no-perf-events" prof record -q -g -- "$PYTHON" "$BIN/stopped.py" split
	between "$(ms_under ';split;.*heavy;')" 660 820
	between "$(ms_under ';split;.*light;')" 200 300
	as_user "$BIN/no-perf-events" prof record -q -- "$PYTHON" "$BIN/frames.py" workers
	between "$(self burn --frames script)" 60 100
}

@test "waits that are read from outside have their Python frames" {
	record --off-cpu -- "$PYTHON" "$BIN/stopped.py" waits
	between "$(ms_under '_bootstrap;.*;nap;')" 280 1e4
	between "$(ms_under ';waits;.*nap;')" 280 1e4
	start_python stopped.py idle
	eventually is_asleep "$pid"
	for user in as_user command; do
		$user prof record -q --off-cpu -p "$pid" -o "$user.data" -- sh -c "sleep 0.5; grep -q '^TracerPid:.0' /proc/$pid/status"
		between "$(ms_under ';idle;' -i "$user.data")" 450 1e4
		between "$(ms_under '_bootstrap;.*run;' -i "$user.data")" 450 1e4
	done
}

@test "a stop is not taken for a wait of the program's" {
	record --off-cpu -- "$PYTHON" "$BIN/stopped.py" split
	between "$(prof script -f -F event | grep -c offcpu-blocked)" 0 40
	between "$(prof script -f -F event | grep -c offcpu-runnable)" 200 1e6
}

@test "a thread whose stacks are mostly cut is stopped for them, with or without perf events" {
	for sampler in env "$BIN/no-perf-events"; do
		for place in main thread; do
			as_user "$sampler" prof record -q -g -e cpu-clock -- "$BIN/deep-callers" "$place"
			same "$(ms_under 'common;.*under_rare|rare;.*under_common' --no-inline)" 0
			between "$(ms_under ';(common|rare);.*;under_' --no-inline)" 600 900
			# With the kernel's row, since the leaves read their clock by a system call.
			between "$(ms_under . --no-inline)" 700 900
		done
	done
}
