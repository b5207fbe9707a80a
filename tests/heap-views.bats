# The views of a heap profile, on forged recordings whose figures are exact.
# shellcheck disable=SC2154 # bats sets $stderr
load common
load page
load terminal

MIB=$((1 << 20))

# forge FILE [INTERVAL [cpu]]: with an interval of 1, each sample stands for itself.
forge() {
	"$PROF_BUILD/tests/tools/forge-heap" "$1" "${2:-1}" "${@:3}"
}

# It leaks 30 MiB. The peak is 120 MiB, from 1.3 s to 1.4 s.
server_script() {
	cat <<-END
		1000 7 start server
		1000 7 allocate 1 10M leaks serves main
		1100 7 allocate 2 6M caches main
		1100 7 allocate 3 4M new caches main
		1200 7 allocate 4 2M churns serves main
		1200 7 free-at-once 4
		1300 7 allocate 5 100M spikes main
		1310 7 resident 150M
		1400 7 free 5
		1500 7 allocate 6 20M leaks serves main
		1600 7 allocate 7 2M churns serves main
		1600 7 free-at-once 7
		1700 7 allocate 8 2M churns serves main
		1710 7 free 8
		1800 7 free 2
		1800 7 free 3
		1900 7 resident 40M
		2000 7 exit
	END
}

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	export SERVER=$PWD/server.data BOTH=$PWD/both.data CLEAN=$PWD/clean.data
	server_script | forge "$SERVER"
	server_script | sed '/allocate/ { p; s/allocate.*/run serves main/; }' | forge "$BOTH" 1 cpu
	server_script | grep -v leaks | forge "$CLEAN"
}

# held OPTION...: "FUNCTION=MIB/COUNT" for each row.
held() {
	prof report -q -g none --no-children -t '|' -F bytes,allocations,sym "$@" |
		awk -F'|' -v unit=$MIB 'NF { sub(/.* /, "", $3); print $3 "=" $1 / unit "/" $2 }' | xargs
}

@test "each view has its own bytes and counts" {
	same "$(held -i "$SERVER" --heap live)" "leaks=30/2"
	same "$(held -i "$SERVER" --heap peak)" "spikes=100/1 caches=10/2 leaks=10/1"
	same "$(held -i "$SERVER" --heap allocated)" "spikes=100/1 leaks=30/2 caches=10/2 churns=6/3"
	same "$(held -i "$SERVER" --heap temporary)" "churns=4/2"
	same "$(children serves -i "$SERVER" --heap allocated)" 24.66
	same "$(self churns -i "$SERVER" --heap allocated --heap-by count)" 37.5
	same "$(figure bytes time 1.500000 -i "$SERVER" --heap live)" $((20 * MIB))
}

@test "--time gives what was live at its end, and the peak and the allocations within it" {
	for time in 1.35 ,1.35 1.32,1.35 35% 30%-35%; do
		same "$(held -i "$SERVER" --heap live --time $time)" "spikes=100/1 caches=10/2 leaks=10/1"
	done
	same "$(held -i "$SERVER" --heap live --time 1.45,1.55)" "leaks=30/2 caches=10/2"
	same "$(held -i "$SERVER" --heap live --time 0%-100%)" "leaks=30/2"
	same "$(held -i "$SERVER" --heap peak --time 1.45,)" "leaks=30/2 caches=10/2 churns=2/1"
	same "$(held -i "$SERVER" --heap peak --time 1.35,1.5)" "spikes=100/1 caches=10/2 leaks=10/1"
	same "$(held -i "$SERVER" --heap allocated --time 1.45,1.65)" "leaks=20/1 churns=2/1"
	same "$(held -i "$SERVER" --heap temporary --time 1.45)" "churns=2/1"
}

@test "a process's leaks outlive it at the end, but not in the peak, and not past an exec" {
	forge perf.data <<-END
		1 7 start first
		2 7 allocate 1 50M leaks main
		3 7 exit
		4 8 start second
		5 8 allocate 2 9M caches main
		6 8 exec
		7 8 allocate 3 30M spikes main
		8 9 start third
		9 9 allocate 4 25M churns main
		10 9 free 3
	END
	same "$(held --heap live)" "leaks=50/1 spikes=30/1 churns=25/1"
	same "$(held --heap live --time 0.008)" "spikes=30/1"
	same "$(held --heap peak)" "spikes=30/1 churns=25/1"
	same "$(held --heap peak --pid 7,9)" "leaks=50/1"
	same "$(held --heap peak --comms first,second)" "leaks=50/1"
}

