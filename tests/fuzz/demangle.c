/* A mangled symbol. */
#include "fuzz.h"

#include "util/symbol/demangle.h"

int LLVMFuzzerTestOneInput(const u8 *bytes, size_t size)
{
	AUTO_FREE char *symbol = as_text(bytes, size);
	SCOPED(arena) arena = { 0 };

	touch(demangle(symbol, LANGUAGE_ADA, &arena));
	return 0;
}
