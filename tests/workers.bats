# The parallel paths. `make test-threads` runs these under ThreadSanitizer.
load common

setup_file() {
	export BUSY=$BATS_FILE_TMPDIR/busy.data COPIES=$BATS_FILE_TMPDIR/copies.data
	local work="$BIN/stacks thread 0.2 & $BIN/stacks dlopen 0.2 & $BIN/split 0.2; wait"
	PROF_WORKERS=4 prof record -q -o "$BUSY" -g -z --off-cpu -F 10000 sh -c "$work"
	# Large enough for many batches, so that reading runs ahead.
	PROF_WORKERS=4 prof record -q -o "$COPIES" --call-graph dwarf -F 5000 sh -c "$work"
}

alike() {
	PROF_WORKERS=1 prof "$@" >one
	PROF_WORKERS=4 prof "$@" >many
	[[ -s one ]] && cmp one many
}

@test "report and annotate print the same with one worker and with many" {
	for recording in "$BUSY" "$COPIES"; do
		alike report -i "$recording" -g graph,0 -s tid,sym,srcline
		alike annotate -i "$recording" burn
	done
}

@test "script and sched do" {
	alike script -i "$BUSY"
	alike script -i "$COPIES" -F +srcline
	alike sched timehist -i "$BUSY"
	alike sched latency -i "$BUSY"
}

@test "exports do" {
	for format in pprof firefox speedscope folded callgrind trace; do
		alike export -i "$BUSY" --format "$format" -o -
	done
	alike flame -i "$COPIES" -o -
}

@test "so does a program with many units of debug info, prof itself" {
	prof record -q -g -F 4000 -e cpu-clock:u sh -c "for view in report annotate flame; do prof \$view -i $BUSY; done" >/dev/null
	alike script -F ip,sym,srcline
	(($(grep -o '[a-z-]*\.c:' one | sort -u | wc -l) >= 8))
}

@test "a recording that shrinks while it is read ends in a message" {
	cp "$COPIES" perf.data
	may_fail prof script 2>error | { head -c 1 && truncate -s 4096 perf.data && cat; } >/dev/null
	same "${PIPESTATUS[0]}" 1
	contains "$(cat error)" "shrank"
}
