load common
load hostile
load page

LONG_NAME='shop::Basket<std::vector<std::vector<long, std::allocator<long> >, std::allocator<std::vector<long, std::allocator<long> > > > >::light'

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	export SPLIT=$PWD/split.data HOSTILE=$PWD/hostile.data STATES=$PWD/states.data KINDS=$PWD/kinds.data SEEN=$PWD/seen
	record_split "$SPLIT" 0.4
	record_hostile "$HOSTILE"
	hash chromium node python3 2>/dev/null || return 0

	prof record -q -g --off-cpu -e cpu-clock -o "$STATES" "$BIN/states"
	objcopy --redefine-sym light=_ZN4shop6BasketISt6vectorIS1_IlSaIlEESaIS3_EEE5lightEv "$BIN/split" long-name
	prof record -q -g -e cpu-clock:u,page-faults/period=10/u -F 4000 -o "$KINDS" -- sh -c "./long-name 0.05; $BIN/two-kinds 0.05"
	write_script >script.py
	prof record -q -g -e cpu-clock -o script.data python3 script.py
	for name in split states kinds script; do
		prof flame -q --source -i $name.data -o $name.html
	done
	prof flame -q -i "$STATES" --wall -o wall.html
	prof flame -q -i "$SPLIT" --focus light -o focus.html
	prof flame -q -i "$SPLIT" --focus light --percentage relative -o relative.html
	prof flame -q -i "$STATES" --wall --symbols computes,naps -o symbols.html
	prof flame -q -i "$HOSTILE" --title '</title><img>' -o hostile.html
	HOME=$PWD timeout "$TIME_LIMIT" node "$ROOT/tests/page/tour.js" 3>&-
}

# A long function whose last line is the hottest, and which reaches `total` through 12 callers.
write_script() {
	cat <<-'END'
		import time
		def total(seconds):
		    end = time.process_time() + seconds
		    while time.process_time() < end: sum(range(9999))
	END
	printf 'def caller%s(): total(0.01)\n' {1..12}
	echo 'def lines():'
	printf '    caller%s()\n\n\n\n' {1..12}
	printf '    total(0.08)\nlines()\n'
}

# The width of a function's first box, as a percentage of that of "all".
box_width() {
	NAME=$1 awk -F'"' 'index($0, "<title>all (") { all = $6 } index($0, "<title>" ENVIRON["NAME"] " (") { print 100 * $6 / all; exit }' "$2"
}

@test "the page's figures are report's, for each event and in a range of time" {
	needs chromium node python3
	same "$(seen errors)" ""
	contains "$(seen trust)" "named; none lost"
	agrees split -i "$SPLIT"
	TABLE=page-faults agrees faults -i "$KINDS"
	contains "$(seen range.command)" "--time "
	agrees_with_own_command range "$SPLIT"
}

@test "the page's waits are report's, and idle threads do not crowd it" {
	needs chromium node python3
	same "$(seen first-event)" cpu-clock
	agrees off-cpu -i "$STATES" --off-cpu
	contains "$(seen off-cpu)" "|naps|"
	# An idle thread may be preempted on its way to sleep, which counts.
	waits=$(prof report -q -i "$STATES" --off-cpu -g none -t '|' -F state,sym | sed '/^$/,$d')
	contains "$waits" "blocked|[.] clock_nanosleep"
	lacks "$(grep -v '^runnable|' <<<"$waits")" pause
	TABLE=offcpu-idle agrees offcpu-idle -i "$STATES"
	agrees wall-clock -i "$STATES" --wall
	agrees wall -i "$STATES" --wall
}

@test "the page's filters and percentages are report's" {
	needs chromium node python3
	agrees focus -i "$SPLIT" --focus light
	agrees relative -i "$SPLIT" --focus light --percentage relative
	agrees symbols -i "$STATES" --wall --symbols computes,naps
	contains "$(seen thread.command)" "--wall --tid "
	agrees_with_own_command thread "$STATES"
	contains "$(seen relative-thread.command)" "--percentage relative"
	agrees_with_own_command relative-thread "$STATES"
}

@test "a recursive function's callers and callees include the way in and the way out" {
	needs chromium node python3
	same "$(seen recurse.callers | cut -d'|' -f2 | sort | xargs)" "heavy recurse"
	contains "$(seen recurse.callers)" "$(printf '%.2f%%|heavy|' "$(children recurse -i "$SPLIT")")"
	contains "$(seen recurse.callees)" "$(printf '%.2f%%|inlined_step (inlined)|' "$(children 'inlined_step (inlined)' -i "$SPLIT")")"
}

@test "reload and Back restore each view, and a bad link gives the first" {
	needs chromium node python3
	same "$(seen history | xargs)" "9 views 9 restored"
	same "$(seen nonsense)" "$(seen no-nonsense)"
}

