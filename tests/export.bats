# shellcheck disable=SC2154 # bats sets $stderr
load common
load forge
load hostile

setup_file() {
	export SPLIT=$BATS_FILE_TMPDIR/split.data KINDS=$BATS_FILE_TMPDIR/kinds.data HOSTILE=$BATS_FILE_TMPDIR/hostile.data
	record_split "$SPLIT" 0.4
	prof record -q -g -e cpu-clock:u,page-faults/period=10/u -o "$KINDS" "$BIN/two-kinds" 0.1
	record_hostile "$HOSTILE"
}

FORMATS=(pprof firefox speedscope folded callgrind trace)

as() {
	prof export -q -o - --format "$@"
}

# The percentage of the weight, in folded stacks, that has this text.
folded_share() {
	TEXT=$1 awk '{ all += $NF } index($0, ENVIRON["TEXT"]) { part += $NF } END { printf "%.2f", 100 * part / all }'
}

# Folded stacks with equal ones added up, in order.
merged() {
	awk '{ weight = $NF; sub(/ [^ ]*$/, ""); sum[$0] += weight } END { for (stack in sum) printf "%s %.0f\n", stack, sum[stack] }' | sort
}

@test "folded stacks have the known split, and report's weights" {
	as folded -i "$SPLIT" >stacks
	between "$(folded_share ';main;heavy;recurse;recurse;recurse;recurse;recurse;recurse;inlined_step;burn' <stacks)" 68 82
	between "$(folded_share ';main;light;burn' <stacks)" 18 32
	same "$(folded_share ';heavy' <stacks)" "$(printf %.2f "$(children heavy -i "$SPLIT")")"
	same "$(sed 's/;.* / /' stacks | merged)" "$(prof report -q -i "$SPLIT" -g none --no-children -t ' ' -F comm,period | grep .)"
}

@test "go tool pprof shows the split, inlined calls, lines and labels" {
	needs go
	prof export -q -i "$SPLIT" --format pprof
	run -0 go tool pprof -top -cum profile.pb.gz
	contains "$output" "File: split"
	between "$(awk '$6 == "heavy" { print $5 }' <<<"$output")" 68 82
	between "$(awk '$6 == "light" { print $5 }' <<<"$output")" 18 32
	contains "$output" "inlined_step (inline)"
	run -0 go tool pprof -raw profile.pb.gz
	contains "$output" "work.h:$(grep -n 'i < rounds' "$ROOT/tests/workloads/work.h" | cut -d: -f1) "
	contains "$output" "thread:[split]"
	contains "$output" "$(readelf -n "$BIN/split" | awk '/Build ID/ { print $3 }')"
}

@test "pprof keeps the events apart" {
	needs go
	prof export -q -i "$KINDS" --format pprof
	between "$(go tool pprof -top -sample_index=1 profile.pb.gz | awk '$6 == "only_computes" { print $5 }')" 80 100
	between "$(go tool pprof -top -sample_index=2 profile.pb.gz | awk '$6 == "only_faults" { print $5 }')" 50 100
}

@test "callgrind_annotate shows the split, and counts a recursion once" {
	needs callgrind_annotate
	prof export -q -i "$SPLIT" --format callgrind
	run -0 --separate-stderr callgrind_annotate --inclusive=yes callgrind.out
	same "$stderr" ""
	for function in heavy recurse; do
		between "$(grep -oP "[0-9.]+(?=%\)  \S*split.c:$function \[)" <<<"$output")" 68 82
	done
	grep -qE '\((9[0-9]|100)\.[0-9]+%\).*i < rounds' <<<"$output"
}

