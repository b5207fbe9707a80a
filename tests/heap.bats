# Recording heap profiles. With an interval of 1 every allocation is a sample, so figures are exact.
# shellcheck disable=SC2154 # bats sets $stderr
load common

ALL=(--heap --heap-interval 1)
FAMILY='free_later=1 leak_aligned=4000 leak_calloc=2000 leak_malloc=1000 leak_mmap=1048576 leak_mremap=2097152 leak_realloc=3000'

# bytes VIEW PATTERN [OPTION...]: "FUNCTION=BYTES" for the functions that match, by name.
bytes() {
	local view=$1 pattern=$2
	shift 2
	prof report -f -q --heap "$view" --no-children -g none -t '|' -F period,sym "$@" |
		awk -F'|' -v pattern="$pattern" '{ sub(/^\[.\] /, "", $2) } $2 ~ pattern { print $2 "=" $1 + 0 }' | sort | xargs
}

# stacks_of FUNCTION: its folded stacks, outermost first.
stacks_of() {
	prof export -f -q --heap allocated --format folded -o - | grep -E ";$1 [0-9]+$"
}

library() {
	compgen -G "/usr/lib/*/$1"
}

# await_go COMMAND...: starts it, and lets it come as far as "ready". go lets it go on.
await_go() {
	mkfifo input
	start_job sh -c 'exec "$@" <input >output 2>errors' - "$@"
	exec 7>input
	eventually grep -qs ready output
}

go() {
	exec 7>&-
}

@test "each function of the malloc family and anonymous mmap are seen, with no root" {
	run as_user prof record "${ALL[@]}" "$BIN/heap" family
	same "$status" 0
	contains "$output" "--heap loads"
	contains "$output" "100% whole stacks"
	same "$(bytes live .)" "$FAMILY"
	same "$(bytes temporary free_)" free_at_once=5000
	same "$(bytes allocated 'free_|leak_mmap')" "free_at_once=5000 free_later=6001 leak_mmap=3145728"
	for perf in $(perfs); do
		contains "$("$perf" report -f --stdio -g none 2>&1)" leak_mmap
	done
}

@test "jemalloc and tcmalloc give the same figures, and their own mappings are not counted again" {
	jemalloc=$(library libjemalloc.so.2) && tcmalloc=$(library libtcmalloc_minimal.so.4) || skip "needs jemalloc and tcmalloc"
	g++ -std=c++17 -O2 -o new "$ROOT/tests/workloads/heap.cc"
	for allocator in '' "$jemalloc" "$tcmalloc"; do
		prof record -q "${ALL[@]}" sh -c "LD_PRELOAD=\$LD_PRELOAD:$allocator; $BIN/heap family && ./new"
		same "$(bytes live 'leak_|free_' -c heap)" "$FAMILY"
		same "$(bytes live 'new' -c new)" leak_new=9072
		same "$(bytes allocated 'new' -c new)" "leak_new=9072 new_and_delete=6072"
		between "$(figure period comm heap --heap live)" 3155729 3300000
	done
}

@test "a C program's plugin keeps its own operator new" {
	echo '#include <stdlib.h>
		static int calls;
		void *operator new(size_t size) { calls++; return malloc(size); }
		extern "C" int count() { int *volatile kept = new int; return calls; }' | g++ -O0 -shared -fPIC -o plugin.so -xc++ -
	same "$(prof record -q --heap /usr/bin/python3 -c 'import ctypes; print(ctypes.CDLL("./plugin.so").count())')" 1
}

@test "Rust's default allocator is seen" {
	needs rustc
	echo '#[inline(never)] fn leak() -> usize { Box::leak(vec![std::env::args().count() as u8; 123456].into_boxed_slice()).as_ptr() as usize }
		fn main() { println!("{}", leak()) }' >leak.rs
	rustc leak.rs
	prof record -q "${ALL[@]}" ./leak
	same "$(prof export -q --heap live --format folded -o - | grep -c 'leak::main;leak::leak;.* 123456$')" 1
}

@test "failures, errno and the program's descriptors are as without prof" {
	prof record -q "${ALL[@]}" "$BIN/heap" fail
	same "$(bytes allocated .)" free_at_once=5000
	same "$(prof record -q --heap ls /proc/self/fd)" "$(ls /proc/self/fd)"
	run -7 prof record -q --heap sh -c 'exit 7'
	same "$output" ""
}

