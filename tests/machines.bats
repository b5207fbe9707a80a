# prof on stand-ins for machines with a PMU or an old kernel: see machines/README.md.
load common

# opened FILTER FIELD...: the distinct values of those fields, in the logged opens that match.
opened() {
	awk -v filter="$1" -v fields="${*:2}" '$1 == "ok" && $0 ~ filter {
		count = split(fields, wanted, " ")
		for (i = 2; i <= NF; i++) { split($i, pair, "="); value[pair[1]] = pair[2] }
		for (i = 1; i <= count; i++) printf "%s%s", value[wanted[i]], i < count ? ":" : "\n"
	}' opens | sort -u | xargs
}

# logged MACHINE COMMAND...
logged() {
	install -m 666 /dev/null opens
	STAND_IN_LOG=$PWD/opens on "$@"
}

# csv MACHINE FIELDS OPTION...: some fields of each line of stat's, on one line.
csv() {
	logged "$1" prof stat -x, -o out "${@:3}" "$BIN/split" 0.01
	cut -d, -f "$2" out | xargs
}

# metrics MACHINE OPTION...: the top-down metrics, in whole percent.
metrics() {
	csv "$1" 1 "${@:2}" >/dev/null
	awk -F, 'sub(/^tma_/, "", $NF) { printf "%s=%.0f\n", $NF, $(NF - 1) }' out | xargs
}

# core_uses EVENTS WRAPPER...: what the README begins with. EVENTS are those that the machine has.
core_uses() {
	local events=$1
	shift
	run -0 "$@" prof stat "$BIN/split" 0.01
	contains "$output" "insn per cycle"
	run -0 "$@" prof top --stdio -g -d 1 "$BIN/split" 0.03
	contains "$output" heavy
	contains "$output" cycles
	run -0 "$@" prof record -g -e cycles,branches "$BIN/split" 0.08
	lacks "$output" "cpu-clock"
	run -0 prof report -f --stdio -g none
	same "$(grep -oP "of event '\K[a-z]+" <<<"$output" | xargs)" "$events"
	contains "$output" heavy
	between "$(quality 'whole stacks' | head -1)" 90 100
	contains "$(prof annotate -f --stdio burn)" "<burn>"
	prof flame -f -q -o flame.svg
	grep -q heavy flame.svg
}

# stand_in MACHINE EVENTS OPENS: OPENS is the PMU, config and exclude_guest of what is sampled.
stand_in() {
	needs_paranoia
	core_uses "$2" logged "$1" "${AS_USER[@]}"
	same "$(opened 'pmu=[^n].* for=task .* samples=1' pmu config exclude_guest)" "$3"
	same "$(opened 'pmu=[^n].* for=task' precise exclude_kernel)" 0:1
}

@test "the core uses, on this machine's PMU" {
	needs_pmu
	core_uses "cycles branches" env
}

@test "the core uses, on Skylake" {
	stand_in skylake "cycles branches" "cpu:0:0 cpu:0x4:0"
}

@test "the core uses, on Sapphire Rapids" {
	stand_in sapphire-rapids "cycles branches" "cpu:0:0 cpu:0x4:0"
}

@test "the core uses, on Alder Lake" {
	stand_in alder-lake "cycles branches" \
		"cpu_atom:0xa00000000:0 cpu_atom:0xa00000004:0 cpu_core:0x400000000:0 cpu_core:0x400000004:0"
	same "$(opened 'pmu=cpu_atom.* for=task' cpu)" "1 3 5 7"
}

@test "the core uses, on Zen 4" {
	stand_in zen4 "cycles branches" "cpu:0:0 cpu:0x4:0"
}

@test "the core uses, on Graviton" {
	stand_in graviton "cycles branches" "armv8_pmuv3_0:0:0 armv8_pmuv3_0:0x4:0"
}

@test "the core uses, on big.LITTLE" {
	stand_in big-little "cycles branches" \
		"armv8_cortex_a55:0:0 armv8_cortex_a55:0x4:0 armv8_cortex_a76:0:0 armv8_cortex_a76:0x4:0"
}

@test "the core uses, on Apple's M1" {
	stand_in apple-m1 cycles "apple_firestorm_pmu:0x800000000:1 apple_icestorm_pmu:0x900000000:1"
}

@test "the core uses, on Linux 4.18" {
	stand_in linux-4.18 "cycles branches" "cpu:0:0 cpu:0x4:0"
}

