# shellcheck disable=SC2154 # start sets $pid
load common
load terminal

# The samples that the header counts, on the screen.
samples_seen() {
	screen | sed -n '2 { s/,//g; s/^ \([0-9]*\) sample.*/\1/p }'
}

has_seen() {
	(($(samples_seen) + 0 >= $1))
}

is_first() {
	screen | sed -n 4p | grep -q " $1\$"
}

holds_open() {
	{ readlink /proc/"$1"/fd/* || true; cat "/proc/$1/maps"; } | grep -q "/$2\$"
}

# The rows of the last refresh of --stdio -t '|'.
last_rows() {
	awk '/^# prof top/ { rows = "" } /^[^#].*\|/ { rows = rows $0 "\n" } END { printf "%s", rows }'
}

@test "with no frame pointers, a 75/25 split through recursion shows as such" {
	start "$BIN/split" 60
	# Samples fade at each refresh, so a short period would cap their number under load.
	open prof top -g --children -d 2 -F 4000 -p "$pid"
	shows '^ Functions · .* samples/s'
	eventually has_seen 2500
	press f
	shows FROZEN
	shows 'Children +Self'
	between "$(share ' heavy$')" 70 80
	between "$(share ' recurse$')" 70 80
	between "$(share ' light$')" 20 30
	quits q
}

@test "a frozen screen stays, and w saves it for report" {
	start "$BIN/split" 60
	target=$pid
	open prof top -g --children -d 0.1 -F 4000 -p "$target"
	eventually has_seen 100
	press f
	shows FROZEN
	shows ' heavy$'
	seen=$(samples_seen) heavy=$(share ' heavy$')
	press w
	shows 'Saved'
	between "$(children heavy -i prof-top-*.data)" "$heavy" "$heavy"
	"$BIN/await-cpu" "$target" 0.25
	same "$(samples_seen)" "$seen"
	press f
	hides "^ $seen samples|FROZEN"
	quits C-c
}

@test "the selection stays on its function while rows move" {
	build_split -DLEAF=latecomer -o late
	late=()
	for _ in 1 2 3; do
		start ./late 60
		kill -STOP "$pid"
		late+=("$pid")
	done
	start "$BIN/split" 60
	open prof top -d 0.1 --all-user -p "$(printf %s, "${late[@]}")$pid"
	eventually is_first burn
	search burn
	press Left
	hides /burn
	kill -CONT "${late[@]}"
	eventually is_first latecomer
	selects burn
	press g
	selects latecomer
	quits q
}

@test "live annotation counts a sample at its own instruction alone" {
	start "$BIN/split" 60
	open prof top -g -d 0.2 --percent-type global-period -p "$pid"
	shows ' heavy$'
	search heavy
	press a
	shows 'recurse$'
	off_screen '^ +[1-9][0-9]\.[0-9]{2} '
	press q
	search burn
	press a
	shows '^ +[1-9][0-9]+\.[0-9]{2} '
}

@test "it says when its target exits, and keeps the last profile" {
	open prof top -d 0.05 "$BIN/split" 0.1
	shows 'THE TARGET HAS EXITED'
	shows ' burn$'
	quits q
	contains "$(prof top -d 0.05 "$BIN/split" 0.1)" "the target has exited"
}

@test "--stdio prints so many refreshes of so many rows, for each event" {
	start "$BIN/two-kinds" 60
	run -0 --separate-stderr prof top -d 0.2 --iterations 3 -E 1 -e cpu-clock:u,page-faults:u -p "$pid"
	same "$(grep -c '^# prof top: .*none lost, .* samples/s' <<<"$output")" 3
	same "$(grep -c '^ .*%' <<<"$output")" "$(grep -c '^# Samples' <<<"$output")"
	contains "$output" only_computes
	contains "$output" only_faults
	lacks "$output" $'\e'
}

@test "old samples fade, and -z drops them at once" {
	workload="$BIN/split 0.1; $BIN/two-kinds 0.6"
	run -0 prof top -d 0.05 --all-user --field-separator '|' sh -c "$workload"
	contains "$output" burn
	between "$(last_rows <<<"$output" | awk '/burn/ { share = $1 } END { print share + 0 }')" 0 10
	run -0 prof top -z -d 0.05 --all-user --field-separator '|' sh -c "$workload"
	contains "$output" burn
	lacks "$(last_rows <<<"$output")" burn
}

@test "a program that has exited and faded is let go" {
	build_split -DLEAF=passing -o brief
	# shellcheck disable=SC2016 # for the inner shell, which keeps starting programs as long as prof runs
	start prof top -d 0.05 -g -- sh -c './brief 30 & echo $! >pid; while kill -0 $PPID; do sleep 0.1; done' &>log
	eventually grep -q passing log
	holds_open "$pid" brief
	kill "$(<pid)"
	eventually eval "! holds_open $pid brief"
	kill -0 "$pid"
}

@test "report's keys and filters apply, and -K and -U" {
	needs_root
	command=("$BIN/two-kinds" 0.2)
	run -0 prof top -K "${command[@]}"
	contains "$output" only_computes
	lacks "$output" '[k]'
	run -0 prof top -U "${command[@]}"
	contains "$output" '[k]'
	lacks "$output" '[.]'
	run -0 prof top -s comm,srcline -S only_computes "${command[@]}"
	grep -qE '% +two-kinds +work\.h:[0-9]+$' <<<"$output"
	lacks "$output" kernel
}

@test "root gets the whole system" {
	needs_root
	cp "$BIN/split" "app$$"
	start "${AS_USER[@]}" "./app$$" 60
	contains "$(prof top -d 0.3 --iterations 2 -E 1000 -s comm)" "app$$"
}

@test "an ordinary user gets their own processes, and is told so" {
	needs_paranoia
	start_threads 1
	run -0 as_user prof top -d 0.3 --iterations 2 -E 1000
	contains "$output" "your own processes only"
	contains "$output" "] busy"
}

@test "a user with no processes is told what to do" {
	needs_root
	needs_paranoia
	refuses "Give a command" setpriv --reuid=$((3000000 + $$)) --regid=65534 --clear-groups prof top
}

@test "--call-graph takes a method, a style or both" {
	contains "$(prof top --call-graph unwind,8192,folded,caller --no-children "$BIN/split" 0.1)" ";main;heavy;"
	contains "$(prof top --call-graph folded,callee --no-children "$BIN/split" 0.1)" ";heavy;main;"
	refuses "not a way to show" prof top --call-graph fp,sideways true
}

@test "bad options are refused" {
	refuses "at least 0.05" prof top -d 0.01
	refuses "percentages" prof top --time 10%-20%
	refuses "no sort key" prof top -s nothing true
}
