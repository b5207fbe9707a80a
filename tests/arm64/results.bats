# Judges what init made on the emulated arm64 machine, and reads its recordings here.
load ../common
load ../java-stacks
load ../script-stacks

setup_file() {
	export RESULTS=$ROOT/build/arm64/results GUEST=$ROOT/build/arm64/guest
}

# from NAME FUNCTION ARGUMENT...: a figure from one of the recordings.
from() {
	"${@:2}" -i "$RESULTS/$1.data" --symfs "$GUEST"
}

@test "every command succeeded" {
	same "$(find "$RESULTS" -name '*.failed' -exec cat -v {} + -print)" ""
}

@test "the hardware events are listed and counted" {
	for who in root user; do
		contains "$(cat "$RESULTS/$who/list.txt")" instructions
		contains "$(cat "$RESULTS/$who/stat-default.txt")" "insn per cycle"
		# The workload runs for 50 ms, at one instruction and one cycle a nanosecond.
		for event in cycles instructions; do
			between "$(awk -F , -v name="$event:u" '$3 == name { print $1 }' "$RESULTS/$who/stat.txt")" 45e6 60e6
		done
	done
}

@test "record samples cycles by default, and the kernel only for root" {
	for who in root user; do
		contains "$(prof evlist -f -i "$RESULTS/$who/flat.data")" cycles
		between "$(from "$who/flat" self burn)" 85 100
	done
	contains "$(cat "$RESULTS/root/stacks.report.txt")" "[k] "
	lacks "$(cat "$RESULTS/user/stacks.report.txt")" "[k] "
}

# The emulated counter's overflow arrives as late as the next tick, so there are few samples.
@test "record samples instructions" {
	for who in root user; do
		contains "$(prof evlist -f -F -i "$RESULTS/$who/instructions.data")" "instructions:u: sample_period=100003"
		between "$(from "$who/instructions" figure sample sym burn)" 10 600
	done
}

@test "a 75/25 split, also with signed return addresses and from copies of the stack" {
	for name in {root,user}/stacks root/{signed,dwarf}; do
		between "$(from "$name" children heavy)" 70 78 || fail "$name"
		between "$(from "$name" children light)" 22 28 || fail "$name"
		between "$(from "$name" children _start)" 95 100 || fail "$name"
	done
}

