#include "util/runtime/native-frames.h"

#include "util/base/pool.h"

const char *span__symbol_at(const struct span *span, u64 address)
{
	LOCK(&span->object->lock);
	struct binary *binary = object__binary(span->object);
	const struct elf_file *code = binary__code(binary);
	const struct symbol *symbol =
		code && elf_file__address_of(code, address - span->bias, &address)
			? symtab__find(binary__symbols(binary), address)
			: NULL;

	return symbol ? symbol->name : NULL;
}
