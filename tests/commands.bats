load common

@test "prof alone lists the commands, and each has help" {
	contains "$(commands)" record
	for command in $(commands); do
		contains "$(prof "$command" -h)" "Usage: prof $command"
		same "$(prof help "$command")" "$(prof "$command" -h)"
	done
}

@test "the version" {
	[[ $(prof --version) =~ ^prof\ version\ [0-9]+\.[0-9]+ ]]
}

@test "a mistyped command, option or key gets a suggestion" {
	refuses "Did you mean 'record'?" prof recrod
	refuses "Did you mean '--sort'?" prof report --sotr dso
	refuses "Did you mean 'srcline'?" prof report -s srclin
	refuses "has no option -Z" prof record -Z true
	refuses "-o needs a value" prof record -o
	refuses "'many' is not a whole number" prof record -c many true
}

@test "an option that only perf has says what to use instead" {
	refuses "Use --focus" prof report --symbol-filter=main
	refuses "no extra step" prof inject -j
	refuses "prof flame" prof script report flamegraph
	refuses "perf's option '--debugfs-dir'" prof --debugfs-dir=/mnt list
}

@test "a file of names may come from Windows, but not be empty" {
	prof record -q "$BIN/split" 0.03
	printf '\xef\xbb\xbfburn\r\n\r\n' >names
	same "$(prof script -F ip,sym -S file://names | awk '{ print $2 }' | sort -u)" burn
	: >names
	refuses "has no names" prof script -S file://names
	refuses "cannot read missing" prof script -S file://missing
}

@test "options are checked for values and operands" {
	refuses "--ns takes no value" prof script --ns=1
	refuses "A recording is named with -i" prof script perf.data
	refuses "the level is at most 22" prof record -z23 true
	refuses "at most 4G" prof record -m 5G true
	refuses "there is no method 'frame'" prof record --call-graph frame true
	refuses "the size must be from 1" prof record --call-graph dwarf,70000 true
	refuses "Did you mean 'any_call'" prof record -j any_cal true
	refuses "is not the clock" prof record -k sundial true
	refuses "give only one" prof record -F 99 -c 99 true
	refuses "give only one" prof record --all-user --all-kernel true
	refuses "is not fifo:" prof stat --control pipe true
	refuses "there is no user" prof stat -u no-such-user true
	refuses "cgroup" prof stat -G no-such-group true
}

@test "output that cannot be written is an error" {
	refuses "cannot write the output" sh -c 'prof --version >/dev/full'
}

@test "each command's manual page has exactly the options of its help" {
	contains "$(commands)" record
	for command in $(commands | grep -vx 'help\|version'); do
		help=$(prof "$command" -h | awk -v name="$command" '$1 == name { print $2 }' | xargs -r -I{} prof "$command" {} -h)
		diff <(printf '%s\n' "$help" "$(prof "$command" -h)" | grep -oP '^  (-., |    )\K--[a-z0-9-]+' | sort -u) \
			<("$ROOT/scripts/expand-page" "$ROOT/Documentation/prof-$command.scd" | grep '^\*-' | grep -oP '\*\K--[a-z0-9-]+' | sort -u)
	done
}

@test "a folder includes only the folders before it" {
	# shellcheck disable=SC2016 # the backquotes are Markdown's
	mapfile -t layers < <(grep -oP '^\| `\K(arch|util/\w+)(?=` \|)' "$ROOT/Documentation/architecture.md")
	same "$(cd "$ROOT" && printf '%s\n' util/* | grep -vxF "$(printf '%s\n' "${layers[@]}")")" ""
	for i in "${!layers[@]}"; do
		[[ -d $ROOT/${layers[i]} ]]
		for later in "${layers[@]:i+1}" builtin; do
			same "$(grep -rls "#include \"$later" "$ROOT/${layers[i]}")" ""
		done
	done
}

@test "a missing library is named" {
	refuses "libdw-dev" "$ROOT/scripts/check-libraries" gcc -nostdinc -I.
}
