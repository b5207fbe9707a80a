/*
 * A function's name as people write it: with or without its scopes, template arguments, trait and
 * parameters, with any spacing, and with the shell's wildcards.
 */
#pragma once

#include "util/base/text.h"

/* From worst to best. Only the best that any symbol reaches count. */
enum name_match {
	MATCH_NONE,
	MATCH_PIECE, /* what the compiler has split off the function, or put in front of it */
	MATCH_INNER, /* it lies within scopes that were not typed */
	MATCH_WHOLE,
};

struct name_pattern {
	char *typed;
	char *name, *parameters; /* in a normal form; the second may be NULL */
	char *word; /* is in every symbol that matches, which spares demangling the rest */
	bool has_wildcards;
};

void name_pattern__init(struct name_pattern *pattern, const char *typed);
void name_pattern__exit(struct name_pattern *pattern);
enum name_match name_pattern__match(const struct name_pattern *pattern, const char *symbol);

/* The printable name of the function that a symbol is, or is a clone of. The caller frees it. */
char *symbol__function_name(const char *symbol);
/* Whether it is "f.cold" or "f.cold.2": the code of f that seldom runs. */
bool symbol__is_cold_part(const char *symbol);
/* The first colon that is not half of a "::" and not within brackets, or NULL. */
const char *name__find_colon(const char *text);
