/*
 * V8's part of script-walk.h, which includes it.
 *
 * All of V8's frames are chained by frame pointer. Where its code calls C++, the isolate notes the
 * last of them, and where C++ calls back in, an entry frame saves that note. A JavaScript frame
 * holds its function, but that may have other code by now, so the code that the frame runs is found
 * by searching back from its pc for the header.
 */
#pragma once

#include "util/runtime/node/objects.h"

/* How a frame's pc is known. */
enum v8_place {
	V8_IN_CHAIN = 0,
	V8_AT_LEAF = V8_MARK_IS_LEAF,
	V8_UNDER_LEAF = V8_MARK_IS_SKIPPED, /* from the top of the stack, if at all */
};

enum {
	/*
	 * The isolate's address is in thread-local storage, within this much of the thread pointer.
	 */
	V8_LOCAL_REACH = 2048,
	V8_ROOT_REGISTER_BIAS = 128,
	V8_ISOLATE_GUARD_SELF = 8,
	V8_ISOLATE_STACK_LIMIT = 16,
	V8_STACK_SLACK = 64 * 1024, /* how far C++ may go past that limit */

	V8_ENTRY_MARKER = 2,
	V8_CONSTRUCT_ENTRY_MARKER = 4,
	V8_SAVED_EXIT_FRAME = 64, /* below an entry frame's pointer */
	V8_MOST_PUSHED_WORDS = 3, /* by code that has no frame */

	V8_HEADER_CODE = 8,
	V8_CODE_KIND_MASK = 15,
	V8_DATA_NR_INLINED = V8_ELEMENTS + 8,
	V8_CODE_ALIGNMENT = 64,
	V8_BLOCK_SIZE = 1024, /* in which a header is searched for */
	V8_INTERPRETER_DATA_BYTECODE = 8,
	V8_LARGEST_CODE = 256 * 1024,
	V8_PAGE_SIZE = 4096,
};

/* Keys of what a walk remembers, besides ids. */
enum v8_note {
	V8_ISOLATE_SLOT = -1,
	V8_PAGE_WITHOUT_CODE = -2,
	V8_BYTECODE_OF = -3,
	V8_ANY_REGEXP = -4,
};

static inline u64 v8_walk__key(u64 base, enum v8_note note)
{
	return script_walk__mix(base, (u64)note);
}

static inline u64 v8_walk__page_key(const struct v8_walk *v8)
{
	return script_walk__mix(v8_walk__key(v8->seed, V8_PAGE_WITHOUT_CODE),
				v8->pc / V8_PAGE_SIZE);
}

static inline bool v8_walk__go_to(struct script_walk *walk, u64 fp, u64 pc, enum v8_place place)
{
	walk->v8.fp = fp;
	walk->v8.pc = pc;
	walk->v8.place = place;
	walk->phase = V8_READ_FRAME;
	return true;
}

static inline bool v8_walk__go_to_caller(struct script_walk *walk)
{
	const struct v8_walk *v8 = &walk->v8;
	u64 fp = v8->slots.caller_fp, pc = v8->slots.return_address;

	if (v8->slots.marker == V8_ENTRY_MARKER || v8->slots.marker == V8_CONSTRUCT_ENTRY_MARKER) {
		fp = script_walk__word(walk, v8->fp - V8_SAVED_EXIT_FRAME);
		pc = 0;
		if (!fp)
			return script_walk__end(walk, FRAMES_END);
	}
	return fp > v8->fp ? v8_walk__go_to(walk, fp, pc, V8_IN_CHAIN)
			   : script_walk__end(walk, FRAMES_CHANGING);
}

/* The first word on the stack that may be a return address, as it is no value and no frame. */
static inline u64 v8_walk__top_address(struct script_walk *walk)
{
	for (u64 i = 0; i < V8_MOST_PUSHED_WORDS; i++) {
		u64 word = script_walk__word(walk, walk->registers.sp + i * sizeof(u64));

		if ((u32)word && word != walk->registers.fp && !v8__field(walk, v8__untag(word), 0))
			return word;
	}
	return 0;
}

