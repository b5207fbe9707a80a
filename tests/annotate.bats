# shellcheck disable=SC2154 # bats sets $stderr
load common

setup_file() {
	export KINDS=$BATS_FILE_TMPDIR/kinds.data SPLIT=$BATS_FILE_TMPDIR/split.data
	prof record -q -o "$KINDS" -e cpu-clock:u,page-faults:u -c 100000 -e minor-faults/period=1/u "$BIN/two-kinds" 0.2
	prof record -q -o "$SPLIT" -e cpu-clock:u -g -F 4000 "$BIN/split" 0.2
}

# The sum of each column of a listing, to the nearest whole number.
sums() {
	awk -F' : ' '$1 ~ /^[ 0-9.]+$/ && $1 ~ /[0-9]/ { count = split($1, figures, " "); for (i = 1; i <= count; i++) sum[i] += figures[i] }
		END { for (i = 1; i <= count; i++) printf "%.0f%s", sum[i], i < count ? " " : "\n" }'
}

# The functions of a listing, in order.
functions() {
	sed -n 's/.* : [0-9a-f]\{16\} <\(.*\)>:$/\1/p'
}

# "ADDRESS SAMPLES" for each instruction of a listing with -n, whichever tool printed it.
counts() {
	awk '$1 ~ /^[0-9]+$/ && $2 == ":" && $3 ~ /^[0-9a-f]+:$/ { print $3, $1 }'
}

decode() {
	"$PROF_BUILD/tests/tools/decode" "$@" || echo "decode $*: status $?" >>"$TEST_FAILURES"
}

@test "each event has a column, and each function its samples in the right ones" {
	run -0 prof annotate -i "$KINDS" only_computes
	grep -qE '^ +cpu-clock:u +page-faults:u +minor-faults/period=1/u : ' <<<"$output"
	same "$(sums <<<"$output")" "100 0 0"
	run -0 prof annotate -i "$KINDS" only_faults
	[[ $(sums <<<"$output") == *" 0 100" ]]
	grep -A1 -F 'memory[i * page] = 1;' <<<"$output" | grep -qE ' 0\.00 +100\.00 : '
	run -0 prof annotate -i "$KINDS" -d two-kinds
	same "$(functions <<<"$output" | grep ^only_ | sort | xargs)" "only_computes only_faults"
}

@test "a group of events has the same columns" {
	prof record -q -e '{cpu-clock:u,page-faults/period=1/u}' "$BIN/two-kinds" 0.1
	same "$(prof annotate only_computes | sums)" "100 0"
}

@test "samples and periods add up to report's, with none from callees" {
	same "$(prof annotate -i "$SPLIT" -n burn | sums)" "$(figure sample sym burn -i "$SPLIT" --no-children)"
	same "$(prof annotate -i "$SPLIT" --show-total-period burn | sums)" "$(figure period sym burn -i "$SPLIT" --no-children)"
	same "$(prof annotate -i "$SPLIT" -n | sums)" "$(nr_samples -i "$SPLIT")"
	same "$(prof annotate -i "$SPLIT" | functions | head -1)" burn
}

@test "global percentages are of the whole profile" {
	prof record -q -e cpu-clock:u sh -c "$BIN/split 0.1; $BIN/two-kinds 0.1"
	share=$(self burn)
	between "$share" 20 80
	between "$(prof annotate --percent-type global-period burn | sums)" $((${share%.*} - 1)) $((${share%.*} + 1))
	refuses "local-period" prof annotate --percent-type local
}

@test "each instruction has as many samples as perf gives it" {
	needs perf objdump
	prof record -q -e cpu-clock:u -c 50000 "$BIN/two-kinds" 0.2
	for name in only_computes only_faults; do
		expected=$(perf annotate --stdio -n --no-source -s $name | counts)
		contains "$expected" :
		same "$(prof annotate -n $name | counts)" "$expected"
	done
}

@test "instructions start where objdump's do, in all of libc" {
	needs objdump objcopy
	libc=$(ldd "$BIN/split" | awk '/libc\.so/ { print $3 }')
	objcopy -O binary -j .text "$libc" text
	objdump -d -z -w -j .text --no-show-raw-insn "$libc" | grep -oP '^ +\K[0-9a-f]+(?=:\t)' >expected
	(($(wc -l <expected) > 100000))
	decode "$(uname -m)" text "$(head -1 expected)" | cut -d: -f1 | cmp - expected
}

@test "AVX-512 decodes, and a bad byte costs only itself" {
	printf '\x62\xf1\x74\x48\x58\xc2\x06\xe8\x04\x00\x00\x00\xff\xd0\xc3' >code
	same "$(decode x86_64 code | xargs)" "0: vaddps %zmm2,%zmm1,%zmm0 6: (bad) 7: call 0x10 c: call *%rax e: ret"
}

@test "arm64 decodes on any host" {
	printf '\x20\x00\x02\x8b\xff\xff\xff\xff\x04\x00\x00\x94\xc0\x03\x5f\xd6' >code
	same "$(decode aarch64 code | xargs)" "0: add x0, x1, x2 4: (bad) 8: bl 0x18 c: ret"
}

