load common
load hostile

setup_file() {
	export SPLIT=$BATS_FILE_TMPDIR/split.data HOSTILE=$BATS_FILE_TMPDIR/hostile.data
	prof record -q -g -e cpu-clock:u -F 4000 -o "$SPLIT" "$BIN/split" 0.4
	record_hostile "$HOSTILE"
}

# Opens flame.html, runs the script on standard input in it, and keeps what that passes to say().
browse() {
	needs chromium
	{
		cat flame.html - <<-'END'
			<script>
			const $ = (selector) => document.querySelector(selector);
			const rows = (table) => [...$(`${table} tbody`).rows].map((row) => [...row.cells].map((cell) => cell.textContent));
			const row = (name) => rows('#functions').find((cells) => cells[2] === name) ?? [0, 0];
			const press = (selector, ...keys) => keys.forEach((key) => $(selector).dispatchEvent(new KeyboardEvent('keydown', { key })));
			const set = (selector, value, event) => Object.assign($(selector), { value }).dispatchEvent(new Event(event));
			const say = (label, value) => document.body.append(`\nsaid ${label} ${encodeURIComponent(value)}\n`);
		END
		cat
		echo '</script>'
	} >driven.html
	timeout 100 chromium --headless --no-sandbox --disable-gpu --disable-background-networking --user-data-dir=browser \
		--window-size=1200,900 --dump-dom "file://$PWD/driven.html" >page 2>browser.log 3>&-
}

said() {
	local encoded
	encoded=$(awk -v label="$1" '$1 == "said" && $2 == label { print $3 }' page)
	printf %b "${encoded//%/\\x}"
}

# The width of a function's first box, as a percentage of that of "all".
box_width() {
	NAME=$1 awk -F'"' 'index($0, "<title>all (") { all = $6 } index($0, "<title>" ENVIRON["NAME"] " (") { print 100 * $6 / all; exit }' "$2"
}

@test "the page agrees with report, and works by keyboard" {
	prof flame -q -i "$SPLIT" --source
	browse <<-'END'
		say('trust', $('#trust').textContent);
		say('first', rows('#functions')[0].slice(0, 3).join(' '));
		say('recurse', row('recurse')[1]);
		say('callers', rows('#callers').map((cells) => cells[1]));
		say('hot', $('#code').textContent);
		for (let i = 0; i < 20 && !$('#details').textContent.includes('heavy'); i++) press('#flame', 'ArrowDown');
		press('#flame', 'ArrowRight');
		say('sibling', $('#details').textContent);
		const before = $('#flame').toDataURL();
		press('#flame', 'Enter');
		say('zoomed', before !== $('#flame').toDataURL());
		$('#inverted').click();
		press('#flame', 'ArrowDown');
		say('inverted', $('#details').textContent);
		$('th[data-key=total]').click();
		say('top', rows('#functions')[0][1]);
		set('#search', 'LIGHT', 'input');
		say('matched', $('#matched').textContent);
		say('found', rows('#functions').map((cells) => cells[2]));
	END
	contains "$(said trust)" "named; none lost"
	same "$(said first)" "$(printf '%.2f%% %.2f%% burn' "$(self burn -i "$SPLIT")" "$(children burn -i "$SPLIT")")"
	same "$(said recurse)" "$(printf %.2f%% "$(children recurse -i "$SPLIT")")"
	same "$(said callers)" "inlined_step (inlined),light"
	contains "$(said hot)" "i < rounds"
	contains "$(said sibling)" "light"
	same "$(said zoomed)" true
	contains "$(said inverted)" "spin (inlined)"
	between "$(said top)" 99 100
	between "$(said matched | sed 's/ match$//')" 18 32
	same "$(said found)" light
}

@test "the timeline, the threads and the events filter the page" {
	prof record -q -g -e cpu-clock:u,page-faults/period=10/u -- sh -c "$BIN/split 0.1; $BIN/two-kinds 0.1"
	prof flame -q
	browse <<-'END'
		const shares = () => [row('burn')[1], row('only_computes')[1]].map((share) => parseFloat(share) > 0);
		say('all', shares());
		press('#timeline', ...Array(4).fill('+'), ...Array(32).fill('ArrowRight'));
		say('end', shares());
		press('#timeline', 'Escape');
		set('#thread', [...$('#thread').options].find((option) => option.text.startsWith('split')).value, 'change');
		say('thread', shares());
		set('#thread', $('#thread').options[0].value, 'change');
		set('#event', $('#event').options[1].value, 'change');
		say('faults', rows('#functions')[0][2]);
	END
	same "$(said all) $(said end) $(said thread) $(said faults)" "true,true false,true true,false only_faults"
}

@test "a command's time off the CPU goes in, and no recording is left" {
	prof flame -q --wall -o wall.svg -- "$BIN/sleeper" naps
	same "$(ls)" wall.svg
	between "$(box_width sleeps wall.svg)" 50 100
}

@test "names stay text in the page" {
	prof flame -q -i "$HOSTILE" --title '</title><img>'
	browse <<-'END'
		say('names', [...document.querySelectorAll('#functions td')].map((cell) => cell.title));
		selectFunction(profile.functionName.findIndex((name) => name.includes('<img')));
		say('selected', document.querySelector('#selected').textContent);
		say('title', document.title);
		say('elements', document.querySelectorAll('img, b').length);
	END
	contains "$(said names)" "$HOSTILE_HEAVY"
	contains "$(said names)" "$HOSTILE_LIGHT"
	same "$(said selected)" "$HOSTILE_HEAVY"
	same "$(said title) $(said elements)" "</title><img> 0"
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
