# What prof may and may not do to files, in every command that writes one.
load common

# Each takes its output as the next word. They read `input`.
EXPORTS=("flame -i input -o" "export --format folded -i input -o" "diff input input --flame")
RUNNERS=("record -o" "record --overwrite -o" "record --switch-output -o" "stat -o"
	"stat --append -o" "flame -o")

record_input() {
	prof record -q -g -e page-faults -c 1 -o input true
}

# all_refuse TEXT PATH: every command refuses that output, and runs nothing.
all_refuse() {
	local words
	for words in "${EXPORTS[@]}" "archive -i input -o"; do
		# shellcheck disable=SC2086 # the words are to be split
		refuses "$1" timeout 20 prof $words "$2"
	done
	for words in "${RUNNERS[@]}" "sched record -o"; do
		# shellcheck disable=SC2086
		refuses "$1" timeout 20 prof $words "$2" -- touch ran
		[[ ! -e ran ]] || fail "$words ran its command"
	done
}

# Starts recorders 1 to N at once, each of a command that waits for the end of `gate`.
start_recorders() {
	local count=$1 number
	shift
	mkfifo gate
	exec {gate}<>gate
	recorders=()
	for ((number = 1; number <= count; number++)); do
		start_job prof record -e page-faults -c 1 "$@" -- sh -c \
			"exec 9<gate; touch ready$number; cat <&9" "run$number" 2>"log$number" {gate}>&-
		recorders+=("$job")
	done
	for ((number = 1; number <= count; number++)); do
		eventually test -e "ready$number"
	done
}

finish_recorders() {
	exec {gate}>&-
	for job in "${recorders[@]}"; do
		wait "$job"
	done
}

# The files that recorder N says it wrote.
files_of() {
	sed -n 's/.*wrote .* MB to \([^:]*\):.*/\1/p' "log$1"
}

has_written() {
	(($(files_of "$1" | wc -l) >= $2))
}

# is_whole_recording_of N FILE
is_whole_recording_of() {
	run -0 prof report --header-only -i "$2"
	contains "$output" "run$1"
	run -0 prof report --stats -i "$2"
	lacks "$output" "cut short"
}

# Mounts a disk of 1 MB at $SMALL, in a namespace that ends with the test.
mount_small_disk() {
	needs_root
	unshare -m true || skip "needs a mount namespace"
	mkdir small spare
	start unshare -m sh -c 'mount -t tmpfs -o size=1m none small && touch mounted && exec sleep 600'
	eventually test -e mounted
	SMALL=/proc/$pid/root$PWD/small
}

@test "only record and archive replace a recording, in any of its forms" {
	record_input
	cp input plain
	gzip <input >zipped
	prof record -q -o - true >piped
	ln -s plain link
	for file in plain zipped piped link; do
		cp "$file" before
		for words in "${EXPORTS[@]}"; do
			# shellcheck disable=SC2086
			refuses "$file is a recording" prof $words "$file"
		done
		for words in "stat -o" "stat --append -o" "flame -o"; do
			# shellcheck disable=SC2086
			refuses "$file is a recording" prof $words "$file" -- touch ran
		done
		cmp before "$file"
	done
	[[ ! -e ran ]]
	refuses "is a recording" sh -c 'prof archive -i input -o /dev/stdout >>plain'
	prof archive -i input -o plain
	cmp input plain.old
}

@test "a recording that appears while the command runs is not replaced" {
	record_input
	refuses "late is a recording" prof flame -o late -- cp input late
	cmp input late
}

@test "other files are replaced, gzipped exports too" {
	record_input
	prof export --format pprof -i input -o out
	prof export --format folded -i input -o out
	contains "$(cat out)" "true;"
	prof stat -x, -e page-faults -o out true
	prof stat -x, -e page-faults --append -o out true
	same "$(grep -c page-faults out) $(grep -c 'true;' out)" "2 0"
	same "$(echo out*)" out
}

@test "an output that cannot be written is refused before anything runs" {
	record_input
	mkdir folder
	ln -s loop loop
	all_refuse "No such file" missing/out
	all_refuse "Not a directory" input/out
	all_refuse "Is a directory" folder
	all_refuse "Too many levels" loop
	mkdir input.old
	refuses "cannot keep input as input.old" prof record -o input touch ran
	[[ ! -e ran ]]
}

@test "another user's file in a sticky folder is refused before the command runs" {
	needs_root
	needs_paranoia
	mkdir -m 1777 sticky
	echo text >sticky/out
	for words in "${RUNNERS[@]}"; do
		# shellcheck disable=SC2086
		refuses "sticky/out" as_user prof $words sticky/out -- touch ran
		[[ ! -e ran ]]
	done
}

@test "root writes through no link, FIFO or device of another user" {
	needs_root
	record_input
	mkdir private
	echo secret >private/file
	as_user ln -s private/file link
	as_user ln -s private/new dangling
	as_user ln -s private folder
	as_user ln -s /dev/null to-device
	as_user mkfifo fifo
	ln -s link own-to-link
	ln -s fifo own-to-fifo
	for path in link dangling folder/file folder/new to-device fifo own-to-link own-to-fifo; do
		all_refuse "belongs to another user" "$path"
	done
	if cp -a /dev/null device; then
		chown 65534 device
		all_refuse "belongs to another user" device
	fi
	ln private/file hard
	refuses "hard link" prof stat -o hard true
	same "$(echo private/*) $(cat private/file)" "private/file secret"
}

