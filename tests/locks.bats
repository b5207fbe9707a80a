# Who made a thread wait: prof lock, and --critical-path.
# shellcheck disable=SC2016,SC2154 # jq's variables; common.bash sets $pid
load common
load terminal

# recorded NAME COMMAND...: perf.data becomes root's recording of it, which is made only once.
recorded() {
	local file=$BATS_FILE_TMPDIR/$1
	shift
	needs jq
	needs_bpf
	[[ -e $file.data ]] || prof lock record -q -o "$file.data" -- "$@" >"$file.out"
	cp "$file.data" perf.data
	cp "$file.out" printed
}

contended() {
	recorded "$1" "$BIN/contended" "$1" 6
}

# query FILTER [OPTION...]: jq's answer about all the locks. `under` sums the stacks with a function.
query() {
	local filter=$1
	shift
	prof lock report -f -q --json "$@" | jq -crs '
		def under($name): map(select(.stack | any(test($name))).waited_ns) | add // 0;
		def lock($name): map(select(.name | test($name)))[0];'"$filter"
}

# blames NAME TYPE FUNCTION: the waiting for a CPU that load adds is left out.
blames() {
	same "$(query "lock(\"$1\").type")" "$2"
	between "$(query "lock(\"$1\").holders | map(select(.stack[0] != \"[waiting for a CPU]\" or (.stack | any(test(\"$3\"))))) |
		100 * under(\"$3\") / under(\"\")")" 75 100
}

# path_ms PATTERN OPTION...: the time in the stacks of a critical path that match.
path_ms() {
	local pattern=$1
	shift
	prof export --format folded -q --critical-path "$@" | awk -v pattern="$pattern" '$0 ~ pattern { sum += $NF } END { print sum / 1e6 }'
}

@test "locks are ranked and named, and their waiting is blamed on the holder" {
	contended mutex
	blames '^table_lock$' mutex rebuild_table
	blames '^0x[0-9a-f]+ \\(append_to_log\\)$' mutex write_log
	same "$(query '.[0].name')" table_lock
	same "$(query '.[0] | (.waiters | under("^update_table$")) == .waited_ns')" true
	same "$(query 'lock("append").holders | any(.stack | .[0] == "[blocked]" and any(. == "write_log"))')" true
	same "$(query 'map(((.holders | under("")) - .waited_ns | fabs) < 1e4 and .longest_ns >= .p99_ns) | unique')" '[true]'
	between "$(query '.[0].count')" 6 100
	same "$(query 'lock("append") | [.count, .longest_ns == .waited_ns]')" '[1,true]'
}

@test "the text has the ranking, then waiters and holders" {
	contended mutex
	run -0 prof lock report
	[[ $output =~ %\ +[0-9.]+\ +[0-9]+\ +[0-9.]+\ +[0-9.]+\ +mutex\ +table_lock.*who\ waited.*update_table.*its\ holder.*rebuild_table ]]
	contains "$output" "-Y condition,futex shows it"
	lacks "$output" "As root"
	run -0 prof lock report -E 1 --graph none
	contains "$output" "more, which -E shows"
	lacks "$output" "who waited"
}

@test "condition waits are kept apart" {
	contended mutex
	same "$(query 'map(select(.name == "end_of_work")) | length')" 0
	same "$(query 'map([.name, .type])' -Y condition)" '[["end_of_work","condition"]]'
	same "$(query '.[0].holders | under("^main$") > 0' -Y condition)" true
}

@test "filters choose locks, waiters and times, but not holders" {
	contended mutex
	same "$(query 'map(.name)' -L '^table')" '["table_lock"]'
	same "$(query '.[0].name' --callers)" 'update_table (mutex)'
	tid=$(prof script --json --focus '^update_table$' | jq -s 'map(select(.event == "offcpu-blocked"))[0].tid')
	same "$(query 'lock("table").holders | under("rebuild_table") > 0' --tid "$tid")" true
	(($(query '.[0].waited_ns' --tid "$tid") < $(query '.[0].waited_ns')))
	middle=$(prof script -F time --focus '^rebuild_table$' | sed -n '50s/[ :]//gp')
	halves=$(($(query '.[0].holders | under("")' -L table --time ",$middle") + $(query '.[0].holders | under("")' -L table --time "$middle,")))
	between "$((halves - $(query '.[0].waited_ns')))" -10000 10000
	contains "$(prof lock report -c nobody 2>&1)" "no locks pass the filters"
}

@test "a lock keeps its name when the program is gone" {
	cp "$BIN/contended" gone
	recorded gone ./gone mutex 2
	rm gone
	same "$(query 'lock("table").name')" table_lock
}

@test "read-write locks, semaphores between processes, and the kernel's locks" {
	contended rwlock
	blames '^table_lock$' rwlock rebuild_table
	contended semaphore
	blames 'update_table' semaphore rebuild_table
	same "$(query 'length' -Y semaphore)" 1
	recorded kernel "$BIN/kernel-lock"
	blames '^0xffff.*n_tty_read' kernel-mutex read_line
}

@test "the locks of C++ and Rust" {
	needs g++ rustc
	needs_bpf
	g++ -O1 -g -pthread -o c++ "$ROOT/tests/workloads/contended.cc"
	recorded c++ ./c++
	blames '^store::table_lock$' mutex rebuild_table
	blames '^store::index_lock$' rwlock rebuild_index
	same "$(query 'map(.name)' -Y condition)" '["store::end_of_work"]'
	rustc -O -o rust "$ROOT/tests/workloads/contended.rs"
	recorded rust ./rust
	blames 'contended::TABLE_LOCK' mutex rebuild_table
	blames 'contended::INDEX_LOCK' rwlock rebuild_index
	same "$(query 'map(.name)' -Y condition)" '["contended::END_OF_WORK"]'
}

@test "an ordinary user gets a mutex's holder in one step, and is told what root would add" {
	needs jq
	needs_paranoia
	run -0 --separate-stderr as_user prof lock contention --json -- "$BIN/contended" mutex 2 100
	contains "$stderr" "As root"
	same "$(jq -rs '.[0] | [.name, (.holders | any(.stack | any(. == "rebuild_table")))] | join(" ")' <<<"$output")" "table_lock true"
	[[ ! -e perf.data ]]
}

@test "a recording without addresses has its locks by their callers" {
	needs jq
	same "$(query '.[0] | [.name, .address, .holders[].stack]' -i "$ROOT/tests/recordings/v1-locks.data")" \
		'["[unknown mutex] (update_table)",null,["[unknown thread]"]]'
}

@test "locks as a flame graph, and in the browser" {
	contended mutex
	prof lock report -q --flame holders.svg
	prof lock report -q --flame waiters.svg --waiters
	prof lock report -q --flame both.html
	grep -q table_lock holders.svg waiters.svg
	same "$(grep -l rebuild_table ./*.svg)" ./holders.svg
	same "$(grep -l pthread_mutex_lock waiters.svg)" waiters.svg
	[[ -s both.html ]]
	open prof lock report
	shows 'waiters'
	selects 'table_lock'
	press Tab
	shows 'holders'
	press q
	shows 'status 0'
}

@test "prof lock refuses what it cannot do" {
	prof record -q "$BIN/split" 0.01
	refuses "Record with --off-cpu" prof lock report
	refuses "Record with --off-cpu" prof lock report --flame locks.svg
	refuses "Did you mean 'rwlock'" prof lock report -Y rwlok
	refuses "only one of" prof lock contention --json --flame locks.svg true
	refuses "is for --flame" prof lock report --waiters
}

@test "a critical path leads through a relay to the back end, and past a bystander" {
	recorded relay "$BIN/relay" 20
	read -r client elapsed computed <printed
	same "$(path_ms '^bystander;' "$client")" 0
	between "$(path_ms '^back-end;.*compute_answer[^[]*$' "$client")" "$(jq -n "$computed * 800")" "$(jq -n "$computed * 1200")"
	between "$(path_ms '^back-end;.*read_disk' "$client")" 35 "$(jq -n "$elapsed * 1000")"
	same "$(path_ms . relay)" "$(path_ms . "$client")"
	contains "$(prof report -g none -s comm,state --critical-path "$client")" back-end
	prof flame -q -o path.svg --critical-path "$client"
	grep -q compute_answer path.svg
	for format in firefox trace pprof; do
		prof export -q --format $format -o path --critical-path "$client"
	done
}

@test "a critical path adds up to any window" {
	recorded relay "$BIN/relay" 20
	start=$(prof script -F time -c back-end | sed -n "10s/[ :]//gp")
	between "$(path_ms . relay --time "$start,$(awk -v start="$start" 'BEGIN { printf "%.6f", start + 0.05 }')")" 49.99 50.01
}

@test "a critical path needs its thread, and wakers" {
	recorded relay "$BIN/relay" 20
	refuses "has no thread 'nobody'" prof report --critical-path nobody
	refuses "cannot be used with --cpu" prof report --critical-path relay -C 0
	needs_paranoia
	as_user prof record -q -o user.data --off-cpu -- "$BIN/relay" 2
	refuses "as root" prof report -f -i user.data --critical-path relay
}
