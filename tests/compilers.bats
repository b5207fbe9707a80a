# Profiles for profile-guided optimization, given to the tools that take them.
load common

GO=$ROOT/build/go/bin/go
PERF2BOLT=/usr/lib/llvm-16/bin/perf2bolt

# The two steps of `go build -pgo`, for one package: it would compile the runtime again too.
@test "Go inlines the hot calls of a pprof export, and no others" {
	[[ -x $GO ]] || skip "needs the Go that \`make setup test\` gets with micromamba"
	"$GO" telemetry off
	cp "$ROOT/tests/workloads/hot-calls.go" .
	run -0 "$GO" build -gcflags=-m hot-calls.go
	lacks "$output" "can inline mix"
	prof record -q -g -e cpu-clock:u -F 4000 ./hot-calls
	prof export -q --format pprof
	"$GO" tool preprofile -i profile.pb.gz -o edges
	run -0 "$GO" build -gcflags="-m -pgoprofile=$PWD/edges" hot-calls.go
	same "$(awk -F: '/inlining call to (mix|stir)/ { print $2 }' <<<"$output" | sort -n)" \
		"$(grep -n '// hot$' hot-calls.go | cut -d: -f1)"
}

@test "AutoFDO finds the hot function, also while a BPF program is loaded" {
	needs_x86
	needs create_gcov dump_gcov
	build_split -gdwarf-4 -o split
	loader=(env)
	! "$BIN/in-kernel" bpf 0 2>/dev/null || loader=("$BIN/in-kernel" bpf 0)
	for stacks in "" -g; do
		"${loader[@]}" prof record -q $stacks -e cpu-clock ./split 0.1
		# AutoFDO cannot read past the name of a BPF program, which is there only if it was sampled.
		[[ $(prof script -F ip,dso) != *bpf_prog_* ]] || prof record -q $stacks -e cpu-clock:u ./split 0.1
		create_gcov --binary=split --profile=perf.data --gcov=split.gcov --use_lbr=false --gcov_version=1
		contains "$(dump_gcov --gcov_version=1 split.gcov)" "burn total:"
	done
}

@test "BOLT takes every sample of the hot function" {
	needs_x86
	needs perf "$PERF2BOLT"
	build_split -Wl,--emit-relocs -o split
	prof record -q -e cpu-clock:u ./split 0.1
	"$PERF2BOLT" -nl -p perf.data -o split.fdata split
	same "$(awk '$2 ~ /^burn/ { sum += $4 } END { print sum }' split.fdata)" "$(figure sample sym burn)"
}
