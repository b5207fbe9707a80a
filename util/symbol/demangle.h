/*
 * Turns the linker's names of C++, Rust, D, Ada, OCaml and gcj's Java back into those of the
 * source.
 */
#pragma once

#include "util/base/arena.h"

/* Other languages show in their symbols, but Ada's "pkg__proc" could as well be C. */
enum symbol_language {
	LANGUAGE_UNKNOWN = 0,
	LANGUAGE_ADA = 1, /* recordings store this number */
};

/*
 * The name to show for a symbol: printable, and demangled if it can be. As in perf, it has no
 * parameter list. It lives in the arena or is `symbol` itself. Any thread may call this.
 */
const char *demangle(const char *symbol, enum symbol_language language, struct arena *arena);

/* A C++ function's name with its parameters, which the caller frees. NULL for other symbols. */
char *demangle__signature(const char *symbol);

/* Whether it is worth finding out if the symbol comes from Ada. */
bool demangle__may_be_ada(const char *symbol);
/* Whether only a program or library in Ada would define the symbol. */
bool demangle__proves_ada(const char *symbol);
