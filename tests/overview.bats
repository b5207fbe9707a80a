# What report shows with no options for the layout, and the arguments of processes.
load common

setup_file() {
	export SPLIT=$BATS_FILE_TMPDIR/split.data
	record_split "$SPLIT" 0.3
}

@test "the hottest function comes first, with the paths to it in their true shares" {
	prof report -q -i "$SPLIT" >overview
	contains "$(head -1 overview)" "[.] burn"
	lacks "$(<overview)" _start
	lacks "$(<overview)" inlined
	for caller in heavy light; do
		share=$(awk -v caller="$caller" '$0 ~ "<- " caller "( |$)" { print $1; exit }' overview)
		truth=$(self burn -i "$SPLIT" --focus "^$caller\$")
		between "$share" "$(awk -v truth="$truth" 'BEGIN { print truth * 0.95 }')" "$truth"
	done
}

@test "each of perf's options for the table gives perf's layout" {
	for option in --children --no-children -g -n --inline '-s sym' '-F +period' '--percent-limit 1' -G '-S heavy'; do
		# shellcheck disable=SC2086 # some have a value
		contains "$(prof report -q -i "$SPLIT" $option)" $'|\n'
	done
}

@test "the text stays short, and accounts for the rows that it leaves out" {
	{
		echo '#include "work.h"'
		for i in {1..150}; do echo "FUNCTION void f$i(void) { for (volatile int i = 0; i < 1000000 + $i; i++); }"; done
		echo 'int main(void) { for_cpu_seconds(0.3) {' f{1..150}'();' '} }'
	} >many.c
	gcc -O1 -D_GNU_SOURCE -I "$ROOT/tests/workloads" -o many many.c
	prof record -q -e cpu-clock:u -g -F 8000 ./many
	prof report -q >overview
	same "$(grep -c ' \[.\] ' overview)" 100
	between "$(wc -l <overview)" 101 200
	nr_rows=$(prof report -q --no-children -g none | grep -c ' \[.\] ')
	contains "$(<overview)" " in $((nr_rows - 100)) more rows"
	between "$(awk '/ \[.\] |more rows/ { sum += $1 } END { print sum }' overview)" 99.4 100.6
}

@test "a path ends where a function recurs, and never joins two that do not call each other" {
	cat >mutual.c <<-'EOF'
		#include "work.h"
		FUNCTION void even(int depth);
		FUNCTION void odd(int depth) { even(depth - 1); STAY("odd"); }
		FUNCTION void even(int depth) { if (depth) odd(depth - 1); else for (volatile int i = 0; i < 100000; i++); STAY("even"); }
		int main(void) { for_cpu_seconds(0.1) even(6); }
	EOF
	gcc -O1 -D_GNU_SOURCE -I "$ROOT/tests/workloads" -o mutual mutual.c
	prof record -q -e cpu-clock:u -g ./mutual
	same "$(prof report -q | awk 'NR == 2 { $1 = ""; print }')" " <- odd"
}

@test "--args tells processes of one program apart, and an archive drops them" {
	as_user prof record -q --args -e cpu-clock:u sh -c "$BIN/split 0.6; exec $BIN/split 0.30"
	between "$(figure period args "$BIN/split 0.6")" 5e8 7e8
	between "$(figure period args "$BIN/split 0.30")" 2e8 4e8
	prof archive -q -f -o shared.data
	same "$(prof report -q -s args -i shared.data | awk 'NR == 1 { $1 = ""; print }')" " split [arguments unknown]"
	for perf in $(perfs); do
		run -0 --separate-stderr "$perf" report -f --stdio -s comm
		contains "$output" split
		same "$(grep -c 'out of order' <<<"$stderr")" 0
	done
}
