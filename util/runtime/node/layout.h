/* Where one build of V8 keeps things, and what walk.h says about the things that it finds. */
#pragma once

/* Offsets, unless it says otherwise. Those that no known version has moved are in walk.h. */
struct v8_layout {
	u64 text_start, text_size; /* of the file's code, in which there is no header to find */

	/* In an isolate. */
	u32 isolate_self, exit_frame, entry_sp, c_call_fp, c_call_pc;

	u32 function_shared;
	u32 shared_scope, shared_script, shared_number;
	u32 scope_names, scope_start; /* a start of 0 follows the function's names */
	u32 bytecode_positions, bytecode_start;

	u32 header_size;     /* of what lies before a piece of code's instructions */
	u32 header_has_code; /* else it is the Code object itself */
	u32 code_data, code_positions, code_flags, code_size;
	/* In the deoptimization data. The last is a wrapper's, or 0 if there is none. */
	u32 data_literals, data_number, data_shared, data_inlining, wrapped_shared;

	/* Instance types. */
	u32 header_type, script_type, debug_info_type, scope_type, bytecode_type;
	u32 bytes_type, trusted_bytes_type;
	/* Kinds of code. The optimizing compilers' follow the baseline's. */
	u32 regexp_kind, baseline_kind;
};

enum v8_subject {
	V8_SCRIPT,
	V8_FUNCTION,
	V8_BYTECODE,
	V8_BASELINE_CODE,
	V8_MAGLEV_CODE,
	V8_TURBOFAN_CODE,
	V8_REGEXP_CODE,
};

/* A READING_FUNCTION. The ids of the inlined functions follow it, and then pieces. */
struct v8_description {
	u32 subject;
	u32 start; /* a script's first line, a function's in the source, the low half of code's */
	u32 size;  /* of a script's source, or of code without its exits for deoptimization */
	u32 nr_inlined;
	u64 owner; /* the id of a function's script, or of the function that code is for */
};

enum v8_part {
	V8_NAME,
	V8_INFERRED_NAME,
	V8_SOURCE,
	V8_POSITIONS,
	V8_INLINING,
	V8_PC_OFFSETS,
	V8_BYTECODES,
	NR_V8_PARTS
};

/* The next bytes of a part, which follow. A part that has no piece is empty. */
struct v8_piece {
	u64 address; /* where they lay */
	u16 size;
	u8 part;
	u8 is_wide; /* its characters have two bytes */
	u32 is_cut; /* more lay there */
};

enum {
	V8_MOST_INLINED = 128,
	V8_MOST_PENDING = 32,
};

/* Bytes, or characters of a string, that a description is still waiting for. */
struct v8_pending {
	u64 address;
	u32 skipped, size;
	u32 part;
	u32 is_string;
};

/* The state of a walk. */
struct v8_walk {
	u64 isolate;
	u64 seed;	/* of ids, which no other isolate has */
	u64 exit_frame; /* the last before the C++ that is running, or 0 */
	u64 cursor;

	/* The frame at hand. */
	u64 fp, pc;
	u32 place;    /* enum v8_place */
	u64 function; /* its id, or 0 if it is no JavaScript function's */
	u64 site;
	struct {
		u64 bytecode_offset, bytecode, nr_arguments, function, marker;
		u64 caller_fp, return_address;
	} slots;
	u64 header; /* of its code */

	u32 nr_inlined;
	u64 inlined[V8_MOST_INLINED];

	/* The description under way. */
	u32 described_size, nr_pending, phase_after;
	struct v8_pending pending[V8_MOST_PENDING];
};

/*
 * A frame's id is that of its code, or failing that of its function. A mark comes before it, whose
 * id is the frame's pc, or 0, and its position the low half of its frame pointer, with these flags.
 */
enum {
	V8_MARK_IS_LEAF = 1,	/* the pc is the thread's own */
	V8_MARK_IS_SKIPPED = 2, /* by frame pointers, as the callee has no frame */
	V8_MARK_FLAGS = 7,
};
