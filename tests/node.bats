# JavaScript's frames, which are read from outside. jit.bats has the files that node's flags make.
load common
load script-stacks

FRAMES=$ROOT/tests/workloads/frames.js
NEWEST=$ROOT/build/nodes/26/bin/node

# The system's, and those from `make setup test`.
nodes() {
	command -v node
	compgen -G "$ROOT/build/nodes/*/bin/node" || true
}

newest_node() {
	nodes | tail -1
}

needs_node() {
	needs node
	needs_x86
	needs_bpf
}

# record_stacks OPTION... -- COMMAND...: leaves the script stacks, without files, in `stacks`.
record_stacks() {
	prof record -q -g -e cpu-clock "$@"
	script_stacks | sed 's/ ([^;]*)//g' >stacks
}

line_of() {
	grep -n "$1" "$FRAMES" | cut -d: -f1
}

# share_of_rows PATTERN KEYS: among the samples in burn() and step().
share_of_rows() {
	prof report -q -g none --no-children --frames script -S burn,step --percentage relative -t '|' -F "overhead,$2" |
		awk -v pattern="$1" '$0 ~ pattern { sum += $1 } END { print sum + 0 }'
}

@test "the oldest and the newest node are here" {
	[[ -x $NEWEST ]] || skip "needs the nodes that \`make setup test\` gets with micromamba"
	same "$("$ROOT/build/nodes/18/bin/node" -p 'parseInt(process.versions.node)') $("$NEWEST" -p 'parseInt(process.versions.node)')" "18 26"
}

@test "generators, callbacks, classes and inlined functions have their true callers, lines and tiers" {
	needs_node
	for node in $(nodes); do
		record_stacks -- "$node" "$FRAMES" kinds
		all_under underGenerator ';kinds;generator'
		all_under underAsync ';resumed'
		for leaf in underSort underJson Größe测试 holder.inferred crowded; do
			all_under "$leaf" ';kinds'
			between "$(samples ";$leaf;burn")" 4e7 1.3e8
		done
		sed -i '/;compileForInternalLoader;.*RegExp/d' stacks # node's own modules match some too
		all_under '.RegExp.' ';kinds;matching'
		all_under step ';burn'
		between "$(share_of_rows "frames.js:($(line_of 'the hot loop')|$(line_of 'the inlined line'))\$" srcline)" 80 100
		between "$(share_of_rows 'step *[|]inlined' sym,tier)" 30 100
		same "$(prof report -q -g none -s sym | grep -c '\] burn$')" 1
		between "$(quality 'whole stacks')" 95 100

		prof export --format folded -o - 2>/dev/null >stacks
		all_under underJson ';kinds;.*Json.*'
		contains "$(prof script -F ip,sym,srcline | grep -A1 crowded)" "up.js:1"
	done
	prof export --format firefox -o profile.json
	same "$(jq -c '[.threads[] | .stringArray as $names | .funcTable | [.name, .isJS] | transpose[] |
		[$names[.[0]], .[1]] | select(.[0] == "burn" or .[0] == "node::Start")] | unique' profile.json)" '[["burn",true],["node::Start",false]]'
}

@test "interpreted and baseline code has its lines, with or without -g" {
	needs_node
	hot="frames.js:($(line_of 'the hot loop')|$(line_of 'the inlined line'))"
	for node in $(nodes | tail -2); do
		prof record -q -g -e cpu-clock -- "$node" --jitless "$FRAMES" busy 2>/dev/null
		between "$(share_of_rows "$hot *[|]interpreted" srcline,tier)" 50 100
		between "$(figure period sym step)" 5e6 1.2e8
		flags=(--no-opt --always-sparkplug)
		[[ $("$node" -v) == v18.* ]] || flags+=(--no-maglev)
		prof record -q -e cpu-clock -- "$node" "${flags[@]}" "$FRAMES" busy
		between "$(share_of_rows "$hot *[|]baseline" srcline,tier)" 50 100
	done
}

@test "a recursion 3,000 deep is whole" {
	needs_node
	record_stacks -- "$(newest_node)" "$FRAMES" deep
	between "$(awk '/dive;burn/ { all += $NF; if (/;deep;/ && gsub(/;dive/, "&") == 3001) whole += $NF }
		END { print 100 * whole / all }' stacks)" 99 100
}