@test "stacks are whole when they are deep, in a thread, or on a coroutine's own" {
	prof record -q "${ALL[@]}" "$BIN/heap" stacks 300
	same "$(stacks_of leak_malloc | grep -cE '(;main;stacks|;recurse_in_thread)(;recurse){301};leak_malloc 7777$')" 2
	contains "$(stacks_of leak_malloc)" ";on_other_stack;leak_malloc 8888"
	same "$(quality 'whole stacks')" 100.00
}

@test "blocks that other threads free are not leaks" {
	prof record -q "${ALL[@]}" "$BIN/heap" threads 5000
	same "$(bytes live 'exchange|leak_')" "exchange=6400 leak_malloc=4444"
	same "$(bytes allocated exchange)" exchange=2000000
}

@test "a fork starts with an empty heap, and an exec drops the old one, also without perf events" {
	for barrier in env "$BIN/no-perf-events"; do
		"$barrier" prof record -q "${ALL[@]}" "$BIN/heap" processes
		same "$(bytes live .)" "leak_in_child=20000 leak_in_parent=10000 leak_malloc=30000"
		same "$(bytes allocated hold_)" hold_until_exec=40000
		contains "$(stacks_of leak_in_child)" "heap;_start;"
	done
}

@test "Python's frames are there from its first allocation on, and in a forked child" {
	cat >leaks.py <<-END
		import os
		def inner(size): return bytes(size)
		def outer(size): return sorted([size], key=inner)
		outer(50_000_000)
		if not os.fork(): outer(70_000_000); os._exit(0)
		os.wait()
	END
	for barrier in env "$BIN/no-perf-events"; do
		as_user "$barrier" prof record -q --heap /usr/bin/python3 leaks.py
		same "$(stacks_of '.*' | grep -E ' [0-9]{8,}$' | sed 's/ (leaks.py)//')" "python3;<module>;outer;inner 120000066"
	done
}

@test "samples are scaled by their chance of being taken" {
	# There are 20,000, so the bounds lie 14 standard deviations away.
	prof record -q --heap --heap-interval 10000 "$BIN/heap" churn 210000
	between "$(figure period sym churn --heap allocated)" 189e6 231e6
	between "$(nr_samples)" 18000 22000
}

@test "one recording holds CPU time and the heap" {
	prof record -q "${ALL[@]}" -e cpu-clock sh -c "$BIN/heap family; $BIN/split 0.1"
	same "$(prof evlist | xargs)" "cpu-clock heap"
	same "$(bytes live . -c heap)" "$FAMILY"
	between "$(prof script -F comm,event -G | grep -c 'split.*cpu-clock')" 10 1000
}

@test "a killed program leaves its profile" {
	run -137 prof record -q "${ALL[@]}" "$BIN/heap" killed 4321
	same "$(bytes live .)" leak_malloc=4321
}

@test "the program runs on if prof is killed, and can start others" {
	await_go "$BIN/prof" record -q "${ALL[@]}" sh -c "AWAIT_INPUT=1 $BIN/heap churn 50000 && $BIN/heap family && echo all"
	kill -KILL "$job"
	go
	eventually grep -q all output
	same "$(<errors)" ""
}

@test "what is allocated during a pause is left out" {
	prof record -q "${ALL[@]}" -D -1 "$BIN/heap" family
	same "$(nr_samples)" 0
}

@test "each file of a series has what is still held, but has not allocated it" {
	for series in --switch-output "--switch-output --overwrite --max-size 1"; do
		rm -f input output perf.data*
		# shellcheck disable=SC2086 # there may be several
		await_go "$BIN/prof" record -q "${ALL[@]}" $series "$BIN/heap" holding
		kill -USR2 "$job"
		eventually compgen -G 'perf.data.2*'
		go
		wait "$job"
		files=(perf.data.2*)
		same "$(bytes live . -i "${files[0]}")" "leak_in_parent=10000 leak_mmap=1048576"
		same "$(bytes live . -i "${files[1]}")" "leak_malloc=1000 leak_mmap=1048576"
		lacks "$(bytes allocated . -i "${files[1]}") ." leak_mmap
	done
}

@test "the kernel's figure for resident memory is stored" {
	await_go "$BIN/prof" record -q --heap /usr/bin/python3 -c 'import sys; kept = b"x" * 50_000_000; print("ready", flush=True); sys.stdin.read()'
	is_stored() { prof script --show-heap-events 2>/dev/null | grep -qE 'resident anonymous=5[0-9]{7} '; }
	eventually is_stored
	go
	wait "$job"
}

