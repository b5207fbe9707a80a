load common

setup_file() {
	export FLAT=$BATS_FILE_TMPDIR/flat.data
	prof record -q -o "$FLAT" -e cpu-clock:u,page-faults/period=1/u sh -c "$BIN/split 0.2; $BIN/two-kinds 0.2"
}

@test "one table per event, in perf's layout" {
	run -0 --separate-stderr prof report -i "$FLAT" -n
	same "$(grep -c '^# Samples:' <<<"$output")" 2
	grep -qE '^# Overhead +Samples  Command +Shared Object +Symbol$' <<<"$output"
	grep -qE '^ +[0-9.]+% +[0-9]+  split +split +\[\.\] burn$' <<<"$output"
	contains "$stderr" "named; none lost"
	run -0 prof report -i "$FLAT" -q
	lacks "$output" "#"
	lacks "$output" named
}

@test "rows are weighted by period, not by samples" {
	prof record -q -e page-faults -F 2000 "$BIN/faults" >/dev/null
	prof report -q -t '|' -F overhead,period,sym | awk -F'|' '
		NF { share[NR] = $1; period[NR] = $2; sum += $2 }
		END { for (i in share) if ((share[i] - 100 * period[i] / sum) ^ 2 > 0.0001) exit 1; exit !sum }'
}

@test "source lines and files" {
	prof record -q -e cpu-clock:u "$BIN/split" 0.1
	line=$(grep -n 'i < rounds' "$ROOT/tests/workloads/work.h" | cut -d: -f1)
	between "$(figure overhead srcline "work.h:$line")" 90 100
	between "$(figure overhead srcfile work.h)" 90 100
}

@test "filters keep shares absolute, unless asked" {
	all=$(self burn -i "$FLAT")
	between "$all" 35 65
	same "$(self burn -i "$FLAT" --comms split)" "$all"
	same "$(self burn -i "$FLAT" --dsos two-kinds,libc.so.6)" 0
	same "$(self only_computes -i "$FLAT" --symbols burn)" 0
	between "$(self burn -i "$FLAT" --symbols burn --percentage relative)" 100 200
	pid=$(prof report -i "$FLAT" --tasks | awk '$NF == "split" { print $1 }')
	same "$(self burn -i "$FLAT" --pid "$pid")" "$all"
	same "$(self only_computes -i "$FLAT" --tid "$pid")" 0
	same "$(prof report -i "$FLAT" -q --percent-limit 30 -s sym | grep -c .)" 3
}

@test "a list of names may come from a file as Windows saves it" {
	printf '\xef\xbb\xbfburn\r\n\r\n only_computes \r\n' >names
	same "$(prof report -i "$FLAT" -q --symbols file://names)" "$(prof report -i "$FLAT" -q --symbols burn,only_computes)"
}

@test "--time and --cpu" {
	handover=$(prof script -i "$FLAT" -F time --comms two-kinds | awk 'NR == 1 { print $1 }' | tr -d :)
	same "$(self only_computes -i "$FLAT" --time ",$handover")" 0
	same "$(figure sample sym burn -i "$FLAT" --time ",$handover")" "$(figure sample sym burn -i "$FLAT")"
	same "$(self burn -i "$FLAT" --time "$handover,")" 0
	same "$(self only_computes -i "$FLAT" --time 0%-2%)" 0
	same "$(self burn -i "$FLAT" --time 2%/50)" 0
	first=$(figure sample comm split -i "$FLAT" --time 25%/1)
	rest=$(figure sample comm split -i "$FLAT" --time 25%-100%)
	same $((first + rest)) "$(figure sample comm split -i "$FLAT")"
	run -0 prof report -i "$FLAT" --time 0.1,0.2
	contains "$output" "no samples pass"
	prof record -q --sample-cpu sh -c "$BIN/split 0.05 & $BIN/split 0.05; wait"
	cpu=$(prof report -q -F cpu | awk 'NR == 1 { print $1 }')
	same "$(prof report -q -F cpu --cpu $((10#$cpu)) | xargs)" "$cpu"
	same "$(figure sample cpu "$cpu" --cpu $((10#$cpu + 1)))" 0
	refuses "ends before it starts" prof report -i "$FLAT" --time 5,4
}

