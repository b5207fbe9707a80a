load common
load tracing

blocked() {
	"$BIN/no-perf-events" "$@"
}

has_timers() {
	grep -q . "/proc/$1/timers"
}

is_sampled() {
	prof report -q 2>/dev/null | grep -q "$1"
}

needs_timer_lists() {
	[[ -e /proc/self/timers ]] || skip "needs CONFIG_CHECKPOINT_RESTORE"
}

CALLS=(write writev send sendmsg sendfile recv)

# Milliseconds of CPU time that the samples stand for.
sampled_ms() {
	echo $(($(figure period sym "$@") / 1000000))
}

@test "without perf events an ordinary user gets whole stacks, in the right shares, and one notice" {
	run -0 as_user "$BIN/no-perf-events" prof record -g "$BIN/split" 2
	same "${#lines[@]}" 2
	contains "${lines[0]}" "sampled with ptrace"
	between "$(children heavy)" 68 82
	between "$(children light)" 18 32
	between "$(children main)" 97 100
	between "$(sampled_ms burn)" 1850 2030
}

@test "perf reads what the fallback records" {
	needs perf
	blocked prof record -q -g "$BIN/split" 0.1
	for perf in $(perfs); do
		contains "$("$perf" script -F ip,sym 2>&1)" heavy
	done
	# Of the samples: on a busy machine, some of so short a run's time is in rows without stacks.
	for method in dwarf fp; do
		blocked prof record -q --call-graph $method "$BIN/split" 0.1
		between "$(children main --focus '^burn$' --percentage relative)" 99 100
	done
}

@test "children are followed through exec, and time asleep is not sampled" {
	run -7 blocked prof record -q -g sh -c "$BIN/split 0.2; $BIN/sleeper halves; exit 7"
	between "$(figure overhead comm split)" 30 50
	between "$(children spins)" 50 70
	between "$(children sleeps)" 0 4
	blocked prof record -q --no-inherit sh -c "$BIN/split 0.1; true"
	same "$(self burn)" 0
}

@test "-p finds the busy threads among idle ones, new ones too, and lets go of them" {
	start_threads 200 churn
	blocked prof record -q -g -p "$pid" --duration 0.6
	between "$(self busy)" 3 97
	between "$(self brief)" 3 97
	is_free "$pid"
	state_is "$pid" RS
	run ! has_timers "$pid"
}

@test "a 32-bit program is sampled, launched and attached" {
	needs_x86
	build_split -m32 -o split || skip "needs the 32-bit libc and libgcc"
	./split 0 || skip "needs a kernel that runs 32-bit programs"
	blocked prof record -q -g ./split 0.3
	between "$(children main)" 90 100
	start ./split 60
	runs_on "$pid"
	blocked prof record -q -g -p "$pid" -- "$BIN/await-cpu" "$pid" 0.5
	between "$(children main)" 90 100
	runs_on "$pid"
	run ! has_timers "$pid"
}

@test "a library at a reused address gets its own names, as a caller too" {
	for name in first second; do
		gcc -O2 -shared -fPIC -D_GNU_SOURCE -DNAME="$name" -o "$name.so" "$ROOT/tests/workloads/plugins.c"
	done
	blocked prof record -q -g "$BIN/plugins" ./first.so ./second.so
	prof script -F ip,sym | awk -v RS= '
		/ first\n/ { first++; wrong += /run_second/ }
		/ second\n/ { second++; wrong += /run_first/ }
		END { print first + 0, second + 0, wrong + 0 }' >counts
	read -r first second wrong <counts
	same "$wrong" 0
	between "$first" 20 1000
	between "$second" 20 1000
}

@test "a thread that blocks one signal is sampled by another, and one that blocks all is a row of its own" {
	start env --block-signal=URG "$BIN/split" 60
	runs_on "$pid"
	blocked prof record -q -p "$pid" -- "$BIN/await-cpu" "$pid" 0.5
	between "$(self burn)" 90 100
	run -0 blocked prof record env --block-signal "$BIN/split" 0.3
	contains "$output" --interrupt
	between "$(self '[not sampled]')" 90 100
	# env may get a sample before it blocks the signals.
	prof script -F comm >commands
	same "$(grep -c split commands)" 0
	between "$(figure period comm split)" 270e6 330e6
	blocked prof record -q -g --interrupt env --block-signal "$BIN/split" 0.3
	between "$(children main)" 85 100
}

@test "top works too" {
	run -0 blocked prof top --stdio -d 0.2 "$BIN/split" 0.3
	contains "$output" "sampled with ptrace"
	contains "$output" burn
}

@test "waits are not interrupted, by a child's exit either, and signals arrive" {
	needs_x86
	for how in --no-interrupt --interrupt; do
		blocked prof record -q -F max "$how" "$BIN/calls"
		between "$(nr_samples)" 20 100000
	done
	run -139 blocked prof record -q sh -c 'kill -SEGV $$'
}

@test "a sample cuts no transfer short" {
	for call in "${CALLS[@]}"; do
		blocked prof record -q -F max "$BIN/transfers" "$call" 0.1
		between "$(nr_samples)" 5 100000
	done
}

@test "a transfer is finished after an ignored signal, or an interrupt" {
	needs_x86
	for call in "${CALLS[@]}"; do
		blocked prof record -q "$BIN/transfers" "$call" 0.05 signalled
		blocked prof record -q -g -F max --interrupt "$BIN/transfers" "$call" 0.05
		between "$(children main)" 90 100
	done
}

