load common

# Runs a page's `sh` examples in order, as an ordinary user, and stops at one that fails.
follow() {
	printf '#!/bin/sh\nexec %s 0.2\n' "$BIN/split" >app
	printf '#!/bin/sh\nexec %s 0.1\n' "$BIN/split" >app-changed
	printf '#!/bin/sh\nexec %s halves\n' "$BIN/sleeper" >server
	chmod a+rx app app-changed server
	awk '/^```/ { is_example = $0 == "```sh"; next } is_example' "$ROOT/$1" >examples
	run -0 as_user bash -ex examples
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

@test "the manual's links lead somewhere" {
	for page in "$ROOT"/*.md "$ROOT"/Documentation/*.md; do
		while read -r target; do
			[[ -e ${page%/*}/$target ]] || fail "$page links to $target"
		done < <(grep -oP '\]\(\K[^):#]+(?=[)#])' "$page")
	done
}

@test "prof(1) names every command" {
	diff <(prof | awk '/^  [a-z]/ && $1 != "help" && $1 != "version" { print $1 }' | sort) \
		<(grep -oP '^\*prof-\K[a-z-]+(?=\*\(1\)$)' "$ROOT/Documentation/prof.scd" | sort)
}
