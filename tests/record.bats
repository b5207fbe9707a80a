load common

@test "an ordinary user records with no flags, into a private file" {
	run -0 as_user prof record "$BIN/split" 0.2
	contains "$output" "to perf.data"
	contains "$output" "none lost"
	same "$(stat -c %a perf.data)" 600
	between "$(self burn)" 90 100
}

@test "without a PMU, cycles becomes cpu-clock and other hardware events are left out" {
	! has_pmu || skip "this machine has a PMU"
	lacks "$(prof list --raw-dump)" cycles
	run -0 prof record -e cycles,branches true
	contains "$output" "left out as not available on this machine: branches"
	[[ $(prof evlist) == cpu-clock* && $(prof evlist | wc -l) == 1 ]]
	refuses "cannot sample branches" prof record -e branches true
	refuses "branch records" prof record -b true
}

@test "the workload's exit status is passed on" {
	run -7 prof record sh -c 'exit 7'
	run -139 prof record sh -c 'kill -SEGV $$'
}

@test "the previous recording is kept, and survives a command that cannot start" {
	prof record -q true
	cp perf.data first
	prof record -q true
	cmp first perf.data.old
	cp perf.data second
	run -127 prof record ./missing
	contains "$output" "cannot run ./missing"
	cmp second perf.data
	cmp first perf.data.old
	same "$(echo perf.data*)" "perf.data perf.data.old"
}

@test "an output that cannot be made stops the command from running" {
	refuses "cannot create" prof record -o nowhere/file touch ran
	[[ ! -e ran ]]
}

@test "a signal reaches the workload and leaves a whole file" {
	for signal in INT TERM; do
		rm -f perf.data
		# A shell starts its jobs with SIGINT ignored.
		start_job env --default-signal prof record -q "$BIN/split" 600
		eventually has_samples 1 burn
		kill -"$signal" "$job"
		status=0
		wait "$job" || status=$?
		same "$status" $((128 + $(kill -l "$signal")))
		run -0 prof report
		lacks "$output" "cut short"
		contains "$output" burn
	done
}

@test "the workload keeps its input, its signal mask and its limit on files" {
	same "$(echo hello | prof record -q cat)" hello
	same "$(prof record -q grep SigBlk /proc/self/status)" "$(grep SigBlk /proc/self/status)"
	same "$(ulimit -Sn 300 && prof record -q sh -c 'ulimit -n')" 300
	same "$(prof record -q ls /proc/self/fd)" "$(ls /proc/self/fd)"
}

@test "under sudo the file belongs to the invoking user" {
	needs_root
	SUDO_UID=65534 SUDO_GID=65534 prof record -q true
	same "$(stat -c %u:%g perf.data)" 65534:65534
}

@test "a pipe carries the recording, and the workload's output goes to stderr" {
	prof record -q -o - sh -c "echo noise; exec $BIN/split 0.1" 2>errors | prof report -q >table
	contains "$(cat table)" burn
	same "$(cat errors)" noise
}

@test "-F and -c set the rate" {
	prof record -q -e cpu-clock -F 500 "$BIN/split" 0.4
	between "$(nr_samples)" 150 260
	prof record -q -e page-faults -c 100 "$BIN/faults" >/dev/null
	between "$(nr_samples)" 135 155
	refuses "only one" prof record -F 99 -c 5 true
}

@test "--no-inherit leaves children out" {
	prof record -q --no-inherit sh -c "$BIN/split 0.1; true"
	same "$(self burn)" 0
}

@test "-p attaches to a running process and names all of its objects" {
	start "${AS_USER[@]}" "$BIN/stacks" plt 60
	"$BIN/await-cpu" "$pid" 0.05
	as_user prof record -q -g -e cpu-clock:u -p "$pid" -- "$BIN/await-cpu" "$pid" 0.2
	between "$(quality named)" 99 100
	between "$(children via_plt)" 95 100
	between "$(figure overhead_children dso libc.so.6)" 95 100
	same "$(prof report -f --tasks | awk -v pid="$pid" '$2 == pid { print $3 }')" $BASHPID
}

@test "-p ends when its process does" {
	start "$BIN/split" 600
	start_job prof record -q -p "$pid"
	eventually has_samples 200
	kill "$pid"
	wait "$job"
	between "$(self burn)" 80 100
}

