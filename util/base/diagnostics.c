#include "util/base/diagnostics.h"

#include "util/base/text.h"

#include <stdatomic.h>

static atomic_bool hides_hints;

static void print_line(const char *message)
{
	AUTO_FREE char *printable = text__printable(message);

	fprintf(stderr, "prof: %s\n", printable);
}

void notice(const char *format, ...)
{
	AUTO_FREE char *message = FORMAT_ARGUMENTS(format);

	print_line(message);
}

void hint(const char *format, ...)
{
	AUTO_FREE char *message = FORMAT_ARGUMENTS(format);

	if (!hides_hints)
		print_line(message);
}

void diagnostics__set_quiet(bool is_quiet)
{
	hides_hints = is_quiet;
}

bool diagnostics__are_quiet(void)
{
	return hides_hints;
}