@test "speedscope and firefox hold the same stacks as folded" {
	needs jq
	expected=$(as folded -i "$SPLIT" | cut -d';' -f2- | merged)
	same "$(as speedscope -i "$SPLIT" | jq -r '.shared.frames as $frames | .profiles[] | [.samples, .weights] | transpose[]
		| "\(.[0] | map($frames[.].name) | join(";")) \(.[1])"' | merged)" "$expected"
	same "$(as firefox -i "$SPLIT" | jq -r '.threads[] | . as $t | [.samples.stack, .samples.weight] | transpose[]
		| [.[0] | recurse($t.stackTable.prefix[.] // empty)] as $stack
		| "\($stack | reverse | map($t.stringArray[$t.funcTable.name[$t.frameTable.func[$t.stackTable.frame[.]]]]) | join(";")) \(.[1] * 1e6)"' |
		merged)" "$expected"
}

@test "every column of a firefox table has the table's length" {
	needs jq
	same "$(as firefox -i "$KINDS" | jq -c '[.threads[][] | objects | .length as $n | .[] | arrays | length == $n] | unique')" "[true]"
}

@test "firefox gets each sample's CPU time, where there is one" {
	needs jq
	same "$(as firefox -i "$SPLIT" | jq '[.threads[].samples.threadCPUDelta[]] | add')" "$(figure period comm split -i "$SPLIT")"
	lacks "$(as firefox -i "$KINDS" -e page-faults)" '"threadCPUDelta":['
}

@test "a trace's slices nest, and add up to the split" {
	needs jq
	as trace -i "$SPLIT" | jq '[.traceEvents[] | select(.ph == "X")]' >slices
	between "$(jq 'def time($name): map(select(.name == $name).dur) | add; 100 * time("heavy") / time("main")' slices)" 65 85
	# Of slices that start together, readers take the first in the file for the outermost.
	jq -r '.[] | "\(.ts) \(.ts + .dur)"' slices | sort -s -k1,1n | awk '
		{ while (depth && end[depth] <= $1) depth--; if (depth && $2 > end[depth]) exit 1; end[++depth] = $2 }'
}

@test "a trace shows each time that the scheduler ran a thread" {
	needs jq
	needs_tracepoint sched/sched_switch
	cp "$BIN/sleeper" "nap$$"
	prof sched record -q "./nap$$" naps
	as trace | jq -r '.traceEvents[] | .args.name // .name' >names
	grep -q '^CPU [0-9]' names
	between "$(grep -c "^nap$$\[" names)" 20 60
}

@test "-e chooses the event, and filters apply" {
	between "$(as folded -i "$KINDS" | folded_share only_computes)" 80 100
	between "$(as folded -i "$KINDS" -e page-faults | folded_share only_faults)" 50 100
	same "$(as folded -i "$SPLIT" --focus light | folded_share ';light')" 100.00
	same "$(as folded -i "$SPLIT" --symbols burn | folded_share ';burn')" 100.00
	lacks "$(as folded -i "$SPLIT" --hide recurse --no-inline)" "recurse"
}

@test "names stay text" {
	needs jq
	for format in firefox speedscope trace; do
		as $format -i "$HOSTILE" | jq -r '.. | strings' >names
		grep -qxF "$HOSTILE_HEAVY" names
		grep -qxF "$HOSTILE_LIGHT" names
	done
	contains "$(as folded -i "$HOSTILE")" ";main;${HOSTILE_LIGHT//;/:};b\\x1b[31m\\xff\\x0a "
}

@test "an export has the recording's mode, and the same bytes on any number of cores" {
	install -m 640 "$KINDS" perf.data
	for format in "${FORMATS[@]}"; do
		prof export -q --format "$format" -o out
		same "$(stat -c %a out)" 640
		taskset -c "$(grep -oP 'Cpus_allowed_list:\s*\K\d+' /proc/self/status)" prof export -q --format "$format" -o - | cmp - out
	done
}

@test "bad requests are refused, and leave the files alone" {
	cp "$SPLIT" perf.data
	echo earlier >out
	refuses "needs --format" prof export
	refuses "Did you mean 'pprof'?" prof export --format prof
	refuses "These have: cpu-clock:u" prof export --format folded -e cycles -o out
	refuses "none pass the filters" prof export --format pprof --symbols nothing -o out
	refuses "is a recording" prof export --format folded -o ./perf.data
	refuses "No space left" prof export --format trace -o /dev/full
	cmp "$SPLIT" perf.data
	same "$(cat out*)" earlier
}

# Cycles at 2 GHz for 120 ms, with a pause of 1 s after 60 ms. The periods rise from 1, as a task's do.
forge_cycles() {
	local time=1000000000 period
	printf PERFILE2 && le 8 16
	{ le 4 0 64 && le 8 0 100 0x107 0 $((1 << 18 | 1 << 10)) 0 0; } | forge_record 64
	forge_comm spinner && forge_map /program
	for period in 1 1 1 20 400 8000 40000000 20000000 60000000 pause 20000000 60000000 40000000; do
		if [[ $period == pause ]]; then
			((time += 1000000000))
		else
			AT=$((time += period / 2 + 1000)) forge_sample "$period"
		fi
	done
}

@test "cycles are exported as the time that they took" {
	needs jq
	forge_cycles >cycles
	between "$(as trace -i cycles | jq '[.traceEvents[] | select(.ph == "X").dur] | add')" 119900 120100
	same "$(as trace -i cycles | jq '[.traceEvents[] | select(.ph == "X")] | length')" 2
	between "$(as firefox -i cycles | jq '.threads[].samples | select(.weightType == "tracing-ms").weight | add')" 119.9 120.1
	between "$(as firefox -i "$KINDS" -e page-faults | jq '[.threads[].samples | (.weight | add) / .length] | max')" 0.999 1.001
}

@test "an export starts when its own samples do, in a rotated file and under --time" {
	needs jq go
	# A clock's unsampled time could come before its first sample.
	# shellcheck disable=SC2016 # for the inner shell
	prof record -q -e page-faults:u -c 1 --switch-output=100ms sh -c '
		until test "$(ls perf.data.* 2>/dev/null | wc -l)" -ge 3; do :; done'
	first_ms() {
		prof script --json -F time,tod "$@" | jq -s '.[0].epoch_ns / 1e6 | floor'
	}
	mapfile -t files < <(for file in perf.data.*; do (($(nr_samples -i "$file") < 10)) || echo "$file"; done)
	for input in "${files[0]}" "${files[-1]}" "${files[-1]} --time 50%-100%"; do
		# shellcheck disable=SC2086 # it may have options
		set -- -i $input
		first=$(first_ms "$@")
		between "$(as firefox "$@" | jq '.meta.startTime | floor')" $((first - 1)) $((first + 1))
		between "$(date +%s%3N -d "$(as trace "$@" | jq -r .otherData.start)")" $((first - 2)) $((first + 1))
		as pprof "$@" >exported
		between "$(date +%s%3N -d "$(go tool pprof -raw exported | grep -oP '^Time: \K\S+ \S+ \S+')")" $((first - 1)) $((first + 1))
	done
}
