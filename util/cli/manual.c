#include "util/cli/manual.h"

#include "util/base/memory.h"

#include <libgen.h>

void manual__show(const char *topic)
{
	static const struct {
		const char *folder, *suffix;
	} places[] = { { "build/man", "" },
		       { "../share/man/man1", "" },
		       { "../share/man/man1", ".gz" } };
	AUTO_FREE char *program = lrealpath("/proc/self/exe");
	const char *home = dirname(program);

	for (size_t i = 0; isatty(STDOUT_FILENO) && i < COUNT_OF(places); i++) {
		AUTO_FREE char *page = format_new("%s/%s/prof-%s.1%s", home, places[i].folder,
						  topic, places[i].suffix);

		if (access(page, R_OK) == 0)
			execlp("man", "man", "-l", page, NULL);
	}
}