@test "a hierarchy has the rows of each number of keys, nested" {
	report() { prof report -q -i "$FLAT" -n -t '|' "$@" | grep .; }
	diff <(report -H -s comm,dso,sym | sed 's/|*$//' | sort) \
		<({ report -s comm; report -s comm,dso; report -s comm,dso,sym; } | sort)
	report -H -s comm,dso,sym | awk -F'|' '
		$4 == "" { comm = $3; next }
		$5 == "" { dso = $4; last = 101 }
		$3 != comm || $4 != dso || ($5 != "" && $1 + 0 > last) { exit 1 }
		$5 != "" { last = $1 + 0 }'
	run -0 prof report -i "$FLAT" -H
	contains "$output" "Overhead  Command / Shared Object / Symbol"
	grep -A2 -E '^ {3,5}[0-9.]+% {8}split$' <<<"$output" | grep -qE '^ {9,11}[0-9.]+% {8}\[\.\] burn$'
}

@test "slices of time have the samples that script puts in them" {
	prof record -q -e cpu-clock:u "$BIN/split" 0.2
	same "$(prof report -q -t ' ' -F time,sample --time-quantum 10ms | grep .)" \
		"$(prof script -F time | awk '{ sub(/....:$/, "0000", $1); print $1 }' | uniq -c | awk '{ print $2, $1 }')"
	grep -qE '^ +[0-9.]+% +[0-9]+\.[0-9]0{8}$' <(prof report -s time --ns)
	refuses "above 0" prof report --time-quantum 0
	refuses "do not have the key trace" prof report -s trace
}

@test "tracepoints are counted by payload" {
	needs_tracepoint syscalls/sys_enter_write
	prof record -q -e syscalls:sys_enter_write dd if=/dev/zero of=/dev/null bs=77 count=50 status=none
	grep -qE '^50\|.*count(: 0x0*4d|=77)' <(prof report -q -t '|' -F sample,trace)
}

