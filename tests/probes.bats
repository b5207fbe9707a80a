# Events on functions, lines and USDT probes, and `prof probe`. Each event takes the kernel some 60 ms to close.
load common

WORKLOADS=$ROOT/tests/workloads

needs_uprobes() {
	needs_root
	[[ -d /sys/bus/event_source/devices/uprobe ]] || skip "needs uprobes"
}

# counts EVENTS [OPTION...] COMMAND...: on one line. The command's output goes to `printed`, and prof's to `said`.
counts() {
	"${PREFIX[@]}" prof stat -x '|' -o counts.csv -e "$@" >printed 2>said || fail "$(<said)" || return
	counted
}

counted() {
	awk -F '|' '/^[0-9]/ { print $1 }' counts.csv | xargs
}

# line_with TEXT: its number in probed.c.
line_with() {
	grep -n "$1" "$WORKLOADS/probed.c" | cut -d : -f 1
}

# The kernel's definitions of probes in this test's files.
definitions() {
	with_tracefs grep -F "$PWD/" /sys/kernel/tracing/uprobe_events || true
}

has_no_definitions() {
	[[ -z $(definitions) ]]
}

# start_waiting COMMAND...: `probed N wait`, which goes on after `echo >&4`.
start_waiting() {
	mkfifo input
	exec 4<>input
	start sh -c 'exec "$@" <input >ready' - "$@"
	eventually test -s ready
}

# count_attached EVENTS PID: starts counting, and returns once that has begun.
count_attached() {
	mkfifo -m 666 control acknowledged
	start_job "${PREFIX[@]}" prof stat -x '|' -o counts.csv -D -1 --control fifo:control,acknowledged -e "$1" -p "$2"
	echo enable >control
	read -r <acknowledged
}

@test "entries and returns count exactly, through tail jumps, tables and cold parts, in threads and children" {
	needs_uprobes
	same "$(counts uprobe:leaf,uprobe:locked,uretprobe:tail,uprobe:by_pointer%return,uretprobe:with_cold_part,uretprobe:recurse "$BIN/probed" 100)" \
		"525 300 300 300 300 1500"
	needs_x86
	same "$(counts uretprobe:by_condition,uretprobe:by_table "$BIN/probed" 100)" "300 309"
}

@test "a parent keeps its probes when its children end" {
	needs_uprobes
	PREFIX=(taskset -c 0)
	same "$(counts "uprobe:$BIN/probed:tail" sh -c "$BIN/probed 100; :")" 300
}

@test "a line fires in each copy of its code, and says where the next code is" {
	needs_uprobes
	inlined=$(line_with 'the inlined line')
	gcc -O0 -g -pthread -o plain "$WORKLOADS/probed.c"
	for program in "$BIN/probed" ./plain; do
		same "$(counts "uprobe:probed.c:$inlined,uprobe:workloads/probed.c:$(line_with 'every fourth')" "$program" 100)" "375 75"
	done
	refuses "The next line that has code is" prof stat -e uprobe:probed.c:2 "$BIN/probed"
	refuses "names the source file robed.c" prof stat -e "uprobe:$BIN/probed:robed.c:$inlined" true
	refuses "is inlined wherever" prof stat -e uprobe:always_inlined "$BIN/probed"
}

@test "a USDT probe has its semaphore raised, and its arguments as fields" {
	needs_uprobes
	# shellcheck disable=SC2016 # prof reads it
	prof record -q -e sdt_probed:turn -e 'usdt:turn text=+0($arg2):string' "$BIN/probed" 3
	same "$(prof script -F trace | cut -d ')' -f 2 | sed -E 's/ arg2=[0-9]+//' | sort | uniq -c | xargs)" \
		"3 arg1=-1 arg3=7 3 arg1=-2 arg3=7 3 arg1=0 arg3=7 9 text=some text"
}

@test "a semaphore that the kernel cannot raise is explained, and both remedies work" {
	needs_uprobes
	needs mold
	gcc -O2 -pthread -fuse-ld=mold "$WORKLOADS/probed.c" -o packed
	gcc -O2 -pthread -fuse-ld=mold -Wl,-z,separate-loadable-segments "$WORKLOADS/probed.c" -o apart
	counts usdt:turn ./packed 5
	contains "$(<said)" separate-loadable-segments
	same "$(counts usdt:turn ./apart 5)" 15
	same "$(<said)" ""
	start_waiting ./packed 5 wait
	count_attached usdt:turn "$pid"
	echo >&4
	wait "$job"
	same "$(counted)" 15
}

