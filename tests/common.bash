# What the black-box tests share. Each runs in an empty folder, which is also its home.
# shellcheck disable=SC2154 # bats sets $output and $stderr
bats_require_minimum_version 1.7.0

# In seconds. A file may set another after it loads this one.
TIME_LIMIT=180

setup() {
	chmod a+x "$BATS_RUN_TMPDIR"/test
	chmod a+rwx "$BATS_TEST_TMPDIR"
	cd "$BATS_TEST_TMPDIR" || return
	export HOME=$PWD
	started=()
	exec </dev/null # both perf and prof would take a pipe here for their input
	# watch/failures.c writes here.
	export TEST_FAILURES=$BATS_TEST_TMPDIR.failures
	install -m 666 /dev/null "$TEST_FAILURES"
	trap 'exit 1' ALRM
	enforce_time_limit &
	watchdog=$!
	disown
}

teardown() {
	kill -KILL "$watchdog" 2>/dev/null || true
	if ((${#started[@]})); then
		disown -a
		kill_descendants
		kill -KILL "${started[@]}" 2>/dev/null || true
	fi
	[[ ! -s $TEST_FAILURES ]] || fail "$(<"$TEST_FAILURES")"
}

# Kills the test's children, theirs, and so on, except for the caller.
kill_descendants() {
	local caller=$BASHPID generation=$$ all=''
	while generation=$(pgrep -P "${generation//$'\n'/,}" | grep -vx "$caller"); do
		all+=" $generation"
	done
	# shellcheck disable=SC2086 # there are several
	kill -KILL $all 2>/dev/null || true
}

# bats's own limit sends only SIGTERM, and only to the test's children, so it ends no real hang.
enforce_time_limit() {
	read -rt "$TIME_LIMIT" <> <(:) || true
	echo "No end after $TIME_LIMIT seconds" >>"$TEST_FAILURES"
	# Several times, since bash misses a signal that comes just before it blocks.
	for _ in {1..5}; do
		kill_descendants
		kill -ALRM $$ || return
		read -rt 1 <> <(:) || true
	done
	# Its trap can also get stuck for good. bats then fails the run for the missing test.
	echo "# $BATS_TEST_DESCRIPTION: No end after $TIME_LIMIT seconds" >&3
	kill -KILL $$
}

# may_fail COMMAND...: an error from prof in a pipeline or $(...) fails the test, except under this.
may_fail() {
	TEST_EXPECTS_ERROR=1 "$@"
}

# bats's `run` keeps the status for the test to check.
if ! declare -F bats_run >/dev/null; then
	eval "bats_$(declare -f run)"
	run() {
		may_fail bats_run "$@"
	}
fi

fail() {
	echo "$*" >&2
	return 1
}

needs() {
	local tool
	for tool in "$@"; do
		command -v "$tool" >/dev/null || skip "needs $tool"
	done
}

needs_root() {
	((EUID == 0)) || skip "needs root"
}

needs_newest_perf() {
	[[ -x $NEWEST_PERF ]] || skip "needs a recent perf in \$NEWEST_PERF"
}

needs_corpus() {
	CORPUS=$SHARED/corpus
	[[ -d $CORPUS ]] || skip "needs the corpus in ../shared"
}

needs_x86() {
	[[ $(uname -m) == x86_64 ]] || skip "needs x86-64"
}

# A VM may list a PMU that counts nothing.
has_pmu() {
	perf stat -x, -e instructions:u true 2>&1 | grep -q '^[1-9]'
}

needs_pmu() {
	has_pmu || skip "needs a PMU"
}

# on MACHINE COMMAND...: on a stand-in for another machine. See machines/README.md.
on() {
	"$ROOT/tests/machines/on" "$@"
}

# with_tracefs COMMAND...: in a mount namespace where tracefs is mounted.
with_tracefs() {
	unshare -m sh -c 'mount -t tracefs none /sys/kernel/tracing 2>/dev/null; exec "$@"' - "$@"
}

# needs_tracepoint SYSTEM/NAME
needs_tracepoint() {
	needs_root
	with_tracefs test -e "/sys/kernel/tracing/events/$1" || skip "needs the tracepoint $1"
}

# Root can load programs from Linux 5.17 on, if the kernel describes its types.
needs_bpf() {
	needs_root
	[[ -e /sys/kernel/btf/vmlinux && $(printf '5.17\n%s\n' "$(uname -r)" | sort -V | head -1) == 5.17 ]] || skip "needs BPF"
}

needs_paranoia() {
	(($(cat /proc/sys/kernel/perf_event_paranoid) == 2)) || skip "needs perf_event_paranoid 2"
}

# The perfs that are here.
perfs() {
	command -v perf
	[[ ! -x $NEWEST_PERF ]] || echo "$NEWEST_PERF"
}

AS_USER=()
((EUID != 0)) || AS_USER=(setpriv --reuid=65534 --regid=65534 --clear-groups)

as_user() {
	"${AS_USER[@]}" "$@"
}

# Starts a program that the test's end will kill, and sets $pid.
start() {
	"$@" 3>&- &
	pid=$!
	started+=("$pid")
	disown
}

# Like start, but it can be waited for.
start_job() {
	"$@" 3>&- &
	job=$!
	started+=("$job")
}

# Waits up to a minute for a command to succeed.
eventually() {
	local deadline=$((SECONDS + 60))
	until may_fail "$@"; do
		((SECONDS < deadline)) || fail "never happened: $*" || return
		sleep 0.02
	done
}

# is_called PID NAME: a process has its program's name once it has called exec.
is_called() {
	[[ $(<"/proc/$1/comm") == "$2" ]]
}

# Whether all threads of a process sleep.
is_asleep() {
	[[ -e /proc/$1 ]] && ! grep -qs '^State:.[^S]' "/proc/$1"/task/*/status
}

# The CPU time that a process has used, to within two ticks of 10 ms.
cpu_ms() {
	sed 's/.*) //' "/proc/$1/stat" | awk '{ print ($12 + $13) * 10 }'
}

# timed COMMAND...: sets $took_ms, which bounds the times that it reports under any load.
timed() {
	local began=${EPOCHREALTIME/./}
	"$@" || return
	# shellcheck disable=SC2034 # the tests use it
	took_ms=$(((${EPOCHREALTIME/./} - began) / 1000 + 1))
}

start_threads() {
	rm -f ready
	start "${AS_USER[@]}" "$BIN/threads" "$@" >ready
	eventually test -s ready
}

contains() {
	[[ -n $2 ]] || fail "there is nothing to look for in: $1" || return
	[[ $1 == *"$2"* ]] || fail "'$2' is not in: $1"
}

# Empty text would lack everything: compare it with `same`.
lacks() {
	[[ -n $1 ]] || fail "there is no text to look for '$2' in" || return
	[[ $1 != *"$2"* ]] || fail "'$2' is in: $1"
}

same() {
	[[ $1 == "$2" ]] || fail "got '$1', expected '$2'"
}

# between VALUE LOW HIGH: each is one number, perhaps padded or with a percent sign.
between() {
	local number
	for number in "$1" "$2" "$3"; do
		[[ $number =~ ^\ *[-+]?[0-9]*\.?[0-9]+(e[-+]?[0-9]+)?%?\ *$ ]] || fail "'$number' is not a number" || return
	done
	awk -v value="$1" -v low="$2" -v high="$3" 'BEGIN { exit !(value + 0 >= low + 0 && value + 0 <= high + 0) }' ||
		fail "'$1' is not between $2 and $3"
}

# refuses TEXT COMMAND...: it must fail cleanly, and say so.
refuses() {
	local text=$1
	shift
	run "$@"
	((status != 0 && status != 99 && status < 130)) || fail "exit status $status from $*: $output" || return
	contains "$output" "$text"
}

# figure COLUMN KEY VALUE [OPTION...]: one figure of a report by one key, or nothing if prof fails.
figure() {
	local column=$1 key=$2 value=$3 report
	shift 3
	report=$(prof report -f -q -g none -t '|' -F "$column,$key" "$@") || return
	VALUE=$value awk -F'|' '{ sub(/^\[.\] /, "", $2) } $2 == ENVIRON["VALUE"] { sum += $1 }
		END { printf "%.15g\n", sum }' <<<"$report"
}

self() {
	figure overhead sym "$@"
}

children() {
	figure overhead_children sym "$@"
}

# quality LABEL [OPTION...]: a percentage from the table of report --quality.
quality() {
	local label=$1
	shift
	prof report -f --quality "$@" | awk -v label="  $label  " 'index($0, label) == 1 { sub(/%$/, "", $NF); print $NF }'
}

nr_samples() {
	local stats
	stats=$(prof report -f --stats "$@") || return
	awk '$1 == "SAMPLE" { count = $3; exit } END { print count + 0 }' <<<"$stats"
}

nr_lost() {
	prof report -f --quality "$@" | awk '$1 == "lost" { print $2 }'
}

# has_samples COUNT [FUNCTION]: whether perf.data, which may still be growing, has so many.
has_samples() {
	local count
	count=$(if (($# > 1)); then figure sample sym "$2"; else nr_samples -i perf.data; fi 2>/dev/null) && ((count >= $1))
}

# The names of prof's commands.
commands() {
	prof | awk '/^  [a-z]/ { print $1 }'
}

# Rows of `-t '|'` output, whichever tool printed them, trimmed and in order.
rows() {
	sed -n '/|/ { s/ *| */|/g; s/^ *//; s/ *$//; p }' | sort
}

# record_split FILE SECONDS: with every sample in burn(). The few that land elsewhere would give a view
# other rows in each run, so they become records that mean nothing (PERF_RECORD_FINISHED_INIT).
record_split() {
	local offsets offset
	prof record -q -o "$1" -e cpu-clock:u -g -F 4000 "$BIN/split" "$2"
	offsets=$(awk 'NR == FNR { in_burn["0x" $1] = $2 == "burn"; next } /RECORD_SAMPLE/ && !in_burn[$8] { print $3 }' \
		<(prof script -i "$1" -G -F ip,sym --no-inline) <(prof report -i "$1" -D))
	for offset in $offsets; do
		printf '\x52' | dd of="$1" bs=1 seek=$((offset)) conv=notrunc status=none
	done
	same "$(figure sample sym burn -i "$1" --no-children)" "$(nr_samples -i "$1")"
}

build_split() {
	gcc -O2 -g -pthread -D_GNU_SOURCE "$ROOT/tests/workloads/split.c" "$@"
}
