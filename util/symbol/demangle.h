#pragma once

#include "util/base/arena.h"

/*
 * The name to show for a symbol: printable, and demangled if it is C++ or Rust. As in perf, it has
 * no parameter list. It lives in the arena or is `symbol` itself.
 */
const char *demangle(const char *symbol, struct arena *arena);