/* For a leaf that is not the code of the frame at hand. */
static inline bool v8_walk__go_under_leaf(struct script_walk *walk)
{
	const struct v8_layout *layout = &walk->layout.v8;
	u64 isolate = walk->v8.isolate, fp = script_walk__word(walk, isolate + layout->c_call_fp);

	if (walk->v8.exit_frame)
		return v8_walk__go_to(walk, walk->v8.exit_frame, 0, V8_IN_CHAIN);
	if (fp)
		return v8_walk__go_to(walk, fp,
				      script_walk__word(walk, isolate + layout->c_call_pc),
				      V8_IN_CHAIN);
	return v8_walk__go_to(walk, walk->registers.fp, v8_walk__top_address(walk), V8_UNDER_LEAF);
}

static inline bool v8_walk__add(struct script_walk *walk, u64 id, u32 position)
{
	const struct v8_walk *v8 = &walk->v8;

	script_walk__add(walk, (struct raw_frame){ .id = v8->pc,
						   .position = (u32)v8->fp | v8->place,
						   .is_mark = true });
	return script_walk__add(walk, (struct raw_frame){ .id = id, .position = position });
}

/* A return address belongs to the call before it. */
static inline bool v8_walk__add_code(struct script_walk *walk, u64 id)
{
	return v8_walk__add(walk, id, (u32)walk->v8.pc - (walk->v8.place != V8_AT_LEAF));
}

static inline bool v8_walk__add_function(struct script_walk *walk)
{
	return v8_walk__add(walk, walk->v8.function, 0) && v8_walk__go_to_caller(walk);
}

/* The frame has the offset only as of its last call. In between it is in a register. */
static inline bool v8_walk__add_interpreted(struct script_walk *walk, u64 bytecode)
{
	const struct v8_layout *layout = &walk->layout.v8;
	const struct v8_walk *v8 = &walk->v8;
	u64 id = v8_walk__key(v8->function, V8_BYTECODE_OF);
	u64 offset = v8->slots.bytecode_offset >> 32, first = layout->bytecode_start - 1;

	if (!script_walk__recall(walk, id)) {
		v8__describe(
			walk, id,
			(struct v8_description){ .subject = V8_BYTECODE, .owner = v8->function });
		v8__queue_bytes(walk, V8_POSITIONS,
				v8__field(walk, bytecode, layout->bytecode_positions));
		return true;
	}
	if (v8->place == V8_UNDER_LEAF && walk->registers.r12 == v8->slots.bytecode &&
	    walk->registers.r9 - first < v8__integer(walk, bytecode, V8_LENGTH))
		offset = walk->registers.r9;
	return v8_walk__add(walk, id, offset < first ? 0 : (u32)(offset - first)) &&
	       v8_walk__go_to_caller(walk);
}

/* For a pc that is in a builtin, in native code, or unknown. */
static inline bool v8_walk__take_without_code(struct script_walk *walk)
{
	walk->phase = V8_WITHOUT_CODE;
	return true;
}

static inline bool v8_walk__read_without_code(struct script_walk *walk)
{
	const struct v8_walk *v8 = &walk->v8;
	u64 bytecode = v8__untag(v8->slots.bytecode);

	if (v8->place == V8_AT_LEAF)
		return v8_walk__go_under_leaf(walk);
	if (v8->fp - __builtin_offsetof(typeof(v8->slots), caller_fp) >= walk->registers.sp &&
	    !(u32)v8->slots.bytecode_offset &&
	    v8__type(walk, bytecode) == walk->layout.v8.bytecode_type)
		return v8_walk__add_interpreted(walk, bytecode);
	return v8_walk__add_function(walk);
}

static inline u64 v8_walk__identify_function(struct script_walk *walk, u64 function)
{
	u64 id = script_walk__find_met(walk, function);

	if (!id && function) {
		id = v8__identify(walk, v8__field(walk, function, walk->layout.v8.function_shared));
		script_walk__meet(walk, function, id);
	}
	return id;
}

/*
 * The id of the code that makes a call, or 0. Code's addresses get reused, so from walk to walk a
 * call is also known by its bytes.
 */
static inline u64 v8_walk__recall_site(struct script_walk *walk)
{
	struct v8_walk *v8 = &walk->v8;
	u64 call = script_walk__mix(v8->function, v8->pc), id = script_walk__find_met(walk, call);

	if (id)
		return id;
	v8->site = script_walk__mix(call, script_walk__word(walk, v8->pc - sizeof(u64)));
	id = script_walk__recall(walk, v8->site);
	script_walk__meet(walk, call, id);
	return id;
}

