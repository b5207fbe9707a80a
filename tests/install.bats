load common

# Runs make on the program under test, which it must take as it is.
make_here() {
	env -u MAKEFLAGS -u MAKELEVEL make -s -C "$ROOT" BUILD="$BATS_FILE_TMPDIR/build" PROGRAM="$PROF_BINARY" \
		--assume-old="$PROF_BINARY" "$@"
}

setup_file() {
	export STAGE="$BATS_FILE_TMPDIR/a stage"
	export SHARE=$STAGE/opt/prof/share
	make_here install DESTDIR="$STAGE" prefix=/opt/prof
}

records_and_reports() {
	"$@" record -q -g -e cpu-clock:u "$BIN/split" 0.1
	contains "$("$@" report --stdio)" heavy
}

# runs_every_command PROF
runs_every_command() {
	local command
	local -A arguments=(
		[annotate]="-i perf.data --by-line burn" [archive]="-o archive.data" [diff]="perf.data perf.data"
		[export]="--format pprof" [help]=record [latency]="heavy -- $BIN/split 0.01"
		[lock]="contention -- $BIN/contended mutex 2" [mem]="record -o mem.data true" [probe]="-x $BIN/split -F"
		[record]="--heap --heap-interval 1 -F 4000 -- env $BIN/split 0.05" [sched]="record -o sched.data true" [stat]=true
		[top]="-d 0.05 $BIN/split 0.05" [trace]="-s true")
	needs_bpf
	for command in record $(commands | grep -vx record); do
		# shellcheck disable=SC2086 # there are several
		"$1" "$command" ${arguments[$command]-} &>"$command.out" || fail "$command: $(<"$command.out")" || return
	done
	contains "$(<report.out)" heap-allocated
	contains "$(<report.out)" burn
	contains "$(<trace.out)" execve
	contains "$(<latency.out)" heavy
}

in_bash() {
	# shellcheck disable=SC2016
	bash -c 'source "$0"; COMP_LINE=$1 COMP_POINT=${#1}; _prof; echo "${COMPREPLY[*]}"' \
		"$SHARE/bash-completion/completions/prof" "$1"
}

in_fish() {
	# shellcheck disable=SC2016
	fish --no-config -c 'source $argv[1]; complete -C $argv[2]' "$SHARE/fish/vendor_completions.d/prof.fish" "$1" |
		cut -f 1 | xargs
}

in_zsh() {
	timeout 60 "$ROOT/tests/tools/complete-in-zsh" "$SHARE/zsh/site-functions" "$1"
}

@test "the installed prof records and reports, and has its manual" {
	records_and_reports "$STAGE/opt/prof/bin/prof"
	same "$(cd "$SHARE/man/man1" && ls)" "$(cd "$ROOT/Documentation" && printf '%s\n' prof*.scd | sed 's/scd$/1/' | sort)"
}

@test "uninstall removes what install put there, and nothing else" {
	cp -a "$STAGE" stage
	touch stage/opt/prof/share/man/man1/profile.1
	make_here uninstall DESTDIR="$PWD/stage" prefix=/opt/prof
	same "$(find stage -type f)" stage/opt/prof/share/man/man1/profile.1
}

@test "bash completes every option of every command" {
	contains "$(commands)" record
	for command in $(commands | grep -vx sched) "sched latency"; do
		# shellcheck disable=SC2086
		same "$(in_bash "prof $command --")" "$(prof $command -h | grep -oP '^  (-., |    )\K--[\w-]+' | xargs -I{} printf '%s ' {})--help"
	done
}

@test "bash completes commands, values and the workload" {
	touch one.data
	same "$(in_bash 'prof rec')" record
	same "$(in_bash 'prof help ann')" annotate
	same "$(in_bash 'prof sched lat')" latency
	same "$(in_bash 'prof report -i on')" one.data
	same "$(in_bash 'prof report --stdio-color=n')" never
	same "$(in_bash 'prof report -s comm,ds')" comm,dso
	same "$(in_bash 'prof export --format sp')" speedscope
	same "$(in_bash 'prof stat -e cs,task-c')" cs,task-clock
	contains "$(in_bash 'prof record -F 99 -g sha256su')" sha256sum
	same "$(in_bash 'prof record ls --fr')" ""
	same "$(in_bash 'prof record ls on')" one.data
}

@test "zsh completes" {
	needs zsh
	same "$(in_zsh 'prof sched lat')" "prof sched latency "
	same "$(in_zsh 'prof record -g --call-g')" "prof record -g --call-graph="
	contains "$(in_zsh 'prof export --format sp')" speedscope
	contains "$(in_zsh 'prof stat -e cs,task-c')" cs,task-clock
	contains "$(in_zsh 'prof record -F 99 sha256su')" sha256sum
}

@test "fish completes" {
	needs fish
	same "$(in_fish 'prof sched lat')" latency
	same "$(in_fish 'prof record -g --call-g')" --call-graph
	same "$(in_fish 'prof export --format spe')" speedscope
	same "$(in_fish 'prof stat -e cs,task-c')" cs,task-clock
}

@test "the Debian package holds a prof that works, and names what it needs" {
	needs dpkg-deb dpkg-shlibdeps
	make_here deb DEB_FOLDER="$PWD"
	contains "$(dpkg-deb -f prof_*.deb Depends)" "libc6 (>="
	contains "$(dpkg-deb -f prof_*.deb Recommends)" libzydis
	same "$(dpkg-deb -c prof_*.deb | grep -v '^.rw.r-.r-. root/root')" ""
	dpkg-deb -x prof_*.deb tree
	[[ -f tree/usr/share/man/man1/prof-record.1.gz && -f tree/usr/share/zsh/vendor-completions/_prof ]]
	records_and_reports tree/usr/bin/prof
	runs_every_command tree/usr/bin/prof
}

needs_static() {
	STATIC=$PROF_BUILD/prof-static
	[[ -x $STATIC ]] || skip "the sanitizers cannot be linked statically"
}

@test "the static binary records and reports where there is no library at all" {
	needs_static
	needs_root
	unshare -m true || skip "needs a mount namespace"
	mkdir -p empty/{proc,sys}
	cp "$STATIC" empty/prof
	build_split -static -o empty/split
	unshare -m sh -ec 'mount --rbind /proc empty/proc; mount --rbind /sys empty/sys
		chroot empty /prof record -q -g -e cpu-clock:u /split 0.1; chroot empty /prof report' >report
	contains "$(cat report)" heavy
}

@test "the installed and the static prof run every command" {
	runs_every_command "$STAGE/opt/prof/bin/prof"
	needs_static
	runs_every_command "$STATIC"
}

@test "the static binary loads no library, and says which one it lacks" {
	needs_static
	needs_x86
	refuses "there is no user 'no-such-user'" "$STATIC" stat -u no-such-user true
	lacks "$("$STATIC" stat -u daemon -e cs true 2>&1)" "there is no user"
	same "$(may_fail "$STATIC" list vendor 2>&1)" "$(may_fail prof list vendor 2>&1)"
	records_and_reports "$STATIC"
	if [[ -e $PROF_BUILD/libZydis.a || $(gcc -print-file-name=libZydis.a) == /* ]]; then
		same "$("$STATIC" annotate --stdio burn)" "$(prof annotate --stdio burn)"
	else
		refuses "static build of prof lacks libZydis" "$STATIC" annotate --stdio burn
	fi
}
