# Code that its map record does not identify, and perf maps that are not about the code.
load common

setup_file() {
	export LIBRARY=$BATS_FILE_TMPDIR/libmoved.so ENTRY
	gcc -O2 -g -shared -fPIC -D_GNU_SOURCE -DLIBRARY -o "$LIBRARY" "$ROOT/tests/workloads/moved.c"
	chmod a+rx "$BATS_FILE_TMPDIR" "$BATS_FILE_TMPDIR/.." "$LIBRARY"
	ENTRY=$(nm "$LIBRARY" | awk '$3 == "in_library" { print $1 }')
}

RECORD=(prof record -q -g -e cpu-clock:u -F 1000)

is_named_and_whole() {
	between "$(self in_library)" 90 100
	between "$(figure overhead dso libmoved.so)" 90 100
	between "$(children main --focus '^in_library$' --percentage relative)" 95 100
}

start_moved() {
	rm -f ready
	start "$@" >ready
	eventually test -s ready
}

@test "a library's code is named and unwound in anonymous memory and in a memfd" {
	for mode in anonymous memfd; do
		as_user "${RECORD[@]}" "$BIN/moved" $mode 0.5 "$LIBRARY"
		is_named_and_whole
	done
	contains "$(prof annotate -f --stdio in_library)" "work.h:"
}

@test "moved code is named after attaching, and under ptrace" {
	start_moved "$BIN/moved" anonymous 60 "$LIBRARY"
	"${RECORD[@]}" -p "$pid" -- sleep 0.3
	is_named_and_whole
	kill "$pid"
	"$BIN/no-perf-events" prof record -q -g "$BIN/moved" anonymous 0.5 "$LIBRARY"
	is_named_and_whole
}

@test "perf names the moved code in prof's recording" {
	needs perf
	"${RECORD[@]}" "$BIN/moved" anonymous 0.5 "$LIBRARY"
	contains "$(perf report -q --no-children -g none -s sym | head -1)" in_library
}

@test "other code at a library's address does not get its names" {
	for mode in unloaded overwritten; do
		"${RECORD[@]}" "$BIN/moved" $mode 0.5 "$LIBRARY" >pid
		same "$(self in_library)" 0
		between "$(figure overhead dso "[JIT] tid $(<pid)")" 90 100
	done
}

# write_zip FILE [PREFIX]: the library lies at 64 KB, between two other members.
write_zip() {
	needs python3
	printf %s "${2-}" >"$1"
	python3 - "$1" "$LIBRARY" <<-'END'
		import sys, zipfile
		with zipfile.ZipFile(sys.argv[1], "a") as archive:
		    archive.comment = b"a comment"
		    archive.writestr("before", "text")
		    member = zipfile.ZipInfo("lib/libmoved.so")
		    member.extra = bytes(65536 - archive.fp.tell() - 30 - len(member.filename))
		    archive.writestr(member, open(sys.argv[2], "rb").read())
		    archive.writestr("after", "text")
	END
}

@test "a library in a zip is named and unwound, also once the zip is gone" {
	write_zip app.apk
	as_user "${RECORD[@]}" "$BIN/moved" zipped 0.3 app.apk 65536
	contains "$(prof script -f -F ip,sym,dso)" "in_library ($PWD/app.apk!/lib/libmoved.so)"
	contains "$(prof annotate -f --stdio in_library)" "work.h:"
	rm app.apk
	is_named_and_whole
}

@test "a zip may have any name and follow a launcher, and be attached to" {
	write_zip tool '#!/bin/sh'
	start_moved "$BIN/moved" zipped 60 tool 65536
	"${RECORD[@]}" -p "$pid" -- sleep 0.3
	is_named_and_whole
}

@test "a library in a zip is named in perf's recording, unless the zip is damaged" {
	needs perf
	write_zip app.apk
	perf record -q -N --call-graph dwarf -e cpu-clock:u -F 1000 "$BIN/moved" zipped 0.3 app.apk 65536
	is_named_and_whole
	cp -p app.apk whole.apk
	for cut in 1 30 100 70000; do
		head -c -$cut whole.apk >app.apk
		touch -r whole.apk app.apk
		same "$(self in_library 2>/dev/null)" 0
	done
}

# A command whose pid has an old perf map, which covers both of the workload's loops.
# shellcheck disable=SC2016 # that shell expands them
AFTER_STALE_MAP=(sh -c 'echo "10000000 1000 stale" >/tmp/perf-$$.map; touch -d "1 minute ago" /tmp/perf-$$.map; exec "$@"' -)

@test "an earlier process's perf map names nothing" {
	"${RECORD[@]}" "${AFTER_STALE_MAP[@]}" "$BIN/moved" silent 0.2 >pid
	same "$(self stale 2>/dev/null)" 0
	rm "/tmp/perf-$(<pid).map"

	start_moved "${AFTER_STALE_MAP[@]}" "$BIN/moved" silent 60
	"${RECORD[@]}" -p "$pid" -- sleep 0.3
	same "$(self stale 2>/dev/null)" 0
	touch "/tmp/perf-$pid.map"
	"${RECORD[@]}" -p "$pid" -- sleep 0.3
	rm "/tmp/perf-$pid.map"
	between "$(self stale)" 90 100
}

@test "what a process adds to a stale map, or writes over it, counts" {
	for mode in appends rewrites; do
		"${RECORD[@]}" "${AFTER_STALE_MAP[@]}" "$BIN/moved" $mode 0.3 >pid
		rm "/tmp/perf-$(<pid).map"
		same "$(self stale 2>/dev/null)" 0
		between "$(self announced 2>/dev/null)" 15 35
	done
}

@test "a stale map names nothing in perf's recording, and a copy keeps the names of a true one" {
	needs perf
	(($(stat -c %W .))) || skip "needs a filesystem that keeps times of creation"
	perf record -q -N -e cpu-clock:u -F 1000 "${AFTER_STALE_MAP[@]}" "$BIN/moved" silent 0.2 >pid
	same "$(self stale 2>/dev/null)" 0
	rm "/tmp/perf-$(<pid).map"

	perf record -q -N -e cpu-clock:u -F 1000 "$BIN/moved" rewrites 0.3 >pid
	cp perf.data copy.data
	for recording in perf.data copy.data; do
		between "$(self announced -i $recording 2>/dev/null)" 15 35
	done
	rm "/tmp/perf-$(<pid).map"
}