@test "a mapping shrinks, and what is carried over from an earlier file is live but not new" {
	forge perf.data <<-END
		1 7 start server
		2 7 carry 1 8M caches main
		3 7 allocate 2 10M leaks main
		4 7 shrink 2 3M
		5 7 carry 2 10M leaks main
		6 7 free 99
		7 7 allocate 3 1M spikes main
		8 7 shrink 3 1M
	END
	same "$(held --heap live)" "caches=8/1 leaks=7/1"
	same "$(held --heap allocated)" "leaks=10/1 spikes=1/1"
}

@test "with no view, a report has all four after the CPU's" {
	run -0 prof report -i "$BOTH"
	same "$(grep -oP "of event '\K[^']*" <<<"$output" | xargs)" "cpu-clock heap-live heap-peak heap-allocated heap-temporary"
	contains "$output" "# Peak at 1.300000: 120.0 MiB +-0.0% in 4 allocations"
	contains "$(grep -A1 '30.0 MiB .* leaks' <<<"$output")" "<- serves <- main"
	same "$(grep -c '^# Overhead .* Bytes  *Allocations ' <<<"$output")" 4
	contains "$output" "prof: 16 samples; 30.0 MiB live"
	lacks "$(prof report -i "$BOTH" --on-cpu 2>&1)" "'heap"
	lacks "$(prof report -i "$BOTH" --heap peak 2>&1)" cpu-clock
	same "$(figure sample sym serves -i "$BOTH" --on-cpu)" 8
}

@test "no leak is a result in every view" {
	run -0 prof report -i "$CLEAN" --heap live
	contains "$output" "# Live at the end: no samples"
	for format in folded pprof firefox speedscope callgrind trace; do
		prof export -q -i "$CLEAN" --heap live --format $format -o $format
	done
	same "$(<folded)" ""
	prof flame -q -i "$CLEAN" --heap live -o flame.svg
	contains "$(<flame.svg)" "heap-live, 0 B"
	contains "$(prof export -q -i "$CLEAN" --format folded)" "spikes $((100 * MIB))"
}

@test "the trust line has the sampling error, and the share of resident memory" {
	contains "$(prof report -i "$SERVER" --heap peak 2>&1)" "; 80% of peak resident memory explained"
	contains "$(prof report -i "$SERVER" --heap live --time 1.95 2>&1)" "; 75% of resident memory explained"
	contains "$(prof report -i "$SERVER" --heap live --time 1.45 2>&1)" "130.0 MiB of resident memory is in no sampled allocation"
	server_script | sed 's/[12]0M leaks/1M leaks/' | forge perf.data
	contains "$(prof report --heap live 2>&1)" "most of the peak of 111.0 MiB was freed before the end"
	contains "$(prof report 2>&1)" "; 111.0 MiB peak "
	contains "$(prof report -i "$SERVER" --quality)" "Temporary: 4.0 MiB"

	# 400 samples of small allocations have a standard error of 5%.
	{ echo 1 7 start small && printf '2 7 allocate %d 100 leaks main\n' {1..400}; } | forge perf.data 512K
	run -0 prof report --heap live
	contains "$output" "200.0 MiB live +-9.8% sampling error"
	lacks "$output" "too few"
	between "$(figure allocations sym leaks --heap live)" 2097300 2097400
	{ echo 1 7 start small && printf '2 7 allocate %d 100 leaks main\n' {1..4}; } | forge perf.data 512K
	contains "$(prof report --heap live 2>&1)" "--heap-interval below 512.0 KiB"
}

