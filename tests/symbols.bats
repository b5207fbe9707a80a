load common

@test "every linker's layout, with its PLT stubs" {
	needs_x86
	needs ld.gold ld.lld mold
	for linker in bfd gold lld mold; do
		gcc -O2 -pthread -D_GNU_SOURCE -fuse-ld=$linker -Wl,-z,lazy "$ROOT/tests/workloads/stub.c" -o $linker
		prof record -q -g -e cpu-clock:u -F 4000 ./$linker
		between "$(self pthread_testcancel@plt)" 90 100 || fail $linker
		between "$(children main)" 90 100 || fail $linker
		between "$(quality named)" 99 100 || fail $linker
	done
}

@test "stripped code is one row per function, and never takes a neighbour's name" {
	build_split -o split -s
	run -0 prof record -g -e cpu-clock:u ./split 0.2
	contains "$output" "split, which is stripped"
	[[ $(prof report -q --no-children -g none -s sym | head -1) =~ ^\ +(9|10)[0-9.]+%\ \ \[\.\]\ 0x[0-9a-f]{16}$ ]]
}

@test "an exported function with no size does not name the stripped code after it" {
	needs_x86
	cat >unsized.s <<-'END'
		.macro function name, code
			.globl \name; .type \name, @function
			\name: \code
		.endm
		.macro spin
			mov $100000000, %ecx
			1: dec %ecx; jnz 1b; ret
		.endm
		.macro hidden name
			\name: .cfi_startproc; spin; .cfi_endproc
		.endm
		function returns, ret
		hidden after_return
		function jumps, "jmp after_jump"
		hidden after_jump
		function aborts, "call abort@plt"
		hidden after_call
		function branches, "call returns; xor %eax, %eax; jz 2f; ret; 2: spin"
		function main, "call after_return; call after_jump; call after_call; call branches; ret"
		.section .note.GNU-stack
	END
	gcc -s -rdynamic unsized.s -o unsized
	prof record -q -e cpu-clock:u ./unsized
	rows=$(prof report -q -d unsized -s sym -F sym | sed 's/0x[0-9a-f]*/address/' | grep -oE 'address|returns|jumps|aborts|branches' | sort | xargs)
	same "$rows" "address address address branches"
}

@test "a separate debug file is found by its link" {
	build_split -o split
	objcopy --only-keep-debug split split.debug
	objcopy --strip-all --add-gnu-debuglink=split.debug split
	prof record -q -e cpu-clock:u ./split 0.1
	between "$(self burn)" 90 100
	between "$(figure overhead srcfile work.h)" 90 100
}

@test "--symfs finds a moved binary, and another build is never used" {
	build_split -o split
	prof record -q -e cpu-clock:u -o - ./split 0.1 >perf.data
	mkdir -p "root$PWD"
	mv split "root$PWD"
	build_split -DLEAF=impostor -o split
	run -0 prof report
	lacks "$output" impostor
	contains "$output" "has changed since"
	between "$(self burn --symfs root)" 90 100
}

@test "the kernel's symbols, also from a copy made after another boot" {
	needs_root
	prof record -q -e cpu-clock:k -F 10000 -o - "$BIN/faults" >perf.data 2>/dev/null
	between "$(quality named)" 99 100
	sed 's/^ffffffff/fffffffe/; s/ \(.\) \([a-z]\)/ \1 moved_\2/' /proc/kallsyms >list
	diff <(prof report -q -s sym -t '|' | rows) <(prof report -q -s sym -t '|' --kallsyms list | sed 's/moved_//' | rows)
}

@test "the vdso" {
	prof record -q -g -e cpu-clock:u "$BIN/stacks" vdso 0.2
	between "$(figure overhead dso '[vdso]')" 20 100
	between "$(children via_vdso)" 95 100
}

@test "C++ names and inlined frames, from gcc and clang" {
	needs g++ clang++
	for compiler in g++ clang++; do
		$compiler -O2 -g "$ROOT/tests/workloads/names.cc" -o names
		prof record -q -g -e cpu-clock:u ./names
		between "$(self 'shapes::grid<long>::sweep')" 90 100
		between "$(children 'shapes::grid<long>::step (inlined)')" 90 100
		same "$(children 'shapes::grid<long>::step (inlined)' --no-inline)" 0
	done
}

@test "Rust names in both manglings, with inlined frames and whole stacks" {
	needs rustc
	for flags in "" -Csymbol-mangling-version=v0; do
		rustc -O -g $flags "$ROOT/tests/workloads/names.rs" -o names
		prof record -q -g -e cpu-clock:u ./names
		prof report -q -g none -s sym --percent-limit 90 >rows
		grep -E '\] <?names::Grid>?::sweep$' rows
		grep -F '] names::step (inlined)' rows
		between "$(quality 'whole stacks')" 99 100
	done
}

@test "a C function with a short name is not demangled" {
	build_split -DLEAF=f -o split
	prof record -q -e cpu-clock:u ./split 0.05
	between "$(self f)" 80 100
}

# One build id for all builds, whose code is the same, lets one recording serve for each.
build_inlines() {
	"$@" -O2 -g -c -Dmain=unused "$ROOT/tests/workloads/inlines.c" -o first.o
	"$@" -O2 -g -c "$ROOT/tests/workloads/inlines.c" -o second.o
	"$@" -Wl,--build-id=0x11223344 first.o second.o -o inlines
}

@test "split DWARF, loose, moved or packaged, gives the same calls and lines as whole DWARF" {
	needs clang llvm-dwp
	mkdir -p "root$PWD"
	ln -s /usr /lib root
	for compiler in "gcc -gdwarf-4" "clang -gdwarf-4" "clang -gdwarf-5" "clang -gdwarf-5 -ffunction-sections"; do
		read -ra compile <<<"$compiler"
		build_inlines "${compile[@]}"
		prof record -q -g -F 5000 -e cpu-clock:u ./inlines
		prof script -F ip,sym,srcline >whole
		grep -qw inner whole
		build_inlines "${compile[@]}" -gsplit-dwarf
		prof script -F ip,sym,srcline | cmp - whole
		llvm-dwp first.dwo second.dwo -o package
		mv inlines ./*.dwo "root$PWD"
		prof script -F ip,sym,srcline --symfs root | cmp - whole
		mv "root$PWD/inlines" .
		lacks "$(prof script -F ip,sym,srcline)" inner
		mv package inlines.dwp
		prof script -F ip,sym,srcline | cmp - whole
		rm inlines.dwp
	done
}

@test "a .dwo file of another build, or a FIFO in its place, is not used" {
	build_inlines gcc -gsplit-dwarf -gz
	prof record -q -g -F 5000 -e cpu-clock:u ./inlines
	between "$(children 'middle (inlined)')" 30 100
	mv first.dwo second.dwo
	same "$(children 'middle (inlined)')" 0
	rm second.dwo
	mkfifo second.dwo
	between "$(self main)" 80 100
}
