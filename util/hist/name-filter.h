/* Applies a filter's names and patterns to functions, which answer to any of their aliases. */
#pragma once

#include "util/hist/filter.h"
#include "util/hist/names.h"

/* Whether the filter has names or patterns for functions, and so needs DETAIL_ALIASES. */
bool filter__names_functions(const struct filter *filter);
/* Whether the filter's lists of objects and symbols allow a function. */
bool filter__wants_function(const struct filter *filter, const struct function *function);
/*
 * An alias counts only if it is spelled out: `^_` is not meant to match __libc_free, that is, free.
 */
bool pattern__matches_function(const struct pattern *pattern, const struct function *function);

/* Adds a sentence, with suggestions, for each name or pattern that nothing was found for. */
void filter__list_misses(const struct filter *filter, const struct names *names,
			 const struct machine *machine, struct strlist *notes);
