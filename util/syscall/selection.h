/* Which system calls -e asks for. */
#pragma once

#include "util/base/text.h"
#include "util/data/syscall-record.h"

/* All zeroes selects every call. */
struct syscall_selection {
	struct strlist included, excluded; /* patterns; none included stands for all */
};

/*
 * Takes the calls out of a list such as "open*,close,sched:*", and adds the rest, which are
 * events, to `others`. A `!` leaves out the call that follows, or at the start all of the list's.
 */
MUST_CHECK struct error *syscall_selection__parse(struct syscall_selection *selection,
						  const char *list, struct strlist *others);
/* `id` is a syscall_record__id(). */
bool syscall_selection__has(const struct syscall_selection *selection, u32 id);
void syscall_selection__exit(struct syscall_selection *selection);

/* Gives the error a remedy if the word is nearly the name of a call, and returns it. */
MUST_CHECK struct error *syscalls__suggest(struct error *error, const char *word);

static inline bool syscall_selection__is_given(const struct syscall_selection *selection)
{
	return selection->included.count || selection->excluded.count;
}
