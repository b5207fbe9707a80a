/* The kernel's list of symbols, as --kallsyms takes it. */
#include "fuzz.h"

#include "util/symbol/kallsyms.h"

int LLVMFuzzerTestOneInput(const u8 *bytes, size_t size)
{
	const char *path = as_file(bytes, size);
	SCOPED(symtab) symbols = { 0 };

	kallsyms__find(path, "_text");
	kallsyms__load(path, UINT64_MAX, &symbols);
	vector__for_each(symbol, &symbols) {
		REQUIRE(symbol->start == symbol->end || symtab__find(&symbols, symbol->start));
		touch(symbol->name);
	}
	return 0;
}
