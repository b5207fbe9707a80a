# A program whose names are markup, quotes, escapes and bytes that are not UTF-8.
# shellcheck disable=SC2034 # the tests use these
HOSTILE_HEAVY='</script><img src=x onerror=document.title=1><!--'
HOSTILE_LIGHT='operator<<"a\b";&amp;]]>'

# record_hostile FILE: the workload `split`, with its functions renamed.
record_hostile() {
	local program="$BATS_FILE_TMPDIR/a\"<b>"
	objcopy --strip-debug --redefine-sym "heavy=$HOSTILE_HEAVY" --redefine-sym "light=$HOSTILE_LIGHT" \
		--redefine-sym $'burn=b\e[31m\xff\n' "$BIN/split" "$program"
	prof record -q -g -e cpu-clock:u -o "$1" -- "$program" 0.1
}
