# Python's frames, as root reads them with each sample. stops.bats has the ordinary user's way.
load common
load script-stacks

FRAMES=$ROOT/tests/workloads/frames.py

# Debian's, which is static and stripped, and those from `make setup test`.
pythons() {
	echo /usr/bin/python3
	compgen -G "$ROOT/build/pythons/*/bin/python" || true
}

@test "the oldest and the newest Python are here" {
	[[ -x $ROOT/build/pythons/3.8/bin/python ]] || skip "needs the Pythons that \`make setup test\` gets with micromamba"
	between "$(pythons | wc -l)" 4 99
}

@test "generators, coroutines, callbacks, threads and methods have their true callers and lines" {
	needs_bpf
	hot_line=$(grep -n 'the hot loop' "$FRAMES" | cut -d: -f1)
	for python in $(pythons); do
		prof record -q -g -e cpu-clock -- "$python" "$FRAMES" kinds
		# A name gets its file if a namesake happens to be sampled, as types.coroutine may be.
		script_stacks | sed 's/ ([^;]*)//g' >stacks
		all_under under_generator '<module>;kinds;generator'
		all_under under_coroutine ';kinds;run.*;coroutine'
		all_under under_sorted '<module>;kinds'
		all_under under_thread '_bootstrap;[^;]*_bootstrap_inner;[^;]*run[^;]*'
		all_under größe_测试 ';kinds;(Shape.)?__init__[^;]*'
		for leaf in under_generator under_coroutine under_sorted under_thread größe_测试; do
			between "$((100 * $(samples ";$leaf;burn") / $(samples ';burn')))" 12 24
		done
		by_line=$(prof report -q -g none --no-children --frames script -S burn --percentage relative -F overhead,srcline)
		between "$(awk -v loop="frames.py:($hot_line|$((hot_line + 1)))\$" '$0 ~ loop { sum += $1 } END { print sum }' <<<"$by_line")" 85 100
	done
}

@test "native frames lie between the script frames that they lie between" {
	needs_bpf
	cat >callback.py <<-'END'
		import ctypes, time
		@ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p)
		def compare(a, b):
		    while time.process_time() < 0.4: pass
		    return 0
		def outside(): ctypes.CDLL(None).qsort((ctypes.c_int * 2)(), 2, 4, compare)
		outside()
	END
	for python in $(pythons); do
		prof record -q -g -e cpu-clock -- "$python" callback.py
		prof export --format folded -o - 2>/dev/null >stacks
		all_under compare ';outside;.*qsort.*'
	done
}

@test "a recursion 5,000 deep is whole, and keeps its time" {
	needs_bpf
	for python in $(pythons); do
		prof record -q -g -e cpu-clock -- "$python" "$FRAMES" deep
		script_stacks >stacks
		between "$(awk '/dive;burn/ { all += $NF; if (/;deep;/ && gsub(/;dive/, "&") == 5001) whole += $NF }
			END { print 100 * whole / all }' stacks)" 99 100
		between "$(figure period sym burn --frames script)" 5.5e8 9e8
	done
}

@test "a function that is freed at once keeps its name, and lends it to no other" {
	needs_bpf
	for python in $(pythons); do
		prof record -q -g -e cpu-clock -- "$python" "$FRAMES" fleeting
		script_stacks >stacks
		between "$(grep -oP ';outer(\d+);inner\1;burn' stacks | sort -u | wc -l)" 190 200
		same "$(grep -P ';inner\d' stacks | grep -vP ';outer(\d+);inner\1[; ]')" ""
	done
}

@test "reused memory, a thrown exception, a lambda and a subinterpreter have their true files, lines and callers" {
	needs_bpf
	lambda_line=$(grep -n 'on one line' "$FRAMES" | cut -d: -f1)
	for python in $(pythons); do
		prof record -q -g -e cpu-clock -- "$python" "$FRAMES" corners
		script_stacks >stacks
		all_under under_even ';twins;<module> .twin0.py.'
		all_under under_odd ';twins;<module> .twin1.py.'
		between "$(samples ';corners;(delegator;)?catcher;burn')" 5e7 1.5e8
		all_under in_subinterpreter ';corners;<module>[^;]*'
		contains "$(prof script -F ip,sym,srcline | grep -A1 '<lambda>')" "frames.py:$lambda_line"
	done
}

@test "a forked process has its frames from its first sample on" {
	needs_bpf
	prof record -q -g -e cpu-clock -- /usr/bin/python3 "$FRAMES" short_forks
	script_stacks >stacks
	between "$(samples ';short_forks;in_child;short_life;burn')" 1.6e8 3e8
}

@test "a process that a thread forked has its deep stack read" {
	needs_bpf
	prof record -q -g -e cpu-clock -- /usr/bin/python3 "$FRAMES" thread_forks
	prof export --format folded -o - --frames all 2>/dev/null >stacks
	between "$(samples ';start_thread;.*;dive_natively;.*burn')" 1.6e8 3e8
}

