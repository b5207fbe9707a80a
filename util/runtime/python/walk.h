/* CPython's part of script-walk.h, which includes it. */
#pragma once

enum python_phase {
	PYTHON_START,
	PYTHON_FIND_THREAD,
	PYTHON_FRAMES,
};

/* What `walk->at` holds: the next of each to look at. */
enum {
	PYTHON_INTERPRETER,
	PYTHON_THREAD,
	PYTHON_FRAME,
	PYTHON_CFRAME,
};

enum {
	PYTHON_GENERATOR_OWNER = 1,
	PYTHON_FIRST_SHIM_OWNER = 3,
	PYTHON_HASHED_WORDS = 8,
	PYTHON_POINTER_TAGS = 3,
	/* A pthread_t is the thread pointer on x86-64, and lies a little below it on arm64. */
	PYTHON_PTHREAD_SIZE = 4096,
	PYTHON_MOST_LINE_BYTES = LARGEST_READING - sizeof(struct python_function),
	/* After an object's type. */
	PYTHON_SIZE = 8,
	PYTHON_TYPE_NAME = 16,
	PYTHON_BYTES = 24,
};

enum python_string_state {
	PYTHON_KIND_MASK = 7,
	PYTHON_IS_COMPACT = 8,
	PYTHON_IS_ASCII = 16,
};

struct python_string {
	u64 text; /* its address */
	u64 size; /* in bytes; 0 if the text lies elsewhere */
	u32 kind; /* bytes for each character */
};

static inline struct python_string python_walk__find_text(struct script_walk *walk, u64 string)
{
	const struct python_layout *layout = &walk->layout.python;
	struct {
		u64 length, hash;
		u32 state;
	} header;

	script_walk__read(walk, string + layout->object_type + PYTHON_SIZE, &header,
			  sizeof(header));

	u32 state = header.state >> layout->string_kind_shift, kind = state & PYTHON_KIND_MASK;

	return (struct python_string){
		.text = string +
			(state & PYTHON_IS_ASCII ? layout->ascii_text : layout->other_text),
		.size = state & PYTHON_IS_COMPACT ? header.length * kind : 0,
		.kind = kind,
	};
}

/* Returns the number of bytes copied, or 0. The text is cut to fit. */
static inline u32 python_walk__copy_string(struct script_walk *walk, u64 address, u8 *text,
					   u32 room, u32 *kind)
{
	struct python_string string = python_walk__find_text(walk, address);
	u64 size = string.size < room ? string.size : room;

	*kind = string.kind;
	return script_walk__read(walk, string.text, text, (u32)size) ? (u32)size : 0;
}

/*
 * A program that embeds Python may have its own copy of the type, which only its name gives away.
 * The name alone will not do: a forked process has yet to fault its page in.
 */
static inline bool python_walk__is_code(struct script_walk *walk, u64 object)
{
	u32 object_type = walk->layout.python.object_type;
	u64 type = script_walk__word(walk, object + object_type);
	char name[sizeof("code")];

	if (type == walk->layout.python.code_type)
		return true;
	script_walk__read(walk, script_walk__word(walk, type + object_type + PYTHON_TYPE_NAME),
			  name, sizeof(name));
	return name[0] == 'c' && name[1] == 'o' && name[2] == 'd' && name[3] == 'e' && !name[4];
}

static inline bool python_walk__describe(struct script_walk *walk, u64 code, u64 id)
{
	const struct python_layout *layout = &walk->layout.python;
	struct python_function *function = (struct python_function *)walk->other;
	u64 lines = script_walk__word(walk, code + layout->code_lines) + layout->object_type;
	u64 size = script_walk__word(walk, lines + PYTHON_SIZE);

	if (!python_walk__is_code(walk, code))
		return false;
	function->lines_size = (u32)size;
	if (size > PYTHON_MOST_LINE_BYTES)
		size = PYTHON_MOST_LINE_BYTES;
	if (!script_walk__read(walk, lines + PYTHON_BYTES, function->lines, (u32)size))
		size = 0;
	function->first_line = script_walk__u32(walk, code + layout->code_first_line);
	function->name_size = python_walk__copy_string(
		walk, script_walk__word(walk, code + layout->code_name), function->name,
		sizeof(function->name), &function->name_kind);
	function->file_size = python_walk__copy_string(
		walk, script_walk__word(walk, code + layout->code_file), function->file,
		sizeof(function->file), &function->file_kind);
	if (!function->name_size)
		return false;
	walk->other_header.size = (u32)(sizeof(*function) + size);
	walk->other_header.value = id;
	return true;
}

