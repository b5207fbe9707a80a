# prof and perf read each other's files, and agree on what is in them.
load common

# Not --no-group: on a pipe, perf 6.1 then overwrites a slot of its table of ids and may crash.
COUNTS=(report -f --stdio -q --no-children --no-branch-stack -g none -t '|')

# with_our_aliases FILE: perf's rows, with prof's choice among the aliases of each user function.
with_our_aliases() {
	local count symbol ours
	while IFS='|' read -r count symbol; do
		ours=''
		[[ $symbol != '[.] '* ]] || ours=$(prof "${COUNTS[@]}" -F sample,sym -S "${symbol#* }" -i "$1" 2>/dev/null | rows | head -1)
		ours=${ours#*|}
		echo "$count|${ours:-$symbol}"
	done
}

# The share of samples that get the same symbol from both. Addresses without a name count as one.
# So do PLT stubs, since perf 6.1 has no name for those of an ifunc.
agreement() {
	local by_symbol=("${COUNTS[@]}" --no-inline -F "sample,sym" -s sym -i "$2")
	awk -F'|' '
		{ sub(/^\[.\] (0x)?[0-9a-f]{16}$/, "?", $2); sub(/^\[.\] (0x)?0000[0-9a-f]*$/, "?", $2) }
		{ sub(/.*@plt$/, "stub", $2) }
		$2 ~ /^\[.\] \[/ { next } # a row for time that no sample covers
		FNR == NR { ours[$2] += $1; total += $1; next }
		{ theirs[$2] += $1 }
		END { for (name in ours) agreed += ours[name] < theirs[name] ? ours[name] : theirs[name]; print 100 * agreed / total }
	' <(prof "${by_symbol[@]}" | rows) <("$1" "${by_symbol[@]}" | rows | with_our_aliases "$2")
}

workload() {
	echo "$BIN/split 0.1; $BIN/two-kinds 0.1; $BIN/stacks dlopen 0.1; $BIN/faults >/dev/null"
}

@test "perf reads prof's files, pipes and compressed files" {
	needs perf
	prof record -q -o plain -e cpu-clock,page-faults sh -c "$(workload)"
	prof record -q -o packed -z -g sh -c "$(workload)"
	prof record -q -o - sh -c "$(workload)" >piped
	for perf in $(perfs); do
		for file in plain packed piped; do
			between "$(agreement "$perf" "$file")" 99 100 || fail "$perf on $file: $("$perf" report --stdio -i "$file" 2>&1 | head)"
		done
		contains "$("$perf" evlist -i plain)" page-faults
		contains "$("$perf" buildid-list -i plain)" "$BIN/split"
	done
}

@test "perf reads compressed stacks that do not shrink" {
	needs perf
	prof record -q -z --call-graph dwarf,65528 -e page-faults -c 1 -m 16M "$BIN/noise"
	between "$(stat -c %s perf.data)" 500000 20000000
	for perf in $(perfs); do
		same "$("$perf" script -F tid -G | wc -l)" "$(nr_samples)"
	done
}

@test "tracepoints in a pipe, and build ids that perf injects into one, are read" {
	needs perf
	needs_tracepoint sched/sched_process_exec
	prof record -q -o - -e sched:sched_process_exec "$BIN/split" 0 >piped
	for tool in prof $(perfs); do
		contains "$("$tool" script -i piped 2>&1)" "filename=$BIN/split"
	done
	perf record -q --no-bpf-event -e cpu-clock:u -o - "$BIN/split" 0.05 | perf inject -b >injected
	contains "$(prof buildid-list -i injected)" "$(readelf -n "$BIN/split" | awk '/Build ID/ { print $3 }')"
}

@test "prof reads perf's files, pipes, compressed files and folders" {
	needs perf
	for perf in $(perfs); do
		record=("$perf" record -q --no-bpf-event -e cpu-clock:u)
		"${record[@]}" -o plain sh -c "$(workload)"
		"${record[@]}" -o packed -z sh -c "$(workload)"
		"${record[@]}" -o folder --threads sh -c "$(workload)"
		"${record[@]}" -o - sh -c "$(workload)" >piped
		for file in plain packed folder piped; do
			between "$(agreement "$perf" "$file")" 99 100 || fail "$perf on $file: $("$perf" report --stdio -i "$file" 2>&1 | head)"
		done
	done
}

@test "the corpus gives perf's counts per command and object" {
	needs_corpus
	needs perf
	compared=0
	while IFS=$'\t' read -r file _ _ _ _ _ _ features count; do
		[[ $count =~ ^[0-9]|fails ]] || continue
		options=("${COUNTS[@]}" --no-group -F "sample,comm,dso" -s "comm,dso" -i "$CORPUS/$file")
		prof "${options[@]}" >ours || fail "$file"
		[[ $count == *fails && $features =~ holds\ ([0-9]+)\ SAMPLE ]] && count=${BASH_REMATCH[1]}
		same "$file $(nr_samples -i "$CORPUS/$file")" "$file $count"
		# perf decodes the trace into more samples, and cuts "perf-exec" to its column's width.
		[[ $features != *AUXTRACE* ]] || continue
		for perf in $(perfs); do
			"$perf" "${options[@]}" 2>/dev/null | rows >theirs
			[[ -s theirs ]] || continue
			diff <(sed 's/|perf-exec|/|perf-ex|/' ours | rows) <(sed 's/|perf-exec|/|perf-ex|/' theirs | sort) || fail "$file"
			((++compared))
			break
		done
	done <"$CORPUS/INDEX.tsv"
	((compared >= 45))
}

@test "a hardware trace is said to be left out" {
	needs_corpus
	run -0 prof report -f -i "$CORPUS/perf_data_converter/perf.data.intel_pt-4.14"
	contains "$output" "does not decode"
	contains "$output" "of event 'cycles'"
}

@test "branch stacks agree with perf" {
	needs_corpus
	needs perf
	clipped() { rows | sed -E 's/\|([^|]{20})[^|]*/|\1/g' | sort; } # as perf clips these columns
	for file in autofdo/test.lbr perf_data_converter/perf.data.raw_callgraph_branch-3.4; do
		options=(report -f --stdio -q -b -g none --no-children -t '|' -F "sample,dso_from,dso_to" -s "dso_from,dso_to" -i "$CORPUS/$file")
		perf "${options[@]}" 2>/dev/null | clipped >expected
		[[ -s expected ]]
		prof "${options[@]}" | clipped | diff - expected
	done
	run -0 prof report -f -i "$CORPUS/autofdo/test.lbr" --symfs "$CORPUS/autofdo" -s symbol_from,symbol_to,mispredict
	contains "$output" "Target Symbol"
}

@test "other machines' dwarf and lbr stacks are whole, given their binaries" {
	needs_corpus
	mkdir root
	ln -s "$CORPUS"/perfparser/vector_static_gcc_v9.1.0 root/
	for kind in perf zstd.perf; do
		between "$(children main -i "$CORPUS/perfparser/vector_static_gcc.$kind.data" --symfs root)" 50 100
	done
	between "$(children main -i "$CORPUS/perfparser/vector_static_gcc.lbr.perf.data" --symfs root)" 50 100
}

@test "one event on two types of core is one profile" {
	needs_corpus
	run -0 prof report -f -i "$CORPUS/perfparser/cpp-inlining.perf.data" -g none
	same "$(grep '^# Samples' <<<"$output")" "# Samples: 539  of event 'cycles:Pu'"
}

@test "deferred callchains are joined to their samples" {
	needs_root
	needs_newest_perf
	build_split -fno-omit-frame-pointer -o split
	printf '%s\n' 6.19 "$(uname -r)" | sort -CV || skip "needs Linux 6.19"
	"$NEWEST_PERF" record -q --call-graph fp,defer -e page-faults -c 1 ./split 0.01
	contains "$(prof report --stats)" CALLCHAIN_DEFERRED
	same "$(prof report -q -F sample,comm -t '|' -g none | awk '{ sum += $1 } END { print sum }')" "$(nr_samples)"
	between "$(figure overhead_children dso ld-linux-x86-64.so.2)" 30 100
}
