/*
 * plugins FIRST SECOND: loads and unloads two libraries in turn, at one address. run_first() calls
 * into the one and run_second() into the other. With NAME defined, this file is such a library,
 * whose function of that name spends half of its time in the program's code.
 */
#include "work.h"

#include <dlfcn.h>
#include <err.h>

typedef void plugin_function(void (*callback)(void));

#ifdef NAME

__attribute__((visibility("default"))) plugin_function NAME;

void NAME(void (*callback)(void))
{
	callback();
	for_cpu_seconds(0.01) spin(100000);
	STAY("plugin");
}

#else

FUNCTION void called_back(void)
{
	for_cpu_seconds(0.01) spin(100000);
}

FUNCTION void *run(const char *path, const char *name)
{
	void *library = dlopen(path, RTLD_NOW);
	plugin_function *function = library ? dlsym(library, name) : NULL;

	if (!function)
		errx(1, "%s", dlerror());
	function(called_back);
	dlclose(library);
	for_cpu_seconds(0.006) spin(100000); /* to be seen with neither loaded */
	return function;
}

FUNCTION void *run_first(const char *path)
{
	void *address = run(path, "first");

	STAY("first");
	return address;
}

FUNCTION void *run_second(const char *path)
{
	void *address = run(path, "second");

	STAY("second");
	return address;
}

int main(int argc, char **argv)
{
	if (argc != 3)
		errx(2, "usage: plugins FIRST SECOND");
	for (int i = 0; i < 15; i++)
		if (run_first(argv[1]) != run_second(argv[2]))
			errx(1, "the libraries got different addresses");
	return 0;
}

#endif
