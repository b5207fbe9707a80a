load common
load terminal

setup_file() {
	export SPLIT=$BATS_FILE_TMPDIR/split.data KINDS=$BATS_FILE_TMPDIR/kinds.data
	record_split "$SPLIT" 0.6
	prof record -q -o "$KINDS" -e cpu-clock:u,page-faults/period=1/u sh -c "$BIN/split 0.1; $BIN/two-kinds 0.1"
}

browse() {
	open prof report "$@"
	shows 'q quit'
}

@test "the table has report's figures, the trust figures and the keys" {
	browse -i "$SPLIT" --children
	shows '^ Functions · cpu-clock:u'
	shows 'samples; .*whole stacks; .*none lost'
	shows 'Children +Self +Command +Shared Object +Symbol'
	between "$(share ' heavy$')" "$(children heavy -i "$SPLIT")" "$(children heavy -i "$SPLIT")"
	contains "$(screen | tail -1)" "Enter open a annotate"
	press s
	shows 'Functions by Self'
	selects burn
	quits q
}

@test "with no options, it opens on the hottest function and the path to it" {
	browse -i "$SPLIT"
	shows '^ Functions by Self'
	selects 'burn +[0-9]+% ← '
	press o
	shows 'Record with --off-cpu'
}

@test "o goes through time off the CPU, wall time and time on it" {
	prof record -q --off-cpu -g -e cpu-clock "$BIN/sleeper" halves
	browse
	press o
	shows 'Self · off-cpu'
	press g
	shows nanosleep
	press o
	shows 'Self · wall-clock'
	press g
	shows '\] spins'
	between "$(share '\] spins')" "$(children spins --wall)" "$(children spins --wall)"
	press o
	shows 'Self · cpu-clock'
}

@test "call trees open and close" {
	browse -i "$SPLIT" --no-inline --children
	search heavy
	press Enter
	shows '^ +▾ +[0-9.]+% recurse'
	press +
	hides recurse
	press e
	shows '% burn'
	press c
	hides recurse
	back_to light
	selects heavy
	press E
	shows '% heavy'
	press C
	hides ▾
}

@test "a hierarchy opens level by level, down to the call trees" {
	browse -i "$SPLIT" --no-inline -H
	shows '^▾ +100.00% +split *$'
	shows '% {20,}\[\.\] burn$'
	press c
	hides burn
	press Enter j j Enter
	shows '% recurse'
	press C c
	hides burn
	search burn
	shows burn$
}

@test "with everything open, End and Home reach the ends" {
	browse -i "$SPLIT" --no-inline -g graph,0 -S burn,heavy,light,main
	terminal resize-window -x 80 -y 10
	press E End
	selects '% burn'
	press Up Up
	selects '\[\.\] light'
	press Up
	selects '% burn'
	press Home
	selects '\[\.\] main'
}

@test "t takes the thread that has most of a row" {
	prof record -q -e cpu-clock:u sh -c "$BIN/split 0.02; $BIN/split 0.2 & echo \$! >pid; wait; $BIN/split 0.02"
	browse
	press t
	shows "· thread $(<pid)\$"
}

@test "top-down starts at the root, with the large branches open" {
	browse -i "$SPLIT"
	terminal resize-window -x 80 -y 12
	press 2
	shows '^ Top-down'
	selects '100.00%.* all'
	terminal resize-window -x 80 -y 40
	shows ' light '
	between "$(share ' heavy ')" 70 80
	between "$(share ' light ')" 20 30
}

@test "callers and callees" {
	browse -i "$SPLIT" --no-inline
	search burn
	press b
	shows 'Callers and callees of burn'
	between "$(share ' recurse ')" 70 80
	between "$(share ' light ')" 20 30
	press j Enter
	shows 'Callers and callees of recurse'
	press q
	shows 'Callers and callees of burn'
	press g N
	shows '^ +burn$'
}

@test "callers are shown through inlined ones, and a search in a tree goes to its match" {
	browse -i "$SPLIT"
	search burn
	press b
	shows '▾ inlined_step'
	between "$(share ' recurse ')" 70 80
	press 2
	shows Top-down
	search light
	selects light
}

@test "the flame graph has widths by share, zoom, search and inversion" {
	browse -i "$SPLIT" --no-inline
	press 3
	shows '^▏heavy {50,59}▏light'
	press Down Down Down Down Down Right
	shows '^ [0-9.]+% \(self [0-9.]+%\)  light'
	press Enter
	shows '^▏light'
	hides heavy
	back_to '^▏heavy'
	press Up
	shows '^ [0-9.]+% \(self [0-9.]+%\)  main'
	press Home
	shows '^ 100.00% \(self [0-9.]+%\)  all'
	search heavy
	between "$(share match)" 70 80
	press i
	shows '^▏recurse +▏light'
}

@test "threads, and narrowing to one thread or object" {
	browse -i "$KINDS"
	shows only_computes
	press 4
	shows '^ Threads'
	shows '[0-9]+:two-kinds'
	search split
	press Enter
	shows '^ Functions .* · thread [0-9]+'
	press Escape
	hides /split
	shows burn
	off_screen only_computes
	press t
	shows only_computes
	press / only_computes Enter d Left
	shows '^ Functions · cpu-clock:u · in two-kinds$'
	off_screen burn
	press d
	shows burn
	press g t d
	shows ' · thread [0-9]+ · in '
	press Escape
	hides ' · in '
	press Escape
	hides ' · thread '
}

