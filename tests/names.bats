# shellcheck disable=SC2154 # start() sets $pid
load common

@test "names outlast a rebuild" {
	build_split -o split
	prof record -q -g -e cpu-clock:u -F 4000 ./split 0.1
	build_split -DLEAF=impostor -o split
	between "$(self burn)" 90 100
	between "$(children heavy)" 55 90
	contains "$(prof buildid-list -H)" "/split  (stored names, binary has changed)"
}

@test "names outlast a container, and prof works inside one" {
	needs_root
	mkdir box
	prof record -q -g -e cpu-clock:u -- unshare -mpf sh -c "mount -t tmpfs none box && cp $BIN/split box && box/split 0.3"
	between "$(self burn)" 90 100
	between "$(children main)" 90 100
	unshare -mpf --mount-proc prof record -q -g -e cpu-clock:u "$BIN/split" 0.1
	between "$(children main)" 90 100
}

@test "an ordinary user gets names from a program that has no path" {
	needs /usr/bin/python3
	cp "$BIN/split" .
	for opener in 'os.memfd_create("split"); os.write(file, open("split", "rb").read())' \
		'os.open("split", os.O_RDONLY); os.remove("split")'; do
		as_user prof record -q -g -e cpu-clock:u /usr/bin/python3 -Sc "import os; file = $opener; os.execve(file, ['split', '0.25'], {})"
		between "$(self burn)" 70 100
	done
}

@test "perf's cache serves once a binary is gone" {
	needs perf
	cp "$BIN/split" .
	perf record -q --no-bpf-event -e cpu-clock:u ./split 0.05
	perf buildid-cache -a split
	rm split
	between "$(self burn)" 80 100
	rm -r .debug
	same "$(self burn)" 0
}

@test "an archive has lines, inlined calls and code without the binary" {
	needs perf
	for recorder in "prof record -g" "prof record -z -g" "perf record --call-graph dwarf -F 999"; do
		build_split -o split
		$recorder -q -e cpu-clock:u ./split 0.2
		chmod 640 perf.data
		views() {
			prof report -q -g folded -s sym,srcline -i "$1"
			prof annotate --stdio -q --no-source -i "$1" burn
			prof annotate --stdio -q -l -i "$1" burn | grep -o 'work.h:[0-9]*' | sort -u
		}
		views perf.data >before
		prof archive
		rm -rf split .debug
		views perf.data.archive >after
		diff before after
		grep -q 'inlined_step (inlined)' after
		same "$(stat -c %a perf.data.archive)" 640
		for perf in $(perfs); do
			lacks "$($perf report -i perf.data.archive --header-only | grep '^# event')" STACK_USER
			same "$($perf script -i perf.data.archive -G -F tid | wc -l)" "$(nr_samples)"
		done
	done
}

@test "an archive of each public recording reports the same" {
	needs_corpus
	count=0
	while read -r file; do
		(($(stat -c %s "$file") < 300000)) || continue
		prof report -f -q -n -i "$file" >before
		prof archive -f -o copy "$file" 2>/dev/null
		prof report -q -n -i copy | diff before - || fail "$file"
		count=$((count + 1))
	done < <(awk -F'\t' -v corpus="$CORPUS" '$9 ~ /^[1-9]/ && ++count % 3 == 0 { print corpus "/" $1 }' "$CORPUS/INDEX.tsv")
	((count >= 5))
}

@test "buildid-list agrees with perf" {
	needs perf
	perf record -q -e cpu-clock:u "$BIN/split" 0.05
	contains "$(prof buildid-list -qH)" /split
	same "$(prof buildid-list -qH | grep /split)" "$(perf buildid-list -H | grep /split)"
	same "$(prof buildid-list -q | sort)" "$(perf buildid-list | sort)"
}

@test "a stripped Go program is named from its own table" {
	needs go
	go build -ldflags='-s -w' -o names "$ROOT/tests/workloads/names.go"
	prof record -q -e cpu-clock:u ./names
	between "$(quality named)" 98 100
	contains "$(prof report -q -s sym | head -1)" "] main."
}

@test "MiniDebugInfo" {
	needs xz
	build_split -o split
	objcopy --only-keep-debug split mini
	objcopy --strip-debug mini
	xz mini
	objcopy --strip-all --add-section .gnu_debugdata=mini.xz split
	prof record -q -e cpu-clock:u ./split 0.1
	between "$(self burn)" 90 100
}

@test "each form of DWARF gives lines and inlined calls" {
	needs dwz
	for form in -gdwarf-4 -gdwarf-5 -gz=zlib -Wl,--compress-debug-sections=zstd "-gsplit-dwarf -gdwarf-4" -gsplit-dwarf dwz; do
		# shellcheck disable=SC2086 # some are two flags
		build_split ${form#dwz} -o split
		[[ $form != dwz ]] || { cp split twin && dwz -m common.debug split twin; }
		prof record -q -g -e cpu-clock:u -F 4000 ./split 0.05
		between "$(figure overhead srcfile work.h)" 80 100 || fail "$form"
		between "$(children 'inlined_step (inlined)')" 45 95 || fail "$form"
	done
}

@test "debuginfod is asked only when it is named" {
	needs debuginfod debuginfod-find ip
	needs_root
	mkdir served
	build_split -o served/split
	strip -o split served/split
	prof record -q -e cpu-clock:u ./split 0.1
	same "$(self burn)" 0
	# The server listens on every address, so it gets a network of its own.
	start unshare -n sh -c 'ip link set lo up && exec debuginfod -p 8002 -d :memory: -F served' 2>/dev/null
	export DEBUGINFOD_CACHE_PATH=$PWD/.cache no_proxy=127.0.0.1
	inside() {
		DEBUGINFOD_URLS=http://127.0.0.1:8002 nsenter -n -t "$pid" "$@"
	}
	eventually grep -qx debuginfod "/proc/$pid/comm"
	eventually eval 'rm -rf .cache && inside debuginfod-find debuginfo ./split'
	rm -rf .cache
	contains "$(inside prof report -q -s sym,srcfile | head -1)" burn
	same "$(find .cache -name debuginfo -size +0 | wc -l)" 1
	rm -rf .cache
	chmod a+r perf.data
	contains "$(inside "${AS_USER[@]}" prof report -q -s sym | head -1)" burn
	rm -rf .cache
	contains "$(inside prof buildid-list)" "/split  (stored names, stripped binary)"
	[[ ! -e .cache ]]
	contains "$(inside env DEBUGINFOD_URLS=http://127.0.0.1:8003 prof report 2>&1)" "going on without"
}

@test "a BPF program is named, whether it was loaded before the recording or during it" {
	"$BIN/in-kernel" bpf 0 || skip "needs the right to load BPF programs"
	[[ $(cat /proc/sys/net/core/bpf_jit_enable) != 0 ]] || skip "needs BPF programs to be compiled"
	for loader in env "$BIN/in-kernel bpf 0"; do
		$loader prof record -q -e cpu-clock "$BIN/in-kernel" bpf 0.2
		prof report -q -t '|' -F overhead,dso,sym | head -1 | tee -a rows
	done
	same "$(grep -cE '\|bpf_prog_[0-9a-f]{16}_divide_again_and_again *\|.k. bpf_prog_' rows)" 2
	same "$(cut -d '|' -f 2- rows | sort -u | wc -l)" 1
}

@test "doctor tells an ordinary user what unlocks the rest" {
	needs_paranoia
	run -0 as_user prof doctor
	contains "$output" "yes  sample your own programs"
	contains "$output" "no   watch the whole system"
	contains "$output" "kernel.perf_event_paranoid=0"
}