/* A JavaScript frame has a context where others have a marker. */
static inline bool v8_walk__read_frame(struct script_walk *walk)
{
	struct v8_walk *v8 = &walk->v8;
	bool is_leaf = v8->place == V8_AT_LEAF;

	if (!script_walk__read(walk, v8->fp - __builtin_offsetof(typeof(v8->slots), caller_fp),
			       &v8->slots, sizeof(v8->slots)) &&
	    !is_leaf)
		return script_walk__end(walk, FRAMES_CHANGING);
	/* It is being built, or is one of C++ or of a regular expression that C++ has called. */
	if (v8->fp - 2 * sizeof(u64) < walk->registers.sp || (is_leaf && v8->exit_frame))
		v8->slots.marker = 0;
	v8->function = v8->slots.marker & 1
			       ? v8_walk__identify_function(walk, v8__untag(v8->slots.function))
			       : 0;
	if (v8__is_describing(walk))
		return true;
	if (!v8->function && !is_leaf)
		return v8_walk__go_to_caller(walk);
	if (!v8->pc || v8->pc - walk->layout.v8.text_start < walk->layout.v8.text_size)
		return v8_walk__take_without_code(walk);

	u64 code_id = is_leaf ? 0 : v8_walk__recall_site(walk);

	if (code_id)
		return v8_walk__add_code(walk, code_id) && v8_walk__go_to_caller(walk);
	if (script_walk__recall(walk, v8_walk__page_key(v8)))
		return v8_walk__take_without_code(walk);
	v8->cursor = (v8->pc & -(u64)V8_CODE_ALIGNMENT) - walk->layout.v8.header_size;
	walk->phase = V8_FIND_CODE;
	return true;
}

static inline bool v8_walk__find_code(struct script_walk *walk)
{
	struct v8_walk *v8 = &walk->v8;
	u64 block = v8->cursor & -(u64)V8_BLOCK_SIZE, *words = (u64 *)walk->other;

	if (v8->pc - block > V8_LARGEST_CODE ||
	    !script_walk__read(walk, block, words, V8_BLOCK_SIZE)) {
		script_walk__remember(walk, v8_walk__page_key(v8), true);
		return v8_walk__take_without_code(walk);
	}
	/* Instructions seldom look like the address of a map. */
	for (u32 i = 0; i < V8_BLOCK_SIZE / V8_CODE_ALIGNMENT && v8->cursor >= block; i++) {
		u64 word = words[v8->cursor % V8_BLOCK_SIZE / sizeof(u64)];

		v8->header = v8->cursor;
		v8->cursor -= V8_CODE_ALIGNMENT;
		if (word - V8_LOWEST_ADDRESS < V8_ADDRESS_LIMIT && !(word & 6))
			break;
	}
	if (v8__type(walk, v8->header) == walk->layout.v8.header_type) {
		v8->nr_inlined = 0;
		walk->phase = V8_READ_CODE;
	}
	return true;
}

static inline bool v8_walk__take_regexp(struct script_walk *walk)
{
	u64 id = v8_walk__key(walk->v8.seed, V8_ANY_REGEXP);

	if (script_walk__recall(walk, id))
		return v8_walk__add_code(walk, id) && v8_walk__go_under_leaf(walk);
	v8__describe(walk, id, (struct v8_description){ .subject = V8_REGEXP_CODE });
	return true;
}

static inline bool v8_walk__take_code(struct script_walk *walk, u64 id, bool has_frame)
{
	if (walk->v8.place != V8_AT_LEAF)
		script_walk__remember(walk, walk->v8.site, id);
	return v8_walk__add_code(walk, id) &&
	       (has_frame ? v8_walk__go_to_caller(walk) : v8_walk__go_under_leaf(walk));
}

/* Baseline code does not know its function, but it and its frame both hold the bytecode. */
static inline bool v8_walk__take_baseline(struct script_walk *walk, u64 code,
					  struct v8_description description)
{
	const struct v8_layout *layout = &walk->layout.v8;
	const struct v8_walk *v8 = &walk->v8;
	u64 bytecode = v8__field(walk, code, layout->code_data);
	u64 id = script_walk__mix(v8->function, v8->header);