/* Takes in the place and size of some bytes, and the last of them. */
static inline u64 python_walk__mix_bytes(struct script_walk *walk, u64 hash, u64 start, u64 size)
{
	u64 words[PYTHON_HASHED_WORDS] = { 0 };
	u64 taken = size < sizeof(words) ? size : sizeof(words);

	script_walk__read(walk, start + size - taken, words, (u32)taken);
	hash = script_walk__mix(script_walk__mix(hash, start), size);
	for (u32 i = 0; i < PYTHON_HASHED_WORDS; i++)
		hash = script_walk__mix(hash, words[i]);
	return hash;
}

static inline u64 python_walk__mix_string(struct script_walk *walk, u64 hash, u64 address)
{
	struct python_string string = python_walk__find_text(walk, address);

	return python_walk__mix_bytes(walk, hash, string.text, string.size);
}

/*
 * The addresses of a code object and of all that it refers to get reused together, so its id also
 * takes in their contents. It is described when it is first seen, as it may be gone a moment later.
 * Returns 0 if that fails.
 */
static inline u64 python_walk__identify(struct script_walk *walk, u64 code)
{
	const struct python_layout *layout = &walk->layout.python;
	u64 met = script_walk__find_met(walk, code);

	if (met || !code)
		return met;

	u64 name = script_walk__word(walk, code + layout->code_name);
	u64 file = script_walk__word(walk, code + layout->code_file);
	u64 lines = script_walk__word(walk, code + layout->code_lines) + layout->object_type;
	u64 id = script_walk__mix(walk->layout.serial, 0);

	id = script_walk__mix(id, code);
	id = python_walk__mix_string(walk, id, name);
	id = python_walk__mix_string(walk, id, file);
	id = python_walk__mix_bytes(walk, id, lines + PYTHON_BYTES,
				    script_walk__word(walk, lines + PYTHON_SIZE));
	id = script_walk__mix(id, script_walk__u32(walk, code + layout->code_first_line));
	if (!script_walk__recall(walk, id) && !python_walk__describe(walk, code, id))
		return 0;
	script_walk__meet(walk, code, id);
	return id;
}

/* To 3.10 a frame has an index, and later a pointer. Either is -1 before the first instruction. */
static inline u32 python_walk__position(struct script_walk *walk, u64 frame, u64 code)
{
	const struct python_layout *layout = &walk->layout.python;
	u32 instruction = script_walk__u32(walk, frame + layout->frame_instruction);
	u64 first = code + layout->code_instructions;

	if (layout->entry == PYTHON_ENTERS_EACH)
		return instruction;
	if (layout->code_copies) {
		u64 copies = script_walk__word(walk, code + layout->code_copies);
		u64 index = script_walk__u32(walk, frame + layout->frame_copy);

		first = script_walk__word(walk, copies + (1 + index) * sizeof(u64));
	}
	return instruction - (u32)first;
}

static inline bool python_walk__add_mark(struct script_walk *walk, u64 address)
{
	return script_walk__add(walk, (struct raw_frame){ .id = address, .is_mark = true });
}

/* In 3.11, after a frame that has the flag. Its owner is the byte after that. */
static inline bool python_walk__leave_cframe(struct script_walk *walk, u64 frame)
{
	const struct python_layout *layout = &walk->layout.python;
	u64 cframe = walk->at[PYTHON_CFRAME], caller = walk->at[PYTHON_FRAME];
	u64 older = script_walk__word(walk, cframe + layout->cframe_previous);
	u8 owner;

	if (script_walk__word(walk, older + layout->cframe_frame) == caller) {
		walk->at[PYTHON_CFRAME] = older;
		return python_walk__add_mark(walk, cframe);
	}
	/*
	 * A generator that passes an exception on is linked in without running, and has the flag
	 * from when it last ran. Otherwise, the cframe was linked in before its frame was set.
	 */
	script_walk__read(walk, frame + layout->frame_owner + 1, &owner, sizeof(owner));
	return (caller && owner == PYTHON_GENERATOR_OWNER) ||
	       script_walk__end(walk, FRAMES_CHANGING);
}

