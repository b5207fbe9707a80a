# What a machine with many CPUs brings: little locked memory for each, and more than prof can finish.
load common

@test "with little locked memory the rate falls and the stack copy stays, until the limit is raised" {
	needs_root
	needs_paranoia
	AS_USER=(setpriv --reuid=$((70000 + RANDOM)) --regid=65534 --clear-groups)
	# What each of 32 CPUs gets of the usual 8 MB.
	run -0 prlimit --memlock=$(($(getconf _NPROCESSORS_ONLN) * 256 * 1024)) "${AS_USER[@]}" prof record -v -g -e cpu-clock true
	contains "$output" "sampling at only 263 Hz to keep 64 KB of each stack"
	contains "$output" "sample_stack_user: 65528"
	contains "$(prof evlist -f -F)" 263

	limit=$(grep -oP 'ulimit -l \K[0-9]+' <<<"$output")
	run -0 prlimit --memlock=$((limit * 1024)) "${AS_USER[@]}" prof record -v -g -e cpu-clock true
	lacks "$output" "sampling at only"
	contains "$output" "sample_stack_user: 65528"
	contains "$(prof evlist -f -F)" 999
}

@test "a flood of samples does not crowd out the maps" {
	taskset -c 0 prof record -q -e page-faults:u -c 1 -m 1 sh -c "kill -STOP \$PPID; $BIN/faults; $BIN/split 0.01; kill -CONT \$PPID" >/dev/null
	between "$(nr_lost)" 10000 16000
	contains "$(prof report --mmaps)" "$BIN/split"
}

@test "after maps were lost, addresses are unknown until /proc has been read again" {
	in_second() {
		(($(figure sample dso second 2>/dev/null) >= 20))
	}
	start_job taskset -c 0 prof record -q -e cpu-clock:u -F 1000 "$BIN/swapped-code"
	eventually in_second
	touch enough
	wait "$job"
	same "$(prof script -F dso,ip | grep -oE 'first|second|unknown' | uniq | xargs)" "first unknown second"
	between "$(figure sample dso '[unknown]')" 50 60000
}

@test "a recorder that falls behind sheds samples, says so, and keeps the total" {
	needs_root
	mkfifo stalled
	{ eventually test -e ended && cat; } <stalled >perf.data 3>&- &
	prof record -o - -e cpu-clock:u --call-graph dwarf,65528 -F 4000 -m 32M sh -c "$BIN/stacks deep 0.6; touch ended" >stalled 2>said
	wait $!
	contains "$(<said)" "prof fell behind, so it shed"
	between "$(nr_samples)" 1000 2100
	between "$(figure period dso stacks --max-stack 1)" 4e8 9e8
}
