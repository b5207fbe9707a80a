# What people who know perf will type, and the examples of the pages for the same commands.
load common

# The options that perf's help lists for a command, one spelling on a line.
options_of() {
	"$NEWEST_PERF" "$@" -h 2>&1 | grep -oP '^ {4}(-[a-zA-Z]\b,? ?)?( {4})?(--[\w-]+)?' | tr -s ', ' '\n' | grep .
}

# Two options that do not exist follow, so that nothing runs even if this one takes a value.
check_option() {
	local option=$1 help=$2 answer
	shift 2
	answer=$(prof "$@" "$option" --nonsense --nonsense 2>&1) || true
	[[ $answer == *"does not have perf's option $option"$'\n  '?* ]] && return
	[[ $answer != *"has no option $option"$'\n'* ]] || echo "$*: $option is unknown"
	# It must not pass as an abbreviation of another.
	[[ $option != --* || $help =~ --(no-)?${option#--}[^a-z-] || $help == *"--${option#--no-} "* ]] ||
		echo "$*: $option is not in the help"
}

@test "each option of the newest perf's is taken, or refused with advice" {
	needs_newest_perf
	export -f options_of check_option
	# Outside bats, which slows every line down.
	# shellcheck disable=SC2016
	run -0 bash -c 'for command; do
		read -ra words <<<"$command"
		help=$(prof "${words[@]}" -h)" --stdio2 "
		for option in $(options_of "${words[@]}"); do
			check_option "$option" "$help" "${words[@]}"
			((++count))
		done
	done
	((count > 500))' - record stat script list evlist sched\ {timehist,latency,map} report top annotate diff buildid-list trace
	same "$output" ""
}

@test "each command of the newest perf's exists, or is refused with advice" {
	needs_newest_perf
	theirs=$("$NEWEST_PERF" --list-cmds && "$NEWEST_PERF" --list-opts)
	contains "$theirs" record
	for command in $theirs sched\ {record,script,replay,stats}; do
		read -ra words <<<"$command"
		run prof "${words[@]}" -h
		((status == 0)) || [[ $output == *"does not have perf's "*$'\n  '?* ]] || fail "$command: $output"
	done
}

# Runs the lines on standard input, with prof as perf. Each must succeed.
type_in() {
	printf '#!/bin/sh\nexec %s 0.03\n' "$BIN/split" >app
	printf '#!/bin/sh\nsleep 0.02\n' >server
	chmod a+rx app server
	{
		echo 'perf() { prof "$@"; }'
		cat
	} >lines
	"$@" bash -ex -o pipefail lines </dev/null >log 2>&1 3>&- || fail "$(tail -8 log)"
}

@test "the usual lines for a program work for an ordinary user" {
	needs_paranoia
	type_in as_user <<-'END'
		perf list >out
		perf list hw cache sw >out
		perf stat -B -d -d -d true
		perf stat -e cycles:u,instructions:u,cache-references,cache-misses,bus-cycles true
		perf stat -e L1-dcache-loads,dTLB-prefetch-misses,LLC-stores,r003c true
		perf stat -r 2 --null --sync --table true
		perf stat -x, -o out --append -e task-clock,duration_time true
		perf stat -e cs -p $$ sleep 0.01
		perf record -F 99 -a -g -p $$ -- sleep 0.01
		perf record -e cycles:up -c 100000 -k mono ./app
		perf record -F 9999 -g -o perf.data ./app
		perf script -F +pid >out
		perf script --header -F comm,pid,tid,cpu,time,event,ip,sym,dso >out
		perf record -F 997 --call-graph dwarf,64000 -g -o perf.data ./app
		perf script --force --no-inline >out
		grep -q burn out
		perf record -o perf.data --call-graph dwarf,8192 --event cycles --switch-events --aio -z --sample-cpu -m 256K ./app
		perf script --show-mmap-events --ns -F pid,event,ip >out
		perf evlist -v
	END
}

@test "the usual lines for the whole system work for root" {
	needs_root
	type_in env <<-'END'
		perf list 'sched:*' >out
		grep -q sched:sched_switch out
		perf stat -e raw_syscalls:sys_enter -I 10 -a sleep 0.02
		perf stat -a -A -C 0 -e cs --timeout 10
		perf stat -e cs --per-socket --duration 10ms
		perf record -F 99 -ag -- sleep 0.01
		perf record -vv -e context-switches -c 1 -a -T true
		perf record -F99 -e cpu-clock/max-stack=2/ -e cs/max-stack=5/ -a -g true
		perf record -e sched:sched_switch --filter 'prev_pid != 0' --duration 20ms
		perf script -F time,event,trace >out
		grep -q prev_comm= out
		perf sched record -- sleep 0.01
		perf sched -i perf.data latency --sort max >out
		perf sched timehist -MVw >out
		perf sched script --header >out
		grep -q sched_waking out
	END
}

@test "the pages' examples run" {
	needs_root
	needs jq
	type_in env < <(for page in "$ROOT"/Documentation/prof{,-record,-stat,-script,-sched,-list,-evlist}.scd; do
		awk '/^# / { is_wanted = $2 == "EXAMPLES" } /^```/ { is_code = !is_code; next } is_wanted && is_code' "$page"
	done)
	between "$(grep -c 'prof ' lines)" 25 100
}