@test "a function that is moved or freed keeps its name and line, and lends them to no other" {
	needs_node
	record_stacks -- "$(newest_node)" --expose-gc --stress-compaction "$FRAMES" fleeting
	between "$(grep -oP ';outer(\d+);inner\1;burn' stacks | sort -u | wc -l)" 55 60
	same "$(grep -P ';inner\d' stacks | grep -vP ';outer(\d+);inner\1[; ]')" ""
	same "$(prof script -F ip,sym,srcline | awk -F'inner|made|.js:' '/inner[0-9]/ { number = $2 + 0; getline; print $2 == number && ($3 == number + 1 || $3 == 0) }' | sort -u)" 1
}

@test "the lines of a long module are counted in characters" {
	needs_node
	{
		printf '// \xf0\x9f\x90\xa2 größe größe größe\r\n%.0s' {1..3000}
		echo 'function late() { while (process.cpuUsage().user < 3e5); }'
		echo 'late();'
	} >'long one.mjs'
	prof record -q -g -e cpu-clock -- node 'long one.mjs'
	contains "$(prof report -q -g none --full-source-path -S late -F srcline)" "$PWD/long one.mjs:3001"
}

@test "WebAssembly has the names that node's own map gives it" {
	needs_node
	for node in $(nodes | tail -2); do
		record_stacks -- "$node" "$ROOT/tests/workloads/wasm.js" 0.4
		all_under JS:spin-2-turbofan ';main;(.*;)?JS:outer-1-[a-z]*'
		all_under 'JS:wasm-function.3.-3-turbofan' ';main;(.*;)?JS:outer-1-[a-z]*'
	done
}

@test "workers and forks behind a wrapper make one row, and the program sees no change" {
	needs_node
	prof record -q -g -e cpu-clock -- sh -c "node $FRAMES workers"
	same "$(prof report -q -g none -s sym | grep -c ' inWorker$')" 1
	same "$(prof report -q -g none -s tid,sym | grep -c ' inWorker$')" 2
	look=(node -p 'JSON.stringify([process.execArgv, process.env.NODE_OPTIONS])')
	same "$(prof record -q --jit -- "${look[@]}")" "$("${look[@]}")"
	same "$(echo isolate*)" 'isolate*'
}

@test "a running node is read with -p, -a and top" {
	needs_node
	start node "$FRAMES" forever >ready
	eventually test -s ready
	prof record -q -g -e cpu-clock -p "$pid" -- "$BIN/await-cpu" "$pid" 0.2
	between "$(children forever)" 70 100
	prof record -q -g -e cpu-clock -a -- "$BIN/await-cpu" "$pid" 0.3
	between "$(children forever --pid "$pid" --percentage relative)" 50 100
	prof top --stdio -d 60 -e cpu-clock -p "$pid" -- "$BIN/await-cpu" "$pid" 0.2 >out
	between "$(awk '/\] (burn|step)$/ { sum += $1 } END { print sum }' out)" 60 100
}

@test "an ordinary user's node has its frames, on and off the CPU" {
	needs node
	needs_x86
	needs_paranoia
	install -m 644 "$FRAMES" .
	as_user prof record -q -g -e cpu-clock --off-cpu -- node frames.js busyAndWaiting
	script_stacks -f | sed 's/ ([^;]*)//g' >stacks
	all_under burn ';busyAndWaiting'
	script_stacks -f --wall | sed 's/ ([^;]*)//g' >stacks
	between "$(samples ';busyAndWaiting;waiting')" 2.5e8 1e12
}

@test "of a version that prof does not know, it says so and names node's flag" {
	needs_node
	cat >future.c <<-'END'
		#include <string.h>
		#include <sys/mman.h>
		#include <time.h>
		int v8dbg_SmiTag;
		__asm__(".text; .skip 9000000");
		int main(void)
		{
			void *code = mmap(0, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

			memcpy(code, "\x48\xff\xcf\x75\xfb\xc3", 6); /* counts its argument down */
			while (clock() < CLOCKS_PER_SEC / 10)
				((void (*)(long))code)(1000000);
		}
	END
	cc -rdynamic -o future future.c
	run -0 prof record -e cpu-clock ./future
	contains "$output" "prof does not know this version"
	contains "$output" "start node with --perf-basic-prof"
}