	if (v8__type(walk, bytecode) != layout->bytecode_type)
		bytecode = v8__field(walk, bytecode, V8_INTERPRETER_DATA_BYTECODE);
	if (!v8->function || bytecode != v8__untag(v8->slots.bytecode))
		return v8_walk__take_without_code(walk);
	if (script_walk__recall(walk, id))
		return v8_walk__take_code(walk, id, true);
	description.owner = v8->function;
	v8__describe(walk, id, description);
	v8__queue_bytes(walk, V8_BYTECODES, bytecode);
	v8__queue_bytes(walk, V8_PC_OFFSETS, v8__field(walk, code, layout->code_positions));
	v8__queue_bytes(walk, V8_POSITIONS, v8__field(walk, bytecode, layout->bytecode_positions));
	return true;
}

/* The inlined functions are the first of the code's literals. Each takes a step or more. */
static inline bool v8_walk__describe_optimized(struct script_walk *walk, u64 code, u64 id,
					       struct v8_description description)
{
	const struct v8_layout *layout = &walk->layout.v8;
	struct v8_walk *v8 = &walk->v8;
	u64 data = v8__field(walk, code, layout->code_data);

	if (v8->nr_inlined < V8_MOST_INLINED &&
	    v8->nr_inlined < v8__integer(walk, data, V8_DATA_NR_INLINED)) {
		u64 literals = v8__field(walk, data, layout->data_literals);
		u64 inlined =
			v8__identify(walk, v8__field(walk, literals,
						     V8_ELEMENTS + v8->nr_inlined * sizeof(u64)));

		if (!v8__is_describing(walk))
			v8->inlined[v8->nr_inlined++ % V8_MOST_INLINED] = inlined;
		return true;
	}
	description.size = v8__integer(walk, data, layout->data_inlining + sizeof(u64));
	description.nr_inlined = v8->nr_inlined;
	v8__describe(walk, id, description);
	__builtin_memcpy((u64 *)(walk->other + sizeof(description)), v8->inlined,
			 sizeof(v8->inlined));
	v8->described_size += v8->nr_inlined * sizeof(u64);
	v8__queue_bytes(walk, V8_POSITIONS, v8__field(walk, code, layout->code_positions));
	v8__queue_bytes(walk, V8_INLINING, v8__field(walk, data, layout->data_inlining));
	return true;
}

static inline bool v8_walk__take_optimized(struct script_walk *walk, u64 code,
					   struct v8_description description)
{
	const struct v8_layout *layout = &walk->layout.v8;
	const struct v8_walk *v8 = &walk->v8;
	u64 data = v8__field(walk, code, layout->code_data);
	u64 shared = v8__field(walk, data, layout->data_shared);
	u64 owner = v8__identify(walk, layout->wrapped_shared
					       ? v8__field(walk, shared, layout->wrapped_shared)
					       : shared);
	u64 id = script_walk__mix(script_walk__mix(owner, v8->header),
				  v8__integer(walk, data, layout->data_number));
	bool has_frame = owner == v8->function;

	if (v8__is_describing(walk))
		return true;
	if (!owner || (!has_frame && v8->place != V8_AT_LEAF))
		return v8_walk__take_without_code(walk);
	description.owner = owner;
	if (!script_walk__recall(walk, id))
		return v8_walk__describe_optimized(walk, code, id, description);
	/* A function that has called itself may have yet to build its frame, or have left it. */
	if (v8->place == V8_AT_LEAF && script_walk__word(walk, walk->registers.sp) - v8->header <
					       layout->header_size + description.size)
		has_frame = false;
	return v8_walk__take_code(walk, id, has_frame);
}