@test "a folder that is swapped for a link during the run redirects nothing" {
	needs_root
	mkdir private
	as_user mkdir theirs
	prof record -q --switch-output -o theirs/out -- "${AS_USER[@]}" sh -c 'mv theirs moved; ln -s private theirs'
	same "$(ls private)" ""
	prof report --stats -i moved/out.[0-9]*
}

@test "one's own links, FIFOs and descriptors work, also under sudo" {
	needs_paranoia
	for who in self user sudo; do
		owner=() runner=()
		[[ $who == self ]] || owner=("${AS_USER[@]}")
		[[ $who != user ]] || runner=("${AS_USER[@]}")
		[[ $who != sudo ]] || runner=(env SUDO_UID=65534 SUDO_GID=65534)
		"${owner[@]}" sh -c "mkdir $who $who/real; cd $who; ln -s real folder; ln -s real/counts link; mkfifo fifo"
		"${runner[@]}" bash -ec "cd $who
			prof record -q -g -e page-faults -c 1 -o folder/data true
			prof stat -e page-faults -o link true
			prof record -q -e page-faults -c 1 -o fifo true & cat fifo >from-fifo; wait \$!
			prof export --format folded -i real/data -o /dev/stdout | cat >from-stdout
			prof export --format folded -i real/data -o >(cat >substituted); wait \$!
			prof flame -e page-faults -o /dev/null -- true"
		contains "$(cat "$who/real/counts")" page-faults
		contains "$(prof report -f -i "$who/from-fifo")" true
		contains "$(cat "$who/from-stdout")" "true;"
		cmp "$who/from-stdout" "$who/substituted"
		same "$(stat -c %u "$who/real/counts")" "$(stat -c %u "$who")"
	done
}

@test "recorders in one folder each keep their recording, and the previous one" {
	for options in --no-inherit --overwrite; do
		mkdir "$BATS_TEST_TMPDIR/$options"
		cd "$BATS_TEST_TMPDIR/$options"
		prof record -q true
		cp perf.data previous
		start_recorders 6 "$options"
		finish_recorders
		for number in 1 2 3 4 5 6; do
			is_whole_recording_of "$number" "$(files_of "$number")"
		done
		same "$(cat log? | grep -c 'another run was writing perf.data')" 5
		cmp previous perf.data.old
	done
}

@test "a recording in progress is safe from later runs, also another user's" {
	needs_paranoia
	start_recorders 1
	prof record -q -o input true
	for _ in 1 2; do
		prof record -q true
		as_user prof record -q true
		prof archive -i input -o perf.data
	done
	finish_recorders
	is_whole_recording_of 1 perf.data
	same "$(echo perf.data-*)" "$(echo perf.data-{2..7})"
}

@test "recorders that switch files together rename and remove only their own" {
	start_recorders 4 --switch-output --switch-max-files 2
	for round in 1 2 3; do
		kill -USR2 "${recorders[@]}"
		for number in 1 2 3 4; do
			eventually has_written "$number" "$round"
		done
	done
	finish_recorders
	for number in 1 2 3 4; do
		for file in $(files_of "$number" | tail -2); do
			is_whole_recording_of "$number" "$file"
		done
	done
	same "$(compgen -G 'perf.data*' | wc -l)" 8
}

@test "a file that was moved away is still the one that gets the date" {
	prof record -q --switch-output sh -c 'until [ -e perf.data ]; do :; done; mv perf.data moved; echo other >perf.data'
	same "$(cat perf.data)" other
	cmp moved perf.data.[0-9]*
}

@test "a flight recorder outlives a full disk, with all that it holds" {
	mount_small_disk
	run -1 cp /dev/zero "$SMALL/filler"
	TMPDIR=$PWD/spare start_job prof record -e page-faults -c 1 -m 8M --overwrite -o "$SMALL/data" \
		sh -c "$BIN/many-maps; touch finished; exec sleep 600" 2>log1
	eventually test -e finished
	kill -USR2 "$job"
	eventually grep -q 'snapshot failed.*No space left.*spare/prof-snapshot' log1
	held=$(figure sample comm many-maps -i spare/*)
	((held >= 40))
	same "$(ls "$SMALL")" filler

	rm "$SMALL/filler"
	kill -USR2 "$job"
	eventually has_written 1 1
	same "$(figure sample comm many-maps -i "$(files_of 1)")" "$held"
}

@test "a flight recorder's last snapshot goes elsewhere, or is kept in part" {
	mount_small_disk
	prof record -q -o "$SMALL/data" true
	cp "$SMALL/data" previous
	record=(prof record -e page-faults -c 1 -m 8M --overwrite -o "$SMALL/data"
		sh -c "$BIN/faults; $BIN/faults; $BIN/faults")
	TMPDIR=$PWD/spare refuses "The snapshot is in $PWD/spare/" "${record[@]}"
	(($(nr_samples -i spare/*) > 40000))
	TMPDIR=$SMALL refuses "The part that fitted is in" "${record[@]}"
	(($(nr_samples -i "$SMALL"/data.[0-9]*) > 10000))
	cmp previous "$SMALL/data"
}

@test "switching by size does not repeat many maps over and over" {
	prof record -q -e page-faults -c 1 -m 8M -o plain "$BIN/many-maps" 10000
	prof record -q -e page-faults -c 1 -m 8M --switch-output=100K "$BIN/many-maps" 10000
	(($(cat perf.data.* | wc -c) < 4 * $(wc -c <plain)))
}
