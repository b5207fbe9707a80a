#include "util/symbol/entry-points.h"

#include "util/base/text.h"

bool name__starts_threads(const char *name)
{
	static const char *const prefixes[] = {
		"_start",	  "__libc_start_",  "start_thread", "clone",
		"__clone",	  "thread_start",   "_dl_start",    "runtime.goexit",
		"runtime.mstart", "runtime.rt0_go",
	};

	array__for_each(prefix, prefixes)
		if (text__after(name, *prefix))
			return true;
	return text__equal(name, "main");
}

bool object__starts_threads(const struct object *object)
{
	static const char *const prefixes[] = { "libc.", "libc-", "libpthread", "ld-musl" };

	array__for_each(prefix, prefixes)
		if (text__after(object->name, *prefix))
			return true;
	return false;
}
