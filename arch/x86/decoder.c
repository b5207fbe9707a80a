#include "arch/decoder.h"

#include "arch/x86/zydis.h"
#include "util/base/text.h"

enum {
	FWAIT = 0x9b,
	FIRST_X87_OPCODE = 0xd8,
	LAST_X87_OPCODE = 0xdf
};

struct x86_decoder {
	struct decoder base;
	enum syntax syntax;
	ZydisDecoder zydis;
	ZydisFormatter formatter;
	typeof(&ZydisDecoderDecodeFull) decode_full;
	typeof(&ZydisFormatterFormatInstruction) format;
	struct strbuf text;
};

static enum flow flow_of(const ZydisDecodedInstruction *instruction)
{
	switch (instruction->meta.category) {
	case ZYDIS_CATEGORY_CALL:
		return FLOW_CALL;
	case ZYDIS_CATEGORY_COND_BR:
	case ZYDIS_CATEGORY_UNCOND_BR:
		return FLOW_JUMP;
	case ZYDIS_CATEGORY_RET:
		return FLOW_RETURN;
	default:
		return FLOW_PLAIN;
	}
}

static void find_references(const ZydisDecodedInstruction *instruction,
			    const ZydisDecodedOperand *operands, u64 next, struct decoded *decoded)
{
	for (size_t i = 0; i < instruction->operand_count_visible; i++) {
		const ZydisDecodedOperand *operand = &operands[i];

		if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE && operand->imm.is_relative)
			decoded->target = next + operand->imm.value.u;
		else if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY &&
			 operand->mem.base == ZYDIS_REGISTER_RIP)
			decoded->data = next + (u64)operand->mem.disp.value;
	}
}

/* The operands start after the first word that is not a prefix. */
static const char *skip_mnemonic(const char *text)
{
	static const char *const prefixes[] = { "lock ",    "rep",	 "bnd ",
						"notrack ", "xacquire ", "xrelease " };
	const char *end = strchrnul(text, ' ');

	array__for_each(prefix, prefixes)
		if (*end && strncmp(text, *prefix, strlen(*prefix)) == 0)
			return skip_mnemonic(end + 1);
	return end;
}

static char size_letter(u16 bits)
{
	return bits == 8 ? 'b' : bits == 16 ? 'w' : bits == 32 ? 'l' : 'q';
}

/* Where an instruction has several names, takes the one that objdump and compilers use. */
static void rename_mnemonic(struct strbuf *name, enum syntax syntax,
			    const ZydisDecodedOperand *operands)
{
	static const char *const conditions[][2] = {
		{ "z", "e" },	{ "nz", "ne" }, { "nb", "ae" },
		{ "nbe", "a" }, { "nl", "ge" }, { "nle", "g" },
	};
	const char *text = strbuf__str(name);
	const char *condition = text__after(text, "j") ?: text__after(text, "set") ?: text__after(text, "cmov");

	for (size_t i = 0; condition && i < COUNT_OF(conditions); i++) {
		if (text__equal(condition, conditions[i][0])) {
			name->count = (size_t)(condition - text);
			strbuf__puts(name, conditions[i][1]);
			return;
		}
	}
	if (syntax == SYNTAX_USUAL && (text__after(text, "movzx") || text__after(text, "movsx"))) {
		name->count = strlen("movz");
		strbuf__printf(name, "%c%c", size_letter(operands[1].size),
			       size_letter(operands[0].size));
	}
}

/* Zydis spaces its operands out, and leaves out the star of an indirect branch. */
static void tidy(struct x86_decoder *self, const char *text, const ZydisDecodedOperand *details,
		 struct decoded *decoded)
{
	const char *operands = skip_mnemonic(text);
	struct strbuf *out = &self->text;

	out->count = 0;
	strbuf__add(out, text, (size_t)(operands - text));
	rename_mnemonic(out, self->syntax, details);
	if (*operands)
		strbuf__fill(out, ' ', 1 + MNEMONIC_WIDTH - MIN(out->count, MNEMONIC_WIDTH));
	if (!decoded->target && self->syntax == SYNTAX_USUAL &&
	    (decoded->flow == FLOW_CALL || decoded->flow == FLOW_JUMP) && !strchr(operands, '*'))
		strbuf__putc(out, '*');
	for (const char *c = operands; !decoded->target && *c; c++)
		if (*c != ' ' || (c > operands && c[-1] != ','))
			strbuf__putc(out, *c);
	snprintf(decoded->text, sizeof(decoded->text), "%s", strbuf__str(out));
}

