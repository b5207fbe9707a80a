/*
 * Symbols are untrusted, and libiberty can take exponential time over a short one. Where that time
 * goes into output, the limit on the output bounds it. The few symbols on which libiberty could
 * work for long without any output are handed to a child process instead.
 */
#include "util/symbol/demangle.h"

#include "util/base/text.h"
#include "util/symbol/demangle-child.h"

#include <ctype.h>
#include <libiberty/demangle.h>
#include <setjmp.h>

enum {
	/* Steps that libiberty may take without output: some milliseconds. */
	MOST_SILENT_STEPS = 1 << 22,
	/* Rust's back references can have a symbol parsed again for each piece of output. */
	LONGEST_SAFE_RUST = 2 * KIB,
};

struct sink {
	struct strbuf *text;
	jmp_buf full;
};

/* libiberty's callbacks cannot ask it to stop. */
static void add_piece(const char *piece, size_t length, void *context)
{
	struct sink *sink = context;

	strbuf__add(sink->text, piece, length);
	if (sink->text->count > LONGEST_NAME)
		longjmp(sink->full, 1);
}

typedef int callback_demangler(const char *symbol, int options, demangle_callbackref callback,
			       void *context);

static bool run_libiberty(callback_demangler *run, const char *symbol, int options,
			  struct strbuf *out)
{
	struct sink sink = { .text = out };

	out->count = 0;
	if (setjmp(sink.full))
		return true;
	return run(symbol, options, add_piece, &sink);
}

/* gcj mangles as g++ does, but a method's plain name is followed by a 'J' and its return type. */
static bool is_java(const char *symbol)
{
	const char *rest = text__after(symbol, "_ZN");

	while (rest && isdigit((u8)*rest)) {
		char *name;
		size_t length = strtoul(rest, &name, 10);

		rest = name + strnlen(name, length);
	}
	return rest && text__after(rest, "EJ");
}

/* Rust goes first, as its older symbols are valid in C++ too. */
static bool demangle_cxx(const char *symbol, struct strbuf *out)
{
	return run_libiberty(rust_demangle_callback, symbol, 0, out) ||
	       run_libiberty(cplus_demangle_v3_callback, symbol,
			     DMGL_NO_RECURSE_LIMIT | (is_java(symbol) ? DMGL_JAVA : 0), out);
}

/* Each reference (S1_, T_) can double the work, and so can each conversion operator (cv). */
static size_t count_doublings(const char *symbol)
{
	bool is_in_reference = false;
	size_t count = 0;

	for (const char *c = symbol; *c; c++) {
		count += (*c == '_' && is_in_reference) || (c[0] == 'c' && c[1] == 'v');
		is_in_reference = *c == 'S' || *c == 'T' ||
				  (is_in_reference && (isupper((u8)*c) || isdigit((u8)*c)));
	}
	return count;
}

/*
 * libiberty prints nothing while it walks empty packs, searches an expression or a type for the
 * pack to expand, or backtracks in a conversion operator. Identifiers that hold the same letters
 * only cost a trip to the child.
 */
static bool has_silent_parts(const char *symbol)
{
	static const char *const codes[] = { "JE", "IE", "sp", "sZ", "cv" };

	array__for_each(code, codes)
		if (strstr(symbol, *code))
			return true;
	/* The usual expansion, as of `Args &&...`, names its pack at once. */
	for (const char *rest = symbol; (rest = strstr(rest, "Dp"));) {
		rest += strlen("Dp");
		rest += strspn(rest, "KOPR");
		if (*rest != 'T' || rest[1 + strspn(rest + 1, "0123456789")] != '_' ||
		    strchr(rest, '_')[1] == 'I')
			return true;
	}
	return false;
}

static bool cxx_may_stall(const char *symbol)
{
	size_t doublings = MIN(count_doublings(symbol), 32);

	return (u64)strlen(symbol) << doublings > MOST_SILENT_STEPS && has_silent_parts(symbol);
}

static bool demangle_cxx_signature(const char *symbol, struct strbuf *out)
{
	return !run_libiberty(rust_demangle_callback, symbol, 0, out) &&
	       run_libiberty(cplus_demangle_v3_callback, symbol,
			     DMGL_NO_RECURSE_LIMIT | DMGL_PARAMS, out);
}

char *demangle__signature(const char *symbol)
{
	SCOPED(strbuf) signature = { 0 };

	if (!text__after(symbol, "_Z") || strlen(symbol) > LONGEST_NAME)
		return NULL;
	return (cxx_may_stall(symbol)
			? demangle_in_child(demangle_cxx_signature, symbol, &signature)
			: demangle_cxx_signature(symbol, &signature))
		       ? strbuf__take(&signature)
		       : NULL;
}

static bool demangle_rust(const char *symbol, struct strbuf *out)
{
	return run_libiberty(rust_demangle_callback, symbol, 0, out);
}

/*
 * In a function or `dyn` type, 'G' and a number declare so many lifetimes, which are looped over.
 */
static bool rust_may_stall(const char *symbol)
{
	for (const char *c = symbol; (c = strchr(c + 1, 'G'));)
		if ((c[-1] == 'F' || c[-1] == 'D') && c[1] != '_' &&
		    !(isdigit((u8)c[1]) && c[2] == '_'))
			return true;
	return strlen(symbol) > LONGEST_SAFE_RUST;
}