static inline bool python_walk__step_frame(struct script_walk *walk)
{
	const struct python_layout *layout = &walk->layout.python;
	u64 frame = walk->at[PYTHON_FRAME];
	u8 owner = 0;

	if (!frame) {
		/* The callers of a subinterpreter's frames are in an older interpreter. */
		walk->at[PYTHON_THREAD] = 0;
		walk->phase = PYTHON_FIND_THREAD;
		return true;
	}
	if (!script_walk__read(walk, frame + layout->frame_previous, &walk->at[PYTHON_FRAME],
			       sizeof(u64)))
		return script_walk__end(walk, FRAMES_CHANGING);
	if (layout->entry != PYTHON_ENTERS_EACH)
		script_walk__read(walk, frame + layout->frame_owner, &owner, sizeof(owner));
	if (layout->entry == PYTHON_ENTERS_SHIM && owner >= PYTHON_FIRST_SHIM_OWNER)
		return python_walk__add_mark(walk, frame);

	u64 code = script_walk__word(walk, frame + layout->frame_code) & ~(u64)PYTHON_POINTER_TAGS;
	u64 id = python_walk__identify(walk, code);

	if (!id)
		return script_walk__end(walk, FRAMES_CHANGING);
	if (!script_walk__add(
		    walk, (struct raw_frame){
				  .id = id, .position = python_walk__position(walk, frame, code) }))
		return false;
	if (layout->entry == PYTHON_ENTERS_EACH)
		return python_walk__add_mark(walk, 0);
	return layout->entry == PYTHON_ENTERS_SHIM || !owner ||
	       python_walk__leave_cframe(walk, frame);
}

/* Starts on a thread state's frames, if it is this thread's and has any. */
static inline bool python_walk__try_thread(struct script_walk *walk, u64 thread)
{
	const struct python_layout *layout = &walk->layout.python;

	if (walk->registers.thread_pointer - script_walk__word(walk, thread + layout->thread_id) >=
	    PYTHON_PTHREAD_SIZE)
		return false;

	u64 pointer = script_walk__word(walk, thread + layout->thread_frame);
	u64 frame = layout->cframe_previous
			    ? script_walk__word(walk, pointer + layout->cframe_frame)
			    : pointer;

	/* From 3.15, an idle thread state still has a shim. */
	if (!frame || (layout->entry == PYTHON_ENTERS_SHIM &&
		       !script_walk__word(walk, frame + layout->frame_previous)))
		return false;
	walk->thread_state = thread;
	walk->at[PYTHON_FRAME] = frame;
	walk->at[PYTHON_CFRAME] = pointer;
	walk->phase = PYTHON_FRAMES;
	return true;
}

/* A thread has a state in each interpreter that it has run. The newest interpreter comes first. */
static inline bool python_walk__find_thread(struct script_walk *walk)
{
	const struct python_layout *layout = &walk->layout.python;
	u64 interpreter = walk->at[PYTHON_INTERPRETER], thread = walk->at[PYTHON_THREAD];

	if (!thread && !interpreter)
		return script_walk__end(walk, FRAMES_END);
	if (!thread) {
		walk->at[PYTHON_THREAD] =
			script_walk__word(walk, interpreter + layout->interpreter_threads);
		walk->at[PYTHON_INTERPRETER] =
			script_walk__word(walk, interpreter + layout->interpreter_next);
	} else if (!python_walk__try_thread(walk, thread)) {
		walk->at[PYTHON_THREAD] = script_walk__word(walk, thread + layout->thread_next);
	}
	return true;
}

static inline bool python_walk__step(struct script_walk *walk)
{
	const struct python_layout *layout = &walk->layout.python;

	if (walk->phase == PYTHON_FRAMES)
		return python_walk__step_frame(walk);
	if (walk->phase == PYTHON_FIND_THREAD)
		return python_walk__find_thread(walk);

	u64 interpreter = script_walk__word(walk, layout->interpreters);
	bool has_several = script_walk__word(walk, interpreter + layout->interpreter_next);

	walk->at[PYTHON_INTERPRETER] = interpreter;
	walk->at[PYTHON_THREAD] = 0;
	walk->phase = PYTHON_FIND_THREAD;
	if (walk->thread_state && !has_several && python_walk__try_thread(walk, walk->thread_state))
		walk->at[PYTHON_INTERPRETER] = 0;
	return true;
}
