load common

# check_counts [THREADS]: each that `faults` printed has its own count in the first column of counts.
check_counts() {
	local tid pages checked=0
	prof report -f -q -T >table
	while read -r tid pages; do
		between "$(awk -v tid="$tid" '$2 == tid && !/sum/ { print $3 }' table)" "$pages" $((pages + 30)) || return
		((++checked))
	done
	same "$checked" "${1:-5}"
}

@test "five threads each get their own count, ten times in ten" {
	for _ in {1..10}; do
		as_user prof record -q -s -e page-faults,task-clock "$BIN/faults" >truth
		check_counts <truth
		between "$(awk '$1 == $2 && $1 > 0 { print $3 }' table)" 20 400
	done
	grep -E '^# +PID +TID  page-faults(:u)?  task-clock(:u)?$' table
}

@test "counts go with stacks, with groups, and alone" {
	for options in "-g -e page-faults" "-e {page-faults,task-clock}" "-n -e page-faults"; do
		# shellcheck disable=SC2086
		prof record -q -s $options "$BIN/faults" >truth
		check_counts <truth
	done
	same "$(nr_samples)" 0
	same "$(prof report -q -T --pretty=raw 2>&1 | grep -c ' page-faults')" 6
}

@test "when attaching, a thread that is still alive makes its starter's row a labelled sum" {
	start "$BIN/faults" linger >truth
	eventually is_called "$pid" faults
	eventually is_asleep "$pid"
	prof record -q -s -n -e page-faults -p "$pid" -- sh -c "kill -USR1 $pid
		until [ \$(wc -l <truth) = 5 ] && grep -q '^Threads:.2\$' /proc/$pid/status; do sleep 0.02; done"
	check_counts 4 < <(grep -v ' 5000$' truth)
	between "$(awk -v pid="$pid" '$2 == pid && /sum/ { print $3 }' table)" 5000 5100
}

@test "threads that were there at the start get exact rows" {
	start_threads 3
	eventually is_asleep "$pid"
	prof record -q -s -n -e task-clock -p "$pid" -- "$BIN/await-cpu" "$pid" 0.02
	prof report -q -T >table
	same "$(grep -vc '^#' table)" 5
	same "$(awk '$3 > 0 && $1 > 0' table | wc -l)" 1
	lacks "$(cat table)" sum
}

@test "without -s, report -T says how to get the counts" {
	prof record -q true
	refuses "record -s" prof report -T
}

@test "15,000 threads all get into the recording, with their real parents" {
	needs_root
	needs perf
	start "$BIN/threads" 15000 idle >ready
	eventually test -s ready
	prof record -q -a -e cpu-clock -F 10 true
	perf script --show-task-events | grep -o "PERF_RECORD_FORK($pid:.*" >forks
	same "$(grep -c ":($pid:$pid)" forks)" 15000
	grep -F "($pid:$pid):($BASHPID:$BASHPID)" forks
	same "$(prof report --tasks | awk -v pid="$pid" '$1 == pid' | wc -l)" 15001
}

# With whole CPUs, the recorder must also keep up with the stacks of whatever else runs.
@test "past the limit on descriptors, root still attaches and records no one else" {
	needs_root
	start "$BIN/split" 60
	start_threads 200
	(ulimit -n 100 && nice -n -20 prof record -q -g -m 64M -e cpu-clock -p "$pid" -- sh -c "$BIN/await-cpu $pid 0.1; $BIN/two-kinds 0.05")
	between "$(figure sample sym busy)" 50 $(($(cpu_ms "$pid") + 20))
	same "$(prof report -q -g none -s pid | grep -c .)" 1
	same "$(grep -ac 'split\|await-cpu\|two-kinds' <(prof report -D))" 0
}

@test "whole CPUs are sieved by thread too, and for time off the CPU" {
	needs_root
	start "$BIN/split" 60
	start_threads 200
	(ulimit -n 100 && nice -n -20 prof record -q -g -m 64M --off-cpu -t "$(cd "/proc/$pid/task" && printf '%s,' * | sed 's/,$//')" "$BIN/await-cpu" "$pid" 0.1)
	between "$(figure sample sym busy --on-cpu)" 50 $(($(cpu_ms "$pid") + 20))
	same "$(prof script -F pid,event -G | awk '!/wakeups/ { print $1 }' | sort -u | xargs)" "$pid"
	between "$(prof report -q -g none --off-cpu -s tid | grep -c .)" 200 202
}

@test "an ordinary user past the hard limit is told so, and the soft limit is raised" {
	needs_paranoia
	start_threads 200
	refuses "ulimit -Hn" as_user sh -c "ulimit -n 100 && prof record -p $pid true"
	as_user sh -c "ulimit -Sn 100 && prof record -q -p $pid $BIN/await-cpu $pid 0.1"
	between "$(self busy)" 70 100
}
