/*
 * Runs a demangler where it may crash or spin: in a child process with a limit on its CPU time.
 * One child serves all threads. It is started on first use, and again after a symbol has ended it.
 */
#pragma once

#include "util/base/strbuf.h"

enum {
	LONGEST_NAME = 16 * KIB /* mangled or not */
};

/* Puts the name into an empty buffer, or returns false. */
typedef bool demangler(const char *symbol, struct strbuf *out);

/* Also returns false if the demangler crashes or runs out of time, or if there can be no child. */
bool demangle_in_child(demangler *run, const char *symbol, struct strbuf *out);
