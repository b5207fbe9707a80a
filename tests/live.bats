# What record and top share: the finishing of samples.
load common

# The distinct paths of `-g folded` output that lead to a leaf of the workload.
paths_to_leaves() {
	grep -oP '^ *[0-9.]+% \K_start;.*;(heavy|light);.*burn$' | sort -u
}

@test "top and record give the same stacks" {
	start "$BIN/split" 1000
	prof record -q -g -e cpu-clock:u -p "$pid" -- "$BIN/await-cpu" "$pid" 0.6
	prof report -q --stdio --no-inline --no-children -g folded,2,caller | paths_to_leaves >recorded
	prof top -e cpu-clock:u -p "$pid" --call-graph folded,2,caller --no-children -d 0.5 --iterations 3 | paths_to_leaves >live
	same "$(wc -l <recorded)" 2
	same "$(<live)" "$(<recorded)"
}

@test "top --wall and --off-cpu show a wait while it goes on" {
	start_threads 3 idle
	for user in "" as_user; do
		for view in --wall --off-cpu; do
			table=$($user prof top "$view" -p "$pid" -d 0.5 --iterations 2 --call-graph none)
			# Its threads have all been waiting in idle() since before top started.
			between "$(awk '$NF == "idle" { share = $1 } END { print share }' <<<"$table")" 99 100
		done
	done
}

@test "a stack deeper than the kernel's copy is whole, has its true callers and keeps its time" {
	needs_bpf
	for place in main thread; do
		prof record -q -g -e cpu-clock -- "$BIN/deep-callers" "$place"
		prof export --format folded --no-inline -o - 2>/dev/null >stacks
		same "$(grep -cE 'common;.*under_rare|rare;.*under_common' stacks)" 0
		between "$(awk '/;under_/ { all += $NF } /;(common|rare);.*;under_/ { whole += $NF } END { print 100 * whole / all }' stacks)" 99.5 100
		between "$(figure period sym under_common --no-inline)" 5.0e8 7.5e8
		between "$(children rare)" 15 35
	done
}

@test "without BPF such a stack is cut, and never given to another caller" {
	prof record -q --call-graph unwind,32768 -e cpu-clock:u -- "$BIN/deep-callers" main
	between "$(quality 'cut stacks')" 95 100
	prof export --format folded --no-inline -o - 2>/dev/null >stacks
	same "$(grep -cE 'common;.*under_rare|rare;.*under_common' stacks)" 0
}
