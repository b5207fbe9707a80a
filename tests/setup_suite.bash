# Puts prof and the workloads where an ordinary user can run them too.
setup_suite() {
	ROOT=$(realpath "$(dirname "${BASH_SOURCE[0]}")/..")
	SHARED=$ROOT/../shared
	BIN=$BATS_SUITE_TMPDIR/bin
	mkdir "$BIN"
	chmod a+x "$BATS_RUN_TMPDIR" "$BATS_SUITE_TMPDIR"
	cp "$PROF_BINARY" "$BIN/prof"
	cp "$ROOT"/build/workloads/* "$BIN"
	# `split` is also a standard tool, so workloads are run as $BIN/name.
	mkdir "$BIN/path"
	gcc -O2 -D_GNU_SOURCE -DFOLDER="\"$BIN\"" -o "$BIN/path/prof" "$ROOT/tests/watch/launch.c"
	gcc -O2 -D_GNU_SOURCE -shared -fPIC -o "$BIN/failures.so" "$ROOT/tests/watch/failures.c"
	chmod -R a+rX "$BIN"
	NEWEST_PERF=${NEWEST_PERF:-$("$SHARED/tools/newest-perf" 2>/dev/null || true)}
	unset DEBUGINFOD_URLS SUDO_UID SUDO_GID NODE_OPTIONS JAVA_TOOL_OPTIONS NO_COLOR
	export ROOT SHARED BIN NEWEST_PERF PATH=$BIN/path:$PATH LC_ALL=C.UTF-8
	export RUSTUP_HOME=${RUSTUP_HOME:-$HOME/.rustup} CARGO_HOME=${CARGO_HOME:-$HOME/.cargo}
	export GOCACHE=$ROOT/build/go-cache
	export ASAN_OPTIONS=exitcode=99 UBSAN_OPTIONS=exitcode=99:print_stacktrace=1 TSAN_OPTIONS=exitcode=99:halt_on_error=1
}