@test "Tab goes through the events" {
	browse -i "$KINDS"
	press Tab
	shows '^ Functions · page-faults'
	selects only_faults
	press BTab
	shows '^ Functions · cpu-clock'
	quits q
	browse -i "$KINDS" --group
	shows '^ Functions · cpu-clock:u, page-faults'
	press 3
	shows '^ Flame graph · cpu-clock:u$'
	press Tab
	shows '^ Flame graph · page-faults'
	shows '^▏only_faults'
}

@test "annotation has a column for each event, and starts at the hottest line" {
	needs_x86
	open prof annotate -i "$KINDS" only_faults
	shows '^ +cpu-clock:u +page-faults'
	shows 'work\.h:[0-9]+ .* memory\[i'
	press '>'
	shows 'memory\[i \* page\] = 1;'
	press '<' H
	selects '100\.00'
	press s
	hides 'work\.h'
	press S
	shows 'two-kinds\.c:[0-9]+'
	press s
	shows 'touch_pages\(200\)'
	quits q
}

@test "an inlined function is annotated within the one that has it" {
	browse -i "$SPLIT"
	search spin
	press a
	shows '^ burn'
	selects '[0-9]\.[0-9]{2} '
}

@test "a row's tree tells its callees from the way to its Self" {
	cat >app.c <<-'EOF'
		volatile int count;
		void inner(void) { for (int i = 0; i < 9; i++) count++; }
		void outer(void) { for (int i = 0; i < 9; i++) count++; inner(); }
		int main(void) { while (count < 20000000) outer(); }
	EOF
	gcc app.c -o app
	prof record -q -g -e cpu-clock:u ./app
	browse --children
	search outer
	press Enter
	shows '% outer  \(what it calls\)'
	shows '% _start  \(the way to its Self\)'
}

selected_address() {
	screen -e | grep -E $'\e\\[([0-9]+;)*7m' | grep -oE ' [0-9a-f]+: '
}

has_left() {
	local now
	now=$(selected_address) && [[ $now != "$1" ]]
}

@test "Tab goes through an annotation's lines by heat, and Shift-Tab back" {
	cat >app.c <<-'EOF'
		volatile int count;
		int main(void) { while (count < 20000000) count++; while (count) count--; }
	EOF
	gcc app.c -o app
	prof record -q -e cpu-clock:u ./app
	open prof annotate main
	selects '[0-9]\.[0-9]{2} '
	hottest=$(selected_address)
	press Tab
	eventually has_left "$hottest"
	selects '[0-9]\.[0-9]{2} '
	press BTab
	selects "$hottest"
}

@test "jumps have arrows, and jumps and calls are followed and returned from" {
	needs_x86
	browse -i "$SPLIT" --no-source
	search light
	press a
	shows '^ light'
	search call
	selects 'call +burn'
	press Enter
	shows '^ burn'
	search jg
	shows '┌→ +[0-9a-f]+:  add'
	shows '└─ +[0-9a-f]+:  jg +\.L1'
	press Enter
	selects ' add '
	press Left
	selects ' jg '
	press q
	shows '^ light'
}

@test "long and wide names are shortened, and N shows them whole" {
	needs g++
	cat >app.cc <<-'EOF'
		namespace outer::inner {
		template <typename... T> struct 格子 {
			__attribute__((noinline)) static void 掃く() { for (volatile int i = 0; i < 30000000; i = i + 1) ; }
		};
		}
		using namespace outer::inner;
		int main() { 格子<格子<unsigned long long, long double>, 格子<unsigned short>>::掃く(); }
	EOF
	g++ -O1 app.cc -o 程序
	prof record -q -e cpu-clock:u ./程序
	browse
	shows '%  程序     程序 +\[\.\] outer::inner::格子<…>::掃く$'
	press N
	shows 'unsigned long long, long double'
	shows '_ZN5outer5inner'
}

@test "help and quality" {
	browse -i "$SPLIT"
	press '?'
	shows '^ Keys'
	press G
	shows freeze
	press q Q
	shows '^ Quality'
	back_to '^ Functions'
}

@test "vi keys and the wheel move, and a tiny terminal is survived" {
	browse -i "$SPLIT" --no-inline --children
	press j j j
	selects ' main'
	press g
	selects _start
	# The wheel's report, in the form that the terminal was asked for.
	if [[ $(terminal display -p '#{mouse_sgr_flag}') == 1 ]]; then press $'\e[<65;1;1M'; else press $'\e[Ma!!'; fi
	selects ' main'
	terminal resize-window -x 5 -y 2
	press a q 2 3 4 1
	terminal resize-window -x 100 -y 30
	shows 'q quit'
	quits q
}

@test "without colour or UTF-8 it is plain ASCII" {
	open NO_COLOR=1 LC_ALL=C prof report -i "$SPLIT"
	shows '^\+ +[0-9.]+%'
	press 3
	shows '^\|heavy-+\|light-'
	same "$(screen -e | grep -cP '[^\x00-\x7f]|\e\[(\d+;)*[34][0-8][;m]')" 0
}

@test "the terminal is restored after Ctrl-Z, Ctrl-C and a signal" {
	browse -i "$SPLIT"
	press C-z
	shows Stopped
	is_restored
	press clear Enter
	open fg
	shows 'q quit'
	press 2
	shows Top-down
	quits C-c
	open "sh -c 'echo \$\$ >pid; exec prof report -i $SPLIT'"
	shows 'q quit'
	kill "$(<pid)"
	shows '^status [1-9]'
	is_restored
}

@test "an error shows once the terminal is restored" {
	head -c "$(($(stat -c %s "$SPLIT") / 2))" "$SPLIT" >perf.data
	browse
	press q
	shows '^status 1$'
	shows '^prof: error'
	is_restored
	refuses "Use --stdio" prof report -i "$SPLIT" --tui
}
