# shellcheck disable=SC2154 # bats sets $stderr
load common

faults_in() {
	figure sample variable "$@"
}

@test "page faults name their variables, for a user, once the program is gone, and in an archive" {
	needs_x86
	cp "$BIN/touched-data" app
	as_user prof mem record -q -e page-faults -c 1 ./app
	prof archive -q -f -o archived
	rm app
	for input in perf.data archived; do
		same "$(faults_in zeroed -i $input) $(faults_in initialized -i $input)" "300 20"
	done
	between "$(faults_in '[anon]')" 200 230
	same "$(figure sample symbol_daddr zeroed+0x2010)" 1
	same "$(prof mem report -f -q -x '|' | rows | grep zeroed | cut -d'|' -f2-)" "[.] touch|app|zeroed|anon"
}

@test "variables are named in perf's recordings, and in programs that are not position-independent" {
	needs_x86
	needs perf
	gcc -O2 -no-pie -D_GNU_SOURCE -o app "$ROOT/tests/workloads/touched-data.c"
	perf record -q -d -e page-faults:u -c 1 --no-bpf-event -o perf.data ./app
	same "$(faults_in zeroed) $(faults_in initialized)" "300 20"
}

@test "each kind of machine gets its own events" {
	events_on() {
		on "$1" prof mem record -q "${@:2}" "$BIN/touched-data"
		prof evlist | xargs
	}
	needs_root
	same "$(events_on skylake --ldlat 50)" "cpu/mem-loads,ldlat=50/P cpu/mem-stores/P"
	same "$(events_on skylake -t store)" "cpu/mem-stores/P"
	contains "$(events_on sapphire-rapids -t load -g)" "cpu/mem-loads,ldlat=30/"
	contains "$(prof evlist -v | grep ldlat)" precise_ip
	contains "$(events_on alder-lake)" "cpu_atom/mem-stores/P"
	same "$(events_on zen4)" "ibs_op//"
	run -0 on graviton prof mem record "$BIN/touched-data"
	contains "$output" "page faults are recorded instead"
	lacks "$output" "no data addresses"
	between "$(nr_samples)" 30 700
}

@test "-d says when an event has no addresses" {
	run -0 prof record -d -e cpu-clock:u,page-faults:u "$BIN/split" 0.05
	contains "$output" "the samples of cpu-clock:u have no data addresses"
	lacks "$output" "of page-faults"
}

@test "physical addresses are for root, and perf reads the same" {
	needs_root
	needs_paranoia
	needs perf
	refuses "may not see physical addresses" as_user prof record --phys-data -e page-faults true
	prof record -q -d -W --phys-data -g -e page-faults -c 1 "$BIN/touched-data"
	same "$(prof script -G -F addr,phys_addr | xargs)" "$(perf script -G -F addr,phys_addr 2>/dev/null | xargs)"
	prof mem report -q -p -x '|' | grep -q '|0x0*[1-9a-f][0-9a-f]*$'
}

@test "a recording without accesses says how to get them" {
	prof record -q -e cpu-clock:u "$BIN/split" 0.01
	refuses "prof mem record" prof mem report
	refuses "prof mem record" prof report -s symbol_daddr
	refuses "Did you mean 'load'?" prof mem record -t lod true
}

@test "real load latencies have perf's rows" {
	needs_corpus
	needs_newest_perf
	# perf bills kernel data by the running kernel, and misses the map of a user's data that the kernel reads.
	comparable() {
		rows | grep -v 'kernel\|unknown\|islandserver'
	}
	for keys in mem snoop,tlb locked,blocked dso_daddr local_weight,mem weight,mem; do
		set -- report --mem-mode -f -q --stdio -t '|' -s $keys -i "$CORPUS/perf_data_converter/perf.data.weight_struct"
		same "$(prof "$@" | comparable)" "$("$NEWEST_PERF" "$@" 2>/dev/null | comparable)"
	done
	contains "$(prof mem report -f -i "${!#}" 2>/dev/null)" "# Total weight : 1725"
}