@test "workers that are forked or spawned behind a wrapper make one row, with or without -g" {
	needs_bpf
	prof record -q -g -e cpu-clock -- env A=b sh -c "/usr/bin/python3 $FRAMES workers"
	same "$(prof report -q -g none -s sym | grep -c ' in_worker$')" 1
	between "$(children in_worker)" 50 90
	prof record -q -e cpu-clock -- env A=b sh -c "/usr/bin/python3 $FRAMES workers"
	between "$(self burn --frames script)" 65 100
}

@test "root stops no thread, whichever way stacks are taken" {
	needs_bpf
	for option in --freq=999 --count=1000000 --call-graph=fp -g; do
		run -0 prof record -e cpu-clock "$option" -- /usr/bin/python3 -c 'for _ in range(5000000): pass'
		contains "$output" "with Python frames"
		lacks "$output" "stops its thread"
	done
}

@test "a running Python is read with -p, -a and top" {
	needs_bpf
	start /usr/bin/python3 "$FRAMES" forever >ready
	eventually test -s ready
	prof record -q -g -e cpu-clock -p "$pid" -- "$BIN/await-cpu" "$pid" 0.5
	between "$(children forever)" 80 100
	prof record -q -g -e cpu-clock -a -- "$BIN/await-cpu" "$pid" 0.5
	between "$(children forever --pid "$pid" --percentage relative)" 70 100
	contains "$(prof top -p "$pid" -d 0.5 --iterations 2)" burn
}

@test "names last in a pipe, in each rotated file, and when the recorder is killed" {
	needs_bpf
	contains "$(prof record -q -g -o - -- /usr/bin/python3 "$FRAMES" kinds | prof report -q --children -i -)" under_sorted
	start /usr/bin/python3 "$FRAMES" forever >ready
	eventually test -s ready
	start_job prof record -q -g -p "$pid" --switch-output
	eventually eval 'prof script -F ip,sym | grep -q forever'
	kill -USR2 "$job"
	eventually compgen -G 'perf.data.2*'
	eventually eval 'prof script -F ip,sym | grep -q forever'
	kill -KILL "$job"
	for file in perf.data perf.data.2*; do
		contains "$(prof report -q --children -i "$file")" forever
		for perf in $(perfs); do
			[[ $file == perf.data ]] || same "$($perf script -i "$file" -G -F tid | wc -l)" "$(nr_samples -i "$file")"
		done
	done
}

@test "waiting for the GIL is shown as that" {
	needs_bpf
	prof record -q --off-cpu -- /usr/bin/python3 "$FRAMES" contend
	script_stacks --off-cpu >stacks
	between "$((100 * $(samples ';burn;.waiting for the GIL.') / $(samples ';burn')))" 30 100
	same "$(samples 'join.*waiting for the GIL')" "$(samples 'join;[^;]*;.waiting for the GIL')"
}

@test "the program sees nothing of prof, and --no-jit reads nothing" {
	show='import os, sys; print(sorted(os.environ.items() - {("_", os.environ.get("_"))}), sys.path, sys.flags, sorted(sys.modules))'
	same "$(prof record -q -g --jit -- /usr/bin/python3 -c 'print(1)')" 1
	same "$(prof record -q -g -- /usr/bin/python3 -c "$show")" "$(/usr/bin/python3 -c "$show")"
	prof record -q -g --no-jit -- /usr/bin/python3 "$FRAMES" kinds
	lacks "$(prof report -q --children)" under_sorted
}

@test "a Python in a container with its own pids and files is read" {
	needs_bpf
	mkdir hidden
	unshare --pid --fork --mount-proc true || skip "needs namespaces"
	prof record -q -g -e cpu-clock -- unshare --pid --fork --mount-proc sh -c \
		"mount -t tmpfs none hidden && cp /usr/bin/python3 hidden/app && hidden/app $FRAMES kinds"
	between "$(children under_sorted)" 8 25
	# And so is one that shares prof's container.
	unshare --pid --fork --mount-proc prof record -q -g -e cpu-clock -- /usr/bin/python3 "$FRAMES" kinds
	between "$(children under_sorted)" 8 25
}

@test "a version that prof does not know is not guessed at" {
	/usr/bin/python3 - <<-'END'
		import subprocess, sys
		image = bytearray(open(sys.executable, "rb").read())
		address = next(int(line.split()[0], 16) for line in subprocess.check_output(["nm", "-D", sys.executable], text=True).splitlines() if line.endswith(" Py_Version"))
		segments = [line.split() for line in subprocess.check_output(["readelf", "-lW", sys.executable], text=True).splitlines() if " LOAD " in line]
		offset = max(address - int(row[2], 16) + int(row[1], 16) for row in segments if 0 <= address - int(row[2], 16) < int(row[4], 16))
		image[offset + 2] = 99
		open("future", "wb").write(image)
	END
	chmod +x future
	run prof record -g -e cpu-clock -- ./future "$FRAMES" kinds
	contains "$output" "version"
	lacks "$(prof report -q --children)" under_sorted
}

@test "stacks that end for lack of frame pointers are not blamed on Python's functions" {
	needs_bpf
	run prof record --call-graph fp -e cpu-clock -- /usr/bin/python3 "$FRAMES" kinds
	[[ $output != *"mostly in [python]"* ]] || fail "$output"
	contains "$output" "with Python frames"
}
