#include "util/runtime/python/versions.h"

#include "util/base/text.h"
#include "util/symbol/symtab.h"

#define RUNTIME_SYMBOL "_PyRuntime"

enum {
	FIRST_MINOR = 8,
	FIRST_MINOR_WITH_OFFSETS = 13,
	LARGEST_OFFSET = 1 << 20,
};

#define TO_3_10                                                                            \
	.interpreters = 32, .entry = PYTHON_ENTERS_EACH, .interpreter_threads = 8,         \
	.thread_next = 8, .thread_id = 176, .thread_frame = 24, .frame_previous = 24,      \
	.frame_code = 32, .code_name = 112, .code_file = 104, .code_lines = 120,           \
	.code_first_line = 40, .object_type = 8, .string_kind_shift = 2, .ascii_text = 48, \
	.other_text = 72

#define WITH_CFRAMES                                                                       \
	.interpreters = 40, .thread_next = 8, .thread_frame = 56, .frame_instruction = 56, \
	.code_name = 128, .code_file = 112, .code_lines = 136, .object_type = 8,           \
	.string_kind_shift = 2

/* For 64-bit builds, by minor version. `interpreters` counts from _PyRuntime. */
static const struct python_layout fixed_layouts[FIRST_MINOR_WITH_OFFSETS] = {
	[8] = { TO_3_10, .frame_instruction = 104 },
	[9] = { TO_3_10, .frame_instruction = 104 },
	[10] = { TO_3_10, .frame_instruction = 96 },
	[11] = { WITH_CFRAMES, .entry = PYTHON_ENTERS_FLAG, .interpreter_threads = 16,
		 .thread_id = 152, .cframe_frame = 8, .cframe_previous = 16, .frame_previous = 48,
		 .frame_code = 32, .frame_owner = 68, .code_first_line = 72,
		 .code_instructions = 184, .ascii_text = 48, .other_text = 72 },
	[12] = { WITH_CFRAMES, .entry = PYTHON_ENTERS_SHIM, .interpreter_threads = 72,
		 .thread_id = 136, .cframe_previous = 8, .frame_previous = 8, .frame_owner = 70,
		 .code_first_line = 68, .code_instructions = 192, .ascii_text = 40,
		 .other_text = 56 },
};

/* Later versions state their offsets at the start of _PyRuntime. This is where, in 3.13 and on. */
static const struct {
	size_t member;
	u16 position[3]; /* 0 if the version lacks it */
} stated_offsets[] = {
#define STATED(name, ...)                                                                   \
	{                                                                                   \
		.member = offsetof(struct python_layout, name), .position = { __VA_ARGS__ } \
	}
	STATED(interpreters, 40, 40, 40),	  STATED(interpreter_next, 64, 64, 64),
	STATED(interpreter_threads, 72, 72, 72),  STATED(thread_next, 168, 192, 192),
	STATED(thread_frame, 184, 208, 208),	  STATED(thread_id, 192, 216, 240),
	STATED(frame_previous, 232, 256, 320),	  STATED(frame_code, 240, 264, 328),
	STATED(frame_instruction, 248, 272, 336), STATED(frame_owner, 264, 288, 352),
	STATED(frame_copy, 0, 304, 368),	  STATED(code_file, 280, 320, 384),
	STATED(code_name, 296, 336, 400),	  STATED(code_lines, 304, 344, 408),
	STATED(code_first_line, 312, 352, 416),	  STATED(code_instructions, 344, 384, 448),
	STATED(code_copies, 0, 392, 456),	  STATED(object_type, 360, 408, 472),
	STATED(ascii_text, 560, 640, 736),
#undef STATED
};

static u64 word_at(const struct elf_file *file, u64 address)
{
	struct cursor in = elf_file__bytes_at(file, address, sizeof(u64));

	return cursor__u64(&in);
}

/* Before a version's first release candidate, the positions may still change. */
static bool read_stated_layout(struct python_layout *layout, const struct elf_file *file,
			       u64 runtime, u32 minor)
{
	size_t column = minor - FIRST_MINOR_WITH_OFFSETS;
	bool is_settled = (word_at(file, runtime + 8) & 0xf0) >= 0xc0;
	bool is_free_threaded = word_at(file, runtime + 16);

	if (column >= COUNT_OF(stated_offsets->position) || !is_settled ||
	    word_at(file, runtime) != load_u64("xdebugpy"))
		return false;
	array__for_each(stated, stated_offsets) {
		u64 offset = stated->position[column]
				     ? word_at(file, runtime + stated->position[column])
				     : 0;

		if (offset > LARGEST_OFFSET)
			return false;
		*(u32 *)((u8 *)layout + stated->member) = (u32)offset;
	}
	layout->entry = PYTHON_ENTERS_SHIM;
	layout->other_text = layout->ascii_text + 2 * sizeof(u64);
	layout->string_kind_shift = is_free_threaded && minor > FIRST_MINOR_WITH_OFFSETS ? 8 : 2;
	return true;
}

/* A program that embeds Python need not export it. */
static bool find_symbols(const struct elf_file *file, struct symtab *symbols)
{
	struct cursor names = elf_file__section_bytes(file, ".dynstr");
	bool is_exported =
		memmem(names.at, cursor__left(&names), RUNTIME_SYMBOL, sizeof(RUNTIME_SYMBOL));

	if (!is_exported && !elf_file__has_section(file, ".PyRuntime"))
		return false;
	symtab__add_elf(symbols, file, is_exported ? SHT_DYNSYM : SHT_SYMTAB);
	symtab__add_elf_data(symbols, file, is_exported ? SHT_DYNSYM : SHT_SYMTAB);
	return true;
}

/* Versions before 3.11 do not state themselves, but each brought a function. */
static u32 find_minor(const struct elf_file *file, const struct symtab *symbols)
{
	static const char *const newest_functions[] = { "PyConfig_Read", "PyFrame_GetCode",
							"Py_NewRef" };
	const struct symbol *version = symtab__find_by_name(symbols, "Py_Version");
	u32 minor = 0;

	if (version)
		return word_at(file, version->start) >> 24 == 3
			       ? (u8)(word_at(file, version->start) >> 16)
			       : 0;
	for (u32 i = 0; i < COUNT_OF(newest_functions); i++)
		if (symtab__find_by_name(symbols, newest_functions[i]))
			minor = FIRST_MINOR + i;
	return minor;
}

bool python_build__read(struct python_build *build, const struct elf_file *file)
{
	SCOPED(symtab) symbols = { 0 };

	if (!find_symbols(file, &symbols))
		return false;

	const struct symbol *runtime = symtab__find_by_name(&symbols, RUNTIME_SYMBOL);
	const struct symbol *eval = symtab__find_by_name(&symbols, "_PyEval_EvalFrameDefault");
	const struct symbol *code_type = symtab__find_by_name(&symbols, "PyCode_Type");
	u32 minor = find_minor(file, &symbols);

	if (!runtime || !eval)
		return false;
	*build = (struct python_build){ .eval_start = eval->start, .eval_end = eval->end };
	/* Tracing references makes every object's header larger. */
	if (minor >= FIRST_MINOR && minor < FIRST_MINOR_WITH_OFFSETS &&
	    !symtab__find_by_name(&symbols, "_Py_ForgetReference"))
		build->layout = fixed_layouts[minor];
	else if (minor < FIRST_MINOR_WITH_OFFSETS ||
		 !read_stated_layout(&build->layout, file, runtime->start, minor))
		return true;
	build->minor = minor;
	build->layout.interpreters += runtime->start;
	build->layout.code_type = code_type ? code_type->start : 0;
	return true;
}
