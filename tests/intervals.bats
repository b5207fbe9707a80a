# Waits as intervals: in windows and slices of time, by their lengths, and apart from idling.
load common

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	prof record -q --off-cpu -g "$BIN/stalled-server" >stall
}

# Sets $began and $began_tod, when the long call began, and $middle, a time well inside of it.
use_recording() {
	cp "$BATS_FILE_TMPDIR/perf.data" .
	read -r began began_tod <"$BATS_FILE_TMPDIR/stall"
	middle=$(prof report -q --longest=1 --focus '^long_call$' | awk 'NR == 1 { printf "%.6f", $7 + 0.1 }')
}

# waited FUNCTION COLUMN [OPTION...]
waited() {
	local function=$1 column=$2
	shift 2
	prof report -q -g none -t '|' --off-cpu -F "$column,overhead_children,sym" "$@" |
		awk -F'|' -v name="[.] $function" '$3 == name { print $1 }'
}

@test "a window holds its length for each thread, in every view" {
	use_recording
	window=(--wall --time "$middle,+50ms")
	same "$(prof report -q -g none -t '|' -F period,tid "${window[@]}" | rows | cut -d'|' -f1 | xargs)" \
		"50000000 50000000 50000000 50000000"
	same "$(prof export -q --format folded -o - "${window[@]}" | awk '{ print $NF }' | xargs)" \
		"50000000 50000000 50000000 50000000"
	same "$(prof script -q -F period --time "$middle,+50ms" | xargs)" "50000000 50000000 50000000 50000000"
	prof flame -q -o window.svg "${window[@]}"
	contains "$(<window.svg)" long_call
}

@test "a wait counts once where ranges overlap, and for each part where they do not" {
	use_recording
	later=$(awk -v at="$middle" 'BEGIN { printf "%.6f", at + 0.1 }')
	same "$(waited long_call waited --time "$middle,+50ms $middle,+20ms")" 50.000
	same "$(waited long_call waited --time "$later,+20ms $middle,+50ms")" 70.000
}

@test "no slice holds more than its length of a blocked thread, and together they hold all of it" {
	use_recording
	prof report -q -g none -t '|' --off-cpu -F period,time --time-quantum 20ms --focus '^long_call$' | rows >slices
	same "$(cut -d'|' -f1 slices | sort -n | tail -1)" 20000000
	same "$(awk '{ sum += $1 } END { printf "%.3f", int(sum / 1000) / 1000 }' FS='|' slices)" "$(waited long_call waited)"
	refuses "--time-quantum" prof report -s time --time-quantum 1ns
}

@test "percentages span the waits too, in a recording of version 1 as well" {
	use_recording
	for file in perf.data "$ROOT/tests/recordings/v1-waits.data"; do
		whole=$(figure period state blocked -i "$file" --off-cpu --idle)
		first=$(figure period state blocked -i "$file" --off-cpu --idle --time 0%-50%)
		second=$(figure period state blocked -i "$file" --off-cpu --idle --time 50%-100%)
		between "$first" 1 $((whole - 1))
		between $((first + second)) $((whole - 10)) "$whole"
	done
}

@test "a time of day from a log leads to the same waits as the monotonic time" {
	use_recording
	expected=$(waited long_call waited --time "$began,+290ms")
	between "$expected" 1 290
	local_time=$(TZ=EST5 date -d "$began_tod" '+%F %T,%N')
	for time in "$began_tod" "$local_time" "${local_time#* }" "$local_time EST" "${local_time/,/.}-05:00"; do
		between "$(TZ=EST5 waited long_call waited --time "$time,+290ms")" "$(jq -n "$expected - 1")" 290
	done
	read -r _ tod seconds < <(TZ=EST5 prof script -q -F tod,time --time "$middle,+1ms")
	between "$(jq -n "$(TZ=EST5 date -d "${local_time% *} $tod" +%s.%N) - ${seconds%:} - $(date -d "$began_tod" +%s.%N) + $began")" -0.001 0.001
	refuses "outside the recording" prof report --time "2001-01-01 10:00,+1s"
	refuses "not a time of day" prof report --time 25:00
}

@test "tables give the count, the longest and the p99 of waits, for callers too" {
	use_recording
	blocked=(-s state --focus '^(short|long)_call$')
	IFS='|' read -r count longest p99 _ < <(prof report -q -g none -t '|' --off-cpu -F count,longest,p99,state "${blocked[@]}" | grep blocked)
	between "$count" 90 110
	between "$longest" 299 60000
	same "$(prof report -q --longest=1 "${blocked[@]}" | awk 'NR == 1 { print $1 }')" "$longest"
	between "$(jq -n "$p99 / $(prof script -q -F event,period --focus '^(short|long)_call$' | awk '/blocked/ { print $1 / 1e6 }' |
		sort -g | awk '{ length_ms[NR] = $1 } END { print length_ms[int((99 * NR + 99) / 100)] }')")" 0.98 1.02
	same "$(waited first_request longest)" "$longest"
	prof record -q -o plain.data true
	refuses "--off-cpu" prof report -i plain.data -F p99
	refuses "--off-cpu" prof report -i plain.data --longest
}

@test "threads that wait for work have a table of their own, and stalls come first" {
	use_recording
	stalls=$(prof export -q --off-cpu --format folded -o -)
	contains "$stalls" long_call
	contains "$stalls" await_reply
	idle=$(prof export -q --off-cpu -e offcpu-idle --format folded -o -)
	same "$(grep -oE 'pool_thread|event_loop|request' <<<"$idle" | sort -u | xargs)" "event_loop pool_thread"
	lacks "$stalls" epoll_wait
	contains "$(prof export -q --off-cpu --idle --format folded -o -)" epoll_wait
	same "$(figure period state idle --wall --time "$middle,+50ms")" 100000000
	lacks "$(prof report -q --longest)" epoll_wait
}
