# For tests of the stacks of workloads/Parts.java.

# The stacks in a file, one for each sample, with each method as CLASS.NAME.
fold() {
	prof export -f --format folded -o - "$@" | sed -E 's/;[^; ]+ ([^; (]+)\([^;)]*\)/;\1/g' >stacks
}

has_stack() {
	grep -qE "$1" stacks || fail "no stack matches $1 in: $(sort -k2 -rn stacks | cut -c 1-600 | head -20)"
}

# A method named A_from_B is called by B alone.
has_no_wrong_stack() {
	same "$(awk -F';' '{ sub(/ [0-9]+$/, "")
		for (i = 3; i <= NF; i++)
			if (split($i, callee, "_from_") == 2 && $i ~ /^Parts/ && $(i - 1) !~ "^(\\[|Parts\\." callee[2] "(_from_|$))")
				print }' stacks)" ""
}
