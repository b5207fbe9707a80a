#include "util/runtime/node/versions.h"

#include "util/base/text.h"
#include "util/symbol/symtab.h"

#define STATED_PREFIX "v8dbg_"
#define BYTECODE_SIZES "_ZN2v88internal11interpreter9Bytecodes14kBytecodeSizesE"

enum {
	LARGEST_STATED = 4096
};

/* What V8's own symbols leave out, or get wrong. It was read off builds for x86-64. */
struct v8_version {
	u32 major, minor;
	struct v8_layout layout;
	struct wasm_layout wasm;
	u32 position_flags;
};

#define ISOLATE(self, exit, entry, fp, pc)                                                    \
	.isolate_self = (self), .exit_frame = (exit), .entry_sp = (entry), .c_call_fp = (fp), \
	.c_call_pc = (pc)
#define CODE(header, data, flags, size, regexp)                                          \
	.header_size = (header), .header_has_code = (header) < 128, .code_data = (data), \
	.code_positions = (data) + 8, .code_flags = (flags), .code_size = (size),        \
	.regexp_kind = (regexp)
#define DATA(literals)                                               \
	.data_literals = (literals), .data_number = (literals) + 24, \
	.data_shared = (literals) + 32, .data_inlining = (literals) + 40
#define WASM(all, wire, owned, size, index, flags, shift)                                 \
	{                                                                                 \
		.modules = (all), .bytes = (wire), .codes = (owned), .code_size = (size), \
		.code_index = (index), .code_flags = (flags), .tier_shift = (shift)       \
	}
#define TO_NODE_21 .scope_names = 32, .bytecode_positions = 32, DATA(32)
#define FROM_NODE_23 \
	.scope_names = 48, .scope_start = 32, .bytecode_positions = 24, .wrapped_shared = 8

static const struct v8_version versions[] = {
	/* node 18 */
	{ .major = 10,
	  .minor = 2,
	  .position_flags = 1,
	  .wasm = WASM(88, 312, 432, 32, 48, 16, 2),
	  .layout = { ISOLATE(17608, 17720, 17752, 256, 264), CODE(128, 16, 48, 40, 3),
		      TO_NODE_21 } },
	/* node 19 */
	{ .major = 10,
	  .minor = 8,
	  .position_flags = 1,
	  .wasm = WASM(80, 312, 432, 32, 48, 16, 2),
	  .layout = { ISOLATE(18320, 18432, 18464, 216, 224), CODE(128, 16, 48, 40, 3),
		      TO_NODE_21 } },
	/* node 20 */
	{ .major = 11,
	  .minor = 3,
	  .position_flags = 1,
	  .wasm = WASM(80, 200, 320, 24, 44, 80, 2),
	  .layout = { ISOLATE(272, 384, 416, 232, 240), CODE(16, 16, 48, 56, 3), TO_NODE_21 } },
	/* node 21 */
	{ .major = 11,
	  .minor = 8,
	  .position_flags = 1,
	  .wasm = WASM(80, 200, 320, 24, 44, 80, 2),
	  .layout = { ISOLATE(280, 392, 424, 240, 248), CODE(32, 8, 40, 44, 3), TO_NODE_21 } },
	/* node 22 */
	{ .major = 12,
	  .minor = 4,
	  .position_flags = 1,
	  .wasm = WASM(80, 200, 408, 24, 44, 80, 2),
	  .layout = { ISOLATE(368, 272, 424, 240, 248), CODE(32, 8, 48, 52, 3), DATA(32),
		      .scope_names = 32, .bytecode_positions = 24 } },
	/* node 23 */
	{ .major = 12,
	  .minor = 9,
	  .position_flags = 1,
	  .wasm = WASM(80, 240, 448, 24, 48, 88, 2),
	  .layout = { ISOLATE(368, 272, 424, 240, 248), CODE(32, 8, 48, 52, 3), DATA(32),
		      FROM_NODE_23 } },
	/* node 24 */
	{ .major = 13,
	  .minor = 6,
	  .position_flags = 1,
	  .wasm = WASM(48, 240, 328, 32, 56, 96, 2),
	  .layout = { ISOLATE(416, 320, 472, 296, 288), CODE(32, 8, 52, 56, 3), DATA(40),
		      FROM_NODE_23 } },
	/* node 25 */
	{ .major = 14,
	  .minor = 1,
	  .position_flags = 2,
	  .wasm = WASM(48, 240, 328, 32, 56, 100, 3),
	  .layout = { ISOLATE(424, 328, 480, 304, 296), CODE(32, 8, 52, 56, 3), DATA(40),
		      FROM_NODE_23 } },
	/* node 26 */
	{ .major = 14,
	  .minor = 6,
	  .position_flags = 2,
	  .wasm = WASM(48, 232, 320, 32, 56, 120, 3),
	  .layout = { ISOLATE(424, 328, 480, 304, 296), CODE(32, 8, 52, 56, 4), DATA(40),
		      FROM_NODE_23 } },
};

