# Damaged and hostile input. $DAMAGED_COPIES sets how many copies are tried, from $DAMAGE_SEED on.
load common
load forge

READERS=("report --stdio" script "annotate --stdio" "sched timehist" "sched latency" "export -o - --format pprof"
	"export -o - --format firefox")

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	prof record -q -o 0.data -g "$BIN/split" 0.05
	prof record -q -o - -g --off-cpu sh -c "$BIN/split 0.02; sleep 0.01" >1.data
	prof record -q -o 2.data -z --call-graph dwarf,1024 -F 500 "$BIN/split" 0.05
	prof sched record -q -o 3.data sh -c 'sleep 0.01 | cat'
	prof record -q -o 4.data -e '{cpu-clock,page-faults}:Su' -s "$BIN/split" 0.05
	export FORGED=$PWD
	# A sanitizer takes several times as long, and reserves terabytes.
	export CAPS="--cpu=3 --data=$((1 << 30))" COPIES=300
	! grep -q '__[at]san_init' "$BIN/prof" || CAPS=--cpu=60 COPIES=70
}

# prof with 3 seconds of CPU time and 1 GB. The timeout is for one that blocks.
capped() {
	# shellcheck disable=SC2086 # there are several
	timeout 120 prlimit $CAPS prof "$@"
}

# survives READER FILE: it succeeds, or fails with a message of its own. Sets $errors.
survives() {
	local status=0
	# shellcheck disable=SC2086 # a command and its options
	capped $1 -i "$2" >out 2>messages || status=$?
	IFS= read -rd '' errors <messages || true
	((status == 0)) || [[ $status == 1 && $errors == *"prof: error: "* ]] ||
		fail "exit status $status from $1 on $2: $errors"
}

@test "truncated and corrupted recordings never crash or hang a command" {
	local first=${DAMAGE_SEED:-0} refused=0
	for ((seed = first; seed < first + ${DAMAGED_COPIES:-$COPIES}; seed++)); do
		"$PROF_BUILD/tests/tools/damage" "$seed" "$FORGED/$((seed % 5)).data" >"$seed.data"
		survives "${READERS[seed % ${#READERS[@]}]}" "$seed.data"
		[[ $errors != *damaged* && $errors != *truncated* ]] || ((++refused))
	done
	((refused > 0))
}

@test "a damaged binary costs names, and nothing else" {
	cp "$BIN/split" program
	prof record -q -o - --call-graph dwarf,1024 -F 500 ./program 0.05 >perf.data
	for seed in {1..15}; do
		"$PROF_BUILD/tests/tools/damage" "$seed" "$BIN/split" >program
		survives "report --stdio -s sym,srcline" perf.data
		contains "$(<out)" "# Samples:"
	done
}

