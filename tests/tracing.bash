# What the tests of ptrace ask about a process.

state_is() {
	grep -q "^State:.[$2]" "/proc/$1/status"
}

tracer_of() {
	awk '$1 == "TracerPid:" { print $2 }' "/proc/$1/status"
}

is_traced() {
	(($(tracer_of "$1") != 0))
}

is_free() {
	! is_traced "$1"
}

cpu_ticks() {
	awk '{ print $14 + $15 }' "/proc/$1/stat"
}

has_reached() {
	(($(cpu_ticks "$1") >= $2))
}

# Waits until the process has had another tenth of a second of CPU time.
runs_on() {
	eventually has_reached "$1" $(($(cpu_ticks "$1") + 10))
}
