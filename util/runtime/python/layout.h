/* Where one CPython process keeps its frames. Its 32-bit members are offsets. */
#pragma once

/* How the frames that one call of the evaluation function runs are told from the next. */
enum python_entry {
	PYTHON_ENTERS_EACH, /* to 3.10: each frame has a call of its own */
	PYTHON_ENTERS_FLAG, /* 3.11: the outermost has a flag, and the call a `cframe` */
	PYTHON_ENTERS_SHIM, /* from 3.12: a frame that lies on the native stack follows them */
};

struct python_layout {
	u64 interpreters; /* the address of the pointer to the first */
	u64 code_type;	  /* the address of PyCode_Type */
	u32 entry;	  /* enum python_entry */

	u32 interpreter_next, interpreter_threads;
	u32 thread_next, thread_id, thread_frame;
	/* In 3.11 and 3.12, `thread_frame` leads to a cframe. Else `cframe_previous` is 0. */
	u32 cframe_frame, cframe_previous;
	u32 frame_previous, frame_code, frame_instruction, frame_owner;
	u32 code_name, code_file, code_lines, code_first_line, code_instructions;
	/* A free-threaded build may run a copy of the instructions. Else these are 0. */
	u32 frame_copy, code_copies;

	u32 object_type; /* an object's size, a string's state and a type's name follow from this */
	u32 string_kind_shift, ascii_text, other_text;
};

/* A READING_FUNCTION. The name, the file's name and the table of lines follow, in fixed places. */
struct python_function {
	u32 first_line;
	u32 name_size, name_kind; /* in bytes, and in bytes for each character */
	u32 file_size, file_kind;
	u32 lines_size; /* of the whole table, of which less may follow */
	u8 name[512];
	u8 file[1536];
	u8 lines[];
};