static inline bool v8_walk__read_code(struct script_walk *walk)
{
	const struct v8_layout *layout = &walk->layout.v8;
	const struct v8_walk *v8 = &walk->v8;
	u64 code =
		layout->header_has_code ? v8__field(walk, v8->header, V8_HEADER_CODE) : v8->header;
	u64 start = v8->header + layout->header_size;
	u32 kind = script_walk__u32(walk, code + layout->code_flags) & V8_CODE_KIND_MASK;
	struct v8_description description = {
		.subject = V8_BASELINE_CODE + kind - layout->baseline_kind,
		.start = (u32)start,
		.size = script_walk__u32(walk, code + layout->code_size),
	};

	if (v8->pc - start > description.size)
		return v8_walk__take_without_code(walk);
	if (kind == layout->regexp_kind && v8->place == V8_AT_LEAF)
		return v8_walk__take_regexp(walk);
	if (description.subject == V8_BASELINE_CODE)
		return v8_walk__take_baseline(walk, code, description);
	if (description.subject == V8_MAGLEV_CODE || description.subject == V8_TURBOFAN_CODE)
		return v8_walk__take_optimized(walk, code, description);
	return v8_walk__take_without_code(walk);
}

static inline bool v8_walk__is_isolate(struct script_walk *walk, u64 address)
{
	return address - V8_LOWEST_ADDRESS < V8_ADDRESS_LIMIT &&
	       script_walk__word(walk, address + V8_ISOLATE_GUARD_SELF) == address &&
	       script_walk__word(walk, address + walk->layout.v8.isolate_self) == address;
}

/* The threads that compile and collect for an isolate may know it too, but have other stacks. */
static inline bool v8_walk__enter(struct script_walk *walk, u64 isolate)
{
	const struct v8_layout *layout = &walk->layout.v8;
	const struct script_registers *registers = &walk->registers;

	if (!v8_walk__is_isolate(walk, isolate))
		return script_walk__end(walk, FRAMES_END);
	if (!registers->sp)
		return script_walk__end(walk, FRAMES_NEED_REGISTERS);
	if (registers->sp >= script_walk__word(walk, isolate + layout->entry_sp) ||
	    registers->sp + V8_STACK_SLACK <
		    script_walk__word(walk, isolate + V8_ISOLATE_STACK_LIMIT))
		return script_walk__end(walk, FRAMES_END);

	u64 exit_frame = script_walk__word(walk, isolate + layout->exit_frame);

	walk->thread_state = walk->v8.isolate = isolate;
	walk->v8.seed = script_walk__mix(
		script_walk__mix(script_walk__mix(walk->layout.serial, 0), walk->tid), isolate);
	/* Code that catches an exception has dropped the frame before it drops the note. */
	walk->v8.exit_frame = exit_frame > registers->sp ? exit_frame : 0;
	return v8_walk__go_to(walk, registers->fp, registers->pc, V8_AT_LEAF);
}

/* With musl, node 18 keeps it elsewhere. A register then has it while V8's own code runs. */
static inline bool v8_walk__find_isolate(struct script_walk *walk)
{
	u64 key = v8_walk__key(walk->layout.serial, V8_ISOLATE_SLOT);
	u64 known = script_walk__recall(walk, key), slot = known ?: walk->v8.cursor;
	u64 isolate = script_walk__word(walk, walk->registers.thread_pointer + slot);

	if (!known && v8_walk__is_isolate(walk, isolate)) {
		script_walk__remember(walk, key, slot);
	} else if (!known && slot != V8_LOCAL_REACH) {
		walk->v8.cursor += sizeof(u64);
		return true;
	} else if (!known) {
		isolate = walk->registers.r13 - V8_ROOT_REGISTER_BIAS;
		isolate = v8_walk__is_isolate(walk, isolate) ? isolate : walk->thread_state;
	}
	return v8_walk__enter(walk, isolate);
}

static inline bool v8_walk__step(struct script_walk *walk)
{
	switch (walk->phase) {
	case V8_START:
		walk->v8.cursor = -(u64)V8_LOCAL_REACH;
		walk->phase = V8_FIND_ISOLATE;
		return true;
	case V8_FIND_ISOLATE:
		return v8_walk__find_isolate(walk);
	case V8_READ_FRAME:
		return v8_walk__read_frame(walk);
	case V8_FIND_CODE:
		return v8_walk__find_code(walk);
	case V8_READ_CODE:
		return v8_walk__read_code(walk);
	case V8_WITHOUT_CODE:
		return v8_walk__read_without_code(walk);
	default:
		return v8__step_copy(walk);
	}
}