@test "annotate and script show the allocations" {
	same "$(prof annotate -i "$SERVER" --heap peak --show-total-period caches | awk '$1 + 0 > 0 { print $1 }')" $((10 * MIB))
	contains "$(prof export -q -i "$SERVER" --heap peak --format folded)" "caches;operator new $((4 * MIB))"
	contains "$(prof annotate -i "$SERVER" leaks)" "heap-live (2 samples), heap-peak (1 sample)"
	contains "$(prof script -i "$SERVER" -G)" "1.300000:  104857600 heap: id=5 size=104857600"
	lacks "$(prof script -i "$SERVER")" freed
	contains "$(prof script -i "$SERVER" --show-heap-events)" "freed-at-once id=4"
	needs jq
	same "$(prof script -i "$SERVER" --json --show-heap-events | jq -c 'select(.id == 5) | [.size, .change]' | xargs)" "[104857600,null] [null,freed]"
}

# pprof_totals OPTION...: the first type that pprof shows, and each type's figure for all stacks.
pprof_totals() {
	prof export -q --format pprof "$@"
	go tool pprof -raw profile.pb.gz | awk '
		/^Samples:/ { getline; print; is_in = 1 } /^Locations/ { is_in = 0 }
		is_in && /^ *[0-9 ]*:/ { for (i = 1; $i !~ /:/; i++) sum[i] += $i; sum[count = i] += $i }
		END { for (i = 1; i <= count; i++) print (sum[i] > 2^20 ? sum[i] / 2^20 : sum[i]) }' | xargs
}

@test "pprof gets its four sample types" {
	needs go
	same "$(pprof_totals -i "$SERVER")" "alloc_objects/count alloc_space/bytes inuse_objects/count inuse_space/bytes[dflt] 8 146 2 30"
	same "$(pprof_totals -i "$BOTH" --heap peak)" "alloc_objects/count alloc_space/bytes inuse_objects/count inuse_space/bytes[dflt] 8 146 4 120"
	contains "$(pprof_totals -i "$SERVER" --heap temporary --heap-by count)" "alloc_objects/count[dflt] alloc_space/bytes inuse_objects/count inuse_space/bytes 2 4 "
	contains "$(pprof_totals -i "$BOTH")" "samples/count cpu-clock/nanoseconds[dflt] alloc_objects/count"
}

@test "the other exports are in bytes, and a trace has the heap as a counter" {
	needs jq
	as() {
		prof export -q -i "$SERVER" -o - --format "$@"
	}
	same "$(as folded)" "server;main;serves;leaks $((30 * MIB))"
	same "$(as folded --heap temporary --heap-by count)" "server;main;serves;churns 2"
	same "$(as speedscope --heap peak | jq -r '.profiles[] | .unit, .endValue' | xargs)" "bytes $((120 * MIB))"
	same "$(as firefox --heap allocated | jq -r '.threads[].samples | .weightType, (.weight | add)' | xargs)" "bytes $((146 * MIB))"
	contains "$(as callgrind --heap live)" "summary: $((30 * MIB))"
	same "$(as trace | jq --argjson unit $MIB '.traceEvents[] | select(.ph == "C") | .args.bytes / $unit' | xargs)" "10 20 120 20 40 42 40 30 0"
	contains "$(prof flame -q -i "$SERVER" --heap peak -o flame.svg && cat flame.svg)" "spikes (100.0 MiB, 83.33%)"
}

# run_of FILE LEAKED SPIKED: so many samples of small allocations.
run_of() {
	{
		echo 1 7 start server
		seq -f '2 7 allocate %.0f 100 leaks main' 1 "$2"
		seq -f '3 7 allocate %.0f 100 spikes main' 10001 $((10000 + $3))
		seq -f '4 7 free %.0f' 10001 $((10000 + $3))
	} | forge "$1" 512K
}

@test "diff fails on memory that grew, but not on the noise of sampling" {
	run_of old.data 0 400
	run_of noise.data 0 430
	run_of larger.data 0 600
	run_of leaking.data 40 400
	run -0 prof diff --fail-above 5 old.data noise.data
	contains "$output" "'heap-peak', in MiB"
	contains "$output" "would pass as noise"
	run -3 prof diff --fail-above 5 old.data larger.data
	contains "$output" "spikes has regressed"
	prof diff -q --fail-above 60 old.data larger.data
	prof diff -q --fail-above 5 --heap live old.data larger.data
	run -3 prof diff --fail-above 5 --heap live old.data leaking.data
	contains "$output" "leaks has regressed"
	prof diff -q --fail-above 5 --heap live leaking.data old.data
	contains "$(prof diff -q --json old.data larger.data)" '"unit": "bytes"'
}