/* The symbols' names go on with types, which change. */
static const struct {
	size_t member;
	const char *name, *older_name;
} stated_members[] = {
#define STATED(field, ...)                                                       \
	{                                                                        \
		.member = offsetof(struct v8_layout, field), .name = __VA_ARGS__ \
	}
	STATED(function_shared, "class_JSFunction__shared__"),
	STATED(shared_scope, "class_SharedFunctionInfo__name_or_scope_info__"),
	STATED(shared_script, "class_SharedFunctionInfo__script"),
	STATED(shared_number, "class_SharedFunctionInfo__flags__"),
	STATED(bytecode_start, "class_BytecodeArray__data__"),
	STATED(header_type, "type_InstructionStream__", .older_name = "type_Code__"),
	STATED(script_type, "type_Script__"),
	STATED(debug_info_type, "type_DebugInfo__"),
	STATED(scope_type, "type_ScopeInfo__"),
	STATED(bytecode_type, "type_BytecodeArray__"),
	STATED(bytes_type, "type_ByteArray__"),
	STATED(trusted_bytes_type, "type_TrustedByteArray__", .older_name = "type_ByteArray__"),
	STATED(baseline_kind, "CodeKindBaseline"),
#undef STATED
};

/* 0 if there is no such symbol. */
static u32 value_of(const struct elf_file *file, const struct symbol *symbol)
{
	struct cursor in =
		elf_file__bytes_at(file, symbol ? symbol->start : 0, symbol ? sizeof(u32) : 0);

	return cursor__u32(&in);
}

static u32 find_stated(const struct elf_file *file, const struct symtab *symbols, const char *start)
{
	vector__for_each(symbol, symbols) {
		const char *name = text__after(symbol->name, STATED_PREFIX);

		if (start && name && text__after(name, start))
			return value_of(file, symbol);
	}
	return 0;
}

/* Builds that compress pointers, such as Electron's, have other layouts. */
static const struct v8_version *find_version(const struct elf_file *file,
					     const struct symtab *symbols)
{
	u32 major =
		value_of(file, symtab__find_by_name(symbols, "_ZN2v88internal7Version6major_E"));
	u32 minor =
		value_of(file, symtab__find_by_name(symbols, "_ZN2v88internal7Version6minor_E"));

	if (file->header.e_machine != EM_X86_64 ||
	    value_of(file, symtab__find_by_name(symbols, STATED_PREFIX "TaggedSize")) !=
		    sizeof(u64))
		return NULL;
	array__for_each(version, versions)
		if (version->major == major && version->minor == minor)
			return version;
	return NULL;
}

static bool read_stated(struct v8_layout *layout, const struct elf_file *file,
			const struct symtab *symbols)
{
	array__for_each(stated, stated_members) {
		u32 value = find_stated(file, symbols, stated->name)
				    ?: find_stated(file, symbols, stated->older_name);

		if (!value || value > LARGEST_STATED)
			return false;
		*(u32 *)((u8 *)layout + stated->member) = value;
	}
	layout->shared_number += sizeof(u32); /* it follows the flags */
	return true;
}

static void read_bytecode_sizes(struct v8_build *build, const struct elf_file *file,
				const struct symbol *table)
{
	u64 size = table ? table->end - table->start : 0;
	struct cursor in = elf_file__bytes_at(file, table ? table->start : 0, size);

	if (size && size <= sizeof(build->bytecode_sizes))
		array__for_each(row, build->bytecode_sizes)
			cursor__copy(&in, *row, size / NR_OPERAND_SCALES);
}

/* A stripped library lacks the variable's symbol, but may export a function that loads it. */
static u64 find_wasm_state(const struct elf_file *file, const struct symtab *symbols)
{
	static const u8 load_rax[] = { 0x48, 0x8b, 0x05 };
	const struct symbol *getter =
		symtab__find_by_name(symbols, "_ZN2v88internal4wasm18GetWasmCodeManagerEv");

	if (!getter) {
		vector__for_each(symbol, symbols)
			if (text__ends_with(symbol->name, "17global_wasm_stateE"))
				return symbol->start;
		return 0;
	}

	struct cursor code = elf_file__bytes_at(file, getter->start, getter->end - getter->start);
	const u8 *load = cursor__left(&code)
				 ? memmem(code.at, cursor__left(&code), load_rax, sizeof(load_rax))
				 : NULL;

	if (!load)
		return 0;

	u64 offset = (u64)(load - code.at) + sizeof(load_rax);

	code = cursor__from(code, offset);
	return getter->start + offset + sizeof(s32) + (u64)cursor__s32(&code);
}

bool v8_build__read(struct v8_build *build, const struct elf_file *file)
{
	static const char sign[] = STATED_PREFIX "SmiTag";
	struct cursor names = elf_file__section_bytes(file, ".dynstr");
	SCOPED(symtab) symbols = { 0 };

	if (!cursor__left(&names) || !memmem(names.at, cursor__left(&names), sign, sizeof(sign)))
		return false;
	symtab__add_elf_data(&symbols, file, SHT_DYNSYM);

	const struct v8_version *version = find_version(file, &symbols);

	*build = (struct v8_build){ 0 };
	if (!version)
		return true;
	build->layout = version->layout;
	build->position_flags = version->position_flags;
	build->is_known = read_stated(&build->layout, file, &symbols);
	symtab__add_elf(&symbols, file, SHT_DYNSYM);
	if (!symtab__find_by_name(&symbols, BYTECODE_SIZES))
		symtab__add_elf_data(&symbols, file, SHT_SYMTAB);
	read_bytecode_sizes(build, file, symtab__find_by_name(&symbols, BYTECODE_SIZES));
	build->wasm = version->wasm;
	build->wasm.state = find_wasm_state(file, &symbols);
	return true;
}
