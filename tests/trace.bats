load common

# calls JQ_FILTER OPTION... COMMAND...: the filter gets each line.
calls() {
	local filter=$1
	shift
	prof trace --json -o lines.json "$@" && jq -rc "$filter" lines.json
}

# sums OPTION... COMMAND...: each call's name, count and errors.
sums() {
	prof trace -s --summary-mode total --json -o sums.json "$@" >/dev/null &&
		jq -r '.[] | select(.calls > 0) | "\(.syscall) \(.calls) \(.errors)"' sums.json | sort
}

counts_of_strace() {
	strace -f -c -U name,calls,errors -o strace.txt "$@" >/dev/null
	awk '$2 ~ /^[0-9]+$/ && $1 != "total" { calls[$1] += $2; errors[$1] += $3 }
		END { for (name in calls) print name, calls[name], errors[name] }' strace.txt | sort
}

# The lines without their times, threads and padding.
bare() {
	sed -E 's/^[^:]*\): [^ ]+ //; s/\) += /) = /' "$@"
}

build_32_bit() {
	needs_x86
	gcc -m32 -O2 -pthread -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -idirafter /usr/include/x86_64-linux-gnu \
		-o syscalls32 "$ROOT/tests/workloads/syscalls.c" || skip "needs the 32-bit libc and libgcc"
}

check_arguments() {
	local pattern
	bare lines.txt >bare.txt
	while read -r pattern; do
		grep -qx -- "$pattern" bare.txt || fail "no line is like '$pattern' in: $(<bare.txt)" || return
	done <<-END
		openat(dfd: AT_FDCWD, filename: "made", flags: O_RDWR|O_CREAT|$1O_CLOEXEC, mode: 0640) = [0-9]*<$(pwd -P)/made>
		pwrite64(fd: [0-9]*<$(pwd -P)/made>, buf: 0x.*, count: 3, pos: 5000000000) = 3
		close(fd: [0-9]*<$(pwd -P)/made (deleted)>) = 0
		openat(dfd: AT_FDCWD, filename: ".", flags: O_RDONLY|$1O_DIRECTORY) = [0-9]*<$(pwd -P)>
		readlink.*(.*path.*: "link", buf: "made", bufsiz: 64) = 4
		.*access.*(.*filename: "never touched", mode: R_OK|W_OK) = -1 ENOENT (No such file or directory)
		.*access.*(.*filename: 0x1, mode: F_OK) = -1 EFAULT (Bad address)
		close(fd: -1) = -1 EBADF (Bad file descriptor)
		syscall_999(arg0: 0x1, arg1: 0x2, arg2: 0x3, arg3: 0x4, arg4: 0x5, arg5: 0x6) = -1 ENOSYS .*
		socket(family: AF_INET, type: SOCK_STREAM|SOCK_CLOEXEC, protocol: 0) = [0-9]*<socket:.*>
		shutdown(fd: [0-9]*<TCP 127.0.0.1:.* to 127.0.0.1:.*>, how: SHUT_WR) = 0
		connect(fd: .*, uservaddr: "no.sock", addrlen: 110) = -1 ENOENT .*
		read(fd: .*<pipe:.*>, buf: 0x.*, count: 1) = -1 EAGAIN .*
		close(fd: .*<anon_inode:.eventfd.>) = 0
		kill(pid: .*, sig: SIGWINCH) = 0
		exit_group(error_code: 0) = ?
	END
	contains "$(<bare.txt)" 'filename: "bad \"\x1b[31m\x0a\xff"'
}

@test "paths, descriptors, flags and errors are text" {
	needs_bpf
	prof trace -o lines.txt "$BIN/syscalls" files
	check_arguments
	same "$(calls 'select(.syscall == "pwrite64") | [.args.fd_path, .args.pos, .result]' "$BIN/syscalls" files)" \
		"[\"$(pwd -P)/made\",5000000000,3]"
	same "$(jq -c 'select(.args.fd == -1 and .errno) | [.syscall, .result, .errno]' lines.json)" '["close",-1,"EBADF"]'
}

@test "a 32-bit program's calls have their own numbers, and socketcall is taken apart" {
	needs_bpf
	build_32_bit
	prof trace -o lines.txt ./syscalls32 files
	check_arguments 'O_LARGEFILE|'
	prof trace --no-bpf -e _llseek -o lines.txt ./syscalls32 files
	contains "$(<lines.txt)" "whence: SEEK_END) = 0"
}

@test "the counts are strace's" {
	needs_bpf
	needs strace
	same "$(sums ls -lR "$ROOT/util")" "$(counts_of_strace ls -lR "$ROOT/util")"
	same "$(sums /usr/bin/python3 -BS -c 'import os')" "$(counts_of_strace /usr/bin/python3 -BS -c 'import os')"
	same "$(sums "$BIN/syscalls" refused)" "$(counts_of_strace "$BIN/syscalls" refused)"
}