static void decode(struct decoder *decoder, const u8 *bytes, size_t size, u64 address,
		   struct decoded *decoded)
{
	struct x86_decoder *self = (struct x86_decoder *)decoder;
	/* Like objdump, take fwait as part of the x87 instruction that follows it. */
	size_t wait = size > 2 && bytes[0] == FWAIT && bytes[1] >= FIRST_X87_OPCODE &&
		      bytes[1] <= LAST_X87_OPCODE;
	ZydisDecodedInstruction instruction;
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
	char text[sizeof(decoded->text)] = "?";

	*decoded = (struct decoded){ .length = 1, .text = "(bad)" };
	if (!ZYAN_SUCCESS(self->decode_full(&self->zydis, bytes + wait, size - wait, &instruction,
					    operands)))
		return;
	/* A long nop has a register operand that means nothing. */
	if (instruction.mnemonic == ZYDIS_MNEMONIC_NOP)
		instruction.operand_count_visible = MIN(instruction.operand_count_visible, 1);
	self->format(&self->formatter, &instruction, operands, instruction.operand_count_visible,
		     text, sizeof(text), address, NULL);
	if (wait && text[1] == 'n')
		memmove(text + 1, text + 2, strlen(text + 1));
	decoded->length = (u8)(wait + instruction.length);
	decoded->flow = flow_of(&instruction);
	find_references(&instruction, operands, address + decoded->length, decoded);
	tidy(self, text, operands, decoded);
}

static void release(struct decoder *decoder)
{
	strbuf__exit(&((struct x86_decoder *)decoder)->text);
	free(decoder);
}

static void set_up_formatter(void *library, enum syntax syntax, ZydisFormatter *formatter)
{
	static const struct {
		ZydisFormatterProperty property;
		ZyanUPointer value;
	} settings[] = {
		{ .property = ZYDIS_FORMATTER_PROP_HEX_UPPERCASE, .value = ZYAN_FALSE },
		{ .property = ZYDIS_FORMATTER_PROP_FORCE_RELATIVE_RIPREL, .value = ZYAN_TRUE },
		{ .property = ZYDIS_FORMATTER_PROP_ADDR_PADDING_ABSOLUTE,
		  .value = ZYDIS_PADDING_DISABLED },
		{ .property = ZYDIS_FORMATTER_PROP_DISP_PADDING, .value = ZYDIS_PADDING_DISABLED },
		{ .property = ZYDIS_FORMATTER_PROP_IMM_PADDING, .value = ZYDIS_PADDING_DISABLED },
	};
	typeof(&ZydisFormatterSetProperty) set =
		LIBRARY_FUNCTION(library, ZydisFormatterSetProperty);
	ZydisFormatterStyle style =
		syntax == SYNTAX_INTEL ? ZYDIS_FORMATTER_STYLE_INTEL : ZYDIS_FORMATTER_STYLE_ATT;

	LIBRARY_FUNCTION(library, ZydisFormatterInit)(formatter, style);
	array__for_each(setting, settings)
		set(formatter, setting->property, setting->value);
}

struct error *zydis__open(void **library)
{
	AUTO_FREE char *name =
		format_new("libZydis.so.%d.%d", (int)ZYDIS_VERSION_MAJOR(ZYDIS_VERSION),
			   (int)ZYDIS_VERSION_MINOR(ZYDIS_VERSION));

	return library__open(name, "libzydis-dev", library);
}

static struct error *open_decoder(ZydisMachineMode mode, ZydisStackWidth width, enum syntax syntax,
				  struct decoder **decoder)
{
	void *library;

	TRY(zydis__open(&library));

	struct x86_decoder *self = NEW(struct x86_decoder);

	self->base = (struct decoder){ .decode = decode, .release = release };
	self->syntax = syntax;
	self->decode_full = LIBRARY_FUNCTION(library, ZydisDecoderDecodeFull);
	self->format = LIBRARY_FUNCTION(library, ZydisFormatterFormatInstruction);
	LIBRARY_FUNCTION(library, ZydisDecoderInit)(&self->zydis, mode, width);
	set_up_formatter(library, syntax, &self->formatter);
	*decoder = &self->base;
	return NULL;
}

struct error *x86__open_decoder_32(enum syntax syntax, struct decoder **decoder)
{
	return open_decoder(ZYDIS_MACHINE_MODE_LONG_COMPAT_32, ZYDIS_STACK_WIDTH_32, syntax,
			    decoder);
}

struct error *x86__open_decoder_64(enum syntax syntax, struct decoder **decoder)
{
	return open_decoder(ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64, syntax, decoder);
}