@test "the core uses, on Linux 5.10" {
	stand_in linux-5.10 "cycles branches" "cpu:0:0 cpu:0x4:0"
}

@test "the core uses, on Linux 6.1" {
	stand_in linux-6.1 "cycles branches" "cpu:0:0 cpu:0x4:0"
}

@test "an event is as precise as the machine allows, and its name says so" {
	logged linux-4.18 prof record -q -e cycles:upp true
	same "$(opened 'pmu=cpu.* for=task' precise)" 2
	same "$(prof evlist)" cycles:upp
	logged skylake prof record -q true
	same "$(opened 'pmu=cpu.* for=task' precise)" 3
	run -0 logged zen4 prof record -e instructions:upp true
	contains "$output" "instructions:u is as precise as this machine allows"
	same "$(prof evlist)" instructions:u
	needs_root
	logged zen4 prof record -q -e cycles:ppp true
	same "$(opened 'pmu=cpu.* for=task' precise):$(prof evlist)" 2:cycles:pp
}

@test "every type of core is counted, in one line" {
	taskset -c 1 true || skip "needs CPUs 0 and 1"
	for machine in alder-lake big-little big-little,linux=5.10 apple-m1,linux=6.1; do
		for cpu in 0 1; do
			same "$(csv $machine 3,5,6 -e '{cycles,instructions,dummy}' taskset -c $cpu | cut -d' ' -f2-)" \
				"instructions,100.00,2.00 dummy,100.00," || fail "$machine, CPU $cpu"
		done
	done
	same "$(csv alder-lake 3,7 -e cpu_core/cycles/,cpu_atom/instructions/)" "cpu_core/cycles/, cpu_atom/instructions/,"
}

@test "a vendor's event is opened only on the cores that it is for" {
	needs_x86
	ldconfig -p | grep -q libpfm.so.4 || skip "needs libpfm4"
	LIBPFM_FORCE_PMU=skl logged alder-lake prof record -q -e br_misp_retired.near_taken true
	same "$(opened 'pmu=cpu.* for=task' cpu)" "0 2 4 6"
}

@test "a group is tried under its leader, and split only with :W" {
	same "$(csv sapphire-rapids 3,5 -e '{slots,topdown-retiring}:u')" "slots,100.00 topdown-retiring,100.00"
	eight='{r1,r2,r3,r4,r5,r6,r7,r8}:u'
	refuses "With {...}:W" on skylake prof stat -e "$eight" true
	same "$(csv skylake 5 -e "${eight}W" | tr ' ' '\n' | uniq -c | xargs)" "8 75.00"
	same "$(grep -c '^ok pmu=cpu .* for=task .* member=0' opens)" 2
	contains "$(on skylake,watchdog=1 prof stat -e '{r1,r2,r3,r4,r5,r6}' true 2>&1)" "never had enough free counters"
}

@test "top-down events get slots as their leader" {
	for events in topdown-retiring,topdown-be-bound '{topdown-retiring,slots,topdown-be-bound}' \
		slots,topdown-retiring,topdown-be-bound '{topdown-retiring,topdown-be-bound}:D'; do
		same "$(csv sapphire-rapids 3,5 --all-user -e "$events")" \
			"slots:u,100.00 topdown-retiring:u,100.00 topdown-be-bound:u,100.00"
		same "$(opened for=task config member)" "0x400:0 0x8000:1 0x8300:1"
	done
	csv alder-lake 3 -e topdown-retiring,cs,topdown-be-bound
	same "$(opened 'pmu=cpu.* for=task' config member)" "0x400:0 0x74:0 0x8000:1 0x8300:1 0xc2:0"
	contains "$(on sapphire-rapids prof list --raw-dump pmu)" cpu/topdown-retiring/
}