@test "what comes before the damage is reported, with its offset" {
	{ forge_start && forge_comm early && forge_sample; } >perf.data
	offset=$(printf %#x "$(stat -c %s perf.data)")
	{ le 4 9 && le 2 0 3 && forge_sample; } >>perf.data
	refuses "damaged at offset $offset" capped report
	contains "$output" "100.00%  early"
}

@test "the deepest stack and the longest name that a record holds are read" {
	{ forge_start 0x20 && forge_comm "$(printf %065000d 0)"; } >perf.data
	{ le 8 0x1000 && le 4 7 7 && le 8 2 8186 && le 8 0x1000 0x2000 | doubled 12 | head -c $((8186 * 8)); } |
		forge_record 9 >>perf.data
	for reader in "${READERS[@]}" "report -g caller" "flame -o -"; do
		survives "$reader" perf.data
		# It has no context switches, and no code.
		[[ $reader == sched* || $reader == annotate* || $errors != *"prof: error"* ]] || fail "$reader: $errors"
	done
	same "$(capped script -F ip --max-stack 9000 | grep -c '[0-9]')" 8186
}

@test "a stack that claims to be deeper than its record is refused" {
	{ forge_start 0x20 && forge_sample $((1 << 61)) 1; } >perf.data
	refuses "too short for its event" capped report
}

@test "too many events are refused" {
	{ forge_start && forge_event | doubled 16; } >perf.data
	refuses "more than 65536 events" capped report
}

@test "compressed data that grows without end is refused" {
	needs zstd
	forge_start >perf.data
	head -c 24 /dev/zero | forge_record 68 | doubled 17 >rounds
	zstd -c rounds | doubled 3 | forge_record 81 | doubled 8 >>perf.data
	refuses "grows over 4096 times" capped report
}

@test "gzipped data is refused by its start" {
	head -c 16M /dev/zero | gzip | doubled 7 >perf.data
	refuses "not a perf.data recording" prlimit --fsize=$((4 << 20)) prof report
}

@test "records whose time stands still do not pile up" {
	[[ $CAPS == *data* ]] || skip "needs a cap on memory, which the sanitizers exceed"
	head -c 32760 /dev/zero | forge_record 5 | doubled 9 >piece
	CAPS=--data=$((200 << 20)) PROF_WORKERS=2 capped report --stats -i - < <(forge_start && yes piece | head -20 | xargs cat) >out
	grep -q 'THROTTLE.* 10240' out
}

@test "a tracepoint format that would crash or stall its library is left out" {
	for format in '"%99999999d", REC->a' \
		'"%s", REC->a ? __print_hex(1 + 2, 3) : ""' '"%s", REC->a ? __get_cpumask(missing) : ""'; do
		forge_tracepoint "$format" 1 1 >perf.data
		run -0 capped script
		contains "$output" "1 damaged tracepoint format left out"
	done
}

@test "no divisor, length, width or index in a tracepoint's payload is believed" {
	local format='"<%d %d %s %s %.*s %*d %d>", 8 / REC->a, 9 % REC->a, __print_hex(REC->text, REC->b),'
	format+=' __print_array(REC->list, REC->b, 2), REC->b, REC->text, REC->b, 7, REC->list[REC->b]'
	forge_tracepoint "$format" 4 2 >perf.data
	[[ $(capped script) == *"<2 1 61 62 "*1*2*" ab  7 3>"* ]]
	for length in -1 0x7fffffff 0x40000001; do
		forge_tracepoint "$format" 0 "$length" >perf.data
		capped script >out
		contains "$(head -c 100 out)" "<8 0 61"
	done
}

@test "a perf map ends at an endless line, and a name is cut" {
	mkdir tmp
	{ forge_start && forge_map //anon && forge_sample; } >perf.data
	printf '1000 10 %020000d\n' 0 >tmp/perf-7.map
	truncate -s 20G tmp/perf-7.map
	same "$(capped script -F ip,sym --symfs . | awk '{ print length($2) }')" 16384
}

@test "a FIFO or a device that a recording names is never opened" {
	needs strace
	mkdir tmp folder
	mkfifo fifo jit-7.dump tmp/perf-7.map folder/data
	ln -s /dev/zero device
	for path in /fifo /device /jit-7.dump //anon; do
		{ forge_start && forge_map "$path" && forge_map "${path/*dump///anon}" && forge_sample; } >perf.data
		ASAN_OPTIONS=detect_leaks=0 strace -f -A -o calls -e %file prof report --symfs . -s sym,srcline
	done
	ASAN_OPTIONS=detect_leaks=0 refuses "is a folder" strace -f -A -o calls -e %file prof report -i folder
	for name in fifo device jit-7.dump perf-7.map data; do
		grep -q "[/\"]$name\"" calls
		same "$(grep "open.*[/\"]$name\"" calls | grep -v 'O_PATH\|ENOENT')" ""
	done
}

@test "escape sequences in comms, symbols and source files reach no terminal" {
	printf '#line 1 "\\033[2Jfile.c"\nint fork(void);\nint main(void) { fork(); for (volatile int i = 0; i < 20000000; i++); }\n' >main.c
	gcc -g -o $'\e[2Jcomm' main.c
	objcopy --redefine-sym main=$'\e[2J\xc2\x9bsymbol' $'\e[2Jcomm'
	prof record -q -g --off-cpu -e $'cpu-clock/name="\e[2Jevent"/u' sh -c $'"./\e[2Jcomm"; sleep 0.01'
	for reader in "report -s comm,dso,sym,srcline,srcfile" "script -F +srcline --show-task-events --show-mmap-events" \
		"annotate -l" "sched timehist" "sched latency" "sched map" "export -o - --format folded" \
		"export -o - --format callgrind" "diff perf.data perf.data" "report --tasks" "report -v"; do
		# shellcheck disable=SC2086 # a command and its options
		run -0 prof $reader
		lacks "$output" $'\e'
		lacks "$output" $'\xc2\x9b'
		contains "$output" '[2J'
	done
}