@test "the kernel's and the user's parts add up, and unnamed code can be left out" {
	build_split -s -o stripped
	prof record -q -e cpu-clock sh -c "./stripped 0.05; $BIN/two-kinds 0.1"
	prof report -q -t '|' -s sym --show-cpu-utilization | awk -F'|' '
		NF { rows++; wrong += $1 != ($4 ~ /^\[k/ ? $2 : $3) }
		END { exit wrong || !rows }'
	contains "$(prof report -s sym)" "[.] 0x"
	lacks "$(prof report -s sym -U)" "[.] 0x"
	same "$(self only_computes -U)" "$(self only_computes)"
}

@test "widths, whole paths and mangled names" {
	needs g++
	grep -qE '^ +[0-9.]+%  two  \[\.\] only_c$' <(prof report -i "$FLAT" -s comm,sym -w 0,3,10)
	grep -qE '% +/.*/work\.h:[0-9]+$' <(prof report -i "$FLAT" -s srcline --full-source-path)
	grep -qE ' : /.*/work\.h:[0-9]+ ' <(prof annotate -i "$FLAT" -P burn)
	g++ -O1 "$ROOT/tests/workloads/names.cc" -o app
	prof record -q -e cpu-clock:u ./app
	same "$(self _ZN6shapes4gridIlE5sweepEl --no-demangle)" "$(self 'shapes::grid<long>::sweep')"
	contains "$(prof report --no-demangle)" _ZN6shapes
}

@test "a wait is billed to the user function that waited, for root too" {
	needs_root
	prof record -q -g --off-cpu "$BIN/sleeper" halves
	run -0 prof report --off-cpu --no-children -g none -s state,sym
	contains "$output" "# Time, summed over threads: "
	contains "$(grep -m1 '% *blocked' <<<"$output")" nanosleep
	lacks "$(grep -m1 '% *blocked' <<<"$output")" "[k]"
}

@test "a column that a filter leaves one value in moves to the heading, unless it is the last" {
	run -0 prof report -i "$FLAT" --comms split --dsos split --symbols burn
	contains "$output" $'# comm: split\n#\n# dso: split\n#\n# Samples'
	contains "$output" "# Overhead  Symbol"
}

@test "a separator within a name becomes a dot" {
	contains "$(prof report -q -i "$FLAT" -t _ -s sym)" "%_[.] only.computes"
	refuses "cannot be '.'" prof report -i "$FLAT" -t .
}

@test "a view that the recording cannot give is refused" {
	refuses "is for branches" prof report -i "$FLAT" -s symbol_to
	refuses "no branch stacks" prof report -i "$FLAT" -b
	refuses "Record with -g" prof report -i "$FLAT" --parent main
	refuses "past 100%" prof report -i "$FLAT" --time 10%/11
	refuses "names no column" prof report -i "$FLAT" -F ,
}

@test "a fractal graph's branches add up, with the small ones as one" {
	prof record -q -g -e cpu-clock:u "$BIN/split" 0.2
	run -0 prof report -q --no-children --no-inline -S burn -g fractal,50,callee
	contains "$output" '%--[...]'
	between "$(grep -oP '[0-9.]+(?=%--)' <<<"$output" | awk '{ sum += $1 } END { print sum }')" 99.9 100.1
}

@test "--group puts events side by side" {
	grep -qE '^ +[0-9.]+% +0\.00%  \[\.\] only_computes$' <(prof report -i "$FLAT" --group -s sym)
}

@test "the header, the statistics and the dump" {
	contains "$(prof report -i "$FLAT" --header-only)" "# cmdline : prof record -q -o"
	contains "$(prof report -i "$FLAT" --header)" "# os release : $(uname -r)"
	same "$(prof report -i "$FLAT" -D | grep -c PERF_RECORD_SAMPLE)" "$(nr_samples -i "$FLAT")"
	contains "$(prof report -i "$FLAT" --mmaps)" "$BIN/two-kinds"
}

@test "one worker and many print the same" {
	prof record -q -g -F 8000 sh -c "$BIN/stacks dlopen 0.3 & $BIN/split 0.3; wait"
	diff <(PROF_WORKERS=1 prof report -g graph,0 -s tid,sym,srcline 2>&1) <(PROF_WORKERS=7 prof report -g graph,0 -s tid,sym,srcline 2>&1)
}

@test "a file that is missing, empty, truncated or something else gets a clear error" {
	refuses "Run \`prof record\` first" prof report
	: >empty
	refuses "is empty" prof report -i empty
	refuses "not a perf.data recording" prof report -i /etc/passwd
	refuses "is a folder" prof report -i .
	for size in 4 50 120 3000 $(($(stat -c %s "$FLAT") - 10)); do
		head -c "$size" "$FLAT" >short
		refuses "truncated" prof report -i short
	done
	contains "$output" burn
	printf '2ELIFREP%0200d' 0 >swapped
	refuses "byte order" prof report -i swapped
}

@test "another user's file needs -f" {
	needs_root
	cp "$FLAT" perf.data
	chown 12345 perf.data
	refuses "Add -f" prof report
	prof report -f
}

@test "gzipped and piped files read the same" {
	gzip <"$FLAT" >zipped
	expected=$(prof report -q -i "$FLAT")
	same "$(prof report -q -i zipped)" "$expected"
	same "$(prof report -q -i - < <(cat zipped))" "$expected"
	same "$(prof report -q < <(cat "$FLAT"))" "$expected"
}

@test "escape sequences in names stay text" {
	cp "$BIN/split" $'\e[31mred'
	prof record -q ./$'\e[31mred' 0.05
	for view in --header --mmaps -D --quality; do
		run -0 prof report $view
		lacks "$output" $'\e'
		contains "$output" '\x1b[31mred'
	done
}

@test "a terminal gets colour and a pager" {
	needs script
	TERM=xterm PAGER='sed s/^/paged:/' script -qec "prof report --stdio -i $FLAT" screen
	grep -q $'paged:.*\e\\[31m.*burn' screen
}

@test "every version of the format still opens whole" {
	for recording in "$ROOT"/tests/recordings/*.data; do
		diff <(prof report -f -q -n -g folded --no-inline -i "$recording") "${recording%.data}.txt"
	done
}

@test "call trees leave the template arguments out of long inlined names" {
	needs g++
	cat >app.cc <<-'EOF'
		#include "work.h"
		struct a_type_with_a_rather_long_name {};
		template <class A, class B, class C> inline __attribute__((always_inline)) void step() { spin(1000000); }
		using T = a_type_with_a_rather_long_name;
		int main() { for_cpu_seconds(0.05) step<T, T, T>(); }
	EOF
	g++ -O1 -g -fpermissive -w -I"$ROOT/tests/workloads" app.cc -o app
	prof record -q -g -e cpu-clock:u ./app
	contains "$(prof report -S main)" "step<…> (inlined)"
	contains "$(prof report -S main -g folded)" "step<a_type_with"
	contains "$(prof report -g none)" "step<a_type_with"
}
