load common

write_script() {
	echo 'function crunch(n) { let x = 1; for (let i = 0; i < n; i++) x = (x * 31 + i) % 1000003; return x; }
		for (let i = 0; i < 600; i++) crunch(100000);
		console.log(process.pid);' >hot.js
}

# share COLUMN PATTERN: the largest figure among the functions that match.
share() {
	prof report -f -q -g none -t '|' -F "$1,sym" | grep -E "$2" | sort -rn | awk -F'|' 'NR == 1 { print $1 + 0 }'
}

@test "node's code is named with no flags, and nothing is left behind" {
	needs node
	write_script
	run -0 --separate-stderr prof record -g -e cpu-clock:u -- node hot.js
	[[ $output =~ ^[0-9]+$ && ! -e /tmp/perf-$output.map ]]
	contains "${stderr-}" "--perf-basic-prof"
	same "$(echo isolate*)" 'isolate*'
	between "$(quality named)" 98 100
	between "$(quality 'whole stacks')" 97 100
	between "$(share overhead_children crunch)" 25 100
}

@test "--no-jit sets nothing, and the summary names the flag" {
	needs node
	write_script
	run -0 prof record --no-jit -g -e cpu-clock:u -- node hot.js
	contains "$output" "generated code with no map"
	same "$(prof record -q --no-jit -- node -p 'process.execArgv.length')" 2
}

@test "--jit reaches a runtime further down, and keeps the user's own options" {
	needs node
	write_script
	NODE_OPTIONS=--title=mine prof record -q --jit -e cpu-clock:u -- sh -c 'node hot.js; node -p process.title' >out
	same "$(tail -1 out)" mine
	[[ ! -e /tmp/perf-$(head -1 out).map ]]
	same "$(echo isolate*)" 'isolate*'
	between "$(share overhead crunch)" 20 100
}

@test "a map that the user asked for stays" {
	needs node
	pid=$(prof record -q -- node --perf-basic-prof -p process.pid)
	rm "/tmp/perf-$pid.map"
}

@test "a jitdump gives code and lines, also once it is gone" {
	needs node
	write_script
	prof record -q -e cpu-clock:u -- node --perf-prof hot.js
	rm jit-*.dump
	between "$(figure overhead srcfile hot.js)" 20 100
	contains "$(prof annotate --stdio --percent-limit 20 2>&1)" mul
}

@test "Java's stacks are named and reach main" {
	needs java javac
	javac -d . "$ROOT/tests/workloads/Hot.java"
	run -0 --separate-stderr prof record -q -g -e cpu-clock:u -- java Hot
	same "$output${stderr-}" "done"
	between "$(quality named)" 97 100
	between "$(share overhead 'Hot\.(crunch|main)')" 40 100
	between "$(share overhead_children JavaMain)" 70 100
}

@test "Python's functions appear among the interpreter's frames" {
	python=$(command -v "${PYTHON_3_12:-python3.12}" python3.13 | head -1)
	"$python" -c '' || skip "needs Python 3.12 in \$PYTHON_3_12"
	printf '%s\n' 'import os' 'def inner(): return sum(i * i for i in range(30000))' \
		'def outer(): return [inner() for _ in range(150)]' 'outer()' 'print(os.getpid())' >hot.py
	pid=$(prof record -q -g -e cpu-clock:u -- "$python" hot.py)
	[[ ! -e /tmp/perf-$pid.map ]]
	between "$(share overhead_children py::outer)" 50 100
	between "$(quality 'whole stacks')" 97 100
}

# Records a program that runs generated code, with /tmp to itself.
record_generated() {
	cp "$BIN/prof" "$BIN/generated" .
	unshare -m sh -c "mount -t tmpfs none /tmp && ./prof record -q -e cpu-clock:u -- $1"
}

@test "a map as people write it, from inside a container" {
	needs_root
	needs_x86
	for line in '%lx %x made up\n' '0x%lx 0x%x made up\r\n' '\n\n%lX\t%X  made up  '; do
		export LINE=${line@E}.
		record_generated "unshare -pf ./generated own"
		between "$(self 'made up')" 80 100
	done
}

@test "a map that is a link, or another user's, is not believed" {
	needs_root
	needs_x86
	for how in link foreign; do
		LINE='%lx %x made up.' record_generated "./generated $how"
		same "$(self 'made up')" 0
		between "$(nr_samples)" 100 100000
	done
}

@test "top names generated code too" {
	needs node
	write_script
	sed -i 's/i < 600/i < 3000/' hot.js
	prof top --stdio -d 0.5 -e cpu-clock:u -- node hot.js >out
	grep -q crunch out
	[[ ! -e /tmp/perf-$(grep -xE '[0-9]+' out).map ]]
}