@test "top-down, by each processor's events" {
	level_1="retiring=40 bad_speculation=10 frontend_bound=20 backend_bound=30"
	both="retiring=40 heavy_operations=5 light_operations=35 bad_speculation=10 branch_mispredicts=8 machine_clears=2"
	both+=" frontend_bound=20 fetch_latency=14 fetch_bandwidth=6 backend_bound=30 memory_bound=18 core_bound=12"
	same "$(metrics sapphire-rapids)" "$both"
	same "$(awk -F, '{ print NF }' out | uniq)" 7
	same "$(metrics sapphire-rapids --topdown)" "$both"
	same "$(metrics sapphire-rapids --topdown --td-level 1)" "$level_1"
	same "$(metrics graviton --topdown)" "$level_1"
	same "$(metrics graviton)" ""
	same "$(metrics graviton,watchdog=1 --topdown):$(opened for=task member)" "$level_1:0"
	refuses "no events for TopdownL1" on zen4 prof stat --topdown true
	refuses "no events for TopdownL1" on big-little prof stat --topdown true
	refuses "both threads of a core" on skylake prof stat --topdown true
	needs_root
	same "$(metrics skylake --topdown -a)" "$level_1"
	taskset -c 1 true || skip "needs CPUs 0 and 1"
	same "$(metrics alder-lake -a)" "retiring=25 bad_speculation=5 frontend_bound=20 backend_bound=50 $both"
}

@test "-M counts what a metric's formula needs" {
	same "$(csv graviton 6,7 -M insn_per_cycle,branch_miss_rate)" ", 2.00,insn per cycle 2.50,of all branches ,"
	same "$(metrics sapphire-rapids -M tma_core_bound | grep -o 'core_bound=.*')" core_bound=12
	refuses "Did you mean 'insn_per_cycle'" prof stat -M insn_per_cylce true
	needs jq
	same "$(on sapphire-rapids prof stat -j --topdown true 2>&1 | jq -r 'select(.event == null) | ."metric-unit"' | xargs)" \
		"tma_light_operations tma_machine_clears tma_fetch_bandwidth tma_core_bound"
}

# per_ns LINE: how fast a line of `out` counted, in each of its counters.
per_ns() {
	awk -F, -v line="$1" 'NR == line { printf "%.2f", $1 / $4 * $5 / 100 }' out
}

@test "uncore events add up over their boxes and sockets, and are counted system-wide" {
	needs_root
	for event in uncore_imc/clockticks/ imc/event=1/ 'uncore_imc_[0-9]/clockticks/' clockticks; do
		same "$(csv sapphire-rapids 3 -e "$event")" "$event"
		same "$(opened for=cpu pmu cpu | wc -w):$(per_ns 1)" 6:1.00
	done
	same "$(csv sapphire-rapids 1,2,4 --per-socket -e uncore_imc/cas_count_read/,power/energy-pkg/)" \
		"S0,3,MiB S0,1,Joules S1,3,MiB S1,1,Joules"
	# Five events take turns on each box's four counters.
	same "$(csv sapphire-rapids 5 -e 'clockticks,{imc/event=2/,imc/event=3/},imc/event=4/,imc/event=5/')" \
		"80.00 80.00 80.00 80.00 80.00"
	same "$(per_ns 1)" 1.00
	run -0 logged sapphire-rapids prof stat --all-user -e cycles,power/energy-pkg/ sleep 0.02
	contains "$output" "Counted for the whole system: power/energy-pkg/"
	between "$(awk '$2 == "Joules" { print $1 }' <<<"$output")" 2 1e4
	same "$(opened 'pmu=cpu .* for=[^s]' for)" task
	refuses "can only be counted" on sapphire-rapids prof record -e clockticks true
}

@test "what a machine refuses is told with its cause" {
	refuses "{mem-loads-aux,mem-loads:upp}" on sapphire-rapids prof record -d -e mem-loads:upp true
	on sapphire-rapids prof record -q -d -e '{mem-loads-aux:u,mem-loads:upp}' true
	contains "$(on alder-lake prof record -k realtime true 2>&1)" "monotonic_raw, so cpu-clock"
	contains "$(on linux-6.1 prof record -e '{cycles:S,instructions}' true 2>&1)" "only from Linux 6.12"
	refuses "not --per-thread" on sapphire-rapids prof stat -a --per-thread -e clockticks true
	needs_paranoia
	refuses "may not watch whole CPUs" on skylake "${AS_USER[@]}" prof stat -e cs,power/energy-pkg/ true
	refuses "may not watch the kernel" on skylake "${AS_USER[@]}" prof stat -e msr/tsc/ true
}

@test "generated code in a container is named on a kernel without openat2" {
	needs_root
	needs_x86
	cp "$BIN/generated" .
	LINE='%lx %x made up.' on linux-4.18 prof record -q -e cycles:u -- \
		unshare -mpf sh -c 'mount -t tmpfs none /tmp && exec ./generated own'
	between "$(self 'made up')" 50 100
}