@test "calls, data and jump targets are named, in either syntax" {
	needs_x86
	cat >app.c <<-'EOF'
		#include <unistd.h>
		volatile long counter;
		int main(void) { while (++counter < 30000000) ; return getpid() < 0; }
	EOF
	gcc -O2 app.c -o app
	prof record -q -e cpu-clock:u ./app
	run -0 prof annotate main
	grep -qE 'call +getpid@plt$' <<<"$output"
	grep -qE '\(%rip\),%rax  # counter$' <<<"$output"
	grep -qE ' : \.L1:$' <<<"$output"
	grep -qE ' j[a-z]+ +\.L1$' <<<"$output"
	run -0 prof annotate -M intel --asm-raw main
	contains "$output" "[rip+0x"
	grep -qE ':  c3 +ret$' <<<"$output"
}

@test "source lines say where they are from, and inlined code is billed to its caller's line" {
	contains "$(prof annotate -i "$KINDS" only_computes | tr -s ' ')" "(inlined spin) for (long i = 0; i < rounds; i++)"
	lacks "$(prof annotate -i "$KINDS" --no-source only_computes)" work.h
	run -0 prof annotate -i "$KINDS" --by-line only_computes
	between "$(awk '/the hot line/ { print $1 }' <<<"$output")" 99 100
	lacks "$output" work.h
	contains "$(prof annotate -i "$KINDS" -l only_computes | sed -n 2p)" "the hot line"
}

@test "cold stretches fold, and hot lines are coloured on request" {
	run -0 prof annotate -i "$KINDS" --percent-limit 50 only_faults
	contains "$output" " : ..."
	contains "$output" "memory[i * page] = 1;"
	lacks "$output" getpagesize
	by_line=(prof annotate -i "$KINDS" --by-line --percent-type global-period only_computes)
	contains "$("${by_line[@]}" --percent-limit 50)" "the hot line"
	lacks "$("${by_line[@]}" --percent-limit 100)" "the hot line"
	lacks "$output" $'\e'
	contains "$(prof annotate -i "$KINDS" --stdio-color only_faults)" $'\e[31m'
}

@test "moved or newer source is mentioned once, and the instructions stay" {
	mkdir old
	cp "$ROOT"/tests/workloads/{split.c,work.h} old
	gcc -O2 -g -D_GNU_SOURCE -fdebug-prefix-map="$PWD=/build/1.0" old/split.c -o app
	prof record -q -e cpu-clock:u ./app 0.05
	run -0 --separate-stderr prof annotate -d app
	same "$(grep -c missing <<<"$stderr")" 1
	contains "$output" "work.h:"
	contains "$output" ret
	lacks "$output" rounds
	run -0 --separate-stderr prof annotate burn --prefix "$PWD" --prefix-strip 2
	contains "$output" "i < rounds"
	same "$stderr" ""
	touch -d tomorrow old/work.h
	contains "$(prof annotate burn --prefix "$PWD" --prefix-strip 2 2>&1)" "work.h is newer than what ran"
}

@test "a binary that has changed is never shown" {
	build_split -o app
	prof record -q -e cpu-clock:u ./app 0.05
	mkdir kept
	mv app kept
	build_split -O1 -o app
	refuses "has changed since the recording" prof annotate -d app
	lacks "$output" "Disassembly"
	same "$(prof annotate --symfs kept burn | sums)" 100
}

@test "an inlined function is shown within those that hold its code" {
	run -0 --separate-stderr prof annotate -i "$SPLIT" spin
	same "$(functions <<<"$output")" burn
	contains "$stderr" "spin is inlined"
}

@test "functions of one name are listed apart, and -d picks one" {
	cp "$BIN/split" one
	build_split -O1 -o two
	prof record -q -e cpu-clock:u sh -c './one 0.05; ./two 0.05'
	same "$(prof annotate burn | functions | xargs)" "burn burn"
	same "$(prof annotate -d two -s burn | grep -o 'Disassembly of [a-z]*')" "Disassembly of two"
}

@test "a name may be mangled or not, and a wrong one gets the nearest" {
	needs g++
	g++ -O1 "$ROOT/tests/workloads/names.cc" -o app
	prof record -q -e cpu-clock:u ./app
	for name in 'shapes::grid<long>::sweep' _ZN6shapes4gridIlE5sweepEl; do
		same "$(prof annotate "$name" | functions)" 'shapes::grid<long>::sweep'
	done
	refuses "Did you mean 'only_faults'?" prof annotate -i "$KINDS" only_fualts
	refuses "one function" prof annotate -i "$KINDS" only_faults only_computes
}

@test "stripped code, libraries and the vdso" {
	cat >app.c <<-'EOF'
		#include <time.h>
		#include <unistd.h>
		void _start(void)
		{
			struct timespec now;

			for (volatile int i = 0; i < 20000000; i++)
				if (i % 10 == 0)
					clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
			_exit(0);
		}
	EOF
	# The usual start-up code has no known extent once it is stripped, and may get a sample.
	gcc -O2 -s -nostartfiles app.c -o app
	prof record -q -e cpu-clock:u -c 50000 ./app
	for object in app libc.so.6 '[vdso]'; do
		same "$(prof annotate -n -d "$object" | sums)" "$(figure sample dso "$object")"
	done
	name=$(prof annotate -d app | functions | head -1)
	same "$(prof annotate "$(printf %#x "$name")" | functions)" "$name"
}

@test "the kernel's code is shown, or the way to it" {
	needs_root
	prof record -q -e cpu-clock:k "$BIN/two-kinds" 0.1
	if [[ -r /proc/kcore ]]; then
		contains "$(prof annotate -d '[kernel.kallsyms]')" "Disassembly of [kernel.kallsyms]"
	else
		refuses "--vmlinux" prof annotate -d '[kernel.kallsyms]'
	fi
}