/* Where the parameters start in "a.b!(int).c(int) const", or else the length. */
static size_t find_d_parameters(const char *name)
{
	const char *c = strrchr(name, ')');

	if (!c || strchr(c, '.'))
		return strlen(name);
	for (size_t depth = 0; c > name; c--) {
		depth += *c == ')';
		if (*c == '(' && !--depth)
			break;
	}
	return c > name && c[-1] != '!' ? (size_t)(c - name) : strlen(name);
}

/* As with C++, the suffix of a compiler's clone, such as ".part.0", is dropped. */
static char *without_clone_suffix(const char *symbol)
{
	return xstrndup(symbol, strcspn(symbol, "."));
}

static bool demangle_d(const char *symbol, struct strbuf *out)
{
	AUTO_FREE char *bare = without_clone_suffix(symbol),
		       *name = dlang_demangle(bare, DMGL_DLANG);

	if (name)
		strbuf__add(out, name, find_d_parameters(name));
	return name;
}

static bool demangle_ada(const char *symbol, struct strbuf *out)
{
	AUTO_FREE char *bare = without_clone_suffix(symbol);
	const char *stream = strchr(bare, 'S');

	/*
	 * libiberty's buffer has room for only one attribute, such as "SO" for 'Output, at the end.
	 */
	if (stream && strlen(stream) > strlen("SO"))
		return false;

	AUTO_FREE char *name = ada_demangle(bare, DMGL_GNAT);

	if (name[0] == '<') /* how it marks what it cannot read */
		return false;
	strbuf__puts(out, name);
	return true;
}

/* The character that "$2b" stands for, or 0 if the text does not start with such an escape. */
static char ocaml_escape(const char *text, bool dollar_may_separate)
{
	if (text[0] != '$' || !isxdigit((u8)text[1]) || !isxdigit((u8)text[2]) ||
	    (dollar_may_separate && !isdigit((u8)text[1])))
		return 0;
	return (char)strtol((char[]){ text[1], text[2], '\0' }, NULL, 16);
}

/*
 * What follows a module's name is "__" up to OCaml 5.0, and then '.' or, in some builds, '$'. In
 * those, escapes start with "$$".
 */
static bool demangle_ocaml(const char *symbol, struct strbuf *out)
{
	bool dollar_may_separate = !strchr(symbol, '.');

	for (const char *rest = symbol + strlen("caml"); *rest;) {
		size_t doubled = rest[0] == '$' && rest[1] == '$';
		char escaped = ocaml_escape(rest + doubled, dollar_may_separate && !doubled);

		if (escaped) {
			strbuf__putc(out, escaped);
			rest += doubled + strlen("$2b");
		} else if (text__after(rest, "__")) {
			strbuf__putc(out, '.');
			rest += strlen("__");
		} else {
			strbuf__putc(out, *rest == '$' ? '.' : *rest);
			rest++;
		}
	}
	return strchr(strbuf__str(out), '.'); /* or else it is a C function such as camlInit */
}

bool demangle__may_be_ada(const char *symbol)
{
	return text__after(symbol, "_ada_") || (islower((u8)symbol[0]) && strstr(symbol, "__"));
}

bool demangle__proves_ada(const char *symbol)
{
	return symbol[0] != '_' &&
	       (text__equal(symbol, "adainit") || text__ends_with(symbol, "___elabs") ||
		text__ends_with(symbol, "___elabb"));
}

/* Each demangler gets only its own symbols: C++'s would read a function "f" as "float". */
static bool demangle_any(const char *symbol, enum symbol_language language, struct strbuf *out)
{
	if (text__after(symbol, "_Z"))
		return cxx_may_stall(symbol) ? demangle_in_child(demangle_cxx, symbol, out)
					     : demangle_cxx(symbol, out);
	if (text__after(symbol, "_R"))
		return rust_may_stall(symbol) ? demangle_in_child(demangle_rust, symbol, out)
					      : demangle_rust(symbol, out);
	/* D's demangler has no callback through which to limit its output. */
	if (text__after(symbol, "_D") && (isdigit((u8)symbol[2]) || text__equal(symbol, "_Dmain")))
		return demangle_in_child(demangle_d, symbol, out);
	if (text__after(symbol, "caml") && isupper((u8)symbol[strlen("caml")]))
		return demangle_ocaml(symbol, out);
	return language == LANGUAGE_ADA && demangle__may_be_ada(symbol) &&
	       demangle_ada(symbol, out);
}

const char *demangle(const char *symbol, enum symbol_language language, struct arena *arena)
{
	size_t length = strcspn(symbol, "@"); /* a version or @plt may follow */
	AUTO_FREE char *bare = symbol[length] ? xstrndup(symbol, length) : NULL;
	SCOPED(strbuf) plain = { 0 }, shown = { 0 };
	bool is_demangled =
		length <= LONGEST_NAME && demangle_any(bare ?: symbol, language, &plain);

	if (is_demangled)
		text__append_printable(&shown, strbuf__str(&plain));
	text__append_printable(&shown, is_demangled ? symbol + length : symbol);
	if (!is_demangled && shown.count == strlen(symbol) && shown.count <= LONGEST_NAME)
		return symbol;
	return arena__strndup(arena, shown.data, MIN(shown.count, LONGEST_NAME));
}
