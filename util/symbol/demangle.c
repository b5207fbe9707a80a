#include "util/symbol/demangle.h"

#include "util/base/text.h"

#include <libiberty/demangle.h>
#include <setjmp.h>

/* The demanglers recurse and can blow a short name up, so very long ones stay as they are. */
enum {
	LONGEST_MANGLED = 16 * KIB,
	LONGEST_SHOWN = 16 * KIB
};

struct sink {
	struct strbuf *text;
	jmp_buf full;
};

/* A name can double with every few letters, and only a jump stops a demangler. */
static void add_piece(const char *piece, size_t length, void *context)
{
	struct sink *sink = context;

	strbuf__add(sink->text, piece, length);
	if (sink->text->count > LONGEST_SHOWN)
		longjmp(sink->full, 1);
}

/* Rust goes first, as its older names are valid C++ ones too. */
static bool run_demanglers(const char *symbol, struct strbuf *out)
{
	struct sink sink = { .text = out };

	if (setjmp(sink.full) ||
	    rust_demangle_callback(symbol, DMGL_NO_RECURSE_LIMIT, add_piece, &sink))
		return true;
	out->count = 0;
	return cplus_demangle_v3_callback(symbol, DMGL_NO_RECURSE_LIMIT, add_piece, &sink);
}

static char *demangle_bare(const char *symbol, size_t length)
{
	/* Anything else would be read as the name of a type: "f" is not "float". */
	if (length > LONGEST_MANGLED || (!text__after(symbol, "_Z") && !text__after(symbol, "_R")))
		return NULL;

	AUTO_FREE char *bare = xstrndup(symbol, length);
	SCOPED(strbuf) plain = { 0 };

	return run_demanglers(bare, &plain) ? xstrdup(strbuf__str(&plain)) : NULL;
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
