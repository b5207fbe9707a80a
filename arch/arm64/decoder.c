#include "arch/decoder.h"

#include "util/base/library.h"
#include "util/base/text.h"

#include <capstone/capstone.h>

struct arm64_decoder {
	struct decoder base;
	void *library;
	csh capstone;
	cs_insn *instruction;
	typeof(&cs_disasm_iter) decode_next;
};

static enum flow flow_of(const char *mnemonic)
{
	if (text__equal(mnemonic, "bl") || text__after(mnemonic, "blr"))
		return FLOW_CALL;
	if (text__after(mnemonic, "ret"))
		return FLOW_RETURN;
	if (text__equal(mnemonic, "b") || text__equal(mnemonic, "br") ||
	    text__after(mnemonic, "b.") ||
	    ((mnemonic[0] == 'c' || mnemonic[0] == 't') &&
	     (text__equal(mnemonic + 1, "bz") || text__equal(mnemonic + 1, "bnz"))))
		return FLOW_JUMP;
	return FLOW_PLAIN;
}

static void decode(struct decoder *decoder, const u8 *bytes, size_t size, u64 address,
		   struct decoded *decoded)
{
	struct arm64_decoder *self = (struct arm64_decoder *)decoder;
	cs_insn *instruction = self->instruction;

	*decoded = (struct decoded){ .length = (u8)MIN(size, sizeof(u32)), .text = "(bad)" };
	if (!self->decode_next(self->capstone, &bytes, &size, &address, instruction))
		return;

	/* An address, where there is one, is the last operand. */
	char *last = strrchr(instruction->op_str, '#');
	bool has_operands = *instruction->op_str;

	decoded->flow = flow_of(instruction->mnemonic);
	if (last && decoded->flow != FLOW_PLAIN) {
		decoded->target = strtoull(last + 1, NULL, 0);
		*last = '\0';
	} else if (last && (text__equal(instruction->mnemonic, "adr") ||
			    (text__after(instruction->mnemonic, "ldr") &&
			     !strchr(instruction->op_str, '[')))) {
		decoded->data = strtoull(last + 1, NULL, 0);
	}
	snprintf(decoded->text, sizeof(decoded->text), "%-*s%s%.120s",
		 has_operands ? MNEMONIC_WIDTH : 0, instruction->mnemonic, has_operands ? " " : "",
		 instruction->op_str);
}

static void release(struct decoder *decoder)
{
	struct arm64_decoder *self = (struct arm64_decoder *)decoder;

	LIBRARY_FUNCTION(self->library, cs_free)(self->instruction, 1);
	LIBRARY_FUNCTION(self->library, cs_close)(&self->capstone);
	free(self);
}

struct error *arm64__open_decoder(enum syntax syntax, struct decoder **decoder)
{
	AUTO_FREE char *name = format_new("libcapstone.so.%d", CS_API_MAJOR);
	AUTO_FREE struct arm64_decoder *self = NEW(struct arm64_decoder);

	TRY(library__open(name, "libcapstone-dev", &self->library));
	if (LIBRARY_FUNCTION(self->library, cs_open)(CS_ARCH_ARM64, CS_MODE_ARM, &self->capstone) !=
	    CS_ERR_OK)
		return error__new("this build of Capstone cannot decode arm64");
	self->base = (struct decoder){ .decode = decode, .release = release };
	self->instruction = LIBRARY_FUNCTION(self->library, cs_malloc)(self->capstone);
	self->decode_next = LIBRARY_FUNCTION(self->library, cs_disasm_iter);
	*decoder = &TAKE(self)->base;
	return NULL;
}
