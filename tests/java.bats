# HotSpot, read from outside. `make truth` has the other versions, and the shares.
load common
load java-stacks

EVERY_PC=(-XX:+UnlockDiagnosticVMOptions -XX:+DebugNonSafepoints)

setup_file() {
	command -v javac >/dev/null || return 0
	chmod a+x "$BATS_RUN_TMPDIR"/file
	export CLASSPATH=$BATS_FILE_TMPDIR
	(umask 022 && javac -d "$CLASSPATH" "$ROOT/tests/workloads/Parts.java")
}

# start_java [OPTION...] -- PART...: a JVM of an ordinary user, which is at work until the test ends.
start_java() {
	needs java javac
	start "${AS_USER[@]}" java -XX:+PerfDisableSharedMem -XX:CompileCommand=quiet '-XX:CompileCommand=dontinline,Parts::*_from_turn' \
		"${@/#--/Parts}" >ready
	eventually test -s ready
}

@test "a running JVM has whole stacks, inlined methods and lines, through stubs and native code" {
	start_java "${EVERY_PC[@]}" -Xbatch -- 1000 calls lambdas native copy loop
	"$BIN/await-cpu" "$pid" 0.5
	run -0 prof record -g -e cpu-clock:u -p "$pid" -- "$BIN/await-cpu" "$pid" 0.8
	lacks "$output" DebugNonSafepoints
	between "$(quality 'Java frames')" 95 100
	between "$(quality 'whole stacks')" 90 100
	fold
	has_no_wrong_stack
	has_stack 'JavaMain;.*;Parts.main;Parts.turn;Parts.calls_from_turn;Parts.(left|right)_from_calls'
	has_stack 'Parts.native_from_turn;.*Deflater.deflateBytesBytes;Java_java_util_zip_Deflater_deflateBytesBytes;'
	has_stack 'Parts.copy_from_turn;[a-z_]*arraycopy[a-z0-9_]* '
	# Nothing in a name differs from run to run.
	has_stack 'Parts.lambdas_from_turn;Parts[$][$]Lambda.applyAsLong[; ]'
	same "$(grep -E 'Lambda[^;]*0x' stacks)" ""
	contains "$(prof report -q -g none -s tier,sym --no-children | grep _from_calls)" inlined

	cp "$ROOT/tests/workloads/Parts.java" .
	contains "$(prof annotate --stdio -s 'void Parts.loop_from_turn()' 2>&1 | grep -E '^ +[0-9.]+ ' | sort -rn | head -2)" '(x >>> 7)'
	for perf in $(perfs); do
		same "$($perf script -G -F tid | wc -l)" "$(nr_samples)"
	done
}

@test "an ordinary user gets the callers of methods that keep no frame pointer, and of interpreted ones" {
	start_java -XX:-Inline -Xbatch '-XX:CompileCommand=exclude,Parts::right_from_calls' -- 1000 calls
	cp "$BIN/prof" "$BIN/await-cpu" .
	as_user ./prof record -q -g -e cpu-clock:u -p "$pid" -- ./await-cpu "$pid" 0.8
	between "$(quality 'whole stacks' -c java)" 90 100
	fold
	has_no_wrong_stack
	has_stack 'Parts.turn;Parts.calls_from_turn;Parts.left_from_calls;Parts.leaf_from_left '
	has_stack 'Parts.turn;Parts.calls_from_turn;Parts.right_from_calls;Parts.leaf_from_right '
	contains "$(prof report -f -q -g none -s tier,sym --no-children | grep right_from_calls)" interpreted

	prof record -q --call-graph dwarf -F 999 -e cpu-clock:u -o dwarf.data -p "$pid" -- ./await-cpu "$pid" 0.2
	fold -i dwarf.data
	has_stack 'JavaMain;.*;Parts.turn;Parts.calls_from_turn;Parts.right_from_calls'
	for perf in $(perfs); do
		same "$($perf script -i dwarf.data -G -F tid | wc -l)" "$(nr_samples -i dwarf.data)"
	done
}

@test "without stacks or DebugNonSafepoints, time goes to the compiled method, and prof names the flag" {
	start_java -Xbatch -- 1000 calls
	"$BIN/await-cpu" "$pid" 0.5
	run -0 prof record -e cpu-clock:u -p "$pid" -- "$BIN/await-cpu" "$pid" 0.3
	contains "$output" "start java with ${EVERY_PC[*]}"
	between "$(self 'void Parts.calls_from_turn()' -c java --percentage relative)" 80 100
	prof top --stdio -d 60 -e cpu-clock:u -p "$pid" -- "$BIN/await-cpu" "$pid" 0.1 >out
	contains "$(<out)" 'void Parts.calls_from_turn()'
}

@test "a launched JVM gets no flag or variable, and a map that it was asked for is read and stays" {
	needs java javac
	start_job prof record -q -g -e cpu-clock:u -- java -XX:+PerfDisableSharedMem Parts 1000 loop >out 2>err
	eventually has_samples 100 'void Parts.loop_from_turn()'
	java=$(pgrep -P "$job" -x java)
	same "$(tr '\0' ' ' <"/proc/$java/cmdline")" "java -XX:+PerfDisableSharedMem Parts 1000 loop "
	lacks "$(tr '\0' ' ' <"/proc/$java/environ")" JAVA_TOOL_OPTIONS
	kill "$java"
	wait "$job" || true
	same "$(<out)$(<err)" ready

	# shellcheck disable=SC2016 # the recorded shell expands it
	prof record -q --no-jit -e cpu-clock:u -- sh -c 'echo $$; exec "$@"' - \
		java -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit Parts 0.3 loop >out
	rm "/tmp/perf-$(head -1 out).map"
	between "$(self 'void Parts.loop_from_turn()')" 20 100
}

has_odd_and_even() {
	fold 2>/dev/null
	grep -q 'odd_from_turn;.*Parts[$]Odd.run' stacks && grep -q 'even_from_turn;.*Parts[$]Even.run' stacks
}

@test "code at a reused address is never given another method's name, however late prof reads it" {
	start_java -Xbatch -XX:+UseSerialGC -XX:ReservedCodeCacheSize=8m -- 1000 odd even
	mkfifo go
	# shellcheck disable=SC2016 # the recorded shell expands it
	start_job prof record -q -g -e cpu-clock:u -m 16M -p "$pid" -- \
		sh -c 'read -r _ <go; kill -STOP $PPID; "$@" 0.3; kill -CONT $PPID; "$@" 0.1' - "$BIN/await-cpu" "$pid"
	eventually has_odd_and_even
	echo >go
	wait "$job"
	has_odd_and_even
	same "$(grep -E '(odd_from_turn|[$]Odd).*[$]Even|(even_from_turn|[$]Even).*[$]Odd' stacks)" ""
}

@test "a JVM whose tables prof does not know gets a notice that names its own flag" {
	needs_x86
	gcc -shared -o libjvm.so -xc - <<<'void *gHotSpotVMStructs; int JNI_CreateJavaVM(void) { return 0; }'
	start env LD_PRELOAD=./libjvm.so "$BIN/generated" unnamed
	"$BIN/await-cpu" "$pid" 0.05
	run -0 prof record -g -e cpu-clock:u -p "$pid" -- "$BIN/await-cpu" "$pid" 0.1
	contains "$output" "samples in Java show only native frames, as prof does not know this version"
	contains "$output" "-XX:+DumpPerfMapAtExit"
}