@test "-t takes one thread, whose odd name stays text" {
	start_threads 2
	busy=$(grep -l PPid /proc/"$pid"/task/*/comm | cut -d/ -f5)
	prof record -q -t "$busy" -- "$BIN/await-cpu" "$pid" 0.05
	same "$(figure overhead tid "$busy:b) PPid:\\x097\\x0a\\")" 100
}

@test "a process whose leader has exited still gets its maps" {
	start_threads 1 zombie
	eventually grep -q zombie "/proc/$pid/status"
	prof record -q -e cpu-clock:u -p "$pid" -- "$BIN/await-cpu" "$pid" 0.05
	between "$(self busy)" 80 100
}

@test "threads that come and go while attaching are sampled once" {
	start_threads 300 churn
	before=$(cpu_ms "$pid")
	prof record -q -e cpu-clock:u -F 1000 -p "$pid" -- "$BIN/await-cpu" "$pid" 0.4
	between "$(nr_samples)" 300 $(($(cpu_ms "$pid") - before + 20))
	between "$(self brief)" 40 100
}

@test "-a, -C, -u and -G" {
	needs_root
	# Other tests run programs as nobody.
	uid=$((3000000 + $$))
	start setpriv --reuid="$uid" --regid=65534 --clear-groups taskset -c 0 "$BIN/split" 60
	eventually is_called "$pid" split
	before=$(cpu_ms "$pid")
	prof record -q -a -e cpu-clock -F 1000 "$BIN/await-cpu" "$pid" 0.2
	between "$(figure sample sym burn --pid "$pid")" 150 $(($(cpu_ms "$pid") - before + 20))
	prof record -q -a "$BIN/faults" >/dev/null
	contains "$(prof report -q -s dso)" "[kernel.kallsyms]"
	prof record -q -C 0 "$BIN/await-cpu" "$pid" 0.02
	same "$(figure overhead cpu 000)" 100
	prof record -q -u "$uid" "$BIN/await-cpu" "$pid" 0.1
	between "$(self burn)" 90 100
	refuses "cannot open the cgroup" prof record -G no-such-group true
}

@test "a refusal names the blocker and its fix" {
	needs_paranoia
	refuses "kernel.perf_event_paranoid=0" as_user prof record -a true
	refuses "kernel.perf_event_paranoid=1" as_user prof record -e cpu-clock:k true
	refuses "another user's" as_user prof record -p 1 true
	refuses "ulimit -l" as_user prof record -m 1G true
	refuses "there is no process" prof record -p 4194303
	refuses "there is no CPU" prof record -C 9999 true
	refuses "A command or -p PID works" as_user prof record
}

@test "-D skips the start, whose maps are still recorded; --duration ends the run" {
	# The window is in wall time, so the workload must get a CPU.
	nice -n -20 prof record -q -e cpu-clock:u -F 1000 -D 300 --duration 0.2 "$BIN/split" 60
	between "$(nr_samples)" 20 230
	between "$(self burn)" 90 100
}

@test "--control pauses and resumes" {
	mkfifo commands acks
	start_job prof record -q -e cpu-clock:u -F 1000 -D -1 --control fifo:commands,acks "$BIN/split" 60
	exec 7<>acks
	tell() {
		echo "$1" >commands
		read -r -d '' -u 7 answer
		same "${answer%$'\n'}" ack
	}
	eventually pgrep -x -P "$job" split >pid
	pid=$(<pid)
	"$BIN/await-cpu" "$pid" 0.2
	before=$(cpu_ms "$pid")
	tell enable
	"$BIN/await-cpu" "$pid" 0.15
	tell disable
	after=$(cpu_ms "$pid")
	"$BIN/await-cpu" "$pid" 0.2
	tell stop
	wait "$job"
	between "$(nr_samples)" 110 $((after - before + 20))
}

@test "SIGUSR1 resumes" {
	mkfifo go
	start_job prof record -q -e cpu-clock:u -D -1 sh -c "$BIN/two-kinds 0.05; touch paused; read -r _ <go; exec $BIN/split 0.2" 2>log
	eventually test -e paused
	kill -USR1 "$job"
	eventually grep -q resumed log
	echo >go
	wait "$job"
	same "$(self only_computes)" 0
	between "$(self burn)" 90 100
}

@test "-k, -d and --switch-events show in the file" {
	prof record -q -e page-faults -c 1 -d -k realtime --switch-events "$BIN/sleeper" naps
	between "$(prof report -D | grep -c 'SWITCH OUT')" 25 200
	contains "$(prof evlist -v)" ADDR
	between "$(prof report --header-only | awk '/first sample/ { print $NF }')" $((EPOCHSECONDS - 60)) $((EPOCHSECONDS + 1))
}

@test "records that do not fit are counted as lost" {
	run -0 prof record -e page-faults -c 1 -m 1 sh -c "kill -STOP \$PPID; $BIN/faults; kill -CONT \$PPID"
	between $(($(nr_lost) + $(nr_samples))) 15000 15500
	contains "$output" "records were lost"
}
