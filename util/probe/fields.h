/* The fields of a probe's event, in the kernel's syntax for fetching them. */
#pragma once

#include "util/probe/function.h"

/*
 * Appends the arguments that the user asked for, each after a space. They are the kernel's, and
 * also $arg1 to $arg9 at an entry and $retval at an exit. `function` and `exit` may be NULL.
 */
MUST_CHECK struct error *fields__add_arguments(struct strbuf *out, const struct strlist *arguments,
					       const struct probed_function *function,
					       const struct function_exit *exit);

/* Appends the fields by which a filter can tell whether an exit's jump is taken. */
void fields__add_condition(struct strbuf *out, const struct function_exit *exit);
/* That filter, as a new string, for a mask of the conditions that occur. */
char *fields__filter_for(u32 conditions);
