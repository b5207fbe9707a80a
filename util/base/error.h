/*
 * Errors as values. A function that can fail returns NULL or an error that its caller owns.
 * The message says what failed and on what; the remedy says what the user can do about it.
 */
#pragma once

#include "util/base/diagnostics.h"
#include "util/base/memory.h"

#include <errno.h>

enum {
	EXIT_USAGE = 129
};

struct error {
	char *message;
	char *remedy; /* may be NULL */
	int errnum;   /* 0 unless a system call failed */
	int exit_status;
};

MUST_CHECK PRINTF(1) struct error *error__new(const char *format, ...);
/* Appends the description of `errnum` to the message. */
MUST_CHECK PRINTF(2) struct error *error__system(int errnum, const char *format, ...);
MUST_CHECK PRINTF(1) struct error *error__usage(const char *format, ...);

/* These three change the error and return it. They pass NULL through. */
MUST_CHECK PRINTF(2) struct error *error__remedy(struct error *error, const char *format, ...);
MUST_CHECK PRINTF(2) struct error *error__prefix(struct error *error, const char *format, ...);
MUST_CHECK struct error *error__exit_status(struct error *error, int status);

/* Of two outcomes, returns the first failure and drops the other. */
MUST_CHECK struct error *error__first(struct error *first, struct error *second);

void error__delete(struct error *error);
DEFINE_AUTO(error)

#define TRY(call)                                \
	do {                                     \
		struct error *failure_ = (call); \
		if (unlikely(failure_))          \
			return failure_;         \
	} while (0)
