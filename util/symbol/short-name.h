/* C++ and Rust names made to fit. Cutting off their ends would leave only scopes and arguments. */
#pragma once

#include "util/base/text.h"

/* Each of these appends a printable name. */

/* In at most `width` columns: template arguments go first, then scopes, and last the end. */
void name__shorten(const char *name, size_t width, struct strbuf *out);
/* With no template arguments, and no trait. */
void name__simplify(const char *name, struct strbuf *out);
