/*
 * Reads V8's objects for walk.h, and describes them when they are first seen.
 *
 * The collector moves objects, so an id is never made of an object's address: it is made of the
 * numbers that V8 gives to scripts, functions and optimizations. A sample that falls into a
 * collection may find an object's old copy, which lacks only its map.
 *
 * Addresses here have their tags taken off. 0 stands for what is no object.
 */
#pragma once

#define V8_LOWEST_ADDRESS 0x10000
#define V8_ADDRESS_LIMIT (1ull << 47)

enum v8_phase {
	V8_START,
	V8_FIND_ISOLATE,
	V8_READ_FRAME,
	V8_FIND_CODE,
	V8_READ_CODE,
	V8_WITHOUT_CODE,
	V8_COPY,
};

enum {
	V8_MAP_TYPE = 12,
	V8_LENGTH = 8,
	V8_ELEMENTS = 16,
	V8_STRING_LENGTH = 12,
	V8_STRING_FIRST = 16,
	V8_STRING_SECOND = 24,
	V8_SCRIPT_SOURCE = 8,
	V8_SCRIPT_NAME = 16,
	V8_SCRIPT_LINE = 24,
	V8_SCRIPT_NUMBER = 64,
	V8_DEBUG_INFO_SCRIPT = 24,
	V8_SCOPE_NR_LOCALS = 24,
	V8_SCOPE_MOST_NAMES = 75, /* from there on they are in one table */
	V8_NO_TYPE = 0xffff,
	V8_LARGEST_PIECE = 16 * 1024,
	V8_LONGEST_NAME = 1024,
};

/* The bits of a string's instance type. */
enum v8_string_type {
	V8_SEQUENTIAL = 0,
	V8_CONS = 1,
	V8_EXTERNAL = 2,
	V8_SLICED = 3,
	V8_THIN = 5,
	V8_REPRESENTATION = 7,
	V8_ONE_BYTE = 8,
	V8_UNCACHED = 16,
	V8_FIRST_NONSTRING = 128,
};

/* Weak references count too. */
static inline u64 v8__untag(u64 word)
{
	return (word & 5) == 1 && word < V8_ADDRESS_LIMIT ? word & ~(u64)3 : 0;
}

static inline u64 v8__field(struct script_walk *walk, u64 object, u64 offset)
{
	return object ? v8__untag(script_walk__word(walk, object + offset)) : 0;
}

/* A small integer is the upper half of its word. */
static inline u32 v8__integer(struct script_walk *walk, u64 object, u64 offset)
{
	return script_walk__u32(walk, object + offset + sizeof(u32));
}

/* In place of its map, an object that has been moved has its new address, with no tag. */
static inline u32 v8__type(struct script_walk *walk, u64 object)
{
	u64 map = object ? script_walk__word(walk, object) : 0;
	u16 type;

	if (map && !(map & 7))
		map = script_walk__word(walk, map);
	map = v8__untag(map);
	return map && script_walk__read(walk, map + V8_MAP_TYPE, &type, sizeof(type)) ? type
										      : V8_NO_TYPE;
}

static inline void v8__queue(struct script_walk *walk, struct v8_pending pending)
{
	struct v8_walk *v8 = &walk->v8;

	if (v8->nr_pending < V8_MOST_PENDING && pending.address && pending.size)
		v8->pending[v8->nr_pending++ % V8_MOST_PENDING] = pending;
}

/* What is queued last is copied first. */
static inline void v8__queue_string(struct script_walk *walk, enum v8_part part, u64 string,
				    u32 most)
{
	v8__queue(walk, (struct v8_pending){
				.address = string, .size = most, .part = part, .is_string = true });
}

static inline void v8__queue_bytes(struct script_walk *walk, enum v8_part part, u64 array)
{
	const struct v8_layout *layout = &walk->layout.v8;
	u32 type = v8__type(walk, array);
	u32 start = type == layout->bytecode_type ? layout->bytecode_start : V8_ELEMENTS;

	if (type == layout->bytes_type || type == layout->trusted_bytes_type ||
	    type == layout->bytecode_type)
		v8__queue(walk, (struct v8_pending){ .address = array + start,
						     .size = v8__integer(walk, array, V8_LENGTH),
						     .part = part });
}

/* The walk copies what is then queued, emits it, and repeats the step that it is in. */
static inline void v8__describe(struct script_walk *walk, u64 id, struct v8_description description)
{
	*(struct v8_description *)walk->other = description;
	walk->other_header.value = id;
	walk->v8.described_size = sizeof(description);
	walk->v8.nr_pending = 0;
	walk->v8.phase_after = walk->phase;
	walk->phase = V8_COPY;
}

static inline bool v8__is_describing(const struct script_walk *walk)
{
	return walk->phase == V8_COPY;
}

static inline void v8__add_piece(struct script_walk *walk, u64 address, u64 size, u32 part,
				 bool is_wide)
{
	u64 at = walk->v8.described_size, taken = size < V8_LARGEST_PIECE ? size : V8_LARGEST_PIECE;

	if (at > sizeof(walk->other) - V8_LARGEST_PIECE - sizeof(struct v8_piece))
		return;
	if (!script_walk__read(walk, address, walk->other + at + sizeof(struct v8_piece),
			       (u32)taken))
		taken = 0;

	struct v8_piece piece = { .address = address,
				  .size = (u16)taken,
				  .part = (u8)part,
				  .is_wide = is_wide,
				  .is_cut = taken < size };

	__builtin_memcpy(walk->other + at, &piece, sizeof(piece));
	walk->v8.described_size = (u32)(at + sizeof(piece) + taken);
}

