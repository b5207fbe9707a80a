# What the black-box tests share. Each runs in an empty folder, which is also its home.
# shellcheck disable=SC2154 # bats sets $output and $stderr
bats_require_minimum_version 1.7.0

setup() {
	chmod a+x "$BATS_RUN_TMPDIR"/test
	chmod a+rwx "$BATS_TEST_TMPDIR"
	cd "$BATS_TEST_TMPDIR" || return
	export HOME=$PWD
	started=()
	exec </dev/null # both perf and prof would take a pipe here for their input
}

teardown() {
	((${#started[@]} == 0)) || kill -KILL "${started[@]}" 2>/dev/null || true
}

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

# Waits up to 20 seconds for a command to succeed.
eventually() {
	local tries=1000
	until "$@"; do
		((--tries)) || fail "never happened: $*" || return
		sleep 0.02
	done
}

start_threads() {
	start "${AS_USER[@]}" "$BIN/threads" "$@" >ready
	eventually test -s ready
}

contains() {
	[[ $1 == *"$2"* ]] || fail "'$2' is not in: $1"
}

lacks() {
	[[ $1 != *"$2"* ]] || fail "'$2' is in: $1"
}

same() {
	[[ $1 == "$2" ]] || fail "got '$1', expected '$2'"
}

between() {
	awk -v value="$1" -v low="$2" -v high="$3" 'BEGIN { exit !(value != "" && value + 0 >= low && value + 0 <= high) }' ||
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

# figure COLUMN KEY VALUE [OPTION...]: one figure of a report by one key.
figure() {
	local column=$1 key=$2 value=$3
	shift 3
	prof report -f -q -g none -t '|' -F "$column,$key" "$@" |
		VALUE=$value awk -F'|' '{ sub(/^\[.\] /, "", $2) } $2 == ENVIRON["VALUE"] { sum += $1 } END { print sum + 0 }'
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
	prof report -f --quality "$@" | awk -v label="  $label  " 'index($0, label) == 1 { print $NF + 0 }'
}

nr_samples() {
	prof report -f --stats "$@" | awk '$1 == "SAMPLE" { count = $3; exit } END { print count + 0 }'
}

# Rows of `-t '|'` output, whichever tool printed them, trimmed and in order.
rows() {
	sed -n '/|/ { s/ *| */|/g; s/^ *//; s/ *$//; p }' | sort
}

build_split() {
	gcc -O2 -g -pthread -D_GNU_SOURCE "$ROOT/tests/workloads/split.c" "$@"
}