@test "prof list shows a file's USDT probes, to anyone" {
	same "$(as_user prof list --raw-dump "$BIN/probed")" usdt:probed:turn
	contains "$(prof list sdt "$BIN/probed")" "3 arguments"
	start_waiting "$BIN/probed" 0 wait
	contains "$(prof list -j -p "$pid" | jq -r '.[].EventName')" usdt:probed:turn
	refuses "no USDT probes" prof list sdt "$BIN/split"
	refuses "or give -p" prof list sdt
}

@test "samples have whole stacks, at an entry and at a return, and arguments can be filtered" {
	needs_uprobes
	# shellcheck disable=SC2016 # prof reads it
	prof record -q -g -e 'uprobe:recurse depth=$arg1:s64' --filter 'depth == 0' -e 'uprobe:recurse%return value=$retval' --filter 'value == 1' \
		"$BIN/probed" 10
	same "$(prof script -F event,ip,sym --no-inline | awk '/ recurse$/ { depth++ } / work$/ { print depth; depth = 0 }' | sort | uniq -c | xargs)" \
		"30 4 30 5"
}

@test "top and trace take probes" {
	needs_uprobes
	# shellcheck disable=SC2016 # prof reads it
	same "$(prof trace -e 'uprobe:tail n=$arg1:s64' "$BIN/probed" 2 2>&1 | grep -c 'uprobe:tail(.* n=1$')" 3
	contains "$(prof top --stdio -d 60 -e uprobe:by_table "$BIN/probed" 50)" "100.00%"
}

@test "C++ names as people write them, and exceptions pass through return events" {
	needs_uprobes
	g++ -O2 -g -o shop "$WORKLOADS/probed.cc"
	same "$(counts 'uprobe:Cart::add,uprobe:shop::Cart<long, 9>::add,uprobe:price(const char *, unsigned long),uprobe:Cart::operator<' \
		-e 'uprobe:label(const std::string &),uretprobe:shop::check,uretprobe:attempt' ./shop)" "60 40 7 20 20 16 20"
	same "$(<printed)" "caught 4"
}

@test "Rust's names as people write them, and panics pass through return events" {
	needs_uprobes
	rustc -O -o shop "$WORKLOADS/probed.rs"
	same "$(counts 'uprobe:Cart::add,uprobe:Cart::price,uprobe:probed::shop::check,uretprobe:shop::check' ./shop)" "20 20 40 36"
	same "$(<printed)" "caught 4"
}

@test "a stripped Go program counts each call once as its stacks grow, and survives return events" {
	needs_uprobes
	go build -ldflags '-s -w' -o shop "$WORKLOADS/probed.go"
	same "$(counts 'uprobe:main.(*Cart).Add,uretprobe:Cart.Add' ./shop)" "800 800"
	same "$(<printed)" "done"
}

@test "a stripped library goes by its dynamic symbols, with its cold parts, in a container too" {
	needs_uprobes
	mkdir 'my root'
	gcc -O2 -s -shared -fPIC -fno-semantic-interposition -Dstatic= -Dmain=run -o 'my root/libshop.so' "$WORKLOADS/probed.c"
	gcc -xc -o shop - -L 'my root' -lshop -Wl,-rpath,"$PWD/mounted" <<<'int run(int, char **); int main(int c, char **v) { return run(c, v); }'
	same "$(LD_LIBRARY_PATH='my root' counts uretprobe:with_cold_part ./shop 100)" 300

	mkdir mounted
	start_waiting unshare -m sh -c 'mount -t tmpfs none mounted && cp my*/* mounted && exec ./shop 100 wait'
	count_attached "uprobe:tail,uprobe:libshop:locked,usdt:$PWD/mounted/libshop.so:probed:turn" "$pid"
	echo >&4
	wait "$job"
	same "$(counted)" "300 300 300"
}

@test "an indirect function is probed in the version that runs, not in its resolver" {
	needs_uprobes
	needs_x86
	gcc -xc -fno-builtin -o finder - <<<$'#include <string.h>\nchar *found; int main(void) { for (int i = 0; i < 50; i++) found = strrchr("ab", i); }'
	between "$(counts uprobe:strrchr ./finder)" 50 52
}

@test "wildcards make an event for each name, and terms apply" {
	needs_uprobes
	prof record -q -e "uprobe:$BIN/probed:l*/period=100/" taskset -c 0 "$BIN/probed" 100
	same "$(prof evlist -F | grep uprobe | sort | xargs)" "uprobe:leaf: sample_period=100 uprobe:locked: sample_period=100"
}

