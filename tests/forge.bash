# Recordings that no recorder would write, made a record at a time in the format of a pipe.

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
	le 4 "$1" && le 2 2 $((8 + $(stat -c %s "$body"))) && cat "$body"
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
	printf %s "$1" && head -c $((8 - ${#1} % 8)) /dev/zero && le 4 7 7 && le 8 1
}

forge_comm() {
	{ le 4 7 7 && forge_name "$1"; } | forge_record 3
}

# forge_map PATH: at 0x1000.
forge_map() {
	{ le 4 7 7 && le 8 0x1000 0x1000 0 && forge_name "$1"; } | forge_record 1
}

# forge_sample [NUMBER...]: at 0x1000, with the numbers as its further fields.
forge_sample() {
	{ le 8 0x1000 && le 4 7 7 && le 8 2 "$@"; } | forge_record 9
}

forge_branches() {
	forge_start 0x800 && forge_comm branches && forge_map /program
	forge_sample 2 0x1010 0x1020 1 0x1030 0x1000 2
}
