# Judges what init made under one kernel, which is in $RESULTS, and reads its recordings here.
load ../common

@test "every command succeeded" {
	cd "$RESULTS"
	same "$(find . -name '*.failed' -exec cat -v {} + -print)" ""
}

@test "truth's quick rows are met, at paranoid 2 and 3" {
	cd "$RESULTS"
	same "$(grep -c '| met |$' root/truth.txt)" 9
	same "$(grep -c '| met |$' barred/truth.txt)" 6
}

@test "a Python behind a shell has its frames, for users too in spite of Yama" {
	cd "$RESULTS"
	for who in root user barred; do
		between "$(children burn -i "$who/python.data")" 25 100 || fail "$who"
	done
}

@test "root's BPF programs pass the verifier from Linux 6.1 on, and before that root stops threads" {
	cd "$RESULTS"
	if [[ $(<root/release) != 5.* ]]; then
		lacks "$(cat root/*.txt)" "stops its thread"
		lacks "$(<root/waits.txt)" "refuses"
	else
		contains "$(<root/python.txt)" "stops its thread"
	fi
}

@test "groups are counted, and so are threads: apart, or where the kernel cannot, as a sum" {
	cd "$RESULTS"
	for who in root user; do
		between "$(awk -F , '$3 ~ /^task-clock/ { print $1 }' "$who/stat.txt")" 100 200
		counts=$(prof report -f -q -T -i "$who/threads.data")
		if [[ $(<root/release) != 6.@(1|12).* ]]; then
			same "$(awk '$1 != $2 && $3 >= 400 && $3 <= 420' <<<"$counts" | wc -l)" 64
		else
			between "$(awk '/\(sum: / { print $3 }' <<<"$counts")" 25000 27000
		fi
		contains "$(<"$who/top.txt")" heavy
	done
}

@test "at paranoid 3, a user's record falls back to ptrace, and stat says what is in the way" {
	cd "$RESULTS"
	contains "$(<barred/python.txt)" ptrace
	contains "$(<barred/stat.txt)" "perf_event_paranoid is 3"
}

@test "system calls are traced: by BPF from Linux 6.1 on, and by tracepoints before" {
	cd "$RESULTS/root"
	same "$(jq -c 'map([.syscall, .calls, .errors]) | sort' sums.json)" '[["chdir",30,30],["getppid",300,0]]'
	contains "$(prof trace -f -i calls.data -e clock_nanosleep)" take_nap
	if [[ $(<release) != 5.* ]]; then
		contains "$(<trace.txt)" 'close(fd: 3</results/root/made (deleted)>)'
		contains "$(<trace-attached.txt)" clock_nanosleep
	else
		contains "$(<trace.txt)" "paths are not shown"
	fi
}

@test "probes count exactly, in the kernel too, and are gone after kill -9" {
	cd "$RESULTS/root"
	same "$(cut -d , -f 1 uprobes.txt | xargs)" "60 60 60"
	same "$(awk -F , '/wait4/ { print $1 }' kprobes.txt | xargs)" "5 5"
	contains "$(<kprobes.txt)" kprobe:__x64_sys_getpid
	same "$(figure sample sym vfs_write -i kprobe.data)" 7
	contains "$(<lasting.txt)" "probe:vfs_write__return (on vfs_write%return with arg1)"
	same "$(<leftovers.txt)" ""
}

@test "latency counts exactly and profiles the slow call, for root and users" {
	cd "$RESULTS"
	for who in root user; do
		same "$(grep -oP '"calls": \K[0-9]+' "$who/latency.txt" | xargs)" "200 200"
		between "$(children wait_for_backend -i "$who/slow.data")" 90 100
	done
}