@test "diff sees a small change in allocations that are too large to be missed" {
	printf '1 7 start server\n2 7 allocate 1 100M spikes main\n' | forge old.data 512K
	printf '1 7 start server\n2 7 allocate 1 110M spikes main\n' | forge new.data 512K
	run -3 prof diff --fail-above 5 old.data new.data
}

@test "the page shows the heap over time, with report's figures" {
	needs chromium node
	prof flame -q -i "$SERVER" -o server.html
	prof flame -q -i "$BOTH" -o both.html
	prof flame -q -i "$CLEAN" --heap live -o clean.html
	timeout "$TIME_LIMIT" node "$ROOT/tests/page/heap-tour.js" 3>&-
	export SEEN=$PWD/seen
	same "$(seen errors)" ""
	same "$(seen first-events | xargs)" "heap-live cpu-clock heap-live"
	for label in live peak allocated temporary allocated-count moment range; do
		agrees_with_own_command $label "$SERVER"
	done
	contains "$(seen moment.command)" "--heap live --time "
	contains "$(seen moment)" "|spikes|"
	contains "$(seen range.command)" "--heap allocated --time "
	contains "$(seen tip | xargs)" "120.0 MiB live at 3"
	contains "$(seen tip | xargs)" "10.0 MiB caches 10.0 MiB leaks 100.0 MiB spikes"
	same "$(seen heights | xargs)" "1 2 12 2 4 3"
	TABLE=cpu-clock agrees_with_own_command cpu "$BOTH"
	agrees_with_own_command with-cpu "$BOTH"
}

@test "the browser goes through the views, and only the heap's have sizes" {
	open prof report -i "$BOTH"
	shows '^ Functions.* cpu-clock'
	shows 'Self +Command'
	press Tab
	shows '^ Functions.* heap-live'
	shows '30.0 MiB +2 .* leaks'
	press Tab
	shows '100.0 MiB +1 .* spikes'
	quits q
}

has_refreshes() {
	(($(grep -c '^10000|.* leak_in_parent$' output) >= $1))
}

@test "in top, what is held does not fade, and goes when it is freed" {
	mkfifo input
	start_job sh -c 'exec "$@" <input >output' - prof top --heap live --heap-interval 1 --stdio -d 0.05 --call-graph none --field-separator "|" --fields bytes,sym -- "$BIN/heap" holding
	exec 7>input
	eventually has_refreshes 5
	exec 7>&-
	wait "$job"
	last=$(sed -n '/the target has exited/,$p' output)
	contains "$last" "$MIB|[.] leak_mmap"
	contains "$last" "1000|[.] leak_malloc"
	lacks "$last" leak_in_parent
}

@test "flame records a command's heap" {
	prof flame -q --heap live --heap-interval 1 -o flame.svg -- "$BIN/heap" leak $((3 * MIB))
	contains "$(<flame.svg)" "leak_malloc (3.0 MiB"
	refuses "needs a command" prof flame -i "$SERVER" --heap-interval 1K
}

@test "memory follows what is held, not the length of the run" {
	needs time
	for count in 10000 100000; do
		awk -v count=$count 'BEGIN { print "1 7 start server"
			for (i = 1; i <= count; i++) printf "%d 7 allocate %d 1K churns main\n%d 7 free %d\n", i, i, i + 1, i }' | forge $count.data
		PROF_WORKERS=1 ASAN_OPTIONS=$ASAN_OPTIONS:quarantine_size_mb=0 command time -f %M -o $count.used prof flame -q -i $count.data
	done
	same "$(figure allocations sym churns --heap allocated -i 100000.data)" 100000
	(($(<100000.used) < $(<10000.used) + 12000))
}

@test "a view that the recording lacks is refused" {
	recording=$ROOT/tests/recordings/v2.data
	refuses "Record with --heap" prof report -f -i "$recording" --heap live
	refuses "Record with --heap" prof report -f -i "$recording" -F bytes,sym
	refuses "temporary" prof report -i "$SERVER" --heap temporry
	refuses "needs a view" prof flame --heap -- true
	refuses "cannot go with" prof report -i "$BOTH" --heap live --on-cpu
}
