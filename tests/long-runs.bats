load common

# A sample of its page faults is a fixed amount of work, whatever the machine's load.
FAULTS=(-e page-faults -c 1)

nr_files() {
	compgen -G 'perf.data.[0-9]*' | wc -l
}

has_files() {
	(($(nr_files) >= $1))
}

# start_in_steps FIRST EACH OPTION...: records a shell that runs FIRST, and EACH for each `step`.
# It waits without a page fault, until `last_step`.
start_in_steps() {
	mkfifo steps answers
	start_job prof record -q "${@:3}" sh -c "exec 7<steps 8>answers; $1; echo >&8; while read -r _ <&7; do $2; echo >&8; done"
	exec 7>steps 8<answers
	read -r -u 8
}

step() {
	echo >&7
	read -r -u 8
}

last_step() {
	exec 7>&-
	wait "$job"
}

is_gone() {
	[[ ! -e /proc/$1 ]]
}

@test "--max-size stops the run at that size, with a whole file" {
	run -0 prof record "${FAULTS[@]}" --max-size 200K sh -c "$BIN/faults; exec sleep 60"
	contains "$output" "stopped at the size"
	between "$(stat -c %s perf.data)" 204800 230000
	lacks "$(prof report 2>&1)" "cut short"
}

@test "switching files loses no sample and repeats none, and each file stands alone" {
	cp "$BIN/fixed-faults" .
	start_in_steps : "./fixed-faults 15000 1" "${FAULTS[@]}" -m 8M --switch-output=300K
	for count in 1 2 3; do
		step
		eventually has_files "$count"
	done
	last_step
	rm fixed-faults
	[[ ! -e perf.data && ! -e perf.data.old ]]
	total=0
	for file in perf.data.*; do
		[[ $file =~ ^perf\.data\.[0-9]{16}$ ]]
		total=$((total + $(figure sample sym first -i "$file")))
	done
	same "$total" 45000
}

@test "by time, only the latest files are kept, and perf finds their tasks and maps" {
	needs perf
	timed run -0 prof record -g -z --switch-output=200ms --switch-max-files 3 "$BIN/split" 1.1
	between "$(grep -c 'wrote.*perf.data.[0-9]' <<<"$output")" 4 $((took_ms / 200 + 1))
	files=(perf.data*)
	same "${#files[@]}" 3
	between "$(children main -i "${files[0]}")" 95 100
	same "$(figure overhead comm split -i "${files[0]}")" 100
	for perf in $(perfs); do
		contains "$("$perf" script -i "${files[0]}" -F comm,ip,sym 2>&1)" heavy
	done
}

@test "SIGUSR2 switches, and the next file knows the threads and the kernel" {
	start_threads 2
	start_job prof record -q -g --switch-output -p "$pid"
	eventually test -s perf.data
	kill -USR2 "$job"
	eventually has_files 1
	eventually has_samples 50
	kill -INT "$job"
	wait "$job"
	files=(perf.data*)
	same "${#files[@]}" 2
	contains "$(prof report -q -g none -s comm -i "${files[1]}")" "b) PPid"
	between "$(quality named -i "${files[1]}")" 99 100
}

@test "a flight recorder keeps the end, within its size" {
	mkfifo commands
	start_in_steps "$BIN/faults >/dev/null" "$BIN/fixed-faults 20 1" "${FAULTS[@]}" --overwrite --max-size 16K -g --control fifo:commands
	# A snapshot shows that the recorder has caught up.
	for count in {1..6}; do
		echo snapshot >commands
		eventually has_files "$count"
		step
	done
	last_step
	same "$(figure sample comm faults)" 0
	between "$(figure sample sym first)" 20 120
	between "$(quality named)" 95 100
	between "$(stat -c %s perf.data)" 1 100000
}

@test "a flight recorder writes nothing until asked, and then all that came before" {
	mkfifo commands
	start_job prof record -q -e cpu-clock:u -F 1000 --overwrite --control fifo:commands sh -c "$BIN/split 0.2; touch done; exec sleep 60"
	eventually test -e "done"
	same "$(echo perf.data*)" "perf.data*"
	echo snapshot >commands
	eventually has_files 1
	between "$(figure sample sym burn -i perf.data.[0-9]*)" 150 260
	echo stop >commands
	wait "$job"
	same "$(figure sample sym burn)" "$(figure sample sym burn -i perf.data.[0-9]*)"
}