@test "programs that cannot be seen into are refused, or named if the command starts them" {
	echo 'int main(void) {}' | gcc -static -o static -xc -
	refuses "it is linked statically" prof record --heap ./static
	printf '#!%s\n' "$PWD/static" >script
	chmod +x script
	refuses "it is linked statically" prof record --heap ./script
	refuses "it is set-user-ID" as_user prof record --heap su
	objcopy --add-section .go.buildinfo=script "$BIN/heap" go
	refuses "it is a Go program" prof record --heap ./go
	[[ ! -e perf.data ]]
	run -0 prof record -q --heap sh -c "./static; env -i $BIN/heap family"
	contains "$output" "could not see into static, heap"
	echo 'void *malloc(unsigned long size) { static char pool[9999], *at = pool; return (at += size) - size; }
		void free(void *block) {} int main(void) {}' | gcc -o own -xc -
	run -0 prof record -q --heap ./own
	contains "$output" "the mmap calls of own"
}

@test "options that do not go with --heap are refused" {
	refuses "--heap-interval needs --heap" prof record --heap-interval 1M true
	refuses "at most 1G" prof record --heap --heap-interval 2G true
	refuses "Give a command or -p" prof record --heap
	refuses "Give a command or -p" prof record --heap -a true
}

@test "the library is kept only where no one else can replace it" {
	needs_root
	mkdir -m 777 open
	install -d -o 65534 "$BATS_SUITE_TMPDIR/cache"
	run -0 as_user env XDG_CACHE_HOME="$BATS_SUITE_TMPDIR/cache" prof record --heap true
	contains "$output" "loads $BATS_SUITE_TMPDIR/cache/prof-65534/"
	chmod u+w "$BATS_SUITE_TMPDIR"/cache/*/*.so
	echo damaged | tee "$BATS_SUITE_TMPDIR"/cache/*/*.so
	same "$(as_user env XDG_CACHE_HOME="$BATS_SUITE_TMPDIR/cache" prof record -q --heap true 2>&1)" ""
	run -0 as_user env XDG_CACHE_HOME="$PWD/open" prof record --heap true
	lacks "$output" "$PWD"
}

# attached COMMAND...: records all that it does after it has said "ready".
attached() {
	rm -f input output perf.data
	await_go env AWAIT_INPUT=1 "$@"
	start_job "$BIN/prof" record -q "${ALL[@]}" -p "$job" 2>notices 7>&-
	is_attached() { prof script --show-heap-events 2>/dev/null | grep -q resident; }
	eventually is_attached
	go
	wait "$job"
}

@test "root attaches to a running program through probes, also to a static one, and says what that costs" {
	needs_bpf
	gcc -O2 -static -pthread -D_GNU_SOURCE -o static "$ROOT/tests/workloads/heap.c"
	for program in "$BIN/heap" ./static; do
		attached "$program" family
		same "$(bytes live .)" "$FAMILY"
		same "$(bytes temporary free_)" free_at_once=5000
		contains "$(stacks_of leak_calloc)" ";main;family;leak_calloc 2000"
	done
	contains "$(<notices)" "traps each call of the allocator"
}

@test "probes follow tcmalloc's threads, and read Python's frames" {
	needs_bpf
	tcmalloc=$(library libtcmalloc_minimal.so.4) || skip "needs jemalloc and tcmalloc"
	attached LD_PRELOAD="$tcmalloc" "$BIN/heap" threads 200
	same "$(bytes live 'exchange|leak_')" "exchange=6400 leak_malloc=4444"
	attached /usr/bin/python3 -c $'import sys\ndef inner(): return bytes(5_000_000)\nprint("ready", flush=True); sys.stdin.read(); inner()'
	same "$(bytes allocated '^inner')" inner=5000033
}

@test "an ordinary user is told that attaching needs root" {
	start_threads 1
	refuses "Those need root" as_user prof record --heap -p "$pid"
}

@test "once prof has gone, another user who takes its socket's name gets nothing" {
	needs_root
	variables=$(prof record -q --heap sh -c 'env | grep -E "^(PROF_HEAP|LD_PRELOAD)="')
	cat >listen.py <<-END
		import socket, sys
		letters = sys.argv[1].partition("PROF_HEAP=")[2][:16]
		name = int.from_bytes(bytes.fromhex("".join(f"{ord(letter) - 97:x}" for letter in letters)), sys.byteorder)
		server = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
		server.bind(f"\0prof-heap-{str(name)[::-1]}")
		server.listen()
		print("ready", flush=True)
		print("got", len(server.accept()[0].recv(999)))
	END
	await_go "${AS_USER[@]}" /usr/bin/python3 listen.py "$variables"
	# shellcheck disable=SC2086 # there are two
	env $variables "$BIN/heap" family
	wait "$job"
	contains "$(<output)" "got 0"
}
