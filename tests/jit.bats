load common

write_script() {
	echo 'function crunch(n) { let x = 1; for (let i = 0; i < n; i++) x = (x * 31 + i) % 1000003; return x; }
		for (let i = 0; i < 600; i++) crunch(100000);
		console.log(process.pid);' >hot.js
}

# share COLUMN PATTERN: the largest figure among the functions that match.
share() {
	prof report -f -q -g none -t '|' -F "$1,sym" | grep -E "$2" | sort -rn | awk -F'|' 'NR == 1 { print $1 + 0 }'
}

@test "a map that the user asked for is read, and stays" {
	needs node
	write_script
	pid=$(prof record -q -e cpu-clock:u -- node --perf-basic-prof hot.js)
	rm "/tmp/perf-$pid.map"
	between "$(share overhead '\] crunch$')" 25 100
	prof report -q --frames native -s sym >out
	between "$(awk '/:.crunch / { sum += $1 } END { print sum }' out)" 25 100
}

@test "a jitdump gives code and lines, also once it is gone" {
	needs node
	write_script
	prof record -q --no-jit -e cpu-clock:u -- node --perf-prof hot.js
	rm jit-*.dump
	between "$(figure overhead srcfile hot.js)" 20 100
	contains "$(prof annotate --stdio --percent-limit 20 2>&1)" mul
}

@test ".NET's methods are named, precompiled ones too, and nothing is left behind" {
	export DOTNET_ROOT=$ROOT/build/dotnet/lib/dotnet DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1
	[[ -x $DOTNET_ROOT/dotnet ]] || skip "needs the .NET that \`make setup test\` gets with micromamba"
	needs mcs
	mcs -optimize -out:Hot.dll "$ROOT/tests/workloads/Hot.cs"
	version=$(ls "$DOTNET_ROOT/shared/Microsoft.NETCore.App")
	printf '{"runtimeOptions":{"framework":{"name":"Microsoft.NETCore.App","version":"%s"}}}' "$version" >Hot.runtimeconfig.json
	pid=$(prof record -q -g -e cpu-clock:u -- "$DOTNET_ROOT/dotnet" Hot.dll)
	between "$pid" 2 1e9
	same "$(find /tmp -maxdepth 1 -name "*-$pid.*")" ""
	between "$(share overhead_children 'Hot::Main')" 50 100
	between "$(share overhead_children 'PreJIT')" 1 100
	between "$(quality 'whole stacks')" 97 100
}

@test "a jitdump names the code of a .dll, and goes if prof asked for it" {
	needs_x86
	cp "$BIN/generated" dotnet
	dump=$(prof record -q -e cpu-clock:u ./dotnet precompiled)
	[[ $dump == /tmp/jit-* && ! -e $dump ]]
	between "$(self 'made up')" 80 100
	rm "$(DOTNET_PerfMapEnabled=2 prof record -q ./dotnet precompiled)"
	prof record -q --no-jit -e cpu-clock:u ./dotnet precompiled
	contains "$(prof report --quality)" "library.dll, generated code with no map"
}

# Records a program that runs generated code, with /tmp to itself.
record_generated() {
	cp "$BIN/prof" "$BIN/generated" .
	unshare -m sh -c "mount -t tmpfs none /tmp && ./prof record -q -e cpu-clock:u -- $1"
}

@test "a map as people write it, from inside a container" {
	needs_root
	needs_x86
	for line in '%lx %x made up\n' '0x%lx 0x%x made up\r\n' '\n\n%lX\t%X  made up  '; do
		export LINE=${line@E}.
		record_generated "unshare -pf ./generated own"
		between "$(self 'made up')" 80 100
	done
}

@test "an address that a map names twice has each name for its time" {
	needs_root
	needs_x86
	LINE=$'%lx %x first\n.' record_generated "./generated twice"
	between "$(self first)" 15 55
	between "$(self second)" 45 85
}

@test "the files of processes that have ended are let go" {
	needs_root
	needs_x86
	# shellcheck disable=SC2016 # the recorded shell expands it
	echo './generated own; for _ in $(seq 200); do ls -l /proc/$PPID/fd | grep -q "> /tmp\(/perf-.*\)\?$" || exit 0; sleep 0.1; done; exit 1' >watch
	LINE='%lx %x made up.' record_generated "sh watch"
	between "$(self 'made up')" 50 100
}

@test "a map that is a link, or another user's, is not believed" {
	needs_root
	needs_x86
	for how in link foreign; do
		LINE='%lx %x made up.' record_generated "./generated $how"
		same "$(self 'made up')" 0
		between "$(figure period comm generated)" 2e8 4e8
	done
	# No runtime that prof knows made this code, so no runtime's flags will help.
	contains "$(prof report --quality)" "with no map: have its runtime write /tmp/perf-PID.map"
}

@test "top names generated code too" {
	needs node
	write_script
	prof top --stdio -d 60 --no-jit -e cpu-clock:u -- node --perf-basic-prof hot.js >out
	rm "/tmp/perf-$(grep -xE '[0-9]+' out).map"
	between "$(awk '/crunch/ { sum += $1 } END { print sum }' out)" 25 100
}

@test "the reader of a pipe names code that is generated as it reads" {
	needs node
	write_script
	prof record -q -o - --no-jit -e cpu-clock:u -- node --perf-basic-prof hot.js 2>pid | prof report -i - -q -s sym >out
	rm "/tmp/perf-$(<pid).map"
	between "$(awk '/crunch/ { sum += $1 } END { print sum }' out)" 25 100
}