@test "the search leads to each match, also by a shortened name" {
	needs chromium node python3
	mapfile -t found < <(seen found)
	contains "${found[0]}" "1 of 2 · $(printf %.2f "$(children burn -i "$SPLIT")")% match"
	between "$(cut -d' ' -f8 <<<"${found[0]}")" 68 82
	between "$(cut -d' ' -f8 <<<"${found[1]}")" 18 32
	same "${found[2]}" "${found[0]}"
	same "$(seen not-found)" "no match"
	contains "$(seen shortened)" "|shop::Basket<…>::light|"
	same "$(seen long-name | sed -n 1p)" "$(seen shortened)"
	same "$(seen long-name | sed -n 2p)" "$LONG_NAME"
}

@test "the graph zooms in and out, inverts, and is readable above a zoom in both themes" {
	needs chromium node python3
	contains "$(seen sibling)" "· heavy ·"
	mapfile -t depths < <(seen zoom)
	((depths[1] < depths[0] && depths[2] == 0))
	between "$(seen contrasts | sort -n | head -1)" 4.5 21
	contains "$(seen inverted)" "spin (inlined)"
}

@test "the code pane opens on the hottest line of native, inlined and script functions" {
	needs chromium node python3
	contains "$(seen recurse.line)" "recurse(depth - 1);"
	contains "$(seen spin.line)" "i < rounds"
	between "$(seen spin.line | cut -f1)" 50 100
	contains "$(seen burn.instructions)" ".L1:"
	contains "$(seen script.line)" "sum(range(9999))"
	same "$(seen script.in-sight)" true
}

@test "the timeline has every thread once, and a colour for each state" {
	needs chromium node python3
	contains "$(seen tracks)" "14 threads"
	same "$(seen threads | cut -d' ' -f1 | sort | uniq -c | xargs)" "1 after 1 all 12 pool 1 states"
	same "$(seen colours | xargs)" "running runnable blocked idle"
	contains "$(seen empty)" "no samples in this selection"
}

@test "a table is one Tab stop, a cut list says so, and the page fits a phone" {
	needs chromium node python3
	same "$(seen stops | xargs)" "callers callees code-kind"
	same "$(seen second-caller)" light
	same "$(seen cut | tail -1)" "10 of $(seen uncut | wc -l) are shown. Show more"
	same "$(seen overflow)" 0
}

@test "a command's time off the CPU goes in, and no recording is left" {
	prof flame -q --wall -o wall.svg -- "$BIN/sleeper" naps
	same "$(ls)" wall.svg
	between "$(box_width sleeps wall.svg)" 50 100
}

@test "names stay text in the page" {
	needs chromium node python3
	same "$(seen hostile)" "$HOSTILE_HEAVY"$'\n</title><img> 0'
	same "$(seen hostile-light)" "$HOSTILE_LIGHT"
}

@test "names stay text in the picture" {
	needs python3
	prof flame -q -i "$HOSTILE" -o flame.svg
	run -0 python3 -c 'import xml.etree.ElementTree as tree; print(*tree.parse("flame.svg").getroot().itertext())'
	contains "$output" "$HOSTILE_HEAVY ("
	contains "$output" "$HOSTILE_LIGHT ("
}

@test "the picture has the known split, and obeys filters" {
	prof flame -q -i "$SPLIT" -o flame.svg
	between "$(box_width heavy flame.svg)" 68 82
	between "$(box_width light flame.svg)" 18 32
	lacks "$(<flame.svg)" "<script"
	prof record -q -e cpu-clock:u -- sh -c "$BIN/split 0.05; $BIN/two-kinds 0.05"
	prof flame -q --symbols burn -o flame.svg
	between "$(box_width burn flame.svg)" 100 100
}

@test "the page has the recording's mode, no links, and no code unless asked" {
	install -m 640 "$SPLIT" perf.data
	prof flame -q
	same "$(stat -c %a flame.html)" 640
	run -1 grep -E 'https?:|src=|href=|< rounds|u003c rounds' flame.html
	prof flame -q --source
	grep -q 'u003c rounds' flame.html
}

@test "a command's exit status is passed on, and bad requests are refused" {
	run -7 prof flame -q -- sh -c "$BIN/split 0.05; exit 7"
	contains "$(<flame.html)" '"burn"'
	refuses "either -i or a command" prof flame -i "$SPLIT" -- true
	run -127 prof flame -- ./missing
	contains "$output" "cannot run"
	refuses "must be above 0" prof flame -F 0 -- true
	refuses "-F needs a command" prof flame -i "$SPLIT" -F 99
	refuses "Record with --off-cpu" prof flame -i "$SPLIT" --wall
	refuses "cannot create" prof flame -i "$SPLIT" -o missing/flame.html
}