@test "losses are counted once, in the file that has them" {
	start_in_steps "kill -STOP \$PPID; $BIN/faults >/dev/null; kill -CONT \$PPID" /bin/true "${FAULTS[@]}" -m 1 --switch-output=100ms
	# The kernel tells of a loss with the next record that fits.
	eventually has_files $(($(nr_files) + 1))
	step
	eventually has_files $(($(nr_files) + 2))
	last_step
	lost=0 kept=0
	for file in perf.data.*; do
		lost=$((lost + $(nr_lost -i "$file"))) kept=$((kept + $(nr_samples -i "$file")))
	done
	((lost > kept))
	between $((lost + kept)) 15000 15800
}

@test "options for long runs that make no sense are refused" {
	refuses "a size such as 100M" prof record --switch-output=10 true
	refuses "more than 0" prof record --switch-output=0s true
	refuses "needs --switch-output" prof record --switch-max-files 2 true
	refuses "cannot switch files by size" prof record --overwrite --switch-output=1M true
	refuses "Name a file" prof record --switch-output -o - true
	same "$(echo perf.data*)" "perf.data*"
}

@test "a killed recorder leaves all but the last moments, with stacks and compression too" {
	for options in "" "-g -z"; do
		rm -f perf.data
		# shellcheck disable=SC2086 # the options are to be split
		start_job prof record -q -e cpu-clock:u -F 1000 $options sh -c "$BIN/split 0.3; exec sleep 600"
		eventually has_samples 250 burn
		started+=("$(pgrep -P "$job")")
		kill -KILL "$job"
		wait "$job" || same $? 137
		contains "$(prof report 2>&1)" "cut short"
		between "$(figure sample sym burn)" 250 400
		[[ -z $options ]] || between "$(children heavy)" 60 90
	done
}

@test "perf's own unfinished files are read" {
	needs perf
	for perf in $(perfs); do
		rm -f perf.data
		run -137 "$perf" record -q -o perf.data -e cpu-clock:u -F 4000 -m 2 sh -c "$BIN/split 0.3; kill -KILL \$PPID"
		contains "$(prof report 2>&1)" "cut short"
		between "$(self burn)" 85 100
	done
}

@test "a full disk ends in an error, a readable file, and the previous one unharmed" {
	unshare -rm true || skip "needs a mount namespace"
	prof record -q -o before true
	mkdir small
	run -1 unshare -rm sh -c "mount -t tmpfs -o size=200k none small && cp before small/perf.data &&
		prof record ${FAULTS[*]} -o small/perf.data sh -c 'echo \$\$ >pid; $BIN/faults; exec sleep 60'
		status=\$?; cp small/* .; exit \$status"
	contains "$output" "No space left on device"
	contains "$output" "can be read"
	cmp before perf.data.old
	between "$(nr_samples)" 1000 5000
	is_gone "$(cat pid)"
}

@test "a limit on file size does the same, also if only the names do not fit" {
	run -1 prlimit --fsize=100000 prof record "${FAULTS[@]}" "$BIN/faults"
	contains "$output" "ulimit -f"
	between "$(nr_samples)" 1000 3000

	# Without the kernel, whose BPF programs come and go, both files have the same size.
	prof record -q -n -e cpu-clock:u true
	run -1 prlimit --fsize=$(($(stat -c %s perf.data) - 100)) prof record -q -n -e cpu-clock:u true
	run -0 prof report --stats
	contains "$output" "cut short"
	lacks "$output" damaged
}

@test "under nohup, a hang-up ends nothing" {
	nohup prof record -q sh -c "kill -HUP \$PPID; $BIN/split 0.1" >/dev/null
	between "$(self burn)" 70 100
}

@test "rings shrink to what a user may lock, unless their size was given" {
	needs_paranoia
	# The allowance is per user, and other tests spend nobody's.
	AS_USER=("${AS_USER[@]/reuid=65534/reuid=$((3000000 + $$))}")
	as_user prlimit --memlock=0 prof record -q -g -F 999 -e cpu-clock:u "$BIN/split" 0.05
	has_samples 1 burn
	between $(($(nr_samples) + $(nr_lost))) 35 100
	refuses "ulimit -l" as_user prlimit --memlock=0 prof record -m 256M true
}

@test "a closed pipe ends the recording and the command" {
	may_fail prof record -o - sh -c "echo \$\$ >pid; exec $BIN/split 60" 2>errors | head -c 20000 >part
	same "${PIPESTATUS[0]}" 1
	contains "$(cat errors)" "Broken pipe"
	is_gone "$(cat pid)"
	contains "$(may_fail prof report -i part 2>&1)" burn
}
