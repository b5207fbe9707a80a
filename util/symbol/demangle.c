#include "util/symbol/demangle.h"

#include "util/base/text.h"

#include <libiberty/demangle.h>

/* The demanglers recurse and can blow a short name up, so very long ones stay as they are. */
enum {
	LONGEST_MANGLED = 16 * KIB,
	LONGEST_SHOWN = 16 * KIB
};

static char *demangle_bare(const char *symbol, size_t length)
{
	/* Anything else would be read as the name of a type: "f" is not "float". */
	if (length > LONGEST_MANGLED || (!text__after(symbol, "_Z") && !text__after(symbol, "_R")))
		return NULL;

	AUTO_FREE char *bare = xstrndup(symbol, length);

	return cplus_demangle(bare, DMGL_AUTO | DMGL_NO_RECURSE_LIMIT);
}

const char *demangle(const char *symbol, struct arena *arena)
{
	size_t length = strcspn(symbol, "@"); /* a version or @plt may follow */
	AUTO_FREE char *plain = demangle_bare(symbol, length);
	SCOPED(strbuf) shown = { 0 };

	if (plain)
		text__append_printable(&shown, plain);
	text__append_printable(&shown, plain ? symbol + length : symbol);
	if (!plain && shown.count == strlen(symbol) && shown.count <= LONGEST_SHOWN)
		return symbol;
	return arena__strndup(arena, shown.data, MIN(shown.count, LONGEST_SHOWN));
}
