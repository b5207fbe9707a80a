# Judges what a tour in tests/page/ saw, which is in the folder $SEEN.

# What the tour noted under a label.
seen() {
	cat "$SEEN/$1"
}

# agrees LABEL OPTION...: the page's table of functions is the report's, row for row. $TABLE says
# which of the report's tables, if not the first.
agrees() {
	local label=$1 expected
	shift
	expected=$(prof report -g none --children -t '|' -F overhead_children,overhead,sym,dso "$@" 2>/dev/null |
		awk -v table="${TABLE-}" '/^# Samples: / { is_wanted = table ? index($0, "\047" table) : !count++ } is_wanted && /^ *[0-9]/' |
		sed 's/\[.\] //' | rows)
	[[ -n $expected ]]
	diff <(seen "$label" | sed 's/||/|0.00%|/' | rows) - <<<"$expected"
}

# agrees_with_own_command LABEL RECORDING
agrees_with_own_command() {
	local words
	read -ra words < <(seen "$1.command")
	same "${words[*]:0:2}" "prof report"
	agrees "$1" -i "$2" "${words[@]:2}"
}
