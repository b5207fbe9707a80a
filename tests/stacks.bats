load common

setup_file() {
	export SPLIT=$BATS_FILE_TMPDIR/split.data
	prof record -q -g -F 3001 -e cpu-clock:u -o "$SPLIT" "$BIN/split" 1
}

@test "a 75/25 split through a recursion, as an ordinary user, with no frame pointers" {
	run -0 as_user prof record -g "$BIN/split" 1
	contains "$output" "whole stacks"
	between "$(children heavy)" 70 80
	between "$(children light)" 20 30
	between "$(children recurse)" 70 80
	between "$(children 'inlined_step (inlined)')" 70 80
	between "$(children _start --focus '^burn$' --percentage relative)" 100 100
	between $(($(stat -c %s perf.data) / $(nr_samples))) 50 300
}

@test "perf sees the same stacks" {
	needs perf
	for perf in $(perfs); do
		between "$("$perf" script -i "$SPLIT" -F ip,sym --no-inline | grep -c ' _start$')" $(($(nr_samples -i "$SPLIT") * 99 / 100)) "$(nr_samples -i "$SPLIT")"
	done
}

@test "stacks are whole through signals, alloca, dlopen, stubs, threads, children and generated code" {
	needs_x86
	for kind in signal:via_signal alloca:via_alloca dlopen:via_dlopen plt:via_plt thread:in_thread child:via_child jit:via_jit; do
		prof record -q -g -F 2000 -e cpu-clock:u "$BIN/stacks" "${kind%:*}" 0.25
		between "$(quality 'whole stacks')" 98 100 || fail "$kind"
		between "$(children "${kind#*:}")" 90 100 || fail "$kind"
	done
}

@test "static binaries, and code with only .debug_frame" {
	for flags in -static -fno-asynchronous-unwind-tables "-fno-asynchronous-unwind-tables -gz"; do
		# shellcheck disable=SC2086
		build_split $flags -o split
		prof record -q -g -e cpu-clock:u ./split 0.2
		between "$(children main)" 97 100 || fail "$flags"
		between "$(children heavy)" 60 90
	done
}

@test "Go" {
	needs go
	go build -o names "$ROOT/tests/workloads/names.go"
	prof record -q -g -e cpu-clock:u ./names
	between "$(children main.main.func1)" 75 100
	between "$(quality 'whole stacks')" 97 100
}

@test "python and g++" {
	needs /usr/bin/python3 g++
	prof record -q -g /usr/bin/python3 "$ROOT/bench/workloads/mixed.py" 0.5
	between "$(quality 'whole stacks')" 98 100
	prof record -q -g g++ -O2 -DDEPTH=0 -std=c++17 -fsyntax-only "$ROOT/tests/workloads/templates.cc"
	between "$(quality 'whole stacks')" 98 100
}

@test "kernel frames sit on top" {
	needs_root
	prof record -q -g -F 4000 "$BIN/faults" >/dev/null
	grep -qE 'start_thread;fault;.*handle_mm_fault' <(prof report -q -g folded,0,caller --no-children --no-inline)
}

@test "a stack with a large untouched frame is cut, not broken" {
	prof record -q -g -e cpu-clock:u "$BIN/stacks" hole 0.1
	between "$(children via_hole)" 85 100
	between "$(quality 'broken stacks')" 0 5
}

@test "two callers of equal size are never billed for each other" {
	for turn in 0.003 0.25; do
		as_user prof record -q --call-graph unwind,65528 -e cpu-clock:u "$BIN/stacks" turns 1 $turn
		between "$(children caller_a --focus work_of_b)" 0 0.5
		between "$(children caller_b --focus work_of_a)" 0 0.5
		between "$(children '[stack cut]')" 30 100
	done
	contains "$(prof report -f 2>&1 >/dev/null)" "stacks are cut"
}

@test "the frames equal libunwind's" {
	needs_x86
	prof record -q --call-graph dwarf,32768 -F 2000 -e cpu-clock:u sh -c \
		"for kind in signal alloca dlopen plt thread; do $BIN/stacks \$kind 0.1; done; ls -lR /usr/include >/dev/null"
	"$PROF_BUILD/tests/tools/unwind-oracle" perf.data >counts
	read -r equal different <counts
	between "$equal" $(($(nr_samples) * 9 / 10)) "$(nr_samples)"
	same "$different" 0
}

@test "fp and dwarf mean what they mean in perf" {
	needs perf
	perf record -q --no-bpf-event -e cpu-clock:u --call-graph dwarf "$BIN/split" 0.3
	between "$(children heavy)" 65 85
	prof record -q -e cpu-clock:u --call-graph dwarf,4096 "$BIN/split" 0.1
	contains "$(prof evlist -v)" "sample_stack_user: 4096"
	contains "$(perf script -F ip,sym)" heavy
	prof record -q -e cpu-clock:u --call-graph fp "$BIN/split" 0.1
	between "$(children heavy)" 0 3
	contains "$(prof report 2>&1 >/dev/null)" "for lack of frame pointers"
	refuses "there is no method" prof record --call-graph magic true
}

@test "the four styles of graph, in both orders" {
	graph() { prof report -i "$SPLIT" -q --no-children --no-inline -s sym --symbols burn -g "$@"; }
	grep -E '^ {15}\|--7[0-9.]+%--recurse$' <(graph graph)
	grep -E '^ {16}--2[0-9.]+%--light$' <(graph fractal)
	grep -E '^7[0-9.]+% burn;(recurse;){6}heavy;main;.*_start$' <(graph folded)
	grep -E '^[0-9]+ _start;.*;main;light;burn$' <(graph folded,caller,count)
	grep -E '^ {16}heavy$' <(graph flat)
	lacks "$(graph graph,50)" light
	same "$(graph none | grep -c .)" 1
	refuses "is not a way" graph sideways
}

@test "--max-stack, --parent, --ignore-callees, --focus and --hide" {
	between "$(children main -i "$SPLIT" --max-stack 2)" 0 5
	between "$(figure overhead parent light -i "$SPLIT" --parent '^(heavy|light)$')" 20 30
	between "$(self recurse -i "$SPLIT" --ignore-callees recurse)" 70 80
	between "$(self burn -i "$SPLIT" --focus '^light$')" 20 30
	between "$(self heavy -i "$SPLIT" --hide 'burn|recurse|inlined')" 70 80
	refuses "not a regular expression" prof report -i "$SPLIT" --focus '('
}

@test "too few samples are said to be too few" {
	prof record -q -F 100 "$BIN/split" 0.1
	contains "$(prof report 2>&1)" "too few samples"
}
