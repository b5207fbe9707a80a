# The right name and line for an address, and the names that filters take.
load common
load forge

# The go of the system, and any others whose paths are in $MORE_GOS.
toolchains() {
	command -v go
	# shellcheck disable=SC2086 # there may be several
	[[ -z ${MORE_GOS-} ]] || printf '%s\n' $MORE_GOS
}

# build_go GO [OPTION...]: with cgo, if the folder has cgo.go.
build_go() {
	cp "$ROOT/tests/workloads/inlines.go" .
	GOCACHE=$BATS_FILE_TMPDIR/go-cache CC=gcc CGO_ENABLED=1 "$1" build -o app "${@:2}" ./*.go
}

line_of() {
	grep -n "// $1" inlines.go | cut -d: -f1
}

# The percentage of the samples in ./app whose stack starts as it should, lines included.
right_go_stacks() {
	local stack
	stack="main.inner (inlined) inlines.go:$(line_of "inner's body")"
	stack+=" main.middle (inlined) inlines.go:$(line_of 'calls inner')"
	stack+=" main.outer inlines.go:$(line_of 'calls middle')"
	stack+=" main.main inlines.go:$(line_of 'calls outer') runtime.main "
	prof record -q -g -e cpu-clock:u ./app
	prof script -F ip,sym,srcline | awk -v stack="$stack" 'BEGIN { RS = "" }
		{ gsub(/\t *[0-9a-f]+ /, ""); gsub(/\n */, " "); right += index($0, stack) == 1 }
		END { print 100 * right / NR }'
}

# check_go [OPTION...]: as it is built, and stripped. The rest of the time is the loop's own.
check_go() {
	local go
	needs go
	for go in $(toolchains); do
		build_go "$go" "$@"
		between "$(right_go_stacks)" 50 100 || fail "$go"
		strip app
		between "$(right_go_stacks)" 50 100 || fail "$go, stripped"
		rm app
	done
}

use_cgo() {
	printf 'package main\nimport "C"\n' >cgo.go
}

@test "Go has lines and inlined calls, stripped or not" {
	check_go
	check_go -buildmode=pie
	check_go -ldflags=-w
}

@test "so has Go with cgo, whose code is not the first in its section" {
	use_cgo
	check_go
	check_go -buildmode=pie
}

@test "so has Go linked by lld, which leaves pointers to the loader" {
	needs ld.lld
	use_cgo
	check_go -buildmode=pie -ldflags=-extldflags=-fuse-ld=lld
}

@test "Go's tables are not used if nothing says where their code lies" {
	needs go
	use_cgo
	build_go go
	strip app
	prof record -q -e cpu-clock:u -o - ./app >pipe.data
	between "$(self main.outer -i pipe.data)" 80 100
	# Without the header's third word, as from Go 1.26 on, the runtime's variables still say.
	table=$(objdump -h app | awk '$2 == ".gopclntab" { print $6 }')
	modified=$(stat -c %y app)
	le 8 0 | dd of=app bs=1 seek=$((0x$table + 24)) conv=notrunc status=none
	touch -d "$modified" app
	between "$(self main.outer -i pipe.data)" 80 100
	objcopy --rename-section .noptrdata=.other --rename-section .go.module=.another app
	touch -d "$modified" app
	lacks "$(prof report -q -s sym -i pipe.data)" '[.] main.'
	lacks "$(prof report -q -s sym -i pipe.data)" '[.] runtime.'
}

@test "a discarded function claims no lines and no inlined calls" {
	{
		echo '#include <time.h>'
		echo '__attribute__((noinline)) void kept(void) { for (volatile int i = 0; i < 999999; i++); }'
		echo 'int main(void) { while (clock() < 150000) kept(); }'
		echo 'static inline __attribute__((always_inline)) void step(volatile int *p) { *p += *p / 7; }'
		echo 'void discarded(volatile int *p) {'
		printf 'step(p + %d);\n' {1..1000}
		echo '}'
	} >app.c
	for compiler in gcc clang; do
		command -v "$compiler" >/dev/null || continue
		for version in 4 5; do
			"$compiler" -O1 "-gdwarf-$version" -fPIE -ffunction-sections -c app.c
			for linker in bfd gold lld; do
				command -v "ld.$linker" >/dev/null || continue
				gcc -pie "-fuse-ld=$linker" -Wl,--gc-sections app.o -o app
				prof record -q -g -e cpu-clock:u ./app
				same "$(prof report -q -g none --no-children -S kept -F srcline | xargs)" app.c:2 ||
					fail "$compiler $version $linker"
				lacks "$(prof script)" step
			done
		done
	done
}

