load common

# Runs the file `examples` as an ordinary user, and stops at a line that fails.
run_examples() {
	printf '#!/bin/sh\nexec %s 0.12\n' "$BIN/split" >app
	printf '#!/bin/sh\nexec %s 0.05\n' "$BIN/split" >app-changed
	printf '#!/bin/sh\nexec %s halves\n' "$BIN/sleeper" >server
	chmod a+rx app app-changed server
	run -0 as_user bash -ex examples
}

# Runs a page's `sh` examples in order.
follow() {
	awk '/^```/ { is_example = $0 == "```sh"; next } is_example' "$ROOT/$1" >examples
	run_examples
}

@test "the README's examples run" {
	needs_paranoia
	follow README.md
	contains "$output" heavy
	[[ -s flame.html ]]
}

@test "the guide's examples run" {
	needs_paranoia
	follow Documentation/guide.md
	contains "$output" "spin(rounds);"
	contains "$output" sleeps
	grep -q burn app.svg changes.svg
	[[ -s app.html && -s app.pb.gz && -s samples.jsonl ]]
}

@test "the examples of the views' manual pages run" {
	needs_paranoia
	# Without a terminal or a command, top would never end. A process may end before it attaches.
	cat >examples <<-'EOF'
		prof() {
			if [[ $1 == top && $* != *" -- "* ]]; then set -- "$@" -d 0.05 --iterations 1; fi
			if [[ $* == *" -p "* ]]; then set -- "${@/#$!/$$}"; fi
			command prof "$@"
		}
		prof record -g -- ./app
	EOF
	for command in report top diff flame annotate export; do
		[[ $command != export ]] || echo 'prof record -g -- ./app'
		awk '/^# / { is_wanted = $2 == "EXAMPLES" } /^```/ { is_code = !is_code; next } is_wanted && is_code' \
			"$ROOT/Documentation/prof-$command.scd"
	done >>examples
	run_examples
	grep -q burn heavy.svg
	[[ -s faults.log && -s waits.html && -s change.svg && -s profile.trace.json ]]
}

@test "the manual's links lead somewhere" {
	for page in "$ROOT"/*.md "$ROOT"/Documentation/*.md; do
		while read -r target; do
			[[ -e ${page%/*}/$target ]] || fail "$page links to $target"
			((++links))
		done < <(grep -oP '\]\(\K[^):#]+(?=[)#])' "$page")
	done
	((links > 10))
}

@test "prof(1) names every command" {
	diff <(commands | grep -vx 'help\|version' | sort) \
		<(grep -oP '^\*prof-\K[a-z-]+(?=\*\(1\)$)' "$ROOT/Documentation/prof.scd" | sort)
}
