/*
 * What the static binary does where others load a shared library. Loading one would bring in the
 * machine's own C library, which can crash a program that was linked with another version.
 */
#include "packaging/static.h"

#include "util/base/library.h"
#include "util/base/text.h"

#include <pwd.h>

struct error *library__open(const char *name, const char *package, void **handle)
{
	*handle = NULL;
	for (const struct built_in *row = built_ins; row->name && !*handle; row++)
		if (text__after(name, row->library))
			*handle = (void *)row;
	return *handle ? NULL
		       : error__remedy(
				 error__new("this static build of prof lacks %s", name),
				 "Read the recording with an ordinary build and the package %s.",
				 package);
}

void *library__find(void *handle, const char *function)
{
	for (const struct built_in *row = handle; row->name; row++)
		if (text__equal(row->name, function))
			return row->function;
	return NULL;
}

/*
 * The linker sends calls here: libtraceevent's, which are for its plug-ins, and those for which the
 * C library would load name service modules.
 */
void *load_nothing(const char *name, int flags) __asm__("__wrap_dlopen");
struct passwd *user_in_passwd_file(const char *name) __asm__("__wrap_getpwnam");

void *load_nothing(const char *name, int flags)
{
	return NULL;
}

struct passwd *user_in_passwd_file(const char *name)
{
	FILE *file = fopen("/etc/passwd", "re");
	struct passwd *entry;

	if (!file)
		return NULL;
	do
		entry = fgetpwent(file);
	while (entry && !text__equal(entry->pw_name, name));
	fclose(file);
	return entry;
}
