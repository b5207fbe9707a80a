# Stacks that unwind tables alone do not give. None may be wrong: see workloads/callers.c.
load common

# build COMPILER [FLAG...]: without -g, which would add tables of its own.
build() {
	"$@" -O2 -fno-ipa-cp -pthread -D_GNU_SOURCE "$ROOT/tests/workloads/callers.c" -o callers
}

# Prints the stacks in which a function has another caller than its name says.
wrong_stacks() {
	prof script -f -F ip,sym --no-inline | awk 'BEGIN { RS = ""; FS = "\n" }
		{
			for (i = 1; i <= NF; i++) {
				split($i, words, " ")
				name[i] = words[2]
				sub(/^main\./, "", name[i])
			}
			for (i = 1; i < NF; i++)
				if (name[i] !~ /^_/ && split(name[i], parts, "_from_") == 2 &&
				    name[i + 1] !~ "^(\\[|" parts[2] "($|_from_))")
					print
		}'
}

# record KIND [PROGRAM]: with a size, nothing but the kernel's copy and its chain is used.
record() {
	as_user prof record -q --call-graph unwind,65528 -F 2000 -e cpu-clock:u "${2:-./callers}" "$1" "${RUN_SECONDS:-0.25}"
	same "$(wrong_stacks)" ""
}

# The percentage of stacks that have a function. A report's would count time that has no samples,
# such as when the machine's host stalls it.
stacks_through() {
	prof script -f -F ip,sym | awk -v name="$1" 'BEGIN { RS = "" }
		index($0 "\n", " " name "\n") { found++ }
		END { print 100 * found / NR }'
}

# is_whole KIND FUNCTION [PROGRAM]: nearly every stack is whole, and passes through the function.
is_whole() {
	record "$1" "${3:-}"
	between "$(quality 'whole stacks')" 98 100 || fail "$1"
	between "$(stacks_through "$2")" 90 100 || fail "$1: $(prof report -f -g none -s sym 2>&1)"
}

# derives_as_described FILE STRIDE: in a sample of its functions, none differs and most are derived.
derives_as_described() {
	read -r different equal incomparable missing < <("$PROF_BUILD/tests/tools/derive-oracle" "$@" 2>differences)
	same "$different" 0 || fail "$(head differences)"
	between "$equal" $((4 * (incomparable + missing) + 1000)) 9999999
}

@test "musl, which has no unwind tables: static and dynamic, in threads and signal handlers" {
	needs musl-gcc
	for linking in -static -pie; do
		build musl-gcc $linking
		is_whole library library_from_run
		is_whole thread worker
		is_whole signal signal_from_run
	done
}

@test "a program with neither unwind tables nor symbols" {
	needs musl-gcc
	build musl-gcc -static -s -fno-asynchronous-unwind-tables
	# qsort's wrapper is a lone jump, which nothing shows to be a function. It has 0.7% of the time,
	# so it takes thousands of samples to tell that from 2%.
	RUN_SECONDS=2 record library
	between "$(quality 'whole stacks')" 98 100
}

@test "32-bit code without unwind tables" {
	needs_x86
	build gcc -m32 -fno-asynchronous-unwind-tables
	is_whole library library_from_run
}

@test "assembly with no table, with a wrong one, and with its frame on a scratch register" {
	needs_x86
	is_whole assembly assembly_from_run "$BIN/callers"
}

@test "OpenSSL's assembly" {
	needs openssl
	for algorithm in sha512 aes-128-gcm; do
		prof record -q -g -e cpu-clock:u openssl speed -seconds 1 -bytes 16384 -evp $algorithm &>/dev/null
		between "$(quality 'whole stacks')" 97 100 || fail $algorithm
	done
}

@test "a fiber's base is a root" {
	is_whole fiber body "$BIN/callers"
}

@test "unwind tables are read past a terminator" {
	needs_x86
	# The linker drops terminators, so an entry that nothing needs is overwritten with them.
	build gcc -static
	section=$(readelf -SW callers | sed -n 's/.* \.eh_frame  *[A-Z0-9_]*  *[0-9a-f]*  *\([0-9a-f]*\) .*/\1/p')
	read -r at length _ < <(readelf -wf callers | grep -m1 ' FDE ')
	read -r _ before _ < <("$PROF_BUILD/tests/tools/derive-oracle" callers 10 2>/dev/null)
	cie=$(readelf -wf callers | awk '$4 == "CIE" && n++ == 1 { print $1 }')
	same $((0x$at + 0x$length + 4)) $((0x$cie))
	dd if=/dev/zero of=callers bs=1 seek=$((0x$section + 0x$at)) count=$((0x$length + 4)) conv=notrunc status=none
	read -r _ after _ < <("$PROF_BUILD/tests/tools/derive-oracle" callers 10 2>/dev/null)
	between "$after" $((before / 2)) $((before * 2))
}

@test "frame pointers lead past a large frame, off a signal stack and off a second stack" {
	needs_x86
	build gcc -fno-omit-frame-pointer
	for kind in big altstack moved; do
		record $kind
		between "$(children run_from_main)" 90 100 || fail $kind
		between "$(children main)" 90 100 || fail $kind
	done
}

@test "a function without a frame pointer is not skipped in silence" {
	needs_x86
	build gcc -fno-omit-frame-pointer
	record skipped
	between "$(children unlinked_from_skipped)" 90 100
	between "$(quality 'whole stacks')" 0 5
}

@test "without frame pointers, a stack ends where its copy does" {
	record big "$BIN/callers"
	between "$(children '[stack cut]')" 90 100
}

@test "an untouched buffer on the stack cuts only the first stacks" {
	as_user prof record -q -g -e cpu-clock:u "$BIN/callers" sparse 1
	same "$(wrong_stacks)" ""
	between "$(quality 'whole stacks')" 50 100
}

@test "Go's callers of C and of the system stack" {
	needs go
	go build -o callers "$ROOT/tests/workloads/callers.go"
	prof record -q -g -e cpu-clock:u ./callers
	same "$(wrong_stacks)" ""
	between "$(quality 'whole stacks')" 98 100
	stacks=$(prof report -q --no-children --no-inline -g folded,0,caller -s dso)
	grep -q 'main.cgo_from_main;.*runtime.cgocall;runtime.asmcgocall.*;burn$' <<<"$stacks"
	grep -q 'main.allocate_from_main;.*;runtime.systemstack' <<<"$stacks"
	same "$(grep 'burn$' <<<"$stacks" | grep -v cgo_from_main)" ""
}

@test "a blocked thread with no frame pointer to show has its true callers, or none" {
	needs_x86
	needs_paranoia
	build gcc -fno-omit-frame-pointer
	as_user prof record -q -g --off-cpu ./callers blocked 0.6
	same "$(wrong_stacks)" ""
	stacks=$(prof script -f -F ip,sym --no-inline | awk 'BEGIN { RS = "" } /nanosleep/ { gsub(/\n/, ""); print }')
	lacks "$stacks" decoy
	contains "$stacks" fixed_from_blocked
	same "$(grep fixed_from_blocked <<<"$stacks" | grep -v ' _start')" ""
}

@test "rules derived from machine code equal the compiler's" {
	needs g++
	derives_as_described "$(gcc -print-file-name=libstdc++.so.6)" 10
}

@test "rules derived from 32-bit and arm64 code equal the compiler's" {
	needs_x86
	derives_as_described /usr/lib32/libgcc_s.so.1 2
	derives_as_described /usr/aarch64-linux-gnu/lib/libc.so.6 10
}
