#include "util/runtime/node/positions.h"

enum {
	OFFSET_BITS = 30,
	INLINING_BITS = 16,
	/* The first bytecodes are prefixes, which double or quadruple the next one's operands. */
	NR_PREFIXES = 2,
};

static const struct source_position nowhere = { .offset = NO_SOURCE_OFFSET };

/* The lowest bit marks a position in V8's own source. */
struct source_position source_position__decode(u64 bits)
{
	return bits & 1 ? nowhere
			: (struct source_position){
				  .offset = (u32)((bits >> 1) % BIT(OFFSET_BITS)) - 1,
				  .inlining =
					  (u32)((bits >> (1 + OFFSET_BITS)) % BIT(INLINING_BITS)),
			  };
}

/* Each entry holds differences. That of the source has its sign in the lowest bit. */
static void decode_table(code_positions *positions, const struct description *description,
			 u32 nr_flags)
{
	struct cursor in = description__table(description, V8_POSITIONS);
	u64 start = 0, bits = 0;

	while (cursor__left(&in)) {
		u32 distance = (u32)cursor__leb(&in, false) >> nr_flags;
		u64 change = cursor__leb(&in, false);

		if (in.overrun)
			break;
		start += distance;
		bits += change >> 1 ^ -(change & 1);
		vector__push(positions,
			     { .start = start, .source = source_position__decode(bits) });
	}
	if (description->parts[V8_POSITIONS].is_cut)
		vector__push(positions, { .start = start + 1, .source = nowhere });
}

/* 0 if it is not known. */
static u64 size_of_bytecode(struct cursor at, const struct v8_build *build)
{
	u8 first = cursor__u8(&at);
	bool has_prefix = first < NR_PREFIXES;
	u8 size = has_prefix ? build->bytecode_sizes[1 + first][cursor__u8(&at)]
			     : build->bytecode_sizes[0][first];

	return size && !at.overrun ? size + has_prefix : 0;
}

/* Baseline code has the size of its prologue, and then of its code for each bytecode. */
static void decode_baseline(code_positions *positions, const struct description *description,
			    const struct v8_build *build)
{
	AUTO_VECTOR code_positions in_bytecode = { 0 };
	struct cursor sizes = description__table(description, V8_PC_OFFSETS);
	struct cursor bytecodes = description__table(description, V8_BYTECODES);
	u64 start = (u32)cursor__leb(&sizes, false), size;

	decode_table(&in_bytecode, description, build->position_flags);
	for (u64 offset = 0, last_rank = 0;
	     cursor__left(&sizes) &&
	     (size = size_of_bytecode(cursor__from(bytecodes, offset), build));
	     offset += size) {
		size_t rank = vector__rank(&in_bytecode, start, offset);

		if (rank != last_rank)
			vector__push(positions, { .start = start,
						  .source = in_bytecode.data[rank - 1].source });
		last_rank = rank;
		start += (u32)cursor__leb(&sizes, false);
	}
	vector__push(positions, { .start = start, .source = nowhere });
}

void code_positions__decode(code_positions *positions, const struct description *description,
			    const struct v8_build *build)
{
	if (description->head.subject == V8_BASELINE_CODE)
		decode_baseline(positions, description, build);
	else
		decode_table(positions, description, build->position_flags);
}