/* A string that is made of others gives way to them. */
static inline void v8__copy_string(struct script_walk *walk, struct v8_pending string)
{
	u32 type = v8__type(walk, string.address), form = type & V8_REPRESENTATION;
	u32 length = script_walk__u32(walk, string.address + V8_STRING_LENGTH) - string.skipped;
	u64 first = script_walk__word(walk, string.address + V8_STRING_FIRST);
	u64 second = script_walk__word(walk, string.address + V8_STRING_SECOND);
	bool is_wide = !(type & V8_ONE_BYTE);

	if (type >= V8_FIRST_NONSTRING || (form == V8_EXTERNAL && (type & V8_UNCACHED)))
		return;
	if (length < string.size)
		string.size = length;
	if (form == V8_SEQUENTIAL || form == V8_EXTERNAL) {
		u64 text = form == V8_EXTERNAL ? second : string.address + V8_STRING_FIRST;

		v8__add_piece(walk, text + ((u64)string.skipped << is_wide),
			      (u64)string.size << is_wide, string.part, is_wide);
		return;
	}
	if (form == V8_CONS)
		v8__queue_string(walk, string.part, v8__untag(second), string.size);
	if (form == V8_SLICED)
		string.skipped = (u32)(second >> 32);
	string.address = v8__untag(first);
	v8__queue(walk, string);
}

static inline bool v8__step_copy(struct script_walk *walk)
{
	struct v8_walk *v8 = &walk->v8;

	if (!v8->nr_pending) {
		walk->other_header.size = v8->described_size;
		walk->phase = v8->phase_after;
		return true;
	}

	struct v8_pending next = v8->pending[--v8->nr_pending % V8_MOST_PENDING];

	if (next.is_string)
		v8__copy_string(walk, next);
	else
		v8__add_piece(walk, next.address, next.size, next.part, false);
	return true;
}

static inline void v8__describe_script(struct script_walk *walk, u64 script, u64 id)
{
	u64 source = v8__field(walk, script, V8_SCRIPT_SOURCE);

	v8__describe(walk, id,
		     (struct v8_description){
			     .subject = V8_SCRIPT,
			     .start = v8__integer(walk, script, V8_SCRIPT_LINE),
			     .size = script_walk__u32(walk, source + V8_STRING_LENGTH) });
	v8__queue_string(walk, V8_SOURCE, source, ~0u);
	v8__queue_string(walk, V8_NAME, v8__field(walk, script, V8_SCRIPT_NAME), V8_LONGEST_NAME);
}

/*
 * A function's scope has its locals' names, a word on each local, the function's name, a word on
 * that, and the name that it was inferred to have. A script's own code is function 0.
 */
static inline void v8__describe_function(struct script_walk *walk, u64 shared, u64 id,
					 u64 script_id)
{
	const struct v8_layout *layout = &walk->layout.v8;
	u64 scope = v8__field(walk, shared, layout->shared_scope);
	u64 nr_locals = v8__integer(walk, scope, V8_SCOPE_NR_LOCALS);
	u64 name = layout->scope_names +
		   (nr_locals + (nr_locals < V8_SCOPE_MOST_NAMES ? nr_locals : 1)) * sizeof(u64);
	u64 inferred = name + 2 * sizeof(u64);
	bool has_names = script_walk__u32(walk, shared + layout->shared_number) &&
			 v8__type(walk, scope) == layout->scope_type;
	u32 start = v8__integer(walk, scope, layout->scope_start ?: inferred + sizeof(u64));

	v8__describe(walk, id,
		     (struct v8_description){ .subject = V8_FUNCTION,
					      .start = has_names ? start : 0,
					      .owner = script_id });
	if (!has_names)
		return;
	v8__queue_string(walk, V8_INFERRED_NAME, v8__field(walk, scope, inferred), V8_LONGEST_NAME);
	v8__queue_string(walk, V8_NAME, v8__field(walk, scope, name), V8_LONGEST_NAME);
}

/* 0 if it is no script. Most frames of a stack share a few. */
static inline u64 v8__identify_script(struct script_walk *walk, u64 script)
{
	u64 id = script_walk__find_met(walk, script);

	if (!id && v8__type(walk, script) == walk->layout.v8.script_type) {
		id = script_walk__mix(walk->v8.seed, v8__integer(walk, script, V8_SCRIPT_NUMBER));
		script_walk__meet(walk, script, id);
	}
	return id;
}

/* The id of a SharedFunctionInfo. 0 for a builtin's, or if the walk has begun to describe it. */
static inline u64 v8__identify(struct script_walk *walk, u64 shared)
{
	const struct v8_layout *layout = &walk->layout.v8;
	u64 script = v8__field(walk, shared, layout->shared_script);

	if (!script_walk__find_met(walk, script) &&
	    v8__type(walk, script) == layout->debug_info_type)
		script = v8__field(walk, script, V8_DEBUG_INFO_SCRIPT);

	u64 script_id = v8__identify_script(walk, script);

	if (!script_id)
		return 0;

	u64 id =
		script_walk__mix(script_id, script_walk__u32(walk, shared + layout->shared_number));

	if (script_walk__recall(walk, id))
		return id;
	if (script_walk__recall(walk, script_id))
		v8__describe_function(walk, shared, id, script_id);
	else
		v8__describe_script(walk, script, script_id);
	return 0;
}
