# Recordings that no recorder would write, made a record at a time in the format of a pipe.
# $AT sets a record's time, and $MISC its flags.

# le SIZE NUMBER...: as little-endian bytes.
le() (
	trap - DEBUG # bats traces each command, which is slow
	local size=$1 number escapes='' i
	shift
	for number; do
		for ((i = 0; i < size; i++)); do
			printf -v escapes '%s\\x%02x' "$escapes" $((number >> 8 * i & 255))
		done
	done
	printf %b "$escapes"
)

# doubled N: 2^N copies of the input.
doubled() {
	local folder i
	folder=$(mktemp -d)
	cat >"$folder/0"
	for ((i = 0; i < $1; i++)); do
		cat "$folder/$i" "$folder/$i" >"$folder/$((i + 1))"
	done
	cat "$folder/$1"
	rm -r "$folder"
}

# forge_record TYPE: a record from user space, whose body is the input.
forge_record() {
	local body
	body=$(mktemp)
	cat >"$body"
	le 4 "$1" && le 2 "${MISC:-2}" $((8 + $(stat -c %s "$body"))) && cat "$body"
	rm "$body"
}

# forge_event [FIELDS]: cpu-clock, whose samples have an address, a thread, a time and FIELDS.
forge_event() {
	{ le 4 1 64 && le 8 0 1 $((7 | ${1:-0})) 0 $((1 << 18)) 0 0; } | forge_record 64
}

forge_start() {
	printf PERFILE2 && le 8 16 && forge_event "$@"
}

# The text, padded, and the thread and time that end a record.
forge_name() {
	local LC_ALL=C
	printf %s "$1" && head -c $((8 - ${#1} % 8)) /dev/zero && le 4 7 7 && le 8 "${AT:-1}"
}

forge_comm() {
	{ le 4 7 7 && forge_name "$1"; } | forge_record 3
}

# forge_map PATH [START]: a page, at 0x1000 by default.
forge_map() {
	{ le 4 7 7 && le 8 "${2:-0x1000}" 0x1000 0 && forge_name "$1"; } | forge_record 1
}

# forge_sample [NUMBER...]: at $IP or 0x1000, with the numbers as its further fields.
forge_sample() {
	{ le 8 "${IP:-0x1000}" && le 4 7 7 && le 8 "${AT:-2}" "$@"; } | forge_record 9
}

forge_branches() {
	forge_start 0x800 && forge_comm branches && forge_map /program
	forge_sample 2 0x1010 0x1020 1 0x1030 0x1000 2
}

# forge_format PRINT_FORMAT: tracepoint 1, with the numbers a and b, a text, a list and a name.
forge_format() {
	printf 'name: forged\nID: 1\nformat:\n'
	printf '\tfield:%s;\toffset:%d;\tsize:%d;\tsigned:0;\n' 'unsigned short common_type' 0 2
	echo
	printf '\tfield:%s;\toffset:%d;\tsize:%d;\tsigned:0;\n' 'int a' 8 4 'int b' 12 4 \
		'char text[8]' 16 8 'u16 list[4]' 24 8 '__data_loc char[] name' 32 4
	printf '\nprint fmt: %s' "$1"
}

# forge_tracepoint PRINT_FORMAT A B: a recording with one sample of that tracepoint.
forge_tracepoint() {
	local formats
	formats=$(mktemp)
	{
		printf '\x17\x08Dtracing0.6\0\0\x08' && le 4 4096
		printf 'header_page\0' && le 8 0 && printf 'header_event\0' && le 8 0
		le 4 0 1 && printf 'system\0' && le 4 1
		le 8 "$(forge_format "$1" | wc -c)" && forge_format "$1"
	} >"$formats"
	printf PERFILE2 && le 8 16
	{ le 4 2 64 && le 8 1 1 0x407 0 $((1 << 18)) 0 0; } | forge_record 64
	le 8 "$(stat -c %s "$formats")" | forge_record 66 && cat "$formats"
	{ le 8 0x1000 && le 4 7 7 && le 8 2 && le 4 36 1 0 "$2" "$3" && printf abcdefgh && le 2 1 2 3 4 0 0; } | forge_record 9
	rm "$formats"
}