# A library whose hot function has the kinds of names that glibc's have.
build_aliases() {
	cat >library.c <<-'END'
		void __lib_release(void) { for (volatile int i = 0; i < 999999; i++); }
		#define ALIAS __attribute__((alias("__lib_release")))
		__attribute__((weak)) void release(void) ALIAS;
		__attribute__((weak)) void release64(void) ALIAS;
		void __GI___lib_release(void) ALIAS;
		void old(void) ALIAS;
		__asm__(".symver old, drop@V1");

		void __GI_inside(void) { for (volatile int i = 0; i < 999999; i++); }
		void new(void) { __GI_inside(); for (volatile int i = 0; i < 999999; i++); }
		__asm__(".symver new, acquire@@V2");
	END
	echo 'V1 { global: release; release64; __lib_release; drop; local: *; }; V2 { acquire; } V1;' >versions
	echo 'long clock(void); void release(void), acquire(void);
		int main(void) { while (clock() < 200000) release(), acquire(); }' >app.c
	gcc -g -shared -fPIC -Wl,--version-script=versions library.c -o libnames.so
	gcc app.c ./libnames.so -o app
}

library_rows() {
	prof report -q -g none --no-children -d libnames.so -F sym "$@" | awk 'NF { print $2 }' | sort | xargs
}

@test "a function has the name that people write, with or without its file" {
	build_aliases
	prof record -q -e cpu-clock:u ./app
	same "$(library_rows)" 'acquire inside release'
	contains "$(library_rows --no-demangle)" __GI_inside
	strip libnames.so
	prof record -q -e cpu-clock:u -o stripped.data ./app
	rm libnames.so
	same "$(library_rows)" 'acquire inside release'
	contains "$(library_rows -i stripped.data)" 'acquire release'
}

@test "the C library's free is free" {
	echo '#include <stdlib.h>
		int main(void) { for (int i = 0; i < 20000000; i++) free(malloc(64)); }' >app.c
	gcc -fno-builtin app.c -o app
	prof record -q -g -e cpu-clock:u ./app
	between "$(children free)" 10 90
	run -0 prof script
	lacks "$output" @GLIBC
	lacks "$output" __GI_
}

@test "filters and annotate take any of a function's names" {
	build_aliases
	prof record -q -g -e cpu-clock:u -o stored.data ./app
	prof record -q -g -e cpu-clock:u -o - ./app >pipe.data
	for data in stored.data pipe.data; do
		for name in release release64 __lib_release __GI___lib_release drop drop@V1; do
			same "$(library_rows -i $data -S $name)" release
			same "$(library_rows -i $data --focus "^$name\$")" release
			same "$(library_rows -i $data --hide "nothing|$name")" 'acquire inside'
			same "$(prof script -i $data -G -F ip,sym -S $name | awk '{ print $2 }' | sort -u)" release
			contains "$(prof annotate --stdio -i $data $name)" 'volatile int'
		done
		same "$(library_rows -i $data --hide '^__')" 'acquire inside release'
	done
	rm libnames.so
	same "$(library_rows -i stored.data -S drop)" release
}

@test "a filter that matches nothing suggests names" {
	prof record -q -g -e cpu-clock:u "$BIN/split" 0.1
	for command in report script 'flame -o page.html'; do
		# shellcheck disable=SC2086 # it may have options
		run -0 prof $command -S burn,brun
		contains "$output" "--symbols: 'brun' matches no sampled function. Did you mean 'burn'?"
		lacks "$output" "'burn' matches"
	done
	run -0 prof report --focus haevy --dsos spilt --comms splat
	contains "$output" "--focus: 'haevy' matches no sampled function. Did you mean 'heavy'?"
	contains "$output" "--dsos: 'spilt' matches no sampled object. Did you mean 'split'?"
	contains "$output" "--comms: 'splat' matches no command. Did you mean 'split'?"
	run -0 prof report --focus 'hea.y' --dsos split --comms split -S burn
	lacks "$output" 'matches no'
	refuses "Did you mean 'burn'?" prof annotate --stdio -S brun
}

@test "an unnamed frame in a tree shows its object" {
	build_split -s -o bare
	prof record -q -g -e cpu-clock:u ./bare 0.1
	prof report -q -s comm | grep -E -- '-0x[0-9a-f]{16} \(bare\)$'
	prof report -q -s comm -g folded | grep -E ';0x[0-9a-f]{16} \(bare\);'
}

@test "records of other tools' types are skipped" {
	{
		forge_start
		for type in 200 32769 100000; do
			{ le 8 0x1000 && le 4 7 7 && le 8 "$type"; } | forge_record 9
			le 8 0 | forge_record "$type"
		done
	} >perf.data
	run -0 --separate-stderr prof script -F time
	same "${#lines[@]}" 3
	contains "$stderr" 'skipped 3 records of a type that perf does not define'
	printf odd | forge_record 100000 >>perf.data
	refuses 'damaged at offset' prof script
}

@test "a short option and its value may be one argument with a space" {
	prof record -q '-F 1234' '-e cpu-clock:u' '-o spaced.data' "$BIN/split" 0.05
	contains "$(prof evlist -F '-i spaced.data')" 'cpu-clock:u: sample_freq=1234'
	contains "$(prof report -q -i spaced.data -F comm,dso '-t |')" 'split |split'
}
