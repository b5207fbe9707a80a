/* Plain output to a terminal: colour and a pager. */
#pragma once

#include "util/base/text.h"

/* Whether the environment lets programs use colour at all. */
bool colour__is_allowed(void);
/* Whether what goes to standard output should be coloured. Ask before a pager is started. */
bool colour__is_wanted(enum tristate setting);

#define COLOUR_RED "\033[31m"
#define COLOUR_GREEN "\033[32m"
#define COLOUR_BLUE "\033[34m"
#define COLOUR_RESET "\033[m"

#define HOT_PERCENT 5.0
#define WARM_PERCENT 0.5

/* As in perf: red if hot, green if warm, else NULL. */
const char *colour__for_share(double percent);

/* All zeroes is no pager. */
struct pager {
	pid_t pid;
	int terminal;
};

/* If standard output is a terminal, sends it through $PERF_PAGER, $PAGER or less. */
void pager__start(struct pager *pager);
/* Waits until the user has left the pager. */
void pager__exit(struct pager *pager);