@test "the summary is exact for each thread and process, even if lines are lost" {
	needs_bpf
	for lines in -s '-S -m 1'; do
		# shellcheck disable=SC2086 # there may be several
		prof trace $lines --json -o sums.json -e getppid,chdir "$BIN/syscalls" counted 20000 2>notices
		same "$(jq -c 'arrays | map([.syscall, .calls, .errors, .errnos]) | group_by(.)[] | [length] + .[0]' sums.json)" \
			$'[3,"chdir",2000,2000,{"ENOENT":1000,"ENOTDIR":1000}]\n[3,"getppid",20000,0,{}]'
	done
	same "$(jq -s 'map(objects | .count // 1) | add' sums.json)" 66000
	contains "$(<notices)" "lost, but the summary has all calls"
	run prof trace -s --summary-mode process -e getppid "$BIN/syscalls" counted 1000
	[[ $output =~ getppid\ +2,000\ +0\ .*getppid\ +1,000\ +0 ]]
	same "$(sums --no-inherit -e getppid "$BIN/syscalls" counted 1000)" "getppid 1000 0"
}

@test "the sums of ended processes are kept while more start" {
	needs_bpf
	seq 300 >numbers
	same "$(sums -e execve xargs -a numbers -n 1 /bin/true)" "execve 301 0"
}

@test "the summary's times are those of the lines" {
	needs_bpf
	prof trace -S --json -o both.json -e chdir --no-inherit "$BIN/syscalls" counted 2000
	jq -se '(map(objects.duration_ns) | sort) as $times | .[-1][0] | .calls == 200 and .total_ns == ($times | add) and
		.max_ns == $times[-1] and (.p50_ns / $times[99] - 1 | fabs) < 0.01 and (.p99_ns / $times[197] - 1 | fabs) < 0.01' both.json
}

@test "calls are chosen by name, pattern, duration and failure, live and from a recording" {
	needs_bpf
	prof trace record -q "$BIN/syscalls" files
	for options in '-e *link*,!read*' '-e !mmap,close' '-e file --failure' '-e trace=kill -e pipe2'; do
		read -ra words <<<"$options"
		same "$(calls .syscall "${words[@]}" -i perf.data)" "$(calls .syscall "${words[@]}" "$BIN/syscalls" files)"
	done
	same "$(calls .syscall -e '*link*,!read*' -i perf.data | sed 's/at$//' | xargs)" "symlink unlink unlink"
	same "$(calls .syscall -e '!mmap,close' -i perf.data | grep -c 'mmap\|close\|kill')" 1
	same "$(calls .errno -e file --failure -i perf.data | sort -u | xargs)" "EFAULT ENOENT"
	same "$(calls .syscall --max-events 2 "$BIN/syscalls" files | wc -l)" 2
	contains "$(calls '[.syscall, .args.rqtp]' --duration 29.9 "$BIN/syscalls" slow)" '["clock_nanosleep","0.030000000 s"]'
	jq -se 'all(.duration_ns > 29900000)' lines.json
}

@test "an exec has its arguments, from a child or a thread, also in a pid namespace" {
	needs_bpf
	for within in '' 'unshare --pid --fork --mount-proc'; do
		$within prof trace --json -o lines.json -e execve,clone,clone3 "$BIN/syscalls" spawns
		same "$(jq -r 'select(.args.filename == "/bin/true") | .args.argv[1]' lines.json)" $'from a child\nfrom a thread'
		same "$(jq -s 'map(select(.syscall != "execve")) | length' lines.json)" 2
	done
}

@test "a running process is traced, with the calls that it was and is in" {
	needs_bpf
	mkfifo requests commands acks
	exec 7<>requests 8<>commands 9<>acks
	start sh -c "exec '$BIN/syscalls' served <requests >answers"
	eventually is_called "$pid" syscalls
	eventually is_asleep "$pid"
	same "$(calls '[.syscall, .args.fd_path, .result, .began_earlier]' -p "$pid" true)" "[\"read\",\"$(pwd -P)/requests\",null,true]"

	for target in "-p $pid" "-t $pid" -a; do
		size=$(stat -c %s answers)
		# shellcheck disable=SC2086 # an option and its value
		start_job prof trace -s --json -o sums.json -e read,getppid --control fifo:commands,acks $target
		echo ping >&8
		read -r <&9
		printf xy >&7
		eventually sh -c "[ \$(stat -c %s answers) = $((size + 2)) ]"
		eventually is_asleep "$pid"
		kill -INT "$job"
		wait "$job"
		same "$(jq -c ".[] | select(.pid == $pid) | [.syscall, .calls, .unfinished]" sums.json | sort | xargs)" \
			"[getppid,20,0] [read,2,1]"
	done
}

