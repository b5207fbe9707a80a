# For tests of the frames that are read from a runtime.

# script_stacks [OPTION...]: each stack of script frames, outermost first, and its number of samples.
script_stacks() {
	prof export --format folded -o - --frames script "$@" 2>/dev/null
}

# samples PATTERN: of the stacks in the file `stacks`.
samples() {
	awk -v pattern="$1" '$0 ~ pattern { sum += $NF } END { printf "%.0f\n", sum }' stacks
}

# all_under LEAF CALLERS: the leaf has samples, and all of them have those callers.
all_under() {
	between "$(samples ";$1[; ]")" 1 1e12 && same "$(samples "$2;$1[; ]")" "$(samples ";$1[; ]")"
}