@test "nothing is left of a probe, at the end or after kill -9" {
	needs_uprobes
	cp "$BIN/probed" .
	prof stat -e uprobe:leaf ./probed 1 2>/dev/null
	has_no_definitions

	start_waiting ./probed 100 wait
	mkfifo control acknowledged
	start setsid prof stat -D -1 --control fifo:control,acknowledged -e "uprobe:./probed:leaf" -a
	echo enable >control
	read -r <acknowledged
	contains "$(definitions)" prof_temporary
	kill -KILL -- "-$pid"
	eventually has_no_definitions
}

@test "a definition that has lost its cleaner too goes with the next run, and one in use stays" {
	needs_uprobes
	cp "$BIN/probed" .
	with_tracefs sh -c "echo 'p:prof_temporary_00000001/probe0 $PWD/probed:0x1000' >>/sys/kernel/tracing/uprobe_events"
	prof stat -e uprobe:./probed:leaf sh -c 'prof stat -e uprobe:./probed:tail true && ./probed 100' 2>said
	has_no_definitions
	grep -q ' 525 .*leaf' said
}

@test "prof probe adds, lists and removes probes under perf's names, which perf can count" {
	needs_uprobes
	name=app$$
	cp "$BIN/probed" "$name"
	prof probe -q -x "./$name" --add tail%return --add "probed.c:$(line_with 'every fourth')" --add "probe_$name:mine=sdt_probed:turn"
	prof probe -q -x "$name" leaf 'n=%di'
	run prof probe -x "$name" --add locked --add leaf
	refused=$output
	listed=$(prof probe -l "probe_$name:*")
	by_perf=$(with_tracefs perf stat -a -x , -e "probe_$name:leaf" "./$name" 100 2>&1)
	by_prof=$(counts "probe_$name:*" "./$name" 100)
	prof probe -q --del "probe_$name:*"

	has_no_definitions
	contains "$refused" "exists already"
	same "$(awk '{ print $1 }' <<<"$listed" | xargs)" \
		"probe_$name:tail__return probe_$name:work_L$(line_with 'every fourth') probe_$name:mine probe_$name:leaf"
	contains "$listed" "(on tail%return in $PWD/$name"
	contains "$by_perf" "525,,probe_$name:leaf"
	same "$by_prof" "525 300 300 75"
	refuses "there is no probe" prof probe -d "probe_$name:leaf"
}

@test "prof probe -F lists functions, for anyone" {
	same "$(as_user prof probe -x "$BIN/probed" -F 'by_* & !*condition' | xargs)" "by_pointer by_table"
	prof probe -x libc --funcs | grep -qx malloc
}

@test "mem:NAME counts a function's calls and a variable's writes without root, launched and attached" {
	needs_x86
	PREFIX=("${AS_USER[@]}")
	same "$(counts mem:leaf:x,mem:watched:w,mem:libc:fork,mem:probed:tail:x:u "$BIN/probed" 100)" "525 300 5 300"
	as_user prof record -q -e mem:by_pointer:x "$BIN/probed" 10
	same "$(figure sample sym by_pointer)" 30

	start_waiting "${AS_USER[@]}" "$BIN/probed" 100 wait
	count_attached mem:tail:x "$pid"
	echo >&4
	wait "$job"
	same "$(counted)" 300
	refuses "no global or static variable" prof stat -e mem:leaf:w "$BIN/probed"
}

@test "a probe that cannot be set says why" {
	needs_uprobes
	refuses "Probes need root" as_user prof stat -e uprobe:leaf "$BIN/probed"
	refuses "Probes need root" as_user prof probe -x "$BIN/probed" leaf
	refuses "Did you mean 'leaf'" prof stat -e uprobe:lef "$BIN/probed"
	refuses "Did you mean 'turn'" prof stat -e usdt:probed:trun "$BIN/probed"
	refuses "no program to look in" prof stat -a -e uprobe:leaf
	refuses "no program or library 'nothing'" prof stat -e uprobe:nothing:leaf true
	refuses "is no ELF file" prof stat -e uprobe:/etc/passwd:leaf true
	refuses "no instruction starts at" prof stat -e uprobe:leaf+1 "$BIN/probed"
	refuses "does not look up variables" prof probe -x "$BIN/probed" leaf nothing
	refuses "add %return" prof probe -x "$BIN/probed" leaf "\$retval"
	refuses "cannot name an event" prof probe -x "$BIN/probed" 1st=leaf
	refuses "is missing" prof stat -e uprobe: true
}
