/* Matches a word that a user typed against a fixed list. */
#pragma once

#include "util/base/text.h"

/*
 * Sets the word's index in `choices`, which have spaces between them. Case does not matter.
 * `kind` is what an error calls it, such as "sort key".
 */
MUST_CHECK struct error *choice__find(const char *kind, const char *choices, const char *word,
				      size_t *index);

/* Words that perf takes and prof does not. A table of them ends with a zeroed row. */
struct lacked_words {
	const char *words, *instead;
};

/* What to use in place of a word, or NULL if the table does not have it. */
const char *lacked_words__advice(const struct lacked_words *table, const char *separator,
				 const char *word);