@test "stacks are whole through signals, alloca, the vDSO, stubs, threads and children" {
	for kind in signal:via_signal alloca:via_alloca vdso:via_vdso plt:via_plt thread:in_thread; do
		between "$(from "root/${kind%:*}" children "${kind#*:}")" 90 100 || fail "$kind"
		between "$(from "root/${kind%:*}" quality 'whole stacks')" 97 100 || fail "$kind"
	done
	# After a fork this CPU faults on the first use of each page, which cuts copies of the stack.
	between "$(from root/child children via_child)" 90 100
	same "$(from root/child quality 'broken stacks')" 0.00
}

@test "stacks are whole through lazy binding, whose unwind table is wrong" {
	between "$(from root/lazy figure overhead dso ld-linux-aarch64.so.1)" 80 100
	between "$(from root/lazy quality 'whole stacks')" 99 100
	lacks "$(from root/lazy prof export -f --format folded -o -)" "via_plt;via_plt"
}

@test "the function that a signal interrupted is in the stack" {
	between "$(from root/interrupted children in_handler)" 90 100
	between "$(from root/interrupted children victim)" 97 100
	between "$(from root/interrupted children main)" 97 100
}

@test "each recording reads the same here, with no copy of its programs" {
	for report in "$RESULTS"/*/*.report.txt; do
		diff <(rows <"$report") \
			<(prof report -f -i "${report%.report.txt}.data" -q -g none -t '|' -F sample,dso,sym | rows) || fail "$report"
	done
}

@test "annotate shows arm64 instructions, the same there and here" {
	instructions() {
		grep -E '^ +[0-9.]+ : +[0-9a-f]+: '
	}
	for who in root user; do
		contains "$(instructions <"$RESULTS/$who/annotate.txt")" "cmp "
		same "$(from "$who/flat" prof annotate -f --stdio burn | instructions)" "$(instructions <"$RESULTS/$who/annotate.txt")"
	done
}

@test "a module is named, whether it was loaded before the recording or during it" {
	for name in module late-module; do
		between "$(from "root/$name" figure overhead dso '[wp512]')" 60 100 || fail "$name"
		between "$(from "root/$name" self wp512_process_buffer)" 50 100 || fail "$name"
	done
	contains "$(cat "$RESULTS/root/late-module.top.txt")" wp512_process_buffer
}

@test "an archive holds a module's code" {
	contains "$(cat "$RESULTS/root/module.annotate.txt")" "stp "
	same "$(prof annotate -f -i "$RESULTS/root/module.data.archive" --stdio wp512_process_buffer)" \
		"$(cat "$RESULTS/root/module.annotate.txt")"
}

@test "a BPF program is named, whether it was loaded before the recording or during it" {
	for name in bpf early-bpf; do
		head -1 "$RESULTS/root/$name.report.txt" | grep -qE '\[k\] bpf_prog_[0-9a-f]{16}_divide_again_and_again$'
	done
}

@test "under Yama, the ptrace sampler unwinds a command" {
	between "$(children heavy -i "$RESULTS/user/fallback")" 65 85
	between "$(children main -i "$RESULTS/user/fallback")" 95 100
	contains "$(cat "$RESULTS/user/yama.txt")" ptrace_scope
}

@test "the ptrace sampler mends system calls, where the kernel keeps their first argument" {
	[[ ${ARM64_KERNEL-} ]] || skip "needs an older kernel, such as ARM64_KERNEL=linux-image-6.1.0-47-cloud-arm64"
	same "$(cat "$RESULTS/user/calls.txt")" ""
	between "$(nr_samples -i "$RESULTS/user/calls")" 20 100000
}

@test "system calls have arm64's numbers and flags, there and here" {
	cd "$RESULTS/root"
	same "$(jq -c 'map([.syscall, .calls, .errors]) | sort' sums.json)" '[["chdir",30,30],["getppid",300,0]]'
	contains "$(<trace.txt)" 'openat(dfd: AT_FDCWD, filename: ".", flags: O_RDONLY|O_DIRECTORY) = 3</results/root>'
	contains "$(<trace.txt)" 'syscall_999(arg0: 0x1, arg1: 0x2, arg2: 0x3, arg3: 0x4, arg4: 0x5, arg5: 0x6)'
	contains "$(<trace-attached.txt)" clock_nanosleep
	[[ $(prof trace -f -i calls.data -e clock_nanosleep | xargs) == *"rqtp: 0.030000000 s"*take_nap*main* ]]
}

@test "probes and latency count exactly, and the slow call is profiled" {
	cd "$RESULTS"
	contains "$(<root/uprobes.txt)" "leave by_condition by a conditional jump to another function are missed"
	same "$(sed 1d root/uprobes.txt | cut -d , -f 1 | xargs)" "60 51 60"
	for who in root user; do
		same "$(grep -oP '"calls": \K[0-9]+' "$who/latency.txt" | xargs)" "200 200"
		between "$(from "$who/slow" children wait_for_backend)" 90 100
	done
}

@test "heap profiles have exact sizes and whole stacks" {
	report=$(cat "$RESULTS"/root/heap-*.folded.txt)
	contains "$report" ";main;family;leak_calloc 2000"
	contains "$report" ";main;family;leak_mmap 1048576"
	lacks "$report" free_at_once
	same "$(grep -cE '(;main;stacks|;recurse_in_thread)(;recurse){101};leak_malloc 7777$' <<<"$report")" 2
}

@test "Python has its true callers, by BPF and at stops" {
	for who in root user; do
		between "$(from "$who/python" quality 'Python frames')" 98 100
		script_stacks -f -i "$RESULTS/$who/python.data" | sed 's/ ([^;]*)//g' >stacks
		all_under under_generator '<module>;kinds;generator'
		all_under under_coroutine ';kinds;run.*;coroutine'
		all_under under_thread '_bootstrap;[^;]*_bootstrap_inner;[^;]*run[^;]*'
	done
}

@test "Java has its true callers, through stubs and native code" {
	for who in root user; do
		between "$(from "$who/java" quality 'Java frames')" 98 100
		between "$(from "$who/java" quality 'whole stacks')" 95 100
		fold -i "$RESULTS/$who/java.data"
		has_no_wrong_stack
		has_stack 'JavaMain;.*;Parts.main;Parts.turn;Parts.calls_from_turn;Parts.left_from_calls;Parts.leaf_from_left'
		has_stack 'Parts.native_from_turn;.*Deflater.deflateBytesBytes;Java_java_util_zip_Deflater_deflateBytesBytes;'
		has_stack 'Parts.copy_from_turn;[a-z_]*arraycopy'
	done
}