@test "transfers stay whole when prof and its tracer are killed" {
	needs_x86
	needs_timer_lists
	for call in "${CALLS[@]}"; do
		rm -f stop
		start_job "$BIN/transfers" "$call" 60
		target=$job
		for _ in 1 2 3; do
			rm -f perf.data
			start "$BIN/no-perf-events" prof record -q -F max -p "$target"
			eventually is_sampled .
			kill -KILL "$(tracer_of "$target")" "$pid"
			eventually is_free "$target"
		done
		has_timers "$target"
		touch stop
		wait "$target"
	done
}

@test "threads that are making their timers survive the tracer" {
	start_threads 20 churn
	target=$pid
	for _ in {1..20}; do
		start "$BIN/no-perf-events" prof record -q -p "$target"
		eventually is_traced "$target"
		kill -KILL "$(tracer_of "$target")" "$pid"
		eventually is_free "$target"
	done
	runs_on "$target"
}

@test "a signal ends the sleep of a thread that is making timers" {
	needs_x86
	needs_timer_lists
	start_job "$BIN/woken" 2000 >ready
	eventually test -s ready
	start "$BIN/no-perf-events" prof record -q -p "$job"
	eventually has_timers "$job"
	kill -USR1 "$job"
	wait "$job"
}

@test "job control stops and continues a traced command" {
	# shellcheck disable=SC2016 # the command's own shell expands it
	start_job "$BIN/no-perf-events" prof record -q sh -c 'echo $$ >pid; kill -STOP $$; test -e continued'
	eventually test -s pid
	eventually state_is "$(cat pid)" tT
	# The tracer sleeps only once it has dealt with every stop.
	eventually state_is "$(tracer_of "$(cat pid)")" S
	state_is "$(cat pid)" tT
	touch continued
	kill -CONT "$(cat pid)"
	wait "$job"
}

@test "a recorder that is stopped or killed leaves its target running, and a readable file" {
	start "$BIN/split" 60
	start_job "$BIN/no-perf-events" prof record -q -g -p "$pid"
	eventually is_sampled burn
	kill -STOP "$job"
	runs_on "$pid"
	kill -KILL "$job"
	eventually is_free "$pid"
	runs_on "$pid"
	run ! has_timers "$pid"
	is_sampled burn
}

@test "a killed tracer ends the recording, and not the target" {
	start "$BIN/split" 60
	start_job "$BIN/no-perf-events" prof record -p "$pid" 2>log
	eventually is_sampled burn
	kill -KILL "$(tracer_of "$pid")"
	wait "$job"
	contains "$(cat log)" "was killed"
	runs_on "$pid"
}

@test "no timer is made under a seccomp filter that might kill for it" {
	refuses --interrupt blocked --nor-timers prof record touch ran
	[[ ! -e ran ]]
	contains "$(blocked --nor-timers prof doctor)" timer_create
	blocked --nor-timers prof record -q -g --interrupt "$BIN/split" 0.2
	between "$(children main)" 85 100
	# A filter that the command adds, and one that only looks like prof's.
	run -0 blocked prof record "$BIN/no-perf-events" --nor-timers "$BIN/split" 0.2
	contains "$output" --interrupt
	start "$BIN/no-perf-events" --nor-timers "$BIN/split" 60
	runs_on "$pid"
	refuses --interrupt blocked prof record -p "$pid" --duration 0.2
	runs_on "$pid"
}

@test "a process under prof's own filter can be attached" {
	# shellcheck disable=SC2016 # the inner shell expands them
	blocked sh -c '"$1" 60 & prof record -q -p $! -- "$2" $! 0.5; status=$?; kill $!; exit $status' - "$BIN/split" "$BIN/await-cpu"
	between "$(self burn)" 85 100
}

@test "-D and --duration hold for the fallback" {
	blocked prof record -q -D -1 "$BIN/split" 0.1
	same "$(nr_samples)" 0
	blocked prof record -q -D 200 --duration 0.2 "$BIN/split" 60
	between "$(sampled_ms burn)" 1 300
}

@test "what only perf events can do is refused, as is a target that cannot be traced" {
	refuses "seccomp filter" blocked prof record -e page-faults true
	refuses "seccomp filter" blocked prof record -a true
	contains "$output" "CPU time of a command"
	refuses "seccomp filter" blocked prof record --off-cpu true
	refuses "process 1 cannot be sampled" as_user "$BIN/no-perf-events" prof record -p 1 true
	# The leak checker needs ptrace itself.
	ASAN_OPTIONS=detect_leaks=0 refuses "with ptrace either" blocked --nor-ptrace prof record touch ran
	[[ ! -e ran && ! -e perf.data ]]
}

@test "in gVisor, stacks are whole, through the vDSO too, and so are system calls" {
	needs runsc
	needs_root
	[[ -x $PROF_BUILD/prof-static ]] || skip "the sanitizers do not run in gVisor"
	sandbox=(timeout 60 runsc --network=none --ignore-cgroups --root "$PWD/state" "do")
	"${sandbox[@]}" true || skip "gVisor does not run here"
	"${sandbox[@]}" prof record -q -g -o - "$BIN/split" 0.7 | cat >perf.data
	between "$(nr_samples)" 30 999
	between "$(children main)" 85 100
	same "$("${sandbox[@]}" sh -c 'prof record -q -o x true && prof record -q -o x true && echo x*')" "x x.old"
	"${sandbox[@]}" prof record -q -o - "$BIN/calls" >/dev/null
	for call in writev recv; do
		"${sandbox[@]}" prof record -q -o - --interrupt "$BIN/transfers" "$call" 0.2 >/dev/null
	done
}