@test "stacks are whole, with a script's frames, and make a profile" {
	needs_bpf
	prof trace record -q -g "$BIN/syscalls" slow
	[[ $(prof trace -i perf.data -e clock_nanosleep | xargs) == *"take_nap (syscalls.c:"*" main (syscalls.c:"*" _start (syscalls)" ]]
	slept=$(calls .duration_ns -i perf.data -e clock_nanosleep)
	same "$(figure period syscall clock_nanosleep)" "$slept"
	same "$(figure sample errno ENOENT)" "$(calls . -i perf.data --failure | grep -c ENOENT)"
	same "$(figure sample path "$BIN/syscalls")" 1
	[[ $(prof export -q --format folded -o -) == *";main;take_nap;"*";sys_clock_nanosleep "* ]]
	prof flame -q -o flame.svg
	contains "$(<flame.svg)" sys_clock_nanosleep
	same "$(prof script --json | jq -c 'select(.fields.syscall == "clock_nanosleep") | .period')" "$slept"
	same "$(calls 'select(.stack) | .stack[2].sym' -g -e execve "$BIN/syscalls" spawns | tail -1)" replace_program

	# It goes on until prof has found the interpreter.
	cat >saves.py <<-'END'
		import os, time
		def save():
		    os.getppid()
		while b"save (saves.py:3)" not in open("lines.txt", "rb").read():
		    save()
		    time.sleep(0.01)
	END
	prof trace -g -e getppid -o lines.txt /usr/bin/python3 -S saves.py
	contains "$(<lines.txt)" "<module> (saves.py:5)"
}

@test "tracepoints and probes come between the calls, with their fields" {
	needs_bpf
	needs_tracepoint sched/sched_process_exec
	same "$(calls '.syscall // .event' -e "execve,sched:sched_process_exec,uprobe:take_nap,*sleep" "$BIN/syscalls" slow | xargs)" \
		"sched:sched_process_exec execve uprobe:take_nap clock_nanosleep"
	same "$(jq -r '.fields.filename // empty' lines.json)" "$BIN/syscalls"
	run prof trace -e sched:sched_process_exec "$BIN/syscalls" slow
	[[ ${#lines[@]} == 1 && $output == *"sched:sched_process_exec(filename=$BIN/syscalls pid="* ]]

	same "$(calls .fields.ret -e raw_syscalls:sys_exit --filter 'id == 999' "$BIN/syscalls" files)" -38

	prof record -q -e raw_syscalls:sys_enter --filter 'id == 999' -e sched:sched_process_exec "$BIN/syscalls" files
	same "$(prof script --json | jq -c '.pid as $pid | .fields | if .id then . else [.filename, .pid == $pid] end')" \
		"[\"$BIN/syscalls\",true]"$'\n{"id":999,"args":[1,2,3,4,5,6]}'
}

@test "without BPF, and in perf's recordings, entries are paired with their exits" {
	needs_tracepoint raw_syscalls/sys_enter
	needs perf
	expected=$'chdir 300 300\ngetppid 3000 0'
	same "$(sums --no-bpf -e getppid,chdir "$BIN/syscalls" counted 1000)" "$expected"
	with_tracefs perf record -q -B -N --no-bpf-event -m 1024 -e raw_syscalls:sys_enter,raw_syscalls:sys_exit "$BIN/syscalls" counted 1000
	same "$(sums -i perf.data -e getppid,chdir)" "$expected"
	same "$(sums -i perf.data -e 'clone*' | awk '{ calls += $2 } END { print calls }')" 2
	same "$(calls '.duration_ns > 0' --no-bpf -e execve "$BIN/syscalls" spawns | xargs)" "false true true"
	run with_tracefs setpriv --bounding-set -bpf,-sys_admin prof trace -e '*sleep' --duration 29.9 "$BIN/syscalls" slow
	contains "$output" "paths are not shown"
	contains "$output" "clock_nanosleep(which_clock: CLOCK_REALTIME"
}

@test "the table of calls has the numbers of the kernel's headers" {
	needs_x86
	needs_tracepoint syscalls/sys_enter_read
	# Parameters are renamed from one kernel to the next, and calls are added.
	numbers=$(grep -o '{ "[^}]*}' "$ROOT/util/syscall/declarations.c")
	changed=$(with_tracefs python3 -B "$ROOT/scripts/update-syscalls.py" --check | sed 's/^\t//; s/}.*/}/')
	same "$(grep -vxF "$numbers" <<<"$changed" | grep -F "$(cut -d , -f 1 <<<"$numbers")" || true)" ""
}

@test "mistakes and missing rights are explained, and the command's status is kept" {
	refuses "Did you mean 'openat'?" prof trace -e read,opnat true
	refuses "no system call 'opnat' to leave out" prof trace -e '!opnat' true
	refuses "either -i or a command" prof trace -i perf.data true
	refuses "-s prints no stacks" prof trace -s -g true
	prof record -q true
	refuses "Record with \`prof trace record\`" prof trace -i perf.data
	refuses "Record with \`prof trace record\`" prof report -s syscall
	needs_paranoia
	refuses "Run it with sudo" as_user prof trace -s touch made
	[[ ! -e made ]]
	needs_bpf
	run -7 prof trace -s sh -c 'exit 7'
	refuses "cannot write" prof trace -o /dev/full true
}
