#!/bin/busybox sh
# What the first processes of the emulated machines share.
# shellcheck shell=sh

# keep NAME COMMAND...: NAME.txt gets what it prints, and NAME.failed is made if it fails.
# The console shows how far the machine has come.
keep() {
	name=$1
	shift
	echo "$PWD/$name"
	"$@" >"$name.txt" 2>&1 || cp "$name.txt" "$name.failed"
}

# Sets the machine up as most distributions do: users may sample, and trace only what they start.
start_up() {
	/bin/busybox mkdir /applets
	/bin/busybox --install -s /applets
	mount -t proc proc /proc
	mount -t sysfs sysfs /sys
	mount -t devtmpfs dev /dev
	echo 2 >/proc/sys/kernel/perf_event_paranoid
	echo 1 >/proc/sys/kernel/yama/ptrace_scope
	echo 'user:x:1000:1000::/tmp:/applets/sh' >/etc/passwd
	echo 'user:x:1000:' >/etc/group
	mkdir -m 777 /results/root /results/user
	chmod 1777 /tmp
}

trace_calls() {
	keep trace prof trace syscalls files
	keep trace-sums prof trace -s --summary-mode total --json -o sums.json -e getppid,chdir syscalls counted 100
	keep trace-record prof trace record -g -o calls.data syscalls slow
	sleep 60 &
	keep trace-attached prof trace -p $! -- sleep 1
	kill $!
}

count_uprobes() {
	keep uprobes taskset -c 0 prof stat -x , -e 'uprobe:probed:tail,uprobe:probed:by_condition%return,usdt:probed:probed:turn' \
		sh -c 'probed 20; :'
}

time_calls() {
	keep latency taskset -c 0 prof latency --json leaf framed -- timed threads 50
	keep slow prof latency handle_request --slower-than 20ms -o slow.data -- timed slow-wait 100
}

record_heap() {
	for mode in family stacks; do
		keep heap-$mode prof record --heap --heap-interval 1 -o heap-$mode.data heap $mode 100
		keep heap-$mode.folded prof export -i heap-$mode.data --heap live --format folded -o -
	done
}

shut_down() {
	dmesg -n 1
	tar -cz -C /results . | base64 | sed 's/^/results: /'
	poweroff -f
}
