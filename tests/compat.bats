# 32-bit x86 processes under a 64-bit kernel.
load common

build_32() {
	needs_x86
	gcc -m32 -x c -o probe - <<<'int main(void) { return 0; }' || skip "needs the 32-bit libc and libgcc"
	./probe || skip "needs a kernel that runs 32-bit programs"
	gcc -m32 -O2 -g -fomit-frame-pointer -fno-ipa-cp -pthread -D_GNU_SOURCE -o "$1" "$ROOT/tests/workloads/$1.c" "${@:2}"
}

@test "a 32-bit process is named and unwound" {
	build_32 split
	for method in -g --call-graph=dwarf; do
		prof record -q "$method" -F 4000 -e cpu-clock:u ./split 0.4
		between "$(self burn)" 95 100
		between "$(children heavy)" 68 82
		between "$(children light)" 18 32
		between "$(children __libc_start_main)" 97 100
		between "$(quality 'whole stacks')" 97 100
	done
	contains "$(prof annotate --stdio burn)" %e
}

@test "32-bit stacks are whole through signals, alloca, stubs, the vDSO and threads" {
	build_32 stacks
	for kind in signal:via_signal alloca:via_alloca plt:via_plt vdso:via_vdso thread:in_thread; do
		prof record -q -g -F 2000 -e cpu-clock:u ./stacks "${kind%:*}" 0.25
		between "$(children "${kind#*:}")" 90 100 || fail "$kind"
		between "$(quality 'whole stacks')" 95 100 || fail "$kind"
	done
}

@test "the 32-bit function that a signal interrupted is in the stack" {
	build_32 interrupted
	prof record -q -g -e cpu-clock:u ./interrupted 0.2
	between "$(children victim)" 95 100
	between "$(children main)" 95 100
}
