# Recording where the kernel, the limits or the caller make it hard.
load common

is_zombie() {
	[[ $(ps -o state= -p "$1") == Z ]]
}

# lose_records OPTION... -- COMMAND...: the recorder is stopped from the command's start to its end.
lose_records() {
	local options=()
	while [[ $1 != -- ]]; do
		options+=("$1")
		shift
	done
	mkfifo go
	# shellcheck disable=SC2016 # for the inner shell
	start_job prof record "${options[@]}" sh -c 'echo $$ >pid; read -r _ <go; exec "$@"' sh "${@:2}" 2>said
	eventually test -s pid
	eventually test -s perf.data
	kill -STOP "$job"
	echo >go
	eventually is_zombie "$(<pid)"
	kill -CONT "$job"
	wait "$job"
}

lost_in() {
	grep -oP '[0-9,]+(?= lost)' "$1" | tr -d ,
}

@test "threads that exit together each get their own total" {
	for _ in {1..25}; do
		as_user prof record -q -s -e page-faults,task-clock "$BIN/exit-together" >tids
		prof report -f -q -T >table
		same "$(awk 'NR == FNR { is_worker[$1]; next } $2 in is_worker && $3 >= 400 && $3 <= 420 && $4 > 0' tids table | wc -l)" 64
	done
}

@test "record, report and perf give one figure for a loss, which with the samples makes the total" {
	lose_records -m 1 -e page-faults -c 1 -s -- "$BIN/exit-together" >tids
	lost=$(lost_in said)
	same "$(prof report --quality | awk '$1 == "lost" { print $2 }')" "$lost"
	between "$((lost + $(nr_samples)))" $((64 * 400)) $((64 * 400 + 2000))
	needs perf
	same "$(perf report --stdio 2>/dev/null | grep -oP 'Total Lost Samples: \K.*')" "$lost"
}

@test "the share of lost records is of all records, not of samples" {
	lose_records --switch-events -F 10 -m 512 -- taskset -c 0 "$BIN/ping-pong" 20000
	kept=$(prof report --stats | awk '$1 == "SWITCH" { print $3; exit }')
	share=$((100 * $(lost_in said) / ($(lost_in said) + kept)))
	between "$share" 10 90
	between "$(grep -oP '[0-9]+(?=% of records were lost)' said)" $((share - 1)) $((share + 1))
	between "$(quality lost)" $((share - 1)) $((share + 1))
}

@test "a precise IP is not asked for with a copy of the stack" {
	run prof record -g -e cpu-clock:ppu true
	contains "$output" "sampling cpu-clock:u without :p, as a precise IP does not match the copied stack"
	same "$(prof evlist)" cpu-clock:u
	lacks "$(prof evlist -v)" precise_ip
	prof record -q --call-graph fp -e cpu-clock:ppu true
	same "$(prof evlist)" cpu-clock:ppu
}

@test "a user's barred processes are skipped, unless there are no others" {
	needs_root
	needs_paranoia
	AS_USER=(setpriv --reuid=$((70000 + RANDOM)) --regid=65534 --clear-groups)
	uid=$(as_user id -u)
	start "${AS_USER[@]}" "$BIN/barred" >barred
	eventually test -s barred
	refuses "you may not watch any process of user $uid" as_user prof record -u "$uid" --duration 0.1
	start_threads 0
	as_user prof record -q -u "$uid" --duration 0.5
	between "$(self busy)" 50 100
	contains "$(as_user prof top --iterations 1 -d 0.5)" busy
	contains "$(as_user prof stat -u "$uid" -e task-clock --timeout 100 2>&1)" task-clock
}

@test "more binaries than descriptors all get their stacks and names" {
	mkdir many
	# Faults give each a sample for certain. A clock gives none while the host has the CPU.
	cat >spin.c <<-'END'
		volatile char pages[30][1 << 16];
		void spin(void) { for (int i = 0; i < 30; i++) pages[i][0] = 1; }
		int main(void) { spin(); return !pages[0][0]; }
	END
	gcc -O1 -fno-inline -Wl,--build-id=none spin.c -o spin
	for i in {1..200}; do
		cp spin "many/spin$i"
	done
	# The ring holds the whole run, since a lost record may be a program's only map.
	# shellcheck disable=SC2016 # for the inner shell
	(ulimit -n 64 && prof record --call-graph unwind,2048 -m 16M -c 10 -e page-faults:u sh -c 'for program in many/*; do $program; done')
	rm -r many
	prof script -F ip,sym,dso >stacks
	same "$(grep -oP ' spin \(.*/many/\Kspin[0-9]+' stacks | sort -u | wc -l)" 200
	same "$(grep -A1 ' spin (.*/many/' stacks | grep -c ' main (.*/many/')" "$(grep -c ' spin (.*/many/' stacks)"
}

@test "many events cover one window" {
	needs_tracepoint syscalls/sys_enter_read
	start "$BIN/ping-pong" 1e12
	eventually pgrep -P "$pid"
	targets=$pid,$(pgrep -P "$pid")
	# Each process reads as often as it writes, whatever lies between those in the list.
	events='syscalls:sys_enter_read,syscalls:sys_enter_[f-l]*,syscalls:sys_enter_write'
	prof stat -x, -o counts -e "$events" -p "$targets" --timeout 100
	reads=$(awk -F, '/enter_read,/ { print $1 }' counts)
	between "$reads" 100 1e9
	between "$(awk -F, '/enter_write,/ { print $1 }' counts)" $((reads - 2)) $((reads + 2))
	prof record -q -e "$events" -m 4096 -p "$targets" --duration 0.05
	prof script -F event >calls
	reads=$(grep -c enter_read calls)
	between "$reads" 100 1e9
	between "$(grep -c enter_write calls)" $((reads - 2)) $((reads + 2))
}

@test "closed standard descriptors change nothing, and stay closed for the command" {
	for _ in {1..5}; do
		# shellcheck disable=SC2016 # for the inner shell
		prof record -g sh -c 'for fd in 0 1 2; do [ ! -e /proc/$$/fd/$fd ] || exit 1; done; exec "$0" 0.1' "$BIN/two-kinds" <&- >&- 2>&-
		between "$(nr_samples)" 50 1000
	done
}
