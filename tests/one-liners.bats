# What perf's tutorials and tips tell people to type.
load common

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	prof record -q -g -e cpu-clock:u "$BIN/split" 0.1
	prof record -q -g -e cpu-clock:u "$BIN/split" 0.1
}

# Each line is text that the output must have, a bar, and prof's arguments.
try() {
	local expected arguments
	cp "$BATS_FILE_TMPDIR"/perf.data* .
	while IFS='|' read -r expected arguments; do
		# shellcheck disable=SC2086 # several words
		run "$1" prof $arguments </dev/null
		contains "$output" "$expected" || fail "from: prof $arguments"
	done
}

@test "report" {
	try -0 <<-'EOF'
		Samples  Command|report -n --stdio
		;main;heavy;|report --stdio -n -g folded
		burn;|report --stdio --no-children -n -g folded,0,callee,count -s comm
		%--heavy|report -g graph,0.5,caller
		%--heavy|report -g graph,.5,caller --inline
		%--light|report --call-graph=fractal,callee --no-children
		%--heavy|report --call-graph --stdio -G
		split.c:|report -g graph,0.5,caller,srcline
		burn|report -g -M intel
		burn|report -g flat --max-stack 2
		Shared Object|report --sort comm,dso
		CPU|report --sort=cpu
		:split|report --sort pid,symbol
		work.h:|report -s +srcline --no-children
		work.h|report -s srcfile,sym --full-source-path
		Parent symbol|report -p ^heavy -x -s parent
		Period|report -F +period --show-total-period
		burn|report --fields overhead,sample,sym -t ,
		Command / Shared Object / Symbol|report --hierarchy
		Time|report --sort time,overhead,sym --time-quantum 10ms
		usr|report --show-cpu-utilization
		Symbol size|report -s sym,symbol_size
		burn|report --no-demangle --demangle-kernel -U
		burn|report --percent-limit 5 --dsos=split --comms=split
		burn|report --time 10%-90% --percentage relative
		burn|report --group --skip-empty -f -v
		cmdline|report --header-only
		SAMPLE|report --stat
		PERF_RECORD_SAMPLE|report -D
	EOF
}

@test "annotate and diff" {
	try -0 <<-'EOF'
		<burn>|annotate --stdio
		<burn>|annotate --stdio2 -s burn
		<burn>|annotate --stdio --symbol=burn --dsos=split
		Hottest lines|annotate -i perf.data -l --full-paths --source --stdio
		<burn>|annotate --no-source --asm-raw -n burn
		burn|diff
		Ratio|diff -c ratio perf.data.old perf.data
		burn|diff -c delta-abs --sort symbol -p
		split / burn|diff -s dso,symbol --comms split
	EOF
}

@test "top" {
	try -0 <<-EOF
		Samples  Command|top -F 499 -ns comm,dso -d 1 $BIN/split 0.05
		burn|top -e cpu-clock -c 1000000 --sort symbol -K -z $BIN/split 0.05
		heavy|top --call-graph dwarf,caller $BIN/split 0.05
		Shared Object / Symbol|top --hierarchy --stdio $BIN/split 0.05
		Time|top -s time --fields +sample $BIN/split 0.05
	EOF
}

@test "what prof lacks has advice" {
	try -129 <<-'EOF'
		prof annotate|report -s sym,symoff
		variable|report --sort dcacheline
		prof flame|report --latency
		Use -b|report --branch-history
		--time|report --switch-on probe:start
		by itself|annotate --objdump=llvm-objdump
		--json|diff -t ,
		--percent-limit|top -f 5
	EOF
}
