# How the views show scripts' frames, on recordings whose every stack is known.
load common
load forge
load terminal

# An address in each forged object. The last two are in no map.
declare -gA NATIVE=([python3]=0x1010 [libc]=0x2010 [libpython]=0x3010 [extension]=0x4010 [host]=0x5010
	[trampoline]=0x6010 [kernel]=0xffffffff81000000 [garbage]=0x9999)
PYTHON=2 JAVA=1 FAILURE=0xffffff
USER_CONTEXT=-512 KERNEL_CONTEXT=-128

# script_address FUNCTION LINE
script_address() {
	echo $((0x5c5c << 48 | ${LANGUAGE_NUMBER:-$PYTHON} << 44 | $1 << 20 | $2))
}

# address FRAME: the name of a native object, or FUNCTION:LINE.
address() {
	if [[ $1 == *:* ]]; then script_address "${1%:*}" "${1#*:}"; else echo "${NATIVE[$1]}"; fi
}

# define FUNCTION NAME FILE FIRST_LINE
define() {
	{
		le 4 7 7 && le 8 "$(script_address "$1" 0)" $((1 << 20)) "$4" 0 ${#3} 0 && le 4 1 2
		forge_name "[${LANGUAGE_NAME:-python}] $3:$2"
	} | forge_record 10
}

# begin [FIELDS]: a process with the objects of $NATIVE, whose samples have periods.
begin() {
	local name start=0
	forge_start $((0x100 | ${1:-0})) && forge_comm app
	for name in /bin/python3 /lib/libc.so.6 /lib/libpython3.so /lib/extension.so /bin/host //anon; do
		forge_map $name $((start += 0x1000))
	done
}

begin_stacks() {
	begin 0x20
}

# stack PERIOD FRAME...: a sample with a whole stack, innermost first.
stack() {
	local period=$1 chain=("$USER_CONTEXT") mode=2 frame
	shift
	[[ $1 != kernel ]] || chain=("$KERNEL_CONTEXT") mode=1
	for frame; do
		chain+=("$(address "$frame")")
		[[ $frame != kernel ]] || chain+=("$USER_CONTEXT")
	done
	IP=${chain[1]} MISC=$((mode | ${STATE:-1} << 9)) forge_sample "$period" ${#chain[@]} "${chain[@]}"
}

# flat PERIOD OBJECT FRAME: a sample with no stack, and a trailer.
flat() {
	IP=${NATIVE[$2]} MISC=$((2 | 7 << 9)) forge_sample "$1" "${NATIVE[libpython]}" "$(address "$3")"
}

START_UP=(libpython libpython python3 libc python3)

define_app() {
	define 0 '<module>' "$1/app.py" 1 && define 1 work "$1/app.py" 3 && define 2 callback "$1/app.py" 9
}

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	export STACKS=$PWD/stacks.data FLAT=$PWD/flat.data SOURCE=$PWD/app.py
	printf '%s\n' 'import extension' '' 'def work():' '    total = 0' '    for i in range(9):' \
		'        total += i' '    extension.sort(callback)' '' 'def callback():' '    return 1' 'work()' >app.py
	touch -d '1 hour ago' app.py
	{
		begin_stacks && define_app "$PWD"
		stack 30 libpython libpython 1:6 0:11 "${START_UP[@]}"
		stack 10 libpython 1:5 0:11 "${START_UP[@]}"
		stack 20 libpython extension libpython libpython 1:7 0:11 "${START_UP[@]}"
		stack 15 libpython 2:10 libpython extension libpython 1:7 0:11 "${START_UP[@]}"
		stack 5 kernel libc libpython 0:1 "${START_UP[@]}"
		stack 20 "${START_UP[@]}"
	} >stacks.data
	{
		begin && define_app "$PWD"
		flat 50 libpython 1:6 && flat 20 libpython 1:5 && flat 20 extension 1:7
		IP=${NATIVE[libpython]} forge_sample 10
	} >flat.data
}

# A line for each sample: its frames from the inside out, by function or else by object.
shown() {
	prof script -j "$@" | jq -r '[.stack[] | .sym // (.dso | sub(".*/"; "") | sub("[.].*"; ""))] | join(" ")'
}

self_in() {
	figure overhead dso "$@"
}

@test "the interpreter and the start-up are folded, and the rest keeps its order" {
	same "$(shown -i "$STACKS")" "work <module>
work <module>
extension work <module>
callback extension work <module>
[unknown] libc <module>
libpython3 libpython3 python3 libc python3"
	same "$(shown -i "$STACKS" --max-stack 2 | sed -n 4p)" "callback extension"
	same "$(children work -i "$STACKS") $(children '<module>' -i "$STACKS")" "75 80"
}

@test "--frames chooses script, native or all" {
	same "$(shown -i "$STACKS" --frames script | sed -n '4,6p')" "callback work <module>
<module>
[no script frame]"
	same "$(shown -i "$STACKS" --frames native | sed -n 4p)" \
		"libpython3 libpython3 extension libpython3 libpython3 libpython3 python3 libc python3"
	same "$(shown -i "$STACKS" --frames all | sed -n 2p)" "libpython3 work <module> libpython3 libpython3 python3 libc python3"
	refuses "Did you mean 'script'?" prof report -i "$STACKS" --frames scrip
}

@test "Self is the same in flat views and in those with stacks" {
	for view in --no-children --children '--focus=.' '--max-stack=1'; do
		same "$(self work -i "$STACKS" "$view") $(self_in extension.so -i "$STACKS" "$view")" "40 20"
		same "$(self work -i "$STACKS" "$view" --frames script)" 60
		same "$(self '[no script frame]' -i "$STACKS" "$view" --frames script)" 20
		same "$(self_in libpython3.so -i "$STACKS" "$view" --frames native)" 95
		same "$(self_in libpython3.so -i "$STACKS" "$view" --frames all)" 95
	done
	same "$(shown -i "$STACKS" -G | xargs)" "work work extension callback [unknown] libpython3"
}

@test "a recording without stacks has the innermost function, and still no stacks" {
	same "$(self work -i "$FLAT") $(self_in extension.so -i "$FLAT") $(self_in libpython3.so -i "$FLAT")" "70 20 10"
	same "$(self work -i "$FLAT" --frames script)" 90
	same "$(self_in libpython3.so -i "$FLAT" --frames all) $(self_in libpython3.so -i "$FLAT" --frames native)" "80 80"
	same "$(shown -i "$FLAT")" $'work\nwork\nextension\nlibpython3'
	run -0 prof report -i "$FLAT" --stdio
	lacks "$output" Children
	lacks "$output" "whole stacks"
}

@test "a program that embeds the interpreter keeps its frames, and a cut stack its mark" {
	{
		begin_stacks && define_app /src
		stack 1 libpython 1:4 libpython host libc host
		STATE=3 stack 1 libpython 1:4 libpython
	} >perf.data
	same "$(shown)" $'work host libc host\nwork [stack cut]'
}

@test "garbage in the kernel's chain gets none of a function's Self" {
	{ begin_stacks && define_app /src && STATE=0 stack 1 libpython garbage libpython 1:4 garbage; } >perf.data
	same "$(shown) $(self work --no-children)" "work 100"
}

@test "of Java's generated code, only the frame that runs its methods is folded" {
	export LANGUAGE_NUMBER=$JAVA LANGUAGE_NAME=java
	{ begin_stacks && define 0 Main.run '' 0 && stack 1 libc host 0:0 host libc; } >perf.data
	same "$(shown)" "libc Main.run host libc"
}

@test "trampolines are hidden only beside script frames" {
	mkdir tmp
	echo '6000 20 py::work:/src/app.py' >tmp/perf-7.map
	{
		begin_stacks && define_app /src
		stack 1 libpython 1:4 trampoline libpython libc
		stack 1 trampoline libpython 0:11 trampoline libc
		stack 1 libpython trampoline libpython libc
	} >perf.data
	same "$(shown --symfs .)" $'work\n<module>\nlibpython3 py::work:/src/app.py libpython3 libc'
	same "$(shown --symfs . --frames script)" $'work\n<module>\npy::work:/src/app.py'
	same "$(shown --symfs . --frames native | head -1)" 'libpython3 py::work:/src/app.py libpython3 libc'
}

@test "a failure to read is no frame, and folds nothing" {
	{
		begin_stacks && define_app /src
		stack 1 libpython libc $FAILURE:4 && stack 1 libpython libc $FAILURE:4 && stack 1 libpython libc
	} >perf.data
	for choice in default all; do
		same "$(shown --frames $choice | uniq -c | xargs)" "3 libpython3 libc"
	done
}

@test "lines have their cost in srcline and annotate, also in an archive" {
	prof archive -q -i "$FLAT" -o flat.archive
	for recording in "$FLAT" flat.archive; do
		same "$(figure overhead srcline app.py:6 -i "$recording")" 50
		run -0 prof annotate -i "$recording" --frames script --percent-type global-period work
		contains "$output" "Source code of $SOURCE"
		same "$(grep -F app.py: <<<"$output" | tr -s ' ')" " 0.00 : app.py:3 def work():
 : app.py:4 total = 0
 20.00 : app.py:5 for i in range(9):
 50.00 : app.py:6 total += i
 20.00 : app.py:7 extension.sort(callback)"
	done
	prof flame -q -i "$STACKS" --source
	grep -qE '"6":" *total [+]= i"' flame.html
}

@test "annotate tells how to see a function that only calls native code" {
	refuses "With --frames script" prof annotate -i "$STACKS" '<module>'
	contains "$(prof annotate -i "$STACKS" --frames script '<module>')" "100.00 : app.py:1 "
}

@test "annotate says when the source is missing or has changed" {
	{ begin && define_app "$PWD" && flat 1 libpython 1:6; } >perf.data
	run -0 prof annotate work
	contains "$output" "100.00 : app.py:6"
	contains "$output" "app.py is missing"
	cp "$SOURCE" . && touch -d '1 hour' app.py
	contains "$(prof annotate work 2>&1)" "app.py is newer than what ran"
}

@test "the browser annotates a script's function" {
	open prof report -i "$FLAT"
	selects work
	press a
	selects '71\.43.*app.py:6 +total \+= i'
	back_to Functions
	quits q
}

@test "functions of one name stay apart, and show what differs" {
	{
		begin && define 0 run /src/web/util.py 1 && define 1 run /src/db/util.py 1 && define 2 run /src/main.py 1
		define 3 '<lambda>' /src/main.py 5 && define 4 '<lambda>' /src/main.py 8 && define 5 alone /src/main.py 20
		for function in 0 1 2 3 4 5; do flat $((6 - function)) libpython $function:30; done
	} >perf.data
	same "$(prof export --format folded -q | sort -k1,1)" "$(sort -k1,1 <<<'app;run (web/util.py) 6
app;run (db/util.py) 5
app;run (main.py) 4
app;<lambda> (main.py:5) 3
app;<lambda> (main.py:8) 2
app;alone 1')"
	same "$(prof report -q -S run -F period,sym | grep -c run)" 3
	same "$(prof annotate -q run 2>/dev/null | grep -c 'Source code')" 3
	contains "$(prof annotate -q 'run (db/util.py)' | grep 'Source code')" /src/db/util.py
	contains "$(prof script -F ip,sym,dso)" " run (/src/db/util.py)"
}

@test "script prints no source path that has a space" {
	{ begin && define 0 _load '<frozen importlib>' 1 && flat 1 libpython 0:2; } >perf.data
	contains "$(prof script -F ip,sym,dso)" " _load ([python])"
}

@test "exports carry the file and the line" {
	same "$(prof export -q -i "$STACKS" --format speedscope -o - | jq -r '.shared.frames[] | select(.name == "work") | "\(.file):\(.line)"')" "$SOURCE:3"
	same "$(prof export -q -i "$STACKS" --format firefox -o - | jq -r '.threads[0] | (.stringArray | index("work")) as $work
		| "\(.stringArray[.funcTable.fileName[$work]]):\(.funcTable.lineNumber[$work])"')" "$SOURCE:3"
	contains "$(prof export -q -i "$STACKS" --format callgrind -o -)" "fl=$SOURCE"
}

@test "go tool pprof lists a script's source" {
	needs go
	prof export -q -i "$STACKS" --format pprof
	contains "$(go tool pprof -list '^work$' profile.pb.gz | tr -s ' \t' ' ')" "30ns 30ns 6: total += i"
	contains "$(go tool pprof -top profile.pb.gz)" "<module>"
}

# version FOLDER SHIFT PERIOD...: five functions, some lines further down.
version() {
	local folder=$1 shift=$2 function=0 period
	begin
	define 0 run "$folder/web/util.py" $((1 + shift)) && define 1 run "$folder/db/util.py" $((1 + shift))
	define 2 '<lambda>' "$folder/main.py" $((5 + shift)) && define 3 '<lambda>' "$folder/main.py" $((8 + shift))
	define 4 main "$folder/main.py" $((20 + shift))
	for period in "${@:3}"; do
		((period == 0)) || flat "$period" libpython $function:40
		function=$((function + 1))
	done
}

compared() {
	prof diff -q -j "$@" | jq -r '.functions[] | "\(.name) \(.self.old) \(.self.new)"' | LC_ALL=C sort
}

@test "diff matches functions across folders and moved lines" {
	version /work/old 0 10 20 30 40 50 >old
	version /work/new 3 11 21 31 41 51 >new
	same "$(compared old new)" "<lambda> (main.py:5) 30 31
<lambda> (main.py:8) 40 41
main (main.py) 50 51
run (db/util.py) 20 21
run (web/util.py) 10 11"
}

@test "diff matches a function whose namesake ran on one side only" {
	version /work/old 0 0 20 0 40 50 >old
	version /work/new 1 11 21 31 41 51 >new
	same "$(compared old new)" "<lambda> (main.py) 40 41
<lambda> (main.py:6) 0 31
main (main.py) 50 51
run (util.py) 20 21
run (web/util.py) 0 11"
}

@test "diff follows a renamed file, and does not take another file for it" {
	{ begin && define 0 parse slow.py 1 && define 1 emit slow.py 9 && define 2 run a.py 1; } >old
	{ begin && define 0 parse fast.py 1 && define 1 emit fast.py 9 && define 2 run b.py 1; } >new
	{ flat 1 libpython 0:2 && flat 2 libpython 1:10 && flat 3 libpython 2:2; } | tee -a old >>new
	same "$(compared old new)" $'emit (slow.py) 2 2\nparse (slow.py) 1 1\nrun (a.py) 3 0\nrun (b.py) 0 3'
}

@test "the trust line has the share of the time with frames, and the causes of the rest" {
	{
		begin_stacks && define_app /src
		stack 50 libpython 1:4 && stack 100 extension libc
		for cause in 1 2 3 4 5; do stack $((cause * 4 - 2)) libpython $FAILURE:$cause; done
	} >perf.data
	for view in --children --no-children --frames=all; do
		contains "$(prof report -g none $view 2>&1)" "% with Python frames;"
		same "$(quality 'Python frames' $view)" 50.00
	done
	run -0 prof report --quality
	contains "$output" "2% of samples in Python show only the interpreter's C functions, as their process had only just"
	for expected in '6%.*version or build' '10%.*Yama.*as root' '14%.*changing' '18%.*give -p or a command'; do
		grep -qE "^# $expected" <<<"$output" || fail "$expected: $output"
	done
}

@test "the trust line tells of failures where no frame at all was read" {
	{ begin && IP=${NATIVE[libpython]} MISC=$((2 | 7 << 9)) forge_sample 1 0 "$(address $FAILURE:2)"; } >flat
	{ begin_stacks && stack 1 libpython $FAILURE:2; } >stacks
	for recording in flat stacks; do
		run -0 prof report -i $recording --no-children -g none
		contains "$output" "; 0% with Python frames"
		contains "$output" "100% of samples in Python"
		same "$(self_in libpython3.so -i $recording)" 100
	done
}

@test "the kernel's chain is whole if it reaches the start-up that is folded away" {
	{
		begin_stacks && define_app /src
		STATE=0 stack 3 libpython 1:4 "${START_UP[@]}" && STATE=0 stack 1 libpython 1:4
	} >perf.data
	same "$(quality 'whole stacks')" 75.00
}

@test "the trust line says that Ruby, PHP, Perl and Lua show only C functions" {
	for runtime in Ruby:libruby-3.1.so.3.1 PHP:php-fpm8.2 Perl:perl5.36.0 Lua:lua5.4; do
		{ forge_start && forge_map "/usr/${runtime#*:}" && forge_sample; } >perf.data
		contains "$(prof report --quality)" "100% of samples are in the ${runtime%:*} interpreter: only its C functions are shown"
	done
	{ forge_start && forge_map /usr/perlin && forge_sample; } >perf.data
	lacks "$(prof report --quality)" interpreter
}

@test "record says so too" {
	needs perl
	# shellcheck disable=SC2016 # it is Perl's
	contains "$(prof record -e cpu-clock:u -F 2000 perl -e '$i++ while $i < 5e6' 2>&1)" "in the Perl interpreter"
}
