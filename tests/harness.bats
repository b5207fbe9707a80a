# The checks in common.bash can fail.
load common

# inner BODY [TIME_LIMIT]: runs it as a test of its own, which must fail.
inner() {
	printf '%s\n' "load '$ROOT/tests/common'" "TIME_LIMIT=${2:-60}" "@test inner { $1" '}' >inner.bats
	run -1 env -i BIN="$BIN" PATH="${PATH//$BATS_LIBEXEC:/}" bats --tap inner.bats 3>&-
}

# shellcheck disable=SC2016 # the inner tests expand these
@test "a crash or an error of prof's fails a test that drops its status" {
	inner 'prof stat sh -c "kill -ABRT \$PPID" | cat'
	contains "$output" "Aborted: prof stat"
	inner 'same "$(prof report -i missing)" ""'
	contains "$output" "expected: prof report -i missing"
}

@test "a test that hangs is ended, even if it ignores signals" {
	inner 'run sh -c "trap \"\" TERM; sleep 600; :"' 0.2
	contains "$output" "No end after 0.2 seconds"
	inner 'mkfifo fifo; read -r <fifo' 0.2
	contains "$output" "No end after 0.2 seconds"
}

@test "only a number is between two others, and a failed report has no figures" {
	between " 1.5%" -1 2e3
	for value in "" null "?" nan 1x $'1\n2' 6; do
		run -1 between "$value" 0 5
	done
	run -1 between 0 "" 5
	run -1 lacks "" text
	run -1 contains text ""
	same "$(may_fail self burn)$(may_fail nr_samples)" ""
}

@test "workloads refuse what they do not know" {
	for workload in stacks sleeper faults generated in-kernel split "threads 1"; do
		# shellcheck disable=SC2086 # one has an argument
		run -2 "$BIN"/$workload nonsense
	done
}
