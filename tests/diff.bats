# shellcheck disable=SC2154 # bats sets $stderr
load common

# Page faults are counted exactly, so these runs differ only as they are told to.
setup_file() {
	export RUNS=$BATS_FILE_TMPDIR
	for run in old1:2000 old2:2010 old3:1990 same1:2005 same2:1995 same3:2000 new1:3000 new2:3010 new3:2990; do
		prof record -q -e page-faults:u -c 1 -m 1M --call-graph fp -o "$RUNS/${run%:*}" "$BIN/fixed-faults" "${run#*:}" 1000
	done
}

# field FUNCTION PATH ARGUMENT...: part of a function's JSON.
field() {
	local name=$1 path=$2
	shift 2
	prof diff -q --json "$@" | jq -c --arg name "$name" ".functions[] | select(.name == \$name) | $path"
}

@test "a change is set apart from the noise, in absolute cost" {
	run -0 --separate-stderr prof diff "$RUNS"/old? vs "$RUNS"/new?
	same "$stderr" ""
	contains "$output" "means of 3 old and 3 new recordings"
	grep -qE ' 2000\.0 +3000\.0 +\+1000\.0 \+-.* first$' <<<"${output%Within the noise*}"
	grep -qE ' 1000\.0 +1000\.0 +\+0\.0 \+-.* second$' <<<"${output#*Within the noise}"
	contains "$(prof diff -c ratio "$RUNS"/old? vs "$RUNS"/new?)" " 1.500x +-"
}

@test "JSON has the costs, the shares and the interval" {
	needs jq
	same "$(field first '.self | [.old, .new, .delta, .ratio, .significant]' "$RUNS"/old? vs "$RUNS"/new?)" "[2000,3000,1000,1.5,true]"
	between "$(field first '.self.interval[0]' "$RUNS"/old? vs "$RUNS"/new?)" 800 950
	same "$(field second '[.significant, .self.new_percent < .self.old_percent]' "$RUNS"/old? vs "$RUNS"/new?)" "[false,true]"
}

@test "--fail-above fails only on a significant regression that large" {
	run -3 prof diff --fail-above 40 "$RUNS"/old? vs "$RUNS"/new?
	contains "$output" "first has regressed"
	run -0 prof diff --fail-above 60 "$RUNS"/old? vs "$RUNS"/new?
	run -0 prof diff --fail-above 0 "$RUNS"/new? vs "$RUNS"/old?
	run -0 prof diff --fail-above 0 "$RUNS"/old? vs "$RUNS"/same?
	run -0 prof diff "$RUNS"/old? vs "$RUNS"/new?
}

@test "runs that disagree widen the interval" {
	run -3 prof diff --fail-above 0 "$RUNS"/old[12] vs "$RUNS"/new[12]
	run -0 prof diff --fail-above 0 "$RUNS"/old[12] vs "$RUNS"/new1 "$RUNS"/same1
	contains "$output" "too few or too unlike"
	run -3 prof diff --fail-above 0 "$RUNS"/old? vs "$RUNS"/new1
}

@test "with one recording a side, it says what it cannot know" {
	cp "$RUNS"/old1 perf.data.old
	cp "$RUNS"/new1 perf.data
	run -0 --separate-stderr prof diff
	contains "$stderr" "run-to-run noise is unmeasured"
	contains "$output" "+1000.0"
}

@test "functions are matched by name across rebuilds, with their children" {
	needs jq
	build_split -o rebuilt -DLEAF=scorch -no-pie
	prof record -q -g -e cpu-clock:u -o old "$BIN/split" 0.1
	prof record -q -g -e cpu-clock:u -o new ./rebuilt 0.3
	same "$(field burn .status old new)" '"vanished"'
	same "$(field scorch .status old new)" '"new"'
	same "$(field heavy '[.status, .children.significant, .self.significant]' old new)" '["both",true,false]'
	grep -q ' scorch  (new)$' <<<"$(prof diff -q old new)"
}

@test "other keys are compared as functions are" {
	run -0 prof diff -s dso,symbol --comms fixed-faults "$RUNS"/old? vs "$RUNS"/new?
	contains "$output" " Shared Object / Function"
	grep -qE ' 2000\.0 +3000\.0 .* fixed-faults / first$' <<<"${output%Within the noise*}"
	grep -qE ' \+1000\.[0-9] .* fixed-faults$' <<<"$(prof diff -s dso "$RUNS"/old? vs "$RUNS"/new?)"
}

@test "a JavaScript function stays the same when it moves or is optimized" {
	needs objcopy
	objcopy --redefine-sym 'first=JS:~parse app.js:10:3' "$BIN/fixed-faults" one
	objcopy --redefine-sym 'first=JS:*parse app.js:12:3' "$BIN/fixed-faults" two
	prof record -q -e page-faults:u -c 1 ./one 100 10
	prof record -q -e page-faults:u -c 1 ./two 100 10
	grep -qE ' 100\.0 +100\.0 .* JS:parse app\.js$' <<<"$(prof diff -q)"
}

@test "the differential flame graph" {
	install -m 644 "$RUNS"/old1 old
	install -m 640 "$RUNS"/new1 new
	prof diff -q old new --flame change.svg
	grep -qE '<title>first \(\+50\.0%\)</title><rect [^>]*fill="#f46.6."' change.svg
	grep -qE '<title>second \([-+]0\.0%\)' change.svg
	same "$(stat -c %a change.svg)" 640
	prof diff -q new old --flame change.svg
	grep -qE '<title>first \(-33\.3%\)</title><rect [^>]*fill="#6...f4"' change.svg
}

@test "an event is found by its modifiers too" {
	needs jq
	prof record -q -e page-faults:uH,page-faults:u -c 1 "$BIN/fixed-faults" 10 10
	same "$(prof diff -q -j -e page-faults:u perf.data perf.data | jq -r .event)" page-faults:u
	run -0 prof diff perf.data "$RUNS"/old1
	contains "$output" "may not count the same things"
}

@test "bad requests are refused, and are not regressions" {
	cp "$RUNS"/old1 old
	for operands in old "old old old" "vs old" "old vs"; do
		# shellcheck disable=SC2086 # several words
		refuses "OLD... vs NEW..." prof diff $operands
	done
	refuses "missing" prof diff --fail-above 1 old missing
	((status != 3))
	refuses "old: it has no samples of the event 'cycles'" prof diff -e cycles old old
	refuses "delta" prof diff -c wdiff old old
	refuses "is a recording" prof diff old old --flame old
	cmp old "$RUNS"/old1
}
